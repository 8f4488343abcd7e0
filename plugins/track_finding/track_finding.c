/* The track_finding plugin: its parameters, its memory and its launches. */
#include "finding.h"
#include "kalman/world.h"

typedef struct {
    double chi2_max, min_pt, scattering_scale;
    double sensor_efficiency, end_probability;
    double seed_r_max, min_seed_score, min_score, branch_margin;
    int64_t max_branches_per_surface, max_branches_per_seed;
    int64_t max_holes, max_consecutive_holes;
    int64_t min_measurements, max_measurements;
    int64_t seed_rounds;
    WORLD_SETTINGS
} settings_t;

#define S settings_t
static const sg_param_t params[] = {
    SG_REAL(S, chi2_max, "30", "", 0, 1e6,
            "largest chi2 of a measurement against the prediction"),
    SG_REAL(S, min_pt, "0.4", "GeV", 1e-3, 1e6,
            "least transverse momentum of a candidate"),
    SG_REAL(S, scattering_scale, "1", "", 0, 1e3,
            "a factor on the variance of the scattering, for a detector with "
            "more material than its description"),
    SG_INT(S, min_measurements, "3", 3, MAX_MEASUREMENTS,
           "fewest measurements of a candidate"),
    SG_INT(S, max_measurements, "64", 3, MAX_MEASUREMENTS,
           "a branch ends with this many measurements"),
    SG_INT(S, max_holes, "3", 0, 1000, "a branch ends with more holes"),
    SG_INT(S, max_consecutive_holes, "2", 0, 1000,
           "a branch ends with more holes in a row"),
    SG_INT(S, max_branches_per_surface, "2", 1, 5,
           "most ways to go on from one sensor; a hole is one of them"),
    SG_INT(S, max_branches_per_seed, "4", 1, 1000,
           "most branches that are tried for a seed, in each direction"),
    SG_REAL(S, branch_margin, "3", "", 0, 1e3,
            "an option gets a branch if its score is this close to the best"),
    SG_REAL(S, seed_r_max, "200", "mm", 0, 1e6,
            "the seeding's r_max; portals and passive surfaces with material "
            "inside it make the filter navigate between a seed's hits"),
    SG_REAL(S, min_seed_score, "-4", "", -1e6, 1e6,
            "seeds with a lower score are not followed"),
    SG_REAL(S, min_score, "0", "", -1e6, 1e6,
            "least score of a candidate: the log of the odds that a particle "
            "made it"),
    SG_REAL(S, sensor_efficiency, "0.98", "", 0.01, 0.999999,
            "the chance that a crossed sensor gives a measurement"),
    SG_REAL(S, end_probability, "0.02", "", 1e-12, 1,
            "the chance that a particle ends, or begins, at a given sensor"),
    SG_INT(S, seed_rounds, "3", 1, MAX_ROUNDS,
           "seeds are followed in this many rounds, the best first; each "
           "drops those that earlier tracks explain, so 1 drops none"),
    WORLD_PARAMS(S),
};

enum { MEASUREMENTS, POINTS, SEEDS, PARAMS, GEOMETRY, FIELD, CANDIDATES };
static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "measurements", hit_input_schema,
            "pixel and strip measurements"),
    SG_PORT(SG_INPUT, "spacepoints", seed_points_schema,
            "the points that the seeds refer to"),
    SG_PORT(SG_INPUT, "seeds", seed_triples_schema, "triples of points"),
    SG_PORT(SG_INPUT, "params", seed_params_schema,
            "each seed's track at its bottom point"),
    SG_GEOMETRY_PORT(SG_INPUT),
    SG_BFIELD_PORT(SG_INPUT),
    SG_PORT(SG_OUTPUT, "candidates", sg_track_candidates_schema,
            "at most one per seed, in the seeds' order"),
};

static const char *const faults[] = {
    HIT_FAULT_TEXTS,
    [FAULT_SEED_INDEX] = "the seed refers to a spacepoint, or that to a "
                         "measurement, which its event lacks",
    [FAULT_SEED_PARAMS] = "the seed has no row in `params`",
};

static sg_status_t check(const void *settings, sg_error_t *error)
{
    const settings_t *s = settings;
    return s->min_measurements <= s->max_measurements
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_WORKFLOW,
                         "min_measurements is %d, expected at most "
                         "max_measurements, which is %d",
                         (int)s->min_measurements, (int)s->max_measurements);
}

