/* TrackML events: cells or hits, and their truth. The hits file says which
 * module a cell is on. */
#include "event.h"
#include "file_source.h"
#include "text/csv.h"
#include "text/file.h"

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
    uint64_t id, geometry_id, line;
} hit_t;

typedef struct {
    const source_t *source;
    const char *hits_path;
    sg_buffer_t hits;
    hit_t last_read;
    bool shuffled; /* the hit ids do not ascend */
    size_t cursor; /* the hit of the last cell */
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
    return sg_announce_kind(setup, kinds[from].suffix, error);
}

static void destroy(void *self)
{
    sg_free_event_files(&((source_t *)self)->cells);
    sg_destroy_file_source(self);
}

static sg_status_t measure(sg_event_t *lists, const hit_t *hit,
                           const sg_csv_value_t *at, sg_error_t *error)
{
    const float point[] = {at[0].f32, at[1].f32, at[2].f32};
    sg_given_t given;
    SG_TRY(sg_measure_point(lists->cells.detector, hit->geometry_id, point,
                            &given, error));
    given.hit_id = hit->id;
    return sg_buffer_add(&lists->given, &given, sizeof given, error);
}

static sg_status_t add_hit(void *data, const sg_csv_row_t *row,
                           sg_error_t *error)
{
    event_t *const event = data;
    const sg_csv_value_t *values = row->values;
    hit_t hit = {.id = values[HIT_ID].u64, .line = row->line};
    SG_TRY(sg_make_id(values[VOLUME].u64, values[LAYER].u64, values[MODULE].u64,
                      &hit.geometry_id, error));
    const bool first = !event->hits.bytes;
    const bool chosen = event->source->chosen[values[VOLUME].u64];
    const sg_modules_t *detector = event->lists.cells.detector;
    if (chosen && !event->source->cells.count) {
        SG_TRY(measure(&event->lists, &hit, values + POINT, error));
    } else if (chosen && detector &&
               (first || hit.geometry_id != event->last_read.geometry_id)) {
        const sg_sensor_t *sensor = NULL;
        SG_TRY(sg_require_sensor(detector, hit.geometry_id, &sensor, error));
    }
    event->shuffled |= !first && hit.id <= event->last_read.id;
    event->last_read = hit;
    return sg_buffer_add(&event->hits, &hit, sizeof hit, error);
}

static int by_id(const void *left, const void *right)
{
    const hit_t *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static int by_id_and_line(const void *left, const void *right)
{
    const hit_t *a = left, *b = right;
    return a->id != b->id ? by_id(a, b)
                          : (a->line > b->line) - (a->line < b->line);
}

static sg_status_t sort_hits(event_t *event, sg_error_t *error)
{
    hit_t *const hits = SG_BUFFER_ITEMS(event->hits, hit_t);
    const size_t count = SG_BUFFER_COUNT(event->hits, hit_t);
    qsort(hits, count, sizeof *hits, by_id_and_line);
    for (size_t i = 1; i < count; i++) {
        if (hits[i].id == hits[i - 1].id) {
            sg_error_set(error,
                         "found hit_id %" PRIu64 " again, after line %" PRIu64,
                         hits[i].id, hits[i - 1].line);
            sg_error_place(error, event->hits_path, hits[i].line);
            return SG_ERROR_INPUT;
        }
    }
    return SG_OK;
}

/* Cells mostly come in the order of their hits. */
static const hit_t *find_hit(event_t *event, uint64_t id)
{
    const hit_t *const hits = SG_BUFFER_ITEMS(event->hits, hit_t);
    const size_t count = SG_BUFFER_COUNT(event->hits, hit_t);
    if (count == 0) {
        return NULL;
    }
    event->cursor +=
        (hits[event->cursor].id < id) & (event->cursor + 1 < count);
    const hit_t *hit = &hits[event->cursor];
    if (hit->id != id) {
        hit = bsearch(&(hit_t){.id = id}, hits, count, sizeof *hits, by_id);
        event->cursor = hit ? (size_t)(hit - hits) : 0;
    }
    return hit;
}

static sg_status_t add_cell(void *data, const sg_csv_row_t *row,
                            sg_error_t *error)
{
    event_t *const event = data;
    const sg_csv_value_t *values = row->values;
    const hit_t *const hit = find_hit(event, values[HIT_ID].u64);
    if (!hit) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found hit_id %" PRIu64 ", expected one of those in %s",
                       values[HIT_ID].u64, event->hits_path);
    }
    if (!event->source->chosen[sg_volume_of(hit->geometry_id)]) {
        return SG_OK;
    }
    return sg_add_hit_cell(&event->lists, hit->id, hit->geometry_id,
                           values[CHANNEL0].u64, values[CHANNEL1].u64,
                           values[VALUE].f32, error);
}

/* The truth of a hit that was not read is of no use. */
static sg_status_t add_truth(void *data, const sg_csv_row_t *row,
                             sg_error_t *error)
{
    event_t *const event = data;
    const sg_csv_value_t *values = row->values;
    const hit_t *const hit = find_hit(event, values[HIT_ID].u64);
    if (!hit || !event->source->chosen[sg_volume_of(hit->geometry_id)]) {
        return SG_OK;
    }
    sg_true_hit_t truth = {.hit_id = hit->id,
                           .particle_id = values[PARTICLE].u64,
                           .geometry_id = hit->geometry_id,
                           .weight = values[WEIGHT].f32};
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
    if (event->shuffled) {
        SG_TRY(sort_hits(event, error));
    }
    if (cells->count) {
        SG_TRY(sg_csv_read(cells->items[index].path, cell_columns,
                           SG_COUNT(cell_columns), add_cell, event, error));
    }
    if (event->lists.batch->tables[TRUTH]) {
        SG_TRY(read_truth(event, error));
    }
    return sg_read_particles(&event->lists, event->hits_path, "particles",
                             error);
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    event_t event = {.source = self,
                     .hits_path = sg_file_at(self, index)->path,
                     .lists.batch = batch,
                     .lists.cells.detector = sg_detector_on(batch, MODULES)};
    const sg_status_t status = read_files(&event, index, error);
    free(event.hits.data);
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
