/* Joins a piece's sorted cells into one tree per cluster, by union-find.
 *
 * A parent always precedes its child, so a tree's root is its first cell
 * whatever the order of the unions. Between two barriers, `parent` is touched
 * either by atomics alone or by none. */
#ifndef CCL_LINK_H
#define CCL_LINK_H

#include "piece.h"

/* How far a cell's key lies above those of its neighbours in the row before. */
#define UP_RIGHT (CCL_KEY_ROW - 1)
#define UP CCL_KEY_ROW
#define UP_LEFT (CCL_KEY_ROW + 1)

/* The first cell of the module whose key is less than `reach` below this
 * one's. The search takes the logarithm of the distance. */
SG_FN uint32_t first_within(const piece_t *p, uint32_t cell, uint32_t reach)
{
    const uint32_t start = p->module_start[cell], key = p->key[cell];
    uint32_t step = 1;
    while (cell - start >= step && key - p->key[cell - step] < reach) {
        cell -= step;
        step *= 2;
    }
    while (step /= 2) {
        cell -= cell - start >= step && key - p->key[cell - step] < reach ? step
                                                                          : 0;
    }
    return cell;
}

/* The same for UP_RIGHT, with no branch if it is at most seven cells back. */
SG_FN uint32_t past_row_above(const piece_t *p, uint32_t cell, uint32_t start)
{
    const uint32_t *at = p->key + cell, key = *at;
    const bool far = key - at[-8] < UP_RIGHT;
    uint32_t back = 0;
    SG_UNROLL
    for (uint32_t step = 4; step > 0; step /= 2) {
        back += key - *(at - back - step) < UP_RIGHT ? step : 0;
    }
    return far | (back > cell - start) ? first_within(p, cell, UP_RIGHT)
                                       : cell - back;
}

/* Gives the cell one earlier neighbour as its parent. Its other neighbours are
 * joined to that one through other cells, except where the one up and to the
 * right stands alone. Returns true if that may be so. */
SG_FN bool link_cell(const piece_t *p, uint32_t cell)
{
    const uint32_t start = p->module_start[cell], key = p->key[cell];
    const uint32_t past = past_row_above(p, cell, start);
    const uint32_t last = key - (p->key + past)[-1];
    const uint32_t second = key - (p->key + past)[-2];
    const bool left = (cell > start) & (key - (p->key + cell)[-1] <= 1);
    const bool above = (past > start) & (last <= UP_LEFT);
    p->parent[cell] = (above & !left ? past : cell) - (left | above);
    return above & (last == UP_RIGHT) & (left | (second <= UP_LEFT)) &
           ((second != UP) | (past == start + 1));
}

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

SG_FN void unite(const piece_t *p, uint32_t a, uint32_t b)
{
    for (;;) {
        a = find_root(p, a);
        b = find_root(p, b);
        const uint32_t later = sg_max_u32(a, b);
        if (a == b || sg_shared_cas(&p->parent[later], later,
                                    sg_min_u32(a, b)) == later) {
            return;
        }
    }
}

SG_FN bool is_repeat(const piece_t *p, uint32_t cell)
{
    return cell != p->module_start[cell] && p->key[cell] == p->key[cell - 1];
}

/* True for the first of a cell's repeats, if they pass the threshold. */
SG_FN bool takes_part(const piece_t *p, uint32_t cell)
{
    if (is_repeat(p, cell) || p->args->min_cell_charge == 0) {
        return !is_repeat(p, cell);
    }
    float charge = sg_bits_float(p->charge[cell]);
    while (++cell < p->n_cells && is_repeat(p, cell)) {
        charge += sg_bits_float(p->charge[cell]);
    }
    return charge >= p->args->min_cell_charge;
}

/* Joins the cell to all its earlier neighbours: first the one to its left, then
 * those in the row above. */
SG_FN void join_neighbours(const piece_t *p, uint32_t cell)
{
    if (!takes_part(p, cell)) {
        return;
    }
    const uint32_t start = p->module_start[cell], key = p->key[cell];
    const uint32_t leftwards = key_channel(key, 0) > 0;
    const uint32_t rightwards = key_channel(key, 0) < CCL_KEY_ROW - 1;
    ROLLED
    for (uint32_t up = 0; up <= UP; up += UP) {
        uint32_t other = up ? first_within(p, cell, UP - rightwards) : cell;
        while (other-- > start && key - p->key[other] <= up + leftwards) {
            if (takes_part(p, other)) {
                unite(p, cell, other);
            }
        }
    }
}

/* `link_cell` knows neither of thresholds nor that a row ends at the last
 * possible channel. Where those matter, `strict` has each cell find all its
 * neighbours. One under the threshold stays a tree of its own, with its
 * repeats. `*n_pending` starts as 0. */
SG_FN void grow_trees(sg_ctx_t ctx, const piece_t *p, bool strict,
                      uint32_t *n_pending)
{
    if (strict) {
        ROLLED
        SG_FOR_LANES (ctx, i, 0, p->n_cells) {
            p->parent[i] = i - is_repeat(p, i);
        }
    } else {
        ROLLED
        SG_FOR_LANES (ctx, i, 0, p->n_cells) {
            if (link_cell(p, i)) {
                p->pending[sg_shared_add(n_pending, 1)] = (cell_t)i;
            }
        }
    }
    sg_barrier(ctx);
    const uint32_t count = strict ? p->n_cells : *n_pending;
    SG_FOR_LANES (ctx, k, 0, count) {
        join_neighbours(p, strict ? k : p->pending[k]);
    }
    sg_barrier(ctx);
}

#endif
