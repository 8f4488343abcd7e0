/* Back ends and the devices behind them. */
#ifndef SG_MODULE_BACKEND_H
#define SG_MODULE_BACKEND_H

#include "module/loader.h"

/* Fails unless `name` is "auto" or a back end, built or not. */
sg_status_t backend_known(const char *name, sg_error_t *error);
/* Loads the runtime and counts its devices, or says why there are none. */
sg_status_t backend_load(sg_heap_t *heap, const char *name, module_t *runtime,
                         uint32_t *n_devices, sg_error_t *error);
sg_status_t backend_describe(const module_t *runtime, uint32_t index,
                             sg_device_info_t *info, sg_error_t *error);
/* The back end whose device `index` ranks highest. If that is the CPU although
 * another has such a device, `*passed_over` tells why that one cannot run. */
const char *backend_best(sg_heap_t *heap, uint32_t index,
                         const char **passed_over);

#endif
