/* The `seed_tracks` plugin: its ports, its memory and its launches. */
#include "seed_tracks.h"
#include <sagitta/plugin.h>

enum { POINTS, SEEDS, PARAMS, TRACKS };

typedef struct {
    double max_p;
} settings_t;

static const sg_param_t params[] = {
    SG_REAL(settings_t, max_p, "10000", "GeV", 1e-3, 1e9,
            "the momentum of seeds that bend less than it would"),
};

static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "spacepoints", sg_points_schema, "the seeds' points"),
    SG_PORT(SG_INPUT, "seeds", sg_seeds_schema, "seeds"),
    SG_PORT(SG_INPUT, "params", sg_track_params_schema, "one row per seed"),
    SG_PORT(SG_OUTPUT, "tracks", sg_tracks_schema,
            "a start at the bottom point of each seed whose parameters were "
            "accepted; track_id is the seed's row"),
};

static const char *const faults[] = {
    [SEED_TRACKS_FAULT_COUNT] =
        "params and seeds differ in length, expected one row for each seed",
    [SEED_TRACKS_FAULT_POINT] =
        "the seed's bottom point is not a row of the spacepoints",
};

static seed_tracks_args_t lay_out(sg_batch_t *batch)
{
    seed_tracks_args_t a = {
        .points = sg_points_const_view(batch->tables[POINTS]),
        .seeds = sg_seeds_const_view(batch->tables[SEEDS]),
        .params = sg_track_params_const_view(batch->tables[PARAMS])};
    const uint64_t n_seeds = SG_CAPACITY(a.params.rows);
    sg_reserve(batch, TRACKS, "rows", n_seeds);
    sg_reserve(batch, TRACKS, "elements", n_seeds * SG_COVARIANCE_SIZE);
    a.places = SG_TAKE(batch, uint32_t, n_seeds + 1);
    return a;
}

static sg_status_t plan(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)self;
    (void)error;
    batch->host->plan_scan(batch, SG_CAPACITY(lay_out(batch).params.rows) + 1);
    return SG_OK;
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)error;
    seed_tracks_args_t a = lay_out(batch);
    a.tracks = sg_tracks_view(batch->tables[TRACKS]);
    a.max_p = ((const settings_t *)self)->max_p;
    const uint32_t n_seeds = SG_CAPACITY(a.params.rows);
    SG_LAUNCH(batch, seed_tracks_select, &a, n_seeds + 1, NULL);
    batch->host->scan(batch, a.places, a.places, n_seeds + 1);
    SG_LAUNCH(batch, seed_tracks_events, &a, batch->n_events + 1, NULL);
    SG_LAUNCH(batch, seed_tracks_start, &a, n_seeds, SG_SIZE_AT(a.params.rows));
    return SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .plan = plan, .run = run};

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "seed_tracks",
          .help = "Turns seeds and their parameters into tracks to navigate.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params),
          SG_FAULTS(faults));
