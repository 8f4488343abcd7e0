/* Lets a warp search its lanes' boxes together. Some boxes hold many points and
 * most few, so the lanes share out all their rows, and then the points of
 * those.
 *
 *     turn_t t = pool_boxes(ctx, pool, box);
 *     while (next_turn(ctx, a, pool, &t, most))
 *         if (t.has_point) ... a->points[t.point], for the lane t.owner */
#ifndef FINDING_POOL_H
#define FINDING_POOL_H

#include "grid.h"

typedef struct {
    box_t boxes[SG_WARP];
    uint32_t rows_before[SG_WARP];
    /* By row in hand. */
    uint32_t points_before[SG_WARP], firsts[SG_WARP], owners[SG_WARP];
} pool_t;

typedef struct {
    uint32_t rows_done, n_rows, points_done, n_points; /* of the whole warp */
    uint32_t point, owner;
    bool has_point;
} turn_t;

/* The last lane with at most `item` before it. */
SG_FN uint32_t lane_with(const uint32_t before[SG_WARP], uint32_t item)
{
    uint32_t lane = 0;
    SG_UNROLL
    for (uint32_t step = SG_WARP / 2; step; step /= 2) {
        lane += before[lane + step] <= item ? step : 0;
    }
    return lane;
}

SG_FN turn_t pool_boxes(sg_ctx_t ctx, pool_t *pool, box_t box)
{
    turn_t turn = {0, 0, 0, 0, 0, 0, false};
    pool->rows_before[sg_warp_lane(ctx)] =
        sg_warp_scan(ctx, box.height, &turn.n_rows);
    pool->boxes[sg_warp_lane(ctx)] = box;
    return turn;
}

/* At most the middle `most` points of a run. */
SG_FN run_t shortened(const finding_t *a, run_t run, uint32_t most)
{
    if (run.end - run.at > most) {
        run.at += (run.end - run.at - most) / 2;
        run.end = run.at + most;
        count_up(&tally_of(a, a->tags[a->points[run.at].hit].event)->n_crowded,
                 1);
    }
    return run;
}

/* Each lane takes a row, and at most `most` of its points. */
SG_FN void open_rows(sg_ctx_t ctx, const finding_t *a, pool_t *pool,
                     turn_t *turn, uint32_t most)
{
    const uint32_t lane = sg_warp_lane(ctx), row = turn->rows_done + lane;
    sg_warp_barrier(ctx);
    const uint32_t owner = lane_with(pool->rows_before, row);
    run_t run = {0, 0};
    if (row < turn->n_rows) {
        const box_t box = pool->boxes[owner];
        run = run_in(a, &box, row - pool->rows_before[owner]);
    }
    run = shortened(a, run, most);
    const uint32_t before =
        sg_warp_scan(ctx, run.end - run.at, &turn->n_points);
    pool->points_before[lane] = before;
    pool->firsts[lane] = run.at - before;
    pool->owners[lane] = owner;
    turn->rows_done += SG_WARP;
    turn->points_done = 0;
    sg_warp_barrier(ctx);
}

SG_FN bool next_turn(sg_ctx_t ctx, const finding_t *a, pool_t *pool,
                     turn_t *turn, uint32_t most)
{
    while (turn->points_done >= turn->n_points) {
        if (turn->rows_done >= turn->n_rows) {
            sg_warp_barrier(ctx);
            return false;
        }
        open_rows(ctx, a, pool, turn, most);
    }
    const uint32_t item = turn->points_done + sg_warp_lane(ctx);
    turn->has_point = item < turn->n_points;
    const uint32_t last = turn->has_point ? item : turn->n_points - 1;
    const uint32_t run = lane_with(pool->points_before, last);
    turn->point = pool->firsts[run] + last;
    turn->owner = pool->owners[run];
    turn->points_done += SG_WARP;
    return true;
}

/* Where a lane is to put its item in a list of the warp's, whose `length` grows
 * by those that are `kept`. */
SG_FN uint32_t place_in_list(sg_ctx_t ctx, bool kept, uint32_t *length)
{
    const sg_mask_t mask = sg_warp_ballot(ctx, kept);
    const uint32_t at = *length + sg_mask_rank(ctx, mask);
    *length += sg_mask_count(mask);
    return at;
}

/* A single lane stores what it does not keep too, which spares it a branch. */
SG_FN bool stores(bool kept)
{
    return kept || SG_WARP == 1;
}

#endif
