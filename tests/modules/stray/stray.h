#include "../../lib/numbers.h"

typedef struct {
    numbers_const_t numbers;
    numbers_t copies;
    int32_t *nowhere;
} stray_args_t;

SG_KERNEL(copy_number, stray_args_t);
