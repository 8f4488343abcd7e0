/* A source whose structs end earlier than today's, or later, with rubbish where
 * the host's next fields would be. It shares no struct with the headers. */
#include <sagitta/host.h>

#define RUBBISH ((const void *)&rubbish)
static const uint64_t rubbish = UINT64_MAX;

typedef struct {
    int64_t count, value;
} settings_t;

/* Longer rows, as a later minor version might have. */
static const struct {
    sg_field_t field;
    const void *later;
} fields[] = {{{sizeof *fields, SG_FIELD_ROWS, "rows", "", ""}, RUBBISH},
              {{sizeof *fields, SG_FIELD_I32, "value", "", ""}, RUBBISH}};
static const sg_schema_t schema = {sizeof schema, 2, &fields[0].field};

static const struct {
    uint32_t size, flags;
    const char *name;
    const sg_schema_t *schema;
} ports[] = {{sizeof *ports, 1, "numbers", &schema}};

static const struct {
    uint32_t size, type;
    const char *name;
    uint32_t offset, length;
    const char *fallback, *unit;
    double min, max;
} params[] = {{sizeof *params, 2, "count", 0, 0, "2", "", 0, 9},
              {sizeof *params, 2, "value", 8, 0, "4", "", 0, 9}};

static uint64_t count(const settings_t *settings)
{
    return (uint64_t)settings->count;
}

static sg_event_id_t identify(const settings_t *settings, uint64_t index)
{
    (void)settings;
    return (sg_event_id_t){0, index};
}

static sg_status_t read_event(const settings_t *settings, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    SG_TRY(batch->host->resize(batch, 0, "rows", 1, error));
    *(int32_t *)batch->tables[0]->data[1] =
        (int32_t)settings->value + (int32_t)index;
    return SG_OK;
}

typedef struct {
    uint32_t size;
    const void *unused[8];
    uint64_t (*count)(const settings_t *);
    sg_event_id_t (*identify)(const settings_t *, uint64_t);
    sg_status_t (*read)(const settings_t *, uint64_t, sg_batch_t *,
                        sg_error_t *);
    const void *beyond[2];
} vtable_t;

static const vtable_t vtable = {
    offsetof(vtable_t, beyond), {NULL}, count, identify, read_event,
    {RUBBISH, RUBBISH}};

typedef struct {
    uint16_t abi_major, abi_minor;
    uint32_t size, kind, flags;
    const char *name, *backend, *help;
    const void *vtable, *runtime, *ports, *params, *faults;
    uint32_t n_ports, n_params, n_faults, settings_bytes;
    const void *beyond;
} module_t;

SG_API const module_t sagitta_module;
const module_t sagitta_module = {1,
                                 0,
                                 offsetof(module_t, beyond),
                                 2,
                                 0,
                                 "elderly",
                                 "cpu",
                                 "",
                                 &vtable,
                                 NULL,
                                 ports,
                                 params,
                                 NULL,
                                 1,
                                 2,
                                 0,
                                 sizeof(settings_t),
                                 RUBBISH};
