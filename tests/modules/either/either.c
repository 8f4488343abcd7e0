/* A sink whose `map` leaves `strength` and `angle` without effect. */
#include <sagitta/given.h>
#include <sagitta/plugin.h>

typedef struct {
    const char *map;
    double strength, angle;
} settings_t;

static const sg_param_t params[] = {
    SG_TEXT(settings_t, map, SG_UNSET, "unused"),
    SG_REAL(settings_t, strength, "2", "", 0, 9, "unused"),
    SG_REAL(settings_t, angle, SG_UNSET, "", 1, 9, "unused"),
};

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const sg_host_t *host = setup->host;
    const settings_t *settings = setup->settings;
    (void)self;
    host->report_number(host, "layer", sg_given(host, "strength"));
    return settings->map ? sg_overrules(host, "map", "angle|strength",
                                        "the map says all", error)
                         : SG_OK;
}

static sg_status_t take(void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)self;
    (void)batch;
    (void)error;
    return SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .create = create, .write = take};

SG_MODULE(.kind = SG_KIND_SINK, .name = "either", .vtable = &vtable,
          SG_PARAMS(settings_t, params));
