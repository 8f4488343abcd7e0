/* Writes simulated events as ACTS's CSV files. */
#include "events/agreement.h"

#include <sagitta/physics/cells.h>
#include <sagitta/physics/measurements.h>
#include <sagitta/physics/truth.h>
#include <sagitta/plugin.h>
#include <sagitta/text/write.h>

#define PORTS(X)                                                               \
    X(INPUT, particles, "particles", sg_generated,                             \
      "for -particles_initial.csv")                                            \
    X(INPUT, truth, "truth", sg_truth,                                         \
      "for -hits.csv and -measurement-simhit-map.csv")                         \
    X(INPUT, deposits, "deposits", sg_deposits, "for -hits.csv")               \
    X(INPUT, given, "given_measurements", sg_measurements,                     \
      "for -measurements.csv, if the hits were smeared")                       \
    X(INPUT, hit_ids, "given_hit_ids", sg_hit_ids, "their ids")                \
    X(INPUT, cells, "cells", sg_cells,                                         \
      "for -cells.csv, if the hits were digitized")                            \
    X(INPUT, cell_hits, "cell_hits", sg_hit_ids, "their hits")                 \
    X(CONDITIONS, modules, SG_MODULES_PORT(SG_INPUT | SG_OPTIONAL))
SG_PORT_TABLE(ports, PORTS)

typedef struct {
    SG_VIEWS(PORTS)
} event_t;

#define ROWS_OF(view) ((view).rows.offsets ? SG_SIZE((view).rows) : 0)

static char *put_row(char *to, SG_UNUSED const void *values, size_t row)
{
    return sg_format_u64(to, row);
}

static char *put_module(char *to, const void *values, size_t row)
{
    const sg_cells_const_t *cells = values;
    return sg_format_u64(to, cells->geometry_id[cells->module[row]]);
}

/* A bit for each local coordinate that is measured. */
static uint32_t measured(const sg_measurements_const_t *given, size_t row)
{
    return given->dimensions[row] == 2 ? 3 : 1 + given->subspace[row];
}

/* One raw byte, as ACTS writes it. */
static char *put_key(char *to, const void *given, size_t row)
{
    *to = (char)(2 * measured(given, row));
    return to + 1;
}

typedef struct {
    const sg_measurements_const_t *given;
    uint32_t axis;
    const float *values;
} local_t;

static char *put_local(char *to, const void *values, size_t row)
{
    const local_t *local = values;
    const bool known = measured(local->given, row) >> local->axis & 1;
    return sg_format_f32(to, known ? local->values[row] : 0);
}

typedef struct {
    const sg_truth_const_t *truth;
    const sg_conditions_t *modules;
    int axis;
} position_t;

/* Where the hit seems to be to those who know of no misalignment. */
static char *put_position(char *to, const void *values, size_t row)
{
    const position_t *position = values;
    const sg_truth_const_t *truth = position->truth;
    float point[3] = {truth->tx[row], truth->ty[row], truth->tz[row]};
    if (position->modules) {
        const sg_modules_t *aligned = position->modules->host;
        sg_carry_point(aligned, sg_nominal_modules(aligned),
                       truth->geometry_id[row], point);
    }
    return sg_format_f32(to, point[position->axis]);
}

/* ACTS has no columns for them, so they are added only where needed. */
static bool has_decays(const event_t *e)
{
    bool found = false;
    for (uint32_t i = 0; e->particles.flight && i < ROWS_OF(e->particles);
         i++) {
        found |= e->particles.flight[i] > 0;
    }
    return found;
}

/* clang-format off */
#define OF(view, type, name) SG_CSV_OUTPUT(#name, type, e->view.name)
#define REAL(view, name) OF(view, F32, name)
#define ZERO(name) SG_CSV_OUTPUT(#name, F32, NULL)
#define LOCAL(name, axis)                                                      \
    {#name, 0, &(local_t){&e->given, axis, e->given.name}, put_local}
#define POSITION(name, axis)                                                   \
    {#name, 0, &(position_t){&e->truth, batch->conditions[PORT_modules], axis},\
     put_position}
#define WRITE(suffix, columns, view)                                           \
    sg_csv_write(batch, suffix ".csv", columns, SG_COUNT(columns),             \
                 ROWS_OF(e->view), error)

static sg_status_t write_files(const sg_batch_t *batch, const event_t *e,
                               sg_error_t *error)
{
    const sg_csv_output_t particles[] = {
        OF(particles, U64, particle_id), OF(particles, I32, particle_type),
        ZERO(process), REAL(particles, vx), REAL(particles, vy),
        REAL(particles, vz), REAL(particles, vt), REAL(particles, px),
        REAL(particles, py), REAL(particles, pz), REAL(particles, m),
        REAL(particles, q), OF(particles, U64, parent_id),
        REAL(particles, flight)};
    const sg_csv_output_t hits[] = {
        OF(truth, U64, particle_id), OF(truth, U64, geometry_id),
        POSITION(tx, 0), POSITION(ty, 1), POSITION(tz, 2), REAL(deposits, tt),
        REAL(truth, tpx), REAL(truth, tpy), REAL(truth, tpz),
        REAL(deposits, te), REAL(deposits, deltapx), REAL(deposits, deltapy),
        REAL(deposits, deltapz), REAL(deposits, deltae),
        OF(deposits, U32, index)};
    const sg_csv_output_t links[] = {
        SG_CSV_OUTPUT("measurement_id", U64, e->truth.hit_id),
        {"hit_id", 0, NULL, put_row}};
    const sg_csv_output_t measurements[] = {
        SG_CSV_OUTPUT("measurement_id", U64, e->hit_ids.hit_id),
        OF(given, U64, geometry_id), {"local_key", 0, &e->given, put_key},
        LOCAL(local0, 0), LOCAL(local1, 1), ZERO(phi), ZERO(theta), ZERO(time),
        LOCAL(var_local0, 0), LOCAL(var_local1, 1), ZERO(var_phi),
        ZERO(var_theta), ZERO(var_time)};
    const sg_csv_output_t cells[] = {
        {"geometry_id", 0, &e->cells, put_module},
        SG_CSV_OUTPUT("measurement_id", U64, e->cell_hits.hit_id),
        OF(cells, U16, channel0), OF(cells, U16, channel1), ZERO(timestamp),
        REAL(cells, value)};
    /* clang-format on */
    SG_TRY(sg_csv_write(batch, "particles_initial.csv", particles,
                        SG_COUNT(particles) - (has_decays(e) ? 0 : 2),
                        ROWS_OF(e->particles), error));
    SG_TRY(WRITE("hits", hits, truth));
    SG_TRY(WRITE("measurement-simhit-map", links, truth));
    return e->deposits.as_cells && e->deposits.as_cells[0]
               ? WRITE("cells", cells, cells)
               : WRITE("measurements", measurements, given);
}

static sg_status_t write_event(SG_UNUSED void *self, sg_batch_t *batch,
                               sg_error_t *error)
{
    const event_t event = {SG_BIND(PORTS)};
    if (ROWS_OF(event.deposits) != ROWS_OF(event.truth) ||
        ROWS_OF(event.cell_hits) != ROWS_OF(event.cells) ||
        ROWS_OF(event.hit_ids) != ROWS_OF(event.given)) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "found inputs whose rows differ in number, expected "
                       "those of one `simulate` step");
    }
    return write_files(batch, &event, error);
}

SG_MODULE(.kind = SG_KIND_SINK, .flags = SG_CONCURRENT, .name = "acts_writer",
          .help = "Writes simulated events as ACTS's CSV files.",
          SG_VTABLE(.write = write_event), SG_PORTS(ports));
