/* How a followed track starts from its seed, and the odds of where it ends up.
 */
#ifndef TRACK_FINDING_STACK_ENDS_H
#define TRACK_FINDING_STACK_ENDS_H

#include "walker.h"

/* Fits the seed's hits, and leaves the walker at the last. */
SG_FN bool fit_seed(const search_t *a, const origin_t *origin, walker_t *w)
{
    const spot_t *first = &a->spots[origin->hits[0]];
    const spot_t *third = &a->spots[origin->hits[2]];
    const bool is_triplet = origin->hits[3] == SG_NONE && !a->seeds_on_strips;
    const float per_dz = is_triplet ? sg_div(1, third->z - first->z) : 0;
    line_t l = {{first->x, first->y, (third->x - first->x) * per_dz,
                 (third->y - first->y) * per_dz, 0},
                first->z};
    for (int left = is_triplet && !has_field(&a->model) ? 1 : 2; left > 0;
         left--) {
        information_t info = no_information(&l, 1 / a->qop_variance);
        w->softness = usual_softness(&a->model, slope2(&l));
        w->n_measured = 0;
        for (uint32_t i = 0; i < MAX_SEED && origin->hits[i] != SG_NONE; i++) {
            const plane_hit_t hit = hit_of(a, &a->spots[origin->hits[i]]);
            step_t step = no_step();
            if (i > 0) {
                scatter_information(&info, &l,
                                    a->stations[w->plane].kick * w->softness);
            }
            advance(&a->model, &l, hit.z, &step);
            carry_information(&a->model, &info, &step);
            add_hit(&info, &l, &hit);
            w->plane = hit.sensor->plane;
            w->n_measured += n_measured_by(hit.variance);
        }
        if (!solve(&info, &l)) {
            return false;
        }
        FOR_PARAMS (i, N_FREE_PAIRS) {
            w->cov[i] = info.weight[i];
        }
        w->ndf = sg_max(
            (float)w->n_measured - (has_field(&a->model) ? 5.0f : 4.0f), 0);
        w->excess = w->ndf > 0 ? info.chi2 : 0;
    }
    w->line = l;
    return true;
}

/* The log of the number of tracks expected within the covariance from which
 * the way back started, whose determinant has the root `volume`. */
SG_FN float origin_score(const search_t *a, const walker_t *w, float volume,
                         float end)
{
    const line_t *l = &w->line;
    const float kick =
        a->stations[w->plane].kick * w->softness * scattering_of(w);
    const float count = spots_in(a, cells_of(a, w->event, w->plane));
    const float density = sg_div(
        slope_density(a, l, (w->cov[AT(X, X)] + w->cov[AT(Y, Y)]) / 2,
                      (w->cov[AT(TX, TX)] + w->cov[AT(TY, TY)]) / 2 + kick,
                      sg_expf(end)),
        a->model.planes[w->plane].kind == SG_PLANE_STRIPS
            ? sg_div(a->stations[w->plane].area, count + 1)
            : w->room);
    const float of_qop =
        has_field(&a->model)
            ? 2.5f * tails(square(l->p[QOP]) / a->qop_variance, true)
            : 1;
    const float per_qop = MAY_BEND ? sg_inverse_root(a->qop_variance) : 1;
    return sg_ln(sg_max(
        square(2 * SG_PI_F) * volume * density * of_qop * per_qop, SG_TINY));
}

#endif
