/* ACTS surface lists and TrackML's detectors.csv: sensors in one world volume,
 * in the file's order, then the workflow's tubes, then the portals. */
#include "settings.h"

#include "shapes/faults.h"
#include <sagitta/physics/modules.h>
#include <sagitta/text/csv.h>

#include <inttypes.h>

/* Both formats open with these columns. */
enum {
    MODULE,
    CENTRE,
    AXES = CENTRE + 3,
    PITCH = AXES + 9,
    THICKNESS = PITCH + 2,
    COMMON
};
enum { ID = COMMON, BOUNDS_TYPE, PARAMS };
enum { VOLUME = COMMON, LAYER, MAX_HU, HV, MIN_HU };

/* clang-format off */
#define REAL(column) {column, SG_CSV_F64, false, NULL}
#define NORMAL(column) {column, SG_CSV_F64, true, NULL} /* or else u x v */
#define LENGTH(column) {column, SG_CSV_F64, false, "mm"}
#define STATED(column) {column, SG_CSV_F64, true, "mm"}
#define PARAM(number) {"bound_param" #number, SG_CSV_F64, (number) > 1, "mm"}
#define COMMON_COLUMNS                                                         \
    {"module_id", SG_CSV_U32, false, NULL},                                    \
    LENGTH("cx"), LENGTH("cy"), LENGTH("cz"),                                  \
    REAL("rot_xu"), REAL("rot_yu"), REAL("rot_zu"),                            \
    REAL("rot_xv"), REAL("rot_yv"), REAL("rot_zv"),                            \
    NORMAL("rot_xw"), NORMAL("rot_yw"), NORMAL("rot_zw"),                      \
    STATED("pitch_u"), STATED("pitch_v"), STATED("module_t")

static const sg_csv_column_t acts_columns[] = {
    COMMON_COLUMNS, {"geometry_id", SG_CSV_U64, false, NULL},
    {"bounds_type", SG_CSV_I64, false, NULL},
    PARAM(0), PARAM(1), PARAM(2), PARAM(3), PARAM(4), PARAM(5), PARAM(6)};

static const sg_csv_column_t trackml_columns[] = {
    COMMON_COLUMNS, {"volume_id", SG_CSV_U32, false, NULL},
    {"layer_id", SG_CSV_U32, false, NULL},
    LENGTH("module_maxhu"), LENGTH("module_hv"), LENGTH("module_minhu")};
/* clang-format on */

enum {
    ACTS_CYLINDER = 1,
    ACTS_DISC = 3,
    ACTS_LINE = 5,
    ACTS_RECTANGLE = 6,
    ACTS_TRAPEZOID = 7,
    ACTS_ANNULUS = 11
};

typedef struct {
    builder_t *builder;
    const settings_t *settings;
} list_t;

typedef struct {
    uint64_t id;
    sg_placement_t placement;
    uint32_t shape;
    double bounds[SG_MAX_BOUNDS];
    readout_t readout;
} sensor_t;

static vec_t vector_at(const sg_csv_row_t *row, int first)
{
    const sg_csv_value_t *v = row->values + first;
    return (vec_t){v[0].f64, v[1].f64, v[2].f64};
}

static sensor_t placed_sensor(const sg_csv_row_t *row, uint64_t id)
{
    /* ACTS writes -1 for what it does not know. */
    sensor_t sensor = {
        .id = id,
        .readout = {{greater(row->values[PITCH].f64, 0),
                     greater(row->values[PITCH + 1].f64, 0)},
                    lesser(greater(row->values[THICKNESS].f64, 0), MAX_LENGTH),
                    row->line}};
    sensor.placement = placement_of(
        vector_at(row, CENTRE), vector_at(row, AXES), vector_at(row, AXES + 3));
    if (row->present[AXES + 6]) {
        vec_store(vector_at(row, AXES + 6), sensor.placement.w);
    }
    return sensor;
}

