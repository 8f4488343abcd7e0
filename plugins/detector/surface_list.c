/* ACTS surface lists and TrackML's detectors.csv: sensors in one world volume,
 * in the file's order, then the workflow's tubes, then the portals. */
#include "settings.h"

#include "shapes/faults.h"
#include "text/csv.h"

#include <inttypes.h>

#define WORLD_CLEARANCE 10.0 /* mm */

/* Both formats open with these columns. */
enum { MODULE, CENTRE, AXES = CENTRE + 3, COMMON = AXES + 9 };
enum { ID = COMMON, BOUNDS_TYPE, PARAMS };
enum { VOLUME = COMMON, LAYER, MIN_HU, MAX_HU, HV };

/* clang-format off */
#define REAL(column) {column, SG_CSV_F64, false}
#define PARAM(number) {"bound_param" #number, SG_CSV_F64, (number) > 1}
#define COMMON_COLUMNS                                                         \
    {"module_id", SG_CSV_U32, false}, REAL("cx"), REAL("cy"), REAL("cz"),      \
    REAL("rot_xu"), REAL("rot_yu"), REAL("rot_zu"),                            \
    REAL("rot_xv"), REAL("rot_yv"), REAL("rot_zv"),                            \
    REAL("rot_xw"), REAL("rot_yw"), REAL("rot_zw")

static const sg_csv_column_t acts_columns[] = {
    COMMON_COLUMNS, {"geometry_id", SG_CSV_U64, false},
    {"bounds_type", SG_CSV_I64, false},
    PARAM(0), PARAM(1), PARAM(2), PARAM(3), PARAM(4), PARAM(5), PARAM(6)};

static const sg_csv_column_t trackml_columns[] = {
    COMMON_COLUMNS, {"volume_id", SG_CSV_U32, false},
    {"layer_id", SG_CSV_U32, false},
    REAL("module_minhu"), REAL("module_maxhu"), REAL("module_hv")};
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
} sensor_t;

static sensor_t placed_sensor(const sg_csv_row_t *row, uint64_t id)
{
    sensor_t sensor = {.id = id};
    for (int i = 0; i < 3; i++) {
        sensor.placement.centre[i] = row->values[CENTRE + i].f64;
        sensor.placement.u[i] = row->values[AXES + i].f64;
        sensor.placement.v[i] = row->values[AXES + 3 + i].f64;
        sensor.placement.w[i] = row->values[AXES + 6 + i].f64;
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
    return build_part(list->builder, SG_SURFACE_SENSITIVE, sensor->shape,
                      &sensor->placement, sensor->bounds, sensor->id, &slab,
                      error);
}

#define SET_SHAPE(sensor, name, ...)                                           \
    ((sensor)->shape = SG_SHAPE_##name,                                        \
     memcpy((sensor)->bounds, (double[SG_MAX_BOUNDS]){__VA_ARGS__},            \
            sizeof(sensor)->bounds))

static void set_trapezoid(sensor_t *sensor, double h0, double h1, double hy)
{
    if (h0 == h1) {
        SET_SHAPE(sensor, RECTANGLE, h0, hy);
    } else {
        SET_SHAPE(sensor, TRAPEZOID, h0, h1, hy, hy > 0 ? 0.5 / hy : 0);
    }
}

/* A mask is symmetric, so the frame moves to the rectangle's middle. */
static void set_rectangle(sensor_t *sensor, const double *p)
{
    const vec_t middle = {(p[0] + p[2]) / 2, (p[1] + p[3]) / 2, 0};
    vec_store(to_global(&sensor->placement, middle), sensor->placement.centre);
    SET_SHAPE(sensor, RECTANGLE, (p[2] - p[0]) / 2, (p[3] - p[1]) / 2);
}

static sg_status_t set_acts_bounds(sensor_t *sensor, int64_t type,
                                   const double *p, sg_error_t *error)
{
    const bool all_around = p[2] > SG_PI - 1e-4;
    if (type == ACTS_RECTANGLE) {
        set_rectangle(sensor, p);
    } else if (type == ACTS_TRAPEZOID && (p[3] == 0 || p[3] == -1)) {
        set_trapezoid(sensor, p[0], p[1], p[2]);
    } else if (type == ACTS_DISC && all_around) {
        SET_SHAPE(sensor, RING, p[0], p[1]);
    } else if (type == ACTS_DISC) {
        SET_SHAPE(sensor, ANNULUS, p[0], p[1], -p[2], p[2], p[3]);
    } else if (type == ACTS_ANNULUS) {
        SET_SHAPE(sensor, ANNULUS, p[0], p[1], p[2], p[3], p[4], p[5], p[6]);
    } else if (type == ACTS_CYLINDER && all_around) {
        SET_SHAPE(sensor, CYLINDER, p[0], -p[1], p[1]);
    } else if (type == ACTS_LINE) {
        SET_SHAPE(sensor, STRAW, p[0], p[1]);
    } else {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "sensor %" PRIu64 ": found bounds_type %" PRId64
                       ", expected 1 (a whole cylinder), 3 (disc), 5 (line), 6 "
                       "(rectangle), 7 (a trapezoid with no rotation angle) or "
                       "11 (annulus)",
                       sensor->id, type);
    }
    return SG_OK;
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
        params[i] = row->values[PARAMS + i].f64;
    }
    SG_TRY(
        set_acts_bounds(&sensor, row->values[BOUNDS_TYPE].i64, params, error));
    return add_sensor(data, &sensor, error);
}

