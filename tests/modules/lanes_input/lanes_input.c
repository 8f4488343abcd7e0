/* Events of pseudo-random numbers for the `lanes` test module. */
#include "../lanes/lanes.h"
#include <sagitta/plugin.h>

typedef struct {
    sg_ints_t sizes;
} settings_t;

static const sg_param_t params[] = {
    SG_INTS(settings_t, sizes, 0, SG_REQUIRED, 0, 1e8, "rows of each event"),
};

static const sg_port_t ports[] = {
    SG_PORT(SG_OUTPUT, "numbers", numbers_schema, "pseudo-random numbers"),
};

static uint64_t count(const void *self)
{
    return ((const settings_t *)self)->sizes.count;
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    const settings_t *settings = self;
    const uint64_t rows = (uint64_t)settings->sizes.items[index];
    SG_TRY(batch->host->resize(batch, 0, "rows", rows, error));
    const numbers_t numbers = numbers_view(batch->tables[0]);
    uint64_t state = index + 1;
    for (uint64_t row = 0; numbers.value && row < rows; row++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        numbers.value[row] = (uint32_t)(state >> 32);
    }
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "lanes_input",
          .help = "Makes events of pseudo-random numbers.",
          SG_VTABLE(.count = count, .read = read_event), SG_PORTS(ports),
          SG_PARAMS(settings_t, params));
