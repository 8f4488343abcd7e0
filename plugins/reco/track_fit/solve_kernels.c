/* Fits each candidate on its first surface, and drops its outliers. */
#include <sagitta/kalman/smoother.h>
#include <sagitta/kalman/trace.h>

#include "clusters.h"
#include "output.h"

/* A fit is linear while its second order stays under this share of an error. */
#define SECOND_ORDER 0.4f
#define SHORTEST_LEVER 10.0f /* mm */
#define FITTED_ANGLE 0.001f  /* rad: how far off a fitted start may be */
/* Beyond this change of q/p, the losses in material need a new reference. */
#define FAR_MOMENTUM 0.2f   /* relative */
#define FAR_CURVATURE 0.02f /* 1/GeV */
#define MOST_DOUBT 0.1f     /* 1/GeV; see scattering_qop */

/* A track that is lost after turning this far has curled up or stopped. It is
 * fitted up to there. */
#define CURLING 0.3f /* rad */
#define FEWEST_HITS 3u

/* A bad hit shows in its own chi2 or in that of a few before it; one of the
 * last few may show anywhere. */
#define SUSPECTS 4u
#define LEAST_NDF                                                              \
    2 /* after a drop; with less, any hit could be the bad one                 \
       */
/* A hit stays if a hard scatter beside it explains the track about as well:
 * one of this variance, at up to this much more chi2. */
#define KINK_VARIANCE 25.0f
#define KINK_MARGIN 4.0f
#define GROSS_CHI2 400.0f

/* The second order of a miss is about its square over the lever. */
SG_FN bool is_rough(const sg_node_t *node, const sg_tracer_t *tracer,
                    float path)
{
    const float *scale = tracer->t.frame.scale;
    const float miss0 = tracer->change.at[SG_LOCAL0] * scale[0];
    const float miss1 = tracer->change.at[SG_LOCAL1] * scale[1];
    const float second =
        sg_fast_divf(miss0 * miss0 + miss1 * miss1, path + SHORTEST_LEVER);
    const float variance =
        sg_minf((node->variance[0] + node->noise[0]) * scale[0] * scale[0],
                (node->variance[1] + node->noise[2]) * scale[1] * scale[1]);
    return second * second > SECOND_ORDER * SECOND_ORDER * variance;
}

/* Whether no linear fit holds here: the track barely reaches the surface before
 * it turns back, or has come to it at another place. */
SG_FN bool is_astray(const sg_world_t *world, const sg_tracer_t *tracer,
                     sg_hit_t hit, float path)
{
    const sg_surface_t *surface =
        &world->transport.geometry.surfaces[tracer->surface];
    const sg_track_t *track = &tracer->t.track;
    const sg_gap_t gap = sg_gap_to(surface, sg_heading(world, track));
    const sg_local_t residual =
        sg_residual_of(surface, hit, sg_local(surface, track->r, track->d));
    const float miss0 = hit.variance[0] < SG_UNMEASURED
                            ? residual.l0 * tracer->t.frame.scale[0]
                            : 0;
    const float miss1 = hit.variance[1] < SG_UNMEASURED
                            ? residual.l1 * tracer->t.frame.scale[1]
                            : 0;
    return gap.slope * gap.slope < 2 * SG_WRONG_PASS * sg_absf(gap.bend) ||
           sg_absf(miss0) + sg_absf(miss1) > 2 * SG_WRONG_PASS + path / 8;
}

/* It changes nothing, and measures nothing. */
SG_FN sg_node_t empty_node(void)
{
    sg_node_t node;
    memset(&node, 0, sizeof node);
    node.variance[0] = node.variance[1] = SG_UNMEASURED;
    node.leg[0][0] = node.leg[1][1] = node.leg[2][2] = node.leg[3][3] =
        node.by_qop = 1;
    return node;
}

/* Fills the nodes from `start` on, and notes where they end. Returns the member
 * before which the track is lost, or SG_NONE. */
