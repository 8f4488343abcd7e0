/* TrackML events: cells or hits, and their truth. The hits file says which
 * module a cell is on. */
#include "events/kinds.h"
#include "events/particles.h"
#include <sagitta/text/file_source.h>

#include <sagitta/given.h>
#include <sagitta/math.h>

#define BARE_SHARE 0.01 /* of the hits may have no cell */
#define TRUTH_APART 10  /* mm, between a hit and its true position */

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
    [HIT_ID] = {"hit_id", SG_CSV_U64, false, NULL},
    [VOLUME] = {"volume_id", SG_CSV_U32, false, NULL},
    [LAYER] = {"layer_id", SG_CSV_U32, false, NULL},
    [MODULE] = {"module_id", SG_CSV_U32, false, NULL},
    [POINT] = {"x", SG_CSV_F32, false, "mm"},
    {"y", SG_CSV_F32, false, "mm"},
    {"z", SG_CSV_F32, false, "mm"},
};

enum { CHANNEL0 = 1, CHANNEL1, VALUE };
static const sg_csv_column_t cell_columns[] = {
    [HIT_ID] = {"hit_id", SG_CSV_U64, false, NULL},
    [CHANNEL0] = {"ch0", SG_CSV_U32, false, NULL},
    [CHANNEL1] = {"ch1", SG_CSV_U32, false, NULL},
    [VALUE] = {"value", SG_CSV_F32, false, SG_UNIT_ANY},
};

enum { PARTICLE = 1, POSITION, MOMENTUM = POSITION + 3, WEIGHT = MOMENTUM + 3 };
static const sg_csv_column_t truth_columns[] = {
    {"hit_id", SG_CSV_U64, false, NULL},
    {"particle_id", SG_CSV_U64, false, NULL},
    {"tx", SG_CSV_F32, true, "mm"},
    {"ty", SG_CSV_F32, true, "mm"},
    {"tz", SG_CSV_F32, true, "mm"},
    {"tpx", SG_CSV_F32, true, "GeV"},
    {"tpy", SG_CSV_F32, true, "GeV"},
    {"tpz", SG_CSV_F32, true, "GeV"},
    {"weight", SG_CSV_F32, true, NULL}};

typedef struct {
    sg_event_files_t hits;  /* first, as file_source.h expects */
    sg_event_files_t cells; /* of the same events, if they are to be read */
    bool chosen[SG_MAX_VOLUME + 1];
    sg_ints_t volumes;
    bool may_be_part; /* the detector, of TrackML's */
} source_t;

