/* Puts the seeds of a GPU in the order in which they are followed. */
#include "windows.h"

#define LENGTHS 32u

typedef struct {
    uint32_t counts[LENGTHS];
    uint16_t lengths[ORDERED], places[ORDERED];
} lengths_t;

/* How many planes lie between a seed and the event's innermost hits. */
SG_FN uint32_t length_of(const search_t *a, const origin_t *origin)
{
    const spot_t *first = &a->spots[origin->hits[0]],
                 *last = &a->spots[origin->hits[2]];
    const float r = sg_root(radius2(a, last->x, last->y));
    const float inner =
        sg_root(sg_bits_float(~a->events[origin->event].nearness));
    const float rise =
        sg_max(r - sg_root(radius2(a, first->x, first->y)), 1e-3f);
    const float z = last->z - (last->z - first->z) * sg_div(r - inner, rise);
    uint32_t low = 0;
    for (uint32_t count = a->model.n_planes; count > 1;) {
        const uint32_t half = count / 2;
        low += a->stations[low + half].z <= z ? half : 0;
        count -= half;
    }
    const uint32_t plane = plane_of(a, last);
    return sg_min_u32(plane > low ? plane - low : low - plane, LENGTHS - 1);
}

/* A warp takes as long as its longest track, so like ones go together. */
SG_FN void order_lines(sg_ctx_t ctx, const search_t *a, lengths_t *s,
                       uint32_t group)
{
    const uint32_t count = *a->n_candidates, first = group * ORDERED;
    if (first >= count || !SG_GPU) {
        return;
    }
    const uint32_t n = sg_min_u32(count - first, ORDERED);
    SG_FOR_LANES (ctx, i, 0, LENGTHS) {
        s->counts[i] = 0;
    }
    sg_barrier(ctx);
    SG_FOR_LANES (ctx, i, 0, n) {
        const uint32_t length =
            a->model.has_collisions ? length_of(a, &a->origins[first + i]) : 0;
        s->lengths[i] = (uint16_t)length;
        s->places[i] = (uint16_t)sg_shared_add(&s->counts[length], 1);
    }
    sg_barrier(ctx);
    SG_FOR_LANES (ctx, i, 0, n) {
        uint32_t place = s->places[i];
        for (uint32_t longer = s->lengths[i] + 1u; longer < LENGTHS; longer++) {
            place += s->counts[longer];
        }
        a->order[first + place] = first + i;
    }
}
SG_GROUP_KERNEL(order_lines, search_t, lengths_t, 256, 4)
