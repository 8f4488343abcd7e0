/* The track_fit plugin: its parameters, its memory and its launches. */
#include "fit.h"
#include "kalman/world.h"

typedef struct {
    int64_t max_iterations;
    double tolerance;
    WORLD_SETTINGS
} settings_t;

#define S settings_t
static const sg_param_t params[] = {
    SG_INT(S, max_iterations, "3", 1, 16,
           "most fits of a track, each starting from the last one's result"),
    SG_REAL(S, tolerance, "0.03", "", 0, 1e3,
            "a track is fitted again if its q/p changed by more than this "
            "share, or its direction by a tenth of this in rad"),
    WORLD_PARAMS(S),
};

enum { MEASUREMENTS, CANDIDATES, GEOMETRY, FIELD, TRACKS, STATES };
static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "measurements", hit_input_schema,
            "pixel and strip measurements"),
    SG_PORT(SG_INPUT, "candidates", fit_input_schema,
            "lists of measurements, each with a rough start"),
    SG_GEOMETRY_PORT(SG_INPUT),
    SG_BFIELD_PORT(SG_INPUT),
    SG_PORT(SG_OUTPUT, "tracks", sg_fitted_tracks_schema,
            "each candidate's parameters at the beam line"),
    SG_PORT(SG_OUTPUT, "track_states", sg_track_states_schema,
            "the smoothed track at each of its measurements"),
};

static const char *const faults[] = {
    HIT_FAULT_TEXTS,
    [FAULT_MEMBERS] = "the candidate's members do not follow those of the one "
                      "before it, or name a measurement that the event lacks",
};

static world_t world_of(const settings_t *s, const sg_batch_t *batch,
                        double sign)
{
    return make_world(batch->conditions[GEOMETRY], batch->conditions[FIELD],
                      s->mass, s->max_step, s->beam_pos, sign);
}

static bool has_field(const sg_transport_config_t *config)
{
    return config->motion == SG_MAPPED || config->field[0].value != 0 ||
           config->field[1].value != 0 || config->field[2].value != 0;
}

static fit_t lay_out(const settings_t *s, sg_batch_t *batch, hit_table_t *table)
{
    fit_t a = {.world = world_of(s, batch, 1),
               .in = fit_input_const_view(batch->tables[CANDIDATES]),
               .tolerance = (float)s->tolerance};
    *table = take_hit_table(batch, batch->tables[MEASUREMENTS],
                            a.world.transport.geometry);
    a.has_field = has_field(&a.world.transport);
    a.hit_rows = table->input.rows;
    a.geometry_ids = table->input.geometry_id;
    a.hits = table->hits;
    a.surfaces = table->surfaces;
    a.nodes = SG_TAKE(batch, node_t, SG_CAPACITY(a.in.members));
    a.solutions = SG_TAKE(batch, solution_t, SG_CAPACITY(a.in.rows));
    sg_reserve(batch, TRACKS, "rows", SG_CAPACITY(a.in.rows));
    sg_reserve(batch, STATES, "rows", SG_CAPACITY(a.in.members));
    return a;
}

static sg_status_t plan(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)error;
    hit_table_t table;
    lay_out(self, batch, &table);
    return SG_OK;
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)error;
    const settings_t *settings = self;
    hit_table_t table;
    fit_t a = lay_out(settings, batch, &table);
    a.tracks = sg_fitted_tracks_view(batch->tables[TRACKS]);
    a.states = sg_track_states_view(batch->tables[STATES]);
    const uint32_t n = SG_CAPACITY(a.in.rows);

    fill_hit_table(batch, &table);
    for (; a.iteration < settings->max_iterations; a.iteration++) {
        SG_LAUNCH(batch, trace, &a, n, SG_SIZE_AT(a.in.rows));
        SG_LAUNCH(batch, smooth, &a, n, SG_SIZE_AT(a.in.rows));
    }
    a.world = world_of(settings, batch, -1);
    SG_LAUNCH(batch, finish, &a, sg_max_u32(n, batch->n_events + 1), NULL);
    return SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .plan = plan, .run = run};

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "track_fit",
          .help = "Fits track candidates with a Kalman filter and smoother.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params),
          SG_FAULTS(faults));
