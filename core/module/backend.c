#include "module/backend.h"

#include "base/message.h"

#include <string.h>

/* No device ranks higher, so the search for the best can stop. */
enum { TOP_RANK = 100 };

sg_status_t backend_known(const char *name, sg_error_t *error)
{
    sg_guess_t guess = {.word = name};
    sg_guess_offer(&guess, "auto");
    bool known = strcmp(name, "auto") == 0;
    for (uint32_t i = 0; i < SG_COUNT(known_backends); i++) {
        known = known || strcmp(name, known_backends[i]) == 0;
        sg_guess_offer(&guess, known_backends[i]);
    }
    char file[128];
    (void)snprintf(file, sizeof file, "runtime_%s.so", name);
    if (known || (!strchr(name, '/') && module_exists(file))) {
        return SG_OK;
    }
    sg_error_set(error, "unknown back end '%s'", name);
    sg_guess_tell(&guess, error);
    return SG_ERROR_WORKFLOW;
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
    return runtime->runtime.describe(index, info, error);
}

const char *backend_best(sg_heap_t *heap, uint32_t index)
{
    const char *best = "cpu";
    uint32_t rank = 0;
    for (uint32_t i = 0; i < SG_COUNT(known_backends) && rank < TOP_RANK; i++) {
        module_t runtime;
        sg_device_info_t info;
        sg_error_t ignored;
        uint32_t count;
        if (backend_load(heap, known_backends[i], &runtime, &count, &ignored) ==
                SG_OK &&
            index < count &&
            backend_describe(&runtime, index, &info, &ignored) == SG_OK &&
            info.rank > rank) {
            best = known_backends[i];
            rank = info.rank;
        }
    }
    return best;
}
