#include "../../lib/numbers.h"

enum { NEGATIVE, MISALIGNED };

typedef struct {
    numbers_const_t numbers;
    packs_t packs;
    const double *scale;
    uint32_t *starts;
} pack_args_t;

SG_KERNEL(measure, pack_args_t);
SG_KERNEL(fill_packs, pack_args_t);
