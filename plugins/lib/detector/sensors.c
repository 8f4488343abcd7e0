/* The `modules` conditions of a detector: its sensors, placed and segmented. */
#include "sensors.h"

#include "sensors/by_volume.h"
#include "sensors/digitization.h"

#include <sagitta/physics/sensor_id.h>

/* The range of a local coordinate, and the mm in one unit of it. */
typedef struct {
    double low, high, scale;
} span_t;

/* A span of no scale is not measured. */
static span_t span_of(uint32_t shape, const double *b, int axis)
{
    if (shape_is_moved(shape, b)) {
        span_t span = {SG_ANY, -SG_ANY, 1};
        for (int i = 0; i < 4; i++) {
            const vec_t corner = shape_point(shape, b, i & 1, i >> 1);
            span.low = lesser(span.low, axis ? corner.y : corner.x);
            span.high = greater(span.high, axis ? corner.y : corner.x);
        }
        return span;
    }
    /* One that passes psi = pi has the channels of the whole cylinder. */
    const double middle = wrap_angle(b[SG_MASK_MIDDLE_PSI]),
                 opening = b[SG_MASK_HALF_PSI];
    if (shape_is_sector(shape, b) && !axis &&
        sg_abs(middle) + opening < SG_PI + 1e-6) {
        return (span_t){b[0] * (middle - opening), b[0] * (middle + opening),
                        1};
    }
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

/* Channels of the pitch that the detector's file states, or else as near to
 * the workflow's as fit. */
static sg_status_t divide(sg_modules_builder_t *modules, const builder_t *built,
                          uint32_t index, int axis, double pitch,
                          sg_readout_axis_t *made, sg_error_t *error)
{
    const sg_detector_surface_t *surface =
        BUILT(built, surfaces, surface) + index;
    const sg_detector_mask_t *masks =
        BUILT(built, masks, mask) + surface->first_mask;
    span_t span = span_of(surface->shape, masks[0].bounds, axis);
    for (uint32_t i = 1; i < surface->n_masks; i++) {
        const span_t other = span_of(surface->shape, masks[i].bounds, axis);
        span.low = lesser(span.low, other.low);
        span.high = greater(span.high, other.high);
    }
    const double stated = readout_of(built, index).pitch[axis];
    if (stated > 0 && (span.high - span.low) * span.scale > stated) {
        return sg_add_pitched_axis(modules, (float)span.low, (float)span.high,
                                   (float)(stated / span.scale), made, error);
    }
    pitch = stated > 0 ? stated : pitch;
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

void place_sensors(sg_modules_t *modules, const sg_detector_t *detector)
{
    for (uint32_t i = 0; i < detector->n_surfaces; i++) {
        const sg_detector_surface_t *s = sg_detector_surfaces(detector) + i;
        const uint32_t sensor =
            sg_find_sensor(modules, sg_sensor_id(s->source, s->volume, i));
        if (s->type == SG_SURFACE_SENSITIVE && sensor != SG_NONE) {
            place((sg_sensor_t *)sg_sensors(modules) + sensor, s);
        }
    }
}

/* Adds a sensor unless there are designs and none fits it. */
static sg_status_t add_sensor(sg_modules_builder_t *modules,
                              const sg_modules_t *designs,
                              const builder_t *built, uint32_t index,
                              const settings_t *settings, sg_error_t *error)
{
    const sg_detector_surface_t *surface =
        BUILT(built, surfaces, surface) + index;
    const uint64_t id = sg_sensor_id(surface->source, surface->volume, index);
    sg_sensor_t sensor = {0};
    float thickness = 0;
    if (designs) {
        const uint32_t design = sg_find_sensor(designs, id);
        if (design == SG_NONE) {
            return SG_OK;
        }
        sensor = sg_sensors(designs)[design];
        thickness = sg_sensor_thickness(designs, design);
    }
    thickness =
        thickness > 0 ? thickness : (float)readout_of(built, index).thickness;
    if (thickness == 0 && (surface->material_kind == SG_MATERIAL_SLAB ||
                           surface->material_kind == SG_MATERIAL_HEAD_ON)) {
        thickness =
            (float)BUILT(built, slabs, slab)[surface->material].thickness;
    }
    for (int axis = 0; axis < 2 && !designs; axis++) {
        const double pitch = sg_of_volume(SG_BY_VOLUME(settings, pitch), axis,
                                          id, settings->pitch.items[axis]);
        const sg_status_t status = divide(modules, built, index, axis, pitch,
                                          &sensor.axes[axis], error);
        if (status != SG_OK) {
            return sg_failed_at(status, error, "the pitch of sensor %s",
                                sg_id_name(id).text);
        }
    }
    sensor.key = id;
    place(&sensor, surface);
    const uint64_t line = readout_of(built, index).line;
    return sg_add_sensor(modules, &sensor, thickness, line ? line : index,
                         error);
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

/* Their channels may be wider than the pitch that was asked for. */
static void report_coarse(const sg_modules_t *modules, const sg_host_t *host)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < modules->n_sensors; i++) {
        const sg_readout_axis_t *axes = sg_sensors(modules)[i].axes;
        count += sg_max_u32(axes[0].bins, axes[1].bins) == SG_MAX_CHANNELS;
    }
    if (count) {
        host->report_number(host, "sensors_at_the_limit_of_channels", count);
    }
}

sg_status_t build_sensors(sg_modules_builder_t *modules, const builder_t *built,
                          const settings_t *settings, const sg_host_t *host,
                          sg_error_t *error)
{
    if (settings->digitization) {
        SG_TRY(sg_read_digitization(settings->digitization,
                                    settings->conditions, modules, error));
    }
    /* The designs' block and edges stay while the entries are made anew. */
    const sg_modules_t *designs = sg_built_modules(modules);
    modules->entries.bytes = 0;
    modules->has_patterns = false;
    modules->origins = readout_of(built, 0).line ? "lines" : "surfaces";
    uint32_t count = 0;
    for (uint32_t i = 0; i < N_BUILT(built, surfaces, surface); i++) {
        if (BUILT(built, surfaces, surface)[i].type == SG_SURFACE_SENSITIVE) {
            SG_TRY(add_sensor(modules, designs, built, i, settings, error));
            count++;
        }
    }
    if (count && !modules->entries.bytes) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %u sensors, and no entry of %s that fits one",
                       count, settings->digitization);
    }
    const sg_status_t status = sg_finish_modules(modules, error);
    SG_TRY(is_path(settings->path) ? sg_in_file(status, settings->path, error)
                                   : status);
    sg_shift_modules(sg_built_modules(modules), SG_BY_VOLUME(settings, shift));
    report_coarse(sg_built_modules(modules), host);
    count -= sg_built_modules(modules)->n_sensors;
    if (count) {
        host->report_number(host, "sensors_without_digitization", count);
    }
    return SG_OK;
}
