/* A provider whose one number rises by 1 every `period` events. */
#include "../../lib/numbers.h"

typedef struct {
    int64_t period, version;
    double scale;
} settings_t;

static const sg_param_t params[] = {
    SG_INT(settings_t, period, "3", 1, SG_ANY, "events with one scale"),
    SG_INT(settings_t, version, "1", 1, 2, "of the layout"),
};

static const sg_port_t ports[] = {SCALE_PORT(SG_OUTPUT, 1)};

static const sg_port_t *port(const void *self, uint32_t index)
{
    static const sg_port_t newer = SCALE_PORT(SG_OUTPUT, 2);
    return ((const settings_t *)self)->version == 2 ? &newer : &ports[index];
}

static void idle(SG_UNUSED void *data, SG_UNUSED uint32_t begin,
                 SG_UNUSED uint32_t end)
{
}

static sg_status_t provide(void *self, uint32_t index, const sg_batch_t *batch,
                           sg_conditions_t *conditions, sg_error_t *error)
{
    (void)index;
    (void)error;
    settings_t *settings = self;
    const uint64_t period = (uint64_t)settings->period;
    const sg_event_id_t id = batch->events[0];
    const uint64_t epoch = id.event / period;
    batch->host->parallel_for(batch->host, 1, 1, idle, NULL);
    settings->scale = (double)(epoch + 1);
    conditions->host = &settings->scale;
    conditions->bytes = sizeof settings->scale;
    conditions->first = (sg_event_id_t){id.run, epoch * period};
    conditions->last = (sg_event_id_t){id.run, (epoch + 1) * period - 1};
    return SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .port = port, .provide = provide};

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "scale", .vtable = &vtable,
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
