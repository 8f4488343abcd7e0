/* ACTS events: cells, measurements or true hits, and their truth. */
#include "acts.h"

#include "acts_hits.h"
#include "kinds.h"

#include <sagitta/given.h>
#include <sagitta/physics/random.h>
#include <sagitta/text/file.h>
#include <sagitta/text/rows.h>

/* Both kinds of file have these first. */
enum { MODULE, ID };

enum { CHANNEL0 = 2, CHANNEL1, VALUE };
static const sg_csv_column_t cell_columns[] = {
    {"geometry_id", SG_CSV_U64, false, NULL},
    {"measurement_id|hit_id", SG_CSV_U64, true, NULL},
    {"channel0", SG_CSV_U32, false, NULL},
    {"channel1", SG_CSV_U32, false, NULL},
    {"value", SG_CSV_F32, false, SG_UNIT_ANY}};

enum { KEY = 2, LOCAL, VARIANCE = LOCAL + 2 };
static const sg_csv_column_t measurement_columns[] = {
    {"geometry_id", SG_CSV_U64, false, NULL},
    {"measurement_id", SG_CSV_U64, true, NULL},
    {"local_key", SG_CSV_TEXT, false, NULL},
    {"local0", SG_CSV_F32, false, "mm"},
    {"local1", SG_CSV_F32, false, "mm"},
    {"var_local0", SG_CSV_F32, false, "mm^2"},
    {"var_local1", SG_CSV_F32, false, "mm^2"}};

static const char *const hit_suffixes[] = {"hits", "simhits", NULL};
static const char *const particle_suffixes[] = {
    "particles_initial", "particles_simulated", "particles", NULL};
#define MAP_SUFFIX "measurement-simhit-map"

typedef struct {
    sg_event_files_t files; /* first, as file_source.h expects */
    const sg_acts_settings_t *settings;
    uint32_t from;
    const char *hits, *particles; /* their suffixes */
} source_t;

typedef struct {
    sg_event_t event;
    hits_t hits;
    const char *map; /* NULL if it is not to be read */
    sg_places_t places;
} reading_t;

sg_status_t sg_acts_create(const sg_setup_t *setup, void **self,
                           sg_error_t *error)
{
    const sg_acts_settings_t *settings = setup->settings;
    source_t *const source = *self = calloc(1, sizeof *source);
    SG_GOT(source);
    source->settings = settings;
    const char *const path = settings->path;
    source->hits = sg_choose_suffix(path, hit_suffixes);
    source->particles = sg_choose_suffix(path, particle_suffixes);
    const sg_file_kind_t kinds[] = {{"measurements", "local_key"},
                                    {"cells", "channel0"},
                                    {source->hits, "tx"}};
    source->from = settings->from == FROM_AUTO
                       ? sg_choose_kind(path, kinds, SG_COUNT(kinds))
                       : settings->from;
    const sg_file_kind_t kind = kinds[source->from];
    SG_TRY(sg_find_kind(path, kind, &source->files, error));
    if (source->from != FROM_HITS) {
        const sg_host_t *host = setup->host;
        SG_TRY(sg_overrules(
            host,
            sg_given(host, "from") > sg_given(host, "path") ? "from" : "path",
            "sigma", "only true hits are smeared, with `from: hits`", error));
    }
    SG_TRY(sg_report_left_out(setup->host, path, kind.suffix, &source->files,
                              error));
    if (setup->connected[TRUTH] && source->from != FROM_HITS) {
        SG_TRY(sg_all_or_none(path, source->hits, &source->files, error));
        SG_TRY(sg_all_or_none(path, MAP_SUFFIX, &source->files, error));
        if (sg_has_kind(path, kinds[FROM_HITS]) &&
            !sg_has_kind(path, (sg_file_kind_t){MAP_SUFFIX, NULL})) {
            setup->host->report_text(setup->host, "truth",
                                     "none, since the hits have no " MAP_SUFFIX
                                     " file");
        }
    }
    if (setup->connected[PARTICLES]) {
        SG_TRY(sg_all_or_none(path, source->particles, &source->files, error));
    }
    return sg_announce_kind(
        setup, source->from == FROM_HITS ? "hits" : kind.suffix, error);
}

