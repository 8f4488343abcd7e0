/* Cells from ideal helices and from noise. An event depends only on the seed
 * and on its number. */
#include "deposit.h"

#include <sagitta/physics/gun.h>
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

static sg_status_t add_particles(const settings_t *s, sg_random_t *random,
                                 particles_t truth, sg_cell_list_t *cells,
                                 sg_error_t *error)
{
    const sg_gun_t gun = {s->min_pt,
                          s->max_pt,
                          -s->max_eta,
                          s->max_eta,
                          -SG_PI,
                          SG_PI,
                          .spectrum = SG_EVEN_INVERSE_P,
                          .is_transverse = true};
    for (int64_t i = 0; i < s->particles; i++) {
        const sg_shot_t shot = sg_fire(&gun, random);
        const double q_over_pt = (sg_uniform(random) < 0.5 ? 1 : -1) / shot.pt;
        const helix_t helix = {sg_between(random, -s->max_z, s->max_z),
                               shot.phi, shot.cot_theta,
                               -q_over_pt * s->bz * SG_TESLA};
        SG_TRY(deposit(&helix, cells, error));
        if (truth.z) {
            const double theta = sg_atan2(1, shot.cot_theta);
            truth.z[i] = (float)helix.z;
            truth.phi[i] = (float)helix.phi;
            truth.theta[i] = (float)theta;
            truth.qop[i] = (float)(q_over_pt * sg_sin(theta));
        }
    }
    return SG_OK;
}

static uint32_t draw_below(sg_random_t *random, uint32_t count)
{
    return (uint32_t)sg_between(random, 0, count) % count;
}

static sg_status_t add_noise(const settings_t *settings, sg_random_t *random,
                             sg_cell_list_t *cells, sg_error_t *error)
{
    const sg_modules_t *detector = cells->detector;
    for (int64_t i = 0; i < settings->noise; i++) {
        const sg_sensor_t *sensor =
            &sg_sensors(detector)[draw_below(random, detector->n_sensors)];
        const uint32_t channel0 = draw_below(random, sensor->axes[0].bins);
        const uint32_t channel1 = draw_below(random, sensor->axes[1].bins);
        SG_TRY(sg_add_cell(cells, sensor->key, channel0, channel1,
                           (float)sg_between(random, 0.01, 0.05), error));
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
    sg_random_t random = sg_random((uint64_t)settings->seed, index);
    sg_status_t status = add_particles(
        settings, &random, particles_view(batch->tables[TRUTH]), &cells, error);
    if (status == SG_OK) {
        status = add_noise(settings, &random, &cells, error);
    }
    return sg_deliver_cells(status, &cells, batch, CELLS, error);
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "demo_events",
          .help = "Makes cells from ideal helices and noise, with no file.",
          SG_VTABLE(.check = check, .count = count, .read = read_event),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