static cuts_t derive_cuts(const settings_t *s)
{
    return (cuts_t){
        .chi2_max = (float)s->chi2_max,
        .min_pt = (float)s->min_pt,
        .scattering_scale = (float)s->scattering_scale,
        .min_seed_score = (float)s->min_seed_score,
        .min_score = (float)s->min_score,
        .hole_score = (float)sg_log(1 - s->sensor_efficiency),
        .end_score = (float)sg_log(s->end_probability),
        .branch_margin = (float)s->branch_margin,
        .max_branches_per_surface = (uint32_t)s->max_branches_per_surface,
        .max_branches_per_seed = (uint32_t)s->max_branches_per_seed,
        .max_holes = (uint32_t)s->max_holes,
        .max_consecutive_holes = (uint32_t)s->max_consecutive_holes,
        .min_measurements = (uint32_t)s->min_measurements,
        .max_measurements = (uint32_t)s->max_measurements,
    };
}

static world_t world_of(const settings_t *s, const sg_batch_t *batch,
                        double sign)
{
    return make_world(batch->conditions[GEOMETRY], batch->conditions[FIELD],
                      s->mass, s->max_step, s->beam_pos, sign);
}

typedef struct {
    finding_t args;
    hit_table_t table;
    uint32_t n_hits, n_seeds, n_bins;
    uint64_t zeroed; /* bytes, from `counters` on */
} layout_t;

static void take_memory(sg_batch_t *batch, layout_t *l)
{
    finding_t *a = &l->args;
    const uint64_t before = batch->scratch_used;
    a->counters = SG_TAKE(batch, counters_t, 1);
    a->read_volumes = SG_TAKE(batch, uint32_t, batch->n_events * VOLUME_WORDS);
    a->starts = SG_TAKE(batch, uint32_t, l->n_bins);
    a->bids = SG_TAKE(batch, uint64_t, l->n_hits);
    a->taken = SG_TAKE(batch, uint32_t, l->n_hits);
    l->zeroed = batch->scratch_used - before;

    a->listed = SG_TAKE(batch, uint32_t, l->n_hits);
    a->tickets = SG_TAKE(batch, uint32_t, l->n_hits);
    a->stages = SG_TAKE(batch, uint8_t, l->n_seeds);
    a->records = SG_TAKE(batch, record_t, l->n_seeds);
    a->states = SG_TAKE(batch, state_t, l->n_seeds);
    a->picked = SG_TAKE(batch, uint32_t, l->n_seeds);
    a->track_starts = SG_TAKE(batch, uint32_t, l->n_seeds + 1);
    a->member_starts = SG_TAKE(batch, uint32_t, l->n_seeds + 1);
    a->pool_extent = sg_estimate_scratch(batch, "hits", 4ull * l->n_hits);
    a->pool = SG_TAKE(batch, uint32_t, a->pool_extent.capacity);
    sg_estimate(batch, CANDIDATES, "rows", l->n_hits / 16 + 1024);
    sg_estimate(batch, CANDIDATES, "members", l->n_hits / 2 + 16384);
}

static sg_status_t lay_out(const settings_t *s, sg_batch_t *batch, layout_t *l,
                           sg_error_t *error)
{
    const world_t world = world_of(s, batch, 1);
    const uint32_t n_surfaces = world.transport.geometry.n_surfaces;
    if ((uint64_t)batch->n_events * n_surfaces >= INT32_MAX) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "a batch has %u events of %u surfaces, expected fewer "
                       "than %d in all; use a smaller --batch",
                       batch->n_events, n_surfaces, INT32_MAX);
    }
    l->table = take_hit_table(batch, batch->tables[MEASUREMENTS],
                              world.transport.geometry);
    l->args = (finding_t){
        .world = world,
        .cuts = derive_cuts(s),
        .points = seed_points_const_view(batch->tables[POINTS]),
        .seeds = seed_triples_const_view(batch->tables[SEEDS]),
        .params = seed_params_const_view(batch->tables[PARAMS]),
        .hit_rows = l->table.input.rows,
        .geometry_ids = l->table.input.geometry_id,
        .hits = l->table.hits,
        .surfaces = l->table.surfaces,
        .n_passes = 2 * (uint32_t)s->seed_rounds,
    };
    l->n_hits = SG_CAPACITY(l->args.hit_rows);
    l->n_seeds = SG_CAPACITY(l->args.seeds.rows);
    l->n_bins = batch->n_events * n_surfaces + 1;
    take_memory(batch, l);
    return SG_OK;
}

