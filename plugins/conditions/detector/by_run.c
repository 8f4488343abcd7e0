#include "by_run.h"

#include "sensors/mask.h"
#include <sagitta/physics/sensor_id.h>
#include <sagitta/text/csv.h>

#define MOST_SHIFT 1e6 /* mm */

/* Both files open with the first three. */
enum { RUN, ID, PLANE, VALUES };

/* clang-format off */
#define COMMON_COLUMNS                                                         \
    {"run", SG_CSV_U64, true, NULL}, {"geometry_id", SG_CSV_U64, true, NULL},  \
    {"plane", SG_CSV_U32, true, NULL}
#define SHIFT(a) {"d" #a "|shift_" #a, SG_CSV_F64, true, "mm"}
#define ANGLE(a) {"r" #a "|rot_" #a "|rotation_" #a, SG_CSV_F64, true, "rad"}
static const sg_csv_column_t alignment_columns[] = {
    COMMON_COLUMNS, SHIFT(x), SHIFT(y), SHIFT(z), ANGLE(x), ANGLE(y), ANGLE(z)};
static const sg_csv_column_t mask_columns[] = {
    COMMON_COLUMNS, {"column|col|channel0", SG_CSV_U32, true, NULL},
    {"row|channel1", SG_CSV_U32, true, NULL}};
/* clang-format on */

typedef struct {
    uint64_t run, line;
    bool is_empty; /* it only opens its run */
    union {
        uint64_t id;
        sg_constants_t constants;
        sg_channel_t channel;
    };
} entry_t;

typedef struct {
    const blocks_t *blocks;
    sg_buffer_t sensors; /* as list_sensors gives them */
    sg_buffer_t entries;
    bool has_runs;
} reading_t;

int by_geometry_id(const void *first, const void *second)
{
    return SG_ORDER(*(const uint64_t *)first, *(const uint64_t *)second);
}

sg_status_t list_sensors(const sg_detector_t *detector, sg_buffer_t *constants,
                         sg_error_t *error)
{
    SG_TRY(sg_buffer_reserve(constants, 0, error));
    for (uint32_t i = 0; i < detector->n_surfaces; i++) {
        const sg_detector_surface_t *s = sg_detector_surfaces(detector) + i;
        const sg_constants_t zero = {.geometry_id =
                                         sg_sensor_id(s->source, s->volume, i)};
        if (s->type == SG_SURFACE_SENSITIVE) {
            SG_TRY(sg_buffer_add(constants, &zero, sizeof zero, error));
        }
    }
    qsort(constants->data, SG_BUFFER_COUNT(*constants, sg_constants_t),
          sizeof(sg_constants_t), by_geometry_id);
    return SG_OK;
}

static sg_status_t find_plane(const sg_planes_t *planes, uint64_t number,
                              uint64_t *id, sg_error_t *error)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < planes->n_sensors; i++) {
        const sg_plane_sensor_t *sensor = sg_plane_sensors(planes) + i;
        if (sg_plane_list(planes)[sensor->plane].number == number) {
            *id = sensor->id;
            count++;
        }
    }
    return count == 1
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_INPUT,
                         "found plane %" PRIu64 ", expected %s", number,
                         count ? "a geometry_id, as it has several sensors"
                         : planes->n_planes
                             ? "one that the detector has, with a sensor"
                             : "a geometry_id, as the detector is no stack of "
                               "planes");
}

static sg_status_t find_sensor(const reading_t *reading,
                               const sg_csv_row_t *row, uint64_t *id,
                               sg_error_t *error)
{
    const sg_planes_t *planes =
        SG_BUFFER_ITEMS(reading->blocks->planes, sg_planes_t);
    const uint64_t number = row->values[PLANE].u64;
    if (!row->present[ID]) {
        return row->present[PLANE]
                   ? find_plane(planes, number, id, error)
                   : SG_FAIL(error, SG_ERROR_INPUT,
                             "found no sensor, expected a geometry_id or a "
                             "plane");
    }
    *id = row->values[ID].u64;
    if (!bsearch(id, reading->sensors.data,
                 SG_BUFFER_COUNT(reading->sensors, sg_constants_t),
                 sizeof(sg_constants_t), by_geometry_id)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found sensor %s, expected one that the detector has",
                       sg_id_name(*id).text);
    }
    const sg_plane_sensor_t *sensor = sg_plane_sensor(planes, *id);
    const uint32_t own =
        sensor ? sg_plane_list(planes)[sensor->plane].number : SG_NONE;
    return !sensor || !row->present[PLANE] || own == number
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_INPUT,
                         "found plane %" PRIu64 " beside sensor %s, which is "
                         "on plane %u",
                         number, sg_id_name(*id).text, own);
}

