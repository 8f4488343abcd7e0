/* Seeding's second stage: third hits for the pairs, and the best triplets
 * around each middle hit. */
#include "links.h"

#define MAX_THIRDS 48 /* hits looked at in one inner window */

typedef struct {
    point_t at;
    uint32_t index, event, layer;
    float var_across, var_r, var_z;
    float x0, field, max_omega;
    sg_vec_t normal;
} middle_t;

/* The track from the beam line through the middle hit and an outer one. */
typedef struct {
    point_t outer;
    float omega, s_middle, s_outer, slope, z0, var_z0;
    float var_across, var_z; /* of the outer hit */
    float kick;              /* scattering's variance, per radiation length */
    float x0;                /* around the middle hit */
    float odds;              /* but for the origin and the third hit */
} arc_t;

/* Hits per mm^2 of a plane that faces the track across the beam. */
SG_FN float facing_density(const finding_t *a, uint32_t hit, uint32_t layer,
                           float slope)
{
    return is_disc(a, layer)
               ? sg_fast_divf(a->densities[hit], sg_absf(slope) + 0.1f)
               : a->densities[hit];
}

/* A middle hit's best triplets are in order of their keys. Each place keeps the
 * higher of two keys and passes the other on, so the order of arrival is lost.
 */
SG_FN void keep(const finding_t *a, const middle_t *m, float odds,
                uint32_t inner, uint32_t outer)
{
    const uint32_t begin = a->input.rows.offsets[m->event];
    uint64_t *kept =
        a->triplets + (uint64_t)m->index * a->cuts.seeds_per_middle;
    uint64_t key = (uint64_t)(sg_float_bits(odds) >> 15) << 2 * HIT_BITS |
                   (uint64_t)(inner - begin) << HIT_BITS | (outer - begin);
    for (uint32_t i = 0; i < a->cuts.seeds_per_middle && key; i++) {
        const uint64_t old = sg_atomic_max64(&kept[i], key);
        key = old < key ? old : key;
    }
    count_up(&tally_of(a, m->event)->n_dropped_seeds, key != 0);
}

/* How a pair's errors and scattering show at the path `s`. */
typedef struct {
    float lever; /* the offset there, for each mm of d0 */
    float var_across, var_z;
} spread_t;

SG_FN spread_t spread_at(const finding_t *a, const middle_t *m, const arc_t *p,
                         const sg_link_t *link, float s)
{
    const float per_middle = sg_fast_divf(1, p->s_middle);
    const float per_outer = sg_fast_divf(1, p->s_outer);
    const float per_gap = sg_fast_divf(1, p->s_outer - p->s_middle);
    const float to_middle = p->s_middle - s, to_outer = p->s_outer - s;
    const float g = 1 + p->slope * p->slope,
                x0 = p->x0 + 0.5f * link->x0_between;
    spread_t e;
    e.lever = to_middle * to_outer * per_middle * per_outer;
    e.var_across = p->kick * g *
                       (x0 * square(s * to_middle * per_outer) +
                        link->x0_beyond * square(e.lever * s)) +
                   m->var_across * square(s * to_outer * per_middle * per_gap) +
                   p->var_across * square(s * to_middle * per_outer * per_gap) +
                   a->beam.var_across * square(e.lever);
    e.var_z =
        p->kick * g * g * x0 * square(to_middle) +
        (m->var_z + m->var_r * square(p->slope)) * square(to_outer * per_gap) +
        p->var_z * square(to_middle * per_gap);
    return e;
}

