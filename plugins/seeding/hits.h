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

/* Queues the hit's triplets that may weigh as much as `threshold`. True if the
 * queue ran full first. The sweep may have skipped the doublet cuts. */
SG_FN bool queue_triplets(const seeding_args_t *a, const middle_t *m,
                          const tops_t *tops, hit_t hit, float threshold,
                          float unconfirmed, progress_t *at, queue_t *queue)
{
    pending_t p = {hit.place, hit.window, hit.matches, 0,
                   a->filter.max_confirmations};
    if (hit.matches) {
        p.most_confirmations =
            most_confirmations(a, tops, hit.window.begin, hit.matches);
    }
    if (mul_add((float)p.most_confirmations, a->filter.confirmation,
                unconfirmed) < threshold) {
        return false;
    }
    const point_t point = load_point(a, hit.place);
    if (!is_doublet(&a->cuts, m, BOTTOMS, point) ||
        !in_z_neighbourhood(&a->grid, m, point.z)) {
        return false;
    }
    const doublet_t bottom =
        load_doublet(a, m, BOTTOMS, hit.place, point, tops->with_variances);
    ROLLED
    for (; at->begin < hit.window.end; at->begin += MASK_BITS, at->left = ~0u) {
        const uint32_t matches =
            matches_from(&a->cuts, m, tops, bottom, &hit, at->begin);
        if (!hit.matches && matches &&
            hit.window.end - hit.window.begin <= MASK_BITS) {
            p.matches = matches;
            p.most_confirmations =
                most_confirmations(a, tops, at->begin, matches);
        }
        at->left &= matches;
        for (uint32_t left = at->left; left; at->left = left) {
            p.slot = at->begin + take_bit(&left);
            if (threshold == -INFINITY ||
                weight_ceiling(a, m, tops, bottom, point.r, &p) >= threshold) {
                const uint32_t i = sg_shared_add(&queue->count, 1);
                if (i >= QUEUE_ROOM) {
                    return true;
                }
                queue->items[i] = p;
            }
        }
    }
    return false;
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
        merge(ctx, a, r, triplet, kept);
    }
}

/* Takes up to a warp of hits. */
SG_FN void rank_hits(sg_ctx_t ctx, const seeding_args_t *a, const middle_t *m,
                     const tops_t *tops, const hit_t *hits, uint32_t n_hits,
                     best_case_t best, queue_t *queue, ranking_t *r)
{
    const uint32_t lane = sg_warp_lane(ctx);
    bool busy = lane < n_hits;
    sg_warp_barrier(ctx);
    progress_t at = {busy ? hits[lane].window.begin : 0, ~0u};
    do {
        if (lane == 0) {
            queue->count = 0;
        }
        sg_warp_barrier(ctx);
        busy = busy && queue_triplets(a, m, tops, hits[lane], r->threshold,
                                      best.unconfirmed, &at, queue);
        sg_warp_barrier(ctx);
        weigh_queue(ctx, a, m, tops, queue, r);
        sg_warp_barrier(ctx);
    } while (sg_warp_ballot(ctx, busy));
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
    if (best->confirmed == INFINITY) {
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
