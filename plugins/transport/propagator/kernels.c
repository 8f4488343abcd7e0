#include "actors.h"

TRANSPORT_KERNEL(propagate_mapped, propagate, SG_MAPPED, 6)
GATHER_KERNEL(gather_states, gather)