SG_FN float triplet_odds(const finding_t *a, const middle_t *m, const arc_t *p,
                         const point_t *inner, spread_t e, float off,
                         float prompt)
{
    const hit_t *hit = &a->hits[inner->hit];
    const float var_across = e.var_across + hit->var_across +
                             hit->var_r * square(0.5f * p->omega * inner->r);
    const float var_z = e.var_z + hit->var_z + hit->var_r * square(p->slope);
    const float density = facing_density(a, inner->hit, hit->layer, p->slope);
    if (a->pass.kind != SG_PASS_DISPLACED) {
        const float dz =
            inner->z - p->z0 - p->slope * arc_over(inner->r, p->omega);
        const float chi2 =
            sg_fast_divf(off * off, var_across) + sg_fast_divf(dz * dz, var_z);
        return hit->flags & IS_NOISY
                   ? 0
                   : sg_fast_divf(p->odds * prompt * falloff(chi2) *
                                      sg_fast_rsqrtf(var_across * var_z),
                                  TWO_PI * density);
    }
    const sg_vec_t first = place_of(inner), second = place_of(&m->at),
                   third = place_of(&p->outer);
    const float omega = omega_through(first, second, third);
    const float before = arc_over(distance_xy(first, second), omega);
    const float slope = sg_fast_divf(
        third.z - second.z, arc_over(distance_xy(second, third), omega));
    const float dz = first.z - second.z + slope * before;
    const float d0 = sg_fast_divf(off, e.lever);
    /* The pair's scattering was that of a track from the beam line. */
    const float floor2 = square(0.15f * m->max_omega);
    const float softer =
        sg_fast_divf(omega * omega + floor2, p->omega * p->omega + floor2);
    const float origin = displaced_density(
        a, d0, sg_fast_divf(var_across, square(e.lever)), p->z0, slope);
    return (hit->flags & IS_NOISY) || sg_absf(omega) > m->max_omega
               ? 0
               : sg_fast_divf(p->odds * origin *
                                  bell(dz, var_z * sg_clamp(softer, 0.5f, 9)),
                              e.lever * density);
}

/* False if no third hit need be sought on the link's layer. */
SG_FN bool open_slot(const finding_t *a, const middle_t *m, const arc_t *p,
                     const sg_link_t *link, spread_t *spread, slot_t *slot)
{
    const grid_t *grid = grid_of(a, m->event, link->layer);
    const bool on_disc = is_disc(a, link->layer);
    const float per_slope = sg_fast_divf(1, off_zero(p->slope, 1e-3f));
    const float s =
        on_disc ? sg_minf((grid->at - p->z0) * per_slope, 0.98f * p->s_middle)
                : arc_over(sg_minf(grid->at, m->at.r), p->omega);
    if (s <= 0 || sg_absf(p->omega) * s > SG_PI_F) {
        return false;
    }
    const float r = s * sinc(0.5f * p->omega * s);
    const spread_t e = *spread = spread_at(a, m, p, link, s);
    /* No third hit need be sought where it could not give odds enough. Inner
     * layers are about twice as crowded as the middle one. */
    const float per_z = sg_fast_rsqrtf(e.var_z),
                sigma = sg_fast_sqrtf(e.var_across);
    const float room =
        sg_fast_divf(p->odds * per_z,
                     a->pass.min_seed_odds * 2 *
                         facing_density(a, m->at.hit, link->layer, p->slope));
    const bool is_prompt = a->pass.kind != SG_PASS_DISPLACED;
    const float var_z0 =
        p->var_z0 + p->kick * square(1 + square(p->slope)) *
                        (p->x0 * square(p->s_middle) + link->x0_beyond * s * s);
    const float origin = is_prompt
                             ? prompt_density(a, m->event, p->z0, var_z0)
                             : displaced_density(a, 1, 0, p->z0, p->slope);
    const float reach = room * origin * (is_prompt ? 1 / TWO_PI : 0.38f);
    if (reach < sigma) {
        return false;
    }
    const float shift =
        sg_minf(sg_minf(a->pass.impact_max * e.lever, reach), r);
    const float across =
        N_SIGMA * sigma + shift + sg_bits_float(grid->reach_across);
    /* A displaced track's path from there is another. */
    const float detour =
        shift * (0.5f * sg_absf(p->omega) * p->s_middle +
                 sg_fast_divf(0.5f * shift, p->s_middle - s + 0.5f * shift));
    const float ds =
        on_disc ? grid->depth * sg_absf(per_slope) : 1.2f * grid->depth;
    const float dz =
        N_SIGMA * sg_fast_sqrtf(e.var_z) + sg_absf(p->slope) * detour;
    const float dr = sg_bits_float(grid->reach_along);
    slot->event = m->event;
    slot->half_along = dr + (on_disc ? ds + dz * sg_absf(per_slope)
                                     : dz + ds * sg_absf(p->slope));
    slot->along = on_disc ? r : p->z0 + p->slope * s;
    slot->phi = wrapped(m->at.phi - 0.5f * p->omega * (p->s_middle - s));
    slot->half_phi = sg_fast_divf(across, r) +
                     0.5f * sg_absf(p->omega) * (ds + (on_disc ? dr : 0));
    slot->s = s;
    slot->across = across;
    slot->omega = p->omega;
    slot->slope = p->slope;
    slot->z0 = p->z0;
    slot->r_middle = m->at.r;
    slot->origin = origin;
    slot->is_sharp = shift == 0;
    return true;
}

