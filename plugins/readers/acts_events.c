/* ACTS events: cells, measurements or true hits, and their truth. */
#include "event.h"
#include "file_source.h"
#include "text/csv.h"

#include <sagitta/physics/random.h>

enum { FROM_MEASUREMENTS, FROM_CELLS, FROM_HITS, FROM_AUTO };
static const sg_file_kind_t kinds[] = {
    {"measurements", "local_key"}, {"cells", "channel0"}, {"hits", "tx"}};

typedef struct {
    const char *path;
    uint32_t from;
    sg_reals_t sigma;
    int64_t seed;
} settings_t;

static const sg_param_t params[] = {
    SG_PATH(settings_t, path, SG_REQUIRED,
            "a folder of eventNNNNNNNNN-*.csv[.gz], or one of an event's "
            "files"),
    SG_CHOICE(settings_t, from, "auto", "measurements|cells|hits|auto",
              "the files to reconstruct; auto takes the first of these that "
              "there are. True hits are smeared"),
    SG_REALS(settings_t, sigma, 2, SG_UNSET, "mm", 1e-6, 1e3,
             "the smearing of hits along local 0 and 1; by default each "
             "sensor's pitch / sqrt(12)"),
    SG_INT(settings_t, seed, "1", 0, 1e18, "of the smearing"),
};

static const sg_port_t ports[] = {SG_EVENT_PORTS};

/* Each kind of file has these first. */
enum { MODULE, ID };

enum { CHANNEL0 = 2, CHANNEL1, VALUE };
static const sg_csv_column_t cell_columns[] = {
    {"geometry_id", SG_CSV_U64, false},
    {"measurement_id|hit_id", SG_CSV_U64, true},
    {"channel0", SG_CSV_U32, false},
    {"channel1", SG_CSV_U32, false},
    {"value", SG_CSV_F32, false}};

enum { KEY = 2, LOCAL, VARIANCE = LOCAL + 2 };
static const sg_csv_column_t measurement_columns[] = {
    {"geometry_id", SG_CSV_U64, false}, {"measurement_id", SG_CSV_U64, true},
    {"local_key", SG_CSV_TEXT, false},  {"local0", SG_CSV_F32, false},
    {"local1", SG_CSV_F32, false},      {"var_local0", SG_CSV_F32, false},
    {"var_local1", SG_CSV_F32, false}};

enum { POSITION = 2, MOMENTUM = POSITION + 3 };
static const sg_csv_column_t hit_columns[] = {
    {"geometry_id", SG_CSV_U64, false}, {"particle_id", SG_CSV_U64, true},
    {"tx", SG_CSV_F32, false},          {"ty", SG_CSV_F32, false},
    {"tz", SG_CSV_F32, false},          {"tpx", SG_CSV_F32, true},
    {"tpy", SG_CSV_F32, true},          {"tpz", SG_CSV_F32, true}};

static const sg_csv_column_t map_columns[] = {
    {"measurement_id", SG_CSV_U64, false}, {"hit_id", SG_CSV_U64, false}};

typedef struct {
    sg_event_files_t files; /* first, as file_source.h expects */
    const settings_t *settings;
    uint32_t from;
} source_t;

typedef struct {
    const source_t *source;
    sg_event_t event;
    sg_buffer_t hits; /* of sg_true_hit_t, by row */
    sg_id_list_t measurements;
    char *hits_path, *map_path;
    bool has_particles; /* the hits name theirs */
} reading_t;

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    source_t *const source = *self = calloc(1, sizeof *source);
    if (!source) {
        return SG_NO_MEMORY(error);
    }
    source->settings = settings;
    source->from = settings->from == FROM_AUTO
                       ? sg_choose_kind(settings->path, kinds, SG_COUNT(kinds))
                       : settings->from;
    const sg_file_kind_t kind = kinds[source->from];
    SG_TRY(sg_find_kind(settings->path, kind, &source->files, error));
    SG_TRY(sg_report_left_out(setup->host, settings->path, kind.suffix,
                              &source->files, error));
    return sg_announce_kind(setup, kind.suffix, error);
}

static sg_status_t add_cell(void *data, const sg_csv_row_t *row,
                            sg_error_t *error)
{
    const sg_csv_value_t *v = row->values;
    return sg_add_hit_cell(
        &((reading_t *)data)->event, row->present[ID] ? v[ID].u64 : SG_NO_HIT,
        v[MODULE].u64, v[CHANNEL0].u64, v[CHANNEL1].u64, v[VALUE].f32, error);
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
    if (detector) {
        SG_TRY(sg_require_sensor(detector, v[MODULE].u64, &sensor, error));
    }
    sg_given_t given = {.geometry_id = v[MODULE].u64,
                        .hit_id = row->present[ID]
                                      ? v[ID].u64
                                      : SG_BUFFER_COUNT(event->given, given),
                        .dimensions = measured == 3 ? 2 : 1,
                        .subspace = measured == 2};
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
    }
    SG_TRY(sg_add_id(&reading->measurements,
                     (sg_id_t){.id = given.hit_id, .line = row->line}, error));
    return sg_buffer_add(&event->given, &given, sizeof given, error);
}

