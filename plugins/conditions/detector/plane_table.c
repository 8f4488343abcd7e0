/* One rectangle for each row, by ascending plane, in one volume. */
#include "plane_table.h"

#include "idle.h"
#include "shapes/motion.h"
#include <sagitta/physics/modules.h>
#include <sagitta/physics/planes.h>
#include <sagitta/text/csv.h>

#include <strings.h>

#define MOST_LENGTH 1e6 /* mm */
/* mm from the planes to the world's walls, where a beam may start. */
#define ROOM_ALONG 1000
#define ROOM_ACROSS 100

/* The pairs are for the columns and the rows. */
enum {
    PLANE,
    CENTRE,
    ROTATION = CENTRE + 3,
    LOW = ROTATION + 3,
    HIGH = LOW + 2,
    PITCH = HIGH + 2,
    THICKNESS = PITCH + 2,
    X_OVER_X0,
    CHANNELS,
    FLIP = CHANNELS + 2
};

/* clang-format off */
#define LENGTH(name) {name, SG_CSV_F64, true, "mm"}
#define SHIFT(a) LENGTH(#a "|d" #a "|shift_" #a "|" #a "_shift|offset_" #a)
#define ANGLE(a) {"r" #a "|rot_" #a "|rotation_" #a, SG_CSV_F64, true, "rad"}
static const sg_csv_column_t columns[] = {
    {"plane", SG_CSV_U32, false, NULL},
    SHIFT(x), SHIFT(y), {"z", SG_CSV_F64, false, "mm"},
    ANGLE(x), ANGLE(y), ANGLE(z),
    LENGTH("x_min"), LENGTH("y_min"), LENGTH("x_max"), LENGTH("y_max"),
    LENGTH("pitch_column"), LENGTH("pitch_row"), LENGTH("thickness"),
    {"x_over_x0", SG_CSV_F64, true, NULL},
    {"columns", SG_CSV_U32, true, NULL}, {"rows", SG_CSV_U32, true, NULL},
    {"flip_columns|flip_column|flip_x", SG_CSV_TEXT, true, NULL},
    {"flip_rows|flip_row|flip_y", SG_CSV_TEXT, true, NULL}};
/* clang-format on */

#define NAME(column)                                                           \
    (int)strcspn(columns[column].name, "|"), columns[column].name

typedef struct {
    uint32_t number;
    sg_placement_t placement;
    double size[2];   /* 0 if not stated */
    double material;  /* mm; negative if not stated */
    bool is_silicon;  /* whatever the sensors' substance */
    bool has_readout; /* it states channels or a pitch */
    bool has_none;    /* it states 0 channels */
    readout_t readout;
} plane_t;

static sg_status_t check_ranges(const sg_csv_row_t *row, sg_error_t *error)
{
    for (int i = PLANE; i < FLIP; i++) {
        const bool is_angle = i >= ROTATION && i < LOW;
        const double value = columns[i].type == SG_CSV_U32
                                 ? (double)row->values[i].u64
                                 : row->values[i].f64;
        const double most = i == PLANE       ? SG_MAX_LAYER
                            : i >= CHANNELS  ? SG_MAX_CHANNELS
                            : i == X_OVER_X0 ? 100
                            : is_angle       ? 6.2832
                                             : MOST_LENGTH;
        const double least = i > PLANE && i < PITCH ? -most : 0;
        if (value < least || value > most) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "column '%.*s': found %g, expected %g to %g%s",
                           NAME(i), value, least, most,
                           is_angle ? " rad; for degrees, put [deg] after the "
                                      "column's name"
                                    : "");
        }
    }
    return SG_OK;
}

/* Gives -1 for an axis that is reversed, and else 1. */
static sg_status_t read_sense(const sg_csv_row_t *row, int column,
                              double *sense, sg_error_t *error)
{
    static const char *const words[] = {"0",     "1",    "0.0", "1.0",
                                        "false", "true", "no",  "yes"};
    const char *text = row->present[column] ? row->values[column].text : "0";
    for (uint32_t i = 0; i < SG_COUNT(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *sense = i % 2 ? -1 : 1;
            return SG_OK;
        }
    }
    return SG_FAIL(error, SG_ERROR_INPUT,
                   "column '%.*s': found \"%.60s\", expected 0 or 1",
                   NAME(column), text);
}

