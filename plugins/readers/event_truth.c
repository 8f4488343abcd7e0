/* An event's particles and true hits. TrackML's particles have a subset of the
 * columns of ACTS's. */
#include "event.h"

#include "text/csv.h"

enum { ID, TYPE, VX, VY, VZ, VT, PX, PY, PZ, MASS, CHARGE, N_COLUMNS };
static const sg_csv_column_t columns[] = {
    {"particle_id", SG_CSV_U64, false}, {"particle_type", SG_CSV_I64, true},
    {"vx", SG_CSV_F32, false},          {"vy", SG_CSV_F32, false},
    {"vz", SG_CSV_F32, false},          {"vt", SG_CSV_F32, true},
    {"px", SG_CSV_F32, false},          {"py", SG_CSV_F32, false},
    {"pz", SG_CSV_F32, false},          {"m", SG_CSV_F32, true},
    {"q", SG_CSV_F32, false},
};

typedef struct {
    sg_csv_value_t values[N_COLUMNS];
} particle_t;

sg_status_t sg_check_vector(const sg_csv_row_t *row,
                            const sg_csv_column_t *names, uint32_t first,
                            sg_error_t *error)
{
    for (uint32_t i = 0; i < 3; i++) {
        const uint32_t own = first + i, next = first + (i + 1) % 3;
        if (row->present[own] && !row->present[next]) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found a column '%s', expected '%s' too",
                           names[own].name, names[next].name);
        }
    }
    return SG_OK;
}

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
    SG_TRY(sg_add_id(&event->particle_ids,
                     (sg_id_t){.id = row->values[ID].u64, .line = row->line},
                     error));
    return sg_buffer_add(&event->particles, row->values, sizeof(particle_t),
                         error);
}

sg_status_t sg_read_particles(sg_event_t *event, const char *path,
                              const char *suffix, sg_error_t *error)
{
    if (!event->batch->tables[PARTICLES] || event->particles_path) {
        return SG_OK;
    }
    SG_TRY(sg_find_optional(path, suffix, &event->particles_path, error));
    if (!event->particles_path) {
        return SG_OK;
    }
    event->particle_ids.column = columns[ID].name;
    SG_TRY(sg_csv_read(event->particles_path, columns, N_COLUMNS, add_particle,
                       event, error));
    return sg_close_ids(&event->particle_ids, event->particles_path, error);
}

static sg_status_t deliver_particles(sg_event_t *event, sg_error_t *error)
{
    sg_batch_t *const batch = event->batch;
    const size_t count = SG_BUFFER_COUNT(event->particles, particle_t);
    SG_TRY(batch->host->resize(batch, PARTICLES, "rows", count, error));
    const sg_particles_t out = sg_particles_view(batch->tables[PARTICLES]);
    float *const reals[] = {out.vx, out.vy, out.vz, out.vt, out.px,
                            out.py, out.pz, out.m,  out.q};
    if (!out.event) {
        return SG_OK;
    }
    out.event[0] = batch->events[0].event;
    for (size_t i = 0; i < count; i++) {
        const sg_csv_value_t *values =
            SG_BUFFER_ITEMS(event->particles, particle_t)[i].values;
        out.particle_id[i] = values[ID].u64;
        out.particle_type[i] = (int32_t)values[TYPE].i64;
        for (uint32_t k = 0; k < SG_COUNT(reals); k++) {
            reals[k][i] = values[VX + k].f32;
        }
    }
    return SG_OK;
}

/* Equal ids are ordered too, so that nothing depends on the library's sort. */
static int by_hit(const void *left, const void *right)
{
    const sg_true_hit_t *a = left, *b = right;
    int order = SG_ORDER(a->hit_id, b->hit_id);
    order = order ? order : SG_ORDER(a->particle_id, b->particle_id);
    for (int i = 0; i < 3 && !order; i++) {
        order = SG_ORDER(a->position[i], b->position[i]);
    }
    return order;
}

static sg_status_t deliver_hits(sg_event_t *event, sg_error_t *error)
{
    sg_batch_t *const batch = event->batch;
    sg_true_hit_t *const hits = SG_BUFFER_ITEMS(event->truth, sg_true_hit_t);
    const size_t count = SG_BUFFER_COUNT(event->truth, sg_true_hit_t);
    SG_TRY(batch->host->resize(batch, TRUTH, "rows", count, error));
    const sg_truth_t out = sg_truth_view(batch->tables[TRUTH]);
    if (!out.complete) {
        return SG_OK;
    }
    out.complete[0] = event->complete;
    if (count) {
        qsort(hits, count, sizeof *hits, by_hit);
    }
    for (size_t i = 0; i < count; i++) {
        out.hit_id[i] = hits[i].hit_id;
        out.particle_id[i] = hits[i].particle_id;
        out.geometry_id[i] = hits[i].geometry_id;
        out.tx[i] = hits[i].position[0];
        out.ty[i] = hits[i].position[1];
        out.tz[i] = hits[i].position[2];
        out.tpx[i] = hits[i].momentum[0];
        out.tpy[i] = hits[i].momentum[1];
        out.tpz[i] = hits[i].momentum[2];
        out.weight[i] = hits[i].weight;
    }
    return SG_OK;
}

sg_status_t sg_deliver_truth(sg_event_t *event, sg_error_t *error)
{
    SG_TRY(deliver_particles(event, error));
    return deliver_hits(event, error);
}
