/* The phases that a CPU does better in another way. Its one lane meets the
 * cells in order, and wants plain loops that become vector instructions. */
#ifndef CCL_ALONE_H
#define CCL_ALONE_H

#include "prefetch.h"

#define FILL_STRIDE 128u

/* Whole strides spare it a branch. The next module overwrites the excess. */
SG_FN void fill_module_starts(const piece_t *p)
{
    const size_t n_cells = p->n_cells;
    const uint32_t *counts = &p->args->counts[module_of(p, p->first_place)];
    for (size_t start = 0, end; start < n_cells; start = end) {
        end = start + *counts++;
        size_t i = start;
        for (; i < end && i + FILL_STRIDE <= n_cells; i += FILL_STRIDE) {
            for (size_t k = 0; k < FILL_STRIDE; k++) {
                p->module_start[i + k] = (cell_t)start;
            }
        }
        for (; i < end; i++) {
            p->module_start[i] = (cell_t)start;
        }
    }
}

/* Fills `row` and `charge` for cells that lie as in the input. */
SG_FN void load_rest(const piece_t *p)
{
    const float *value =
        p->args->cells.value + p->owner.first_row + p->first_place;
    uint32_t row = p->first_place;
    for (size_t i = 0, n_cells = p->n_cells; i < n_cells; i++) {
        p->row[i] = row++;
        p->charge[i] = sg_float_bits(value[i]);
    }
}

/* Fills `key` and `module_start`. Returns whether the cells are in order. */
SG_FN bool load_keys(const piece_t *p)
{
    const ccl_args_t *a = p->args;
    const size_t first = p->owner.first_row + p->first_place,
                 n_cells = p->n_cells;
    const uint16_t *channel0 = a->cells.channel0 + first;
    const uint16_t *channel1 = a->cells.channel1 + first;
    for (size_t i = 0; i < n_cells; i++) {
        p->key[i] = make_key(channel0[i], channel1[i]);
    }
    fill_module_starts(p);
    uint32_t falls = 0;
    for (size_t i = 1; i < n_cells; i++) {
        falls |= (uint32_t)(p->module_start[i] == p->module_start[i - 1]) &
                 (p->key[i - 1] > p->key[i]);
    }
    return !falls;
}

/* As load_in_place. */
SG_FN bool load_alone(const piece_t *p)
{
    load_rest(p);
    return load_keys(p);
}

/* As label_cells. Forwards, every parent is labelled before its children.
 * Backwards, each root's `parent` holds the cluster's earliest cell so far. */
SG_FN void label_alone(const piece_t *p)
{
    const size_t n_cells = p->n_cells;
    size_t n_clusters = 0;
    for (size_t i = 0; i < n_cells; i++) {
        if (i % CELLS_PER_LINE == 0) {
            prefetch_cells(p, i);
            prefetch_members(p, i);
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
