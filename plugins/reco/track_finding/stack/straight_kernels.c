/* Follows seeds where there is no field. */
#define STRAIGHT
#include "sweep.h"

SG_ITEM_KERNEL(follow_straight, search_t, 128, 5)
