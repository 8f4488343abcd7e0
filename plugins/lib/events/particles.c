#include "particles.h"

#include <sagitta/math.h>

/* TrackML's particles have a subset of the columns of ACTS's. */
enum {
    ID,
    TYPE = SG_N_ID_COLUMNS,
    VX,
    VY,
    VZ,
    VT,
    PX,
    PY,
    PZ,
    MASS,
    CHARGE,
    N_COLUMNS
};
static const sg_csv_column_t columns[] = {
    SG_ID_COLUMNS("particle_id"),     {"particle_type", SG_CSV_I64, true, NULL},
    {"vx", SG_CSV_F32, false, "mm"},  {"vy", SG_CSV_F32, false, "mm"},
    {"vz", SG_CSV_F32, false, "mm"},  {"vt", SG_CSV_F32, true, SG_UNIT_TIME},
    {"px", SG_CSV_F32, false, "GeV"}, {"py", SG_CSV_F32, false, "GeV"},
    {"pz", SG_CSV_F32, false, "GeV"}, {"m", SG_CSV_F32, true, "GeV"},
    {"q", SG_CSV_F32, false, "e"},
};

static sg_status_t add_particle(void *data, const sg_csv_row_t *row,
                                sg_error_t *error)
{
    sg_event_t *const event = data;
    const int64_t type = row->values[TYPE].i64;
    if (type < INT32_MIN || type > INT32_MAX) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found particle_type %" PRId64 ", expected a PDG code",
                       type);
    }
    const sg_csv_value_t *v = row->values;
    sg_particle_t particle = {.type = (int32_t)type,
                              .time = v[VT].f32,
                              .mass = v[MASS].f32,
                              .charge = v[CHARGE].f32};
    bool named = false;
    SG_TRY(sg_read_particle_id(row, ID, &particle.id, &named, error));
    if (!named) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "expected a column 'particle_id', found none");
    }
    SG_TRY(sg_read_vector(row, columns, VX, particle.vertex, error));
    SG_TRY(sg_read_vector(row, columns, PX, particle.momentum, error));
    SG_TRY(sg_add_id(&event->particle_ids, (sg_id_t){particle.id, row->line},
                     error));
    return sg_buffer_add(&event->particles, &particle, sizeof particle, error);
}

sg_status_t sg_read_particles(sg_event_t *event, const char *suffix,
                              sg_error_t *error)
{
    const char *path = NULL;
    if (event->batch->tables[PARTICLES]) {
        SG_TRY(sg_sibling(event, suffix, &path, error));
    }
    if (!path) {
        return SG_OK;
    }
    SG_TRY(sg_csv_read(path, columns, N_COLUMNS, add_particle, event, error));
    return sg_close_ids(&event->particle_ids, path, error);
}

static double dot(const float a[3], const float b[3])
{
    return (double)a[0] * (double)b[0] + (double)a[1] * (double)b[1] +
           (double)a[2] * (double)b[2];
}

/* Events reuse their ids, so only physics tells whose hits these are. A
 * particle fits if one of its hits lies ahead of it, with no more momentum than
 * it started with. A hit counts if no field of up to 6 T bends it far aside. */
void sg_note_origin(sg_event_t *event, const sg_true_hit_t *hit,
                    const float *point, uint64_t line)
{
    const uint32_t row =
        hit->particle_id && event->particle_ids.path
            ? sg_find_id(&event->particle_ids, hit->particle_id, line)
            : SG_NONE;
    if (row == SG_NONE) {
        return;
    }
    sg_particle_t *const particle =
        SG_BUFFER_ITEMS(event->particles, sg_particle_t) + row;
    particle->has_hits = true;
    if (particle->fits || !point) {
        return;
    }
    const float *const vertex = particle->vertex;
    const float way[] = {point[0] - vertex[0], point[1] - vertex[1],
                         point[2] - vertex[2]};
    const double length = sg_sqrt(dot(way, way));
    const double p = sg_sqrt(dot(particle->momentum, particle->momentum));
    const double p_there = sg_sqrt(dot(hit->momentum, hit->momentum));
    const double aside = 0.1 + 5 / length +
                         0.0009 * sg_abs((double)particle->charge) * length / p;
    if (aside < 1) {
        particle->is_judged = true;
        particle->fits =
            dot(way, particle->momentum) >
                (1 - aside * aside / 2) * length * p &&
            (p_there == 0 || (p_there < 1.05 * p && p_there > 0.01 * p));
    }
}

sg_status_t sg_check_origins(const sg_event_t *event, const char *path,
                             sg_error_t *error)
{
    const sg_id_list_t *const ids = &event->particle_ids;
    const sg_tally_t unknown = {ids->n_missed, ids->n_sought};
    sg_tally_t unseen = {0}, unfit = {0};
    for (size_t i = 0; i < SG_BUFFER_COUNT(event->particles, sg_particle_t);
         i++) {
        const sg_particle_t *particle =
            SG_BUFFER_ITEMS(event->particles, sg_particle_t) + i;
        if (particle->charge != 0) {
            sg_count(&unseen, !particle->has_hits);
        }
        if (particle->is_judged) {
            sg_count(&unfit, !particle->fits);
        }
    }
    /* ACTS may list a selection, and particles that miss the detector. */
    if (sg_too_many(unknown, 0.9) &&
        (sg_too_many(unseen, 0.9) ||
         (!event->particles.bytes && unknown.odd > 100))) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "%s: found no particle for %zu of the %zu hits of %s, and "
            "no hit for %zu of its %zu charged particles. Is it of "
            "another event?",
            ids->path, unknown.odd, unknown.all, path, unseen.odd, unseen.all);
    }
    return sg_too_many(unfit, 0.3)
               ? SG_FAIL(
                     error, SG_ERROR_INPUT,
                     "%s: found %zu of %zu particles whose vertex and momentum "
                     "do not lead to their hits in %s. Is one file of another "
                     "event, or in other units?",
                     ids->path, unfit.odd, unfit.all, path)
               : SG_OK;
}
