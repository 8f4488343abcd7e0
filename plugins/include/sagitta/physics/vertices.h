/* Primary vertices, V0s, and what is read of a track to find them. */
#ifndef SAGITTA_PHYSICS_VERTICES_H
#define SAGITTA_PHYSICS_VERTICES_H

#include <sagitta/physics/fitted_tracks.h>

#define SG_PION_MASS 0.13957039
#define SG_PROTON_MASS 0.93827209
#define SG_K0S_MASS 0.497611
#define SG_LAMBDA_MASS 1.115683

/* A part of the columns of fitted tracks. */
#define SG_PERIGEES(X)                                                         \
    X(ROWS, rows, "", "one row per track")                                     \
    X(U32, track_id, "", "the track's number in its event")                    \
    X(U8, status, "?", "0 if the parameters hold")                             \
    SG_PERIGEE_COLUMNS(X)                                                      \
    SG_PERIGEE_COVARIANCES(X)                                                  \
    SG_BEAM_LINE(X, "?")
SG_COLLECTION(sg_perigees, SG_PERIGEES)

#define SG_VERTICES(X)                                                         \
    X(ROWS, rows, "", "one row per vertex, by descending sum_pt2")             \
    X(U32, vertex_id, "", "the vertex's row in its event")                     \
    X(F32, x, "mm", "global position")                                         \
    X(F32, y, "mm", "global position")                                         \
    X(F32, z, "mm", "global position")                                         \
    X(F32, var_x, "mm^2", "variance of x")                                     \
    X(F32, var_y, "mm^2", "variance of y")                                     \
    X(F32, var_z, "mm^2", "variance of z")                                     \
    X(F32, chi2, "", "of its tracks, each by its weight, and of the beam")     \
    X(F32, ndf, "", "twice the weights less 3, and 2 more for the beam")       \
    X(U32, n_tracks, "", "its rows of `vertex_tracks`")                        \
    X(F32, sum_pt2, "GeV^2", "the sum of weight * pT^2 over those")            \
    X(F32, cov_xy, "mm^2", "covariance")                                       \
    X(F32, cov_xz, "mm^2", "covariance")                                       \
    X(F32, cov_yz, "mm^2", "covariance")                                       \
    X(U8, constrained, "", "1 if the beam constrained the fit")                \
    X(F32, free_x, "mm", "x from the tracks alone")                            \
    X(F32, free_y, "mm", "y from the tracks alone")                            \
    X(F32, var_free_x, "mm^2", "variance of free_x")                           \
    X(F32, var_free_y, "mm^2", "variance of free_y")                           \
    X(U32, leading_track, "", "the hardest track that is mostly its own")      \
    X(LIST, first_track, "vertex_tracks", "the first of its rows there")       \
    X(EVENTS, events, "",                                                      \
      "the beam's axis: as stated, unless the tracks "                         \
      "contradict that")                                                       \
    X(F32, axis_x, "mm", "x at z = 0")                                         \
    X(F32, axis_y, "mm", "y at z = 0")                                         \
    X(F32, tilt_x, "", "dx/dz")                                                \
    X(F32, tilt_y, "", "dy/dz")
SG_COLLECTION(sg_vertices, SG_VERTICES)

#define SG_VERTEX_TRACKS(X)                                                    \
    X(ROWS, rows, "", "one row per track of a vertex, vertex by vertex")       \
    X(U32, vertex_id, "", "the vertex's row in its event")                     \
    X(U32, track_id, "", "the track")                                          \
    X(F32, weight, "", "the chance that it comes from there; at least 0.05")
SG_COLLECTION(sg_vertex_tracks, SG_VERTEX_TRACKS)

#define SG_V0S(X)                                                              \
    X(ROWS, rows, "", "one row per pair of tracks, in the tracks' order")      \
    X(U32, positive, "", "the positive daughter's track_id")                   \
    X(U32, negative, "", "the negative daughter's track_id")                   \
    X(F32, x, "mm", "where it decayed")                                        \
    X(F32, y, "mm", "where it decayed")                                        \
    X(F32, z, "mm", "where it decayed")                                        \
    X(F32, px, "GeV", "the sum of the daughters' momenta there")               \
    X(F32, py, "GeV", "the sum of the daughters' momenta there")               \
    X(F32, pz, "GeV", "the sum of the daughters' momenta there")               \
    X(F32, mass_k0s, "GeV", "as two pions")                                    \
    X(F32, mass_lambda, "GeV", "as a proton and a negative pion")              \
    X(F32, mass_antilambda, "GeV", "as an antiproton and a positive pion")     \
    X(F32, chi2, "", "of the vertex fit, which has one degree of freedom")     \
    X(F32, var_x, "mm^2", "variance of x")                                     \
    X(F32, var_y, "mm^2", "variance of y")                                     \
    X(F32, var_z, "mm^2", "variance of z")                                     \
    X(F32, positive_px, "GeV", "the positive daughter's momentum there")       \
    X(F32, positive_py, "GeV", "the positive daughter's momentum there")       \
    X(F32, positive_pz, "GeV", "the positive daughter's momentum there")       \
    X(F32, negative_px, "GeV", "the negative daughter's momentum there")       \
    X(F32, negative_py, "GeV", "the negative daughter's momentum there")       \
    X(F32, negative_pz, "GeV", "the negative daughter's momentum there")
SG_COLLECTION(sg_v0s, SG_V0S)

#endif
