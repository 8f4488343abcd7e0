/* The kernels that most jobs spend their time in, for each instruction set. */
#define SG_CPU_VECTORS
#include "actors.h"

TRANSPORT_KERNEL(propagate_uniform, propagate, SG_UNIFORM, 8)