static sg_status_t add_cell(void *data, const sg_csv_row_t *row,
                            sg_error_t *error)
{
    reading_t *const reading = data;
    sg_event_t *const event = &reading->event;
    const sg_csv_value_t *v = row->values;
    SG_TRY(sg_add_hit_cell(event, row->present[ID] ? v[ID].u64 : SG_NO_HIT,
                           v[MODULE].u64, v[CHANNEL0].u64, v[CHANNEL1].u64,
                           v[VALUE].f32, error));
    /* Without ids, nothing leads from the cells to the truth. */
    reading->map = row->present[ID] ? reading->map : NULL;
    if (!reading->map) {
        return SG_OK;
    }
    sg_sighting_t *hit =
        event->sightings.bytes
            ? (sg_sighting_t *)(void *)(event->sightings.data +
                                        event->sightings.bytes) -
                  1
            : NULL;
    if (!hit || hit->id != v[ID].u64 ||
        (hit->geometry_id ^ v[MODULE].u64) & ~SG_ID_EXTRA) {
        sg_sighting_t next = {
            .id = v[ID].u64, .geometry_id = v[MODULE].u64, SG_UNSEEN};
        SG_TRY(sg_require_sensor(&event->cells, &next.geometry_id, &next.sensor,
                                 error));
        sg_widen(&next, (float)v[CHANNEL0].u64, (float)v[CHANNEL1].u64);
        return sg_buffer_add(&event->sightings, &next, sizeof next, error);
    }
    sg_widen(hit, (float)v[CHANNEL0].u64, (float)v[CHANNEL1].u64);
    return SG_OK;
}

static int by_id(const void *left, const void *right)
{
    const sg_sighting_t *a = left, *b = right;
    return a->id != b->id ? SG_ORDER(a->id, b->id)
                          : SG_ORDER(a->geometry_id, b->geometry_id);
}

/* Makes one sighting of each id, whose cells may be spread over the file. */
static sg_status_t join_cells(sg_event_t *event, sg_error_t *error)
{
    sg_place_channels(&event->sightings, event->cells.detector);
    sg_sort_rows(&event->sightings, sizeof(sg_sighting_t), by_id);
    sg_sighting_t *const hits =
        SG_BUFFER_ITEMS(event->sightings, sg_sighting_t);
    size_t count = 0;
    for (size_t i = 0; i < SG_BUFFER_COUNT(event->sightings, *hits); i++) {
        if (count && hits[i].id == hits[count - 1].id) {
            sg_widen(&hits[count - 1], hits[i].low[0], hits[i].low[1]);
            sg_widen(&hits[count - 1], hits[i].high[0], hits[i].high[1]);
        } else {
            SG_TRY(sg_add_id(&event->hit_ids, (sg_id_t){hits[i].id, 0}, error));
            hits[count++] = hits[i];
        }
    }
    event->sightings.bytes = count * sizeof *hits;
    return SG_OK;
}

/* ACTS writes the key as one raw byte, and other programs as a number. Gives a
 * bit for each local coordinate that is measured. */
static sg_status_t read_key(const char *text, uint32_t *measured,
                            sg_error_t *error)
{
    char *end = NULL;
    unsigned long key = strtoul(text, &end, 10);
    if (end == text || end[strspn(end, ".0")]) {
        key = *text && !text[1] ? (unsigned char)*text : 0;
    }
    *measured = key < 256 ? key >> 1 & 3 : 0;
    return *measured ? SG_OK
                     : SG_FAIL(error, SG_ERROR_INPUT,
                               "found local_key '%.20s', expected the byte or "
                               "number 2 (local0), 4 (local1) or 6 (both)",
                               text);
}

static sg_status_t add_measurement(void *data, const sg_csv_row_t *row,
                                   sg_error_t *error)
{
    reading_t *const reading = data;
    sg_event_t *const event = &reading->event;
    const sg_modules_t *detector = event->cells.detector;
    const sg_csv_value_t *v = row->values;
    const sg_sensor_t *sensor = NULL;
    uint32_t measured = 0;
    SG_TRY(read_key(v[KEY].text, &measured, error));
    sg_given_hit_t given = {
        .geometry_id = v[MODULE].u64,
        .hit_id =
            row->present[ID] ? v[ID].u64 : SG_BUFFER_COUNT(event->given, given),
        .dimensions = measured == 3 ? 2 : 1,
        .subspace = measured == 2};
    SG_TRY(
        sg_require_sensor(&event->cells, &given.geometry_id, &sensor, error));
    sg_sighting_t hit = {
        .id = given.hit_id, .geometry_id = given.geometry_id, .sensor = sensor};
    float slack = 0;
    for (int i = 0; i < 2; i++) {
        if (measured >> i & 1) {
            given.local[i] = v[LOCAL + i].f32;
            given.variance[i] = v[VARIANCE + i].f32;
        } else if (sensor) {
            const sg_readout_axis_t axis = sensor->axes[i];
            const float sigma =
                sg_resolution(detector, axis) * (float)axis.bins;
            given.local[i] = sg_axis_middle(detector, axis);
            given.variance[i] = sigma * sigma;
        }
        if (measured >> i & 1 && given.variance[i] <= 0) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found var_local%d %g, expected more than 0", i,
                           (double)given.variance[i]);
        }
        const float reach = 5 * sg_sqrtf(given.variance[i]);
        hit.low[i] = given.local[i] - reach;
        hit.high[i] = given.local[i] + reach;
        slack = sg_maxf(slack, measured >> i & 1 ? reach : 0);
    }
    sg_note_place(&reading->places, detector, sensor,
                  (float[]){given.local[0], given.local[1], 0}, slack,
                  row->line);
    SG_TRY(sg_add_id(&event->hit_ids, (sg_id_t){hit.id, row->line}, error));
    if (reading->map) {
        SG_TRY(sg_buffer_add(&event->sightings, &hit, sizeof hit, error));
    }
    return sg_buffer_add(&event->given, &given, sizeof given, error);
}

