/* From the bottoms that match some tops to ranked triplets. Triplets that
 * cannot reach a middle's leaders are never weighed. */
#ifndef SEEDING_HITS_H
#define SEEDING_HITS_H

#include "ranking.h"
#include "weight.h"

/* Triplets that wait, so that each is weighed by a lane of its own. */
#define QUEUE_ROOM (SG_GPU ? SG_WARP : MASK_BITS)

typedef struct {
    pending_t items[QUEUE_ROOM];
    uint32_t count; /* of those offered, which may be more than fit */
} queue_t;

/* A little more than any triplet of a middle weighs, impact aside. */
typedef struct {
    float confirmed, unconfirmed;
} best_case_t;

/* How far a lane has come through the triplets of its hit. */
typedef struct {
    uint32_t begin; /* the slot where the present mask starts */
    uint32_t left;  /* its matches that remain, or all ones */
} progress_t;

/* The matches from slot `begin` on that may weigh as much as `threshold`. It
 * completes `p` but for the slot. The sweep may have skipped doublet cuts. */
SG_FN uint32_t hopeful_matches(const seeding_args_t *a, const middle_t *m,
                               const tops_t *tops, float threshold,
                               best_case_t best, progress_t at, pending_t *p)
{
    const filter_t *f = &a->filter;
    const hit_t hit = {p->bottom, p->window, p->matches};
    if (hit.matches) {
        p->most_confirmations =
            most_confirmations(a, tops, at.begin, hit.matches);
    }
    if (mul_add((float)p->most_confirmations, f->confirmation,
                best.unconfirmed) < threshold) {
        return 0;
    }
    const point_t point = load_point(a, hit.place);
    if (!is_doublet(&a->cuts, m, BOTTOMS, point) ||
        !in_z_neighbourhood(&a->grid, m, point.z)) {
        return 0;
    }
    if (hit.matches && threshold == -INFINITY) {
        return hit.matches & at.left;
    }
    const doublet_t bottom =
        load_doublet(a, m, BOTTOMS, hit.place, point, tops->with_variances);
    uint32_t hopeful = matches_from(&a->cuts, m, tops, bottom, &hit, at.begin);
    if (!hit.matches && hopeful &&
        hit.window.end - hit.window.begin <= MASK_BITS) {
        p->matches = hopeful;
        p->most_confirmations = most_confirmations(a, tops, at.begin, hopeful);
    }
    hopeful &= at.left;
    for (uint32_t left = hopeful; left;) {
        const uint32_t bit = take_bit(&left);
        p->slot = at.begin + bit;
        hopeful ^= (uint32_t)(weight_ceiling(a, m, tops, bottom, point.r, p) <
                              threshold)
                   << bit;
    }
    return hopeful;
}

/* Queues the hopeful triplets of one mask, as far as there is room. */
SG_FN void queue_triplets(const seeding_args_t *a, const middle_t *m,
                          const tops_t *tops, hit_t hit, float threshold,
                          best_case_t best, progress_t *at, queue_t *queue)
{
    pending_t p = {hit.place, hit.window, hit.matches, 0,
                   a->filter.max_confirmations};
    uint32_t left = hopeful_matches(a, m, tops, threshold, best, *at, &p);
    for (uint32_t i = sg_shared_add(&queue->count, sg_popcount(left));
         left && i < QUEUE_ROOM; i++) {
        p.slot = at->begin + take_bit(&left);
        queue->items[i] = p;
    }
    at->begin += left ? 0 : MASK_BITS;
    at->left = left ? left : ~0u;
}

SG_FN void weigh_queue(sg_ctx_t ctx, const seeding_args_t *a, const middle_t *m,
                       const tops_t *tops, const queue_t *queue, ranking_t *r)
{
    const uint32_t count = sg_min_u32(queue->count, QUEUE_ROOM);
    for (uint32_t first = 0; first < QUEUE_ROOM && first < count;
         first += SG_WARP) {
        const uint32_t i = first + sg_warp_lane(ctx);
        triplet_t triplet = {0, 0, 0};
        const bool kept =
            i < count && weigh(a, m, tops, &queue->items[i], &triplet);
        reconverge(ctx);
        merge(ctx, a, r, triplet, kept);
    }
}

/* Takes up to a warp of hits. */
SG_FN void rank_hits(sg_ctx_t ctx, const seeding_args_t *a, const middle_t *m,
                     const tops_t *tops, const hit_t *hits, uint32_t n_hits,
                     best_case_t best, queue_t *queue, ranking_t *r)
{
    const uint32_t lane = sg_warp_lane(ctx);
    sg_warp_barrier(ctx);
    const hit_t *hit = &hits[sg_min_u32(lane, n_hits - 1)];
    progress_t at = {lane < n_hits ? hit->window.begin : hit->window.end, ~0u};
    bool more;
    do {
        if (lane == 0) {
            queue->count = 0;
        }
        sg_warp_barrier(ctx);
        if (at.begin < hit->window.end) {
            queue_triplets(a, m, tops, *hit, r->threshold, best, &at, queue);
        }
        sg_warp_barrier(ctx);
        weigh_queue(ctx, a, m, tops, queue, r);
        more = sg_warp_ballot(ctx, at.begin < hit->window.end);
        sg_warp_barrier(ctx);
    } while (more);
}

SG_FN best_case_t best_case_of(sg_ctx_t ctx, const seeding_args_t *a,
                               const middle_t *m, const tops_t *tops)
{
    const filter_t *f = &a->filter;
    radii_t radii = {INFINITY, 0};
    ROLLED
    SG_FOR_WARP_LANES (ctx, slot, 0, tops->count) {
        radii = widened(radii, top_radius(a, tops, slot));
    }
    ROLLED
    for (uint32_t step = 1; step < SG_WARP; step *= 2) {
        const uint32_t other = sg_warp_lane(ctx) ^ step;
        radii.least =
            sg_minf(radii.least, sg_warp_read_float(ctx, radii.least, other));
        radii.most =
            sg_maxf(radii.most, sg_warp_read_float(ctx, radii.most, other));
    }
    const float bonus = sg_maxf(
        bonus_of(f, 0, radii.least),
        sg_maxf(bonus_of(f, 0, radii.most), bonus_of(f, m->p.r, radii.most)));
    const float most = (float)confirmations_within(f, radii) * f->confirmation;
    const float slack = SLACK * (most + sg_absf(bonus));
    const best_case_t best = {most + bonus + slack, bonus + slack};
    return best;
}

/* In a crowded event, this soon spares the sweep most of its hits. `best` is
 * infinite until this function has worked it out. */
SG_FN demand_t demand_of(sg_ctx_t ctx, const seeding_args_t *a,
                         const middle_t *m, const tops_t *tops,
                         const ranking_t *r, best_case_t *best)
{
    demand_t demand = {a->cuts.impact_max, false};
    if (r->n_best < a->filter.max_seeds || a->filter.impact_factor <= 0) {
        return demand;
    }
    if (sg_warp_ballot(ctx, best->confirmed == INFINITY)) {
        *best = best_case_of(ctx, a, m, tops);
    }
    const float room =
        best->confirmed - r->threshold + SLACK * sg_absf(r->threshold);
    demand.impact_max =
        sg_minf(demand.impact_max,
                sg_fast_divf(room, a->filter.impact_factor) * (1 + SLACK));
    demand.confirmation = best->unconfirmed < r->threshold;
    return demand;
}

#endif
