/* Writes simulated events as ACTS's CSV files. */
#include "text/buffer.h"
#include "text/format.h"

#include <inttypes.h>
#include <sagitta/physics/cells.h>
#include <sagitta/physics/measurements.h>
#include <sagitta/physics/truth.h>
#include <sagitta/plugin.h>

#define ROW_BYTES (16 * SG_NUMBER_BYTES)

enum { PARTICLES, TRUTH, DEPOSITS, MEASUREMENTS, HIT_IDS, CELLS, CELL_HITS };

static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "particles", sg_particles_schema,
            "for -particles_initial.csv"),
    SG_PORT(SG_INPUT, "truth", sg_truth_schema,
            "for -hits.csv and -measurement-simhit-map.csv"),
    SG_PORT(SG_INPUT, "deposits", sg_deposits_schema, "for -hits.csv"),
    SG_PORT(SG_INPUT, "given_measurements", sg_measurements_schema,
            "for -measurements.csv, if the hits were smeared"),
    SG_PORT(SG_INPUT, "given_hit_ids", sg_hit_ids_schema, "their ids"),
    SG_PORT(SG_INPUT, "cells", sg_cells_schema,
            "for -cells.csv, if the hits were digitized"),
    SG_PORT(SG_INPUT, "cell_hits", sg_hit_ids_schema, "their hits"),
};

#define ROWS_OF(view) ((view).rows.offsets ? SG_SIZE((view).rows) : 0)

typedef struct {
    sg_particles_const_t particles;
    sg_truth_const_t truth;
    sg_deposits_const_t deposits;
    sg_measurements_const_t measurements;
    sg_hit_ids_const_t hit_ids, cell_hits;
    sg_cells_const_t cells;
} event_t;

/* Each of these writes fields with a comma after them, and returns the end. */
typedef char *row_fn(char *to, const event_t *event, uint32_t row);

static char *put_whole(char *to, uint64_t value)
{
    return stpcpy(sg_format_u64(to, value), ",");
}

static char *put_reals(char *to, const float *const *columns, uint32_t count,
                       uint32_t row)
{
    for (uint32_t i = 0; i < count; i++) {
        to = stpcpy(sg_format_f32(to, columns[i][row]), ",");
    }
    return to;
}

static char *put_particle(char *to, const event_t *event, uint32_t row)
{
    const sg_particles_const_t *p = &event->particles;
    const float *const reals[] = {p->vx, p->vy, p->vz, p->vt, p->px,
                                  p->py, p->pz, p->m,  p->q};
    to = put_whole(to, p->particle_id[row]);
    to = stpcpy(sg_format_i64(to, p->particle_type[row]), ",0,");
    return put_reals(to, reals, SG_COUNT(reals), row);
}

static char *put_hit(char *to, const event_t *event, uint32_t row)
{
    const sg_truth_const_t *t = &event->truth;
    const sg_deposits_const_t *d = &event->deposits;
    const float *const reals[] = {
        t->tx,  t->ty, t->tz,      d->tt,      t->tpx,     t->tpy,
        t->tpz, d->te, d->deltapx, d->deltapy, d->deltapz, d->deltae};
    to = put_whole(put_whole(to, t->particle_id[row]), t->geometry_id[row]);
    return put_whole(put_reals(to, reals, SG_COUNT(reals), row), d->index[row]);
}

static char *put_link(char *to, const event_t *event, uint32_t row)
{
    return put_whole(put_whole(to, event->truth.hit_id[row]), row);
}

/* The key is one raw byte, as ACTS writes it. */
static char *put_measurement(char *to, const event_t *event, uint32_t row)
{
    const sg_measurements_const_t *m = &event->measurements;
    const uint32_t measured =
        m->dimensions[row] == 2 ? 3 : 1 + m->subspace[row];
    const float zero = 0;
    const float *const local[] = {measured & 1 ? m->local0 + row : &zero,
                                  measured & 2 ? m->local1 + row : &zero};
    const float *const variance[] = {measured & 1 ? m->var_local0 + row : &zero,
                                     measured & 2 ? m->var_local1 + row
                                                  : &zero};
    to = put_whole(to, event->hit_ids.hit_id[row]);
    to = put_whole(to, m->geometry_id[row]);
    *to++ = (char)(2 * measured);
    *to++ = ',';
    to = stpcpy(put_reals(to, local, 2, 0), "0,0,0,");
    return stpcpy(put_reals(to, variance, 2, 0), "0,0,0,");
}

