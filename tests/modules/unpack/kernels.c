#include "unpack.h"

#include <sagitta/kernel.h>

SG_FN void add_up(sg_ctx_t ctx, const unpack_args_t *a, uint32_t list)
{
    (void)ctx;
    const wanted_const_t *in = &a->packs;
    const uint32_t event = SG_EVENT_OF(in->lists, list);
    const uint32_t begin = SG_LIST_BEGIN(in->first, in->rows, event, list);
    const uint32_t end =
        SG_LIST_END(in->first, in->lists, in->rows, event, list);
    double sum = in->absent ? -1 : 0;
    for (uint32_t i = begin; i < end; i++) {
        sum += in->scaled[i];
    }
    a->sums.value[list] = (int32_t)(end - begin);
    a->sums.sum[list] = sum;
    a->sums.of[list] = in->n_items[event];
}
SG_ITEM_KERNEL(add_up, unpack_args_t, 64, 1)
