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

/* How far a lane has come through the triplets of its hit. */
typedef struct {
    uint32_t begin; /* the slot where the present mask starts */
    uint32_t left;  /* its matches that remain, or all ones */
} progress_t;

/* Queues the hit's triplets that may weigh as much as `threshold`. True if the
 * queue ran full first. The sweep may have skipped the doublet cuts. */
SG_FN bool queue_triplets(const seeding_args_t *a, const middle_t *m,
                          const tops_t *tops, hit_t hit, float threshold,
                          progress_t *at, queue_t *queue)
{
    const point_t point = load_point(a, hit.place);
    if (!is_doublet(&a->cuts, m, BOTTOMS, point) ||
        !in_z_neighbourhood(&a->grid, m, point.z)) {
        return false;
    }
    const doublet_t bottom =
        load_doublet(a, m, BOTTOMS, hit.place, point, tops->with_variances);
    pending_t p = {hit.place, hit.window, hit.matches, 0,
                   most_confirmations(a, tops, &hit)};
    ROLLED
    for (; at->begin < hit.window.end; at->begin += MASK_BITS, at->left = ~0u) {
        at->left &= matches_from(&a->cuts, m, tops, bottom, &hit, at->begin);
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
                     queue_t *queue, ranking_t *r)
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
        busy = busy &&
               queue_triplets(a, m, tops, hits[lane], r->threshold, &at, queue);
        sg_warp_barrier(ctx);
        weigh_queue(ctx, a, m, tops, queue, r);
        sg_warp_barrier(ctx);
    } while (sg_warp_ballot(ctx, busy));
}

/* A little more than any triplet of the middle weighs, impact aside. */
SG_FN float best_case_of(sg_ctx_t ctx, const seeding_args_t *a,
                         const middle_t *m, const tops_t *tops)
{
    const filter_t *f = &a->filter;
    const span_t own = {sg_warp_lane(ctx), tops->count};
    radii_t radii = radii_of(a, tops, own, SG_WARP);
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
    const float confirmed =
        (float)confirmations_within(f, radii) * f->confirmation;
    return confirmed + bonus + SLACK * (confirmed + sg_absf(bonus));
}

/* The largest impact parameter with which a triplet may still join the
 * leaders. In a crowded event it soon spares the sweep nearly all hits.
 * `best_case` is infinite until this function has worked it out. */
SG_FN float useful_impact(sg_ctx_t ctx, const seeding_args_t *a,
                          const middle_t *m, const tops_t *tops,
                          const ranking_t *r, float *best_case)
{
    if (r->n_best < a->filter.max_seeds || a->filter.impact_factor <= 0) {
        return a->cuts.impact_max;
    }
    if (*best_case == INFINITY) {
        *best_case = best_case_of(ctx, a, m, tops);
    }
    const float room =
        *best_case - r->threshold + SLACK * sg_absf(r->threshold);
    return sg_minf(a->cuts.impact_max,
                   sg_fast_divf(room, a->filter.impact_factor) * (1 + SLACK));
}

#endif
