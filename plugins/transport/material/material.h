#ifndef SAGITTA_MATERIAL_H
#define SAGITTA_MATERIAL_H

#include "transport/args.h"

SG_KERNEL(scan_material, transport_args_t);
SG_KERNEL(scan_material_double, transport_args_t);
SG_KERNEL(gather_material, transport_args_t);
SG_KERNEL(gather_material_double, transport_args_t);

#endif
