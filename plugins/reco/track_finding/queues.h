/* The queues between the kernels of a pass, and the bound on an event's work.
 */
#ifndef FINDING_QUEUES_H
#define FINDING_QUEUES_H

#include "grid.h"

/* Books some work, and refuses the event once it has had too much. */
SG_FN void book_work(sg_ctx_t ctx, const finding_t *a, uint32_t event,
                     uint32_t work)
{
    if (work && sg_atomic_add64(&a->events[event].work, work) + work >
                    a->cuts.max_work) {
        sg_fault(ctx, event, SG_NONE, FAULT_TOO_DENSE);
    }
}

/* The first of `count` new places in a queue, or SG_NONE if it is full. */
SG_FN uint32_t enqueue(sg_ctx_t ctx, uint32_t *length, sg_extent_t room,
                       uint32_t count)
{
    const uint32_t first = sg_atomic_add(length, count);
    return sg_fits(ctx, room, (uint64_t)first + count) ? first : SG_NONE;
}

/* The same for all lanes of a warp at once. A queue's length takes one atomic
 * at a time, which would set the pace. */
SG_FN uint32_t enqueue_together(sg_ctx_t ctx, uint32_t *length,
                                sg_extent_t room, uint32_t count)
{
    uint32_t total;
    const uint32_t before = sg_warp_scan(ctx, count, &total);
    const uint32_t first = sg_warp_read(ctx,
                                        total && sg_warp_lane(ctx) == 0
                                            ? enqueue(ctx, length, room, total)
                                            : SG_NONE,
                                        0);
    return first == SG_NONE ? SG_NONE : first + before;
}

/* In a kernel of `n_groups` groups of QUEUE_LANES, shares a queue's items among
 * whole warps, so `i` may pass `count`. */
#define FOR_QUEUE(ctx, a, group, i, count)                                     \
    for (uint32_t first_ = (group)*QUEUE_LANES; first_ < (count);              \
         first_ += (a)->n_groups * QUEUE_LANES)                                \
        SG_FOR_LANES (ctx, i, first_, first_ + QUEUE_LANES)

SG_FN void queue_seed(sg_ctx_t ctx, const finding_t *a, seed_t seed)
{
    const uint32_t at = enqueue(ctx, &a->queues->n_seeds, a->seed_room, 1);
    if (at != SG_NONE) {
        a->seeds[at] = seed;
    }
}

#endif
