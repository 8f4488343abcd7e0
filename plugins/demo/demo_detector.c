/* A pixel barrel: layers of tilted staves that overlap, each a row of modules.
 */
#include "readers/modules_builder.h"

#include <sagitta/math.h>

#define VOLUME 1
#define HALF_WIDTH 8.4  /* mm, across the stave */
#define HALF_LENGTH 36. /* mm, along it */
#define TILT 0.14       /* rad */
#define OVERLAP 1.1

typedef struct {
    sg_reals_t radii;
    double half_length;
} settings_t;

static const sg_param_t params[] = {
    SG_REALS(settings_t, radii, 0, "[32, 72, 116, 172]", "mm", 15, 2000,
             "the radius of each layer"),
    SG_REAL(settings_t, half_length, "500", "mm", 1, 5000,
            "how far the layers reach in z, at least"),
};

static const sg_port_t ports[] = {SG_MODULES_PORT(SG_OUTPUT)};

static sg_status_t add_layer(sg_modules_builder_t *builder, sg_sensor_t sensor,
                             uint64_t layer, double radius, double half_length,
                             sg_error_t *error)
{
    const uint32_t staves =
        (uint32_t)(OVERLAP * SG_PI * radius / HALF_WIDTH) + 1;
    const uint32_t rings = (uint32_t)ceil(half_length / HALF_LENGTH);
    for (uint32_t i = 0; i < staves * rings; i++) {
        const uint32_t ring = i / staves;
        const double phi = 2 * SG_PI * (i % staves) / staves;
        sensor.centre[0] = (float)(radius * sg_cos(phi));
        sensor.centre[1] = (float)(radius * sg_sin(phi));
        sensor.centre[2] = (float)((2.0 * ring + 1 - rings) * HALF_LENGTH);
        sensor.u[0] = (float)-sg_sin(phi + TILT);
        sensor.u[1] = (float)sg_cos(phi + TILT);
        SG_TRY(sg_make_id(VOLUME, layer, i + 1, &sensor.key, error));
        SG_TRY(sg_add_sensor(builder, &sensor, i, error));
    }
    return SG_OK;
}

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    sg_modules_builder_t *const builder = *self = calloc(1, sizeof *builder);
    if (!builder) {
        return SG_NO_MEMORY(error);
    }
    sg_sensor_t sensor = {.placed = 1, .v = {0, 0, 1}};
    SG_TRY(sg_add_even_axis(builder, 336, (float)-HALF_WIDTH, (float)HALF_WIDTH,
                            &sensor.axes[0], error));
    SG_TRY(sg_add_even_axis(builder, 1280, (float)-HALF_LENGTH,
                            (float)HALF_LENGTH, &sensor.axes[1], error));
    for (uint64_t i = 0; i < settings->radii.count; i++) {
        SG_TRY(add_layer(builder, sensor, 2 * (i + 1), settings->radii.items[i],
                         settings->half_length, error));
    }
    return sg_finish_modules(builder, error);
}

static const sg_vtable_t vtable = {.size = sizeof vtable,
                                   .create = create,
                                   .destroy = sg_destroy_modules,
                                   .provide = sg_provide_modules};

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "demo_detector",
          .help = "A small pixel barrel that needs no file.", .vtable = &vtable,
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
