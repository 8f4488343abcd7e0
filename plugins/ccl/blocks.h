/* measure_quickly for a CPU: it sums a block of clusters one by one, then turns
 * the sums into measurements with vector instructions. */
#ifndef CCL_BLOCKS_H
#define CCL_BLOCKS_H

#include "measure.h"

#define BLOCK 16u

typedef struct {
    float charge[BLOCK], linear[2][BLOCK], square[2][BLOCK];
    uint32_t n_rows[BLOCK], first[BLOCK], low0[BLOCK], high[2][BLOCK];
    float low[2][BLOCK], pitch[2][BLOCK], shift[2][BLOCK];
    uint32_t last_key[BLOCK];
} block_t;

SG_FN void put_in_block(block_t *b, size_t k, uint32_t first,
                        const moments_t *m, const ccl_readout_t *readout)
{
    b->charge[k] = m->charge;
    b->n_rows[k] = m->n_rows;
    b->first[k] = first;
    b->low0[k] = m->low[0];
    b->last_key[k] = readout->last_key;
    for (size_t axis = 0; axis < 2; axis++) {
        b->linear[axis][k] = m->linear[axis];
        b->square[axis][k] = m->square[axis];
        b->high[axis][k] = m->high[axis];
        b->low[axis][k] = readout->low[axis];
        b->pitch[axis][k] = readout->pitch[axis];
        b->shift[axis][k] = readout->shift[axis];
    }
}

SG_FN void take_from_block(const block_t *b, size_t k, moments_t *m,
                           ccl_readout_t *readout)
{
    m->charge = b->charge[k];
    m->n_rows = b->n_rows[k];
    m->low[0] = b->low0[k];
    m->low[1] = key_channel(b->first[k], 1);
    readout->last_key = b->last_key[k];
    for (size_t axis = 0; axis < 2; axis++) {
        m->linear[axis] = b->linear[axis][k];
        m->square[axis] = b->square[axis][k];
        m->high[axis] = b->high[axis][k];
        readout->low[axis] = b->low[axis][k];
        readout->pitch[axis] = b->pitch[axis][k];
        readout->shift[axis] = b->shift[axis][k];
    }
}

/* Works in columns of its own, which the compiler knows not to overlap. */
SG_FN void write_block(const ccl_args_t *a, block_t *b,
                       const sg_measurements_t *out, size_t row)
{
    float columns[5][BLOCK];
    sg_measurements_t own;
    own.local0 = columns[0];
    own.local1 = columns[1];
    own.var_local0 = columns[2];
    own.var_local1 = columns[3];
    own.diameter = columns[4];
    for (size_t k = 0; k < BLOCK; k++) {
        moments_t m;
        ccl_readout_t readout;
        profile_t profiles[2];
        take_from_block(b, k, &m, &readout);
        b->n_rows[k] |= quick_profiles(&m, &readout, b->first[k], profiles)
                            ? 0
                            : NEEDS_CARE;
        write_shape(a, &own, k, &readout, &m, profiles);
    }
    memcpy(out->local0 + row, own.local0, sizeof columns[0]);
    memcpy(out->local1 + row, own.local1, sizeof columns[0]);
    memcpy(out->var_local0 + row, own.var_local0, sizeof columns[0]);
    memcpy(out->var_local1 + row, own.var_local1, sizeof columns[0]);
    memcpy(out->diameter + row, own.diameter, sizeof columns[0]);
}

/* Leaves in `b->n_rows` what measure_quickly returns for each of the roots. */
SG_FN void measure_block(const piece_t *p, const cell_t *roots, block_t *b,
                         const sg_measurements_t *out, size_t row)
{
    for (size_t k = 0; k < BLOCK; k++) {
        const ccl_readout_t *readout =
            &p->args->readouts[module_of(p, p->row[roots[k]])];
        const moments_t m = sum_cells(p, roots[k]);
        put_in_block(b, k, p->key[roots[k]], &m, readout);
        write_identity(out, row + k, readout, &m);
    }
    write_block(p->args, b, out, row);
}

#endif
