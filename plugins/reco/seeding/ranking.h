/* The best triplets of a middle, kept by one warp as the triplets stream by.
 * The order is total, so the outcome does not depend on how they arrive. */
#ifndef SEEDING_RANKING_H
#define SEEDING_RANKING_H

#include "middle.h"

/* The triplets that a ranking of `max_seeds` needs room for. */
#define RANKING_ROOM(max_seeds) (2 * (max_seeds) + SG_WARP)

typedef struct {
    /* The leaders in order, and after them the newcomers of one merge. */
    triplet_t *best;
    triplet_t *merged;
    uint32_t n_best;
    float threshold; /* the last leader's weight, once all ranks are taken */
} ranking_t;

SG_FN ranking_t empty_ranking(const filter_t *f, triplet_t *room)
{
    const ranking_t r = {room + f->max_seeds, room, 0, -INFINITY};
    return r;
}

SG_FN float distance2_from_x_axis(const seeding_args_t *a, uint32_t place)
{
    const point_t p = load_point(a, place);
    return mul_add(p.y, p.y, p.z * p.z);
}

SG_FN bool wins_tie(const seeding_args_t *a, triplet_t x, triplet_t y)
{
    const float of_x =
        distance2_from_x_axis(a, x.bottom) + distance2_from_x_axis(a, x.top);
    const float of_y =
        distance2_from_x_axis(a, y.bottom) + distance2_from_x_axis(a, y.top);
    if (of_x != of_y) {
        return of_x > of_y;
    }
    return x.bottom != y.bottom
               ? a->origins[x.bottom].row > a->origins[y.bottom].row
               : a->origins[x.top].row > a->origins[y.top].row;
}

/* How many of the first `count` triplets beat the one at `own`. */
SG_FN uint32_t rank_of(const seeding_args_t *a, const ranking_t *r,
                       uint32_t own, uint32_t count)
{
    const bool is_new = own >= r->n_best;
    const uint32_t begin = is_new ? 0 : r->n_best;
    const float weight = r->best[own].weight;
    uint32_t above = 0, level = 0;
    ROLLED
    for (uint32_t i = begin; i < count; i++) {
        above += r->best[i].weight > weight;
        level += r->best[i].weight == weight;
    }
    if (level > (is_new ? 1u : 0u) && above < a->filter.max_seeds) {
        ROLLED
        for (uint32_t i = begin; i < count; i++) {
            above += r->best[i].weight == weight && i != own &&
                     wins_tie(a, r->best[i], r->best[own]);
        }
    }
    return above + (is_new ? 0 : own);
}

/* What the rest of `merge` comes to for a single lane. */
SG_FN void insert(const seeding_args_t *a, ranking_t *r, triplet_t triplet)
{
    uint32_t rank = r->n_best;
    for (; rank > 0; rank--) {
        const triplet_t above = r->best[rank - 1];
        if (above.weight == triplet.weight ? wins_tie(a, above, triplet)
                                           : above.weight > triplet.weight) {
            break;
        }
        r->best[rank] = above;
    }
    r->best[rank] = triplet;
    r->n_best = sg_min_u32(r->n_best + 1, a->filter.max_seeds);
    if (r->n_best == a->filter.max_seeds) {
        r->threshold = r->best[r->n_best - 1].weight;
    }
}

/* Enters the triplet of each lane that has `offered` set. */
SG_FN void merge(sg_ctx_t ctx, const seeding_args_t *a, ranking_t *r,
                 triplet_t triplet, bool offered)
{
    const bool enters = offered && triplet.weight >= r->threshold;
    const sg_mask_t newcomers = sg_warp_ballot(ctx, enters);
    if (!newcomers) {
        return;
    }
    if (!SG_GPU) {
        insert(a, r, triplet);
        return;
    }
    if (enters) {
        r->best[r->n_best + sg_mask_rank(ctx, newcomers)] = triplet;
    }
    sg_warp_barrier(ctx);
    const uint32_t max_seeds = a->filter.max_seeds;
    const uint32_t count = r->n_best + sg_mask_count(newcomers);
    ROLLED
    SG_FOR_WARP_LANES (ctx, i, 0, count) {
        const uint32_t rank = rank_of(a, r, i, count);
        if (rank < max_seeds) {
            r->merged[rank] = r->best[i];
        }
    }
    sg_warp_barrier(ctx);
    r->n_best = sg_min_u32(count, max_seeds);
    ROLLED
    SG_FOR_WARP_LANES (ctx, i, 0, r->n_best) {
        r->best[i] = r->merged[i];
    }
    if (r->n_best == max_seeds) {
        r->threshold = r->merged[max_seeds - 1].weight;
    }
    sg_warp_barrier(ctx);
}

/* The best triplet is a seed; the other leaders have one more test to pass. */
SG_FN void choose_seeds(sg_ctx_t ctx, const seeding_args_t *a,
                        const middle_t *m, const ranking_t *r)
{
    const filter_t *f = &a->filter;
    uint32_t count = 0;
    ROLLED
    for (uint32_t first = 0; first < r->n_best; first += SG_WARP) {
        const uint32_t rank = first + sg_warp_lane(ctx);
        const triplet_t t = r->best[sg_min_u32(rank, r->n_best - 1)];
        const bool is_seed = rank < r->n_best &&
                             (rank == 0 || t.weight > f->extra_min_weight ||
                              load_point(a, t.bottom).r > f->extra_min_radius);
        const sg_mask_t seeds = sg_warp_ballot(ctx, is_seed);
        const uint32_t i = count + sg_mask_rank(ctx, seeds);
        if (is_seed && i < a->chosen_pitch) {
            a->chosen[m->row * a->chosen_pitch + i] = t;
        }
        count += sg_mask_count(seeds);
    }
    if (sg_warp_lane(ctx) == 0 && count > 0) {
        a->seed_counts[m->row] = count;
        if (count > a->chosen_pitch) {
            sg_fits(ctx, a->chosen_extent,
                    (uint64_t)count * SG_CAPACITY(a->input.rows));
        }
    }
    reconverge(ctx);
}

#endif
