/* Cells of TrackML events. The hits file says which module a cell is on. */
#include "cell_list.h"
#include "file_source.h"
#include "text/csv.h"
#include "text/file.h"

typedef struct {
    const char *path;
    sg_ints_t volumes;
} settings_t;

static const sg_param_t params[] = {
    SG_PATH(settings_t, path, SG_REQUIRED,
            "a folder of eventNNNNNNNNN-cells.csv[.gz] and -hits.csv[.gz], or "
            "one of an event's files"),
    SG_INTS(settings_t, volumes, 0, SG_UNSET, 0, SG_MAX_VOLUME,
            "the volumes to read; all if none is given"),
};

enum { MODULES, CELLS };
static const sg_port_t ports[] = {
    [MODULES] = SG_MODULES_PORT(SG_INPUT | SG_OPTIONAL),
    [CELLS] = SG_PORT(SG_OUTPUT, "cells", sg_cells_schema,
                      "the cells of the chosen volumes, in the file's order"),
};

enum { HIT_ID, VOLUME, LAYER, MODULE };
static const sg_csv_column_t hit_columns[] = {
    [HIT_ID] = {.name = "hit_id", .type = SG_CSV_U64},
    [VOLUME] = {.name = "volume_id", .type = SG_CSV_U32},
    [LAYER] = {.name = "layer_id", .type = SG_CSV_U32},
    [MODULE] = {.name = "module_id", .type = SG_CSV_U32},
};

enum { CHANNEL0 = 1, CHANNEL1, VALUE };
static const sg_csv_column_t cell_columns[] = {
    [HIT_ID] = {.name = "hit_id", .type = SG_CSV_U64},
    [CHANNEL0] = {.name = "ch0", .type = SG_CSV_U32},
    [CHANNEL1] = {.name = "ch1", .type = SG_CSV_U32},
    [VALUE] = {.name = "value", .type = SG_CSV_F32},
};

typedef struct {
    sg_event_files_t cells; /* first, as file_source.h expects */
    sg_event_files_t hits;  /* of the same events */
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
    sg_cell_list_t cells;
} event_t;

/* Lists the event's file with `suffix`, which may be `path` itself. */
static sg_status_t find_beside(const char *path, const char *suffix,
                               const char *column, sg_event_files_t *files,
                               sg_error_t *error)
{
    if (sg_csv_has(path, column)) {
        return sg_find_event_files(path, suffix, files, error);
    }
    char *sibling = NULL;
    sg_status_t status = sg_find_sibling(path, suffix, &sibling, error);
    if (status == SG_OK) {
        status = sg_find_event_files(sibling, suffix, files, error);
    }
    free(sibling);
    return status;
}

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
    SG_TRY(sg_find_event_files(path, "cells", &source->cells, error));
    if (strcmp(source->cells.items[0].path, path) != 0) {
        SG_TRY(sg_find_event_files(path, "hits", &source->hits, error));
        return check_pairs(source, error);
    }
    sg_free_event_files(&source->cells);
    SG_TRY(find_beside(path, "cells", "ch0", &source->cells, error));
    return find_beside(path, "hits", "volume_id", &source->hits, error);
}

static void destroy(void *self)
{
    sg_free_event_files(&((source_t *)self)->hits);
    sg_destroy_file_source(self);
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
    if (event->cells.detector && event->source->chosen[values[VOLUME].u64] &&
        (first || hit.geometry_id != event->last_read.geometry_id)) {
        const sg_sensor_t *sensor = NULL;
        SG_TRY(sg_require_sensor(event->cells.detector, hit.geometry_id,
                                 &sensor, error));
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
    return sg_add_cell(&event->cells, hit->geometry_id, values[CHANNEL0].u64,
                       values[CHANNEL1].u64, values[VALUE].f32, error);
}

static sg_status_t read_files(event_t *event, const char *cells_path,
                              sg_error_t *error)
{
    SG_TRY(sg_csv_read(event->hits_path, hit_columns, SG_COUNT(hit_columns),
                       add_hit, event, error));
    if (event->shuffled) {
        SG_TRY(sort_hits(event, error));
    }
    return sg_csv_read(cells_path, cell_columns, SG_COUNT(cell_columns),
                       add_cell, event, error);
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    const source_t *source = self;
    event_t event = {.source = source,
                     .hits_path = source->hits.items[index].path,
                     .cells.detector = sg_detector_on(batch, MODULES)};
    const sg_status_t status =
        read_files(&event, source->cells.items[index].path, error);
    free(event.hits.data);
    return sg_deliver_cells(status, &event.cells, batch, CELLS, error);
}

static const sg_vtable_t vtable = {.size = sizeof vtable,
                                   .create = create,
                                   .destroy = destroy,
                                   .count = sg_count_files,
                                   .identify = sg_identify_file,
                                   .read = read_event};

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "trackml_events",
          .help = "Reads the cells of TrackML events.", .vtable = &vtable,
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
