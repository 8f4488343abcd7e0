/* The Kalman filter of a track that is followed: choosing a hit, and taking it.
 */
#ifndef TRACK_FINDING_STACK_WALKER_H
#define TRACK_FINDING_STACK_WALKER_H

#include "windows.h"

#define TRUST 4.0f /* the assumed scattering counts as so many residuals */

/* Times chi2_max, for any hit to be considered. */
#define WIDEST 4.0f
#define USUAL_CHI2 12.0f

/* The lanes of a warp keep in step, wherever their tracks are, unless the file
 * defines ALONE first. */
SG_FN bool any_lane(SG_UNUSED sg_ctx_t ctx, bool flag)
{
#ifdef ALONE
    return flag;
#else
    return sg_warp_ballot(ctx, flag) != 0;
#endif
}

typedef struct {
    line_t line; /* at the latest sure hit, as is */
    float cov[N_PAIRS];
    float softness;    /* as assumed */
    float excess, ndf; /* sums that tell how much more it scatters */
    float score, chi2, room;
    uint32_t event, plane, n_hits, n_holes, n_measured;
    uint32_t *members; /* or NULL */
} walker_t;

SG_FN float scattering_of(const walker_t *w)
{
    return sg_clamp(sg_div(TRUST + w->excess, TRUST + w->ndf), 0.3f, 100);
}

SG_FN void carry_covariance(const model_t *m, float cov[N_PAIRS],
                            const step_t *step)
{
    shear(cov, X, TX, step->dz);
    shear(cov, Y, TY, step->dz);
    if (has_field(m)) {
        FOR_PARAMS (k, QOP) {
            shear(cov, k, QOP, step->bend[k]);
        }
    }
}

SG_FN void scatter(float cov[N_PAIRS], const line_t *l, float kick)
{
    float q[3];
    spread_of(l, kick, q);
    cov[AT(TX, TX)] += q[0];
    cov[AT(TX, TY)] += q[1];
    cov[AT(TY, TY)] += q[2];
}

typedef struct {
    uint32_t spot, row;
    float odds, chi2;
} choice_t;

/* The density of the hit's residuals, and their chi2. */
SG_FN float judge(const line_t *l, const float cov[N_PAIRS],
                  const plane_hit_t *hit, float *chi2)
{
    float h[2][2], r[2], s[2];
    FOR_PARAMS (axis, 2) {
        r[axis] = residual_of(l, hit, axis, h[axis]);
        s[axis] = between(cov, h[axis], h[axis]) + hit->variance[axis];
    }
    if (hit->variance[0] == 0 || hit->variance[1] == 0) {
        const bool is_first = hit->variance[0] > 0;
        const float per = sg_inverse_root(is_first ? s[0] : s[1]);
        *chi2 = square((is_first ? r[0] : r[1]) * per);
        return tails(*chi2, true) * per;
    }
    const float both = between(cov, h[0], h[1]);
    const float per = sg_inverse_root(s[0] * s[1] - both * both);
    *chi2 = (r[0] * r[0] * s[1] - 2 * r[0] * r[1] * both + r[1] * r[1] * s[0]) *
            per * per;
    return tails(*chi2, false) * per;
}

/* The plane's likeliest free hit, with the odds that it is the track's. */
SG_FN choice_t choose(sg_ctx_t ctx, const search_t *a, bool looks,
                      uint32_t event, uint32_t plane, const line_t *l,
                      const float cov[N_PAIRS])
{
    const float x = l->p[X], y = l->p[Y], most = WIDEST * a->chi2_max;
    const uint32_t *cells = looks ? cells_of(a, event, plane) : NULL;
    range_t range = {0, 0, 0, 0, 0, 0};
    float reach = 0;
    if (looks && !is_void(a, cells)) {
        /* A strip is near wherever it is, as its variance is endless. */
        reach = sg_root(most * (sg_max(cov[AT(X, X)], cov[AT(Y, Y)]) +
                                a->stations[plane].variance));
        range = range_around(
            a, cells, key_of(a, x, y),
            key_reach(a, x, y,
                      reach + depth_in(a, event) * sg_root(slope2(l))));
    }
    choice_t best = {SG_NONE, SG_NONE, 0, 0};
    for (uint32_t i;
         i = next_near(a, &range, l, reach), any_lane(ctx, i != SG_NONE);) {
        if (i == SG_NONE) {
            continue;
        }
        const spot_t *spot = &a->spots[i];
        const plane_hit_t hit = hit_of(a, spot);
        float chi2;
        const float odds = judge(l, cov, &hit, &chi2) * a->rooms[i];
        if (chi2 <= most &&
            (odds > best.odds || (odds == best.odds && spot->row < best.row))) {
            const choice_t better = {i, spot->row, odds, chi2};
            best = better;
        }
    }
    return best;
}

SG_FN void update(line_t *l, float cov[N_PAIRS], const plane_hit_t *hit)
{
    FOR_PARAMS (axis, 2) {
        float h[2], g[N_PARAMS];
        const float r = residual_of(l, hit, axis, h);
        project(cov, X, h, g);
        const float per =
            hit->variance[axis] > 0
                ? sg_div(1, h[0] * g[X] + h[1] * g[Y] + hit->variance[axis])
                : 0;
        FOR_PARAMS (k, N_FREE) {
            l->p[k] += g[k] * per * r;
        }
        subtract_outer(cov, g, per);
    }
}

/* What a sweep has added since its last sure hit. */
typedef struct {
    float score, chi2;
    uint32_t n_hits, n_holes, n_measured;
} pending_t;

/* A hit far off means a hard scatter, which loosens the track. */
SG_FN void take(const search_t *a, walker_t *w, pending_t *p, line_t *l,
                float cov[N_PAIRS], choice_t choice)
{
    const plane_hit_t hit = hit_of(a, &a->spots[choice.spot]);
    const uint32_t n = n_measured_by(hit.variance);
    const float looser = sg_max(choice.chi2 / USUAL_CHI2, 1);
    FOR_PARAMS (i, AT(QOP, X)) {
        cov[i] *= looser;
    }
    update(l, cov, &hit);
    /* The first hits of the way back only repeat the way out. */
    if (w->n_measured + p->n_measured >= 4) {
        w->excess += scattering_of(w) * sg_min(choice.chi2, USUAL_CHI2);
        w->ndf += (float)n;
    }
    if (w->members) {
        w->members[w->n_hits + p->n_hits] = choice.row;
    }
    p->chi2 += choice.chi2;
    p->n_measured += n;
    p->n_hits++;
}

SG_FN void confirm(walker_t *w, pending_t *p, const line_t *l,
                   const float cov[N_PAIRS], uint32_t plane)
{
    const pending_t none = {0, 0, 0, 0, 0};
    w->line = *l;
    FOR_PARAMS (i, N_FREE_PAIRS) {
        w->cov[i] = cov[i];
    }
    w->plane = plane;
    w->score += p->score;
    w->chi2 += p->chi2;
    w->n_hits += p->n_hits;
    w->n_holes += p->n_holes;
    w->n_measured += p->n_measured;
    *p = none;
}

#endif
