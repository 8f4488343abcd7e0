/* What the host side of `truth_tracks` and its kernels share. */
#ifndef TRUTH_TRACKS_TRUTH_TRACKS_H
#define TRUTH_TRACKS_TRUTH_TRACKS_H

#include <sagitta/kalman/hits.h>
#include <sagitta/physics/candidates.h>
#include <sagitta/physics/truth.h>

enum { FAULT_HIT_IDS = SG_HIT_FAULTS };

#define PORTS(X)                                                               \
    X(INPUT, particles, "particles", sg_particles, "the true particles")       \
    X(INPUT, truth, "truth", sg_truth, "their hits, with positions")           \
    X(INPUT, hits, "measurements", sg_hit_input, "to be grouped")              \
    X(INPUT, ids, "hit_ids", sg_hit_ids, "the hit of each measurement")        \
    X(CONDITIONS, geometry, SG_GEOMETRY_PORT(SG_INPUT))                        \
    X(OUTPUT, out, "candidates", sg_track_candidates,                          \
      "one per charged particle, with its measurements by distance from its "  \
      "vertex")

typedef struct {
    uint64_t *keys, *sorted_keys;
    uint32_t *rows, *sorted_rows;
    uint32_t count;
} truth_tracks_sort_t;

typedef struct {
    SG_VIEWS(PORTS)
    sg_hit_table_t measurements;
    uint64_t seed;
    uint32_t min_measurements;
    double sigma_angle, sigma_qop_relative;
    truth_tracks_sort_t by_id; /* the particles */
    truth_tracks_sort_t
        by_path; /* the measurements, by particle and distance */
    /* By particle, and a spare; counts before the scans. */
    uint32_t *first_candidate, *first_member;
} truth_tracks_args_t;

SG_KERNEL(truth_tracks_list, truth_tracks_args_t);
SG_KERNEL(truth_tracks_assign, truth_tracks_args_t);
SG_KERNEL(truth_tracks_count, truth_tracks_args_t);
SG_KERNEL(truth_tracks_emit, truth_tracks_args_t);

#endif
