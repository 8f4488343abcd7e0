/* The kernel that most jobs spend their time in. A CPU runs it where there are
 * no packs, so only a build with Clang needs it for each instruction set. */
#ifdef __clang__
#define SG_CPU_VECTORS
#endif
#include "actors.h"

TRANSPORT_KERNEL(propagate_uniform, propagate, SG_UNIFORM, 8)
