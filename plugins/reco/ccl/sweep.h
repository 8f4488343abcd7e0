/* cluster_piece for a CPU, for the common piece: it fits in shared memory, has
 * no thresholds, and its rows lie together. It gives the same bytes with fewer
 * branches. */
#ifndef CCL_SWEEP_H
#define CCL_SWEEP_H

#include "blocks.h"
#include "lists.h"
#include "sieve.h"

SG_FN bool any_of(const uint32_t *flags, size_t count)
{
    uint32_t any = 0;
    for (size_t i = 0; i < count; i++) {
        any |= flags[i];
    }
    return any;
}

/* Chains the cells by `next`, and measures the clusters that need care. */
SG_FN void measure_rest(sg_ctx_t ctx, const piece_t *p, const stems_t *s,
                        const target_t *target, const uint32_t *needs_care)
{
    cell_t *earliest = p->roots;
    memset(earliest, 0, s->n_clusters * sizeof *earliest);
    for (size_t i = p->n_cells; i-- > 0;) {
        p->next[i] = earliest[s->cluster[i]];
        earliest[s->cluster[i]] = (cell_t)i;
    }
    for (uint32_t c = 0; c < s->n_clusters; c++) {
        if (needs_care[c]) {
            measure_carefully(ctx, p, s->root[c], target->table,
                              row_of(target, c));
        }
    }
}

SG_FN void measure_all(sg_ctx_t ctx, const piece_t *p, const stems_t *s,
                       const target_t *target, bool in_order)
{
    runs_t runs;
    uint32_t needs_care[PADDED];
    make_runs(p, s, in_order, &runs);
    measure_blocks(p, s, &runs, target, needs_care);
    if (any_of(needs_care, s->n_clusters)) {
        if (in_order) {
            load_rest(p);
        }
        measure_rest(ctx, p, s, target, needs_care);
    }
}

/* As load_cells, but cells that are in order get no `row` or `charge` yet. */
SG_FN bool load_lightly(sg_ctx_t ctx, const piece_t *p)
{
    memset(p->key - CCL_KEY_MARGIN, 0, CCL_KEY_MARGIN * sizeof *p->key);
    prefetch_module(p);
    if (load_keys(p)) {
        return true;
    }
    load_rest(p);
    sort_cells(ctx, p);
    return false;
}

SG_FN void sweep_piece(sg_ctx_t ctx, piece_t *p, uint32_t tries)
{
    const uint32_t n_rows = p->n_cells;
    memset(p->counters, 0, sizeof *p->counters);
    const bool in_order = load_lightly(ctx, p);
    const size_t n_masked = p->args->has_mask ? list_masked(p) : 0;
    if (n_masked) {
        if (in_order) {
            load_rest(p);
        }
        close_up(p, n_masked);
    }
    if (p->n_cells == 0) {
        report(p->args, p->index, 0);
        return;
    }
    grow_trees(ctx, p);
    const uint32_t n_clusters = p->counters->trees[0];
    report(p->args, p->index, n_clusters);
    stems_t s;
    find_stems(p, n_clusters, &s);
    const target_t target = find_target(ctx, p, n_clusters, tries);
    measure_all(ctx, p, &s, &target, in_order && !n_masked);
    if (target.table->sizes.size) {
        write_sizes(p, &s, &target);
    }
    if (p->args->clusters.cell) {
        list_members(p, &s, target.first_number, in_order, n_rows);
    }
}

#endif
