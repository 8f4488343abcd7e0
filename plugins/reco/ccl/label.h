/* From trees to chains: sets each cell's `bucket` to its root, lists the
 * `roots` in order, and has `next` lead through each cluster in order. */
#ifndef CCL_LABEL_H
#define CCL_LABEL_H

#include "alone.h"
#include "link.h"

/* Returns whether any cell is too far from its root to get there. A lane takes
 * two cells at a time, so that their loads overlap. */
SG_FN bool walk_to_roots(sg_ctx_t ctx, const piece_t *p)
{
    bool finished = true;
    SG_ROLLED
    for (uint32_t first = ctx.lane + sg_warp_index(ctx) * SG_WARP;
         first < p->n_cells; first += 2 * ctx.lanes) {
        const uint32_t second =
            first + SG_WARP < p->n_cells ? first + SG_WARP : first;
        uint32_t a = p->parent[first], b = p->parent[second];
        finished &= climb(p, &a, &b);
        p->bucket[first] = (cell_t)a;
        p->bucket[second] = (cell_t)b;
        p->next[first] = 0;
        p->next[second] = 0;
    }
    return sg_group_any(ctx, !finished);
}

/* Shortens every path many times over. */
SG_FN void jump_ahead(sg_ctx_t ctx, const piece_t *p)
{
    SG_ROLLED
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        p->parent[i] = p->bucket[i];
    }
    sg_barrier(ctx);
}

/* The cell before another in its cluster is in the same row or the one above,
 * and most often the very last. `first` numbers this warp's first root. */
SG_FN void chain_cells(sg_ctx_t ctx, const piece_t *p, uint32_t first)
{
    const range_t mine = warp_share(ctx, p->n_cells);
    SG_ROLLED
    for (uint32_t base = mine.begin; base < mine.end; base += SG_WARP) {
        const uint32_t i = base + sg_warp_lane(ctx);
        const uint32_t root = i < mine.end ? p->bucket[i] : SG_NONE;
        const sg_mask_t are_roots = sg_warp_ballot(ctx, root == i);
        if (root == i) {
            p->roots[first + sg_mask_rank(ctx, are_roots)] = (cell_t)i;
        }
        first += sg_mask_count(are_roots);
        if (root < i) {
            uint32_t before = i - 1;
            while (p->bucket[before] != root) {
                before--;
            }
            p->next[before] = (cell_t)i;
        }
    }
}

/* A barrier must follow. */
SG_FN void label_cells(sg_ctx_t ctx, const piece_t *p, uint32_t first_of_warp)
{
    if (!SG_GPU) {
        label_alone(p);
        return;
    }
    while (walk_to_roots(ctx, p)) {
        jump_ahead(ctx, p);
    }
    chain_cells(ctx, p, first_of_warp);
}

#endif
