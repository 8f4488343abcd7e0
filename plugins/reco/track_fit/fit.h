/* What the host code and the kernels of track_fit share.
 *
 *   fit_open    checks each candidate, and gives it a key that brings like
 *               tracks into one warp
 *   fit_trace   lays a reference along the hits
 *   fit_model   gives the clusters their errors, at the reference's angles
 *   fit_solve   solves the fit about the reference
 *   fit_trace   again: mends the few that need a new reference or hide an
 *               outlier, which so hold up no warp of the others
 *   fit_finish  carries the first state to the beam line
 *   fit_smooth  gives the states, if a step takes them */
#ifndef TRACK_FIT_H
#define TRACK_FIT_H

#include <sagitta/kalman/hits.h>
#include <sagitta/physics/beam.h>
#include <sagitta/physics/cells.h>
#include <sagitta/physics/fitted_tracks.h>
#include <sagitta/physics/measurements.h>
#include <sagitta/physics/modules.h>

#include "reco/spread.h"

#define FIT_INPUT(X)                                                           \
    X(ROWS, rows, "", "one row per candidate")                                 \
    X(F32, local0, "mm", "position on the first measurement's surface")        \
    X(F32, local1, "mm", "position on the first measurement's surface")        \
    X(F32, phi, "rad", "azimuth of the direction there")                       \
    X(F32, theta, "rad", "polar angle of the direction there")                 \
    X(F32, qop, "1/GeV", "charge over momentum there")                         \
    X(U32, n_holes, "?", "passed on to the track")                             \
    X(INDEX, seed, "?seeds", "passed on to the track")                         \
    X(LIST, first_member, "members", "its measurements, in order")             \
    X(ROWS, members, "", "one row per measurement of a candidate")             \
    X(INDEX, measurement, "measurements", "the measurement")
SG_COLLECTION(fit_input, FIT_INPUT)

#define FIT_HITS(X)                                                            \
    SG_HIT_FIELDS(X)                                                           \
    X(U32, n_cells, "?", "of a cluster")                                       \
    X(F32, charge, "?", "equal to n_cells where the readout is binary")
SG_COLLECTION(fit_hits, FIT_HITS)

/* The line is in each row too, as a file of the rows alone must state it. */
#define FIT_OUTPUT(X)                                                          \
    SG_FITTED_TRACKS(X)                                                        \
    X(U32, n_outliers, "", "measurements of the candidate that were dropped")  \
    X(F32, line_x, "mm", "where the beam line is")                             \
    X(F32, line_y, "mm", "where the beam line is")                             \
    X(INDEX, first_measurement, "measurements", "the candidate's first")       \
    X(F32, pt, "GeV", "transverse momentum at unit charge; 0 if qop is 0")     \
    X(F32, eta, "", "pseudorapidity")                                          \
    X(I8, charge, "e", "the sign of qop")                                      \
    SG_BEAM_LINE(X, "")
SG_COLLECTION(fit_output, FIT_OUTPUT)

#define PORTS(X)                                                               \
    X(INPUT, measurements, "measurements", fit_hits,                           \
      "pixel and strip measurements")                                          \
    X(INPUT, in, "candidates", fit_input,                                      \
      "lists of measurements, each with a rough start")                        \
    X(OPTIONAL_INPUT, shapes, "cluster_shapes", sg_cluster_shapes,             \
      "of events whose measurements are clusters")                             \
    X(CONDITIONS, geometry, SG_GEOMETRY_PORT(SG_INPUT))                        \
    X(CONDITIONS, field, SG_BFIELD_PORT(SG_INPUT))                             \
    X(CONDITIONS, modules, SG_MODULES_PORT(SG_INPUT | SG_OPTIONAL))            \
    X(CONDITIONS, beam, SG_BEAM_PORT(SG_INPUT | SG_OPTIONAL))                  \
    X(OUTPUT, tracks, "tracks", fit_output,                                    \
      "each candidate's parameters at the beam line")                          \
    X(OPTIONAL_OUTPUT, kept, "track_measurements", sg_track_measurements,      \
      "the measurements that each track keeps")                                \
    X(OPTIONAL_OUTPUT, states, "track_states", sg_track_states,                \
      "the same, with the smoothed track at each")                             \
    X(OPTIONAL_INPUT, cells, "cells", sg_cells,                                \
      "with cluster_errors: ends, as are the next two")                        \
    X(OPTIONAL_INPUT, members, "clusters", sg_clusters,                        \
      "the cells of each measurement")                                         \
    X(OPTIONAL_INPUT, sizes, "cluster_sizes", sg_cluster_sizes,                \
      "where those lie")

