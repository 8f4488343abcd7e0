/* What the host code and the kernel of track_params share. */
#ifndef TRACK_PARAMS_H
#define TRACK_PARAMS_H

#include <sagitta/host.h>
#include <sagitta/physics/params.h>

#define BOUND_POINTS(X)                                                        \
    X(ROWS, rows, "", "one row per point")                                     \
    X(F32, x, "mm", "global position")                                         \
    X(F32, y, "mm", "global position")                                         \
    X(F32, z, "mm", "global position")                                         \
    X(U64, geometry_id, "?", "the surface")                                    \
    X(F32, local0, "?mm", "position on the surface")                           \
    X(F32, local1, "?mm", "position on the surface")
SG_COLLECTION(bound_points, BOUND_POINTS)

#define TRIPLES(X)                                                             \
    X(ROWS, rows, "", "one row per seed")                                      \
    X(INDEX, bottom, "spacepoints", "the innermost point")                     \
    X(INDEX, middle, "spacepoints", "the point in between")                    \
    X(INDEX, top, "spacepoints", "the outermost point")
SG_COLLECTION(triples, TRIPLES)

enum { FAULT_INDEX };
enum { LOCAL0, LOCAL1, PHI, THETA, QOP, TIME, N_PARAMETERS };

typedef struct {
    float x, y, z;
} vector_t;

typedef struct {
    bound_points_const_t points;
    triples_const_t seeds;
    sg_track_params_t params;
    vector_t along;               /* the field's direction */
    float field;                  /* its strength in GeV/mm, or 0 */
    float variance[N_PARAMETERS]; /* inflated, as are the next two */
    float var_qopt, var_pt_rel;
    float qop_inflation;
} estimate_args_t;

SG_KERNEL(estimate_params, estimate_args_t);

#endif
