/* Shares long tasks, such as tracks, among a launch's lanes. Lanes of a warp
 * wait for one another wherever their tasks part ways. So if the tasks are too
 * few to fill the device, a warp gets fewer, and is done sooner. */
#ifndef RECO_SPREAD_H
#define RECO_SPREAD_H

#include <sagitta/plugin.h>

#define SPREAD_LANES 64u /* of a group */
#define MOST_SPREAD_GROUPS 8192u

typedef struct {
    uint32_t n_groups;
    uint32_t spare_lanes; /* that the tasks may spread over */
} spread_t;

/* For up to `bound` tasks. A large batch is for speed in bulk, and leaves idle
 * lanes to other streams. */
SG_HOST_INLINE spread_t spread_for(const sg_batch_t *batch, uint32_t bound,
                                   uint32_t groups_per_unit)
{
    const sg_device_info_t *device = batch->device;
    const uint32_t spare_groups =
        device->warp_size > 8
            ? device->compute_units * groups_per_unit / batch->n_events
            : 0;
    const spread_t spread = {
        sg_max_u32(
            sg_min_u32(sg_pieces(bound, SPREAD_LANES), MOST_SPREAD_GROUPS),
            spare_groups),
        spare_groups * SPREAD_LANES};
    return spread;
}

/* Of these many lanes, one has a task. */
SG_INLINE uint32_t lanes_per_task(spread_t spread, uint32_t count)
{
    uint32_t lanes = 1;
    while (lanes < SPREAD_LANES / 2 &&
           count <= spread.spare_lanes / (2 * lanes)) {
        lanes *= 2;
    }
    return lanes;
}

/* In a group kernel, takes whole warps through the tasks. `i` is SG_NONE for an
 * idle lane. */
#define FOR_SPREAD(ctx, spread, group, i, count)                               \
    for (uint32_t apart_ = lanes_per_task(spread, count),                      \
                  first_ = (group) * (SPREAD_LANES / apart_), i;               \
         first_ < (count);                                                     \
         first_ += (spread).n_groups * (SPREAD_LANES / apart_))                \
        for (uint32_t lane_ = (ctx).lane; i = first_ + lane_ / apart_,         \
                      i = i < (count) && lane_ % apart_ == 0 ? i : SG_NONE,    \
                      lane_ < SPREAD_LANES;                                    \
             lane_ += (ctx).lanes)

#endif
