/* The track that a pair of hits stands for, and where it has its third hit. */
#ifndef FINDING_ARC_H
#define FINDING_ARC_H

#include "links.h"

/* The track from the beam line through the middle hit and an outer one. */
typedef struct {
    float omega, s_middle, s_outer, slope, z0, var_z0;
    sg_vec_t chord;
    float var_across, var_z, density; /* of the outer hit */
    float kappa2;
    float kick; /* scattering's variance, per radiation length */
    float x0;   /* around the middle hit */
    float odds; /* but for the origin and the third hit */
} arc_t;

/* Hits per mm^2 of a plane that faces the track across the beam. */
SG_FN float facing_density(float density, bool on_disc, float slope)
{
    return on_disc ? sg_fast_divf(density, sg_absf(slope) + 0.1f) : density;
}

/* A displaced track may be softer than it looks from the beam line. */
SG_FN float hidden_kappa2(const finding_t *a)
{
    return a->pass.impact_max > 0 ? 0.1f * square(a->pass.max_kappa) : 0;
}

/* Gives an arc its scattering and its odds. */
SG_FN void weigh_arc(const finding_t *a, const hub_t *hub,
                     const sg_link_t *link, arc_t *p)
{
    const float length = sg_fast_sqrtf(sg_dot(p->chord, p->chord));
    const float slant = sg_fast_divf(
        length, sg_absf(sg_dot(hub->normal, p->chord)) +
                    0.02f * sg_fast_sqrtf(sg_dot_xy(p->chord, p->chord)));
    p->x0 = hub->x0 * slant + 0.5f * link->x0_between;
    /* In a weak field, scattering bends a track as much as the field does, and
     * the track may be as soft as the pass allows. */
    const float scatter = HIGHLAND * a->cuts.scattering_scale;
    const float blur2 =
        sg_fast_divf(4 * scatter * p->x0, square(p->s_outer)) + 1e-16f;
    const float per_bend2 = sg_fast_divf(1, square(hub->field) + blur2);
    const float max_kappa2 = square(a->pass.max_kappa);
    p->kappa2 = sg_minf(
        (square(p->omega) + 0.5f * blur2 * max_kappa2) * per_bend2, max_kappa2);
    p->kick = scatter * a->pass.scatter *
              softness(a, p->kappa2 + hidden_kappa2(a), p->slope);
    p->odds = sg_fast_divf(
        track_density(hub->n_tracks, p->kappa2, p->slope, hub->crowd) * 2 *
            sg_fast_sqrtf(per_bend2),
        p->s_middle * p->s_outer * square(p->s_outer - p->s_middle) *
            facing_density(hub->haze.density, hub->on_disc, p->slope) *
            facing_density(p->density, is_disc(a, link->layer), p->slope));
}

/* Whether the pass looks for the track through the middle hit and `outer`. It
 * is yet to be weighed. */
SG_FN bool pair_up(const finding_t *a, const point_t *middle, const hub_t *hub,
                   const point_t *outer, haze_t haze, arc_t *p)
{
    const sg_vec_t second = place_of(middle), third = place_of(outer);
    const float chord = distance_xy(second, third) + 1e-3f;
    const float per_sides = sg_fast_divf(2, middle->r * outer->r * chord);
    p->omega = (second.x * third.y - second.y * third.x) * per_sides;
    const float gap = arc_over(chord, p->omega), per_gap = sg_fast_divf(1, gap);
    p->s_middle = arc_over(middle->r, p->omega);
    p->s_outer = p->s_middle + gap;
    p->slope = (third.z - second.z) * per_gap;
    p->z0 = second.z - p->slope * p->s_middle;
    p->chord = sg_vec(third.x - second.x, third.y - second.y, chord * p->slope);
    const float steep = sg_absf(p->slope);
    p->var_across = haze.var_across;
    p->var_z = haze.var_z + haze.var_r * steep * steep;
    p->var_z0 = ((hub->haze.var_z + hub->haze.var_r * steep * steep) *
                     square(p->s_outer) +
                 p->var_z * square(p->s_middle)) *
                square(per_gap);
    p->density = haze.density;
    const float max_omega =
        hub->max_omega +
        per_sides * (a->pass.impact_max * chord +
                     N_SIGMA * outer->r *
                         sg_fast_sqrtf(hub->haze.var_across + haze.var_across));
    const float outside =
        sg_maxf(a->pass.z_low - p->z0, p->z0 - a->pass.z_high);
    return (uint32_t)(sg_absf(p->omega) <= max_omega) &
           (steep >= sg_maxf(middle->slope_low, outer->slope_low)) &
           (steep <= sg_minf(sg_minf(middle->slope_high, outer->slope_high),
                             a->cuts.max_slope)) &
           (outside * sg_absf(outside) <= 6 * p->var_z0);
}

