/* The kernels of hit_filter, for every back end. Marking, scanning and copying
 * keeps the hits in order, so the output is the same in every run. */
#include "hit_filter.h"

#include <sagitta/kernel.h>

SG_FN bool passes(const filter_args_t *a, uint32_t hit)
{
    return sg_absf(a->hits.z[hit]) <= a->max_z;
}

/* The host knows only the capacity, so rows beyond the size are marked too. */
SG_FN void mark_hits(sg_ctx_t ctx, const filter_args_t *a, uint32_t hit)
{
    (void)ctx;
    a->places[hit] = hit < SG_SIZE(a->hits.rows) && passes(a, hit);
}
SG_ITEM_KERNEL(mark_hits, filter_args_t, 256, 1)

/* If the output is too small, the host grows it and runs the batch again. */
SG_FN void count_events(sg_ctx_t ctx, const filter_args_t *a, uint32_t event)
{
    const uint32_t first = a->places[a->hits.rows.offsets[event]];
    a->kept.rows.offsets[event] = first;
    (void)sg_fits(ctx, a->kept.rows.extent, first);
}
SG_ITEM_KERNEL(count_events, filter_args_t, 64, 1)

SG_FN void copy_hits(sg_ctx_t ctx, const filter_args_t *a, uint32_t hit)
{
    (void)ctx;
    const uint32_t row = a->places[hit];
    if (a->places[hit + 1] > row) {
        const uint32_t event = SG_EVENT_OF(a->hits.rows, hit);
        a->kept.x[row] = a->hits.x[hit];
        a->kept.y[row] = a->hits.y[hit];
        a->kept.z[row] = a->hits.z[hit];
        a->kept.hit[row] = hit - a->hits.rows.offsets[event];
    }
}
SG_ITEM_KERNEL(copy_hits, filter_args_t, 256, 1)
