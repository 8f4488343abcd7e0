/* TrackML events: cells or hits, and their truth. The hits file says which
 * module a cell is on. */
#include "event.h"
#include "file_source.h"
#include "text/csv.h"

enum { FROM_CELLS, FROM_HITS, FROM_AUTO };
static const sg_file_kind_t kinds[] = {{"cells", "ch0"}, {"hits", "volume_id"}};

typedef struct {
    const char *path;
    uint32_t from;
    sg_ints_t volumes;
} settings_t;

static const sg_param_t params[] = {
    SG_PATH(settings_t, path, SG_REQUIRED,
            "a folder of eventNNNNNNNNN-cells.csv[.gz] and -hits.csv[.gz], or "
            "one of an event's files"),
    SG_CHOICE(settings_t, from, "auto", "cells|hits|auto",
              "the files to reconstruct; auto takes cells if there are any"),
    SG_INTS(settings_t, volumes, 0, SG_UNSET, 0, SG_MAX_VOLUME,
            "the volumes to read; all if none is given"),
};

static const sg_port_t ports[] = {SG_EVENT_PORTS};

enum { HIT_ID, VOLUME, LAYER, MODULE, POINT };
static const sg_csv_column_t hit_columns[] = {
    [HIT_ID] = {.name = "hit_id", .type = SG_CSV_U64},
    [VOLUME] = {.name = "volume_id", .type = SG_CSV_U32},
    [LAYER] = {.name = "layer_id", .type = SG_CSV_U32},
    [MODULE] = {.name = "module_id", .type = SG_CSV_U32},
    [POINT] = {.name = "x", .type = SG_CSV_F32},
    {.name = "y", .type = SG_CSV_F32},
    {.name = "z", .type = SG_CSV_F32},
};

enum { CHANNEL0 = 1, CHANNEL1, VALUE };
static const sg_csv_column_t cell_columns[] = {
    [HIT_ID] = {.name = "hit_id", .type = SG_CSV_U64},
    [CHANNEL0] = {.name = "ch0", .type = SG_CSV_U32},
    [CHANNEL1] = {.name = "ch1", .type = SG_CSV_U32},
    [VALUE] = {.name = "value", .type = SG_CSV_F32},
};

enum { PARTICLE = 1, POSITION, MOMENTUM = POSITION + 3, WEIGHT = MOMENTUM + 3 };
static const sg_csv_column_t truth_columns[] = {
    {"hit_id", SG_CSV_U64, false}, {"particle_id", SG_CSV_U64, false},
    {"tx", SG_CSV_F32, true},      {"ty", SG_CSV_F32, true},
    {"tz", SG_CSV_F32, true},      {"tpx", SG_CSV_F32, true},
    {"tpy", SG_CSV_F32, true},     {"tpz", SG_CSV_F32, true},
    {"weight", SG_CSV_F32, true}};

typedef struct {
    sg_event_files_t hits;  /* first, as file_source.h expects */
    sg_event_files_t cells; /* of the same events, if they are to be read */
    bool chosen[SG_MAX_VOLUME + 1];
} source_t;

typedef struct {
    const source_t *source;
    const char *hits_path;
    sg_id_list_t hits; /* each with its geometry id */
    uint64_t last_module;
    sg_event_t lists;
} event_t;

static sg_status_t check_pairs(const source_t *source, sg_error_t *error)
{
    const sg_event_files_t *cells = &source->cells, *hits = &source->hits;
    size_t i = 0;
    while (i < cells->count && i < hits->count &&
           cells->items[i].event == hits->items[i].event) {
        i++;
    }
    if (i == cells->count && i == hits->count) {
        return SG_OK;
    }
    const bool lacks_hits =
        i == hits->count ||
        (i < cells->count && cells->items[i].event < hits->items[i].event);
    return SG_FAIL(error, SG_ERROR_INPUT,
                   "%s: expected the event's %s file beside it, found none",
                   (lacks_hits ? cells : hits)->items[i].path,
                   lacks_hits ? "hits" : "cells");
}

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    source_t *const source = *self = calloc(1, sizeof *source);
    if (!source) {
        return SG_NO_MEMORY(error);
    }
    memset(source->chosen, !settings->volumes.count, sizeof source->chosen);
    for (uint64_t i = 0; i < settings->volumes.count; i++) {
        source->chosen[settings->volumes.items[i]] = true;
    }
    const char *const path = settings->path;
    uint32_t from = settings->from;
    if (from == FROM_AUTO) {
        const bool hits = setup->connected[MEASUREMENTS] &&
                          !sg_has_kind(path, kinds[FROM_CELLS]);
        from = hits ? FROM_HITS : FROM_CELLS;
    }
    if (from == FROM_CELLS) {
        SG_TRY(sg_find_kind(path, kinds[FROM_CELLS], &source->cells, error));
    }
    SG_TRY(sg_find_kind(path, kinds[FROM_HITS], &source->hits, error));
    if (from == FROM_CELLS) {
        SG_TRY(check_pairs(source, error));
    }
    SG_TRY(sg_report_left_out(setup->host, path, kinds[FROM_HITS].suffix,
                              &source->hits, error));
    return sg_announce_kind(setup, kinds[from].suffix, error);
}

