/* The weight of a triplet: its impact parameter, the other triplets of its
 * bottom and middle that confirm it, and a bonus for where it lies. */
#ifndef SEEDING_WEIGHT_H
#define SEEDING_WEIGHT_H

#include "tops.h"

/* A triplet that waits for its weight. */
typedef struct {
    uint32_t bottom; /* these three as in hit_t */
    span_t window;
    uint32_t matches;
    uint32_t slot;
    uint32_t most_confirmations;
} pending_t;

typedef struct {
    float least, most;
} radii_t;

/* The search for one triplet's confirmations. */
typedef struct {
    float curvature_min, curvature_max;
    uint32_t n_radii;
    uint64_t least_order; /* that the next confirmation may have */
} confirming_t;

typedef struct {
    uint32_t candidates;
    uint64_t order; /* of the first of them, as is the radius */
    float r;
} witness_t;

SG_FN float bonus_of(const filter_t *f, float bottom_r, float top_r)
{
    return top_r < f->inner_top_radius         ? f->inner_top_bonus
           : bottom_r > f->outer_bottom_radius ? f->outer_bottom_bonus
                                               : 0;
}

/* It never falls as `confirmations` grows. */
SG_FN float weight_of(const filter_t *f, const middle_t *m, line_t line,
                      uint32_t confirmations, float bonus)
{
    return mul_add((float)confirmations, f->confirmation,
                   sg_mulf(-impact_of(m, line), f->impact_factor)) +
           bonus;
}

/* Tops confirm in the order of their phi bin within the neighbourhood, then
 * of their z bin, then of their row. Only the middle's z bin and the two next
 * to it can hold tops. */
SG_FN uint64_t order_of(const seeding_args_t *a, const middle_t *m,
                        uint32_t place, float z)
{
    const grid_t *g = &a->grid;
    const origin_t origin = a->origins[place];
    const uint32_t bin = origin.sector - m->first_sector;
    uint32_t major = 4 * (bin < m->first_phi ? bin + g->phi_bins : bin);
    if (g->z_bins > 1) {
        major += z_bin_of(g, z) + 1 - z_bin_of(g, m->p.z);
    }
    return (uint64_t)major << 32 | origin.row;
}

/* Adds the triplet with the top in `slot` to `witness`, if it confirms. */
SG_FN void hear_top(const seeding_args_t *a, const middle_t *m,
                    const tops_t *tops, doublet_t bottom, uint32_t slot,
                    const confirming_t *state, const float *radii,
                    witness_t *witness)
{
    const float curvature =
        curvature_of(line_through(bottom, tops->u[slot], tops->v[slot]));
    if (!(curvature >= state->curvature_min &&
          curvature <= state->curvature_max)) {
        return;
    }
    const uint32_t place = tops->place[slot];
    const point_t top = load_point(a, place);
    ROLLED
    for (uint32_t i = 0; i < state->n_radii; i++) {
        if (sg_absf(top.r - radii[i]) < a->filter.delta_r_min) {
            return;
        }
    }
    const uint64_t order = order_of(a, m, place, top.z);
    if (order < state->least_order) {
        return;
    }
    witness->candidates++;
    if (order < witness->order) {
        witness->order = order;
        witness->r = top.r;
    }
}

SG_FN witness_t next_witness(const seeding_args_t *a, const middle_t *m,
                             const tops_t *tops, doublet_t bottom,
                             const pending_t *p, const confirming_t *state,
                             const float *radii)
{
    witness_t witness = {0, UINT64_MAX, 0};
    const hit_t hit = {p->bottom, p->window, p->matches};
    ROLLED
    for (uint32_t begin = hit.window.begin; begin < hit.window.end;
         begin += MASK_BITS) {
        uint32_t mask = matches_from(&a->cuts, m, tops, bottom, &hit, begin);
        mask &= p->slot - begin < MASK_BITS ? ~(1u << (p->slot - begin)) : ~0u;
        while (mask) {
            hear_top(a, m, tops, bottom, begin + take_bit(&mask), state, radii,
                     &witness);
        }
    }
    return witness;
}

/* The tops are in no order, so each pass looks for the first one that is still
 * far enough in radius from the triplet's top and the earlier witnesses. */
