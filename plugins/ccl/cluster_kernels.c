/* From the cells of a piece to its staged clusters. */
#include <sagitta/kernel.h>

#include "label.h"
#include "load.h"
#include "measure.h"

#ifndef CLUSTER_LANES
#define CLUSTER_LANES 256
#define CLUSTER_GROUPS 5
#endif

typedef struct {
    uint32_t arrays[CCL_WORK_ARRAYS * CCL_ROOM];
    uint32_t n_pending;
    uint32_t first_staged;
} cluster_shared_t;

/* Lists each cluster's cells in the caller's order, if that differs. */
SG_FN void write_members(sg_ctx_t ctx, const piece_t *p, uint32_t *members,
                         bool any_long)
{
    const order_t by_row = {false, true};
    if (any_long) {
        sort_long_buckets(ctx, p, by_row);
    }
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        members[rank_of(p, by_row, i)] = p->row[i];
    }
}

/* Leaves each cluster's cells in `list`, in order, and their charges in
 * `value`. Writes the caller's lists of members. */
SG_FN void group_cells(sg_ctx_t ctx, const piece_t *p, uint32_t n_clusters,
                       bool in_order)
{
    const bool any_long = list_buckets(ctx, p, n_clusters);
    uint32_t *members = p->args->members;
    members = members ? members + p->first_row + p->first_place : NULL;
    if (members && !in_order) {
        write_members(ctx, p, members, any_long);
    }
    if (CONCURRENT || (any_long && !in_order)) {
        const order_t by_cell = {false, false};
        rank_cells(ctx, p, by_cell, any_long);
        SG_FOR_LANES (ctx, i, 0, p->n_cells) {
            p->list[p->bucket[i]] = i;
        }
        sg_barrier(ctx);
    }
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        p->value[i] = sg_float_bits(charge_of(p, i));
        if (members && in_order) {
            members[i] = p->first_place + p->list[i];
        }
    }
}

/* Returns the number of clusters that pass the thresholds. */
SG_FN uint32_t measure_clusters(sg_ctx_t ctx, const piece_t *p, range_t staged)
{
    const ccl_args_t *a = p->args;
    uint32_t mine = 0, n_kept = staged.end - staged.begin;
    SG_FOR_LANES (ctx, c, 0, n_kept) {
        mine += measure_cluster(ctx, p, bucket_range(p, c), staged.begin + c);
    }
    if (a->min_cell_charge != 0 || a->min_cluster_charge != 0) {
        sg_group_scan(ctx, mine, &n_kept);
    }
    return n_kept;
}

/* Called with shared and with device memory, and compiled once for each. */
SG_FN uint32_t cluster_piece(sg_ctx_t ctx, piece_t p, cluster_shared_t *s,
                             uint32_t *arrays, uint32_t stride, range_t *staged)
{
    p.key = arrays;
    p.row = p.key + stride;
    p.ends = p.row + stride;
    p.list = p.ends + stride;
    p.bucket = p.list + stride;
    if (ctx.lane == 0) {
        s->n_pending = 0;
    }
    const bool in_order = load_cells(ctx, &p);
    const uint32_t n_clusters = label_cells(ctx, &p, &s->n_pending);
    /* Asked for early, as the answer is slow to come. */
    const uint32_t first_staged =
        ctx.lane == 0 ? sg_atomic_add(&p.args->totals->n_staged, n_clusters)
                      : 0;
    group_cells(ctx, &p, n_clusters, in_order);
    if (ctx.lane == 0) {
        s->first_staged = first_staged;
    }
    sg_barrier(ctx);
    staged->begin = s->first_staged;
    staged->end = staged->begin + n_clusters;
    return sg_fits(ctx, p.args->staged, staged->end)
               ? measure_clusters(ctx, &p, *staged)
               : 0;
}

SG_FN void ccl_cluster(sg_ctx_t ctx, const ccl_args_t *a, cluster_shared_t *s,
                       uint32_t group)
{
    ccl_tile_t *tile = &a->tiles[group];
    piece_t p;
    p.args = a;
    p.event = tile->event;
    p.first_row = a->cells.rows.offsets[p.event];
    p.first_module = a->cells.modules.offsets[p.event];
    uint32_t n_kept = 0;
    for (uint32_t k = 0; k < 2; k++) {
        p.first_place = tile->cuts[k];
        p.n_cells = tile->cuts[k + 1] - p.first_place;
        if (p.n_cells == 0) {
            continue;
        }
        sg_barrier(ctx);
        range_t staged;
        if (p.n_cells <= CCL_ROOM) {
            n_kept += cluster_piece(ctx, p, s, s->arrays, CCL_ROOM, &staged);
        } else {
            const size_t before = p.first_row + p.first_place;
            n_kept +=
                cluster_piece(ctx, p, s, a->work + before * CCL_WORK_ARRAYS,
                              p.n_cells, &staged);
        }
        if (ctx.lane == 0) {
            tile->first_staged[k] = staged.begin;
            tile->n_staged[k] = staged.end - staged.begin;
        }
    }
    if (ctx.lane == 0) {
        a->n_kept[group] = n_kept;
        sg_atomic_add(&a->events[p.event].n_measurements, n_kept);
    }
}
SG_GROUP_KERNEL(ccl_cluster, ccl_args_t, cluster_shared_t, CLUSTER_LANES,
                CLUSTER_GROUPS)
