/* A middle point, and the stretches of the grid where its partners can be.
 * All bounds here err on the wide side, by more than rounding can move them. */
#ifndef SEEDING_MIDDLE_H
#define SEEDING_MIDDLE_H

#include "grid.h"

typedef enum { BOTTOMS, TOPS } side_t;

typedef struct {
    point_t p;
    float cos_phi, sin_phi, per_r;
    float var_r, var_z;
    float slope_min, slope_max; /* of dz/dr, for doublets of both sides */
    uint32_t has_variances;     /* whether any point of the event has */
    uint32_t place, row;
    uint32_t first_sector; /* of the event */
    uint32_t first_phi;    /* the lowest bin of the neighbourhood */
    uint32_t first_band[2];
    uint32_t n_spans[2]; /* one for each band and phi bin */
} middle_t;

typedef struct {
    uint32_t begin, end;
} span_t;

SG_FN float sign_of(side_t side)
{
    return side == TOPS ? 1.0f : -1.0f;
}

SG_FN uint32_t visited_sector(const grid_t *g, const middle_t *m,
                              uint32_t visit)
{
    const uint32_t bin = m->first_phi + visit;
    return m->first_sector + sg_min_u32(bin, bin - g->phi_bins);
}

/* Finds the bands of one side, and tells whether they hold any point. */
SG_FN bool find_bands(const seeding_args_t *a, middle_t *m, side_t side)
{
    const grid_t *g = &a->grid;
    const float near = m->p.r + sign_of(side) * a->cuts.delta_r_min;
    const float far = m->p.r + sign_of(side) * a->cuts.delta_r_max;
    const float slack = SLACK * g->radius_limit;
    const uint32_t first = band_of(g, sg_minf(near, far) - slack);
    const uint32_t end = band_of(g, sg_maxf(near, far) + slack) + 1;
    m->first_band[side] = first;
    m->n_spans[side] = (end - first) * g->phi_visits;

    uint32_t points = 0;
    ROLLED
    for (uint32_t visit = 0; visit < g->phi_visits; visit++) {
        const uint32_t sector = visited_sector(g, m, visit);
        points += a->cell_starts[first_cell(g, sector, end)] -
                  a->cell_starts[first_cell(g, sector, first)];
    }
    return points > 0;
}

/* False if the point cannot be the middle of any triplet. */
SG_FN bool prepare_middle(const seeding_args_t *a, uint32_t place, middle_t *m)
{
    const grid_t *g = &a->grid;
    const cuts_t *c = &a->cuts;
    const point_t p = load_point(a, place);
    if (!(p.r > c->delta_r_min)) {
        return false;
    }
    const origin_t origin = a->origins[place];
    const uint32_t event = origin.sector / g->phi_bins;
    m->p = p;
    m->cos_phi = p.x / p.r;
    m->sin_phi = p.y / p.r;
    m->per_r = 1 / p.r;
    m->var_r = origin.var_r;
    m->var_z = origin.var_z;
    m->has_variances = a->has_variances[event];
    m->place = place;
    m->row = origin.row;
    m->first_sector = event * g->phi_bins;
    m->first_phi =
        (origin.sector + g->phi_bins - g->scope_below % g->phi_bins) %
        g->phi_bins;

    const float slack = SLACK * (sg_absf(p.z) + sg_absf(c->collision_min) +
                                 sg_absf(c->collision_max));
    const float steepest = c->cot_theta_max * (1 + SLACK);
    m->slope_min = sg_maxf((p.z - c->collision_max - slack) / p.r, -steepest);
    m->slope_max = sg_minf((p.z - c->collision_min + slack) / p.r, steepest);
    return m->slope_min <= m->slope_max && find_bands(a, m, TOPS) &&
           find_bands(a, m, BOTTOMS);
}

/* The z cells of a band that lines from the collision region cross. */
SG_FN span_t cells_in_reach(const grid_t *g, const cuts_t *c, const middle_t *m,
                            side_t side, uint32_t band)
{
    const float centre =
        sign_of(side) *
        (((float)(int32_t)band + 0.5f) * g->band_width - m->p.r);
    const float near = sg_maxf(centre - g->band_reach, c->delta_r_min);
    const float far = sg_minf(centre + g->band_reach, c->delta_r_max);
    const float least = sg_maxf(
        sg_minf(m->slope_min * near, m->slope_min * far), -c->delta_z_max);
    const float most = sg_minf(sg_maxf(m->slope_max * near, m->slope_max * far),
                               c->delta_z_max);
    const float slack =
        SLACK * (sg_absf(m->p.z) + sg_absf(least) + sg_absf(most));
    const float low = m->p.z + (side == TOPS ? least : -most) - slack;
    const float high = m->p.z + (side == TOPS ? most : -least) + slack;
    span_t cells = {z_cell_of(g, low), z_cell_of(g, high) + 1};
    cells.end = low <= high ? cells.end : cells.begin;
    return cells;
}

/* The cells of a side's span number `index`; none beyond its last span. */
SG_FN span_t cells_of_span(const grid_t *g, const cuts_t *c, const middle_t *m,
                           side_t side, uint32_t index)
{
    const uint32_t i = sg_min_u32(index, m->n_spans[side] - 1);
    const uint32_t step =
        (uint32_t)(int32_t)(((float)(int32_t)i + 0.5f) * g->per_visit);
    const uint32_t band = m->first_band[side] + step;
    const uint32_t first =
        first_cell(g, visited_sector(g, m, i - step * g->phi_visits), band);
    const span_t z = cells_in_reach(g, c, m, side, band);
    const span_t cells = {first + z.begin,
                          first + (i == index ? z.end : z.begin)};
    return cells;
}

#endif
