#include "collatz.h"

#include <sagitta/kernel.h>

SG_FN void advance(sg_ctx_t ctx, const collatz_args_t *a, uint32_t row)
{
    if (a->iteration == 0) {
        a->state[row] = a->numbers.value[row];
        a->steps.value[row] = 0;
    }
    const int32_t n = a->state[row];
    if (n > 1) {
        a->state[row] = n % 2 ? 3 * n + 1 : n / 2;
        a->steps.value[row]++;
        sg_again(ctx);
    }
}
SG_ITEM_KERNEL(advance, collatz_args_t, 64, 1)
