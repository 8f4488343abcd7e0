/* Follows seeds through a field. */
#include "sweep.h"

SG_ITEM_KERNEL(follow_bent, search_t, 128, 4)
