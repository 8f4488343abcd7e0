#define SG_DOUBLE
#include "actors.h"

TRANSPORT_KERNEL(propagate_double, propagate, any_motion(args), 4)
GATHER_KERNEL(gather_states_double, gather)