static sg_status_t plan(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    layout_t l;
    SG_TRY(lay_out(self, batch, &l, error));
    batch->host->plan_scan(batch, sg_max_u32(l.n_bins, l.n_seeds + 1));
    return SG_OK;
}

static void index_hits(sg_batch_t *batch, const layout_t *l)
{
    const finding_t *a = &l->args;
    fill_hit_table(batch, &l->table);
    SG_LAUNCH(batch, list_hit, a, l->n_hits, SG_SIZE_AT(a->hit_rows));
    batch->host->scan(batch, a->starts, a->starts, l->n_bins);
    SG_LAUNCH(batch, file_hit, a, l->n_hits, SG_SIZE_AT(a->hit_rows));
}

/* Whether material other than sensors may lie between the hits of a seed. Only
 * a tube around the z axis is known not to: one inside all sensors, such as a
 * beam pipe, or from `r_max` on. */
static bool has_material_among_seeds(const sg_conditions_t *geometry,
                                     float r_max)
{
    const sg_geometry_block_t *block = geometry->host;
    const sg_surface_t *surfaces =
        (const void *)((const char *)block + block->surfaces_at[0]);
    float sensor2 = SG_FAR, tube = 0;
    for (uint32_t i = 0; i < block->n_surfaces; i++) {
        const sg_surface_t *s = &surfaces[i];
        const float off_axis2 = sg_dot_xy(s->centre, s->centre);
        if (s->flags & SG_IS_SENSITIVE) {
            sensor2 = off_axis2 < sensor2 ? off_axis2 : sensor2;
        } else if (s->flags & SG_HAS_MATERIAL) {
            if (!(s->flags & SG_IS_CYLINDER) ||
                off_axis2 + sg_dot_xy(s->w, s->w) > 1e-6f) {
                return r_max > 0;
            }
            tube = s->bound0 < r_max && s->bound0 > tube ? s->bound0 : tube;
        }
    }
    return tube * tube > sensor2;
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    const settings_t *settings = self;
    layout_t l;
    SG_TRY(lay_out(self, batch, &l, error));
    finding_t *a = &l.args;
    a->out = sg_track_candidates_view(batch->tables[CANDIDATES]);
    const uint32_t n = l.n_seeds, *n_seeds = SG_SIZE_AT(a->seeds.rows);

    batch->host->fill(batch, a->counters, 0, l.zeroed);
    index_hits(batch, &l);
    if (has_material_among_seeds(batch->conditions[GEOMETRY],
                                 (float)settings->seed_r_max)) {
        SG_LAUNCH(batch, navigate_seed, a, n, n_seeds);
    } else {
        SG_LAUNCH(batch, start_seed, a, n, n_seeds);
    }
    for (; a->pass < a->n_passes; a->pass++) {
        if (a->pass % 2 == 0) {
            a->world = world_of(self, batch, 1);
            SG_LAUNCH(batch, bid_seed, a, n, n_seeds);
            SG_LAUNCH(batch, pick_seed, a, n, n_seeds);
        } else {
            a->world = world_of(self, batch, -1);
            SG_LAUNCH(batch, bid_track, a, n, n_seeds);
            SG_LAUNCH(batch, pick_track, a, n, n_seeds);
        }
        SG_LAUNCH(batch, follow, a, n, &a->counters->n_picked[a->pass]);
    }

    SG_LAUNCH(batch, count_track, a, n + 1, NULL);
    batch->host->scan(batch, a->track_starts, a->track_starts, n + 1);
    batch->host->scan(batch, a->member_starts, a->member_starts, n + 1);
    SG_LAUNCH(batch, write_track, a, sg_max_u32(n, batch->n_events + 1), NULL);
    return SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .check = check, .plan = plan, .run = run};

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "track_finding",
          .help = "Follows seeds through the detector with a combinatorial "
                  "Kalman filter.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params),
          SG_FAULTS(faults));