static sg_status_t add_sensor(const list_t *list, const sensor_t *sensor,
                              sg_error_t *error)
{
    const sg_detector_slab_t slab = sensor_slab(list->settings, sensor->id);
    if (!(vec_norm(vec_of(sensor->placement.centre)) <= MAX_LENGTH)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found a centre beyond the limit of %g mm", MAX_LENGTH);
    }
    SG_TRY(build_part(list->builder, SG_SURFACE_SENSITIVE, sensor->shape,
                      &sensor->placement, sensor->bounds, sensor->id, &slab,
                      error));
    return build_readout(list->builder, sensor->readout, error);
}

#define SET_SHAPE(sensor, name, ...)                                           \
    ((sensor)->shape = SG_SHAPE_##name,                                        \
     memcpy((sensor)->bounds, (double[SG_MAX_BOUNDS]){__VA_ARGS__},            \
            sizeof(sensor)->bounds))

static bool is_used(double param)
{
    return param != 0 && param != -1;
}

static sg_status_t set_acts_bounds(sensor_t *sensor, int64_t type,
                                   const double *p, sg_error_t *error)
{
    const bool all_around = p[2] > SG_PI - 1e-4;
    if (type == ACTS_RECTANGLE) {
        SET_SHAPE(sensor, RECTANGLE, (p[2] - p[0]) / 2,
                  (p[3] - p[1]) / 2, [SG_MASK_X] = (p[0] + p[2]) / 2,
                  [SG_MASK_Y] = (p[1] + p[3]) / 2);
    } else if (type == ACTS_TRAPEZOID) {
        sensor->shape = set_trapezoid(sensor->bounds, p[0], p[1], p[2]);
        sensor->bounds[SG_MASK_ANGLE] = is_used(p[3]) ? p[3] : 0;
    } else if (type == ACTS_DISC && all_around) {
        SET_SHAPE(sensor, RING, p[0], p[1]);
    } else if (type == ACTS_DISC) {
        SET_SHAPE(sensor, ANNULUS, p[0], p[1], -p[2], p[2], p[3]);
    } else if (type == ACTS_ANNULUS) {
        SET_SHAPE(sensor, ANNULUS, p[0], p[1], p[2], p[3], p[4], p[5], p[6]);
    } else if (type == ACTS_CYLINDER &&
               (is_used(p[4]) || is_used(p[5]) || !(p[2] > 0))) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "sensor %" PRIu64 ": found a cylinder with the half "
                       "angle %g and the bevels %g and %g, "
                       "expected an angle above 0 and no bevel",
                       sensor->id, p[2], p[4], p[5]);
    } else if (type == ACTS_CYLINDER) {
        SET_SHAPE(sensor, CYLINDER, p[0], -p[1], p[1], all_around ? 0 : p[2],
                  all_around ? 0 : p[3]);
    } else if (type == ACTS_LINE) {
        SET_SHAPE(sensor, STRAW, p[0], p[1]);
    } else {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "sensor %" PRIu64 ": found bounds_type %" PRId64
                       ", expected 1 (cylinder), 3 (disc), 5 (line), 6 "
                       "(rectangle), 7 (trapezoid) or 11 (annulus)",
                       sensor->id, type);
    }
    return SG_OK;
}

/* A column's unit is a length, but some shapes keep an angle there. */
static sg_status_t read_param(const sg_csv_row_t *row, int i, double *param,
                              sg_error_t *error)
{
    const int64_t type = row->values[BOUNDS_TYPE].i64;
    const double factor = sg_scaled(1, row->scales[PARAMS + i]);
    const bool is_angle = type == ACTS_TRAPEZOID ? i == 3
                          : type == ACTS_ANNULUS ? i >= 2 && i <= 4
                          : type == ACTS_CYLINDER
                              ? i >= 2 && i <= 5
                              : type == ACTS_DISC && i >= 2 && i <= 3;
    *param = row->values[PARAMS + i].f64;
    if (!is_angle || *param == 0 || factor == 1) {
        return SG_OK;
    }
    const bool unused =
        sg_abs(*param + 1) < 1e-9 || sg_abs(*param / factor + 1) < 1e-9;
    *param = -1;
    return unused ? SG_OK
                  : SG_FAIL(error, SG_ERROR_INPUT,
                            "found an angle in bound_param%d, whose unit is a "
                            "length; expected that column in mm and rad",
                            i);
}