static sg_status_t add_entry(reading_t *reading, const sg_csv_row_t *row,
                             entry_t *entry, sg_error_t *error)
{
    if (row->present[RUN] != reading->has_runs) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "column 'run': found nothing, expected a run's number");
    }
    if (SG_BUFFER_COUNT(reading->entries, entry_t) == SG_MAX_MASKED) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found more than the limit of %u rows", SG_MAX_MASKED);
    }
    entry->run = row->values[RUN].u64;
    entry->line = row->line;
    return sg_buffer_add(&reading->entries, entry, sizeof *entry, error);
}

static sg_status_t take_constants(void *data, const sg_csv_row_t *row,
                                  sg_error_t *error)
{
    entry_t entry = {.constants = {0}};
    bool has_any = false;
    for (int i = 0; i < 6; i++) {
        const double value = row->values[VALUES + i].f64;
        const double most = i < 3 ? MOST_SHIFT : 3.1416;
        if (sg_abs(value) > most) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "column '%.2s': found %g, expected %g to %g %s",
                           alignment_columns[VALUES + i].name, value, -most,
                           most, alignment_columns[VALUES + i].unit);
        }
        (i < 3 ? entry.constants.shift : entry.constants.rotation)[i % 3] =
            value;
        has_any |= row->present[VALUES + i];
    }
    if (!has_any) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found no constants, expected some of the columns dx, "
                       "dy, dz, rx, ry and rz");
    }
    SG_TRY(find_sensor(data, row, &entry.id, error));
    return add_entry(data, row, &entry, error);
}

static sg_status_t take_channel(void *data, const sg_csv_row_t *row,
                                sg_error_t *error)
{
    const reading_t *reading = data;
    const bool *has = row->present;
    entry_t entry = {.is_empty = has[RUN] && !has[ID] && !has[PLANE] &&
                                 !has[VALUES] && !has[VALUES + 1]};
    if (entry.is_empty) {
        return add_entry(data, row, &entry, error);
    }
    SG_TRY(find_sensor(reading, row, &entry.id, error));
    const sg_modules_t *modules = sg_built_modules(&reading->blocks->modules);
    const uint32_t sensor = sg_find_sensor(modules, entry.id);
    for (int axis = 0; axis < 2; axis++) {
        const uint64_t channel = row->values[VALUES + axis].u64;
        const uint32_t bins = sensor == SG_NONE
                                  ? SG_MAX_CHANNELS
                                  : sg_sensors(modules)[sensor].axes[axis].bins;
        if (channel >= bins) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found %s %" PRIu64 " on sensor %s, expected 0 to "
                           "%u",
                           axis ? "row" : "column", channel,
                           sg_id_name(entry.id).text, bins - 1);
        }
        *(axis ? &entry.channel.channel1 : &entry.channel.channel0) =
            has[VALUES + axis] ? (uint32_t)channel : SG_ALL_CHANNELS;
    }
    return add_entry(data, row, &entry, error);
}

/* A channel's column under another name must not pass for one left out. */
static sg_status_t check_mask_header(const char *path, sg_error_t *error)
{
    uint32_t known = 0, channels = 0, all = 0;
    for (uint32_t i = 0; i < SG_COUNT(mask_columns); i++) {
        const bool has = sg_csv_has(path, mask_columns[i].name);
        known += has;
        channels += has && i >= VALUES;
    }
    sg_buffer_t names = {0};
    const sg_status_t status =
        channels < 2 ? sg_csv_names(path, &names, error) : SG_OK;
    for (size_t i = 0; i < names.bytes; i++) {
        all += !names.data[i];
    }
    free(names.data);
    return status != SG_OK || all <= known
               ? status
               : SG_BAD_LINE(error, path, 1,
                             "found columns that a mask does not have, "
                             "expected 'column' and 'row' beside them");
}

