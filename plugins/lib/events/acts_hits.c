#include "acts_hits.h"

#define BARE_SHARE 0.3 /* of the hits may stay under the threshold */
#define NEARBY 2.0f    /* mm, between a hit and what it caused */
#define MOST_TRIED 256 /* measurements of a module, for one hit */

enum { MODULE, ID, POSITION = ID + SG_N_ID_COLUMNS, MOMENTUM = POSITION + 3 };
static const sg_csv_column_t hit_columns[] = {
    {"geometry_id", SG_CSV_U64, false, NULL}, SG_ID_COLUMNS("particle_id"),
    {"tx", SG_CSV_F32, false, "mm"},          {"ty", SG_CSV_F32, false, "mm"},
    {"tz", SG_CSV_F32, false, "mm"},          {"tpx", SG_CSV_F32, true, "GeV"},
    {"tpy", SG_CSV_F32, true, "GeV"},         {"tpz", SG_CSV_F32, true, "GeV"}};

static const sg_csv_column_t map_columns[] = {
    {"measurement_id", SG_CSV_U64, false, NULL},
    {"hit_id", SG_CSV_U64, false, NULL}};

static sg_status_t add_hit(void *data, const sg_csv_row_t *row,
                           sg_error_t *error)
{
    hits_t *const hits = data;
    const sg_modules_t *detector = hits->event->cells.detector;
    hit_t hit = {.truth.hit_id = SG_BUFFER_COUNT(hits->rows, hit),
                 .truth.geometry_id = row->values[MODULE].u64};
    sg_true_hit_t *const truth = &hit.truth;
    SG_TRY(sg_read_particle_id(row, ID, &truth->particle_id,
                               &hits->name_particles, error));
    SG_TRY(sg_read_vector(row, hit_columns, POSITION, truth->position, error));
    SG_TRY(sg_read_vector(row, hit_columns, MOMENTUM, truth->momentum, error));
    const sg_status_t status = sg_require_sensor(
        &hits->event->cells, &truth->geometry_id, &hit.sensor, error);
    SG_TRY(hits->need_sensors ? status : SG_OK);
    if (hit.sensor) {
        sg_to_local(hit.sensor, truth->position, hit.local);
        sg_note_place(&hits->places, detector, hit.sensor, hit.local, 0,
                      row->line);
    }
    sg_note_origin(hits->event, truth, truth->position, row->line);
    return sg_buffer_add(&hits->rows, &hit, sizeof hit, error);
}

sg_status_t sg_acts_read_hits(hits_t *hits, const char *path, sg_error_t *error)
{
    hits->path = path;
    SG_TRY(sg_csv_read(path, hit_columns, SG_COUNT(hit_columns), add_hit, hits,
                       error));
    SG_TRY(sg_check_places(&hits->places, path, error));
    return sg_check_origins(hits->event, path, error);
}

typedef struct {
    hits_t *hits;
    sg_tally_t elsewhere; /* links that join two modules */
    sg_gaps_t gaps;
} map_t;

static sg_status_t add_link(void *data, const sg_csv_row_t *row,
                            sg_error_t *error)
{
    map_t *const map = data;
    hits_t *const hits = map->hits;
    const size_t count = SG_BUFFER_COUNT(hits->rows, hit_t);
    const uint64_t index = row->values[1].u64;
    if (index >= count) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "found hit_id %" PRIu64 ", expected a row number below "
            "%zu, the rows of %s. Is that cut short, or of another event?",
            index, count, hits->path);
    }
    hit_t *const hit = SG_BUFFER_ITEMS(hits->rows, hit_t) + index;
    sg_true_hit_t truth = hit->truth;
    truth.hit_id = row->values[0].u64;
    hit->is_linked = true;
    sg_sighting_t *seen = sg_find_hit(hits->event, truth.hit_id, row->line);
    sg_note_cells(&map->gaps, seen);
    if (seen) {
        sg_count(&map->elsewhere,
                 (seen->geometry_id ^ truth.geometry_id) & ~SG_ID_EXTRA);
        memcpy(seen->point, truth.position, sizeof seen->point);
        seen->n_points++;
    }
    return hits->name_particles
               ? sg_buffer_add(&hits->event->truth, &truth, sizeof truth, error)
               : SG_OK;
}

