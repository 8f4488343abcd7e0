/* Joins a piece's sorted cells into one tree per cluster, by union-find.
 *
 * A parent always precedes its child, so a tree's root is its first cell
 * whatever the order of the unions. Between two barriers, `parent` is touched
 * either by atomics alone or by none. */
#ifndef CCL_LINK_H
#define CCL_LINK_H

#include "window.h"

#define WALK_STRIDE 4u
#define LONGEST_WALK 128u

SG_FN uint32_t find_root(const piece_t *p, uint32_t cell)
{
    uint32_t parent = sg_shared_or(&p->parent[cell], 0);
    while (parent != cell) {
        const uint32_t above = sg_shared_or(&p->parent[parent], 0);
        sg_shared_min(&p->parent[cell], above);
        cell = parent;
        parent = above;
    }
    return cell;
}

SG_FN void unite(sg_ctx_t ctx, const piece_t *p, uint32_t a, uint32_t b)
{
    for (;;) {
        a = find_root(p, a);
        b = find_root(p, b);
        const uint32_t later = sg_max_u32(a, b);
        if (a == b) {
            return;
        }
        if (sg_shared_cas(&p->parent[later], later, sg_min_u32(a, b)) ==
            later) {
            sg_shared_add(
                &p->counters->trees[later / warp_length(ctx, p->n_cells)],
                UINT32_MAX);
            return;
        }
    }
}

/* Returns how many roots this lane made. */
SG_FN uint32_t link_cells(sg_ctx_t ctx, const piece_t *p, bool strict)
{
    const range_t mine = warp_share(ctx, p->n_cells);
    uint32_t n_roots = 0;
    SG_ROLLED
    SG_FOR_WARP_LANES (ctx, i, mine.begin, mine.end) {
        n_roots += !(strict ? link_strictly(p, i) : link_cell(p, i));
    }
    return n_roots;
}

/* Moves two cells towards their roots, and returns whether both are there. */
SG_FN bool climb(const piece_t *p, uint32_t *a, uint32_t *b)
{
    SG_ROLLED
    for (uint32_t walked = 0; walked < LONGEST_WALK; walked += WALK_STRIDE) {
        uint32_t from_a, from_b;
        SG_UNROLL
        for (uint32_t k = 0; k < WALK_STRIDE; k++) {
            *a = p->parent[from_a = *a];
            *b = p->parent[from_b = *b];
        }
        if (*a == from_a && *b == from_b) {
            return true;
        }
    }
    return false;
}

/* Few lanes have a bridge, and the others wait for them. So the way up is made
 * with plain loads, which are quicker than atomics. */
SG_FN void join_bridges(sg_ctx_t ctx, const piece_t *p)
{
    const uint32_t n_bridges = p->counters->n_bridges;
    SG_ROLLED
    SG_FOR_LANES (ctx, k, 0, SG_GPU ? n_bridges : 0) {
        uint32_t from = p->bridge_from[k], to = p->bridge_to[k];
        climb(p, &from, &to);
        p->bridge_from[k] = (cell_t)from;
        p->bridge_to[k] = (cell_t)to;
    }
    sg_barrier(ctx);
    SG_ROLLED
    SG_FOR_LANES (ctx, k, 0, n_bridges) {
        unite(ctx, p, p->bridge_from[k], p->bridge_to[k]);
    }
}

/* Also counts the `trees`. */
SG_FN void grow_trees(sg_ctx_t ctx, const piece_t *p)
{
    const bool strict = p->owner.full_width || p->args->min_cell_charge != 0;
    const uint32_t n_roots = strict   ? link_cells(ctx, p, true)
                             : SG_GPU ? link_cells(ctx, p, false)
                                      : link_alone(p);
    sg_shared_add(&p->counters->trees[sg_warp_index(ctx)], n_roots);
    sg_barrier(ctx);
    join_bridges(ctx, p);
    sg_barrier(ctx);
}

#endif
