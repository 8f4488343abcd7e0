/* The `trackml_detector` provider: modules alone, with no geometry. */
#include "detector/sensors.h"
#include "sensors/by_volume.h"

static const sg_param_t params[] = {
    SG_PATH(settings_t, path, SG_REQUIRED, "detectors.csv, plain or gzip"),
    SG_SHIFT_PARAMS(settings_t),
};

static const sg_port_t ports[] = {SG_MODULES_PORT(SG_OUTPUT)};

static sg_status_t check(const void *settings, sg_error_t *error)
{
    return check_sensors(settings, error);
}

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    settings_t list = *(const settings_t *)setup->settings;
    list.material = (sg_reals_t){silicon, SG_COUNT(silicon)};
    list.pitch = (sg_reals_t){(const double[]){0, 0}, 2};
    SG_TRY(sg_create_modules(self, error));
    builder_t builder = {.modules_only = true};
    sg_status_t status = read_surface_list(&builder, &list, error);
    if (status == SG_OK) {
        status = build_sensors(*self, &builder, &list, setup->host, error);
    }
    builder_free(&builder);
    SG_TRY(status);
    const sg_modules_t *modules = sg_built_modules(*self);
    sg_volume_set_t volumes = {{0}};
    for (uint32_t i = 0; i < modules->n_sensors; i++) {
        volumes.has[sg_volume_of(sg_sensors(modules)[i].key)] = true;
    }
    return sg_check_volumes(setup->host, "path", "shift_volumes",
                            list.shift_volumes, &volumes, error);
}

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "trackml_detector",
          .help = "Reads the modules of a TrackML detectors.csv.",
          SG_MODULES_VTABLE(.check = check, .create = create), SG_PORTS(ports),
          SG_PARAMS(settings_t, params));
