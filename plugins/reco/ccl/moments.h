/* The sums over a cluster, and the measurement that follows from them. One lane
 * adds up a cluster's cells, in their sorted order. */
#ifndef CCL_MOMENTS_H
#define CCL_MOMENTS_H

#include "piece.h"

/* Plain sums of this many cells keep the position to 1e-4 channels or so. */
#define SMALL_CLUSTER 96u

/* Weighted by charge, in channels from the cluster's first cell. */
typedef struct {
    float charge, linear[2], square[2];
    uint32_t n_rows, n_cells; /* with and without repeats */
    uint32_t low[2], high[2]; /* the extreme channels */
} moments_t;

/* Along one axis, in mm. */
typedef struct {
    float mean, spread, width;
} profile_t;

/* Also leaves each later cell's rank within the cluster in `start`. Repeats are
 * added one by one, which comes to the same as merging them. */
SG_FN moments_t sum_cells(const piece_t *p, uint32_t root)
{
    const uint32_t first = p->key[root], column = key_channel(first, 0);
    moments_t m = {sg_bits_float(p->charge[root]),  {0, 0},     {0, 0}, 1, 1,
                   {column, key_channel(first, 1)}, {column, 0}};
    uint32_t last = first;
    SG_ROLLED
    for (uint32_t cell = p->next[root]; cell; cell = p->next[cell]) {
        const uint32_t key = p->key[cell];
        const float charge = sg_bits_float(p->charge[cell]);
        SG_UNROLL
        for (uint32_t axis = 0; axis < 2; axis++) {
            const float offset = (float)((int32_t)key_channel(key, axis) -
                                         (int32_t)key_channel(first, axis));
            const float weighted = charge * offset;
            m.linear[axis] += weighted;
            m.square[axis] += weighted * offset;
        }
        m.charge += charge;
        m.low[0] = sg_min_u32(m.low[0], key_channel(key, 0));
        m.high[0] = sg_max_u32(m.high[0], key_channel(key, 0));
        m.n_cells += key != last;
        last = key;
        p->start[cell] = m.n_rows++;
    }
    m.high[1] = key_channel(last, 1);
    return m;
}

SG_FN bool is_outside(uint32_t key, uint32_t last_key)
{
    return (key_channel(key, 0) > key_channel(last_key, 0)) | (key > last_key);
}

/* Reports a cell that no module could have given. */
SG_FN bool check_cell(sg_ctx_t ctx, const piece_t *p, uint32_t cell,
                      uint32_t last_key)
{
    const bool outside = is_outside(p->key[cell], last_key);
    if (outside || !sg_finitef(sg_bits_float(p->charge[cell]))) {
        sg_fault(ctx, p->owner.event, p->row[cell],
                 outside ? CCL_FAULT_CHANNEL : CCL_FAULT_CHARGE);
        return false;
    }
    return true;
}

SG_FN float variance_of(const ccl_args_t *a, const moments_t *m,
                        const profile_t *profiles, uint32_t axis)
{
    const int32_t n_channels = (int32_t)(m->high[axis] - m->low[axis] + 1);
    const float pitch = sg_fast_divf(profiles[axis].width, (float)n_channels);
    const float error = a->centroid_error * pitch;
    const float spread = profiles[axis].spread + pitch * pitch * (1.0f / 12);
    return ((a->centroid_error > 0) & (n_channels > 1)) ? error * error
                                                        : spread;
}

SG_FN float diameter_of(uint32_t strategy, float width0, float width1)
{
    if (strategy == CCL_DIAMETER_DIAGONAL) {
        return sg_fast_sqrtf(width0 * width0 + width1 * width1);
    }
    if (strategy == CCL_DIAMETER_MAXIMUM) {
        return sg_maxf(width0, width1);
    }
    return strategy == CCL_DIAMETER_CHANNEL0 ? width0 : width1;
}

/* A CPU's stretches (blocks.h) write these columns too. */
SG_FN void write_identity(const sg_measurements_t *out, size_t row,
                          const ccl_readout_t *readout, const moments_t *m)
{
    out->geometry_id[row] = readout->geometry_id;
    out->n_cells[row] = m->n_cells;
    out->dimensions[row] = (uint8_t)readout->dimensions;
    out->subspace[row] = (uint8_t)readout->subspace;
    out->charge[row] = m->charge;
}

SG_FN void write_shape(const ccl_args_t *a, const sg_measurements_t *out,
                       size_t row, const ccl_readout_t *readout,
                       const moments_t *m, const profile_t profiles[2])
{
    out->local0[row] = profiles[0].mean + readout->shift[0];
    out->local1[row] = profiles[1].mean + readout->shift[1];
    out->var_local0[row] = variance_of(a, m, profiles, 0);
    out->var_local1[row] = variance_of(a, m, profiles, 1);
    out->diameter[row] =
        diameter_of(a->diameter_strategy, profiles[0].width, profiles[1].width);
}

SG_FN void write_cluster(const ccl_args_t *a, const ccl_table_t *out,
                         size_t row, const ccl_readout_t *readout,
                         const moments_t *m, const profile_t profiles[2])
{
    write_identity(&out->measurements, row, readout, m);
    write_shape(a, &out->measurements, row, readout, m, profiles);
    if (out->shapes.length0) {
        out->shapes.length0[row] = profiles[0].width;
        out->shapes.length1[row] = profiles[1].width;
    }
}

#endif
