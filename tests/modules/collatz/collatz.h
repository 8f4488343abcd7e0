#include "../../lib/numbers.h"

typedef struct {
    numbers_const_t numbers;
    numbers_t steps;
    int32_t *state;
    uint32_t iteration;
} collatz_args_t;

SG_KERNEL(advance, collatz_args_t);
