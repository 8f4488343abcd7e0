/* The `seed_tracks` plugin: its ports, its memory and its launches. */
#include "seed_tracks.h"
#include <sagitta/plugin.h>

typedef struct {
    double max_p;
} settings_t;

static const sg_param_t params[] = {
    SG_REAL(settings_t, max_p, "10000", "GeV", 1e-3, 1e9,
            "the momentum of seeds that bend less than it would"),
};

SG_PORT_TABLE(ports, PORTS)

static const char *const faults[] = {
    [SEED_TRACKS_FAULT_COUNT] =
        "params and seeds differ in length, expected one row for each seed",
    [SEED_TRACKS_FAULT_POINT] =
        "the seed's bottom point is not a row of the spacepoints",
};

static sg_status_t run(const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    const settings_t *settings = self;
    seed_tracks_args_t a = {.max_p = settings->max_p, SG_BIND(PORTS)};
    const uint32_t n_seeds = SG_CAPACITY(a.params.rows);
    SG_RESERVE(batch, a, starts, rows, n_seeds);
    SG_RESERVE(batch, a, starts, elements,
               (uint64_t)n_seeds * SG_COVARIANCE_SIZE);
    a.places = SG_TAKE(batch, uint32_t, n_seeds + 1);

    SG_LAUNCH(batch, seed_tracks_select, &a, n_seeds + 1, NULL);
    batch->host->scan(batch, a.places, a.places, n_seeds + 1);
    SG_LAUNCH(batch, seed_tracks_events, &a, batch->n_events + 1, NULL);
    SG_LAUNCH(batch, seed_tracks_start, &a, n_seeds, SG_SIZE_AT(a.params.rows));
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "seed_tracks",
          .help = "Turns seeds and their parameters into starts for transport.",
          SG_VTABLE(.run = run), SG_PORTS(ports), SG_PARAMS(settings_t, params),
          SG_FAULTS(faults));
