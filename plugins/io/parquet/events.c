/* Events from Parquet tables of hits and particles, such as ColliderML's. */
#include "events/event.h"
#include "table.h"

typedef struct {
    const char *path, *particles;
    sg_ints_t rename_volumes, rename_to, shift_volumes;
    sg_reals_t shift_z;
} settings_t;

#define S settings_t
static const sg_param_t params[] = {
    SG_PATH(S, path, SG_REQUIRED, "a table of hits or of measurements"),
    SG_PATH(S, particles, SG_UNSET, "a table of their true particles"),
    SG_INTS(S, rename_volumes, 0, SG_UNSET, 0, SG_MAX_VOLUME,
            "values of volume_id that the detector knows by another number"),
    SG_INTS(S, rename_to, 0, SG_UNSET, 0, SG_MAX_VOLUME, "those numbers"),
    SG_INTS(S, shift_volumes, 0, SG_UNSET, 0, SG_MAX_VOLUME,
            "volumes of the detector that lie elsewhere in z than the file's"),
    SG_REALS(S, shift_z, 0, SG_UNSET, "mm", -1e4, 1e4,
             "for each of those, what is added to its hits' z"),
};

static const sg_port_t ports[] = {SG_EVENT_PORTS};

#define EVENT_COLUMN                                                           \
    {                                                                          \
        "event|event_id|event_nr", "", false                                   \
    }

enum {
    HIT_ID = 1,
    SENSOR,
    PARTS,
    POINT = PARTS + 3,
    LOCAL = POINT + 3,
    VARIANCE = LOCAL + 2,
    PARTICLE = VARIANCE + 2,
    TRUE_POINT,
    TRUE_MOMENTUM = TRUE_POINT + 3,
    WEIGHT = TRUE_MOMENTUM + 3
};
static const wanted_t hit_columns[] = {EVENT_COLUMN,
                                       {"hit_id|measurement_id", "", false},
                                       {"geometry_id", "", false},
                                       {"volume_id", "", false},
                                       {"layer_id", "", false},
                                       {"module_id|surface_id", "", false},
                                       {"x", "mm", false},
                                       {"y", "mm", false},
                                       {"z", "mm", false},
                                       {"local0", "mm", false},
                                       {"local1", "mm", false},
                                       {"var_local0", "mm^2", false},
                                       {"var_local1", "mm^2", false},
                                       {"particle_id", "", false},
                                       {"tx|true_x", "mm", false},
                                       {"ty|true_y", "mm", false},
                                       {"tz|true_z", "mm", false},
                                       {"tpx", "GeV", false},
                                       {"tpy", "GeV", false},
                                       {"tpz", "GeV", false},
                                       {"weight", "", false}};

enum {
    ID = 1,
    TYPE,
    VERTEX,
    MOMENTUM = VERTEX + 3,
    MASS = MOMENTUM + 3,
    CHARGE
};
static const wanted_t particle_columns[] = {EVENT_COLUMN,
                                            {"particle_id", "", true},
                                            {"particle_type|pdg_id", "", false},
                                            {"vx", "mm", false},
                                            {"vy", "mm", false},
                                            {"vz", "mm", false},
                                            {"px", "GeV", true},
                                            {"py", "GeV", true},
                                            {"pz", "GeV", true},
                                            {"m|mass", "GeV", false},
                                            {"q|charge", "e", true}};

typedef struct {
    table_t hits, particles;
    sg_buffer_t events; /* their numbers, ascending */
    uint64_t volumes[SG_MAX_VOLUME + 1];
    float shifts[SG_MAX_VOLUME + 1];
} source_t;

typedef struct {
    const source_t *source;
    sg_event_t lists;
    sg_places_t places;
    bool has_early_ids;
} event_t;

static sg_status_t check(const void *settings, sg_error_t *error)
{
    const settings_t *s = settings;
    if (s->rename_to.count != s->rename_volumes.count) {
        return SG_FAIL(
            error, SG_ERROR_WORKFLOW,
            "rename_to: expected a number for each of rename_volumes");
    }
    if (s->shift_z.count != s->shift_volumes.count) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "shift_z: expected a length for each of shift_volumes");
    }
    return SG_OK;
}

static bool has(const table_t *table, uint32_t first, uint32_t count)
{
    bool all = true;
    for (uint32_t i = first; i < first + count; i++) {
        all &= table->columns[i].name != NULL;
    }
    return all;
}