/* Of channels, pitch and extent, any two give the third. */
static sg_status_t read_axis(const sg_csv_row_t *row, int axis, plane_t *plane,
                             sg_error_t *error)
{
    const sg_csv_value_t *v = row->values + axis;
    const bool *has = row->present + axis;
    const double channels = (double)v[CHANNELS].u64, pitch = v[PITCH].f64;
    const double extent = v[HIGH].f64 - v[LOW].f64, product = channels * pitch;
    if (has[LOW] != has[HIGH] || extent < 0) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "expected both %.*s and a greater %.*s, or neither",
                       NAME(LOW + axis), NAME(HIGH + axis));
    }
    if (extent > 0 && product > 0 && sg_abs(extent - product) > pitch / 2) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %g %.*s of %g mm, which do not fill the %g mm "
                       "from %.*s to %.*s",
                       channels, NAME(CHANNELS + axis), pitch, extent,
                       NAME(LOW + axis), NAME(HIGH + axis));
    }
    plane->size[axis] = product > 0 ? product : extent;
    plane->readout.pitch[axis] =
        channels > 0 && pitch == 0 ? extent / channels : pitch;
    plane->has_readout |= channels > 0 || pitch > 0;
    plane->placement.centre[axis] += (v[LOW].f64 + v[HIGH].f64) / 2;
    return SG_OK;
}

static sg_status_t read_placement(const sg_csv_row_t *row, sg_placement_t *at,
                                  sg_error_t *error)
{
    const sg_csv_value_t *v = row->values;
    vec_t along[2] = {{0, 0, 0}, {0, 0, 0}};
    SG_TRY(read_sense(row, FLIP, &along[0].x, error));
    SG_TRY(read_sense(row, FLIP + 1, &along[1].y, error));
    *at = placement_of(
        (vec_t){v[CENTRE].f64, v[CENTRE + 1].f64, v[CENTRE + 2].f64}, along[0],
        along[1]);
    for (int axis = 0; axis < 3; axis++) {
        sg_constants_t turn = {0};
        turn.rotation[axis] = v[ROTATION + axis].f64;
        *at = placement_moved(at, &turn);
    }
    return sg_abs(at->w[2]) > SG_LEAST_FACING
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_INPUT,
                         "found a plane whose normal is %.1f degrees from the "
                         "z axis, expected at most 81",
                         sg_atan2(vec_rho(vec_of(at->w)), sg_abs(at->w[2])) *
                             180 / SG_PI);
}

static sg_status_t take_row(void *data, const sg_csv_row_t *row,
                            sg_error_t *error)
{
    sg_buffer_t *planes = data;
    const sg_csv_value_t *v = row->values;
    const bool *has = row->present;
    SG_TRY(check_ranges(row, error));
    plane_t plane = {
        .number = (uint32_t)v[PLANE].u64,
        .material = has[X_OVER_X0]   ? v[X_OVER_X0].f64 * silicon[0]
                    : has[THICKNESS] ? v[THICKNESS].f64
                                     : -1,
        .is_silicon = has[X_OVER_X0],
        .has_none = has[CHANNELS] && !v[CHANNELS].u64 && !v[CHANNELS + 1].u64,
        .readout = {.thickness = v[THICKNESS].f64, .line = row->line}};
    SG_TRY(read_placement(row, &plane.placement, error));
    SG_TRY(read_axis(row, 0, &plane, error));
    SG_TRY(read_axis(row, 1, &plane, error));
    for (size_t i = 0; i < SG_BUFFER_COUNT(*planes, plane_t); i++) {
        const plane_t *other = SG_BUFFER_ITEMS(*planes, plane_t) + i;
        if (other->number == plane.number) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found plane %u again, after line %" PRIu64
                           "; expected one row for each",
                           plane.number, other->readout.line);
        }
    }
    return sg_buffer_add(planes, &plane, sizeof plane, error);
}

/* What the rows have to know of each other. */
typedef struct {
    const settings_t *settings;
    bool has_readout;
    double size[2]; /* of the largest */
    bool takes_thickness, takes_material;
} table_t;

static sg_status_t add_plane(builder_t *builder, table_t *table, plane_t plane,
                             sg_error_t *error)
{
    const settings_t *settings = table->settings;
    const bool is_passive =
        plane.has_none || (table->has_readout && !plane.has_readout);
    if (is_passive && !(plane.material > 0)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found a plane with no channels and no material, "
                       "expected columns and rows, or x_over_x0");
    }
    double bounds[SG_MAX_BOUNDS] = {0};
    for (int axis = 0; axis < 2; axis++) {
        const bool covers_all = is_passive && plane.size[axis] == 0;
        bounds[axis] = (covers_all ? table->size : plane.size)[axis] / 2;
        if (!(bounds[axis] > 0 && bounds[axis] <= MOST_LENGTH)) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found a plane %g mm wide, expected a size from "
                           "%.*s and %.*s, or from %.*s and %.*s",
                           2 * bounds[axis], NAME(CHANNELS + axis),
                           NAME(PITCH + axis), NAME(LOW + axis),
                           NAME(HIGH + axis));
        }
    }
    const sg_detector_slab_t slab =
        slab_of(plane.is_silicon ? silicon : settings->material.items,
                plane.material < 0 ? settings->thickness : plane.material);
    table->takes_material |= !plane.is_silicon;
    SG_TRY(build_part(
        builder, is_passive ? SG_SURFACE_PASSIVE : SG_SURFACE_SENSITIVE,
        SG_SHAPE_RECTANGLE, &plane.placement, bounds,
        is_passive ? SG_NO_SOURCE : sg_plane_id(plane.number), &slab, error));
    if (!is_passive && plane.readout.thickness == 0) {
        plane.readout.thickness = settings->thickness;
        table->takes_thickness = true;
    }
    return build_readout(builder, plane.readout, error);
}

