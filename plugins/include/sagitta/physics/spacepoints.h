/* Spacepoints: pixels and stereo pairs of strips in global coordinates, in the
 * measurements' order.
 * A step that needs only positions takes sagitta/physics/points.h instead. */
#ifndef SAGITTA_PHYSICS_SPACEPOINTS_H
#define SAGITTA_PHYSICS_SPACEPOINTS_H

#include <sagitta/soa.h>

/* The integer azimuth of pi. Differences wrap round as angles do. */
#define SG_IPHI_HALF_TURN 32768

#define SG_SPACEPOINTS(X)                                                      \
    X(ROWS, rows, "", "one row per hit")                                       \
    X(F32, x, "mm", "global position")                                         \
    X(F32, y, "mm", "global position")                                         \
    X(F32, z, "mm", "global position")                                         \
    X(F32, var_r, "mm^2", "variance of the radius")                            \
    X(F32, var_z, "mm^2", "variance of z")                                     \
    X(U64, geometry_id, "", "ACTS geometry id of the module")                  \
    X(F32, local0, "mm", "position on the module")                             \
    X(F32, local1, "mm", "position on the module")                             \
    X(INDEX, measurement, "measurements", "the hit's measurement")             \
    X(I16, iphi, "", "azimuth in units of pi / 32768")                         \
    X(INDEX, module, "modules", "the hit's module")                            \
    X(ROWS, modules, "", "one row per module with hits")                       \
    X(U64, module_id, "", "ACTS geometry id")                                  \
    X(LIST, first_hit, "rows", "the module's hits")                            \
    X(EVENTS, events, "", "one row per event")                                 \
    X(U32, n_innermost, "", "hits on the innermost barrel layer")              \
    X(U32, beyond_innermost, "", "the row after the last of those, or 0")
SG_COLLECTION(sg_spacepoints, SG_SPACEPOINTS)

#define SG_SPACEPOINT_ERRORS(X)                                                \
    X(ROWS, rows, "", "one row per spacepoint")                                \
    X(F32, var_x, "mm^2", "variance of x")                                     \
    X(F32, var_y, "mm^2", "variance of y")                                     \
    X(F32, var_z, "mm^2", "variance of z")                                     \
    X(F32, cov_xy, "mm^2", "covariance")                                       \
    X(F32, cov_xz, "mm^2", "covariance")                                       \
    X(F32, cov_yz, "mm^2", "covariance")                                       \
    X(INDEX, partner, "measurements", "the strip behind; none for a pixel")
SG_COLLECTION(sg_spacepoint_errors, SG_SPACEPOINT_ERRORS)

#endif
