#include "stray.h"

#include <sagitta/kernel.h>

SG_FN void copy_number(sg_ctx_t ctx, const stray_args_t *a, uint32_t row)
{
    (void)ctx;
    const int32_t n = a->numbers.value[row];
    (n < 0 ? a->nowhere : a->copies.value)[row] = n;
}
SG_ITEM_KERNEL(copy_number, stray_args_t, 64, 1)