static void destroy(void *self)
{
    sg_free_event_files(&((source_t *)self)->cells);
    sg_destroy_file_source(self);
}

static sg_status_t measure(sg_event_t *lists, const sg_id_t *hit,
                           const sg_csv_value_t *at, sg_error_t *error)
{
    const float point[] = {at[0].f32, at[1].f32, at[2].f32};
    sg_given_t given;
    SG_TRY(sg_measure_point(lists->cells.detector, hit->value, point, &given,
                            error));
    given.hit_id = hit->id;
    return sg_buffer_add(&lists->given, &given, sizeof given, error);
}

static sg_status_t add_hit(void *data, const sg_csv_row_t *row,
                           sg_error_t *error)
{
    event_t *const event = data;
    const sg_csv_value_t *values = row->values;
    sg_id_t hit = {.id = values[HIT_ID].u64, .line = row->line};
    SG_TRY(sg_make_id(values[VOLUME].u64, values[LAYER].u64, values[MODULE].u64,
                      &hit.value, error));
    const bool first = !event->hits.ids.bytes;
    const bool chosen = event->source->chosen[values[VOLUME].u64];
    const sg_modules_t *detector = event->lists.cells.detector;
    if (chosen && !event->source->cells.count) {
        SG_TRY(measure(&event->lists, &hit, values + POINT, error));
    } else if (chosen && detector &&
               (first || hit.value != event->last_module)) {
        const sg_sensor_t *sensor = NULL;
        SG_TRY(sg_require_sensor(detector, hit.value, &sensor, error));
    }
    event->last_module = hit.value;
    return sg_add_id(&event->hits, hit, error);
}

static sg_status_t add_cell(void *data, const sg_csv_row_t *row,
                            sg_error_t *error)
{
    event_t *const event = data;
    const sg_csv_value_t *values = row->values;
    uint64_t module = 0;
    SG_TRY(sg_require_id(&event->hits, values[HIT_ID].u64, &module, error));
    if (!event->source->chosen[sg_volume_of(module)]) {
        return SG_OK;
    }
    return sg_add_hit_cell(&event->lists, values[HIT_ID].u64, module,
                           values[CHANNEL0].u64, values[CHANNEL1].u64,
                           values[VALUE].f32, error);
}

static sg_status_t add_truth(void *data, const sg_csv_row_t *row,
                             sg_error_t *error)
{
    event_t *const event = data;
    const sg_csv_value_t *values = row->values;
    sg_true_hit_t truth = {.hit_id = values[HIT_ID].u64,
                           .particle_id = values[PARTICLE].u64,
                           .weight = values[WEIGHT].f32};
    SG_TRY(sg_check_vector(row, truth_columns, POSITION, error));
    SG_TRY(sg_check_vector(row, truth_columns, MOMENTUM, error));
    SG_TRY(
        sg_require_id(&event->hits, truth.hit_id, &truth.geometry_id, error));
    if (truth.particle_id && event->lists.particle_ids.path) {
        SG_TRY(sg_require_id(&event->lists.particle_ids, truth.particle_id,
                             NULL, error));
    }
    if (!event->source->chosen[sg_volume_of(truth.geometry_id)]) {
        return SG_OK;
    }
    for (int i = 0; i < 3; i++) {
        truth.position[i] = values[POSITION + i].f32;
        truth.momentum[i] = values[MOMENTUM + i].f32;
    }
    return sg_buffer_add(&event->lists.truth, &truth, sizeof truth, error);
}

static sg_status_t read_truth(event_t *event, sg_error_t *error)
{
    char *path = NULL;
    SG_TRY(sg_find_optional(event->hits_path, "truth", &path, error));
    const sg_status_t status =
        path ? sg_csv_read(path, truth_columns, SG_COUNT(truth_columns),
                           add_truth, event, error)
             : SG_OK;
    free(path);
    return status;
}

static sg_status_t read_files(event_t *event, uint64_t index, sg_error_t *error)
{
    const sg_event_files_t *cells = &event->source->cells;
    SG_TRY(sg_csv_read(event->hits_path, hit_columns,
                       cells->count ? POINT : SG_COUNT(hit_columns), add_hit,
                       event, error));
    SG_TRY(sg_close_ids(&event->hits, event->hits_path, error));
    if (cells->count) {
        SG_TRY(sg_csv_read(cells->items[index].path, cell_columns,
                           SG_COUNT(cell_columns), add_cell, event, error));
    }
    SG_TRY(
        sg_read_particles(&event->lists, event->hits_path, "particles", error));
    return event->lists.batch->tables[TRUTH] ? read_truth(event, error) : SG_OK;
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    event_t event = {.source = self,
                     .hits_path = sg_file_at(self, index)->path,
                     .hits.column = "hit_id",
                     .lists.batch = batch,
                     .lists.cells.detector = sg_detector_on(batch, MODULES)};
    const sg_status_t status = read_files(&event, index, error);
    free(event.hits.ids.data);
    return sg_deliver_event(status, &event.lists, error);
}

static const sg_vtable_t vtable = {.size = sizeof vtable,
                                   .create = create,
                                   .destroy = destroy,
                                   .count = sg_count_files,
                                   .identify = sg_identify_file,
                                   .read = read_event};

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "trackml_events",
          .help = "Reads TrackML events: cells or hits, and truth.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params));