static sg_status_t read_tables(source_t *source, const settings_t *s,
                               sg_error_t *error)
{
    table_t *const hits = &source->hits;
    SG_TRY(
        table_read(hits, s->path, hit_columns, SG_COUNT(hit_columns), error));
    const bool has_particles = s->particles && *s->particles;
    const char *lacking =
        !has(hits, POINT, 3) && !has(hits, LOCAL, 2)
            ? "x, y and z, or local0 and local1"
        : !has(hits, PARTS, 3) && (s->rename_to.count || !has(hits, SENSOR, 1))
            ? "volume_id, layer_id and module_id or, with no volumes to "
              "rename, geometry_id"
        : has_particles && !has(hits, PARTICLE, 1)
            ? "particle_id, as particles are given"
            : NULL;
    if (lacking) {
        return SG_FAIL(error, SG_ERROR_INPUT, "%s: expected columns %s",
                       s->path, lacking);
    }
    return has_particles
               ? table_read(&source->particles, s->particles, particle_columns,
                            SG_COUNT(particle_columns), error)
               : SG_OK;
}

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *s = setup->settings;
    source_t *const source = *self = calloc(1, sizeof *source);
    if (!source) {
        return SG_NO_MEMORY(error);
    }
    SG_TRY(sg_announce_kind(setup, "hits", error));
    for (uint64_t i = 0; i <= SG_MAX_VOLUME; i++) {
        source->volumes[i] = i;
    }
    for (uint64_t i = 0; i < s->rename_to.count; i++) {
        source->volumes[s->rename_volumes.items[i]] =
            (uint64_t)s->rename_to.items[i];
    }
    for (uint64_t i = 0; i < s->shift_z.count; i++) {
        source->shifts[s->shift_volumes.items[i]] = (float)s->shift_z.items[i];
    }
    SG_TRY(read_tables(source, s, error));
    const span_t *spans = SG_BUFFER_ITEMS(source->hits.spans, span_t);
    for (size_t i = 0; i < SG_BUFFER_COUNT(source->hits.spans, span_t); i++) {
        if (i == 0 || spans[i].event != spans[i - 1].event) {
            SG_TRY(sg_buffer_add(&source->events, &spans[i].event,
                                 sizeof(uint64_t), error));
        }
    }
    return SG_OK;
}

static void destroy(void *self)
{
    source_t *const source = self;
    table_free(&source->hits);
    table_free(&source->particles);
    free(source->events.data);
    free(source);
}

static uint64_t count(const void *self)
{
    return SG_BUFFER_COUNT(((const source_t *)self)->events, uint64_t);
}

static sg_event_id_t identify(const void *self, uint64_t index)
{
    return (sg_event_id_t){
        0, SG_BUFFER_ITEMS(((const source_t *)self)->events, uint64_t)[index]};
}

/* Early ACTS had no extra byte, and counted modules from the last bit. */
static bool has_early_ids(const sg_modules_t *detector)
{
    const uint64_t first = detector->n_sensors ? sg_sensors(detector)->key : 0;
    return !detector->has_patterns && !sg_sensitive_of(first) &&
           first & SG_ID_EXTRA;
}

static sg_status_t read_id(const event_t *event, uint64_t item, uint64_t *id,
                           sg_error_t *error)
{
    const table_t *hits = &event->source->hits;
    if (!has(hits, PARTS, 3)) {
        return table_whole(hits, SENSOR, item, id, error);
    }
    uint64_t parts[3];
    for (uint32_t i = 0; i < 3; i++) {
        SG_TRY(table_whole(hits, PARTS + i, item, &parts[i], error));
    }
    SG_TRY(sg_make_id(parts[0], parts[1], parts[2], id, error));
    const uint64_t layer =
        sg_geometry_id(event->source->volumes[parts[0]], parts[1], 0);
    *id = layer | (event->has_early_ids ? parts[2] : *id & SG_ID_SENSITIVE);
    return SG_OK;
}

static sg_status_t measure(event_t *event, uint64_t item, uint64_t place,
                           sg_given_hit_t *given, sg_error_t *error)
{
    const table_t *hits = &event->source->hits;
    const sg_modules_t *detector = event->lists.cells.detector;
    const sg_sensor_t *sensor;
    SG_TRY(read_id(event, item, &given->geometry_id, error));
    SG_TRY(sg_require_sensor(&event->lists.cells, &given->geometry_id, &sensor,
                             error));
    float point[3], local[3] = {0};
    if (has(hits, POINT, 3)) {
        SG_TRY(table_reals(hits, POINT, 3, item, point, error));
        point[2] += event->source->shifts[sg_volume_of(given->geometry_id)];
        sg_to_local(sensor, point, local);
    } else {
        SG_TRY(table_reals(hits, LOCAL, 2, item, local, error));
    }
    sg_note_place(&event->places, detector, sensor, local, 0, place);
    SG_TRY(sg_measure_point(detector, sensor, local, given, error));
    return has(hits, VARIANCE, 2)
               ? table_reals(hits, VARIANCE, 2, item, given->variance, error)
               : SG_OK;
}

