#include "digitization.h"

#include <sagitta/text/file.h>
#include <sagitta/text/json_file.h>

#include <float.h>
#include <sagitta/math.h>

typedef struct {
    sg_sensor_t sensor;
    float thickness;
    bool used;
} entry_t;

/* Sets what one entry's `value` says about a sensor, or clears `used`. */
typedef sg_status_t value_fn(sg_modules_builder_t *builder, json_object *value,
                             entry_t *entry, sg_error_t *error);

#define member json_object_object_get

static size_t list_length(json_object *list)
{
    return json_object_is_type(list, json_type_array)
               ? json_object_array_length(list)
               : 0;
}

static sg_status_t refuse(json_object *found, const char *name,
                          const char *expected, sg_error_t *error)
{
    const char *const text = found ? json_object_to_json_string_ext(
                                         found, JSON_C_TO_STRING_NOSLASHESCAPE)
                                   : "nothing";
    return SG_FAIL(error, SG_ERROR_INPUT, "'%s': found %.60s, expected %s",
                   name, text ? text : "?", expected);
}

static sg_status_t get_real(json_object *value, const char *name, float *real,
                            sg_error_t *error)
{
    const double number = sg_json_as_real(value);
    if (!(sg_abs(number) <= (double)FLT_MAX)) {
        return refuse(value, name, "a finite number", error);
    }
    *real = (float)number;
    return SG_OK;
}

static sg_status_t get_count(json_object *object, const char *name,
                             uint64_t *count, sg_error_t *error)
{
    json_object *const value = member(object, name);
    const double number = sg_json_as_real(value);
    if (!(number >= 0 && number <= UINT32_MAX && number == sg_floor(number))) {
        return refuse(value, name, "a whole number from 0 to 4294967295",
                      error);
    }
    *count = (uint64_t)number;
    return SG_OK;
}

static sg_status_t read_edges(sg_modules_builder_t *builder, json_object *list,
                              uint64_t bins, sg_readout_axis_t *axis,
                              sg_error_t *error)
{
    const size_t count = list_length(list);
    if (count == 0 || count - 1 != bins) {
        return refuse(list, "edges", "a list of one more number than 'bins'",
                      error);
    }
    float *const edges = calloc(count, sizeof *edges);
    sg_status_t status = edges ? SG_OK : SG_NO_MEMORY(error);
    for (size_t i = 0; i <= bins && status == SG_OK; i++) {
        status = get_real(json_object_array_get_idx(list, i), "edges",
                          &edges[i], error);
    }
    if (status == SG_OK) {
        status = sg_add_axis(builder, edges, bins, axis, error);
    }
    free(edges);
    return status;
}

static sg_status_t read_axis(sg_modules_builder_t *builder, json_object *object,
                             sg_readout_axis_t *axis, sg_error_t *error)
{
    /* ACTS itself calls the edges "boundaries" and then gives no "bins". */
    json_object *edges = member(object, "edges");
    edges = edges ? edges : member(object, "boundaries");
    const char *const type = json_object_get_string(member(object, "type"));
    const bool even = type ? strcmp(type, "equidistant") == 0 : !edges;
    uint64_t bins = list_length(edges) ? list_length(edges) - 1 : 0;
    if (even || member(object, "bins")) {
        SG_TRY(get_count(object, "bins", &bins, error));
    }
    if (!even) {
        return read_edges(builder, edges, bins, axis, error);
    }
    float low = 0, high = 0;
    SG_TRY(get_real(member(object, "min"), "min", &low, error));
    SG_TRY(get_real(member(object, "max"), "max", &high, error));
    return sg_add_even_axis(builder, bins, low, high, axis, error);
}

static sg_status_t read_design(sg_modules_builder_t *builder,
                               json_object *value, entry_t *entry,
                               sg_error_t *error)
{
    json_object *const geometric = member(value, "geometric");
    if (!geometric) {
        entry->used = false; /* it only smears */
        return SG_OK;
    }
    json_object *const axes =
        member(member(geometric, "segmentation"), "binningdata");
    if (list_length(axes) != 2) {
        return refuse(axes, "geometric.segmentation.binningdata",
                      "a list of two axes", error);
    }
    for (size_t i = 0; i < 2; i++) {
        SG_TRY(read_axis(builder, json_object_array_get_idx(axes, i),
                         &entry->sensor.axes[i], error));
    }
    json_object *const thickness = member(geometric, "thickness");
    if (thickness) {
        SG_TRY(get_real(thickness, "thickness", &entry->thickness, error));
    }
    if (entry->thickness < 0) {
        return refuse(thickness, "thickness", "0 or more", error);
    }
    return SG_OK;
}

static sg_status_t read_shift(SG_UNUSED sg_modules_builder_t *builder,
                              json_object *value, entry_t *entry,
                              sg_error_t *error)
{
    static const char *const levels[] = {"geometric", "segmentation",
                                         "binningdata"};
    for (size_t i = 0; i < SG_COUNT(levels) && !member(value, "shift"); i++) {
        json_object *const inner = member(value, levels[i]);
        value = inner ? inner : value;
    }
    json_object *const shift = member(value, "shift");
    if (shift && list_length(shift) != 2) {
        return refuse(shift, "shift", "a list of two numbers", error);
    }
    for (size_t i = 0; i < list_length(shift); i++) {
        SG_TRY(get_real(json_object_array_get_idx(shift, i), "shift",
                        &entry->sensor.shift[i], error));
    }
    return SG_OK;
}

