/* The `trackml_detector` provider: modules alone, with no geometry. */
#include "by_volume.h"
#include "trackml_modules.h"

typedef struct {
    const char *path;
    sg_ints_t shift_volumes;
    sg_reals_t shift_local0, shift_local1;
} settings_t;

static const sg_param_t params[] = {
    SG_PATH(settings_t, path, SG_REQUIRED, "detectors.csv, plain or gzip"),
    SG_SHIFT_PARAMS(settings_t),
};

static const sg_port_t ports[] = {SG_MODULES_PORT(SG_OUTPUT)};

static sg_status_t check(const void *given, sg_error_t *error)
{
    const settings_t *settings = given;
    return sg_check_by_volume(SG_BY_VOLUME(settings, shift), error);
}

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    sg_modules_builder_t *const builder = *self = calloc(1, sizeof *builder);
    if (!builder) {
        return SG_NO_MEMORY(error);
    }
    SG_TRY(sg_read_trackml_modules(settings->path, builder, error));
    sg_shift_modules(sg_built_modules(builder), SG_BY_VOLUME(settings, shift));
    return SG_OK;
}

static const sg_vtable_t vtable = {.size = sizeof vtable,
                                   .check = check,
                                   .create = create,
                                   .destroy = sg_destroy_modules,
                                   .provide = sg_provide_modules};

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "trackml_detector",
          .help = "Reads the modules of a TrackML detectors.csv.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params));