static sg_status_t add_hit(void *data, uint64_t item, uint64_t place,
                           sg_error_t *error)
{
    event_t *const event = data;
    const table_t *hits = &event->source->hits;
    sg_given_hit_t given = {.hit_id = place};
    if (has(hits, HIT_ID, 1)) {
        SG_TRY(table_whole(hits, HIT_ID, item, &given.hit_id, error));
    }
    SG_TRY(measure(event, item, place, &given, error));
    SG_TRY(sg_buffer_add(&event->lists.given, &given, sizeof given, error));
    SG_TRY(sg_add_id(&event->lists.hit_ids, (sg_id_t){given.hit_id, place},
                     error));
    if (!has(hits, PARTICLE, 1)) {
        return SG_OK;
    }
    sg_true_hit_t truth = {.hit_id = given.hit_id,
                           .geometry_id = given.geometry_id};
    SG_TRY(table_whole(hits, PARTICLE, item, &truth.particle_id, error));
    SG_TRY(table_reals(hits, TRUE_POINT, 3, item, truth.position, error));
    SG_TRY(table_reals(hits, TRUE_MOMENTUM, 3, item, truth.momentum, error));
    SG_TRY(table_reals(hits, WEIGHT, 1, item, &truth.weight, error));
    if (has(hits, TRUE_POINT, 3)) {
        truth.position[2] +=
            event->source->shifts[sg_volume_of(given.geometry_id)];
    }
    return sg_buffer_add(&event->lists.truth, &truth, sizeof truth, error);
}

static sg_status_t add_particle(void *data, uint64_t item, uint64_t place,
                                sg_error_t *error)
{
    event_t *const event = data;
    const table_t *table = &event->source->particles;
    const double type =
        has(table, TYPE, 1) ? table_number(table, TYPE, item) : 0;
    if (!(sg_abs(type) <= INT32_MAX)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found the type %g, expected a PDG code", type);
    }
    sg_particle_t made = {.type = (int32_t)type};
    SG_TRY(table_whole(table, ID, item, &made.id, error));
    SG_TRY(table_reals(table, VERTEX, 3, item, made.vertex, error));
    SG_TRY(table_reals(table, MOMENTUM, 3, item, made.momentum, error));
    SG_TRY(table_reals(table, MASS, 1, item, &made.mass, error));
    SG_TRY(table_reals(table, CHARGE, 1, item, &made.charge, error));
    SG_TRY(sg_add_id(&event->lists.particle_ids, (sg_id_t){made.id, place},
                     error));
    return sg_buffer_add(&event->lists.particles, &made, sizeof made, error);
}

static sg_status_t read_lists(event_t *event, uint64_t number,
                              sg_error_t *error)
{
    const table_t *hits = &event->source->hits,
                  *particles = &event->source->particles;
    sg_event_t *const lists = &event->lists;
    event->has_early_ids = has_early_ids(lists->cells.detector);
    lists->complete = has(hits, PARTICLE, 1);
    SG_TRY(table_visit(hits, number, add_hit, event, error));
    SG_TRY(sg_close_ids(&lists->hit_ids, hits->path, error));
    SG_TRY(sg_check_places(&event->places, hits->path, error));
    if (!particles->path) {
        return SG_OK;
    }
    SG_TRY(table_visit(particles, number, add_particle, event, error));
    if (!lists->particles.bytes &&
        SG_BUFFER_COUNT(lists->truth, sg_true_hit_t) >= SG_FEW) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "%s: found no particle of this event, expected those of "
                       "its hits in %s",
                       particles->path, hits->path);
    }
    return sg_close_ids(&lists->particle_ids, particles->path, error);
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    const source_t *source = self;
    event_t event = {
        source, .lists = sg_open_event(batch, source->hits.path, "hit_id")};
    return sg_deliver_event(
        read_lists(&event, identify(self, index).event, error), &event.lists,
        error);
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "parquet_events",
          .help = "Reads hits and their truth from Parquet tables, flat or "
                  "with a row per event.",
          SG_VTABLE(.check = check, .create = create, .destroy = destroy,
                    .count = count, .identify = identify, .read = read_event),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
