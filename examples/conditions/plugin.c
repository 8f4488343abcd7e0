/* A provider: the beam, which moves during a job as a JSON file says.
 *
 *     [{"from_event": 0, "x": 0, "y": 0}, {"from_event": 2, "x": 3, "y": -4}]
 */
#include <math.h>
#include <sagitta/physics/beam.h>
#include <sagitta/text/buffer.h>
#include <sagitta/text/json_file.h>

typedef struct {
    const char *path;
} settings_t;

static const sg_param_t params[] = {
    SG_PATH(settings_t, path, SG_REQUIRED, "the JSON file, plain or gzip"),
};

static const sg_port_t ports[] = {SG_BEAM_PORT(SG_OUTPUT)};

typedef struct {
    uint64_t from_event;
    sg_beam_t beam;
} period_t;

static bool get_number(json_object *entry, const char *key, double *value)
{
    json_object *found = json_object_object_get(entry, key);
    *value = json_object_get_double(found);
    return isfinite(*value) && (json_object_is_type(found, json_type_int) ||
                                json_object_is_type(found, json_type_double));
}

static sg_status_t read_periods(const char *path, json_object *list,
                                sg_buffer_t *periods, sg_error_t *error)
{
    if (!json_object_is_type(list, json_type_array)) {
        return SG_FAIL(error, SG_ERROR_INPUT, "%s: expected a list", path);
    }
    double least = 0;
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        json_object *entry = json_object_array_get_idx(list, i);
        period_t period = {.beam = {.mass = 0.13957039}};
        double from;
        if (!get_number(entry, "from_event", &from) || from < least ||
            from > 0x1p53 ||
            !get_number(entry, "x", &period.beam.position[0]) ||
            !get_number(entry, "y", &period.beam.position[1])) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "%s: entry %zu: expected the numbers x, y and "
                           "from_event, which is at least %.0f",
                           path, i, least);
        }
        period.from_event = (uint64_t)from;
        least = from + 1;
        SG_TRY(sg_buffer_add(periods, &period, sizeof period, error));
    }
    return SG_OK;
}

/* `self` becomes a buffer of periods. */
static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    if (!(*self = calloc(1, sizeof(sg_buffer_t)))) {
        return SG_NO_MEMORY(error);
    }
    json_object *list;
    SG_TRY(sg_read_json(settings->path, &list, error));
    const sg_status_t status = read_periods(settings->path, list, *self, error);
    json_object_put(list);
    return status;
}

static void destroy(void *self)
{
    free(((sg_buffer_t *)self)->data);
    free(self);
}

/* The host asks again at the first event outside `first` to `last`. */
static sg_status_t provide(void *self, SG_UNUSED uint32_t port,
                           const sg_batch_t *batch, sg_conditions_t *conditions,
                           sg_error_t *error)
{
    const sg_buffer_t *all = self;
    const period_t *periods = SG_BUFFER_ITEMS(*all, period_t);
    const sg_event_id_t id = batch->events[0];
    conditions->last = (sg_event_id_t){id.run, UINT64_MAX};
    for (size_t i = SG_BUFFER_COUNT(*all, period_t); i-- > 0;) {
        if (periods[i].from_event <= id.event) {
            conditions->first = (sg_event_id_t){id.run, periods[i].from_event};
            conditions->host = &periods[i].beam;
            conditions->bytes = sizeof(sg_beam_t);
            return SG_OK;
        }
        conditions->last.event = periods[i].from_event - 1;
    }
    return SG_FAIL(error, SG_ERROR_INPUT, "the file has no beam for it");
}

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "moving_beam", .version = "1.0",
          .help = "States where the beam is, for ranges of events.",
          SG_VTABLE(.create = create, .destroy = destroy, .provide = provide),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
