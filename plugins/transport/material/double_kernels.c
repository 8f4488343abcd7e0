#define SG_DOUBLE
#include "actors.h"

TRANSPORT_KERNEL(scan_material_double, scan, SG_STRAIGHT, 4)
GATHER_KERNEL(gather_material_double, gather)
