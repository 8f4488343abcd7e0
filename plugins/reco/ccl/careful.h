/* Measuring any cluster: on uneven bins, of any size and with any charges. */
#ifndef CCL_CAREFUL_H
#define CCL_CAREFUL_H

#include "moments.h"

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
    SG_ROLLED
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
    SG_ROLLED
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

SG_FN bool check_cells(sg_ctx_t ctx, const piece_t *p, uint32_t root,
                       uint32_t last_key)
{
    bool valid = true;
    uint32_t cell = root;
    do {
        valid &= check_cell(ctx, p, cell, last_key);
        cell = p->next[cell];
    } while (cell);
    return valid;
}

/* Starts afresh, so that the quick way need keep nothing for it. */
SG_FN void measure_carefully(sg_ctx_t ctx, const piece_t *p, uint32_t root,
                             const ccl_table_t *out, uint32_t row)
{
    const ccl_readout_t *readout =
        &p->args->readouts[module_of(p, p->row[root])];
    if (!check_cells(ctx, p, root, readout->last_key) || row == SG_NONE) {
        return;
    }
    moments_t m = sum_cells(p, root);
    m.charge = total_charge(p, root, &m);
    const profile_t profiles[2] = {
        any_profile(p, root, readout->sensor, &m, 0),
        any_profile(p, root, readout->sensor, &m, 1)};
    write_cluster(p->args, out, row, readout, &m, profiles);
}

#endif
