/* Takes a piece through all phases, from its cells to its staged clusters. */
#ifndef CCL_CLUSTER_H
#define CCL_CLUSTER_H

#include "label.h"
#include "load.h"
#include "measure.h"

/* In shared memory. */
typedef struct {
    uint32_t n_pending;
    uint32_t first_staged;
} counters_t;

/* Makes each cluster a bucket, with its `start` and `size` at its root, and
 * returns the number that pass the thresholds. */
SG_FN uint32_t measure_clusters(sg_ctx_t ctx, const piece_t *p, range_t staged,
                                uint32_t *longest)
{
    const ccl_args_t *a = p->args;
    uint32_t placed = 0, mine = 0, n_kept = staged.end - staged.begin;
    for (uint32_t base = staged.begin; base < staged.end; base += ctx.lanes) {
        const uint32_t slot = base + ctx.lane;
        uint32_t root = 0, size = 0, total;
        if (slot < staged.end) {
            root = p->roots[slot - staged.begin];
            size = measure_cluster(ctx, p, root, slot, &mine);
        }
        const uint32_t start = placed + sg_group_scan(ctx, size, &total);
        if (slot < staged.end) {
            p->start[root] = start;
            p->size[root] = (cell_t)size;
            a->ends[slot] = p->first_place + start + size;
        }
        placed += total;
        *longest = sg_max_u32(*longest, size);
    }
    if (a->min_cell_charge != 0 || a->min_cluster_charge != 0) {
        sg_group_scan(ctx, mine, &n_kept);
    }
    return n_kept;
}

/* Lists the rows cluster by cluster, each in the order of its keys. */
SG_FN void list_rows(sg_ctx_t ctx, const piece_t *p, uint32_t *to)
{
    ROLLED
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        const uint32_t root = p->bucket[i], rank = p->start[i];
        to[p->start[root] + (root == i ? 0 : rank)] = p->row[i];
    }
}

/* Writes each cluster's rows in ascending order. */
SG_FN void write_members(sg_ctx_t ctx, const piece_t *p, bool in_order,
                         uint32_t longest)
{
    uint32_t *members = p->args->members + (p->first_row + p->first_place);
    const bool any_long = sg_group_any(ctx, longest > LONG_BUCKET);
    if (in_order) {
        list_rows(ctx, p, members);
    } else if (any_long) {
        list_by_network(ctx, p, false);
        ROLLED
        SG_FOR_LANES (ctx, i, 0, p->n_cells) {
            members[i] = p->row[p->list[i]];
        }
    } else {
        list_rows(ctx, p, p->list);
        sg_barrier(ctx);
        ROLLED
        SG_FOR_LANES (ctx, i, 0, p->n_cells) {
            members[place_in_bucket(p, false, p->bucket[i], p->row[i])] =
                p->row[i];
        }
    }
}

SG_FN void cluster_piece(sg_ctx_t ctx, const piece_t *p, counters_t *counters,
                         uint32_t tile_index, uint32_t k)
{
    const ccl_args_t *a = p->args;
    ccl_tile_t *tile = &a->tiles[tile_index];
    const bool strict = tile->full_width || a->min_cell_charge != 0;
    if (ctx.lane == 0) {
        counters->n_pending = 0;
    }
    const bool in_order = load_cells(ctx, p, tile->scattered);
    grow_trees(ctx, p, strict, &counters->n_pending);
    const uint32_t n_clusters = label_cells(ctx, p);
    if (ctx.lane == 0) {
        counters->first_staged = tile->first_staged[k] =
            sg_atomic_add(&a->totals->n_staged, n_clusters);
        tile->n_staged[k] = n_clusters;
    }
    sg_barrier(ctx);
    const range_t staged = {counters->first_staged,
                            counters->first_staged + n_clusters};
    if (!sg_fits(ctx, a->staged, staged.end)) {
        return;
    }
    uint32_t longest = 0;
    const uint32_t n_kept = measure_clusters(ctx, p, staged, &longest);
    if (ctx.lane == 0) {
        sg_atomic_add(&a->n_kept[tile_index], n_kept);
        sg_atomic_add(&a->events[p->event].n_measurements, n_kept);
    }
    if (a->members) {
        write_members(ctx, p, in_order, longest);
    }
}

#endif
