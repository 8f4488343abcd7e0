/* Tracks through a stack of planes, as `plane_fit` gives them. */
#ifndef SAGITTA_PHYSICS_PLANE_TRACKS_H
#define SAGITTA_PHYSICS_PLANE_TRACKS_H

#include <sagitta/soa.h>

#define SG_PLANE_TRACKS(X)                                                     \
    X(ROWS, rows, "", "one row per candidate, in the same order")              \
    X(U32, track_id, "", "the track's row in its event")                       \
    X(F32, x, "mm", "position at the z of its first hit")                      \
    X(F32, y, "mm", "position at the z of its first hit")                      \
    X(F32, z, "mm", "that of its first hit")                                   \
    X(F32, tx, "", "dx/dz there, before that plane's material")                \
    X(F32, ty, "", "dy/dz there, before that plane's material")                \
    X(F32, qop, "1/GeV", "charge over momentum; 0 with no field to tell it")   \
    X(I8, way, "", "1 if it flies along z, -1 if against")                     \
    X(F32, var_x, "mm^2", "variance of x")                                     \
    X(F32, var_y, "mm^2", "variance of y")                                     \
    X(F32, var_tx, "", "variance of tx")                                       \
    X(F32, var_ty, "", "variance of ty")                                       \
    X(F32, var_qop, "1/GeV^2", "variance of qop")                              \
    X(F32, cov_x_tx, "mm", "covariance")                                       \
    X(F32, cov_y_ty, "mm", "covariance")                                       \
    X(F32, chi2, "", "of the whole fit")                                       \
    X(I32, ndf, "", "measured coordinates less fitted parameters")             \
    X(U32, n_measurements, "", "its rows of `track_hits`")                     \
    X(U32, n_holes, "", "planes crossed between measurements without one")     \
    X(U8, status, "", "0 fitted; 3 if the hits do not fix a track")
SG_COLLECTION(sg_plane_tracks, SG_PLANE_TRACKS)

#define SG_PLANE_HITS(X)                                                       \
    X(ROWS, rows, "", "one row per measurement on a track, track by track")    \
    X(U32, track_id, "", "the track's row in its event")                       \
    X(U64, hit_id, "", "the input's id; for a cluster of pixels, its row")     \
    X(U32, plane, "", "the plane's number")                                    \
    X(F32, x, "mm", "the measured point; on a strip, next to the track")       \
    X(F32, y, "mm", "the measured point; on a strip, next to the track")       \
    X(F32, z, "mm", "the measured point")                                      \
    X(INDEX, measurement, "measurements", "the measurement's row")
SG_COLLECTION(sg_plane_hits, SG_PLANE_HITS)

/* The track is fitted without the plane's own hit, so residuals are unbiased.
 * Where it has none there, as on a plane under test, the measurement is the
 * plane's nearest, however far that is. Coordinates are the plane's. */
#define SG_PLANE_RESIDUALS(X)                                                  \
    X(ROWS, rows, "", "one row per track and plane of sensors that it meets")  \
    X(U32, track_id, "", "the track's row in its event")                       \
    X(U32, plane, "", "the plane's number")                                    \
    X(F32, local0, "mm", "where the track meets the plane")                    \
    X(F32, local1, "mm", "where the track meets the plane")                    \
    X(F32, var_local0, "mm^2", "variance of local0")                           \
    X(F32, var_local1, "mm^2", "variance of local1")                           \
    X(INDEX, measurement, "measurements", "none if the plane is empty")        \
    X(U8, on_track, "", "1 if that is one of the track's hits")                \
    X(F32, residual0, "mm", "measured less local0; 0 if not measured")         \
    X(F32, residual1, "mm", "measured less local1; 0 if not measured")
SG_COLLECTION(sg_plane_residuals, SG_PLANE_RESIDUALS)

#endif
