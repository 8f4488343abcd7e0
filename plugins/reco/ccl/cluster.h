/* Takes a piece through all phases, from its cells to its measurements. */
#ifndef CCL_CLUSTER_H
#define CCL_CLUSTER_H

#include "label.h"
#include "load.h"
#include "masked.h"
#include "measure.h"
#include "members.h"
#include "rows.h"
#include "thresholds.h"

#define LOOK_BACK 256u /* events */

/* Where a piece's measurements go. */
typedef struct {
    const ccl_table_t *table;
    uint32_t first_row, first_number;
    uint32_t n_kept;
    uint32_t n_written; /* 0 if there is no room, as the batch will run again */
} target_t;

/* A lane looks up to `tries` times for reports that are missing. With 0 it does
 * not look at all. Includes a barrier. */
SG_FN target_t find_target(sg_ctx_t ctx, const piece_t *p, uint32_t n_kept,
                           uint32_t tries)
{
    const ccl_args_t *a = p->args;
    counters_t *counters = p->counters;
    if (tries > 0) {
        sg_shared_add(&counters->in_pieces,
                      sum_reports(ctx, a->piece_reports, p->owner.first_piece,
                                  p->index, &tries));
        sg_shared_add(&counters->in_events,
                      rows_before(ctx, a, p->owner.event, LOOK_BACK, &tries));
    }
    const bool found = !sg_group_any(ctx, tries == 0);
    if (!found) {
        if (ctx.lane == 0) {
            const ccl_deferred_t deferred = {
                p->index, sg_atomic_add(&a->totals->n_staged, n_kept)};
            a->deferred[sg_atomic_add(&a->totals->n_deferred, 1)] = deferred;
            counters->first_staged = deferred.first_staged;
        }
        sg_barrier(ctx);
    }
    const uint32_t row = found ? counters->in_events + counters->in_pieces
                               : counters->first_staged;
    const target_t target = {&a->tables[found ? CCL_OUTPUT : CCL_STAGING], row,
                             found ? counters->in_pieces : 0, n_kept,
                             row + n_kept <= a->room ? n_kept : 0};
    return target;
}

SG_FN uint32_t row_of(const target_t *target, uint32_t cluster)
{
    return cluster < target->n_written ? target->first_row + cluster : SG_NONE;
}

/* A lane's account of the results of measure_quickly. */
typedef struct {
    uint32_t n_rows, largest;
} tally_t;

SG_FN tally_t try_clusters(sg_ctx_t ctx, const piece_t *p, range_t mine,
                           const target_t *target)
{
    tally_t tally = {0, 0};
    SG_ROLLED
    SG_FOR_WARP_LANES (ctx, c, mine.begin, mine.end) {
        const uint32_t root = p->roots[c];
        const uint32_t size =
            measure_quickly(p, root, target->table, row_of(target, c));
        p->start[root] = size;
        tally.n_rows += size & ~NEEDS_CARE;
        tally.largest = sg_max_u32(tally.largest, size);
    }
    return tally;
}

/* Each warp measures a run of clusters, and leaves the number of each one's
 * rows in its root's `start`. Returns whether any is long. */
SG_FN bool measure_clusters(sg_ctx_t ctx, const piece_t *p, range_t mine,
                            const target_t *target)
{
    tally_t tally = try_clusters(ctx, p, mine, target);
    sg_shared_add(&p->counters->rows[sg_warp_index(ctx)], tally.n_rows);
    if (tally.largest & NEEDS_CARE) {
        tally.largest = 0;
        SG_ROLLED
        SG_FOR_WARP_LANES (ctx, c, mine.begin, mine.end) {
            const uint32_t root = p->roots[c];
            if (p->start[root] & NEEDS_CARE) {
                measure_carefully(ctx, p, root, target->table,
                                  row_of(target, c));
                p->start[root] ^= NEEDS_CARE;
            }
            tally.largest = sg_max_u32(tally.largest, p->start[root]);
        }
    }
    return sg_group_any(ctx, tally.largest > LONG_BUCKET);
}

/* Sets each root's `start`, `size` and `number`, and writes the sizes. */
SG_FN void place_clusters(sg_ctx_t ctx, const piece_t *p, range_t mine,
                          const target_t *target)
{
    const sg_cluster_sizes_t *sizes = &target->table->sizes;
    uint32_t total, placed = sum_before_warp(ctx, p->counters->rows, &total);
    SG_ROLLED
    for (uint32_t base = mine.begin; base < mine.end; base += SG_WARP) {
        const uint32_t c = base + sg_warp_lane(ctx);
        const uint32_t root = c < mine.end ? p->roots[c] : 0;
        const uint32_t size = c < mine.end ? p->start[root] : 0;
        const uint32_t start = placed + sg_warp_scan(ctx, size, &total);
        placed += total;
        if (c < mine.end) {
            p->start[root] = start;
            p->size[root] = (cell_t)size;
            p->number[root] =
                c < target->n_kept ? target->first_number + c : SG_NONE;
        }
        if (sizes->size && c < target->n_written) {
            sizes->first[target->first_row + c] = p->first_place + start;
            sizes->size[target->first_row + c] = size;
        }
    }
    sg_barrier(ctx);
}

/* For a piece with cells. See find_target for `tries`. */
SG_FN void cluster_piece(sg_ctx_t ctx, piece_t *p, uint32_t tries)
{
    const ccl_args_t *a = p->args;
    SG_ROLLED
    SG_FOR_LANES (ctx, i, 0, sizeof(counters_t) / sizeof(uint32_t)) {
        ((uint32_t *)p->counters)[i] = 0;
    }
    const bool in_order = load_cells(ctx, p);
    if (a->has_mask && mark_masked(ctx, p)) {
        p->n_cells = drop_masked(ctx, p);
    }
    if (p->n_cells == 0) {
        if (ctx.lane == 0) {
            report(a, p->index, 0);
        }
        return;
    }
    grow_trees(ctx, p);
    uint32_t n_clusters;
    const uint32_t first_of_warp =
        sum_before_warp(ctx, p->counters->trees, &n_clusters);

    const bool filters = has_thresholds(a);
    if (!filters && ctx.lane == ctx.lanes - 1) {
        report(a, p->index, n_clusters);
    }
    label_cells(ctx, p, first_of_warp);
    if (p->giants) {
        measure_giants(ctx, p, n_clusters);
    }
    const uint32_t n_kept =
        filters ? apply_thresholds(ctx, p, n_clusters) : n_clusters;
    if (filters && ctx.lane == 0) {
        report(a, p->index, n_kept);
    }

    const target_t target = find_target(ctx, p, n_kept, tries);
    const range_t mine = warp_share(ctx, n_clusters);
    const bool any_long = measure_clusters(ctx, p, mine, &target);
    place_clusters(ctx, p, mine, &target);
    if (a->clusters.cell) {
        write_members(ctx, p, in_order, any_long);
    }
}

#endif
