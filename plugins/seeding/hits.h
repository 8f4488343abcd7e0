/* From the bottoms that match some tops to ranked triplets. Triplets that
 * cannot reach a middle's leaders are never weighed. */
#ifndef SEEDING_HITS_H
#define SEEDING_HITS_H

#include "ranking.h"
#include "weight.h"

/* One lane's way through the triplets of one hit. */
typedef struct {
    hit_t hit;
    doublet_t bottom;
    float bottom_r;
    uint32_t most_confirmations;
    uint32_t begin, next; /* the slots of this mask and of the next */
    uint32_t left;        /* what remains of this mask */
} walk_t;

/* The sweep may have skipped the doublet cuts, which are made here. */
SG_FN walk_t start_walk(const seeding_args_t *a, const middle_t *m,
                        const tops_t *tops, hit_t hit, bool wanted)
{
    const point_t p = load_point(a, hit.place);
    walk_t w = {hit, load_doublet(a, m, BOTTOMS, hit.place, p),
                p.r, 0,
                0,   hit.window.end,
                0};
    if (wanted && is_doublet(&a->cuts, m, BOTTOMS, p) &&
        in_z_neighbourhood(&a->grid, m, p.z)) {
        w.most_confirmations = most_confirmations(a, tops, &hit);
        w.next = hit.window.begin;
    }
    return w;
}

/* Moves on to the next triplet that may weigh as much as `threshold`. */
SG_FN bool next_hopeful(const seeding_args_t *a, const middle_t *m,
                        const tops_t *tops, float threshold, walk_t *w,
                        pending_t *p)
{
    for (;;) {
        while (!w->left) {
            if (w->next >= w->hit.window.end) {
                return false;
            }
            w->begin = w->next;
            w->next += MASK_BITS;
            w->left =
                matches_from(&a->cuts, m, tops, w->bottom, &w->hit, w->begin);
        }
        const pending_t found = {w->hit.place, w->hit.window, w->hit.matches,
                                 w->begin + take_bit(&w->left),
                                 w->most_confirmations};
        if (threshold == -INFINITY ||
            weight_ceiling(a, m, tops, w->bottom, w->bottom_r, &found) >=
                threshold) {
            *p = found;
            return true;
        }
    }
}

SG_FN void weigh_queue(sg_ctx_t ctx, const seeding_args_t *a, const middle_t *m,
                       const tops_t *tops, const pending_t *queue,
                       uint32_t count, ranking_t *r)
{
    sg_warp_barrier(ctx);
    triplet_t triplet = {0, 0, 0};
    bool kept = false;
    if (sg_warp_lane(ctx) < count) {
        kept = weigh(a, m, tops, &queue[sg_warp_lane(ctx)], &triplet);
    }
    sg_warp_barrier(ctx);
    merge(ctx, a, r, triplet, kept);
}

/* Takes up to a warp of hits. Their triplets pass through a queue of SG_WARP,
 * so that each is weighed by a lane of its own. */
SG_FN void rank_hits(sg_ctx_t ctx, const seeding_args_t *a, const middle_t *m,
                     const tops_t *tops, const hit_t *hits, uint32_t n_hits,
                     pending_t *queue, ranking_t *r)
{
    const uint32_t lane = sg_warp_lane(ctx);
    sg_warp_barrier(ctx);
    walk_t walk = start_walk(a, m, tops, hits[sg_min_u32(lane, n_hits - 1)],
                             lane < n_hits);
    sg_warp_barrier(ctx);
    uint32_t queued = 0, arriving;
    do {
        pending_t p = {0, {0, 0}, 0, 0, 0};
        const bool hopeful = next_hopeful(a, m, tops, r->threshold, &walk, &p);
        const sg_mask_t lanes = sg_warp_ballot(ctx, hopeful);
        arriving = sg_mask_count(lanes);
        if (arriving ? queued + arriving > SG_WARP : queued > 0) {
            weigh_queue(ctx, a, m, tops, queue, queued, r);
            queued = 0;
        }
        if (hopeful) {
            queue[queued + sg_mask_rank(ctx, lanes)] = p;
        }
        queued += arriving;
    } while (arriving);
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