/* Where the line through a pair's hits meets the beam line. */
SG_FN range_t axis_of_pair(const point_t *middle, const point_t *outer,
                           const arc_t *p)
{
    const float lever =
        sg_fast_divf(middle->r, sg_maxf(outer->r - middle->r, 1e-2f));
    const float z_axis = middle->z - (outer->z - middle->z) * lever;
    const float blur = 2 * sg_fast_sqrtf(p->var_z0);
    return range(z_axis - blur, z_axis + blur);
}

/* Whether an inward way is for such a pair, whose own link has `skips`. */
SG_FN bool is_on_way(way_t way, range_t axis, uint32_t skips)
{
    return (uint32_t)(axis.high >= way.axis.low) & (axis.low <= way.axis.high) &
           (skips <= way.skips);
}

/* How a pair's errors and scattering show at the path `s`. */
typedef struct {
    float lever; /* the offset there, for each mm of d0 */
    float var_across, var_z;
} blur_t;

SG_FN blur_t blur_at(const finding_t *a, const hub_t *hub, const arc_t *p,
                     const sg_link_t *link, float s)
{
    const float per_middle = sg_fast_divf(1, p->s_middle);
    const float per_outer = sg_fast_divf(1, p->s_outer);
    const float per_gap = sg_fast_divf(1, p->s_outer - p->s_middle);
    const float to_middle = p->s_middle - s, to_outer = p->s_outer - s;
    const float g = 1 + p->slope * p->slope,
                x0 = p->x0 + 0.5f * link->x0_between;
    blur_t e;
    e.lever = to_middle * to_outer * per_middle * per_outer;
    e.var_across =
        p->kick * g *
            (x0 * square(s * to_middle * per_outer) +
             link->x0_beyond * square(e.lever * s)) +
        hub->haze.var_across * square(s * to_outer * per_middle * per_gap) +
        p->var_across * square(s * to_middle * per_outer * per_gap) +
        a->beam.var_across * square(e.lever);
    e.var_z = p->kick * g * g * x0 * square(to_middle) +
              (hub->haze.var_z + hub->haze.var_r * square(p->slope)) *
                  square(to_outer * per_gap) +
              p->var_z * square(to_middle * per_gap);
    return e;
}

/* A third hit gives odds enough only while the width of its window, or of its
 * offset if the track is displaced, is under this. Inner layers are about twice
 * as crowded as the middle one. */
SG_FN float widest_hope(const finding_t *a, const hub_t *hub, const arc_t *p,
                        blur_t e, bool on_disc, float origin)
{
    const bool is_prompt = a->pass.kind != SG_PASS_DISPLACED;
    return sg_fast_divf(
        p->odds * origin * (is_prompt ? 1 / TWO_PI : 0.38f),
        sg_fast_sqrtf(e.var_z) * a->pass.min_seed_odds * 2 *
            facing_density(hub->haze.density, on_disc, p->slope));
}

/* Where an inner layer may have the third hit of a pair, and what it would
 * mean. */
typedef struct __attribute__((aligned(16))) {
    float phi, along, half_along;
    float across; /* how far a hit may be off */
    /* The track has that azimuth at a radius or z, and turns from there. */
    float level, turn_rate;
    uint16_t on_disc, is_by_z;
    float r_high;
    float slope, omega, z0, r_low;
    blur_t blur;
    float odds; /* but for the third hit and, if displaced, the origin */
    uint32_t middle, outer; /* points */
} slot_t;

/* A pair's track on an inner layer. */
typedef struct {
    float s; /* the path to it */
    blur_t blur;
    float origin; /* the density of tracks with its z0 */
    float reach;  /* see widest_hope */
} aim_t;