static int by_run_and_id(const void *first, const void *second)
{
    const entry_t *a = first, *b = second;
    return a->run != b->run ? SG_ORDER(a->run, b->run)
           : a->id != b->id ? SG_ORDER(a->id, b->id)
                            : SG_ORDER(a->line, b->line);
}

static sg_status_t sort_entries(const reading_t *reading, bool is_mask,
                                by_run_t *file, sg_error_t *error)
{
    entry_t *first = SG_BUFFER_ITEMS(reading->entries, entry_t);
    const size_t count = SG_BUFFER_COUNT(reading->entries, entry_t);
    qsort(first, count, sizeof *first, by_run_and_id);
    for (const entry_t *e = first; e < first + count; e++) {
        const period_t period = {e->run, file->items.bytes};
        if (e == first || e[-1].run != e->run) {
            SG_TRY(
                sg_buffer_add(&file->periods, &period, sizeof period, error));
        } else if (!is_mask && e[-1].id == e->id) {
            return SG_BAD_LINE(error, file->path, e->line,
                               "found sensor %s again, after line %" PRIu64
                               "; expected one row for each",
                               sg_id_name(e->id).text, e[-1].line);
        }
        const size_t bytes = is_mask ? sizeof e->channel : sizeof e->constants;
        SG_TRY(sg_buffer_add(&file->items, &e->constants,
                             e->is_empty ? 0 : bytes, error));
    }
    return SG_OK;
}

static sg_status_t read_entries(reading_t *reading, bool is_mask,
                                by_run_t *file, sg_error_t *error)
{
    const char *path = file->path;
    const sg_csv_column_t sensor = {"geometry_id|plane", SG_CSV_U64, false,
                                    NULL};
    SG_TRY(sg_csv_read(path, &sensor, 1, NULL, NULL, error));
    SG_TRY(list_sensors(reading->blocks->detector, &reading->sensors, error));
    SG_TRY(sg_buffer_reserve(&reading->entries, 0, error));
    /* With a column that is required, a title does not pass for the header. */
    sg_csv_column_t columns[SG_COUNT(alignment_columns)];
    const uint32_t count = is_mask ? SG_COUNT(mask_columns) : SG_COUNT(columns);
    memcpy(columns, is_mask ? mask_columns : alignment_columns,
           count * sizeof *columns);
    reading->has_runs = sg_csv_has(path, "run");
    columns[reading->has_runs                 ? RUN
            : sg_csv_has(path, "geometry_id") ? ID
                                              : PLANE]
        .optional = false;
    SG_TRY(is_mask ? check_mask_header(path, error) : SG_OK);
    SG_TRY((is_mask ? sg_csv_read_sparse : sg_csv_read)(
        path, columns, count, is_mask ? take_channel : take_constants, reading,
        error));
    return sort_entries(reading, is_mask, file, error);
}

sg_status_t read_by_run(const char *path, bool is_mask, const blocks_t *blocks,
                        by_run_t *file, sg_error_t *error)
{
    reading_t reading = {.blocks = blocks};
    file->path = path;
    const sg_status_t status =
        is_path(path) ? read_entries(&reading, is_mask, file, error) : SG_OK;
    free(reading.sensors.data);
    free(reading.entries.data);
    return status;
}

sg_status_t items_in_run(const by_run_t *file, uint64_t run, sg_buffer_t *items,
                         sg_conditions_t *conditions, sg_error_t *error)
{
    const period_t *periods = SG_BUFFER_ITEMS(file->periods, period_t);
    const size_t count = SG_BUFFER_COUNT(file->periods, period_t);
    size_t next = 0;
    while (next < count && periods[next].run <= run) {
        next++;
    }
    if (!next) {
        return count ? SG_FAIL(error, SG_ERROR_INPUT,
                               "%s: found an event of run %" PRIu64
                               ", expected none before the file's first run, "
                               "%" PRIu64,
                               file->path, run, periods->run)
                     : SG_OK;
    }
    const period_t own = periods[next - 1];
    if (own.run > conditions->first.run) {
        conditions->first = (sg_event_id_t){own.run, 0};
    }
    if (next < count && periods[next].run <= conditions->last.run) {
        conditions->last = (sg_event_id_t){periods[next].run - 1, UINT64_MAX};
    }
    const size_t end = next < count ? periods[next].first : file->items.bytes;
    return sg_buffer_add(items, file->items.data + own.first, end - own.first,
                         error);
}
