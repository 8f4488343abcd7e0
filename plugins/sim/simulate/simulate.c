/* The `simulate` plugin: its ports and parameters, its memory and launches. */
#include "simulate.h"

#include <inttypes.h>
#include <sagitta/given.h>

#define HITS_PER_PARTICLE 14
#define CELLS_PER_HIT 5
#define LEAST_MOMENTUM 0.01 /* GeV */

enum { READOUT_MEASUREMENTS, READOUT_CELLS };

typedef struct {
    int64_t seed;
    bool scattering, energy_loss;
    double path_limit, efficiency;
    uint32_t readout;
    sg_reals_t sigma;
    double thickness, diffusion, charge_noise, threshold, noise_cells;
} settings_t;

#define S settings_t
static const sg_param_t params[] = {
    SG_INT(S, seed, "1", 0, 1e18,
           "with the event's number, it fixes every random number"),
    SG_BOOL(S, scattering, "true", "Gaussian multiple scattering in material"),
    SG_BOOL(S, energy_loss, "true",
            "ionisation loss, with Gaussian straggling"),
    SG_REAL(S, path_limit, "5000", "mm", 1e-3, 1e6,
            "how far a particle is followed"),
    SG_REAL(S, efficiency, "1", "", 0, 1,
            "the chance that a sensor records a particle's hit"),
    SG_CHOICE(S, readout, "measurements", "measurements|cells",
              "whether hits are smeared or digitized"),
    SG_REALS(S, sigma, 2, SG_UNSET, "mm", 1e-6, 1e3,
             "measurements: the smearing along local 0 and 1; by default each "
             "sensor's pitch / sqrt(12)"),
    SG_REAL(S, thickness, SG_UNSET, "mm", 1e-4, 100,
            "cells: the depth that collects charge, in place of each sensor's "
            "own. Charge is counted in mm of path"),
    SG_REAL(S, diffusion, "0.005", "mm", 0, 1,
            "cells: the standard deviation of the charge cloud"),
    SG_REAL(S, charge_noise, "0.002", "", 0, 100,
            "cells: the standard deviation of a cell's charge"),
    SG_REAL(S, threshold, "0.01", "", 0, 100,
            "cells: one with no more charge is not read out"),
    SG_REAL(S, noise_cells, "0.01", "", 0, 1000,
            "cells: the mean number that fire by chance, per sensor and event"),
};

SG_PORT_TABLE(ports, PORTS)

static const char *const faults[] = {
    [SIMULATE_FAULT_PARTICLE] =
        "the particle's position, momentum, mass or charge is out of range",
    [SIMULATE_FAULT_OUTSIDE] = "the particle starts outside the detector's "
                               "volumes; move its vertex",
};

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const bool as_cells =
        ((const settings_t *)setup->settings)->readout == READOUT_CELLS;
    const uint32_t filled = as_cells ? PORT_cells : PORT_measurements;
    const uint32_t empty = as_cells ? PORT_measurements : PORT_cells;
    *self = (void *)setup->settings;
    if (!setup->connected[filled] && setup->connected[empty]) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "readout: no step takes '%s', and '%s' would be empty",
                       ports[filled].name, ports[empty].name);
    }
    return sg_overrules(setup->host, "readout",
                        as_cells ? "sigma" : "thickness",
                        as_cells ? "cells are not smeared"
                                 : "it is the depth that makes cells, and the "
                                   "material is the detector's",
                        error);
}

static sg_status_t check_modules(const sg_batch_t *batch, sg_error_t *error)
{
    const sg_modules_t *modules = batch->conditions[PORT_modules]->host;
    const uint64_t places = (uint64_t)batch->n_events * modules->n_sensors;
    if (modules->has_patterns) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "expected 'modules' that list each sensor, as those of "
                       "the plugin `detector` do");
    }
    if (places > INT32_MAX) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "a batch has %" PRIu64 " sensors in all its events, "
                       "expected at most %d; lower --batch",
                       places, INT32_MAX);
    }
    return SG_OK;
}

static simulate_args_t arguments(const settings_t *s, const sg_batch_t *batch)
{
    const sg_conditions_t *modules = batch->conditions[PORT_modules];
    simulate_args_t a = {
        .transport = sg_transport_config(batch->conditions[PORT_geometry],
                                         batch->conditions[PORT_field], true),
        .modules = modules->device,
        .n_sensors = ((const sg_modules_t *)modules->host)->n_sensors,
        .seed = (uint64_t)s->seed,
        .scattering = s->scattering,
        .energy_loss = s->energy_loss,
        .efficiency = s->efficiency,
        .as_cells = s->readout == READOUT_CELLS,
        .thickness = s->thickness,
        .diffusion = s->diffusion,
        .charge_noise = s->charge_noise,
        .threshold = s->threshold,
        .noise_cells = s->noise_cells,
        SG_BIND(PORTS)};
    a.transport.path_limit = sg_number(s->path_limit);
    a.transport.min_momentum = sg_number(LEAST_MOMENTUM);
    for (uint64_t i = 0; i < s->sigma.count; i++) {
        a.sigma[i] = s->sigma.items[i];
    }
    return a;
}

