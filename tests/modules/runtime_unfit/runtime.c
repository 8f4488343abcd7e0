/* A runtime with one card, which its kernels do not fit. */
#include <sagitta/plugin.h>
#include <sagitta/runtime.h>
#include <string.h>

static sg_runtime_t runtime;

static sg_status_t count(uint32_t *n_devices, SG_UNUSED sg_error_t *error)
{
    *n_devices = 1;
    return SG_OK;
}

static sg_status_t describe(SG_UNUSED uint32_t index,
                            SG_UNUSED sg_device_info_t *info, sg_error_t *error)
{
    return SG_FAIL(error, SG_ERROR_DEVICE, "the card is too old");
}

/* The other slots must be set, but are never called. */
__attribute__((constructor)) static void fill_slots(void)
{
    memset(&runtime, 1, sizeof runtime);
    runtime.size = sizeof runtime;
    runtime.count = count;
    runtime.describe = describe;
}

SG_MODULE(.kind = SG_KIND_RUNTIME, .name = "runtime",
          .help = "Has a card that it cannot use.", .runtime = &runtime);
