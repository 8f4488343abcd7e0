#include "pack.h"

#include <sagitta/kernel.h>

SG_FN void measure(sg_ctx_t ctx, const pack_args_t *a, uint32_t row)
{
    const int32_t value =
        row < SG_SIZE(a->numbers.rows) ? a->numbers.value[row] : 0;
    a->starts[row] = value < 0 ? 0 : (uint32_t)value;
    if (value < 0) {
        const uint32_t event = SG_EVENT_OF(a->numbers.rows, row);
        sg_fault(ctx, event, row - a->numbers.rows.offsets[event], NEGATIVE);
    }
    if (((uintptr_t)a->packs.scaled | (uintptr_t)a->packs.parity |
         (uintptr_t)a->packs.first | (uintptr_t)a->scale) %
        SG_ALIGNMENT) {
        sg_fault(ctx, 0, SG_NONE, MISALIGNED);
    }
}
SG_ITEM_KERNEL(measure, pack_args_t, 64, 1)

typedef struct {
    uint32_t unused;
} shared_t;

/* One group fills both blocks and the scalar of one event. */
SG_FN void fill_packs(sg_ctx_t ctx, const pack_args_t *a, shared_t *shared,
                      uint32_t event)
{
    (void)shared;
    const packs_t *out = &a->packs;
    const uint32_t begin = a->numbers.rows.offsets[event];
    const uint32_t end = a->numbers.rows.offsets[event + 1];
    if (ctx.lane == 0) {
        if (event == 0) {
            out->rows.offsets[0] = out->lists.offsets[0] = 0;
        }
        out->rows.offsets[event + 1] = a->starts[end];
        out->lists.offsets[event + 1] = end;
        out->n_items[event] = a->starts[end] - a->starts[begin];
    }
    if (!sg_fits(ctx, out->rows.extent, a->starts[end])) {
        return;
    }
    SG_FOR_LANES (ctx, row, begin, end) {
        const uint32_t first = a->starts[row],
                       length = a->starts[row + 1] - first;
        out->first[row] = first - a->starts[begin];
        for (uint32_t i = 0; i < length; i++) {
            out->scaled[first + i] = i * (a->scale ? *a->scale : 1);
            out->parity[first + i] = length % 2;
        }
    }
}
SG_GROUP_KERNEL(fill_packs, pack_args_t, shared_t, 64, 1)
