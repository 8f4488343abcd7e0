/* The `demo_detector` provider: the modules of the built-in barrel's layers. */
#include "detector/sensors.h"

typedef struct {
    sg_reals_t radii;
    double half_length;
} demo_t;

static const sg_param_t params[] = {
    SG_REALS(demo_t, radii, 0, "[32, 72, 116, 172]", "mm", 15, 2000,
             "the radius of each layer"),
    SG_REAL(demo_t, half_length, "500", "mm", 1, 5000,
            "how far the layers reach in z, at least"),
};

static const sg_port_t ports[] = {SG_MODULES_PORT(SG_OUTPUT)};

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const demo_t *demo = setup->settings;
    const settings_t barrel = {.layer_radii = demo->radii,
                               .barrel_half_length =
                                   greater(demo->half_length, 36),
                               .module_size = {(const double[]){16.8, 72}, 2},
                               .tilt = 0.14,
                               .thickness = 0.15,
                               .material = {silicon, SG_COUNT(silicon)},
                               .pitch = {(const double[]){0.05, 0.05625}, 2}};
    SG_TRY(sg_create_modules(self, error));
    builder_t builder = {0};
    sg_status_t status = build_layers(&builder, &barrel, error);
    if (status == SG_OK) {
        status = build_sensors(*self, &builder, &barrel, setup->host, error);
    }
    builder_free(&builder);
    return status;
}

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "demo_detector",
          .help = "A small pixel barrel that needs no file.",
          SG_MODULES_VTABLE(.create = create), SG_PORTS(ports),
          SG_PARAMS(demo_t, params));