enum { FAULT_MEMBERS = SG_HIT_FAULTS };

#define KEY_BITS 13
/* Tracks are sorted within an event, or among 2^11 of small ones. */
#define WINDOW_BITS 11
#define FIT_GROUPS 4 /* on a compute unit */

/* A track on a surface, and the first axis of its direction's errors. */
typedef struct {
    float local[2];
    sg_vec_t d, sideways;
    float qop;
} place_t;

typedef struct __attribute__((aligned(16))) {
    place_t start;  /* of the reference that the nodes hold */
    place_t fitted; /* on the first measurement's surface */
    sg_matrix5_t covariance;
    float chi2, noise_scale;
    int32_t ndf;
    uint32_t status; /* SG_FIT_ */
    uint32_t n_outliers;
    uint32_t end;      /* of the members that the fit covers */
    uint32_t is_rough; /* the reference missed a hit too far for a linear fit */
} solution_t;

/* What the smoother keeps of a node. */
typedef struct __attribute__((aligned(16))) {
    place_t place;
    sg_information_t known;
    float chi2;
} stop_t;

/* How sensors collect charge, in mm. Charges are counted as lengths of path. */
typedef struct {
    const sg_modules_t *modules;
    float thickness; /* 0 for each sensor's own */
    float diffusion, threshold, noise;
    float spread; /* of a cell's charge, as a share of it */
} readout_t;

/* A cluster along one axis, in pitches. */
typedef struct {
    float channels;
    float way;   /* of the track, through the sensor's stated thickness */
    float cloud; /* the square of the width that diffusion gives */
    float pitch;
} extent_t;

typedef struct {
    extent_t along[2];
    float cells;
    float path; /* mm; 0 if the measurement is no such cluster */
} cluster_t;

/* Sums over an event's clusters; see clusters.h. They are integers, so that
 * their order is of no account. */
enum { SUM_SQUARES, SUM_PRODUCTS, SUM_VOTES, SUM_AGREEING, N_SUMS };

/* What `dropped` holds. */
enum { KEPT, OUTLIER, UNREACHED };

/* The launches of fit_trace. */
enum { STAGE_TRACE, STAGE_MEND };

typedef struct {
    SG_VIEWS(PORTS)
    sg_world_t world;
    float beam_x, beam_y;
    uint32_t has_field;
    readout_t readout;
    float tolerance, outlier_chi2;
    float max_turn; /* rad */
    uint32_t max_iterations, max_outliers;

    const sg_hit_t *hits; /* by measurement */
    const uint32_t *surfaces;
    sg_node_t *nodes; /* by member */
    uint8_t *dropped;
    cluster_t *clusters;      /* NULL to take the variances as given */
    uint32_t *sensors;        /* of those clusters, or SG_NONE */
    uint64_t (*sums)[N_SUMS]; /* by event */
    stop_t *stops;            /* NULL unless the states are wanted */
    solution_t *solutions;    /* by candidate */
    uint64_t *keys;
    uint32_t *rows, *ordered;
    uint32_t *first_kept; /* and a spare; counts before the scan */
    uint32_t *waiting, *n_waiting;
    uint32_t stage;
    spread_t spread;
} fit_t;

SG_KERNEL(fit_open, fit_t);
SG_KERNEL(fit_find_sensor, fit_t);
SG_KERNEL(fit_trace, fit_t);
SG_KERNEL(fit_model, fit_t);
SG_KERNEL(fit_solve, fit_t);
SG_KERNEL(fit_finish, fit_t);
SG_KERNEL(fit_smooth, fit_t);

/* A candidate's rows of `members`, counted from the start of the batch. */
typedef struct {
    uint32_t event, begin, end;
} members_t;

SG_INLINE members_t members_of(const fit_t *a, uint32_t row)
{
    const fit_input_const_t *in = &a->in;
    members_t m;
    m.event = SG_EVENT_OF(in->rows, row);
    m.begin = SG_LIST_BEGIN(in->first_member, in->members, m.event, row);
    m.end = SG_LIST_END(in->first_member, in->rows, in->members, m.event, row);
    return m;
}

/* A member's row among the batch's measurements. */
SG_INLINE uint32_t hit_of(const fit_t *a, members_t m, uint32_t member)
{
    return a->measurements.rows.offsets[m.event] + a->in.measurement[member];
}

#endif