static sg_status_t smear(reading_t *reading, const sg_true_hit_t *hit,
                         sg_error_t *error)
{
    const settings_t *settings = reading->source->settings;
    sg_event_t *const event = &reading->event;
    sg_given_t given;
    SG_TRY(sg_measure_point(event->cells.detector, hit->geometry_id,
                            hit->position, &given, error));
    given.hit_id = hit->hit_id;
    sg_random_t random = sg_random_for(
        sg_random((uint64_t)settings->seed, event->batch->events[0].event),
        ~hit->hit_id); /* apart from the streams of a simulation */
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

static sg_status_t add_hit(void *data, const sg_csv_row_t *row,
                           sg_error_t *error)
{
    reading_t *const reading = data;
    const sg_csv_value_t *v = row->values;
    sg_true_hit_t hit = {.hit_id = SG_BUFFER_COUNT(reading->hits, hit),
                         .particle_id = v[ID].u64,
                         .geometry_id = v[MODULE].u64};
    for (int i = 0; i < 3; i++) {
        hit.position[i] = v[POSITION + i].f32;
        hit.momentum[i] = v[MOMENTUM + i].f32;
    }
    SG_TRY(sg_check_vector(row, hit_columns, MOMENTUM, error));
    reading->has_particles = row->present[ID];
    SG_TRY(sg_buffer_add(&reading->hits, &hit, sizeof hit, error));
    if (reading->source->from != FROM_HITS) {
        return SG_OK;
    }
    if (row->present[ID]) {
        SG_TRY(sg_buffer_add(&reading->event.truth, &hit, sizeof hit, error));
    }
    return smear(reading, &hit, error);
}

static sg_status_t add_link(void *data, const sg_csv_row_t *row,
                            sg_error_t *error)
{
    reading_t *const reading = data;
    const size_t count = SG_BUFFER_COUNT(reading->hits, sg_true_hit_t);
    const uint64_t index = row->values[1].u64;
    if (index >= count) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found hit_id %" PRIu64 ", expected a row number below "
                       "%zu, the rows of %s",
                       index, count, reading->hits_path);
    }
    sg_true_hit_t hit = SG_BUFFER_ITEMS(reading->hits, sg_true_hit_t)[index];
    hit.hit_id = row->values[0].u64;
    /* A hit may have left no cell above the threshold. */
    if (reading->source->from == FROM_MEASUREMENTS) {
        SG_TRY(sg_require_id(&reading->measurements, hit.hit_id, NULL, error));
    }
    return reading->has_particles
               ? sg_buffer_add(&reading->event.truth, &hit, sizeof hit, error)
               : SG_OK;
}

#define READ(path, columns, add)                                               \
    sg_csv_read(path, columns, SG_COUNT(columns), add, reading, error)

/* It takes both the hits and the map. */
static sg_status_t read_truth(reading_t *reading, const char *path,
                              sg_error_t *error)
{
    SG_TRY(sg_find_optional(path, "hits", &reading->hits_path, error));
    SG_TRY(sg_find_optional(path, "measurement-simhit-map", &reading->map_path,
                            error));
    if (!reading->hits_path || !reading->map_path) {
        return SG_OK;
    }
    SG_TRY(READ(reading->hits_path, hit_columns, add_hit));
    return READ(reading->map_path, map_columns, add_link);
}

static sg_status_t read_files(reading_t *reading, const char *path,
                              sg_error_t *error)
{
    sg_event_t *const event = &reading->event;
    const uint32_t from = reading->source->from;
    SG_TRY(from == FROM_CELLS ? READ(path, cell_columns, add_cell)
           : from == FROM_HITS
               ? READ(path, hit_columns, add_hit)
               : READ(path, measurement_columns, add_measurement));
    SG_TRY(sg_close_ids(&reading->measurements, path, error));
    if (from != FROM_HITS && event->batch->tables[TRUTH]) {
        SG_TRY(read_truth(reading, path, error));
    }
    if (event->cell_hits.bytes &&
        *SG_BUFFER_ITEMS(event->cell_hits, uint64_t) == SG_NO_HIT) {
        event->truth.bytes = 0; /* nothing leads from the cells to it */
    }
    event->complete = event->truth.bytes > 0;
    SG_TRY(sg_read_particles(event, path, "particles_initial", error));
    return sg_read_particles(event, path, "particles", error);
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    reading_t reading = {.source = self,
                         .measurements.column = "measurement_id",
                         .event.batch = batch,
                         .event.cells.detector =
                             sg_detector_on(batch, MODULES)};
    const sg_status_t status =
        read_files(&reading, sg_file_at(self, index)->path, error);
    free(reading.hits.data);
    free(reading.measurements.ids.data);
    free(reading.hits_path);
    free(reading.map_path);
    return sg_deliver_event(status, &reading.event, error);
}

static const sg_vtable_t vtable = {.size = sizeof vtable,
                                   .create = create,
                                   .destroy = sg_destroy_file_source,
                                   .count = sg_count_files,
                                   .identify = sg_identify_file,
                                   .read = read_event};

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "acts_events",
          .help = "Reads ACTS events: cells, measurements or hits, and truth.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params));