typedef struct {
    const source_t *source;
    sg_event_t lists;
    sg_csv_column_t columns[SG_COUNT(hit_columns)];
    sg_places_t places;
    sg_tally_t chosen, untrue;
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
    SG_GOT(source);
    memset(source->chosen, !settings->volumes.count, sizeof source->chosen);
    for (uint64_t i = 0; i < settings->volumes.count; i++) {
        source->chosen[settings->volumes.items[i]] = true;
    }
    source->volumes = settings->volumes;
    /* A workflow for TrackML's detector may be pointed at a part of it. */
    source->may_be_part = sg_overrules(setup->host, "modules.path", "volumes",
                                       "", error) == SG_OK;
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
    if (setup->connected[TRUTH]) {
        SG_TRY(sg_all_or_none(path, "truth", &source->hits, error));
    }
    if (setup->connected[PARTICLES]) {
        SG_TRY(sg_all_or_none(path, "particles", &source->hits, error));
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

static bool is_trackml_volume(uint32_t volume)
{
    return (volume >= 7 && volume <= 9) || (volume >= 12 && volume <= 14) ||
           (volume >= 16 && volume <= 18);
}

static sg_status_t check_volumes(const source_t *source,
                                 const sg_modules_t *detector,
                                 sg_error_t *error)
{
    if (!detector || !source->volumes.count) {
        return SG_OK;
    }
    bool there[SG_MAX_VOLUME + 1] = {0};
    for (uint32_t i = 0; i < detector->n_sensors; i++) {
        there[sg_volume_of(sg_sensors(detector)[i].key)] = true;
    }
    char known[4 * SG_COUNT(there) + 1] = "", *end = known;
    uint32_t n_found = 0, lacking = SG_NONE, stray = SG_NONE;
    for (uint32_t i = 0; i < SG_COUNT(there); i++) {
        end += there[i] ? snprintf(end, 5, " %u", i) : 0;
        n_found += source->chosen[i] && there[i];
        if (source->chosen[i] && !there[i]) {
            lacking = i;
            stray = source->may_be_part && is_trackml_volume(i) ? stray : i;
        }
    }
    lacking = n_found ? stray : lacking;
    const bool serves_all = detector->has_patterns && there[0];
    return lacking == SG_NONE || serves_all
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_WORKFLOW,
                         "volumes: found %u, expected volumes that the "
                         "detector has:%s",
                         lacking, known);
}

static sg_status_t add_hit(void *data, const sg_csv_row_t *row,
                           sg_error_t *error)
{
    event_t *const event = data;
    sg_event_t *const lists = &event->lists;
    const sg_modules_t *detector = lists->cells.detector;
    const sg_csv_value_t *values = row->values;
    /* In place: a copy would wait for the narrow stores that it is made of. */
    SG_TRY(sg_buffer_reserve(&lists->sightings, sizeof(sg_sighting_t), error));
    sg_sighting_t *const hit =
        (void *)(lists->sightings.data + lists->sightings.bytes);
    lists->sightings.bytes += sizeof *hit;
    *hit = (sg_sighting_t){.id = values[HIT_ID].u64, SG_UNSEEN};
    SG_TRY(sg_make_id(values[VOLUME].u64, values[LAYER].u64, values[MODULE].u64,
                      &hit->geometry_id, error));
    const bool chosen = event->source->chosen[values[VOLUME].u64];
    sg_count(&event->chosen, chosen);
    if (chosen) {
        SG_TRY(sg_require_sensor(&lists->cells, &hit->geometry_id, &hit->sensor,
                                 error));
    }
    float local[3] = {0};
    SG_TRY(sg_read_vector(row, hit_columns, POINT, hit->point, error));
    hit->n_points = row->present[POINT];
    if (hit->sensor && hit->n_points) {
        sg_to_local(hit->sensor, hit->point, local);
        sg_note_place(&event->places, detector, hit->sensor, local, 0,
                      row->line);
    }
    if (hit->sensor && !event->source->cells.count) {
        sg_given_hit_t given = {.geometry_id = hit->geometry_id,
                                .hit_id = hit->id};
        SG_TRY(sg_measure_point(detector, hit->sensor, local, &given, error));
        SG_TRY(sg_buffer_add(&lists->given, &given, sizeof given, error));
    }
    return sg_add_id(&lists->hit_ids, (sg_id_t){hit->id, row->line}, error);
}

/* Cells need no positions, so with them those are read only to be checked. */
static sg_status_t read_hits(event_t *event, sg_error_t *error)
{
    const char *const path = event->lists.path;
    const uint32_t count = SG_COUNT(hit_columns);
    for (uint32_t i = 0; i < count; i++) {
        event->columns[i] = hit_columns[i];
        event->columns[i].optional = i >= POINT && event->source->cells.count;
    }
    SG_TRY(sg_csv_read(path, event->columns, count, add_hit, event, error));
    SG_TRY(sg_close_ids(&event->lists.hit_ids, path, error));
    if (!event->lists.cells.detector && !event->chosen.odd &&
        event->chosen.all >= SG_FEW) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "volumes: found none of the %zu hits of %s in them",
                       event->chosen.all, path);
    }
    return sg_check_places(&event->places, path, error);
}

static bool is_chosen(const event_t *event, const sg_sighting_t *hit)
{
    return hit && event->source->chosen[sg_volume_of(hit->geometry_id)];
}

static sg_status_t add_cell(void *data, const sg_csv_row_t *row,
                            sg_error_t *error)
{
    event_t *const event = data;
    const sg_csv_value_t *values = row->values;
    sg_sighting_t *hit =
        sg_find_hit(&event->lists, values[HIT_ID].u64, row->line);
    if (!is_chosen(event, hit)) {
        return SG_OK;
    }
    sg_widen(hit, (float)(uint32_t)values[CHANNEL0].u64,
             (float)(uint32_t)values[CHANNEL1].u64);
    return sg_add_hit_cell(&event->lists, hit->id, hit->geometry_id,
                           values[CHANNEL0].u64, values[CHANNEL1].u64,
                           values[VALUE].f32, error);
}

