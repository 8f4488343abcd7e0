/* Track parameters on a surface, with a diagonal covariance. */
#ifndef SAGITTA_PHYSICS_PARAMS_H
#define SAGITTA_PHYSICS_PARAMS_H

#include <sagitta/soa.h>

/* The values of the column `rejected`. A rejected row has only its surface and
 * its position there; all its other numbers are 0. */
enum {
    SG_PARAMS_ACCEPTED = 0,
    SG_PARAMS_NO_FIELD = 1, /* without a field, no momentum can be told */
    SG_PARAMS_NO_HELIX = 2  /* such as two points that coincide */
};

#define SG_TRACK_PARAMS(X)                                                     \
    X(ROWS, rows, "", "one row per seed, in the same order")                   \
    X(F32, phi, "rad", "azimuth of the direction at the bottom point")         \
    X(F32, theta, "rad", "polar angle of that direction")                      \
    X(F32, qop, "1/GeV", "charge over momentum; 0 for a straight line")        \
    X(F32, var_qop, "1/GeV^2", "variance of qop")                              \
    X(U64, geometry_id, "", "the bottom point's surface; 0 if not known")      \
    X(F32, local0, "mm", "position on the surface; 0 if not known")            \
    X(F32, local1, "mm", "position on the surface; 0 if not known")            \
    X(F32, time, "mm", "time multiplied by the speed of light")                \
    X(F32, var_local0, "mm^2", "variance of local0")                           \
    X(F32, var_local1, "mm^2", "variance of local1")                           \
    X(F32, var_phi, "rad^2", "variance of phi")                                \
    X(F32, var_theta, "rad^2", "variance of theta")                            \
    X(F32, var_time, "mm^2", "variance of time")                               \
    X(U8, rejected, "", "0 accepted, 1 no field, 2 the points fix no helix")
SG_COLLECTION(sg_track_params, SG_TRACK_PARAMS)

#endif