static char *put_cell(char *to, const event_t *event, uint32_t row)
{
    const sg_cells_const_t *c = &event->cells;
    to = put_whole(to, c->geometry_id[c->module[row]]);
    to = put_whole(to, event->cell_hits.hit_id[row]);
    to = put_whole(put_whole(to, c->channel0[row]), c->channel1[row]);
    return put_reals(stpcpy(to, "0,"), &c->value, 1, row);
}

typedef struct {
    const char *suffix, *header;
    row_fn *put_row;
} file_t;

static const file_t particles_file = {
    "particles_initial",
    "particle_id,particle_type,process,vx,vy,vz,vt,px,py,pz,m,q\n",
    put_particle};
static const file_t hits_file = {
    "hits",
    "particle_id,geometry_id,tx,ty,tz,tt,tpx,tpy,tpz,te,deltapx,deltapy,"
    "deltapz,deltae,index\n",
    put_hit};
static const file_t map_file = {"measurement-simhit-map",
                                "measurement_id,hit_id\n", put_link};
static const file_t measurements_file = {
    "measurements",
    "measurement_id,geometry_id,local_key,local0,local1,phi,theta,time,"
    "var_local0,var_local1,var_phi,var_theta,var_time\n",
    put_measurement};
static const file_t cells_file = {
    "cells", "geometry_id,measurement_id,channel0,channel1,timestamp,value\n",
    put_cell};

static sg_status_t write_file(const sg_batch_t *batch, const event_t *event,
                              const file_t *file, uint32_t n_rows,
                              sg_buffer_t *text, sg_error_t *error)
{
    text->bytes = 0;
    SG_TRY(sg_buffer_add(text, file->header, strlen(file->header), error));
    for (uint32_t row = 0; row < n_rows; row++) {
        SG_TRY(sg_buffer_reserve(text, ROW_BYTES, error));
        char *const end = file->put_row(text->data + text->bytes, event, row);
        end[-1] = '\n';
        text->bytes = (size_t)(end - text->data);
    }
    char name[80];
    (void)snprintf(name, sizeof name, "event%09" PRIu64 "-%s.csv",
                   batch->events[0].event, file->suffix);
    return batch->host->write_file(batch->host, name, text->data, text->bytes,
                                   error);
}

static sg_status_t write_files(const sg_batch_t *batch, const event_t *event,
                               sg_buffer_t *text, sg_error_t *error)
{
    const uint32_t n_hits = ROWS_OF(event->truth);
    const uint32_t n_cells = ROWS_OF(event->cells);
    const uint32_t n_measurements = ROWS_OF(event->measurements);
    if (ROWS_OF(event->deposits) != n_hits ||
        ROWS_OF(event->cell_hits) != n_cells ||
        ROWS_OF(event->hit_ids) != n_measurements) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "found inputs whose rows differ in number, expected "
                       "those of one `simulate` step");
    }
    SG_TRY(write_file(batch, event, &particles_file, ROWS_OF(event->particles),
                      text, error));
    SG_TRY(write_file(batch, event, &hits_file, n_hits, text, error));
    SG_TRY(write_file(batch, event, &map_file, n_hits, text, error));
    return event->deposits.as_cells && event->deposits.as_cells[0]
               ? write_file(batch, event, &cells_file, n_cells, text, error)
               : write_file(batch, event, &measurements_file, n_measurements,
                            text, error);
}

static sg_status_t write_event(SG_UNUSED void *self, sg_batch_t *batch,
                               sg_error_t *error)
{
    const sg_table_t *const *tables = batch->tables;
    const event_t event = {
        .particles = sg_particles_const_view(tables[PARTICLES]),
        .truth = sg_truth_const_view(tables[TRUTH]),
        .deposits = sg_deposits_const_view(tables[DEPOSITS]),
        .measurements = sg_measurements_const_view(tables[MEASUREMENTS]),
        .hit_ids = sg_hit_ids_const_view(tables[HIT_IDS]),
        .cells = sg_cells_const_view(tables[CELLS]),
        .cell_hits = sg_hit_ids_const_view(tables[CELL_HITS])};
    sg_buffer_t text = {0};
    const sg_status_t status = write_files(batch, &event, &text, error);
    free(text.data);
    return status;
}

static const sg_vtable_t vtable = {.size = sizeof vtable, .write = write_event};

SG_MODULE(.kind = SG_KIND_SINK, .flags = SG_CONCURRENT, .name = "acts_writer",
          .help = "Writes simulated events as ACTS's CSV files.",
          .vtable = &vtable, SG_PORTS(ports));
