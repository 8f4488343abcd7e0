/* What the host code and the kernels of track_finding share.
 *
 *   list_hit, file_hit   sort the measurements by surface
 *   start_seed           filters a seed's three hits and scores it
 *   or navigate_seed     the same, through the material between them
 *   then in each round:
 *     bid_seed           drops the seeds that earlier tracks explain
 *     pick_seed          of seeds that share hits, picks the best
 *     follow             takes the picked seeds outwards
 *     bid_track, pick_track   of tracks that share most hits, picks the best
 *     follow             takes those back inwards, choosing every hit anew
 *   count_track, write_track */
#ifndef TRACK_FINDING_H
#define TRACK_FINDING_H

#include "kalman/hits.h"
#include <sagitta/physics/candidates.h>

#define MAX_MEASUREMENTS 64
#define MAX_ROUNDS 7
#define VOLUME_WORDS 8 /* a bit for each volume of a geometry id */

#define SEED_POINTS(X)                                                         \
    X(ROWS, rows, "", "one row per point")                                     \
    X(INDEX, measurement, "measurements", "the point's measurement")
SG_COLLECTION(seed_points, SEED_POINTS)

#define SEED_TRIPLES(X)                                                        \
    X(ROWS, rows, "", "one row per seed")                                      \
    X(INDEX, bottom, "spacepoints", "the innermost point")                     \
    X(INDEX, middle, "spacepoints", "the point in between")                    \
    X(INDEX, top, "spacepoints", "the outermost point")
SG_COLLECTION(seed_triples, SEED_TRIPLES)

#define SEED_PARAMS(X)                                                         \
    X(ROWS, rows, "", "one row per seed")                                      \
    X(F32, phi, "rad", "azimuth of the direction at the bottom point")         \
    X(F32, theta, "rad", "polar angle of that direction")                      \
    X(F32, qop, "1/GeV", "charge over momentum")                               \
    X(F32, var_phi, "rad^2", "variance of phi")                                \
    X(F32, var_theta, "rad^2", "variance of theta")                            \
    X(F32, var_qop, "1/GeV^2", "variance of qop")                              \
    X(U8, rejected, "?", "not 0 for a seed to leave out")
SG_COLLECTION(seed_params, SEED_PARAMS)

enum { FAULT_SEED_INDEX = HIT_FAULTS, FAULT_SEED_PARAMS };

/* How far a seed has come. */
enum { DROPPED, WAITING, FOLLOWED, FOUND };

/* A WAITING seed as predicted on its top hit. A FOLLOWED track on the hit where
 * it is to turn back, or a FOUND one on its first; these have variances only.
 */
typedef struct __attribute__((aligned(16))) {
    sg_vec_t r, d;
    float qop;
    matrix_t covariance;
} state_t;

/* What is known of a seed's track. Hits are rows of the batch's measurements.
 * A WAITING seed has the three in `seed_hits`; later they are in the pool. */
typedef struct __attribute__((aligned(16))) {
    uint32_t seed_hits[3];
    uint32_t event;
    float score;

    float priority; /* of a WAITING seed */
    uint32_t n_hits, first_hit;
    /* Of a FOLLOWED track, these cover only what lies beyond its turn. */
    float outer_score, chi2;
    uint32_t n_holes;
} record_t;

typedef struct {
    float chi2_max, min_pt, scattering_scale;
    float min_seed_score, min_score;
    float hole_score, end_score, branch_margin;
    uint32_t max_branches_per_surface, max_branches_per_seed;
    uint32_t max_holes, max_consecutive_holes;
    uint32_t min_measurements, max_measurements;
} cuts_t;

/* All zero at first. */
typedef struct {
    uint32_t n_picked[2 * MAX_ROUNDS];
    uint32_t pool_used;
} counters_t;

typedef struct {
    world_t world;
    cuts_t cuts;
    seed_points_const_t points;
    seed_triples_const_t seeds;
    seed_params_const_t params;
    sg_track_candidates_t out;

    sg_const_rows_t hit_rows;
    const uint64_t *geometry_ids;
    const hit_t *hits;
    const uint32_t *surfaces;
    /* Surface s of event e has the hits listed[starts[i]] and on, up to
     * starts[i + 1], where i = e n_surfaces + s. They are in no order. */
    uint32_t *starts, *listed, *tickets;
    uint32_t *read_volumes; /* by event: those that have any measurement */

    uint8_t *stages; /* by seed, as are the next two */
    record_t *records;
    state_t *states;
    uint32_t *picked; /* seeds, in no order */
    uint64_t *bids;   /* by hit */
    uint32_t *taken;  /* by hit: whether a good track has it */
    uint32_t *pool;
    sg_extent_t pool_extent;
    counters_t *counters;
    uint32_t *track_starts, *member_starts; /* by seed */

    uint32_t pass, n_passes; /* two to a round: outwards, then inwards */
} finding_t;

SG_KERNEL(list_hit, finding_t);
SG_KERNEL(file_hit, finding_t);
SG_KERNEL(start_seed, finding_t);
SG_KERNEL(navigate_seed, finding_t);
SG_KERNEL(bid_seed, finding_t);
SG_KERNEL(pick_seed, finding_t);
SG_KERNEL(follow, finding_t);
SG_KERNEL(bid_track, finding_t);
SG_KERNEL(pick_track, finding_t);
SG_KERNEL(count_track, finding_t);
SG_KERNEL(write_track, finding_t);

#endif
