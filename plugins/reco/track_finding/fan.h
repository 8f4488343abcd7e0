/* Where a middle hit's partners lie on a layer further out. */
#ifndef FINDING_FAN_H
#define FINDING_FAN_H

#include "links.h"

/* The search around a middle hit. */
typedef struct {
    point_t at;
    uint32_t index, event, max_pairs;
    range_t slopes; /* the dz/dr of tracks from the beam */
    float max_omega, blur_along, blur_across;
    uint32_t n_partners, n_crowded;
} middle_t;

/* The dz/dr of the lines through the middle hit that a link is for. */
SG_FN range_t slopes_of(const middle_t *m, float z_low, float z_high)
{
    return scaled(range(m->at.z - z_high, m->at.z - z_low),
                  sg_fast_divf(1, m->at.r));
}

/* The dz/dr of tracks from the beam that have up to `stretch` mm of path for
 * each mm of radius. */
SG_FN range_t wanted_slopes(const finding_t *a, const middle_t *m,
                            float stretch)
{
    const range_t straight = slopes_of(m, a->pass.z_low - m->blur_along,
                                       a->pass.z_high + m->blur_along);
    return hull(straight, scaled(straight, stretch));
}

/* The part of an outer layer that lines with these dz/dr cross. */
SG_FN range_t along_for(const middle_t *m, const grid_t *grid, bool on_disc,
                        range_t slopes)
{
    const float gap = grid->at - (on_disc ? m->at.z : m->at.r);
    if (on_disc) {
        slopes = scaled(slopes, with_sign(1, gap));
        slopes = range(sg_fast_divf(1, sg_maxf(slopes.high, 1e-4f)),
                       sg_fast_divf(1, sg_maxf(slopes.low, 1e-4f)));
    }
    const float far = sg_absf(gap), from = on_disc ? m->at.r : m->at.z;
    const range_t r = hull(scaled(slopes, sg_maxf(far - grid->depth, 0)),
                           scaled(slopes, far + grid->depth));
    return range(from + r.low, from + r.high);
}

/* Where a link's layer may have the outer hit of a pair. */
typedef struct {
    float low, high; /* along the layer */
    float slope_low, slope_high;
    float reach; /* by which a hit may lie beyond those slopes */
    float max_omega, half_phi, margin, turn_rate;
    float stretch; /* the most path for each mm of radius */
} fan_t;

/* It is empty if its slopes are. */
SG_FN fan_t fan_to(const finding_t *a, const middle_t *m, const grid_t *grid,
                   bool on_disc, range_t slopes)
{
    const float r = m->at.r;
    const float r_far = sg_minf(
        on_disc ? sg_minf(along_for(m, grid, true, slopes).high, grid->high)
                : grid->at + grid->depth,
        r + a->cuts.delta_r_max);
    const float r_near =
        on_disc ? sg_maxf(r, grid->low) : grid->at - grid->depth;
    const float d0 = a->pass.impact_max;
    const float max_omega =
        sg_minf(m->max_omega + sg_fast_divf(2 * d0, r * r_near),
                sg_fast_divf(2, r_near));
    /* A bent track has more path for its radius, so it looks steeper. */
    const float gap = sg_maxf(r_far - r, 1e-2f), s = arc_over(r, max_omega);
    const float path = sg_maxf(arc_over(r + gap, max_omega) - s, gap);
    const float stretch = sg_fast_divf(path, gap);
    slopes = overlap(slopes, wanted_slopes(a, m, sg_fast_divf(stretch * r, s)));
    const float steepest = m->at.slope_high * stretch, least = m->at.slope_low;
    slopes = overlap(slopes, range(slopes.low > -least ? least : -steepest,
                                   slopes.high < least ? -least : steepest));
    fan_t fan;
    const range_t along = along_for(m, grid, on_disc, slopes);
    fan.slope_low = slopes.low;
    fan.slope_high = slopes.high;
    fan.reach = sg_bits_float(grid->reach_along) + m->blur_along;
    fan.low = along.low - fan.reach;
    fan.high = along.high + fan.reach;
    fan.margin =
        sg_fast_divf(sg_bits_float(grid->reach_across) + m->blur_across, r);
    fan.half_phi = sg_minf(0.5f * max_omega * path + fan.margin, 1);
    fan.turn_rate = 0.5f * max_omega * stretch;
    fan.max_omega = max_omega;
    fan.stretch = stretch;
    return fan;
}

#endif
