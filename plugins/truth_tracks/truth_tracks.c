/* The `truth_tracks` plugin, to study a fit apart from the finding. */
#include "truth_tracks.h"

#include <sagitta/plugin.h>

typedef struct {
    int64_t min_measurements, seed;
    double sigma_angle, sigma_qop_relative;
} settings_t;

static const sg_param_t params[] = {
    SG_INT(settings_t, min_measurements, "3", 1, 1e6,
           "a particle with fewer gives no candidate"),
    SG_REAL(settings_t, sigma_angle, "0.002", "rad", 0, 1,
            "the smearing of the start's direction"),
    SG_REAL(settings_t, sigma_qop_relative, "0.05", "", 0, 1,
            "the smearing of its q/p"),
    SG_INT(settings_t, seed, "1", 0, 1e18, "of the smearing"),
};

enum { PARTICLES, TRUTH, MEASUREMENTS, IDS, GEOMETRY, OUT };

static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "particles", sg_particles_schema, "the true particles"),
    SG_PORT(SG_INPUT, "truth", sg_truth_schema, "their hits, with positions"),
    SG_PORT(SG_INPUT, "measurements", hit_input_schema, "to be grouped"),
    SG_PORT(SG_INPUT, "hit_ids", sg_hit_ids_schema,
            "the hit of each measurement"),
    SG_GEOMETRY_PORT(SG_INPUT),
    SG_PORT(SG_OUTPUT, "candidates", sg_track_candidates_schema,
            "one per charged particle, with its measurements by distance from "
            "its vertex"),
};

static const char *const faults[] = {
    HIT_FAULT_TEXTS,
    [FAULT_HIT_IDS] = "the hit ids do not have a row for each measurement",
};

static truth_tracks_sort_t take_sort(sg_batch_t *batch, uint32_t count)
{
    truth_tracks_sort_t sort = {.count = count};
    sort.keys = SG_TAKE(batch, uint64_t, count);
    sort.sorted_keys = SG_TAKE(batch, uint64_t, count);
    sort.rows = SG_TAKE(batch, uint32_t, count);
    sort.sorted_rows = SG_TAKE(batch, uint32_t, count);
    batch->host->plan_sort(batch, count);
    return sort;
}

static truth_tracks_args_t lay_out(sg_batch_t *batch)
{
    truth_tracks_args_t a = {
        .particles = sg_particles_const_view(batch->tables[PARTICLES]),
        .truth = sg_truth_const_view(batch->tables[TRUTH]),

        .ids = sg_hit_ids_const_view(batch->tables[IDS])};
    a.measurements =
        take_hit_table(batch, batch->tables[MEASUREMENTS],
                       sg_geometry_view(batch->conditions[GEOMETRY], false));
    a.by_id = take_sort(batch, SG_CAPACITY(a.particles.rows));
    a.by_path = take_sort(batch, SG_CAPACITY(a.measurements.input.rows));
    a.first_candidate = SG_TAKE(batch, uint32_t, a.by_id.count + 1);
    a.first_member = SG_TAKE(batch, uint32_t, a.by_id.count + 1);
    sg_reserve(batch, OUT, "rows", a.by_id.count);
    sg_reserve(batch, OUT, "members", a.by_path.count);
    return a;
}

static sg_status_t plan(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)self;
    (void)error;
    batch->host->plan_scan(batch, lay_out(batch).by_id.count + 1);
    return SG_OK;
}

static void sort(sg_batch_t *batch, truth_tracks_sort_t list)
{
    batch->host->sort(batch, &(sg_sort_t){.size = sizeof(sg_sort_t),
                                          .count = list.count,
                                          .key_bits = 64,
                                          .keys = list.keys,
                                          .values = list.rows,
                                          .sorted_keys = list.sorted_keys,
                                          .sorted_values = list.sorted_rows});
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)error;
    const settings_t *settings = self;
    truth_tracks_args_t a = lay_out(batch);
    a.seed = (uint64_t)settings->seed;
    a.min_measurements = (uint32_t)settings->min_measurements;
    a.sigma_angle = settings->sigma_angle;
    a.sigma_qop_relative = settings->sigma_qop_relative;
    a.out = sg_track_candidates_view(batch->tables[OUT]);
    const uint32_t n_counts = a.by_id.count + 1;
    fill_hit_table(batch, &a.measurements);
    SG_LAUNCH(batch, truth_tracks_list, &a, a.by_id.count, NULL);
    sort(batch, a.by_id);
    SG_LAUNCH(batch, truth_tracks_assign, &a, a.by_path.count, NULL);
    sort(batch, a.by_path);
    SG_LAUNCH(batch, truth_tracks_count, &a, n_counts, NULL);
    batch->host->scan(batch, a.first_candidate, a.first_candidate, n_counts);
    batch->host->scan(batch, a.first_member, a.first_member, n_counts);
    SG_LAUNCH(batch, truth_tracks_emit, &a, n_counts + batch->n_events, NULL);
    return SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .plan = plan, .run = run};

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "truth_tracks",
          .help = "Makes track candidates from the truth, with smeared starts.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params),
          SG_FAULTS(faults));
