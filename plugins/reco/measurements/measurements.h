/* What the host side of `measurements` and its kernel share. */
#ifndef MEASUREMENTS_MEASUREMENTS_H
#define MEASUREMENTS_MEASUREMENTS_H

#include <sagitta/physics/cells.h>
#include <sagitta/physics/measurements.h>
#include <sagitta/physics/truth.h>
#include <sagitta/ports.h>

#define PORTS(X)                                                               \
    X(OPTIONAL_INPUT, clustered, "cluster_measurements", sg_measurements,      \
      "the measurements of `ccl`, under this name")                            \
    X(OPTIONAL_INPUT, cells, "cells", sg_cells, "what was clustered")          \
    X(OPTIONAL_INPUT, clusters, "clusters", sg_clusters,                       \
      "the cells of each cluster")                                             \
    X(OPTIONAL_INPUT, sizes, "cluster_sizes", sg_cluster_sizes,                \
      "where each cluster's cells lie")                                        \
    X(OPTIONAL_INPUT, cell_hits, "cell_hits", sg_hit_ids,                      \
      "the hit of each cell")                                                  \
    X(OPTIONAL_INPUT, given, "given_measurements", sg_measurements,            \
      "those of a file or a simulation")                                       \
    X(OPTIONAL_INPUT, given_ids, "given_hit_ids", sg_hit_ids, "their ids")     \
    X(OUTPUT, out, "measurements", sg_measurements,                            \
      "an event's clustered or given measurements, whichever it has")          \
    X(OPTIONAL_OUTPUT, ids, "hit_ids", sg_hit_ids,                             \
      "for a cluster, the hit that gave most charge; a measurement's row if "  \
      "the input names no hits")

/* What one hit gave to a cluster. */
typedef struct {
    uint32_t cell; /* one of the hit's, or SG_NONE */
    float charge;
} measurements_share_t;

/* A view of a port that is not connected has no offsets. */
typedef struct {
    uint32_t n_events;
    SG_VIEWS(PORTS)
    measurements_share_t *shares; /* two for each row of `clusters` */
} measurements_args_t;

SG_KERNEL(measurements_join, measurements_args_t);

#endif