static int by_module(const void *left, const void *right)
{
    const sg_sighting_t *a = left, *b = right;
    return a->geometry_id != b->geometry_id
               ? SG_ORDER(a->geometry_id, b->geometry_id)
               : SG_ORDER(a->id, b->id);
}

/* Whether one of `count` sightings, which ascend by module, is the hit's. */
static bool is_among(const hit_t *hit, const sg_sighting_t *seen, size_t count)
{
    const uint64_t module = hit->truth.geometry_id;
    size_t low = 0;
    for (size_t left = count; left > 1; left -= left / 2) {
        low += seen[low + left / 2 - 1].geometry_id < module ? left / 2 : 0;
    }
    for (size_t i = low;
         i < count && i < low + MOST_TRIED && seen[i].geometry_id == module;
         i++) {
        bool near = true;
        for (int k = 0; k < 2 && hit->sensor && hit->sensor->placed; k++) {
            near &= hit->local[k] > seen[i].low[k] - NEARBY &&
                    hit->local[k] < seen[i].high[k] + NEARBY;
        }
        if (near) {
            return true;
        }
    }
    return false;
}

/* The map leaves out noise, and hits that were not seen. But these two do not
 * lie on top of each other. Only the noise stays in the sightings. */
static sg_status_t check_whole(const hits_t *hits, const char *path,
                               sg_error_t *error)
{
    sg_buffer_t *const sightings = &hits->event->sightings;
    sg_sighting_t *const seen = SG_BUFFER_ITEMS(*sightings, sg_sighting_t);
    size_t n_noise = 0;
    for (size_t i = 0; i < SG_BUFFER_COUNT(*sightings, sg_sighting_t); i++) {
        if (!seen[i].n_points) {
            seen[n_noise++] = seen[i];
        }
    }
    sightings->bytes = n_noise * sizeof *seen;
    if (n_noise < SG_FEW) {
        return SG_OK;
    }
    qsort(seen, n_noise, sizeof *seen, by_module);
    sg_tally_t forgotten = {0};
    const size_t n_hits = SG_BUFFER_COUNT(hits->rows, hit_t);
    for (size_t i = 0; i < n_hits; i++) {
        const hit_t *hit = SG_BUFFER_ITEMS(hits->rows, hit_t) + i;
        if (!hit->is_linked) {
            sg_count(&forgotten, is_among(hit, seen, n_noise));
        }
    }
    return sg_too_many(forgotten, 1 / 3.0)
               ? SG_FAIL(
                     error, SG_ERROR_INPUT,
                     "%s: found no row for %zu of the %zu hits of %s that a "
                     "measurement lies on. Is the map cut short?",
                     path, forgotten.odd, n_hits, hits->path)
               : SG_OK;
}

sg_status_t sg_acts_read_map(hits_t *hits, const char *path, bool cells,
                             sg_error_t *error)
{
    sg_event_t *const event = hits->event;
    map_t map = {.hits = hits};
    SG_TRY(sg_csv_read(path, map_columns, SG_COUNT(map_columns), add_link, &map,
                       error));
    if (map.elsewhere.odd && hits->name_particles) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "%s: found %zu of %zu rows that tie a hit of %s to another "
            "module in %s. Is one file of another event, or are the "
            "hits in another order?",
            path, map.elsewhere.odd, map.elsewhere.all, hits->path,
            event->path);
    }
    SG_TRY(cells ? sg_check_gaps(map.gaps, BARE_SHARE, event->path, hits->path,
                                 error)
                 : sg_check_found(&event->hit_ids, path, error));
    SG_TRY(sg_check_sightings(&event->sightings, event->cells.detector, cells,
                              event->path, hits->path, error));
    return check_whole(hits, path, error);
}
