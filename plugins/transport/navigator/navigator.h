#ifndef SAGITTA_NAVIGATOR_H
#define SAGITTA_NAVIGATOR_H

#include "transport/args.h"

SG_KERNEL(navigate_straight, transport_args_t);
SG_KERNEL(navigate_uniform, transport_args_t);
SG_KERNEL(navigate_mapped, transport_args_t);
SG_KERNEL(navigate_double, transport_args_t);
SG_KERNEL(gather_crossings, transport_args_t);
SG_KERNEL(gather_crossings_double, transport_args_t);

#endif
