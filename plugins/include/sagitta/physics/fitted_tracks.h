/* Fitted tracks, and their smoothed states at each measurement.
 *
 * A track's parameters are those at its closest approach to the beam line. A
 * state's are those on its surface, before that surface's material. */
#ifndef SAGITTA_PHYSICS_FITTED_TRACKS_H
#define SAGITTA_PHYSICS_FITTED_TRACKS_H

#include <sagitta/soa.h>

/* The values of the column `status`. Where there is no result, the angles and
 * q/p are the best at hand, and d0, z0 and the covariance are 0. */
enum {
    SG_FIT_DONE = 0,
    SG_FIT_NO_PERIGEE = 1, /* the states hold, but not the track's parameters */
    SG_FIT_LOST = 2,       /* the track does not reach one of its surfaces */
    SG_FIT_BROKEN = 3      /* no measurement, or numbers that are not finite */
};

#define SG_PERIGEE_COLUMNS(X)                                                  \
    X(F32, d0, "mm", "distance from the beam line, along z x direction")       \
    X(F32, z0, "mm", "z at the closest approach")                              \
    X(F32, phi, "rad", "azimuth of the direction")                             \
    X(F32, theta, "rad", "polar angle of the direction")                       \
    X(F32, qop, "1/GeV", "charge over momentum")                               \
    X(F32, var_d0, "mm^2", "variance of d0")                                   \
    X(F32, var_z0, "mm^2", "variance of z0")                                   \
    X(F32, var_phi, "rad^2", "variance of phi")                                \
    X(F32, var_theta, "rad^2", "variance of theta")                            \
    X(F32, var_qop, "1/GeV^2", "variance of qop")

#define SG_PERIGEE_COVARIANCES(X)                                              \
    X(F32, cov_d0_z0, "mm^2", "covariance")                                    \
    X(F32, cov_d0_phi, "mm rad", "covariance")                                 \
    X(F32, cov_z0_phi, "mm rad", "covariance")                                 \
    X(F32, cov_d0_theta, "mm rad", "covariance")                               \
    X(F32, cov_z0_theta, "mm rad", "covariance")                               \
    X(F32, cov_phi_theta, "rad^2", "covariance")                               \
    X(F32, cov_d0_qop, "mm/GeV", "covariance")                                 \
    X(F32, cov_z0_qop, "mm/GeV", "covariance")                                 \
    X(F32, cov_phi_qop, "rad/GeV", "covariance")                               \
    X(F32, cov_theta_qop, "rad/GeV", "covariance")

#define SG_FITTED_TRACKS(X)                                                    \
    X(ROWS, rows, "", "one row per candidate, in the same order")              \
    X(U32, track_id, "", "the track's row in its event")                       \
    SG_PERIGEE_COLUMNS(X)                                                      \
    X(F32, chi2, "", "of the whole fit")                                       \
    X(I32, ndf, "", "measured coordinates less fitted parameters")             \
    X(U32, n_measurements, "", "its rows of `track_states`")                   \
    X(U32, n_holes, "", "sensors crossed between measurements without one")    \
    X(U8, status, "", "0 fitted, 1 no perigee, 2 surface missed, 3 broken")    \
    X(INDEX, seed, "seeds", "the seed that led to it, if any")                 \
    X(INDEX, first_state, "track_states", "the first of its states")           \
    SG_PERIGEE_COVARIANCES(X)
SG_COLLECTION(sg_fitted_tracks, SG_FITTED_TRACKS)

/* The line along z from which d0 and z0 count. `track_fit` adds this block to
 * its tracks. */
#define SG_BEAM_LINE(X, maybe)                                                 \
    X(EVENTS, events, maybe "", "one row per event")                           \
    X(F32, beam_x, maybe "mm", "where the beam line is")                       \
    X(F32, beam_y, maybe "mm", "where the beam line is")

/* For an input: `beam_x` and `beam_y` are NULL if the tracks state no line. */
#define SG_TRACKS_AND_LINE(X) SG_FITTED_TRACKS(X) SG_BEAM_LINE(X, "?")
SG_COLLECTION(sg_tracks_and_line, SG_TRACKS_AND_LINE)

/* The rows of the states, for steps that need no smoothing. */
#define SG_TRACK_MEASUREMENTS(X)                                               \
    X(ROWS, rows, "", "one row per measurement, by track and along it")        \
    X(U32, track_id, "", "the track's row in its event")                       \
    X(INDEX, measurement, "measurements", "the measurement")
SG_COLLECTION(sg_track_measurements, SG_TRACK_MEASUREMENTS)

#define SG_TRACK_STATES(X)                                                     \
    SG_TRACK_MEASUREMENTS(X)                                                   \
    X(U64, geometry_id, "", "its surface")                                     \
    X(F32, local0, "mm", "position on the surface")                            \
    X(F32, local1, "mm", "position on the surface")                            \
    X(F32, phi, "rad", "azimuth of the direction")                             \
    X(F32, theta, "rad", "polar angle of the direction")                       \
    X(F32, qop, "1/GeV", "charge over momentum")                               \
    X(F32, var_local0, "mm^2", "variance of local0")                           \
    X(F32, var_local1, "mm^2", "variance of local1")                           \
    X(F32, var_phi, "rad^2", "variance of phi")                                \
    X(F32, var_theta, "rad^2", "variance of theta")                            \
    X(F32, var_qop, "1/GeV^2", "variance of qop")                              \
    X(F32, residual0, "mm", "measured less fitted local0; 0 if not measured")  \
    X(F32, residual1, "mm", "measured less fitted local1; 0 if not measured")  \
    X(F32, chi2, "", "its share of the track's, given the states beyond it")
SG_COLLECTION(sg_track_states, SG_TRACK_STATES)

#endif
