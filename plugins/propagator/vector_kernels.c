/* The kernel that most jobs spend their time in. A CPU runs it where there are
 * no packs, as in a build with Clang, so it is made for each instruction set.
 */
#define SG_CPU_VECTORS
#include "actors.h"

TRANSPORT_KERNEL(propagate_uniform, propagate, SG_UNIFORM, 8)
