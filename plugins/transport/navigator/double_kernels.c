#define SG_DOUBLE
#include "actors.h"

TRANSPORT_KERNEL(navigate_double, navigate, any_motion(args), 4)
GATHER_KERNEL(gather_crossings_double, gather)
