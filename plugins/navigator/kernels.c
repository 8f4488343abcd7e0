#include "actors.h"

TRANSPORT_KERNEL(navigate_straight, navigate, SG_STRAIGHT, 10)
TRANSPORT_KERNEL(navigate_uniform, navigate, SG_UNIFORM, 10)
TRANSPORT_KERNEL(navigate_mapped, navigate, SG_MAPPED, 8)
GATHER_KERNEL(gather_crossings, gather)
