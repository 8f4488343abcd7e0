/* A cluster's middle from the charges of its two ends. The cells between them
 * say nothing of it, and only bring their fluctuations into a centre of charge.
 * An end's share of the charge is its share of the track's way. */
#ifndef FIT_ENDS_H
#define FIT_ENDS_H

#include "fit.h"

#define WAY_ERROR 0.02f /* relative */

/* In pitches. */
typedef struct {
    float move; /* from the centre of charge */
    float variance;
} middle_t;

/* The row of `cells` for a row of `clusters`. */
SG_FN uint32_t cell_of(const fit_t *a, uint32_t event, uint32_t member)
{
    return a->cells.rows.offsets[event] +
           a->members.cell[a->members.rows.offsets[event] + member];
}

SG_FN bool has_cells(const fit_t *a, uint32_t event)
{
    return a->sizes.size && a->members.cell && a->cells.value &&
           SG_EVENT_SIZE(a->sizes.rows, event) ==
               SG_EVENT_SIZE(a->measurements.rows, event) &&
           SG_EVENT_SIZE(a->members.rows, event) ==
               SG_EVENT_SIZE(a->cells.rows, event);
}

/* `noise` and `threshold` are shares of the whole charge. */
SG_FN middle_t middle_from_ends(const fit_t *a, uint32_t event, uint32_t row,
                                int axis, float way, float noise,
                                float threshold)
{
    const uint32_t cluster = row - a->measurements.rows.offsets[event] +
                             a->sizes.rows.offsets[event];
    const uint32_t begin = a->sizes.first[cluster];
    const uint32_t end = begin + a->sizes.size[cluster];
    const uint16_t *channels = axis ? a->cells.channel1 : a->cells.channel0;
    uint32_t low = UINT16_MAX, high = 0;
    for (uint32_t i = begin; i < end; i++) {
        low = sg_min_u32(low, channels[cell_of(a, event, i)]);
        high = sg_max_u32(high, channels[cell_of(a, event, i)]);
    }
    /* Sums of the variances, times the side (-1, 0 or 1) to the 0th to 2nd. */
    float centre = 0, lean = 0, sums[3] = {0, 0, 0};
    const float per_charge = sg_fast_divf(1.0f, a->measurements.charge[row]);
    for (uint32_t i = begin; i < end; i++) {
        const uint32_t cell = cell_of(a, event, i), channel = channels[cell];
        const float share = a->cells.value[cell] * per_charge;
        const float side = (float)(channel == high) - (float)(channel == low);
        const float spread = a->readout.spread * share;
        const float variance = spread * spread + noise * noise;
        centre += share * (float)(channel - low);
        lean += share * side;
        sums[0] += variance;
        sums[1] += variance * side;
        sums[2] += variance * side * side;
    }
    const float var_lean = sums[2] - 2 * lean * sums[1] +
                           lean * lean * (sums[0] + WAY_ERROR * WAY_ERROR) +
                           threshold * threshold / 3;
    const middle_t middle = {((float)(high - low) + way * lean) / 2 - centre,
                             way * way * var_lean / 4};
    return middle;
}

#endif