/* The search of a slot: for (t = thirds_in(...); next_third(a, slot, &t);) */
typedef struct {
    sweep_t w;
    uint32_t n_seen, inner; /* the second is the point that was found */
    float reach, off;
} thirds_t;

SG_FN thirds_t thirds_in(const finding_t *a, const slot_t *slot)
{
    const uint32_t layer = a->layers.links[slot->link].layer;
    const grid_t *grid = grid_of(a, slot->event, layer);
    const thirds_t t = {sweep(a, grid, is_disc(a, layer), slot->phi,
                              slot->half_phi, slot->along - slot->half_along,
                              slot->along + slot->half_along),
                        0, 0, sg_bits_float(grid->reach_along), 0};
    return t;
}

SG_FN bool next_third(const finding_t *a, const slot_t *slot, thirds_t *t)
{
    const float steep = sg_absf(slot->slope);
    while (more(a, &t->w)) {
        const point_t *inner = &a->points[t->inner = t->w.at++];
        if (sg_absf(along_of(inner, t->w.on_disc) - slot->along) >
                slot->half_along ||
            steep < inner->slope_low || steep > inner->slope_high) {
            continue;
        }
        if (++t->n_seen > MAX_THIRDS) {
            sg_atomic_add(&tally_of(a, slot->event)->n_crowded, 1);
            return false;
        }
        const float path =
            t->w.on_disc && slot->is_sharp
                ? (inner->z - slot->z0) *
                      sg_fast_divf(1, off_zero(slot->slope, 1e-3f))
                : arc_over(inner->r, slot->omega);
        t->off = inner->r * wrapped(inner->phi - slot->phi -
                                    0.5f * slot->omega * (path - slot->s));
        if (!(sg_absf(t->off) > slot->across ||
              inner->r >= slot->r_middle + t->reach ||
              slot->r_middle - inner->r > a->cuts.delta_r_max)) {
            return true;
        }
    }
    return false;
}

SG_FN void offer_third(const finding_t *a, const middle_t *m, const arc_t *p,
                       spread_t e, float origin, uint32_t point, float off)
{
    const point_t *inner = &a->points[point];
    const float odds = triplet_odds(a, m, p, inner, e, off, origin);
    if (odds > a->pass.min_seed_odds) {
        keep(a, m, odds, inner->hit, p->outer.hit);
    }
}

