#include "actors.h"

TRANSPORT_KERNEL(navigate_mapped, navigate, SG_MAPPED, 8)
GATHER_KERNEL(gather_crossings, gather)
