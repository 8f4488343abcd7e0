/* Among dense hits, a soft track's triplet says too little to be a seed: its
 * odds fall at least as the square of its curvature. Leaving such pairs out
 * keeps the work near to the number of hits. */
#ifndef FINDING_HOPE_H
#define FINDING_HOPE_H

#include "arc.h"
#include "fan.h"

/* Of the odds for a perfect third hit on a fan's likeliest line. Few real ones
 * have more. */
#define HOPE_SHARE 0.6f

/* The radius at which a line through the middle hit meets a layer. */
SG_FN float radius_on(const finding_t *a, const middle_t *m, uint32_t layer,
                      float slope)
{
    const float at = a->layers.layers[layer].at;
    return is_disc(a, layer)
               ? m->at.r + sg_fast_divf(at - m->at.z, off_zero(slope, 1e-3f))
               : at;
}

/* The most (q/pT)^2 for a seed along a line, if its hits had no errors. */
SG_FN float hope_along(const finding_t *a, const middle_t *m, const hub_t *hub,
                       way_t in, way_t out, float slope, float per_radian)
{
    const float r = m->at.r;
    arc_t p;
    p.omega = sg_minf(a->pass.max_kappa, 2) * hub->field;
    p.slope = slope;
    p.s_middle = r;
    p.s_outer = sg_maxf(radius_on(a, m, out.layer, slope), 1.02f * r);
    p.var_across = p.var_z = 0;
    p.chord = sg_vec(m->at.x, m->at.y, r * slope);
    p.density = sg_fast_divf(per_radian, p.s_outer);
    weigh_arc(a, hub, &a->layers.links[out.link], &p);
    const float s =
        sg_clamp(radius_on(a, m, in.layer, slope), 0.02f * r, 0.98f * r);
    const blur_t e = blur_at(a, hub, &p, &a->layers.links[in.link], s);
    const float origin = a->pass.kind == SG_PASS_DISPLACED
                             ? displaced_density(a, 1, 0, a->beam.z, slope)
                             : peak_density(a, m->event);
    return HOPE_SHARE *
               widest_hope(a, hub, &p, e, is_disc(a, in.layer), origin) *
               sg_fast_rsqrtf(e.var_across) * (p.kappa2 + hidden_kappa2(a)) -
           hidden_kappa2(a);
}

/* The share of a fan's width that may give seeds. It has `per_radian` hits for
 * each mm along its layer. */
SG_FN float hopeful_share(const finding_t *a, const middle_t *m, way_t out,
                          const fan_t *fan, float per_radian)
{
    hub_t hub = a->hubs[m->index];
    hub.haze.var_across = hub.haze.var_r = hub.haze.var_z = 0;
    const float likeliest = sg_fast_divf(m->at.z - a->beam.z, m->at.r);
    float kappa2 = 0;
    SG_ROLLED
    for (uint32_t i = hub.first_way; i < hub.end_way; i++) {
        const way_t in = a->ways[i];
        const range_t slopes = overlap(
            slopes_of(m, in.axis.low - fan->reach, in.axis.high + fan->reach),
            range(fan->slope_low, fan->slope_high));
        if (!is_empty(slopes) && out.skips <= in.skips) {
            kappa2 = sg_maxf(
                kappa2, hope_along(a, m, &hub, in, out,
                                   sg_clamp(likeliest, slopes.low, slopes.high),
                                   per_radian));
        }
    }
    return kappa2 >= square(a->pass.max_kappa)
               ? 1
               : sg_fast_divf(sg_fast_sqrtf(kappa2) * m->max_omega,
                              a->pass.max_kappa * fan->max_omega);
}

#endif
