/* Gives the cpu back end a device 1 with memory of its own, so that the host
 * treats it as a GPU: it copies collections and conditions there and back, and
 * enqueues several steps before it waits. */
#ifndef SAGITTA_TESTS_TWIN_H
#define SAGITTA_TESTS_TWIN_H

#include "saboteur.h"

static sg_runtime_t lone_runtime, twin_runtime;

static sg_status_t twin_count(uint32_t *n_devices, SG_UNUSED sg_error_t *error)
{
    *n_devices = 2;
    return SG_OK;
}

static sg_status_t twin_describe(uint32_t index, sg_device_info_t *info,
                                 sg_error_t *error)
{
    SG_TRY(lone_runtime.describe(index, info, error));
    if (index == 1) {
        memcpy(info->memory_space, "twin", sizeof "twin");
    }
    return SG_OK;
}

static bool add_twin(void)
{
    sg_module_t *const module = open_for_change("runtime_cpu");
    if (module) {
        twin_runtime = lone_runtime = *module->runtime;
        twin_runtime.count = twin_count;
        twin_runtime.describe = twin_describe;
        module->runtime = &twin_runtime;
    }
    return module;
}

#endif
