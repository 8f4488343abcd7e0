/* sum_cells for a CPU. A walk along each cluster would end in a branch that
 * cannot be foreseen, so this sweeps over a piece's cells and adds each to its
 * cluster's sums. The terms, their order and thus the bits are the same. */
#ifndef CCL_SUMS_H
#define CCL_SUMS_H

#include "alone.h"
#include "moments.h"

#define BLOCK 16u /* clusters that are measured at once */
#define MOST_CLUSTERS (CCL_ROOM + BLOCK) /* with a spare block */

typedef float floats_t __attribute__((vector_size(16)));
typedef int32_t ints_t __attribute__((vector_size(16)));

typedef union {
    floats_t all;
    float at[4];
} four_t;

/* By cluster. Offsets are in channels from its first cell. */
typedef struct {
    four_t first[MOST_CLUSTERS];   /* its channels 0, 1, 0 and 1 */
    four_t moments[MOST_CLUSTERS]; /* linear, then square, for each axis */
    four_t reach[MOST_CLUSTERS];   /* the highest offsets, the negated lowest */
    float charge[MOST_CLUSTERS];
    uint32_t n_rows[MOST_CLUSTERS], n_repeats[MOST_CLUSTERS];
    uint32_t root[MOST_CLUSTERS];
    uint32_t place[MOST_CLUSTERS]; /* first its size, then where it is listed */
    uint32_t count;
} sweep_t;

SG_FN four_t channels_of(uint32_t key)
{
    const int32_t bits = (int32_t)key;
    const ints_t keys = {bits, bits, bits, bits}, shifts = {0, 16, 0, 16};
    const four_t channels = {
        __builtin_convertvector(keys >> shifts & 0xffff, floats_t)};
    return channels;
}

SG_FN void add_cell(sweep_t *s, size_t c, four_t channels, float charge)
{
    const four_t offset = {channels.all - s->first[c].all};
    const four_t signs = {{1, 1, -1, -1}}, outwards = {offset.all * signs.all};
    const four_t again = {{1, 1, offset.all[2], offset.all[3]}};
    s->moments[c].all += charge * offset.all * again.all;
    s->charge[c] += charge;
    float *reach = s->reach[c].at;
    SG_VECTOR_LOOP
    for (int k = 0; k < 4; k++) {
        reach[k] = sg_maxf(outwards.at[k], reach[k]);
    }
}

/* Leaves each cell's cluster in `bucket`. Parents come before children. */
SG_FN void sum_clusters(const piece_t *p, sweep_t *s)
{
    const size_t n_cells = p->n_cells, room = s->count + BLOCK;
    memset(s->moments, 0, room * sizeof *s->moments);
    memset(s->reach, 0, room * sizeof *s->reach);
    memset(s->charge, 0, room * sizeof *s->charge);
    memset(s->n_rows, 0, room * sizeof *s->n_rows);
    memset(s->n_repeats, 0, room * sizeof *s->n_repeats);
    size_t n_met = 0;
    for (size_t i = 0; i < n_cells; i++) {
        if (i % WORDS_PER_LINE == 0) {
            prefetch_line(p, (uint32_t)i);
        }
        const size_t parent = p->parent[i];
        const four_t channels = channels_of(p->key[i]);
        s->first[n_met] = channels;
        s->root[n_met] = (uint32_t)i;
        p->bucket[i] = (cell_t)n_met;
        const size_t c = p->bucket[i] = p->bucket[parent];
        n_met += parent == i;
        s->n_rows[c]++;
        add_cell(s, c, channels, sg_bits_float(p->charge[i]));
        if (p->key[i] == (p->key - 1)[i] && parent != i) {
            s->n_repeats[c]++;
        }
    }
    for (size_t c = s->count; c < room; c++) {
        s->first[c] = channels_of(0);
        s->root[c] = p->n_cells;
    }
}

SG_FN uint32_t whole(float number)
{
    return (uint32_t)(int32_t)number;
}

SG_FN moments_t moments_of(const sweep_t *s, size_t c)
{
    const float *first = s->first[c].at, *moments = s->moments[c].at;
    const float *reach = s->reach[c].at;
    const moments_t m = {
        s->charge[c],
        {moments[0], moments[1]},
        {moments[2], moments[3]},
        s->n_rows[c],
        s->n_rows[c] - s->n_repeats[c],
        {whole(first[2] - reach[2]), whole(first[3] - reach[3])},
        {whole(first[0] + reach[0]), whole(first[1] + reach[1])}};
    return m;
}

#endif