SG_FN uint32_t trace(const fit_t *a, members_t m, place_t start, solution_t *s)
{
    const sg_world_t *world = &a->world;
    const bool is_again = a->stage == STAGE_MEND;
    const uint32_t first = a->surfaces[hit_of(a, m, m.begin)];
    sg_tracer_t tracer =
        sg_start_tracer(world, track_on(a, first, &start), first,
                        is_again ? FITTED_ANGLE : SG_START_ANGLE);
    const sg_traveller_t *t = &tracer.t;
    start.sideways = t->frame.phi;
    start.qop = t->track.qop;
    s->is_rough = false;
    float turn = 0;
    for (uint32_t i = m.begin; i < m.end; i++) {
        if (a->dropped[i] == UNREACHED) {
            a->nodes[i] = empty_node();
            if (a->clusters) {
                a->clusters[i].path = 0;
            }
            continue;
        }
        const uint32_t row = hit_of(a, m, i), to = a->surfaces[row];
        const float before = t->track.path;
        const bool may_end = turn > CURLING && i - m.begin >= FEWEST_HITS;
        const bool goes_on =
            turn < a->max_turn || i - m.begin < 2 * FEWEST_HITS;
        const bool arrives =
            i == m.begin ||
            (goes_on && sg_go_to(world, &tracer, to, a->hits[row]));
        if (may_end && (!arrives || is_astray(world, &tracer, a->hits[row],
                                              t->track.path - before))) {
            m.end = i;
            break;
        }
        if (!arrives) {
            return i;
        }
        turn += (t->track.path - before) * sg_turn_rate(&t->track);
        if (a->stops) {
            a->stops[i].place =
                place_of(&world->transport.geometry.surfaces[to], t);
        }
        sg_hit_t hit = a->hits[row];
        if (a->clusters) {
            a->clusters[i] = cluster_of(a, m.event, row, t);
        }
        if (a->clusters && is_again) {
            model_cluster(a, m.event, row, a->clusters[i], hit.local,
                          hit.variance);
        }
        if (a->dropped[i]) {
            hit.variance[0] = hit.variance[1] = SG_UNMEASURED;
        }
        const sg_node_t node = sg_visit(world, &tracer, hit);
        a->nodes[i] = node;
        s->is_rough |=
            i > m.begin && is_rough(&node, &tracer, t->track.path - before);
    }
    s->start = start;
    s->end = m.end;
    s->fitted = a->stage == STAGE_TRACE ? start : s->fitted;
    return SG_NONE;
}

typedef struct {
    sg_information_t known; /* at the first node */
    float chi2, worst_chi2;
    uint32_t worst;
    int32_t ndf;
} outcome_t;

/* Without the measurement of member `skipped`, and with a hard scatter on the
 * ways to and from member `kinked`. Either may be SG_NONE. It gives up at a
 * chi2 of `most`. */
SG_FN outcome_t filter_inwards(const fit_t *a, members_t m, float noise_scale,
                               uint32_t skipped, uint32_t kinked, float most)
{
    outcome_t out = {sg_no_information(), 0, 0, m.begin,
                     a->has_field ? -SG_FITTED : 1 - SG_FITTED};
    for (uint32_t i = m.end; i-- > m.begin && !(out.chi2 >= most);) {
        sg_node_t node = a->nodes[i];
        SG_EACH (axis, 0, 2) {
            node.variance[axis] =
                i == skipped ? SG_UNMEASURED : node.variance[axis];
            out.ndf += node.variance[axis] < SG_UNMEASURED;
        }
        float chi2;
        out.known = sg_absorb(&out.known, node.residual, node.variance, &chi2);
        out.chi2 += chi2;
        out.worst = chi2 > out.worst_chi2 ? i : out.worst;
        out.worst_chi2 = sg_maxf(chi2, out.worst_chi2);
        if (i > m.begin) {
            const bool is_kinked = i == kinked || i - 1 == kinked;
            out.known =
                sg_step_back(&out.known, &node,
                             noise_scale * (is_kinked ? KINK_VARIANCE : 1));
        }
    }
    return out;
}

/* The size of the q/p that sets a fitted track's scattering. It is not far
 * under its own error, or a track that is fitted too stiff would get errors far
 * too small. */
SG_FN float scattering_qop(const fit_t *a, float qop, float variance)
{
    const float least = sg_minf(sg_fast_sqrtf(variance / 2), MOST_DOUBT);
    return sg_maxf(sg_absf(qop), a->has_field ? least : 0);
}

/* Solves the nodes, and again while the momentum that set the scattering proves
 * wrong. Returns the member that fits worst, if that may hide an outlier, or
 * else SG_NONE. */
SG_FN uint32_t solve(const fit_t *a, members_t m, solution_t *s)
{
    float assumed =
        sg_absf(a->max_iterations > 1 ? s->fitted.qop : s->start.qop);
    for (uint32_t fits = 1;; fits++) {
        s->noise_scale = sg_noise_scale(&a->world, s->start.qop, assumed);
        const outcome_t out =
            filter_inwards(a, m, s->noise_scale, SG_NONE, SG_NONE, INFINITY);
        const sg_estimate_t estimate = sg_estimate_from(&out.known);
        if (!sg_finitef(out.chi2 + sg_inner(estimate.e.at, estimate.e.at)) ||
            !is_finite_matrix(&estimate.covariance)) {
            s->status = SG_FIT_BROKEN;
            return SG_NONE;
        }
        s->fitted = moved(s->start, estimate.e);
        const float before = assumed;
        assumed = scattering_qop(
            a, s->fitted.qop, estimate.covariance.at[SG_Q_OVER_P][SG_Q_OVER_P]);
        if (fits >= a->max_iterations ||
            sg_absf(assumed - before) <= a->tolerance * before) {
            s->covariance = estimate.covariance;
            s->chi2 = out.chi2;
            s->ndf = out.ndf;
            const bool may_drop =
                s->n_outliers < a->max_outliers && out.ndf > LEAST_NDF;
            return may_drop && 2 * out.worst_chi2 > a->outlier_chi2 ? out.worst
                                                                    : SG_NONE;
        }
    }
}

