/* What a cluster's lengths say of the track that made it. The laws are learnt
 * from the tracks of an event's first pass, so they need no description of the
 * sensors, and a layer whose clusters follow no law is left alone. */
#ifndef FINDING_SHAPES_H
#define FINDING_SHAPES_H

#include "grid.h"

#define ODD_SHAPES 0.04f /* the share of clusters that merge or break */
#define STEEPEST 20.0f   /* the most tan(incidence) that laws are used for */

/* |tan| of a direction's incidence on a hit's sensor, along each axis. */
SG_FN void incidence_on(const hit_t *hit, sg_vec_t direction, float tangents[2])
{
    const float per_normal = sg_fast_divf(
        1, sg_absf(sg_dot(sg_cross(hit->a, hit->b), direction)) + 1e-6f);
    tangents[0] = sg_absf(sg_dot(hit->a, direction)) * per_normal;
    tangents[1] = sg_absf(sg_dot(hit->b, direction)) * per_normal;
}

SG_FN bool has_laws(const grid_t *grid)
{
    return grid->laws[0].bonus + grid->laws[1].bonus > 0;
}

SG_FN float length_of(const hit_t *hit, uint32_t axis)
{
    return (float)(axis ? hit->length[1] : hit->length[0]) * (1 / LENGTH_UNIT);
}

SG_FN float length_variance(const shape_law_t *law, float length)
{
    return law->variance + square(0.03f * length);
}

/* The odds for a cluster's lengths, if a track along `direction` made it. */
SG_FN float shape_odds(const grid_t *grid, const hit_t *hit, sg_vec_t direction)
{
    if (!has_laws(grid)) {
        return 1;
    }
    float tangents[2], chi2 = 0, bonus = 1;
    incidence_on(hit, direction, tangents);
    SG_UNROLL
    for (uint32_t axis = 0; axis < 2; axis++) {
        const shape_law_t *law = &grid->laws[axis];
        const float length = law->base + law->depth * tangents[axis];
        if (law->bonus > 0) {
            chi2 += sg_fast_divf(square(length_of(hit, axis) - length),
                                 length_variance(law, length));
            bonus *= law->bonus;
        }
    }
    return ODD_SHAPES +
           sg_fast_divf(bonus, square(square(square(1 + chi2 * (1.0f / 16)))));
}

/* For a hit on a barrel, whose sensor has an axis along the beam. */
SG_FN void limit_slope(const finding_t *a, const grid_t *grid, const hit_t *hit,
                       point_t *point)
{
    const uint32_t axis = sg_absf(hit->b.z) > sg_absf(hit->a.z);
    const shape_law_t *law = &grid->laws[axis];
    if (law->bonus == 0 || sg_absf(axis ? hit->b.z : hit->a.z) < 0.99f) {
        return;
    }
    const float length = length_of(hit, axis);
    const float margin = 2.7f * sg_fast_sqrtf(length_variance(law, length));
    /* A track that crosses at a slant has a longer cluster for its slope. */
    const sg_vec_t normal = sg_cross(hit->a, hit->b);
    const float facing =
        sg_fast_divf(sg_absf(sg_dot_xy(normal, hit->at)), point->r);
    const float slant = sg_minf(0.5f * point->r * a->pass.max_kappa *
                                        sg_absf(field_at(a, hit->at).z) +
                                    sg_fast_divf(a->pass.impact_max, point->r),
                                0.9f);
    const float cosine = facing * sg_fast_sqrtf(1 - slant * slant) -
                         slant * sg_fast_sqrtf(sg_maxf(1 - facing * facing, 0));
    point->slope_low = sg_fast_divf(sg_maxf(length - law->base - margin, 0) *
                                        sg_maxf(cosine, 0),
                                    law->depth);
    point->slope_high = sg_fast_divf(length - law->base + margin, law->depth);
}

#endif
