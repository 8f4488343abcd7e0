/* The track_fit plugin: its parameters, its memory and its launches. */
#include "fit.h"

#include <sagitta/given.h>

enum { ERRORS_MODEL, ERRORS_GIVEN, ERRORS_ENDS };

typedef struct {
    int64_t max_iterations, max_outliers;
    double tolerance, outlier_chi2, max_turns;
    double mass, max_step;
    sg_reals_t beam_pos;
    uint32_t cluster_errors;
    double thickness, diffusion, threshold, charge_noise, charge_spread;
} settings_t;

#define S settings_t
static const sg_param_t params[] = {
    SG_INT(S, max_iterations, "3", 1, 16,
           "most fits of a track, each starting from the last one's result"),
    SG_REAL(S, tolerance, "0.03", "", 0, 1e3,
            "a track is fitted again if its q/p changed by more than this "
            "share"),
    SG_REAL(S, outlier_chi2, "25", "", 1, SG_ANY,
            "a measurement that adds more to a track's chi2 is dropped, unless "
            "a hard scatter explains it"),
    SG_INT(S, max_outliers, "3", 0, 64,
           "most measurements dropped from one track; 0 keeps all"),
    SG_REAL(S, max_turns, "1", "", 0.1, 100,
            "a looper keeps its measurements beyond these turns, but they are "
            "not fitted"),
    SG_REAL(S, mass, SG_UNSET, "GeV", 1e-4, 1e3,
            "of the particles, for scattering and energy loss; by default the "
            "beam's, or a pion's"),
    SG_REAL(S, max_step, "1000", "mm", 1, 1e5,
            "longest step; in a field map also at most 16 of its cells"),
    SG_REALS(S, beam_pos, 2, SG_UNSET, "mm", -1e6, 1e6,
             "x and y of the beam line; by default the beam's, or 0"),
    SG_CHOICE(S, cluster_errors, "model", "model|given|ends",
              "a cluster's errors follow from its size and the track's angle, "
              "or are the measurement's variances; ends is the model, and also "
              "places a cluster by the charges of its ends"),
    SG_REAL(
        S, thickness, SG_UNSET, "mm", 1e-4, 100,
        "model: the depth that collects charge, in place of each sensor's own"),
    SG_REAL(S, diffusion, "0.005", "mm", 0, 1,
            "model: the standard deviation of the charge cloud"),
    SG_REAL(S, threshold, "0.01", "mm", 0, 100,
            "model: the path whose charge a cell needs to be read out"),
    SG_REAL(S, charge_noise, "0.002", "mm", 0, 100,
            "model: the path whose charge equals a cell's noise"),
    SG_REAL(S, charge_spread, "0", "", 0, 10,
            "ends: the fluctuation of a cell's charge, as a share of it"),
};

SG_PORT_TABLE(ports, PORTS)

static const char *const faults[] = {
    SG_HIT_FAULT_TEXTS,
    [FAULT_MEMBERS] = "the candidate's members do not follow those of the one "
                      "before it, or name a measurement that the event lacks",
};

/* To list the cells takes time, so they are asked for only if they are used. */
static const sg_port_t *port(const void *self, uint32_t index)
{
    const bool is_of_cells =
        index == PORT_cells || index == PORT_members || index == PORT_sizes;
    return is_of_cells &&
                   ((const settings_t *)self)->cluster_errors != ERRORS_ENDS
               ? NULL
               : &ports[index];
}

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *s = setup->settings;
    *self = (void *)s;
    return s->cluster_errors == ERRORS_ENDS
               ? SG_OK
               : sg_overrules(setup->host, "cluster_errors", "charge_spread",
                              "it is about cluster_errors: ends", error);
}

static bool has_field(const sg_transport_config_t *config)
{
    return config->motion == SG_MAPPED || config->field[0].value != 0 ||
           config->field[1].value != 0 || config->field[2].value != 0;
}

static void take_conditions(const settings_t *s, const sg_batch_t *batch,
                            fit_t *a)
{
    const sg_beam_t beam = sg_beam_of(batch, PORT_beam);
    const double *line = s->beam_pos.count ? s->beam_pos.items : beam.position;
    a->beam_x = (float)line[0];
    a->beam_y = (float)line[1];
    a->world = sg_make_world(batch->conditions[PORT_geometry],
                             batch->conditions[PORT_field],
                             s->mass > 0 ? s->mass : beam.mass, s->max_step, 1);
    a->has_field = has_field(&a->world.transport);
    const sg_conditions_t *modules = batch->conditions[PORT_modules];
    a->readout = (readout_t){modules ? modules->device : NULL,
                             (float)s->thickness,
                             (float)s->diffusion,
                             (float)s->threshold,
                             (float)s->charge_noise,
                             (float)s->charge_spread};
}