static void take_memory(sg_batch_t *batch, simulate_args_t *a)
{
    const uint64_t n_particles = SG_CAPACITY(a->particles.rows);
    a->room =
        sg_estimate_scratch(batch, "hits", HITS_PER_PARTICLE * n_particles);
    const uint64_t n_hits = a->room.capacity;
    a->hits = SG_TAKE(batch, simulate_hit_t, n_hits);
    a->n_hits = SG_TAKE(batch, uint32_t, 1);
    a->first_hit = SG_TAKE(batch, uint32_t, n_particles + 1);
    a->keys = SG_TAKE(batch, uint64_t, n_hits);
    a->sorted_keys = SG_TAKE(batch, uint64_t, n_hits);
    a->slots = SG_TAKE(batch, uint32_t, n_hits);
    a->sorted_slots = SG_TAKE(batch, uint32_t, n_hits);
    SG_RESERVE(batch, *a, truth, rows, n_hits);
    SG_RESERVE(batch, *a, deposits, rows, n_hits);
    SG_RESERVE(batch, *a, measurements, rows, a->as_cells ? 0 : n_hits);
    SG_RESERVE(batch, *a, hit_ids, rows, a->as_cells ? 0 : n_hits);

    const bool digitizes = a->as_cells && batch->tables[PORT_cells];
    a->n_places = digitizes ? batch->n_events * a->n_sensors : 0;
    a->first_cell = SG_TAKE(batch, uint32_t, a->n_places + 1);
    a->first_module = SG_TAKE(batch, uint32_t, a->n_places + 1);
    const uint64_t n_cells =
        digitizes ? n_particles * HITS_PER_PARTICLE * CELLS_PER_HIT +
                        (uint64_t)(1.5 * a->noise_cells * a->n_places)
                  : 0;
    SG_ESTIMATE(batch, *a, cells, rows, n_cells);
    SG_ESTIMATE(batch, *a, cell_hits, rows, n_cells);
    SG_RESERVE(batch, *a, cells, modules, a->n_places);
}

static void sort_hits(sg_batch_t *batch, const simulate_args_t *a)
{
    uint32_t bits = 0;
    while ((uint64_t)batch->n_events * a->n_sensors >> bits) {
        bits++;
    }
    SG_LAUNCH(batch, simulate_key, a, a->room.capacity, NULL);
    batch->host->sort(batch,
                      &(sg_sort_t){.size = sizeof(sg_sort_t),
                                   .count = a->room.capacity,
                                   .key_bits = SIMULATE_CHANNEL_BITS + bits,
                                   .keys = a->keys,
                                   .values = a->slots,
                                   .sorted_keys = a->sorted_keys,
                                   .sorted_values = a->sorted_slots});
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    const sg_host_t *host = batch->host;
    SG_TRY(check_modules(batch, error));
    simulate_args_t a = arguments(self, batch);
    take_memory(batch, &a);
    const uint32_t n_counts = SG_CAPACITY(a.particles.rows) + 1;
    host->fill(batch, a.n_hits, 0, sizeof *a.n_hits);
    SG_LAUNCH(batch, simulate_follow, &a, n_counts, NULL);
    host->scan(batch, a.first_hit, a.first_hit, n_counts);
    sort_hits(batch, &a);
    SG_LAUNCH(batch, simulate_emit, &a, a.room.capacity + batch->n_events + 1,
              NULL);
    if (a.n_places) {
        a.counting = true;
        SG_LAUNCH(batch, simulate_digitize, &a, a.n_places + 1, NULL);
        host->scan(batch, a.first_cell, a.first_cell, a.n_places + 1);
        host->scan(batch, a.first_module, a.first_module, a.n_places + 1);
        a.counting = false;
        SG_LAUNCH(batch, simulate_digitize, &a, a.n_places + 1, NULL);
    }
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "simulate",
          .help = "Carries particles through a detector, and gives their hits "
                  "as smeared measurements or as cells.",
          SG_VTABLE(.create = create, .run = run), SG_PORTS(ports),
          SG_PARAMS(settings_t, params), SG_FAULTS(faults));
