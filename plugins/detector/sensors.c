/* The `modules` conditions of a detector: its sensors, placed and segmented. */
#include "sensors.h"

#include "readers/by_volume.h"
#include "readers/digitization.h"
#include "readers/trackml_modules.h"
#include "text/csv.h"

#include <sagitta/physics/sensor_id.h>

/* The range of a local coordinate, and the mm in one unit of it. */
typedef struct {
    double low, high, scale;
} span_t;

/* A span of no scale is not measured. */
static span_t span_of(uint32_t shape, const double *b, int axis)
{
    switch (shape) {
    case SG_SHAPE_RECTANGLE:
        return (span_t){-b[axis], b[axis], 1};
    case SG_SHAPE_TRAPEZOID: {
        const double half = axis ? b[2] : greater(b[0], b[1]);
        return (span_t){-half, half, 1};
    }
    case SG_SHAPE_CYLINDER:
        return axis ? (span_t){b[1], b[2], 1}
                    : (span_t){-SG_PI * b[0], SG_PI * b[0], 1};
    case SG_SHAPE_CONCENTRIC_CYLINDER:
        return axis ? (span_t){b[1], b[2], 1} : (span_t){-SG_PI, SG_PI, b[0]};
    case SG_SHAPE_RING:
        return axis ? (span_t){-SG_PI, SG_PI, b[1]} : (span_t){b[0], b[1], 1};
    case SG_SHAPE_ANNULUS: {
        const double off = vec_rho((vec_t){b[5], b[6], 0});
        return axis ? (span_t){b[2] + b[4], b[3] + b[4], b[1]}
                    : (span_t){greater(b[0] - off, 0), b[1] + off, 1};
    }
    default: { /* a wire; a drift cell's corners are further than its sides */
        const double reach = shape == SG_SHAPE_STRAW ? b[0] : b[0] * sg_sqrt(2);
        return axis ? (span_t){-b[1], b[1], 0} : (span_t){-reach, reach, 1};
    }
    }
}

/* Equal channels, as near to the pitch as fit. */
static sg_status_t divide(sg_modules_builder_t *modules,
                          const sg_detector_t *detector,
                          const sg_detector_surface_t *surface, int axis,
                          double pitch, sg_readout_axis_t *made,
                          sg_error_t *error)
{
    const sg_detector_mask_t *masks = surface_masks(detector, surface);
    span_t span = span_of(surface->shape, masks[0].bounds, axis);
    for (uint32_t i = 1; i < surface->n_masks; i++) {
        const span_t other = span_of(surface->shape, masks[i].bounds, axis);
        span.low = lesser(span.low, other.low);
        span.high = greater(span.high, other.high);
    }
    const double bins = (span.high - span.low) * span.scale / pitch + 0.5;
    return sg_add_even_axis(modules,
                            (uint64_t)lesser(greater(bins, 1), SG_MAX_CHANNELS),
                            (float)span.low, (float)span.high, made, error);
}

/* Spacepoints need local coordinates that are Cartesian. */
static void place(sg_sensor_t *sensor, const sg_detector_surface_t *surface)
{
    sensor->placed = surface->shape == SG_SHAPE_RECTANGLE ||
                     surface->shape == SG_SHAPE_TRAPEZOID;
    for (int i = 0; i < 3; i++) {
        sensor->centre[i] = (float)surface->placement.centre[i];
        sensor->u[i] = (float)surface->placement.u[i];
        sensor->v[i] = (float)surface->placement.v[i];
    }
}

/* Adds a sensor unless there are designs and none fits it. */
static sg_status_t add_sensor(sg_modules_builder_t *modules,
                              const sg_modules_t *designs,
                              const sg_detector_t *detector, uint32_t index,
                              const settings_t *settings, sg_error_t *error)
{
    const sg_detector_surface_t *surface =
        sg_detector_surfaces(detector) + index;
    const uint64_t id = sg_sensor_id(surface->source, surface->volume, index);
    sg_sensor_t sensor = {0};
    if (designs) {
        const uint32_t design = sg_find_sensor(designs, id);
        if (design == SG_NONE) {
            return SG_OK;
        }
        sensor = sg_sensors(designs)[design];
    }
    for (int axis = 0; axis < 2 && !designs; axis++) {
        const double pitch = sg_of_volume(SG_BY_VOLUME(settings, pitch), axis,
                                          id, settings->pitch.items[axis]);
        SG_TRY(divide(modules, detector, surface, axis, pitch,
                      &sensor.axes[axis], error));
    }
    sensor.key = id;
    place(&sensor, surface);
    return sg_add_sensor(modules, &sensor, index, error);
}

sg_status_t check_sensors(const settings_t *settings, sg_error_t *error)
{
    if (settings->conditions && !settings->digitization) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "conditions: expected a `digitization` file too");
    }
    SG_TRY(sg_check_by_volume(SG_BY_VOLUME(settings, pitch), error));
    return sg_check_by_volume(SG_BY_VOLUME(settings, shift), error);
}

static sg_status_t read_designs(sg_modules_builder_t *modules,
                                const settings_t *settings, sg_error_t *error)
{
    if (settings->digitization) {
        return sg_read_digitization(settings->digitization,
                                    settings->conditions, modules, error);
    }
    return settings->path && sg_csv_has(settings->path, "pitch_u")
               ? sg_read_trackml_modules(settings->path, modules, error)
               : SG_OK;
}

sg_status_t build_sensors(sg_modules_builder_t *modules,
                          const sg_detector_t *detector,
                          const sg_setup_t *setup, sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    SG_TRY(read_designs(modules, settings, error));
    /* The designs' block and edges stay while the entries are made anew. */
    const sg_modules_t *designs = sg_built_modules(modules);
    modules->entries.bytes = 0;
    modules->has_patterns = false;
    modules->origins = "surfaces";
    uint32_t count = 0;
    for (uint32_t i = 0; i < detector->n_surfaces; i++) {
        if (sg_detector_surfaces(detector)[i].type == SG_SURFACE_SENSITIVE) {
            SG_TRY(add_sensor(modules, designs, detector, i, settings, error));
            count++;
        }
    }
    if (count && !modules->entries.bytes) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %u sensors, and no entry of %s that fits one",
                       count, settings->digitization);
    }
    SG_TRY(sg_finish_modules(modules, error));
    sg_shift_modules(sg_built_modules(modules), SG_BY_VOLUME(settings, shift));
    count -= sg_built_modules(modules)->n_sensors;
    if (count) {
        setup->host->report_number(setup->host, "sensors_without_digitization",
                                   count);
    }
    return SG_OK;
}
