/* A module of the next major version, of which only the version can be read. */
#include <sagitta/base.h>

SG_API const uint16_t sagitta_module[2];
const uint16_t sagitta_module[2] = {SG_ABI_MAJOR + 1, 3};
