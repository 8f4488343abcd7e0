#include "actors.h"

TRANSPORT_KERNEL(propagate_uniform, propagate, SG_UNIFORM, 8)
TRANSPORT_KERNEL(propagate_mapped, propagate, SG_MAPPED, 6)
GATHER_KERNEL(gather_states, gather)
