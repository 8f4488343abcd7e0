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
    return (far | (past < (int32_t)start)) ? first_within(p, cell, UP_RIGHT)
                                           : (uint32_t)past;
}

SG_FN bool is_repeat(const piece_t *p, uint32_t cell)
{
    return cell != p->module_start[cell] && p->key[cell] == p->key[cell - 1];
}

SG_FN void add_bridge(const piece_t *p, uint32_t from, uint32_t to)
{
    const uint32_t bridge = sg_shared_add(&p->counters->n_bridges, 1);
    p->bridge_from[bridge] = (cell_t)from;
    p->bridge_to[bridge] = (cell_t)to;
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
        add_bridge(p, left ? cell : right - 1, right);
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
    p->parent[cell] = ((above & !left) ? past : cell) - (left | above);
    if (above & (last == UP_RIGHT) & (left | (second <= UP_LEFT)) &
        ((second != UP) | (past == start + 1))) {
        note_bridge(p, cell, past - 1, left);
    }
    return left | above;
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

/* The neighbours that take part: the one up and to the right, any other, and
 * whether there is one straight up. A missing one is the cell itself. */
typedef struct {
    uint32_t right, other;
    bool straight;
} neighbours_t;

SG_FN neighbours_t find_neighbours(const piece_t *p, uint32_t cell)
{
    const uint32_t start = p->module_start[cell], key = p->key[cell];
    const uint32_t leftwards = key_channel(key, 0) > 0;
    const uint32_t rightwards = key_channel(key, 0) < CCL_KEY_ROW - 1;
    neighbours_t found = {cell, cell, false};
    SG_ROLLED
    for (uint32_t up = 0; up <= UP; up += UP) {
        uint32_t at = up ? first_within(p, cell, UP - rightwards) : cell;
        while (at-- > start && key - p->key[at] <= up + leftwards) {
            const uint32_t gap = key - p->key[at];
            if (takes_part(p, at)) {
                found.right = gap == UP_RIGHT ? at : found.right;
                found.other = gap == UP_RIGHT ? found.other : at;
                found.straight |= gap == UP;
            }
        }
    }
    return found;
}

/* As link_cell, which knows neither of thresholds nor that a row ends at the
 * last possible channel. A cell under the threshold stays a tree of its own,
 * with its repeats. */
SG_FN bool link_strictly(const piece_t *p, uint32_t cell)
{
    uint32_t parent = cell - is_repeat(p, cell);
    if (takes_part(p, cell)) {
        const neighbours_t found = find_neighbours(p, cell);
        parent = found.other != cell ? found.other : found.right;
        if (found.right != cell && found.other != cell && !found.straight) {
            add_bridge(p, found.other, found.right);
        }
    }
    p->parent[cell] = parent;
    return parent != cell;
}

#endif
