/* The measurement of one cluster. One lane adds up its cells, in their sorted
 * order. */
#ifndef CCL_MEASURE_H
#define CCL_MEASURE_H

#include "piece.h"

/* Plain sums of this many cells keep the position to 1e-5 channels or so. */
#define SMALL_CLUSTER 96u
/* How far a mean square may exceed the variance that is left of it. */
#define MOST_CANCELLATION 256.0f
/* Beyond these, quick sums of charges may overflow or lose digits. */
#define MOST_CHARGE 1e18f
#define LEAST_CHARGE 1e-18f

/* Weighted sums over a cluster, in channels from its first cell. */
typedef struct {
    float charge, linear[2], square[2];
    uint32_t n_rows, n_cells; /* with and without repeats */
    uint32_t low[2], high[2]; /* its extreme channels */
} moments_t;

/* Also leaves each later cell's rank within the cluster in `start`. Repeats are
 * added one by one, which comes to the same as merging them. */
SG_FN moments_t sum_cells(const piece_t *p, uint32_t root)
{
    const uint32_t first = p->key[root], column = key_channel(first, 0);
    moments_t m = {sg_bits_float(p->charge[root]),  {0, 0},     {0, 0}, 1, 1,
                   {column, key_channel(first, 1)}, {column, 0}};
    uint32_t last = first;
    ROLLED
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

/* Along one axis, in mm. */
typedef struct {
    float mean, spread, width;
} profile_t;

/* For even bins, from the moments. Returns false if they do not suffice. */
SG_FN bool quick_profile(const moments_t *m, const ccl_readout_t *readout,
                         uint32_t first, uint32_t axis, profile_t *profile)
{
    const float per_charge = sg_fast_divf(1.0f, m->charge),
                pitch = readout->pitch[axis];
    const float mean = m->linear[axis] * per_charge;
    const float square = m->square[axis] * per_charge;
    const float spread = sg_maxf(square - mean * mean, 0.0f);
    const float low = readout->low[axis];
    profile->mean =
        low + ((float)key_channel(first, axis) + 0.5f) * pitch + mean * pitch;
    profile->spread = spread * pitch * pitch;
    profile->width = (low + sg_mulf((float)(m->high[axis] + 1), pitch)) -
                     (low + sg_mulf((float)m->low[axis], pitch));
    return (pitch != 0) & (sg_absf(m->charge) + sg_absf(mean) < MOST_CHARGE) &
           (sg_absf(m->charge) > LEAST_CHARGE) &
           (sg_absf(square) < MOST_CANCELLATION * (spread + 1.0f / 12));
}

/* Kahan's sum, whose error does not grow with the number of terms. */
typedef struct {
    float sum, excess;
} kahan_t;

SG_FN void kahan_add(kahan_t *k, float term)
{
    const float corrected = term - k->excess, sum = k->sum + corrected;
    k->excess = (sum - k->sum) - corrected;
    k->sum = sum;
}

/* For any bins, size and charges: a pass for the mean, then one about it. A
 * cell weighs its share of `total`, or 1 if that is 0. */
SG_FN profile_t careful_profile(const piece_t *p, uint32_t root,
                                const float *edges, uint32_t axis, float total)
{
    profile_t profile = {edges[key_channel(p->key[root], axis)], 0, 0};
    ROLLED
    for (uint32_t pass = 0; pass < 2; pass++) {
        kahan_t weights = {0, 0}, linear = {0, 0}, square = {0, 0};
        uint32_t cell = root;
        do {
            const uint32_t channel = key_channel(p->key[cell], axis);
            const float offset =
                0.5f * (edges[channel] + edges[channel + 1]) - profile.mean;
            const float weight =
                total != 0 ? sg_bits_float(p->charge[cell]) / total : 1.0f;
            kahan_add(&weights, weight);
            kahan_add(&linear, weight * offset);
            kahan_add(&square, weight * offset * offset);
            cell = p->next[cell];
        } while (cell);
        const float shift = linear.sum / weights.sum;
        profile.mean += shift;
        profile.spread = square.sum / weights.sum - shift * shift;
    }
    return profile;
}

SG_FN float total_charge(const piece_t *p, uint32_t cell, const moments_t *m)
{
    if (m->n_rows <= SMALL_CLUSTER || !sg_finitef(m->charge)) {
        return m->charge;
    }
    kahan_t charge = {0, 0};
    do {
        kahan_add(&charge, sg_bits_float(p->charge[cell]));
        cell = p->next[cell];
    } while (cell);
    return charge.sum;
}

/* Where the charges give no finite centre, as when they add up to 0, all cells
 * weigh the same. */
SG_FN profile_t any_profile(const piece_t *p, uint32_t root, uint32_t sensor,
                            const moments_t *m, uint32_t axis)
{
    const sg_modules_t *detector = p->args->detector;
    const float *edges =
        sg_edges(detector) + sg_sensors(detector)[sensor].axes[axis].first_edge;
    profile_t profile;
    ROLLED
    for (uint32_t attempt = 0; attempt < 2; attempt++) {
        profile = careful_profile(p, root, edges, axis,
                                  attempt == 0 ? m->charge : 0.0f);
        if (sg_finitef(profile.mean + profile.spread)) {
            break;
        }
    }
    profile.spread = sg_maxf(profile.spread, 0.0f);
    profile.width = edges[m->high[axis] + 1] - edges[m->low[axis]];
    return profile;
}

SG_FN bool is_outside(uint32_t key, uint32_t last_key)
{
    return (key_channel(key, 0) > key_channel(last_key, 0)) | (key > last_key);
}

/* Reports the cells that no module could have given. */
SG_FN bool check_cells(sg_ctx_t ctx, const piece_t *p, uint32_t root,
                       uint32_t last_key)
{
    bool valid = true;
    uint32_t cell = root;
    do {
        const bool outside = is_outside(p->key[cell], last_key);
        if (outside || !sg_finitef(sg_bits_float(p->charge[cell]))) {
            sg_fault(ctx, p->owner.event, p->row[cell],
                     outside ? CCL_FAULT_CHANNEL : CCL_FAULT_CHARGE);
            valid = false;
        }
        cell = p->next[cell];
    } while (cell);
    return valid;
}

SG_FN float variance_of(const moments_t *m, const profile_t *profiles,
                        uint32_t axis)
{
    const float pitch = sg_fast_divf(profiles[axis].width,
                                     (float)(m->high[axis] - m->low[axis] + 1));
    return profiles[axis].spread + pitch * pitch * (1.0f / 12);
}

SG_FN float diameter_of(uint32_t strategy, float width0, float width1)
{
    if (strategy == CCL_DIAMETER_DIAGONAL) {
        return sg_sqrtf(width0 * width0 + width1 * width1);
    }
    if (strategy == CCL_DIAMETER_MAXIMUM) {
        return sg_maxf(width0, width1);
    }
    return strategy == CCL_DIAMETER_CHANNEL0 ? width0 : width1;
}

/* Writes the measurement to `row` of `out`, unless that is SG_NONE. Returns the
 * cluster's number of input rows. */
SG_FN uint32_t measure_cluster(sg_ctx_t ctx, const piece_t *p, uint32_t root,
                               const sg_measurements_t *out, uint32_t row)
{
    const ccl_args_t *a = p->args;
    const uint32_t first = p->key[root], module = module_of(p, p->row[root]);
    moments_t m = sum_cells(p, root);
    const ccl_readout_t readout = a->readouts[module];

    profile_t profiles[2];
    bool quick = (m.n_rows <= SMALL_CLUSTER) &
                 !is_outside(make_key(m.high[0], m.high[1]), readout.last_key);
    quick &= quick_profile(&m, &readout, first, 0, &profiles[0]);
    quick &= quick_profile(&m, &readout, first, 1, &profiles[1]);
    if (!quick && check_cells(ctx, p, root, readout.last_key)) {
        m.charge = total_charge(p, root, &m);
        profiles[0] = any_profile(p, root, readout.sensor, &m, 0);
        profiles[1] = any_profile(p, root, readout.sensor, &m, 1);
    }

    if (row != SG_NONE) {
        out->geometry_id[row] = readout.geometry_id;
        out->local0[row] = profiles[0].mean + readout.shift[0];
        out->local1[row] = profiles[1].mean + readout.shift[1];
        out->var_local0[row] = variance_of(&m, profiles, 0);
        out->var_local1[row] = variance_of(&m, profiles, 1);
        out->n_cells[row] = m.n_cells;
        out->dimensions[row] = (uint8_t)readout.dimensions;
        out->subspace[row] = (uint8_t)readout.subspace;
        out->diameter[row] = diameter_of(a->diameter_strategy,
                                         profiles[0].width, profiles[1].width);
        out->charge[row] = m.charge;
    }
    return m.n_rows;
}

#endif
