/* What the host side of `spacepoints` and its kernels share.
 *
 *   spacepoints_mark   notes where each strip sensor's measurements start
 *   spacepoints_pair   finds the sensor behind each strip, and counts its
 * points spacepoints_count  counts the points and modules of each tile
 *   spacepoints_place  writes them; spacepoints_pair then adds the strips'
 * positions */
#ifndef SPACEPOINTS_SPACEPOINTS_H
#define SPACEPOINTS_SPACEPOINTS_H

#include <sagitta/kalman/hits.h>
#include <sagitta/physics/beam.h>
#include <sagitta/physics/modules.h>
#include <sagitta/physics/spacepoints.h>

#include "reco/tiles.h"

#define SPACEPOINTS_TILE 1024u
#define MOST_CROSSINGS 1024u /* of one strip */

/* The columns of sagitta/physics/measurements.h that are needed. */
#define SPACEPOINTS_INPUT(X)                                                   \
    X(ROWS, rows, "", "one row per measurement, those of a module together")   \
    X(U64, geometry_id, "", "ACTS geometry id of the module")                  \
    X(F32, local0, "mm", "position on the module")                             \
    X(F32, local1, "mm", "position on the module")                             \
    X(F32, var_local0, "?mm^2", "variance of local0; 0 if absent")             \
    X(F32, var_local1, "?mm^2", "variance of local1; 0 if absent")             \
    X(U8, dimensions, "", "measured coordinates: 1 on strips, else 2")         \
    X(U8, subspace, "?", "the coordinate that a strip measures; 0 if absent")
SG_COLLECTION(spacepoints_input, SPACEPOINTS_INPUT)

#define PORTS(X)                                                               \
    X(INPUT, input, "measurements", spacepoints_input, "positions on modules") \
    X(CONDITIONS, modules, SG_MODULES_PORT(SG_INPUT))                          \
    X(CONDITIONS, geometry, SG_GEOMETRY_PORT(SG_INPUT | SG_OPTIONAL))          \
    X(CONDITIONS, beam, SG_BEAM_PORT(SG_INPUT | SG_OPTIONAL))                  \
    X(OUTPUT, points, "spacepoints", sg_spacepoints,                           \
      "one per pixel measurement and pair of strips, in the same order")       \
    X(OPTIONAL_OUTPUT, errors, "spacepoint_errors", sg_spacepoint_errors,      \
      "the covariance of each")

enum {
    SPACEPOINTS_FAULT_UNKNOWN_MODULE,
    SPACEPOINTS_FAULT_UNPLACED,
    SPACEPOINTS_FAULT_POSITION,
    SPACEPOINTS_FAULT_CROSSINGS
};

/* Of a strip. */
typedef struct {
    uint32_t first;      /* row of the sensor behind it */
    uint32_t count, hit; /* its points, and the first of them */
} partners_t;

typedef struct {
    SG_VIEWS(PORTS)
    const sg_modules_t *detector;
    uint32_t has_variances;  /* else var_r and var_z are 0 */
    sg_hit_table_t surfaces; /* no slots without a geometry */
    uint32_t n_tiles;
    /* The hits of each tile and a spare, then likewise the modules that start
     * in each. One scan turns all into sums. */
    uint32_t *counts;

    partners_t *partners; /* by measurement; NULL if strips give no points */
    uint32_t *first_on;   /* by event and surface: a row, or SG_NONE */
    sg_transport_config_t transport;
    sg_vec_t origin; /* of the tracks */
    uint32_t counts_pairs;
    float strip_gap, strip_slope;
} spacepoints_args_t;

SG_KERNEL(spacepoints_mark, spacepoints_args_t);
SG_KERNEL(spacepoints_pair, spacepoints_args_t);
SG_KERNEL(spacepoints_count, spacepoints_args_t);
SG_KERNEL(spacepoints_place, spacepoints_args_t);

#endif
