/* What the host code and the kernels of track_fit share.
 *
 *   trace    follows a candidate's hits with a Kalman filter, for a trajectory
 *            about which the fit is linear
 *   smooth   solves that fit with a square-root information filter, inwards,
 *            and its smoother, outwards
 *   finish   carries the first state to the beam line
 *
 * The first two run again for tracks whose momentum has changed much. */
#ifndef TRACK_FIT_H
#define TRACK_FIT_H

#include "kalman/hits.h"
#include <sagitta/physics/fitted_tracks.h>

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

enum { FAULT_MEMBERS = HIT_FAULTS };

/* The traced track on a measurement's surface, before the update there. The
 * fit's unknowns are the true track's differences from it, e. From one node to
 * the next, e becomes leg (e - change) + noise. */
typedef struct __attribute__((aligned(16))) {
    sg_vec_t d, sideways;
    float local[2], qop;
    float residual[2], variance[2];
    vector_t change;     /* that the update made */
    matrix_t leg, noise; /* from the node before */
    /* All that this measurement and later ones tell: root e = target, with
     * errors of 1. The root is upper triangular. */
    matrix_t root;
    vector_t target;
} node_t;

/* A track on its first measurement. */
typedef struct __attribute__((aligned(16))) {
    sg_vec_t r, d, sideways;
    float qop, chi2;
    int32_t ndf;
    uint32_t status;  /* SG_FIT_ */
    uint32_t settled; /* needs no more iterations */
    matrix_t covariance;
} solution_t;

typedef struct {
    world_t world;
    fit_input_const_t in;
    sg_fitted_tracks_t tracks;
    sg_track_states_t states;
    sg_const_rows_t hit_rows;
    const uint64_t *geometry_ids;
    const hit_t *hits;
    const uint32_t *surfaces;
    node_t *nodes;         /* by member */
    solution_t *solutions; /* by candidate */
    float tolerance;
    uint32_t iteration;
    uint32_t has_field;
} fit_t;

SG_KERNEL(trace, fit_t);
SG_KERNEL(smooth, fit_t);
SG_KERNEL(finish, fit_t);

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
    return a->hit_rows.offsets[m.event] + a->in.measurement[member];
}

#endif