static sg_status_t add_trackml_row(void *data, const sg_csv_row_t *row,
                                   sg_error_t *error)
{
    const sg_csv_value_t *v = row->values;
    if (v[VOLUME].u64 >> 8 || v[LAYER].u64 >> 12 || v[MODULE].u64 >> 20) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found volume %" PRIu64 ", layer %" PRIu64
                       ", module %" PRIu64
                       ", expected at most 255, 4095 and 1048575",
                       v[VOLUME].u64, v[LAYER].u64, v[MODULE].u64);
    }
    sensor_t sensor = placed_sensor(
        row, geometry_id(v[VOLUME].u64, v[LAYER].u64, v[MODULE].u64));
    set_trapezoid(&sensor, v[MIN_HU].f64, v[MAX_HU].f64, v[HV].f64);
    return add_sensor(data, &sensor, error);
}

/* A cylinder around the origin, every sensor and every tube. */
static cell_t world_around(const builder_t *builder, const settings_t *settings)
{
    double radius = 0, half_length = 0;
    for (uint32_t i = 0; i < N_BUILT(builder, surfaces, surface); i++) {
        const sg_detector_surface_t *s = &BUILT(builder, surfaces, surface)[i];
        const extent_t extent =
            mask_extent(s, &BUILT(builder, masks, mask)[s->first_mask]);
        radius = greater(radius, extent.r_max);
        half_length =
            greater(half_length, greater(extent.z_max, -extent.z_min));
    }
    for (uint64_t i = 0; i < settings->tube_radii.count; i++) {
        radius = greater(radius, settings->tube_radii.items[i]);
    }
    /* The factor covers what an arc bulges between the extent's points. */
    radius = sg_floor(1.005 * radius + WORLD_CLEARANCE);
    half_length = sg_floor(1.005 * half_length + WORLD_CLEARANCE);
    return (cell_t){0, radius, -half_length, half_length};
}

sg_status_t read_surface_list(builder_t *builder, const settings_t *settings,
                              sg_error_t *error)
{
    const char *path = settings->path;
    const sg_placement_t origin = placement_at(0);
    list_t list = {builder, settings};
    strcpy(builder->name, "surface_list");
    SG_TRY(build_volume(builder, "world", VOLUME_CYLINDER, &origin, error));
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
    const cell_t world = world_around(builder, settings);
    for (uint64_t i = 0; i < settings->tube_radii.count; i++) {
        SG_TRY(build_tube(builder, settings, settings->tube_radii.items[i],
                          settings->tube_thicknesses.items[i],
                          world.z_max - WORLD_CLEARANCE / 2, error));
    }
    return build_cell_portals(builder, &world, 1, 0, error);
}
