/* Ties an event's measurements to its particles. */
#include "event.h"

#include <inttypes.h>

static bool in_volumes(sg_ints_t volumes, uint64_t geometry_id)
{
    bool found = volumes.count == 0;
    for (uint64_t i = 0; i < volumes.count; i++) {
        found |= volumes.items[i] == sg_volume_of(geometry_id);
    }
    return found;
}

typedef struct {
    uint64_t particle, layer;
    uint32_t row;
} entry_t;

static int by_particle_and_layer(const void *left, const void *right)
{
    const entry_t *a = left, *b = right;
    return a->particle != b->particle
               ? (a->particle > b->particle) - (a->particle < b->particle)
               : (a->layer > b->layer) - (a->layer < b->layer);
}

static int by_id(const void *left, const void *right)
{
    const origin_t *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static void list_origins(event_t *event, entry_t *entries)
{
    const sg_truth_const_t *truth = &event->truth;
    uint32_t count = 0;
    for (uint32_t row = 0; row < ROWS_OF(*truth); row++) {
        const uint64_t id = truth->geometry_id[row];
        event->labels[row].origin = SG_NONE;
        if (truth->particle_id[row] &&
            in_volumes(event->settings->volumes, id)) {
            entries[count++] =
                (entry_t){truth->particle_id[row],
                          id & (SG_ID_VOLUME | SG_ID_LAYER), row};
        }
    }
    qsort(entries, count, sizeof *entries, by_particle_and_layer);
    for (const entry_t *entry = entries; entry < entries + count; entry++) {
        const bool first =
            entry == entries || entry[-1].particle != entry->particle;
        if (first) {
            event->origins[event->n_origins++] =
                (origin_t){.id = entry->particle, .row = SG_NONE};
        }
        origin_t *const origin = &event->origins[event->n_origins - 1];
        event->labels[entry->row].origin = event->n_origins - 1;
        origin->n_hits++;
        origin->n_layers +=
            (first || entry[-1].layer != entry->layer) &&
            in_volumes(event->settings->layer_volumes, entry->layer);
    }
}

static sg_status_t check_rows(const char *name, const uint32_t *rows,
                              uint32_t count, uint32_t limit, sg_error_t *error)
{
    for (uint32_t i = 0; rows && i < count; i++) {
        if (rows[i] >= limit) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "row %u of %s: found %u, expected a row below %u", i,
                           name, rows[i], limit);
        }
    }
    return SG_OK;
}

/* The inputs may come from steps that have nothing to do with each other. */
static sg_status_t check_links(const event_t *e, sg_error_t *error)
{
    const uint32_t n_measurements = ROWS_OF(e->measurements);
    const uint32_t n_points = ROWS_OF(e->points), n_seeds = ROWS_OF(e->seeds);
    if (e->ids.rows.offsets && ROWS_OF(e->ids) != n_measurements) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %u hit ids, expected one for each of %u "
                       "measurements",
                       ROWS_OF(e->ids), n_measurements);
    }
    SG_TRY(check_rows("spacepoints", e->points.measurement, n_points,
                      n_measurements, error));
    SG_TRY(check_rows("seeds", e->seeds.bottom, n_seeds, n_points, error));
    SG_TRY(check_rows("seeds", e->seeds.middle, n_seeds, n_points, error));
    SG_TRY(check_rows("seeds", e->seeds.top, n_seeds, n_points, error));
    for (uint32_t i = 0; i < ROWS_OF(e->tracks); i++) {
        if ((uint64_t)e->tracks.first_state[i] + e->tracks.n_measurements[i] >
            ROWS_OF(e->states)) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "track %u has states beyond the %u of track_states",
                           i, ROWS_OF(e->states));
        }
    }
    return check_rows("track_states", e->states.measurement, ROWS_OF(e->states),
                      n_measurements, error);
}

sg_status_t open_event(event_t *event, sg_error_t *error)
{
    SG_TRY(check_links(event, error));
    const size_t room = ROWS_OF(event->truth) + 1ull;
    event->origins = malloc(room * sizeof *event->origins);
    event->labels = calloc(room, sizeof *event->labels);
    event->is_fake = calloc(ROWS_OF(event->tracks) + 1ull, sizeof(bool));
    entry_t *const entries = malloc(room * sizeof *entries);
    if (!event->origins || !event->labels || !event->is_fake || !entries) {
        free(entries);
        return SG_NO_MEMORY(error);
    }
    list_origins(event, entries);
    free(entries);
    for (uint32_t row = 0; row < ROWS_OF(event->particles); row++) {
        const origin_t key = {.id = event->particles.particle_id[row]};
        origin_t *const origin =
            bsearch(&key, event->origins, event->n_origins, sizeof key, by_id);
        if (origin && origin->row != SG_NONE) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found particle_id %" PRIu64 " in rows %u and %u of "
                           "the particles, expected it once",
                           key.id, origin->row, row);
        }
        if (origin) {
            origin->row = row;
        }
    }
    return SG_OK;
}

void close_event(event_t *event)
{
    free(event->origins);
    free(event->labels);
    free(event->is_fake);
}

range_t truth_of(const event_t *event, uint32_t measurement)
{
    const uint64_t id = event->ids.hit_id[measurement];
    const uint64_t *ids = event->truth.hit_id;
    const uint32_t count = ROWS_OF(event->truth);
    range_t rows = {0, count};
    while (rows.begin < rows.end) {
        const uint32_t middle = rows.begin + (rows.end - rows.begin) / 2;
        if (ids[middle] < id) {
            rows.begin = middle + 1;
        } else {
            rows.end = middle;
        }
    }
    while (rows.end < count && ids[rows.end] == id) {
        rows.end++;
    }
    return rows;
}

/* A measurement votes once for each of its particles. */
static void vote(event_t *event, range_t rows, verdict_t *verdict)
{
    for (uint32_t row = rows.begin; row < rows.end; row++) {
        const uint32_t origin = event->labels[row].origin;
        if (origin == SG_NONE ||
            (row > rows.begin && event->labels[row - 1].origin == origin)) {
            continue;
        }
        if (++event->origins[origin].votes > verdict->n_leading) {
            verdict->leader = origin;
            verdict->n_leading++;
        }
    }
}

verdict_t judge(event_t *event, const uint32_t *measurements, uint32_t count)
{
    verdict_t verdict = {.leader = SG_NONE};
    for (uint32_t i = 0; i < count; i++) {
        const range_t rows = truth_of(event, measurements[i]);
        verdict.n_judged +=
            (rows.begin < rows.end || event->truth.complete[0]) &&
            in_volumes(event->settings->volumes,
                       event->measurements.geometry_id[measurements[i]]);
        vote(event, rows, &verdict);
    }
    for (uint32_t i = 0; i < count; i++) {
        const range_t rows = truth_of(event, measurements[i]);
        for (uint32_t row = rows.begin; row < rows.end; row++) {
            if (event->labels[row].origin != SG_NONE) {
                event->origins[event->labels[row].origin].votes = 0;
            }
        }
    }
    return verdict;
}
