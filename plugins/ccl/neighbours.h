/* Finding a cell's earlier neighbours among the sorted keys. */
#ifndef CCL_NEIGHBOURS_H
#define CCL_NEIGHBOURS_H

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
    const uint32_t key = p->key[cell];
    const bool far = key - (p->key - 8)[cell] < UP_RIGHT;
    int32_t past = (int32_t)cell;
    SG_UNROLL
    for (int32_t step = 4; step > 0; step /= 2) {
        if (key - (p->key - step)[past] < UP_RIGHT) {
            past -= step;
        }
    }
    return far | (past < (int32_t)start) ? first_within(p, cell, UP_RIGHT)
                                         : (uint32_t)past;
}

SG_FN bool is_repeat(const piece_t *p, uint32_t cell)
{
    return cell != p->module_start[cell] && p->key[cell] == p->key[cell - 1];
}

/* Notes the two trees that a cell joins, if any. `right` is its neighbour up
 * and to the right, and `left` tells if it has one to its left. */
SG_FN void note_bridge(const piece_t *p, uint32_t cell, uint32_t right,
                       bool left)
{
    if (is_repeat(p, cell)) {
        return;
    }
    while (is_repeat(p, right)) {
        right--;
    }
    const uint32_t gap = right > p->module_start[cell]
                             ? p->key[cell] - p->key[right - 1]
                             : SG_NONE;
    if (gap != UP && (left || gap == UP_LEFT)) {
        const uint32_t bridge = sg_shared_add(&p->counters->n_bridges, 1);
        p->bridge_from[bridge] = (cell_t)(left ? cell : right - 1);
        p->bridge_to[bridge] = (cell_t)right;
    }
}

/* Gives the cell one earlier neighbour as its parent, and returns false if it
 * has none. Its other neighbours are joined to that one through other cells,
 * except where the one up and to the right stands alone. */
SG_FN bool link_cell(const piece_t *p, uint32_t cell)
{
    const uint32_t start = p->module_start[cell], key = p->key[cell];
    const uint32_t past = past_row_above(p, cell, start);
    const uint32_t last = key - (p->key + past)[-1];
    const uint32_t second = key - (p->key + past)[-2];
    const bool left = (cell > start) & (key - (p->key + cell)[-1] <= 1);
    const bool above = (past > start) & (last <= UP_LEFT);
    p->parent[cell] = (above & !left ? past : cell) - (left | above);
    if (above & (last == UP_RIGHT) & (left | (second <= UP_LEFT)) &
        ((second != UP) | (past == start + 1))) {
        note_bridge(p, cell, past - 1, left);
    }
    return left | above;
}

#endif
