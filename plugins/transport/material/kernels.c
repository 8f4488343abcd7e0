#define SG_CPU_VECTORS
#include "actors.h"

TRANSPORT_KERNEL(scan_material, scan, SG_STRAIGHT, 8)
GATHER_KERNEL(gather_material, gather)