static void take_memory(const settings_t *s, sg_batch_t *batch, fit_t *a)
{
    const uint32_t n = SG_CAPACITY(a->in.rows);
    const uint32_t n_members = SG_CAPACITY(a->in.members);
    SG_RESERVE(batch, *a, tracks, rows, n);
    SG_RESERVE(batch, *a, kept, rows, n_members);
    SG_RESERVE(batch, *a, states, rows, n_members);
    a->nodes = SG_TAKE(batch, sg_node_t, n_members);
    a->dropped = SG_TAKE(batch, uint8_t, n_members);
    a->stops =
        batch->tables[PORT_states] ? SG_TAKE(batch, stop_t, n_members) : NULL;
    if (s->cluster_errors != ERRORS_GIVEN && batch->conditions[PORT_modules] &&
        batch->tables[PORT_shapes]) {
        a->clusters = SG_TAKE(batch, cluster_t, n_members);
        a->sensors = SG_TAKE(batch, uint32_t, n_members);
        const uint64_t bytes = batch->n_events * sizeof *a->sums;
        a->sums = sg_take(batch, bytes);
        batch->host->fill(batch, a->sums, 0, bytes);
    }
    a->solutions = SG_TAKE(batch, solution_t, n);
    a->keys = SG_TAKE(batch, uint64_t, n + 1ull);
    a->rows = SG_TAKE(batch, uint32_t, n + 1ull);
    a->first_kept = SG_TAKE(batch, uint32_t, n + 1ull);
    a->ordered = SG_TAKE(batch, uint32_t, n);
    a->waiting = SG_TAKE(batch, uint32_t, n);
    a->n_waiting = SG_TAKE(batch, uint32_t, 1);
}

static void locate_hits(sg_batch_t *batch, fit_t *a)
{
    /* The port's columns open with those of sg_hit_input. */
    const sg_hit_table_t table = sg_locate_hits(
        batch, sg_hit_input_const_view(batch->tables[PORT_measurements]),
        batch->conditions[PORT_geometry]);
    a->hits = table.hits;
    a->surfaces = table.surfaces;
}

static void fit_tracks(sg_batch_t *batch, fit_t *a)
{
    const uint32_t n = SG_CAPACITY(a->in.rows);
    const uint32_t n_clusters = a->clusters ? SG_CAPACITY(a->in.members) : 0;
    a->spread = spread_for(batch, n, FIT_GROUPS);
    a->stage = STAGE_TRACE;
    SG_LAUNCH(batch, fit_find_sensor, a, n_clusters, SG_SIZE_AT(a->in.members));
    SG_LAUNCH(batch, fit_trace, a, a->spread.n_groups, NULL);
    SG_LAUNCH(batch, fit_model, a, n_clusters, SG_SIZE_AT(a->in.members));
    SG_LAUNCH(batch, fit_solve, a, n, SG_SIZE_AT(a->in.rows));
    a->stage = STAGE_MEND;
    SG_LAUNCH(batch, fit_trace, a, a->spread.n_groups, NULL);
}

static sg_status_t run(const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    const settings_t *s = self;
    fit_t a = {.tolerance = (float)s->tolerance,
               .outlier_chi2 = (float)s->outlier_chi2,
               .max_turn = (float)(2 * SG_PI * s->max_turns),
               .max_iterations = (uint32_t)s->max_iterations,
               .max_outliers = (uint32_t)s->max_outliers,
               SG_BIND(PORTS)};
    take_conditions(s, batch, &a);
    take_memory(s, batch, &a);
    locate_hits(batch, &a);
    const uint32_t n = SG_CAPACITY(a.in.rows);
    const uint32_t n_items = sg_max_u32(n, batch->n_events) + 1;
    const sg_sort_t by_key = {.size = sizeof by_key,
                              .count = n,
                              .key_bits =
                                  KEY_BITS + 32 -
                                  (uint32_t)__builtin_clz(n >> WINDOW_BITS | 1),
                              .keys = a.keys,
                              .values = a.rows,
                              .sorted_keys = SG_TAKE(batch, uint64_t, n),
                              .sorted_values = a.ordered};

    batch->host->fill(batch, a.n_waiting, 0, sizeof *a.n_waiting);
    SG_LAUNCH(batch, fit_open, &a, n_items, NULL);
    batch->host->sort(batch, &by_key);
    fit_tracks(batch, &a);
    batch->host->scan(batch, a.first_kept, a.first_kept, n + 1);
    if (a.stops) {
        SG_LAUNCH(batch, fit_smooth, &a, n, SG_SIZE_AT(a.in.rows));
    }
    a.world.transport.sign = sg_number(-1);
    SG_LAUNCH(batch, fit_finish, &a, n_items, NULL);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "track_fit",
          .help = "Fits track candidates with a Kalman filter and smoother.",
          SG_VTABLE(.port = port, .create = create, .run = run),
          SG_PORTS(ports), SG_PARAMS(settings_t, params), SG_FAULTS(faults));
