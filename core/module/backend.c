#include "module/backend.h"

#include "base/message.h"
#include "base/pool.h"

#include <string.h>

/* No device ranks higher, so the search for the best can stop. */
enum { TOP_RANK = 100 };

sg_status_t backend_known(const char *name, sg_error_t *error)
{
    sg_guess_t guess = {.word = name};
    bool known = sg_guess_offer(&guess, "auto");
    for (uint32_t i = 0; i < SG_COUNT(known_backends); i++) {
        known |= sg_guess_offer(&guess, known_backends[i]);
    }
    char file[128];
    (void)snprintf(file, sizeof file, "runtime_%s.so", name);
    if (known || (!strchr(name, '/') && module_exists(file))) {
        return SG_OK;
    }
    return SG_UNKNOWN(&guess, error, SG_ERROR_WORKFLOW, "unknown back end '%s'",
                      name);
}

sg_status_t backend_load(sg_heap_t *heap, const char *name, module_t *runtime,
                         uint32_t *n_devices, sg_error_t *error)
{
    const char *file;
    SG_PRINT(heap, file, "runtime_%s.so", name);
    SG_TRY(module_load(heap, file, runtime, error));
    if (runtime->about.kind != SG_KIND_RUNTIME) {
        return SG_FAIL(error, SG_ERROR_MODULE, "%s is no runtime",
                       runtime->path);
    }
    return runtime->runtime.count(n_devices, error);
}

sg_status_t backend_describe(const module_t *runtime, uint32_t index,
                             sg_device_info_t *info, sg_error_t *error)
{
    *info = (sg_device_info_t){.size = sizeof *info, .index = index};
    SG_TRY(runtime->runtime.describe(index, info, error));
    info->compute_units =
        info->compute_units ? info->compute_units : sg_core_count();
    return SG_OK;
}

const char *backend_best(sg_heap_t *heap, uint32_t index,
                         const char **passed_over)
{
    const char *best = "cpu", *why = NULL;
    uint32_t rank = 0;
    for (uint32_t i = 0; i < SG_COUNT(known_backends) && rank < TOP_RANK; i++) {
        const char *name = known_backends[i];
        module_t runtime;
        sg_device_info_t info;
        sg_error_t reason;
        uint32_t count;
        if (backend_load(heap, name, &runtime, &count, &reason) != SG_OK ||
            index >= count) {
            continue;
        }
        if (backend_describe(&runtime, index, &info, &reason) != SG_OK) {
            why = why ? why : sg_heap_print(heap, "%s: %s", name, reason.text);
        } else if (info.rank > rank) {
            best = name;
            rank = info.rank;
        }
    }
    if (strcmp(best, "cpu") == 0) {
        *passed_over = why;
    }
    return best;
}