/* A rough reference gets one more try, which is led less astray. Further ones
 * are for a start that is still far off. */
SG_FN bool needs_new_reference(const fit_t *a, const solution_t *s,
                               uint32_t n_traces)
{
    const sg_vec_t turn = sg_sub(s->fitted.d, s->start.d);
    const float size = sg_absf(s->start.qop);
    const float change = sg_absf(s->fitted.qop - s->start.qop);
    const bool has_moved = change > a->tolerance * size ||
                           sg_dot(turn, turn) > SG_START_ANGLE * SG_START_ANGLE;
    return s->status == SG_FIT_DONE && n_traces < a->max_iterations &&
           (change > FAR_MOMENTUM * size + FAR_CURVATURE ||
            (s->is_rough && (has_moved || n_traces == 1)));
}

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

/* From the latest result. The first reference leaves out the hits that it
 * cannot reach. If a later one is lost, the one before it is laid again, and is
 * the last. Returns how many of the track's tries are spent. */
SG_FN uint32_t lay_reference(const fit_t *a, members_t m, solution_t *s)
{
    for (bool is_new = true;;) {
        const uint32_t lost = trace(a, m, is_new ? s->fitted : s->start, s);
        if (lost == SG_NONE) {
            return is_new ? 1 : a->max_iterations;
        }
        if (a->stage == STAGE_TRACE && s->n_outliers < a->max_outliers &&
            m.end - m.begin - s->n_outliers > FEWEST_HITS) {
            a->dropped[lost] = UNREACHED;
            s->n_outliers++;
        } else if (a->stage == STAGE_MEND && is_new) {
            is_new = false;
        } else {
            break;
        }
    }
    for (uint32_t i = m.begin; i < m.end; i++) {
        a->dropped[i] = KEPT;
    }
    s->n_outliers = 0;
    s->status = SG_FIT_LOST;
    return a->max_iterations;
}

/* Does a stage's work. Returns false if the track has to be mended. The three
 * share this loop, so that the code of each part exists once. */
SG_FN bool fit(const fit_t *a, members_t all, solution_t *s)
{
    uint32_t n_traces = 1;
    bool traces =
        a->stage == STAGE_TRACE ||
        (a->stage == STAGE_MEND && needs_new_reference(a, s, n_traces));
    for (;;) {
        n_traces += traces ? lay_reference(a, all, s) : 0;
        const members_t m = {all.event, all.begin, s->end};
        if (a->stage == STAGE_TRACE || s->status != SG_FIT_DONE) {
            return true;
        }
        for (uint32_t i = m.begin;
             a->clusters && a->stage == STAGE_SOLVE && i < m.end; i++) {
            model_cluster(a, m.event, hit_of(a, m, i), a->clusters[i],
                          a->nodes[i].residual, a->nodes[i].variance);
        }
        const uint32_t worst = solve(a, m, s);
        traces = needs_new_reference(a, s, n_traces);
        if (a->stage == STAGE_SOLVE || (!traces && worst == SG_NONE)) {
            return !traces && worst == SG_NONE;
        }
        if (traces || widen_errors(a, m)) {
            continue;
        }
        float gain;
        const uint32_t outlier = find_outlier(a, m, s, worst, &gain);
        if (outlier == SG_NONE) {
            return true;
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

SG_FN void fit_solve(SG_UNUSED sg_ctx_t ctx, const fit_t *a, uint32_t item)
{
    const uint32_t row =
        a->stage == STAGE_MEND ? a->waiting[item] : a->ordered[item];
    const members_t m = members_of(a, row);
    solution_t *s = &a->solutions[row];
    if (s->status == SG_FIT_DONE && !fit(a, m, s)) {
        a->waiting[sg_atomic_add(a->n_waiting, 1)] = row;
    }
    if (a->stage == STAGE_TRACE && a->clusters && s->status == SG_FIT_DONE) {
        const members_t traced = {m.event, m.begin, s->end};
        tally_lengths(a, traced);
    }
    a->first_kept[row] = m.end - m.begin - s->n_outliers;
}
SG_ITEM_KERNEL(fit_solve, fit_t, 64, 4)
