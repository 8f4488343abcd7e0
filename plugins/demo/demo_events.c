/* Cells from ideal helices and from noise. An event depends only on the seed
 * and on its number. */
#include "deposit.h"

#include <sagitta/math.h>
#include <sagitta/physics/units.h>

typedef struct {
    int64_t count, seed, particles, noise;
    double bz, min_pt, max_pt, max_eta, max_z;
} settings_t;

static const sg_param_t params[] = {
    SG_INT(settings_t, count, "10", 0, 1e12, "events to make"),
    SG_INT(settings_t, seed, "1", 0, 1e18, "of the random numbers"),
    SG_INT(settings_t, particles, "500", 0, 1e6, "per event"),
    SG_INT(settings_t, noise, "200", 0, 1e8, "cells lit at random, per event"),
    SG_REAL(settings_t, bz, "2", "T", -100, 100, "the field along z"),
    SG_REAL(settings_t, min_pt, "0.6", "GeV", 0.01, 1e6,
            "least pT; 1/pT is drawn evenly"),
    SG_REAL(settings_t, max_pt, "10", "GeV", 0.01, 1e6, "greatest pT"),
    SG_REAL(settings_t, max_eta, "1.5", "", 0, 10, "greatest |eta|"),
    SG_REAL(settings_t, max_z, "100", "mm", 0, 1e4,
            "greatest |z| of a particle's start on the beam line"),
};

#define PARTICLES(X)                                                           \
    X(ROWS, rows, "", "one row per particle")                                  \
    X(F32, z, "mm", "start on the beam line")                                  \
    X(F32, phi, "rad", "azimuth at the start")                                 \
    X(F32, theta, "rad", "polar angle")                                        \
    X(F32, qop, "1/GeV", "charge over momentum")
SG_COLLECTION(particles, PARTICLES)

enum { MODULES, CELLS, TRUTH };
static const sg_port_t ports[] = {
    [MODULES] = SG_MODULES_PORT(SG_INPUT),
    [CELLS] = SG_PORT(SG_OUTPUT, "cells", sg_cells_schema,
                      "the cells, particle by particle"),
    [TRUTH] = SG_PORT(SG_OUTPUT | SG_OPTIONAL, "particles", particles_schema,
                      "the particles that made them"),
};

static sg_status_t check(const void *given, sg_error_t *error)
{
    const settings_t *settings = given;
    if (settings->max_pt < settings->min_pt) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "max_pt: found %g GeV, expected at least min_pt, %g GeV",
                       settings->max_pt, settings->min_pt);
    }
    return SG_OK;
}

static uint64_t count(const void *settings)
{
    return (uint64_t)((const settings_t *)settings)->count;
}

static sg_event_id_t identify(SG_UNUSED const void *settings, uint64_t index)
{
    return (sg_event_id_t){.event = index};
}

/* The SplitMix64 generator. */
static uint64_t next_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

static double draw(uint64_t *state, double low, double high)
{
    return low + (high - low) * (double)(next_random(state) >> 11) * 0x1p-53;
}

static sg_status_t add_particles(const settings_t *settings, uint64_t *state,
                                 particles_t truth, sg_cell_list_t *cells,
                                 sg_error_t *error)
{
    for (int64_t i = 0; i < settings->particles; i++) {
        const double charge = next_random(state) & 1 ? 1 : -1;
        const double q_over_pt =
            charge * draw(state, 1 / settings->max_pt, 1 / settings->min_pt);
        const double exp_eta =
            sg_exp(draw(state, -settings->max_eta, settings->max_eta));
        helix_t helix = {.cot_theta = (exp_eta - 1 / exp_eta) / 2,
                         .curvature = -q_over_pt * settings->bz * SG_TESLA};
        helix.phi = draw(state, -SG_PI, SG_PI);
        helix.z = draw(state, -settings->max_z, settings->max_z);
        SG_TRY(deposit(&helix, cells, error));
        if (truth.z) {
            truth.z[i] = (float)helix.z;
            truth.phi[i] = (float)helix.phi;
            truth.theta[i] = (float)sg_atan2(1, helix.cot_theta);
            truth.qop[i] = (float)(q_over_pt * 2 / (exp_eta + 1 / exp_eta));
        }
    }
    return SG_OK;
}

static sg_status_t add_noise(const settings_t *settings, uint64_t *state,
                             sg_cell_list_t *cells, sg_error_t *error)
{
    const sg_modules_t *detector = cells->detector;
    for (int64_t i = 0; i < settings->noise; i++) {
        const sg_sensor_t *sensor =
            &sg_sensors(detector)[next_random(state) % detector->n_sensors];
        const uint64_t channel0 = next_random(state) % sensor->axes[0].bins;
        const uint64_t channel1 = next_random(state) % sensor->axes[1].bins;
        SG_TRY(sg_add_cell(cells, sensor->key, channel0, channel1,
                           (float)draw(state, 0.01, 0.05), error));
    }
    return SG_OK;
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    const settings_t *settings = self;
    sg_cell_list_t cells = {.detector = sg_detector_on(batch, MODULES)};
    if (!cells.detector->n_sensors || !sg_sensors(cells.detector)->placed) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "the detector does not say where its modules are");
    }
    if (batch->tables[TRUTH]) {
        SG_TRY(batch->host->resize(batch, TRUTH, "rows",
                                   (uint64_t)settings->particles, error));
    }
    uint64_t state = (uint64_t)settings->seed;
    state = next_random(&state) + index;
    state = next_random(&state);
    sg_status_t status = add_particles(
        settings, &state, particles_view(batch->tables[TRUTH]), &cells, error);
    if (status == SG_OK) {
        status = add_noise(settings, &state, &cells, error);
    }
    return sg_deliver_cells(status, &cells, batch, CELLS, error);
}

static const sg_vtable_t vtable = {.size = sizeof vtable,
                                   .check = check,
                                   .count = count,
                                   .identify = identify,
                                   .read = read_event};

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "demo_events",
          .help = "Makes cells from ideal helices and noise, with no file.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params));
