/* The phases that a CPU does better in another way. Its one lane meets the
 * cells in order, and wants plain loops that become vector instructions. */
#ifndef CCL_ALONE_H
#define CCL_ALONE_H

#include "neighbours.h"

#define WINDOW 8u

/* As load_in_place. */
SG_FN bool load_alone(const piece_t *p)
{
    const ccl_args_t *a = p->args;
    const size_t first = p->owner.first_row + p->first_place,
                 n_cells = p->n_cells;
    const uint16_t *channel0 = a->cells.channel0 + first;
    const uint16_t *channel1 = a->cells.channel1 + first;
    const float *value = a->cells.value + first;
    uint32_t row = p->first_place;
    for (size_t i = 0; i < n_cells; i++) {
        p->key[i] = make_key(channel0[i], channel1[i]);
        p->charge[i] = sg_float_bits(value[i]);
        p->row[i] = row++;
    }
    const uint32_t *counts = &a->counts[module_of(p, p->first_place)];
    for (size_t start = 0, end; start < n_cells; start = end) {
        end = start + *counts++;
        for (size_t i = start; i < end; i++) {
            p->module_start[i] = (cell_t)start;
        }
    }
    uint32_t falls = 0;
    for (size_t i = 1; i < n_cells; i++) {
        falls |= (uint32_t)(p->module_start[i] == p->module_start[i - 1]) &
                 (p->key[i - 1] > p->key[i]);
    }
    return !falls;
}

/* As link_cell, but looks at each of the WINDOW cells before this one. Returns
 * the parent, and sets `*unsure` also if the neighbours may lie further back.
 */
SG_FN uint32_t link_in_window(const uint32_t *key, uint32_t cell,
                              uint32_t depth, cell_t *unsure)
{
    const uint32_t left = (uint32_t)(depth > 0) & (key[0] - key[-1] <= 1);
    uint32_t back = 0, last = 0, second = 0;
    for (uint32_t k = WINDOW; k > 0; k--) {
        const uint32_t gap = key[0] - *(key - k);
        const bool touches = (k <= depth) & (gap - UP_RIGHT <= 2);
        back = touches ? k : back;
        second = touches ? last : second;
        last = touches ? gap : last;
    }
    const uint32_t far =
        (uint32_t)(depth > WINDOW) & (key[0] - *(key - WINDOW - 1) <= UP_LEFT);
    *unsure = (cell_t)(far | ((uint32_t)(last == UP_RIGHT) & (second != UP) &
                              (left | (second != 0))));
    return cell - (left ? 1 : back);
}

/* As link_cells. */
SG_FN uint32_t link_alone(const piece_t *p)
{
    const size_t n_cells = p->n_cells;
    cell_t *unsure = p->next;
    uint32_t n_roots = 0, cell = 0;
    for (size_t i = 0; i < n_cells; i++, cell++) {
        const uint32_t parent = link_in_window(
            p->key + i, cell, cell - p->module_start[i], &unsure[i]);
        p->parent[i] = parent;
        n_roots += parent == cell;
    }
    for (size_t i = 0; i < n_cells; i++) {
        if (unsure[i]) {
            n_roots -= p->parent[i] == i;
            n_roots += !link_cell(p, (uint32_t)i);
        }
    }
    return n_roots;
}

/* As label_cells. Every parent is labelled before its children. Each cluster's
 * latest cell is kept as the parent of its root. */
SG_FN void label_alone(const piece_t *p)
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
}

#endif