/* Whether the pass looks for the track through the middle hit and `outer`. */
SG_FN bool pair_up(const finding_t *a, const middle_t *m, const point_t *outer,
                   const sg_link_t *link, arc_t *p)
{
    const sg_vec_t second = place_of(&m->at), third = place_of(outer);
    const float chord = distance_xy(second, third) + 1e-3f;
    p->omega = sg_fast_divf(2 * (second.x * third.y - second.y * third.x),
                            m->at.r * outer->r * chord);
    const float gap = arc_over(chord, p->omega);
    p->s_middle = arc_over(m->at.r, p->omega);
    p->s_outer = p->s_middle + gap;
    p->slope = sg_fast_divf(third.z - second.z, gap);
    p->z0 = second.z - p->slope * p->s_middle;
    const float steep = sg_absf(p->slope);
    const hit_t *hit = &a->hits[outer->hit];
    const float max_omega =
        m->max_omega +
        sg_fast_divf(2 * a->pass.impact_max, m->at.r * outer->r) +
        sg_fast_divf(2 * N_SIGMA *
                         sg_fast_sqrtf(m->var_across + hit->var_across),
                     m->at.r * chord);
    if (sg_absf(p->omega) > max_omega || steep > a->cuts.max_slope ||
        steep < sg_maxf(m->at.slope_low, outer->slope_low) ||
        steep > sg_minf(m->at.slope_high, outer->slope_high)) {
        return false;
    }
    const float g = 1 + steep * steep;
    p->outer = *outer;
    p->var_across = hit->var_across;
    p->var_z = hit->var_z + hit->var_r * steep * steep;
    p->var_z0 = sg_fast_divf((m->var_z + m->var_r * steep * steep) *
                                     square(p->s_outer) +
                                 p->var_z * square(p->s_middle),
                             gap * gap);
    const float outside =
        sg_maxf(a->pass.z_low - p->z0, p->z0 - a->pass.z_high);
    if ((outside > 0 && outside * outside > 6 * p->var_z0) ||
        (hit->flags & IS_NOISY)) {
        return false;
    }
    const sg_vec_t direction =
        sg_vec(third.x - second.x, third.y - second.y, chord * p->slope);
    const float slant =
        sg_fast_divf(chord * sg_fast_sqrtf(g),
                     sg_absf(sg_dot(m->normal, direction)) + 0.02f * chord);
    p->x0 = m->x0 * slant + 0.5f * link->x0_between;
    /* In a weak field, scattering bends a track as much as the field does, and
     * the track may be as soft as the pass allows. */
    const float scatter = HIGHLAND * a->cuts.scattering_scale;
    const float blur2 =
        sg_fast_divf(4 * scatter * p->x0, square(p->s_outer)) + 1e-16f;
    const float per_bend2 = sg_fast_divf(1, square(m->field) + blur2);
    const float max_kappa2 = square(a->pass.max_kappa);
    const float kappa2 = sg_minf(
        (square(p->omega) + 0.5f * blur2 * max_kappa2) * per_bend2, max_kappa2);
    p->kick =
        scatter * a->pass.scatter *
        softness(a, kappa2 + (a->pass.impact_max > 0 ? 0.1f * max_kappa2 : 0),
                 p->slope);
    p->odds = sg_fast_divf(
        track_density(a, m->event, kappa2, p->slope, crowd_at(a, m->at.hit)) *
            2 * sg_fast_sqrtf(per_bend2),
        p->s_middle * p->s_outer * gap * gap *
            facing_density(a, m->at.hit, m->layer, p->slope) *
            facing_density(a, outer->hit, link->layer, p->slope));
    return true;
}

SG_FN middle_t middle_of(const finding_t *a, uint32_t index, hub_t hub)
{
    middle_t m;
    m.at = a->points[index];
    const hit_t *hit = &a->hits[m.at.hit];
    m.index = index;
    m.event = hub.event;
    m.layer = hit->layer;
    m.var_across = hit->var_across;
    m.var_r = hit->var_r;
    m.var_z = hit->var_z;
    m.x0 = hit->matter.x0;
    m.field = hub.field;
    m.max_omega = hub.max_omega;
    m.normal =
        hit->flags & IS_WIRE ? sg_unit(hit->at) : sg_cross(hit->a, hit->b);
    return m;
}

SG_FN void seek_third(sg_ctx_t ctx, const finding_t *a, const middle_t *m,
                      const arc_t *p, uint32_t pair, uint32_t link)
{
    spread_t e;
    slot_t slot;
    slot.pair = pair;
    slot.link = link;
    if (!open_slot(a, m, p, &a->layers.links[link], &e, &slot)) {
        return;
    }
    if (SG_GPU) {
        const uint32_t at = enqueue(ctx, &a->queues->n_slots, a->slot_room, 1);
        if (at != SG_NONE) {
            a->slots[at] = slot;
        }
    } else {
        for (thirds_t t = thirds_in(a, &slot); next_third(a, &slot, &t);) {
            offer_third(a, m, p, e, slot.origin, t.inner, t.off);
        }
    }
}

