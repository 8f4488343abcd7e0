/* From trees to chains: sets each cell's `bucket` to its root, lists the
 * `roots` in order, and has `next` lead through each cluster in order. */
#ifndef CCL_LABEL_H
#define CCL_LABEL_H

#include "link.h"

#define WALK_STRIDE 4u
#define LONGEST_WALK 128u

/* Returns whether any cell is too far from its root to get there. */
SG_FN bool walk_to_roots(sg_ctx_t ctx, const piece_t *p)
{
    uint32_t unfinished = 0;
    ROLLED
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        uint32_t at = i, from, walked = 0;
        ROLLED
        do {
            SG_UNROLL
            for (uint32_t k = 0; k < WALK_STRIDE; k++) {
                from = at;
                at = p->parent[at];
            }
            walked += WALK_STRIDE;
        } while (at != from && walked < LONGEST_WALK);
        unfinished |= at ^ from;
        p->bucket[i] = (cell_t)at;
        p->next[i] = 0;
    }
    return sg_group_any(ctx, unfinished != 0);
}

/* Shortens every path many times over. */
SG_FN void jump_ahead(sg_ctx_t ctx, const piece_t *p)
{
    ROLLED
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        p->parent[i] = p->bucket[i];
    }
    sg_barrier(ctx);
}

SG_FN uint32_t list_roots(sg_ctx_t ctx, const piece_t *p)
{
    const range_t mine = lane_share(ctx, p->n_cells);
    uint32_t count = 0, total;
    ROLLED
    for (uint32_t i = mine.begin; i < mine.end; i++) {
        count += p->bucket[i] == i;
    }
    cell_t *root = p->roots + sg_group_scan(ctx, count, &total);
    ROLLED
    for (uint32_t i = mine.begin; i < mine.end; i++) {
        if (p->bucket[i] == i) {
            *root++ = (cell_t)i;
        }
    }
    return total;
}

/* The cell before another in its cluster is in the same row or the one above,
 * and most often the very last. */
SG_FN void chain_cells(sg_ctx_t ctx, const piece_t *p)
{
    ROLLED
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        const uint32_t root = p->bucket[i];
        if (root != i) {
            uint32_t before = i - 1;
            while (p->bucket[before] != root) {
                before--;
            }
            p->next[before] = (cell_t)i;
        }
    }
}

/* A lane that is alone meets every parent before its children. It keeps each
 * cluster's latest cell as the parent of the root. */
SG_FN uint32_t label_alone(const piece_t *p)
{
    uint32_t n_clusters = 0;
    for (uint32_t i = 0; i < p->n_cells; i++) {
        p->bucket[i] = (cell_t)i;
        const uint32_t root = p->bucket[p->parent[i]];
        p->bucket[i] = (cell_t)root;
        p->next[p->parent[root]] = (cell_t)i;
        p->next[i] = 0;
        p->parent[root] = i;
        p->roots[n_clusters] = (cell_t)i;
        n_clusters += root == i;
    }
    return n_clusters;
}

/* Returns the number of clusters. A barrier must follow. */
SG_FN uint32_t label_cells(sg_ctx_t ctx, const piece_t *p)
{
    if (!SG_GPU) {
        return label_alone(p);
    }
    while (walk_to_roots(ctx, p)) {
        jump_ahead(ctx, p);
    }
    chain_cells(ctx, p);
    return list_roots(ctx, p);
}

#endif
