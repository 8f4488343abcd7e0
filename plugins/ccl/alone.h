/* The phases that a CPU does better in another way. Its one lane meets the
 * cells in order, and wants plain loops that become vector instructions. */
#ifndef CCL_ALONE_H
#define CCL_ALONE_H

#include "neighbours.h"

#define WINDOW 8u
#define RUN (sizeof(uint64_t) / sizeof(cell_t))
#define WORDS_PER_LINE 16u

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

SG_FN bool are_zeros(const cell_t flags[RUN])
{
    uint64_t word;
    memcpy(&word, flags, sizeof word);
    return word == 0;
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
        while (i + RUN < n_cells && are_zeros(&unsure[i])) {
            i += RUN;
        }
        if (unsure[i]) {
            n_roots -= p->parent[i] == i;
            n_roots += !link_cell(p, (uint32_t)i);
        }
    }
    return n_roots;
}

/* Fetches a line of this piece's lists of cells, and one of the next piece's
 * cells, while there is other work to do. */
SG_FN void prefetch_line(const piece_t *p, uint32_t cell)
{
    const ccl_args_t *a = p->args;
    const uint32_t row = p->owner.first_row + p->first_place + cell;
    const uint32_t ahead =
        sg_min_u32(row + p->n_cells, SG_CAPACITY(a->cells.rows) - 1);
    if (a->clusters.cell) {
        sg_prefetch(&a->clusters.measurement[row]);
        sg_prefetch(&a->clusters.cell[row]);
    }
    sg_prefetch(&a->cells.channel0[ahead]);
    sg_prefetch(&a->cells.channel1[ahead]);
    sg_prefetch(&a->cells.value[ahead]);
}

/* As label_cells. Forwards, every parent is labelled before its children.
 * Backwards, each root's `parent` holds the cluster's earliest cell so far. */
SG_FN void label_alone(const piece_t *p)
{
    const size_t n_cells = p->n_cells;
    size_t n_clusters = 0;
    for (size_t i = 0; i < n_cells; i++) {
        if (i % WORDS_PER_LINE == 0) {
            prefetch_line(p, (uint32_t)i);
        }
        const size_t parent = p->parent[i];
        p->parent[i] = 0;
        p->bucket[i] = (cell_t)i;
        p->bucket[i] = p->bucket[parent];
        p->roots[n_clusters] = (cell_t)i;
        n_clusters += parent == i;
    }
    for (size_t i = n_cells; i-- > 0;) {
        uint32_t *earliest = &p->parent[p->bucket[i]];
        p->next[i] = (cell_t)*earliest;
        *earliest = (uint32_t)i;
    }
}

#endif
