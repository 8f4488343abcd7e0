/* Follows seeds where there is no field. */
#define STRAIGHT
#include "sweep.h"

SG_GROUP_KERNEL(follow_straight, search_t, char, LINE_LANES, 10)
