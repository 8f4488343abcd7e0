/* The kernels that most jobs spend their time in, for each instruction set. */
#define SG_CPU_VECTORS
#include "actors.h"

TRANSPORT_KERNEL(navigate_straight, navigate, SG_STRAIGHT, 10)
TRANSPORT_KERNEL(navigate_uniform, navigate, SG_UNIFORM, 10)