SG_FN void extend_pair(sg_ctx_t ctx, const finding_t *a, uint32_t index)
{
    const pair_t pair = a->pairs[index];
    const hub_t hub = a->hubs[pair.middle];
    const middle_t m = middle_of(a, pair.middle, hub);
    const sg_link_t *link = &a->layers.links[pair.link];
    arc_t p;
    if (!pair_up(a, &m, &a->points[pair.outer], link, &p)) {
        return;
    }
    const float lever =
        sg_fast_divf(m.at.r, sg_maxf(p.outer.r - m.at.r, 1e-2f));
    const float z_axis = m.at.z - (p.outer.z - m.at.z) * lever;
    const float blur = 2 * sg_fast_sqrtf(p.var_z0);
    const uint32_t *first_link = a->layers.first_link + hub.slot + SG_INWARDS;
    /* Lanes skip their idle links apart, and then do the work together. */
    for (uint32_t i = first_link[0];; i++) {
        const sg_link_t *links = a->layers.links;
        while (i < first_link[1] && !(z_axis + blur >= links[i].low &&
                                      z_axis - blur <= links[i].high &&
                                      is_open(a, &links[i], link->skips))) {
            i++;
        }
        if (i >= first_link[1]) {
            break;
        }
        seek_third(ctx, a, &m, &p, index, i);
    }
}
SG_ITEM_KERNEL(extend_pair, finding_t, 128, 6)

/* Each turn of the loop takes every lane to its slot's next triple. */
SG_FN void search_slots(sg_ctx_t ctx, const finding_t *a,
                        SG_UNUSED char *shared, uint32_t group)
{
    const uint32_t count = a->queues->n_slots;
    FOR_QUEUE (ctx, a, group, i, count) {
        const slot_t slot = a->slots[i < count ? i : 0];
        thirds_t t = thirds_in(a, &slot);
        for (bool has_one = i < count;
             has_one = has_one && next_third(a, &slot, &t),
                  sg_warp_ballot(ctx, has_one);) {
            const triple_t triple = {i, t.inner, t.off};
            const uint32_t at = enqueue_together(ctx, &a->queues->n_triples,
                                                 a->triple_room, has_one);
            if (has_one && at != SG_NONE) {
                a->triples[at] = triple;
            }
        }
    }
}
SG_GROUP_KERNEL(search_slots, finding_t, char, QUEUE_LANES, 20)

/* Triples are few enough to work out their pairs again. */
SG_FN void weigh_triple(sg_ctx_t ctx, const finding_t *a, uint32_t index)
{
    (void)ctx;
    const triple_t triple = a->triples[index];
    const slot_t *slot = &a->slots[triple.slot];
    const pair_t pair = a->pairs[slot->pair];
    const middle_t m = middle_of(a, pair.middle, a->hubs[pair.middle]);
    arc_t p;
    if (pair_up(a, &m, &a->points[pair.outer], &a->layers.links[pair.link],
                &p)) {
        offer_third(a, &m, &p,
                    spread_at(a, &m, &p, &a->layers.links[slot->link], slot->s),
                    slot->origin, triple.inner, triple.off);
    }
}
SG_ITEM_KERNEL(weigh_triple, finding_t, 128, 6)

/* The best seed in a crowd votes for its z0: the true ones agree. */
SG_FN void seed_triplets(sg_ctx_t ctx, const finding_t *a, uint32_t index)
{
    const uint64_t *kept =
        a->triplets + (uint64_t)index * a->cuts.seeds_per_middle;
    const uint64_t hits = (1ull << 2 * HIT_BITS) - 1;
    for (uint32_t i = 0; i < a->cuts.seeds_per_middle && kept[i]; i++) {
        if (i > 0 && ((kept[i] ^ kept[i - 1]) & hits) == 0) {
            continue; /* the same, by another link */
        }
        const uint32_t event = a->hubs[index].event,
                       begin = a->input.rows.offsets[event];
        const uint32_t middle = a->points[index].hit;
        const seed_t seed = {
            {begin + (uint32_t)((kept[i] & hits) >> HIT_BITS), middle,
             begin + (uint32_t)(kept[i] & ((1u << HIT_BITS) - 1))},
            (middle - begin) * SG_REGION_MAX_SEEDS + i,
            event,
            sg_ln(sg_bits_float((uint32_t)(kept[i] >> 2 * HIT_BITS) << 15)),
            0};
        queue_seed(ctx, a, seed);
        if (i == 0 && a->pass.kind == SG_PASS_CROWDS) {
            const point_t *first = &a->all_points[seed.hits[0]],
                          *last = &a->all_points[seed.hits[2]];
            note_origin(a, event,
                        first->z - sg_fast_divf((last->z - first->z) * first->r,
                                                sg_maxf(last->r - first->r, 1)),
                        1);
        }
    }
}
SG_ITEM_KERNEL(seed_triplets, finding_t, 256, 4)
