/* Measurements, and the cells that went into them.
 *
 * Measurements ascend by geometry id, and within a module by their first cell
 * in (channel1, channel0) order. Cells are named by their rows in the caller's
 * collection, however that is ordered. */
#ifndef SAGITTA_PHYSICS_MEASUREMENTS_H
#define SAGITTA_PHYSICS_MEASUREMENTS_H

#include <sagitta/soa.h>

#define SG_MEASUREMENTS(X)                                                     \
    X(ROWS, rows, "", "one row per cluster")                                   \
    X(U64, geometry_id, "", "ACTS geometry id of the module")                  \
    X(F32, local0, "mm", "centre of charge, plus the module's shift")          \
    X(F32, local1, "mm", "centre of charge, plus the module's shift")          \
    X(F32, var_local0, "mm^2", "spread of the charge, plus pitch^2 / 12")      \
    X(F32, var_local1, "mm^2", "spread of the charge, plus pitch^2 / 12")      \
    X(U32, n_cells, "", "cells, counting a repeated one once")                 \
    X(U8, dimensions, "", "measured coordinates: 1 on strips, else 2")         \
    X(U8, subspace, "", "the local coordinate that is measured first: 0 or 1") \
    X(F32, diameter, "mm", "extent of the cluster")                            \
    X(F32, charge, "", "sum of the cells' values")
SG_COLLECTION(sg_measurements, SG_MEASUREMENTS)

/* The columns that finders and fitters need, and their first two faults. */
#define SG_HIT_FIELDS(X)                                                       \
    X(ROWS, rows, "", "one row per measurement, in any order")                 \
    X(U64, geometry_id, "", "the source of a sensitive surface")               \
    X(F32, local0, "mm", "position on the surface")                            \
    X(F32, local1, "mm", "position on the surface")                            \
    X(F32, var_local0, "mm^2", "variance of local0")                           \
    X(F32, var_local1, "mm^2", "variance of local1")                           \
    X(U8, dimensions, "?", "1 on strips; 2 if absent")                         \
    X(U8, subspace, "?", "the coordinate that a strip measures; 0 if absent")
SG_COLLECTION(sg_hit_input, SG_HIT_FIELDS)

enum { SG_FAULT_UNKNOWN_SURFACE, SG_FAULT_BAD_HIT, SG_HIT_FAULTS };

#define SG_HIT_FAULT_TEXTS                                                     \
    [SG_FAULT_UNKNOWN_SURFACE] =                                               \
        "the measurement's geometry id is not that of "                        \
        "a sensitive surface of the detector",                                 \
    [SG_FAULT_BAD_HIT] =                                                       \
        "the measurement has a position that is not finite, or "               \
        "a variance that is not between 1e-12 and 1e9"

/* The rows of one measurement lie together and ascend by cell. Measurements
 * ascend, and cells that a mask or threshold left out lie between them. */
#define SG_CLUSTERS(X)                                                         \
    X(ROWS, rows, "", "one row per input cell, grouped by measurement")        \
    X(INDEX, measurement, "measurements",                                      \
      "none if masked or under a threshold")                                   \
    X(INDEX, cell, "cells", "the cell's row in the input")
SG_COLLECTION(sg_clusters, SG_CLUSTERS)

#define SG_CLUSTER_SIZES(X)                                                    \
    X(ROWS, rows, "", "one row per measurement")                               \
    X(INDEX, first, "clusters", "the first of the measurement's rows")         \
    X(U32, size, "", "its rows: input cells, counting every repeat")
SG_COLLECTION(sg_cluster_sizes, SG_CLUSTER_SIZES)

/* From the low edge of the first cell to the high edge of the last. */
#define SG_CLUSTER_SHAPES(X)                                                   \
    X(ROWS, rows, "", "one row per measurement")                               \
    X(F32, length0, "mm", "extent along local 0")                              \
    X(F32, length1, "mm", "extent along local 1")
SG_COLLECTION(sg_cluster_shapes, SG_CLUSTER_SHAPES)

#define SG_CELL_LABELS(X)                                                      \
    X(ROWS, rows, "", "one row per input cell, in the input's order")          \
    X(INDEX, measurement, "measurements", "none if masked or under a threshold")
SG_COLLECTION(sg_cell_labels, SG_CELL_LABELS)

#endif
