/* The least that a collection of spacepoints holds. */
#ifndef SAGITTA_PHYSICS_POINTS_H
#define SAGITTA_PHYSICS_POINTS_H

#include <sagitta/soa.h>

#define SG_POINTS(X)                                                           \
    X(ROWS, rows, "", "one row per point")                                     \
    X(F32, x, "mm", "global position")                                         \
    X(F32, y, "mm", "global position")                                         \
    X(F32, z, "mm", "global position")                                         \
    X(F32, var_r, "?mm^2", "variance of the radius; 0 if absent")              \
    X(F32, var_z, "?mm^2", "variance of z; 0 if absent")
SG_COLLECTION(sg_points, SG_POINTS)

#endif
