/* Lays each candidate's first reference, and mends those whose fit needs
 * another or hides an outlier. */
#include "reference.h"
#include "solve.h"

/* A bad hit shows in its own chi2 or in that of a few before it; one of the
 * last few may show anywhere. */
#define SUSPECTS 4u
/* A hit stays if a hard scatter beside it explains the track at up to this much
 * more chi2. */
#define KINK_MARGIN 4.0f
#define GROSS_CHI2 400.0f

/* A track that fits badly does not trust the model of its clusters where that
 * gives smaller errors. Tells whether any has changed. */
SG_FN bool widen_errors(const fit_t *a, members_t m)
{
    bool changed = false;
    for (uint32_t i = m.begin; i < m.end; i++) {
        const sg_hit_t given = a->hits[hit_of(a, m, i)];
        float *variance = a->nodes[i].variance;
        SG_EACH (axis, 0, 2) {
            changed |= given.variance[axis] > variance[axis];
            variance[axis] = sg_maxf(given.variance[axis], variance[axis]);
        }
    }
    return changed;
}

/* Tries the fit without each suspect, and then with a kink at the best of those
 * and at its two neighbours. Returns it, with the chi2 that it adds, or
 * SG_NONE. */
SG_FN uint32_t find_outlier(const fit_t *a, members_t m, const solution_t *s,
                            uint32_t worst, float *gain)
{
    const uint32_t n_drops = sg_min_u32(m.end - worst, 2 * SUSPECTS);
    uint32_t outlier = SG_NONE;
    float without = s->chi2 - a->outlier_chi2;
    for (uint32_t trial = 0; trial < n_drops + (outlier == SG_NONE ? 0 : 3);
         trial++) {
        const bool drops = trial < n_drops;
        const uint32_t suspect =
            trial < SUSPECTS ? worst + trial : m.end - n_drops + trial;
        const outcome_t out =
            filter_inwards(a, m, s->noise_scale, drops ? suspect : SG_NONE,
                           drops ? SG_NONE : outlier - 1 + trial - n_drops,
                           without + (drops ? 0 : KINK_MARGIN));
        if (!drops && out.chi2 < without + KINK_MARGIN) {
            return SG_NONE;
        }
        if (drops && out.chi2 < without && out.ndf >= LEAST_NDF) {
            without = out.chi2;
            outlier = suspect;
        }
    }
    *gain = s->chi2 - without;
    return outlier;
}

/* Both stages share this loop, so that the code of a reference exists once. */
SG_FN void trace_and_mend(const fit_t *a, members_t all, solution_t *s)
{
    uint32_t n_traces = 1;
    bool traces =
        a->stage == STAGE_TRACE || needs_new_reference(a, s, n_traces);
    for (;;) {
        n_traces += traces ? lay_reference(a, all, s) : 0;
        const members_t m = {all.event, all.begin, s->end};
        if (s->status != SG_FIT_DONE) {
            return;
        }
        if (a->stage == STAGE_TRACE) {
            tally_lengths(a, m);
            return;
        }
        const uint32_t worst = solve(a, m, s);
        traces = needs_new_reference(a, s, n_traces);
        if (!traces && worst == SG_NONE) {
            return;
        }
        if (traces || widen_errors(a, m)) {
            continue;
        }
        float gain;
        const uint32_t outlier = find_outlier(a, m, s, worst, &gain);
        if (outlier == SG_NONE) {
            return;
        }
        a->dropped[outlier] = OUTLIER;
        a->nodes[outlier].variance[0] = SG_UNMEASURED;
        a->nodes[outlier].variance[1] = SG_UNMEASURED;
        s->n_outliers++;
        /* A gross outlier has led the reference astray, so it has its tries
         * anew. */
        n_traces = gain > GROSS_CHI2 ? 1 : n_traces;
    }
}

SG_FN void fit_trace(sg_ctx_t ctx, const fit_t *a, SG_UNUSED char *shared,
                     uint32_t group)
{
    const bool mends = a->stage == STAGE_MEND;
    const uint32_t count = mends ? *a->n_waiting : SG_SIZE(a->in.rows);
    FOR_SPREAD (ctx, a->spread, group, i, count) {
        const uint32_t row = i == SG_NONE ? SG_NONE
                             : mends      ? a->waiting[i]
                                          : a->ordered[i];
        if (row != SG_NONE && a->solutions[row].status == SG_FIT_DONE) {
            const members_t m = members_of(a, row);
            trace_and_mend(a, m, &a->solutions[row]);
            a->first_kept[row] = m.end - m.begin - a->solutions[row].n_outliers;
        }
    }
}
SG_GROUP_KERNEL(fit_trace, fit_t, char, SPREAD_LANES, FIT_GROUPS)