static sg_status_t add_acts_row(void *data, const sg_csv_row_t *row,
                                sg_error_t *error)
{
    if (row->values[MODULE].u64 == 0) { /* a layer or a volume's boundary */
        return SG_OK;
    }
    sensor_t sensor = placed_sensor(row, row->values[ID].u64);
    double params[SG_MAX_BOUNDS];
    for (int i = 0; i < SG_MAX_BOUNDS; i++) {
        SG_TRY(read_param(row, i, &params[i], error));
    }
    SG_TRY(
        set_acts_bounds(&sensor, row->values[BOUNDS_TYPE].i64, params, error));
    return add_sensor(data, &sensor, error);
}

/* Of a sensor that no detector is made of, and so no later check sees. */
static sg_status_t check_module(const sg_csv_value_t *v, const sensor_t *sensor,
                                sg_error_t *error)
{
    const double off = placement_error(&sensor->placement);
    if (!(off < 0.02)) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "found axes that are %.3g from orthonormal, expected a rotation",
            off);
    }
    for (int i = 0; i < 2; i++) {
        const double half = v[MAX_HU + i].f64, pitch = v[PITCH + i].f64;
        const double ratio = pitch > 0 ? 2 * half / pitch : 0;
        if (!(ratio > 0.5 && ratio < SG_MAX_CHANNELS + 0.5)) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found %s %g and %s %g, expected room for 1 to %u "
                           "channels",
                           trackml_columns[MAX_HU + i].name, half,
                           trackml_columns[PITCH + i].name, pitch,
                           SG_MAX_CHANNELS);
        }
    }
    return SG_OK;
}

static sg_status_t add_trackml_row(void *data, const sg_csv_row_t *row,
                                   sg_error_t *error)
{
    const sg_csv_value_t *v = row->values;
    sensor_t sensor = placed_sensor(row, 0);
    SG_TRY(sg_make_id(v[VOLUME].u64, v[LAYER].u64, v[MODULE].u64, &sensor.id,
                      error));
    const bool is_bare = ((const list_t *)data)->builder->modules_only;
    SG_TRY(is_bare ? check_module(v, &sensor, error) : SG_OK);
    for (int i = PITCH; i < PITCH + 2; i++) {
        if (row->present[i] && !(v[i].f64 > 0)) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found %s %g, expected more than 0",
                           trackml_columns[i].name, v[i].f64);
        }
    }
    sensor.shape =
        set_trapezoid(sensor.bounds, v[is_bare ? MAX_HU : MIN_HU].f64,
                      v[MAX_HU].f64, v[HV].f64);
    return add_sensor(data, &sensor, error);
}

sg_status_t read_surface_list(builder_t *builder, const settings_t *settings,
                              sg_error_t *error)
{
    const char *path = settings->path;
    list_t list = {builder, settings};
    SG_TRY(open_world(builder, "surface_list", error));
    if (builder->modules_only) {
        return sg_csv_read(path, trackml_columns, MIN_HU, add_trackml_row,
                           &list, error);
    }
    SG_TRY(sg_csv_has(path, "module_hv")
               ? sg_csv_read(path, trackml_columns, SG_COUNT(trackml_columns),
                             add_trackml_row, &list, error)
               : sg_csv_read(path, acts_columns, SG_COUNT(acts_columns),
                             add_acts_row, &list, error));
    if (!builder->surfaces.bytes) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "%s: found no sensors, expected rows with a module_id "
                       "above 0",
                       path);
    }
    return close_world(builder, settings, error);
}
