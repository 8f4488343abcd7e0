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

SG_PORT_TABLE(ports, PORTS)

static const char *const faults[] = {
    SG_HIT_FAULT_TEXTS,
    [FAULT_HIT_IDS] = "the hit ids do not have a row for each measurement",
};

static truth_tracks_sort_t take_sort(sg_batch_t *batch, uint32_t count)
{
    truth_tracks_sort_t sort = {.count = count};
    sort.keys = SG_TAKE(batch, uint64_t, count);
    sort.sorted_keys = SG_TAKE(batch, uint64_t, count);
    sort.rows = SG_TAKE(batch, uint32_t, count);
    sort.sorted_rows = SG_TAKE(batch, uint32_t, count);
    return sort;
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

static sg_status_t run(const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    const settings_t *settings = self;
    truth_tracks_args_t a = {.seed = (uint64_t)settings->seed,
                             .min_measurements =
                                 (uint32_t)settings->min_measurements,
                             .sigma_angle = settings->sigma_angle,
                             .sigma_qop_relative = settings->sigma_qop_relative,
                             SG_BIND(PORTS)};
    a.measurements =
        sg_locate_hits(batch, a.hits, batch->conditions[PORT_geometry]);
    a.by_id = take_sort(batch, SG_CAPACITY(a.particles.rows));
    a.by_path = take_sort(batch, SG_CAPACITY(a.hits.rows));
    a.first_candidate = SG_TAKE(batch, uint32_t, a.by_id.count + 1);
    a.first_member = SG_TAKE(batch, uint32_t, a.by_id.count + 1);
    SG_RESERVE(batch, a, out, rows, a.by_id.count);
    SG_RESERVE(batch, a, out, members, a.by_path.count);
    const uint32_t n_counts = a.by_id.count + 1;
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

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "truth_tracks",
          .help = "Makes track candidates from the truth, with smeared starts.",
          SG_VTABLE(.run = run), SG_PORTS(ports), SG_PARAMS(settings_t, params),
          SG_FAULTS(faults));
