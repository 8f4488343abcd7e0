/* Searches slots for third hits, and keeps each middle hit's best triplets. */
#ifndef FINDING_THIRDS_H
#define FINDING_THIRDS_H

#include "arc.h"

#define MOST_IN_ROW 48u     /* third hits that are looked at */
#define HELD (SG_WARP + 32) /* of those that fit, until they are weighed */

typedef struct {
    uint32_t point, owner;
} third_t;

typedef struct {
    pool_t pool;
    slot_t slots[SG_WARP];
    third_t held[HELD];
} bench_t;

/* A middle hit's best triplets are in order of their keys. Each place keeps the
 * higher of two keys and passes the other on, so the order of arrival is lost.
 */
SG_FN void keep(const finding_t *a, const slot_t *slot, float odds,
                uint32_t inner)
{
    const uint32_t event = a->hubs[slot->middle].event,
                   outer = a->points[slot->outer].hit;
    const uint32_t begin = a->input.rows.offsets[event];
    uint64_t *kept =
        a->triplets + (uint64_t)slot->middle * a->cuts.seeds_per_middle;
    uint64_t key = (uint64_t)(sg_float_bits(odds) >> 15) << 2 * HIT_BITS |
                   (uint64_t)(inner - begin) << HIT_BITS | (outer - begin);
    for (uint32_t i = 0; i < a->cuts.seeds_per_middle && key; i++) {
        const uint64_t old = sg_atomic_max64(&kept[i], key);
        key = old < key ? old : key;
    }
    count_up(&tally_of(a, event)->n_dropped_seeds, key != 0);
}

SG_FN float triplet_odds(const finding_t *a, const slot_t *slot,
                         const point_t *inner, float off)
{
    const haze_t haze = a->hazes[inner->hit];
    const blur_t e = slot->blur;
    const float var_across = e.var_across + haze.var_across +
                             haze.var_r * square(0.5f * slot->omega * inner->r);
    const float var_z = e.var_z + haze.var_z + haze.var_r * square(slot->slope);
    const float density =
        facing_density(haze.density, slot->on_disc, slot->slope);
    if (a->pass.kind != SG_PASS_DISPLACED) {
        const float dz =
            inner->z - slot->z0 - slot->slope * arc_over(inner->r, slot->omega);
        const float chi2 =
            sg_fast_divf(off * off, var_across) + sg_fast_divf(dz * dz, var_z);
        return sg_fast_divf(slot->odds * falloff(chi2) *
                                sg_fast_rsqrtf(var_across * var_z),
                            TWO_PI * density);
    }
    const sg_vec_t first = place_of(inner),
                   second = place_of(&a->points[slot->middle]),
                   third = place_of(&a->points[slot->outer]);
    const float omega = omega_through(first, second, third);
    const float before = arc_over(distance_xy(first, second), omega);
    const float slope = sg_fast_divf(
        third.z - second.z, arc_over(distance_xy(second, third), omega));
    const float dz = first.z - second.z + slope * before;
    const float d0 = sg_fast_divf(off, e.lever);
    /* The pair's scattering was that of a track from the beam line. */
    const float max_omega = a->hubs[slot->middle].max_omega;
    const float floor2 = square(0.15f * max_omega);
    const float softer = sg_fast_divf(omega * omega + floor2,
                                      slot->omega * slot->omega + floor2);
    const float origin = displaced_density(
        a, d0, sg_fast_divf(var_across, square(e.lever)), slot->z0, slope);
    return sg_absf(omega) > max_omega
               ? 0
               : sg_fast_divf(slot->odds * origin *
                                  bell(dz, var_z * sg_clamp(softer, 0.5f, 9)),
                              e.lever * density);
}

SG_FN float off_slot(const slot_t *slot, const point_t *inner)
{
    const float level = slot->is_by_z ? inner->z : inner->r;
    return inner->r * wrapped(inner->phi - slot->phi -
                              slot->turn_rate * (level - slot->level));
}

SG_FN bool fits_slot(const slot_t *slot, const point_t *inner)
{
    const float steep = sg_absf(slot->slope);
    return (uint32_t)(sg_absf(along_of(inner, slot->on_disc) - slot->along) <=
                      slot->half_along) &
           (steep >= inner->slope_low) & (steep <= inner->slope_high) &
           (sg_absf(off_slot(slot, inner)) <= slot->across) &
           (inner->r < slot->r_high) & (inner->r >= slot->r_low);
}

SG_FN void weigh_thirds(sg_ctx_t ctx, const finding_t *a, const slot_t *slots,
                        const third_t *thirds, uint32_t count)
{
    sg_warp_barrier(ctx);
    SG_ROLLED
    SG_FOR_WARP_LANES (ctx, i, 0, count) {
        const slot_t *slot = &slots[thirds[i].owner];
        const point_t inner = a->points[thirds[i].point];
        const float odds =
            triplet_odds(a, slot, &inner, off_slot(slot, &inner));
        if (odds > a->pass.min_seed_odds) {
            keep(a, slot, odds, inner.hit);
        }
    }
    sg_warp_barrier(ctx);
}

SG_FN void search_slots(sg_ctx_t ctx, const finding_t *a, bench_t *b, box_t box)
{
    turn_t t = pool_boxes(ctx, &b->pool, box);
    for (bool goes_on = t.n_rows > 0; goes_on;) {
        uint32_t n_held = 0;
        while (n_held <= HELD - SG_WARP &&
               (goes_on = next_turn(ctx, a, &b->pool, &t, MOST_IN_ROW))) {
            const point_t inner = a->points[t.point];
            const bool fits =
                fits_slot(&b->slots[t.owner], &inner) && t.has_point;
            const uint32_t at = place_in_list(ctx, fits, &n_held);
            if (stores(fits)) {
                const third_t third = {t.point, t.owner};
                b->held[at] = third;
            }
        }
        weigh_thirds(ctx, a, b->slots, b->held, n_held);
    }
}

#endif