/* Only sensors that are not placed may measure an angle. */
static sg_status_t read_measurements(reading_t *reading, sg_error_t *error)
{
    const sg_modules_t *const detector = reading->event.cells.detector;
    bool flat = detector != NULL;
    for (uint32_t i = 0; flat && i < detector->n_sensors; i++) {
        flat = sg_sensors(detector)[i].placed;
    }
    sg_csv_column_t columns[SG_COUNT(measurement_columns)];
    memcpy(columns, measurement_columns, sizeof columns);
    for (int i = 0; i < 2 && !flat; i++) {
        columns[LOCAL + i].unit = "mm|rad";
        columns[VARIANCE + i].unit = "mm^2|rad^2";
    }
    return sg_csv_read(reading->event.path, columns, SG_COUNT(columns),
                       add_measurement, reading, error);
}

static sg_status_t smear(const sg_acts_settings_t *settings, sg_event_t *event,
                         const hit_t *hit, sg_error_t *error)
{
    sg_given_hit_t given = {.geometry_id = hit->truth.geometry_id,
                            .hit_id = hit->truth.hit_id};
    SG_TRY(sg_measure_point(event->cells.detector, hit->sensor, hit->local,
                            &given, error));
    sg_random_t random = sg_random_for(
        sg_random((uint64_t)settings->seed, event->batch->events[0].event),
        ~given.hit_id); /* apart from the streams of a simulation */
    for (int k = 0; k < given.dimensions; k++) {
        const int i = k ^ given.subspace;
        const double sigma = settings->sigma.count
                                 ? settings->sigma.items[i]
                                 : sg_sqrt((double)given.variance[i]);
        given.local[i] += (float)(sigma * sg_gauss(&random));
        given.variance[i] = (float)(sigma * sigma);
    }
    return sg_buffer_add(&event->given, &given, sizeof given, error);
}

static sg_status_t from_hits(const source_t *source, hits_t *hits,
                             sg_error_t *error)
{
    sg_event_t *const event = hits->event;
    hits->need_sensors = true;
    SG_TRY(sg_acts_read_hits(hits, event->path, error));
    for (size_t i = 0; i < SG_BUFFER_COUNT(hits->rows, hit_t); i++) {
        const hit_t *hit = SG_BUFFER_ITEMS(hits->rows, hit_t) + i;
        SG_TRY(sg_in_file(smear(source->settings, event, hit, error),
                          event->path, error));
        if (hits->name_particles) {
            SG_TRY(sg_buffer_add(&event->truth, &hit->truth, sizeof hit->truth,
                                 error));
        }
    }
    return SG_OK;
}

/* The truth takes both the hits and the map. */
static sg_status_t from_readout(const source_t *source, reading_t *reading,
                                sg_error_t *error)
{
    sg_event_t *const event = &reading->event;
    const bool cells = source->from == FROM_CELLS;
    const char *const path = event->path, *hits = NULL, *map = NULL;
    if (event->batch->tables[TRUTH] || cells) {
        SG_TRY(sg_sibling(event, source->hits, &hits, error));
        SG_TRY(sg_sibling(event, MAP_SUFFIX, &map, error));
    }
    reading->map = hits ? map : NULL;
    if (cells) {
        SG_TRY(sg_csv_read(path, cell_columns, SG_COUNT(cell_columns), add_cell,
                           reading, error));
        SG_TRY(join_cells(event, error));
    } else {
        SG_TRY(read_measurements(reading, error));
    }
    SG_TRY(sg_close_ids(&event->hit_ids, path, error));
    SG_TRY(sg_check_places(&reading->places, path, error));
    if (map && !hits && event->batch->tables[TRUTH] && event->particles.bytes) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "%s: found no hits file for it to refer to. Restore "
                       "that, or move the map away to do without truth",
                       map);
    }
    if (!reading->map) {
        return SG_OK;
    }
    SG_TRY(sg_acts_read_hits(&reading->hits, hits, error));
    return sg_acts_read_map(&reading->hits, reading->map, cells, error);
}

sg_status_t sg_acts_read(const void *self, uint64_t index, sg_batch_t *batch,
                         sg_error_t *error)
{
    const source_t *const source = self;
    reading_t reading = {.event =
                             sg_open_event(batch, sg_file_at(self, index)->path,
                                           "measurement_id"),
                         .hits.event = &reading.event};
    sg_status_t status =
        sg_read_particles(&reading.event, source->particles, error);
    if (status == SG_OK) {
        status = source->from == FROM_HITS
                     ? from_hits(source, &reading.hits, error)
                     : from_readout(source, &reading, error);
    }
    reading.event.complete = reading.event.truth.bytes > 0;
    free(reading.hits.rows.data);
    return sg_deliver_event(status, &reading.event, error);
}
