#ifndef SAGITTA_PROPAGATOR_H
#define SAGITTA_PROPAGATOR_H

#include "transport/args.h"

SG_KERNEL(propagate_uniform, transport_args_t);
SG_KERNEL(propagate_packs, transport_args_t); /* the same, faster on a CPU */
SG_KERNEL(propagate_mapped, transport_args_t);
SG_KERNEL(propagate_double, transport_args_t);
SG_KERNEL(gather_states, transport_args_t);
SG_KERNEL(gather_states_double, transport_args_t);

#endif