SG_FN uint32_t count_confirmations(const seeding_args_t *a, const middle_t *m,
                                   const tops_t *tops, doublet_t bottom,
                                   const pending_t *p, line_t line, float top_r)
{
    const filter_t *f = &a->filter;
    const float curvature = curvature_of(line);
    confirming_t state = {curvature - f->curvature_window,
                          curvature + f->curvature_window, 0, 0};
    float radii[MAX_CONFIRMATIONS];
    witness_t witness = {0, 0, top_r};
    while (state.n_radii < p->most_confirmations) {
        radii[state.n_radii++] = witness.r;
        witness = next_witness(a, m, tops, bottom, p, &state, radii);
        if (witness.candidates <= 1) {
            return state.n_radii - 1 + witness.candidates;
        }
        state.least_order = witness.order + 1;
    }
    return state.n_radii;
}

SG_FN float top_radius(const seeding_args_t *a, const tops_t *tops,
                       uint32_t slot)
{
    return load_point(a, tops->place[slot]).r;
}

SG_FN radii_t widened(radii_t radii, float r)
{
    const radii_t wider = {sg_minf(radii.least, r), sg_maxf(radii.most, r)};
    return wider;
}

/* Confirmations have to be apart in radius, so tops of one layer give none. */
SG_FN uint32_t confirmations_within(const filter_t *f, radii_t radii)
{
    const float spread = (radii.most - radii.least) * (1 + SLACK);
    return f->delta_r_min > 0 ? step_of(sg_fast_divf(spread, f->delta_r_min),
                                        f->max_confirmations + 1)
                              : f->max_confirmations;
}

/* A bound for the triplets whose tops are the `matches` from slot `begin`. */
SG_FN uint32_t most_confirmations(const seeding_args_t *a, const tops_t *tops,
                                  uint32_t begin, uint32_t matches)
{
    const uint32_t others = sg_popcount(matches) - 1;
    radii_t radii = {INFINITY, 0};
    for (uint32_t left = others ? matches : 0; left;) {
        radii = widened(radii, top_radius(a, tops, begin + take_bit(&left)));
    }
    const uint32_t most =
        sg_min_u32(others, confirmations_within(&a->filter, radii));
    /* Two confirmations need a top well inside the range. */
    for (uint32_t left = most > 1 ? matches : 0; left;) {
        const float r = top_radius(a, tops, begin + take_bit(&left));
        if (sg_minf(r - radii.least, radii.most - r) >= a->filter.delta_r_min) {
            return most;
        }
    }
    return sg_min_u32(most, 1);
}

/* The most that the triplet can weigh, without a look at the others. */
SG_FN float weight_ceiling(const seeding_args_t *a, const middle_t *m,
                           const tops_t *tops, doublet_t bottom, float bottom_r,
                           const pending_t *p)
{
    const filter_t *f = &a->filter;
    const float top_r = top_radius(a, tops, p->slot);
    return weight_of(f, m,
                     line_through(bottom, tops->u[p->slot], tops->v[p->slot]),
                     p->most_confirmations, bonus_of(f, bottom_r, top_r));
}

/* False if the triplet is dropped, as is one whose line has no slope. */
SG_FN bool weigh(const seeding_args_t *a, const middle_t *m, const tops_t *tops,
                 const pending_t *p, triplet_t *t)
{
    const filter_t *f = &a->filter;
    t->bottom = p->bottom;
    t->top = tops->place[p->slot];
    const point_t point = load_point(a, t->bottom);
    const float top_r = load_point(a, t->top).r;
    const doublet_t bottom =
        load_doublet(a, m, BOTTOMS, t->bottom, point, tops->with_variances);
    const line_t line =
        line_through(bottom, tops->u[p->slot], tops->v[p->slot]);
    const uint32_t confirmations =
        count_confirmations(a, m, tops, bottom, p, line, top_r);
    t->weight =
        weight_of(f, m, line, confirmations, bonus_of(f, point.r, top_r));
    return sg_finitef(t->weight) && (point.r <= f->outer_bottom_radius ||
                                     t->weight >= f->outer_bottom_min_weight);
}

#endif
