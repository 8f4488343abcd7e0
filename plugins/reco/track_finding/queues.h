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

SG_FN void queue_seed(sg_ctx_t ctx, const finding_t *a, seed_t seed)
{
    const uint32_t at = enqueue(ctx, &a->queues->n_seeds, a->seed_room, 1);
    if (at != SG_NONE) {
        a->seeds[at] = seed;
    }
}

#endif
