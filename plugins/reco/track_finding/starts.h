/* How a filter starts: from a seed, or from a track that turns back. */
#ifndef FINDING_STARTS_H
#define FINDING_STARTS_H

#include "walk.h"

/* A filter starts this many times as vague as its hits will make it. The score
 * then swaps that start for the density of real tracks. */
#define VAGUE 25.0f

SG_FN filter_t filter_at(const finding_t *a, helix_t h,
                         const float variances[N_PARAMS], float forwards)
{
    filter_t f;
    f.h = h;
    EACH (i, 0, N_PARAMS) {
        EACH (k, 0, N_PARAMS) {
            f.c[i][k] = i == k ? variances[i] : 0;
        }
    }
    f.c[KAPPA][KAPPA] =
        sg_minf(variances[KAPPA],
                0.5f * square(sg_maxf(a->pass.max_kappa, sg_absf(h.kappa))));
    f.bend = bend_in(field_at(a, h.at), &h);
    f.path = 0;
    f.forwards = forwards;
    f.roughness = a->pass.scatter;
    return f;
}

/* The log of the volume that a filter's start spreads over. */
SG_FN float start_volume(const filter_t *f)
{
    const float across = f->c[LEFT][LEFT] * f->c[PHI][PHI] * f->c[KAPPA][KAPPA];
    const float along = f->c[HEIGHT][HEIGHT] * f->c[SLOPE][SLOPE];
    return 0.5f * (sg_ln(across + SG_TINY) + sg_ln(along + SG_TINY) +
                   N_PARAMS * 1.837877f);
}

/* A track from the beam line starts there, and any other at its first hit. */
SG_FN filter_t start_of(const finding_t *a, const seed_t *seed, errand_t *e)
{
    const bool is_pair = seed->hits[2] == SG_NONE;
    const hit_t *first = &a->hits[seed->hits[0]],
                *last = &a->hits[seed->hits[2 - is_pair]];
    const hit_t *middle = &a->hits[seed->hits[1 - is_pair]];
    const haze_t first_haze = a->hazes[seed->hits[0]],
                 middle_haze = a->hazes[seed->hits[1 - is_pair]],
                 last_haze = a->hazes[seed->hits[2 - is_pair]];
    e->starts_on_hit =
        a->pass.kind == SG_PASS_DISPLACED || a->pass.kind == SG_PASS_GIVEN;
    helix_t h;
    h.at = e->starts_on_hit ? first->at : sg_vec(0, 0, 0);
    const float omega =
        off_zero(omega_through(h.at, middle->at, last->at), LEAST_OMEGA);
    aim(&h, middle->at, omega);
    const float to_first = arc_over(distance_xy(h.at, first->at), omega);
    const float before = arc_over(distance_xy(h.at, middle->at), omega) + 1e-2f;
    const float after =
        (is_pair ? path_between(&a->all_points[seed->hits[0]],
                                &a->all_points[seed->hits[1]], omega)
                 : arc_over(distance_xy(middle->at, last->at), omega)) +
        1e-2f;
    const float length = before + after - to_first;
    h.slope = sg_fast_divf(last->at.z - first->at.z, length);
    h.at.z = first->at.z - h.slope * to_first;

    /* Where the field bends less than scattering does, q/pT stays open. */
    const float g = 1 + square(h.slope),
                bend = bend_in(field_at(a, first->at), &h);
    const float scatter =
        HIGHLAND * a->cuts.scattering_scale * a->pass.scatter *
        (first->matter.x0 + middle->matter.x0 + 1e-3f) * sg_fast_sqrtf(g);
    const float max_kappa = 1.5f * a->pass.max_kappa;
    h.kappa = sg_clamp(
        sg_fast_divf(omega * bend,
                     square(bend) +
                         sg_fast_divf(4 * scatter, square(before + after))),
        -max_kappa, max_kappa);
    const float kappa2 =
        sg_absf(bend) * (before + after) > 6 * sg_fast_sqrtf(scatter)
            ? square(h.kappa)
            : square(a->pass.max_kappa);
    const float kick = scatter * softness(a, kappa2, h.slope);
    const float shortest = sg_minf(before, after);
    const float var_phi =
        kick * g +
        sg_fast_divf(2 * (first_haze.var_across + middle_haze.var_across +
                          last_haze.var_across + a->beam.var_across) +
                         square(omega * shortest) * last_haze.var_r,
                     square(shortest));
    const float var_z = first_haze.var_z + last_haze.var_z +
                        square(h.slope) * (first_haze.var_r + last_haze.var_r);
    const float var_slope =
        0.5f * kick * g * g + sg_fast_divf(var_z, square(length));
    const float variances[N_PARAMS] = {
        e->starts_on_hit ? VAGUE * first_haze.var_across : a->beam.var_across,
        VAGUE * var_phi,
        sg_fast_divf(VAGUE * 4 * var_phi,
                     square(bend * (before + after)) + 1e-20f),
        VAGUE * (var_z + var_slope * square(to_first)), VAGUE * var_slope};
    const filter_t f = filter_at(a, h, variances, 1);
    e->given = seed->hits;
    e->stride = 1;
    e->n_given = is_pair ? 2 : 3;
    e->event = seed->event;
    e->crowd = crowd_at(a, seed->hits[1]);
    e->score =
        start_volume(&f) +
        origin_score(a, e->event, &h, bend, var_phi * sg_dot_xy(h.at, h.at),
                     var_z + var_slope * sg_dot_xy(first->at, first->at),
                     e->crowd, true);
    e->least_score = a->pass.min_seed_score - 1;
    return f;
}

SG_FN filter_t start_back(const finding_t *a, const candidate_t *c, errand_t *e)
{
    float variances[N_PARAMS];
    EACH (i, 0, N_PARAMS) {
        variances[i] = VAGUE * sg_maxf(c->stage.variances[i], 1e-12f);
    }
    const filter_t f = filter_at(a, reversed(c->stage.helix), variances, -1);
    e->given = a->members + (c->first_member + c->stage.n_hits - 1);
    e->stride = -1;
    e->n_given = c->stage.n_hits;
    e->event = c->event;
    e->crowd = crowd_at(a, a->members[c->first_member + 1]);
    e->starts_on_hit = true;
    e->score = start_volume(&f) + c->score - c->stage.score;
    e->least_score = -SG_FAR;
    return f;
}

#endif