/* False if the track misses the link's layer. */
SG_FN bool aim_at(const finding_t *a, const point_t *middle, const hub_t *hub,
                  const arc_t *p, const sg_link_t *link, aim_t *aim)
{
    const float at = a->layers.layers[link->layer].at;
    aim->s = is_disc(a, link->layer)
                 ? sg_minf(sg_fast_divf(at - p->z0, off_zero(p->slope, 1e-3f)),
                           0.98f * p->s_middle)
                 : arc_over(sg_minf(at, middle->r), p->omega);
    aim->blur = blur_at(a, hub, p, link, aim->s);
    return (uint32_t)(aim->s > 0) & (sg_absf(p->omega) * aim->s <= SG_PI_F);
}

/* The variance of a pair's z0, with its scattering. */
SG_FN float origin_variance(const arc_t *p, const sg_link_t *link,
                            const aim_t *aim)
{
    return p->var_z0 +
           p->kick * square(1 + square(p->slope)) *
               (p->x0 * square(p->s_middle) + link->x0_beyond * square(aim->s));
}

/* Whether a third hit there could give odds enough. `prompt` is the pair's
 * prompt_density. */
SG_FN bool has_hope(const finding_t *a, const hub_t *hub, const arc_t *p,
                    const sg_link_t *link, float prompt, aim_t *aim)
{
    aim->origin = a->pass.kind != SG_PASS_DISPLACED
                      ? prompt
                      : displaced_density(a, 1, 0, p->z0, p->slope);
    aim->reach =
        widest_hope(a, hub, p, aim->blur, is_disc(a, link->layer), aim->origin);
    return square(aim->reach) >= aim->blur.var_across;
}

SG_FN box_t open_slot(const finding_t *a, const point_t *middle,
                      const hub_t *hub, const arc_t *p, uint32_t layer,
                      const aim_t *aim, slot_t *slot)
{
    const grid_t *grid = grid_of(a, hub->event, layer);
    const bool on_disc = is_disc(a, layer),
               is_prompt = a->pass.kind != SG_PASS_DISPLACED;
    const float per_slope = sg_fast_divf(1, off_zero(p->slope, 1e-3f));
    const float s = aim->s, r = s * sinc(0.5f * p->omega * s);
    const blur_t e = aim->blur;
    const float shift =
        sg_minf(sg_minf(a->pass.impact_max * e.lever, aim->reach), r);
    const float across = N_SIGMA * sg_fast_sqrtf(e.var_across) + shift +
                         sg_bits_float(grid->reach_across);
    /* A displaced track's path from there is another. */
    const float detour =
        shift * (0.5f * sg_absf(p->omega) * p->s_middle +
                 sg_fast_divf(0.5f * shift, p->s_middle - s + 0.5f * shift));
    const float ds =
        on_disc ? grid->depth * sg_absf(per_slope) : 1.2f * grid->depth;
    const float dz =
        N_SIGMA * sg_fast_sqrtf(e.var_z) + sg_absf(p->slope) * detour;
    const float dr = sg_bits_float(grid->reach_along);
    slot->on_disc = on_disc;
    slot->half_along = dr + (on_disc ? ds + dz * sg_absf(per_slope)
                                     : dz + ds * sg_absf(p->slope));
    slot->along = on_disc ? r : p->z0 + p->slope * s;
    slot->phi = wrapped(middle->phi - 0.5f * p->omega * (p->s_middle - s));
    const float half_phi = sg_fast_divf(across, r) +
                           0.5f * sg_absf(p->omega) * (ds + (on_disc ? dr : 0));
    slot->is_by_z = on_disc && shift == 0;
    slot->level = slot->is_by_z ? p->z0 + p->slope * s : r;
    slot->turn_rate =
        0.5f * p->omega *
        (slot->is_by_z
             ? per_slope
             : sg_fast_rsqrtf(sg_maxf(1 - square(0.5f * p->omega * r), 0.05f)));
    slot->across = across;
    slot->r_low = middle->r - a->cuts.delta_r_max;
    slot->r_high = middle->r + dr;
    slot->slope = p->slope;
    slot->omega = p->omega;
    slot->z0 = p->z0;
    slot->odds = is_prompt ? p->odds * aim->origin : p->odds;
    slot->blur = e;
    return box_on(grid, on_disc, slot->phi, half_phi,
                  slot->along - slot->half_along,
                  slot->along + slot->half_along);
}

#endif
