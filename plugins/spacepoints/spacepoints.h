/* What the host side of `spacepoints` and its kernels share. */
#ifndef SPACEPOINTS_SPACEPOINTS_H
#define SPACEPOINTS_SPACEPOINTS_H

#include <sagitta/physics/modules.h>
#include <sagitta/physics/spacepoints.h>

#include "ccl/tiles.h"

#define SPACEPOINTS_TILE 1024u

/* The columns of sagitta/physics/measurements.h that are needed. */
#define SPACEPOINTS_INPUT(X)                                                   \
    X(ROWS, rows, "", "one row per measurement, those of a module together")   \
    X(U64, geometry_id, "", "ACTS geometry id of the module")                  \
    X(F32, local0, "mm", "position on the module")                             \
    X(F32, local1, "mm", "position on the module")                             \
    X(U8, dimensions, "", "measured coordinates; only 2 give a point")
SG_COLLECTION(spacepoints_input, SPACEPOINTS_INPUT)

enum {
    SPACEPOINTS_FAULT_UNKNOWN_MODULE,
    SPACEPOINTS_FAULT_UNPLACED,
    SPACEPOINTS_FAULT_POSITION
};

typedef struct {
    spacepoints_input_const_t input;
    const sg_modules_t *detector;
    sg_spacepoints_t points;
    uint32_t n_tiles;
    /* The hits of each tile and a spare, then likewise the modules that start
     * in each. One scan turns all into sums. */
    uint32_t *counts;
} spacepoints_args_t;

SG_KERNEL(spacepoints_count, spacepoints_args_t);
SG_KERNEL(spacepoints_place, spacepoints_args_t);

#endif
