/* Follows seeds through a field. */
#include "sweep.h"

SG_GROUP_KERNEL(follow_bent, search_t, char, LINE_LANES, 8)
