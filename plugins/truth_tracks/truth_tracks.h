/* What the host side of `truth_tracks` and its kernels share. */
#ifndef TRUTH_TRACKS_TRUTH_TRACKS_H
#define TRUTH_TRACKS_TRUTH_TRACKS_H

#include "kalman/hits.h"
#include <sagitta/host.h>
#include <sagitta/physics/candidates.h>
#include <sagitta/physics/truth.h>

enum { FAULT_HIT_IDS = HIT_FAULTS };

typedef struct {
    uint64_t *keys, *sorted_keys;
    uint32_t *rows, *sorted_rows;
    uint32_t count;
} truth_tracks_sort_t;

typedef struct {
    sg_particles_const_t particles;
    sg_truth_const_t truth;
    hit_table_t measurements;
    sg_hit_ids_const_t ids;
    uint64_t seed;
    uint32_t min_measurements;
    double sigma_angle, sigma_qop_relative;
    truth_tracks_sort_t by_id; /* the particles */
    truth_tracks_sort_t
        by_path; /* the measurements, by particle and distance */
    /* By particle, and a spare; counts before the scans. */
    uint32_t *first_candidate, *first_member;
    sg_track_candidates_t out;
} truth_tracks_args_t;

SG_KERNEL(truth_tracks_list, truth_tracks_args_t);
SG_KERNEL(truth_tracks_assign, truth_tracks_args_t);
SG_KERNEL(truth_tracks_count, truth_tracks_args_t);
SG_KERNEL(truth_tracks_emit, truth_tracks_args_t);

#endif