static int by_number(const void *first, const void *second)
{
    const plane_t *a = first, *b = second;
    return SG_ORDER(a->number, b->number);
}

static sg_status_t add_planes(builder_t *builder, table_t *table,
                              plane_t *planes, size_t count, sg_error_t *error)
{
    const char *path = table->settings->path;
    bool has_sensor = false;
    for (size_t i = 0; i < count; i++) {
        has_sensor |= !planes[i].has_none;
        table->has_readout |= planes[i].has_readout && !planes[i].has_none;
        for (int axis = 0; axis < 2; axis++) {
            table->size[axis] =
                greater(table->size[axis], planes[i].size[axis]);
        }
    }
    if (!has_sensor) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "%s: found no sensors, expected a row for each plane",
                       path);
    }
    qsort(planes, count, sizeof *planes, by_number);
    SG_TRY(open_world(builder, SG_PLANE_TABLE_NAME, error));
    for (size_t i = 0; i < count; i++) {
        SG_TRY(sg_in_line(add_plane(builder, table, planes[i], error), path,
                          planes[i].readout.line, error));
    }
    cell_t world = world_around(builder, table->settings);
    world = (cell_t){0, world.r_max + ROOM_ACROSS, world.z_min - ROOM_ALONG,
                     world.z_max + ROOM_ALONG};
    return build_cell_portals(builder, &world, 1, 0, error);
}

static bool is_known(const char *name)
{
    for (uint32_t i = 0; i < SG_COUNT(columns); i++) {
        for (const char *word = columns[i].name; *word;) {
            const size_t length = strcspn(word, "|");
            if (strncasecmp(name, word, length) == 0 &&
                strchr(" _/[(", name[length])) {
                return true;
            }
            word += length + (word[length] == '|');
        }
    }
    return false;
}

/* Other columns are passed over, but not one that was meant to move a plane. */
static sg_status_t check_names(const char *path, sg_error_t *error)
{
    static const char *const stems[] = {"rot",    "angle", "tilt",  "flip",
                                        "mirror", "shift", "offset"};
    sg_buffer_t names = {0};
    const bool has_names = sg_csv_names(path, &names, error) == SG_OK;
    const char *odd = NULL;
    bool is_header = false;
    for (size_t at = 0; has_names && at < names.bytes;
         at += strlen(names.data + at) + 1) {
        char *name = names.data + at;
        for (char *blank = name; (blank = strchr(blank, ' '));) {
            *blank = '_';
        }
        is_header |= strcasecmp(name, "plane") == 0;
        for (uint32_t i = 0; i < SG_COUNT(stems); i++) {
            const char *stem = strcasestr(name, stems[i]);
            odd = stem && (stem == name || stem[-1] == '_') && !is_known(name)
                      ? name
                      : odd;
        }
    }
    const sg_status_t status =
        odd && is_header
            ? SG_FAIL(error, SG_ERROR_INPUT,
                      "%s: found the column '%.60s', expected x, y, rx, ry, "
                      "rz, flip_columns or flip_rows to move a plane",
                      path, odd)
            : SG_OK;
    free(names.data);
    return status;
}

bool is_plane_table(const char *path)
{
    return sg_csv_has(path, "plane") && !sg_csv_has(path, "rot_xu");
}

sg_status_t read_plane_table(builder_t *builder, const settings_t *settings,
                             const sg_host_t *host, sg_error_t *error)
{
    SG_TRY(check_names(settings->path, error));
    sg_buffer_t planes = {0};
    table_t table = {.settings = settings};
    sg_status_t status = sg_csv_read_sparse(
        settings->path, columns, SG_COUNT(columns), take_row, &planes, error);
    if (status == SG_OK) {
        status = add_planes(builder, &table, SG_BUFFER_ITEMS(planes, plane_t),
                            SG_BUFFER_COUNT(planes, plane_t), error);
    }
    free(planes.data);
    SG_TRY(status);
    return refuse_idle_for_table(table.takes_thickness, table.takes_material,
                                 settings, host, error);
}