static sg_status_t read_cells(event_t *event, const char *path,
                              sg_error_t *error)
{
    sg_event_t *const lists = &event->lists;
    SG_TRY(sg_csv_read(path, cell_columns, SG_COUNT(cell_columns), add_cell,
                       event, error));
    SG_TRY(sg_check_found(&lists->hit_ids, path, error));
    sg_gaps_t gaps = {0};
    for (size_t i = 0; i < SG_BUFFER_COUNT(lists->sightings, sg_sighting_t);
         i++) {
        const sg_sighting_t *hit =
            SG_BUFFER_ITEMS(lists->sightings, sg_sighting_t) + i;
        if (is_chosen(event, hit)) {
            sg_note_cells(&gaps, hit->low[0] <= hit->high[0]);
        }
    }
    SG_TRY(sg_check_gaps(gaps, BARE_SHARE, path, lists->path, error));
    if (!event->places.off.all) {
        return SG_OK;
    }
    sg_place_channels(&lists->sightings, lists->cells.detector);
    return sg_check_sightings(&lists->sightings, lists->cells.detector, true,
                              path, lists->path, error);
}

static sg_status_t add_truth(void *data, const sg_csv_row_t *row,
                             sg_error_t *error)
{
    event_t *const event = data;
    const sg_csv_value_t *values = row->values;
    sg_true_hit_t truth = {.hit_id = values[HIT_ID].u64,
                           .particle_id = values[PARTICLE].u64,
                           .weight = values[WEIGHT].f32};
    SG_TRY(sg_read_vector(row, truth_columns, POSITION, truth.position, error));
    SG_TRY(sg_read_vector(row, truth_columns, MOMENTUM, truth.momentum, error));
    const sg_sighting_t *hit =
        sg_find_hit(&event->lists, truth.hit_id, row->line);
    const float *const point = hit && hit->n_points ? hit->point : NULL;
    sg_note_origin(&event->lists, &truth, point, row->line);
    if (point && row->present[POSITION] && truth.particle_id) {
        bool apart = false;
        for (int i = 0; i < 3; i++) {
            apart |= sg_absf(point[i] - truth.position[i]) > TRUTH_APART;
        }
        sg_count(&event->untrue, apart);
    }
    if (!is_chosen(event, hit)) {
        return SG_OK;
    }
    truth.geometry_id = hit->geometry_id;
    return sg_buffer_add(&event->lists.truth, &truth, sizeof truth, error);
}

static sg_status_t read_truth(event_t *event, const char *path,
                              sg_error_t *error)
{
    sg_event_t *const lists = &event->lists;
    SG_TRY(sg_csv_read(path, truth_columns, SG_COUNT(truth_columns), add_truth,
                       event, error));
    if (!lists->hit_ids.n_sought && event->chosen.all >= SG_FEW) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "%s: found no rows, expected truth for the %zu hits of %s", path,
            event->chosen.all, lists->path);
    }
    SG_TRY(sg_check_found(&lists->hit_ids, path, error));
    SG_TRY(sg_check_found(&lists->particle_ids, path, error));
    if (sg_too_many(event->untrue, 0.5)) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "%s: found %zu of %zu true positions over %d mm from their "
            "hits in %s. Is one file of another event, or not in mm?",
            path, event->untrue.odd, event->untrue.all, TRUTH_APART,
            lists->path);
    }
    return sg_check_origins(lists, path, error);
}

static sg_status_t read_files(event_t *event, uint64_t index, sg_error_t *error)
{
    const sg_event_files_t *cells = &event->source->cells;
    const char *truth = NULL;
    SG_TRY(check_volumes(event->source, event->lists.cells.detector, error));
    if (event->lists.batch->tables[TRUTH]) {
        SG_TRY(sg_sibling(&event->lists, "truth", &truth, error));
    }
    SG_TRY(read_hits(event, error));
    if (cells->count) {
        SG_TRY(read_cells(event, cells->items[index].path, error));
    }
    SG_TRY(sg_read_particles(&event->lists, "particles", error));
    return truth ? read_truth(event, truth, error) : SG_OK;
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    event_t event = {
        .source = self,
        .lists = sg_open_event(batch, sg_file_at(self, index)->path, "hit_id")};
    return sg_deliver_event(read_files(&event, index, error), &event.lists,
                            error);
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "trackml_events",
          .help = "Reads TrackML events: cells or hits, and truth.",
          SG_VTABLE(.create = create, .destroy = destroy, SG_FILE_SOURCE,
                    .read = read_event),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