static sg_status_t read_entry(sg_modules_builder_t *builder, json_object *entry,
                              size_t index, value_fn *read_value,
                              sg_error_t *error)
{
    static const char *const names[] = {"volume",   "layer",    "sensitive",
                                        "boundary", "approach", "extra"};
    uint64_t parts[SG_COUNT(names)] = {0};
    for (size_t i = 0; i < SG_COUNT(names); i++) {
        if (json_object_object_get_ex(entry, names[i], NULL)) {
            SG_TRY(get_count(entry, names[i], &parts[i], error));
        }
    }
    json_object *const value = member(entry, "value");
    if (!json_object_is_type(value, json_type_object)) {
        return refuse(value, "value", "an object", error);
    }
    if (parts[5] > SG_MAX_EXTRA) {
        return refuse(member(entry, "extra"), "extra", "at most 255", error);
    }
    /* One for a boundary or an approach surface is not about a sensor. */
    entry_t made = {.used = !parts[3] && !parts[4]};
    SG_TRY(sg_make_id(parts[0], parts[1], parts[2], &made.sensor.key, error));
    made.sensor.key |= parts[5];
    if (made.used) {
        SG_TRY(read_value(builder, value, &made, error));
    }
    return made.used ? sg_add_sensor(builder, &made.sensor, made.thickness,
                                     index, error)
                     : SG_OK;
}

static sg_status_t read_entries(sg_modules_builder_t *builder,
                                json_object *root, value_fn *read_value,
                                sg_error_t *error)
{
    json_object *const entries = member(root, "entries");
    if (!json_object_is_type(entries, json_type_array)) {
        return refuse(entries, "entries", "a list", error);
    }
    for (size_t i = 0; i < list_length(entries); i++) {
        SG_TRY(sg_failed_at(read_entry(builder,
                                       json_object_array_get_idx(entries, i), i,
                                       read_value, error),
                            error, "entries[%zu]", i));
    }
    return SG_OK;
}

static sg_status_t read_patterns(const char *path, value_fn *read_value,
                                 sg_modules_builder_t *builder,
                                 sg_error_t *error)
{
    json_object *root = NULL;
    SG_TRY(sg_read_json(path, &root, error));
    builder->has_patterns = true;
    builder->origins = "entries";
    const sg_status_t status = read_entries(builder, root, read_value, error);
    json_object_put(root);
    return sg_in_file(status, path, error);
}

/* Gives each pattern of `keys`, with each of these extra bytes, a design of its
 * own: the one that it has now. */
static sg_status_t add_patterns(sg_modules_builder_t *builder,
                                const sg_modules_t *keys, const bool *extras,
                                sg_error_t *error)
{
    const sg_modules_t *designs = sg_built_modules(builder);
    for (uint32_t i = 0; i < keys->n_sensors; i++) {
        const uint64_t stem = sg_sensors(keys)[i].key & ~SG_ID_EXTRA;
        const bool is_new =
            !i || (sg_sensors(keys)[i - 1].key & ~SG_ID_EXTRA) != stem;
        for (uint64_t extra = 0; is_new && extra <= SG_MAX_EXTRA; extra++) {
            const uint32_t design =
                extras[extra] ? sg_find_sensor(designs, stem | extra) : SG_NONE;
            if (design != SG_NONE &&
                sg_sensors(designs)[design].key != (stem | extra)) {
                sg_sensor_t sensor = sg_sensors(designs)[design];
                sensor.key = stem | extra;
                SG_TRY(sg_add_sensor(builder, &sensor,
                                     sg_sensor_thickness(designs, design), i,
                                     error));
            }
        }
    }
    return sg_finish_modules(builder, error);
}

static void note_extras(const sg_modules_t *modules, bool *extras)
{
    for (uint32_t i = 0; i < modules->n_sensors; i++) {
        extras[sg_sensors(modules)[i].key & SG_ID_EXTRA] = true;
    }
}

/* The two files may differ in how finely they divide the detector, so the
 * result has the patterns of both. */
static sg_status_t add_shifts(sg_modules_builder_t *builder,
                              const sg_modules_t *shifts, sg_error_t *error)
{
    bool extras[SG_MAX_EXTRA + 1] = {true};
    note_extras(shifts, extras);
    note_extras(sg_built_modules(builder), extras);
    SG_TRY(add_patterns(builder, shifts, extras, error));
    SG_TRY(add_patterns(builder, sg_built_modules(builder), extras, error));
    const sg_modules_t *designs = sg_built_modules(builder);
    sg_sensor_t *const sensors = (sg_sensor_t *)sg_sensors(designs);
    for (uint32_t i = 0; i < designs->n_sensors; i++) {
        const uint32_t found = sg_find_sensor(shifts, sensors[i].key);
        if (found != SG_NONE) {
            memcpy(sensors[i].shift, sg_sensors(shifts)[found].shift,
                   sizeof sensors[i].shift);
        }
    }
    return SG_OK;
}

static sg_status_t apply_conditions(const char *path,
                                    sg_modules_builder_t *shifts,
                                    sg_modules_builder_t *builder,
                                    sg_error_t *error)
{
    SG_TRY(read_patterns(path, read_shift, shifts, error));
    if (!shifts->entries.bytes) {
        return SG_OK;
    }
    SG_TRY(sg_in_file(sg_finish_modules(shifts, error), path, error));
    return add_shifts(builder, sg_built_modules(shifts), error);
}

sg_status_t sg_read_digitization(const char *path, const char *conditions,
                                 sg_modules_builder_t *builder,
                                 sg_error_t *error)
{
    SG_TRY(read_patterns(path, read_design, builder, error));
    if (!builder->entries.bytes) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "%s: found no entry with a 'geometric' segmentation",
                       path);
    }
    SG_TRY(sg_in_file(sg_finish_modules(builder, error), path, error));
    sg_modules_builder_t shifts = {0};
    const sg_status_t status =
        conditions ? apply_conditions(conditions, &shifts, builder, error)
                   : SG_OK;
    sg_clear_modules(&shifts);
    return status;
}
