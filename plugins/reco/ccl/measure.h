/* Measuring a cluster. Nearly all are small, on even bins and of ordinary
 * charge, and need no more than their moments. */
#ifndef CCL_MEASURE_H
#define CCL_MEASURE_H

#include "giants.h"

#define NEEDS_CARE 0x80000000u

/* How far a mean square may exceed the variance that is left of it. */
#define MOST_CANCELLATION 256.0f
/* Beyond these, plain sums of charges may overflow or lose digits. */
#define MOST_CHARGE 1e18f
#define LEAST_CHARGE 1e-18f

/* Returns by how much the mean square is too large; it may be NaN. */
SG_FN float quick_profile(const moments_t *m, const ccl_readout_t *readout,
                          uint32_t first, uint32_t axis, profile_t *profile)
{
    const float per_charge = sg_fast_divf(1.0f, m->charge);
    const float low = readout->low[axis], pitch = readout->pitch[axis];
    const float mean = m->linear[axis] * per_charge;
    const float square = m->square[axis] * per_charge;
    const float spread = square - mean * mean;
    const float channel = (float)(int32_t)key_channel(first, axis);
    profile->mean = low + (channel + 0.5f) * pitch + mean * pitch;
    /* Negative charges or rounding may make it negative; 0 is taken. */
    profile->spread = 0.5f * (spread + sg_absf(spread)) * pitch * pitch;
    profile->width =
        (low + sg_mulf((float)(int32_t)(m->high[axis] + 1), pitch)) -
        (low + sg_mulf((float)(int32_t)m->low[axis], pitch));
    return square + mean * mean - MOST_CANCELLATION * (spread + 1.0f / 12);
}

/* Returns false if the moments do not suffice. */
SG_FN bool quick_profiles(const moments_t *m, const ccl_readout_t *readout,
                          uint32_t first, profile_t profiles[2])
{
    const float excess0 = quick_profile(m, readout, first, 0, &profiles[0]);
    const float excess1 = quick_profile(m, readout, first, 1, &profiles[1]);
    return (excess0 < 0) & (excess1 < 0) & (m->charge > LEAST_CHARGE) &
           (m->charge < MOST_CHARGE) & (m->n_rows <= SMALL_CLUSTER) &
           (readout->pitch[0] * readout->pitch[1] > 0) &
           !is_outside(make_key(m->high[0], m->high[1]), readout->last_key);
}

/* Writes the measurement to `row` of `out`. Returns the cluster's number of
 * input rows, plus NEEDS_CARE if it has not been written. */
SG_FN uint32_t measure_quickly(const piece_t *p, uint32_t root,
                               const ccl_table_t *out, uint32_t row)
{
    const uint32_t first = p->key[root], module = module_of(p, p->row[root]);
    const giant_t *giant = giant_at(p, root);
    if (giant) {
        if (row != SG_NONE) {
            write_cluster(p->args, out, row, &p->args->readouts[module],
                          &giant->m, giant->profiles);
        }
        return giant->m.n_rows;
    }
    const moments_t m = sum_cells(p, root);
    const ccl_readout_t readout = p->args->readouts[module];
    profile_t profiles[2];
    if (!quick_profiles(&m, &readout, first, profiles) || row == SG_NONE) {
        return m.n_rows | NEEDS_CARE;
    }
    write_cluster(p->args, out, row, &readout, &m, profiles);
    return m.n_rows;
}

#endif
