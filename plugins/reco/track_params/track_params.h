/* What the host code and the kernel of track_params share. */
#ifndef TRACK_PARAMS_H
#define TRACK_PARAMS_H

#include <sagitta/physics/params.h>
#include <sagitta/physics/real.h>
#include <sagitta/ports.h>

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

#define PORTS(X)                                                               \
    X(INPUT, points, "spacepoints", bound_points,                              \
      "the points that the seeds refer to")                                    \
    X(INPUT, seeds, "seeds", triples, "triples of points")                     \
    X(CONDITIONS, field, SG_BFIELD_PORT(SG_INPUT | SG_OPTIONAL))               \
    X(OUTPUT, params, "params", sg_track_params,                               \
      "each seed's track at its bottom point")

typedef struct {
    SG_VIEWS(PORTS)
    sg_vec_t along;               /* the field's direction */
    float field;                  /* its strength in GeV/mm, or 0 */
    float variance[N_PARAMETERS]; /* inflated, as are the next two */
    float var_qopt, var_pt_rel;
    float qop_inflation;
} estimate_args_t;

SG_KERNEL(estimate_params, estimate_args_t);

#endif
