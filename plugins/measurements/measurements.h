/* What the host side of `measurements` and its kernel share. */
#ifndef MEASUREMENTS_MEASUREMENTS_H
#define MEASUREMENTS_MEASUREMENTS_H

#include <sagitta/host.h>
#include <sagitta/physics/cells.h>
#include <sagitta/physics/measurements.h>
#include <sagitta/physics/truth.h>

/* What one hit gave to a cluster. */
typedef struct {
    uint32_t cell; /* one of the hit's, or SG_NONE */
    float charge;
} measurements_share_t;

/* A view of a port that is not connected has no offsets. */
typedef struct {
    uint32_t n_events;
    sg_measurements_const_t clustered, given;
    sg_cells_const_t cells;
    sg_clusters_const_t clusters;
    sg_cluster_sizes_const_t sizes;
    sg_hit_ids_const_t cell_hits, given_ids;
    measurements_share_t *shares; /* two for each row of `clusters` */
    sg_measurements_t out;
    sg_hit_ids_t ids;
} measurements_args_t;

SG_KERNEL(measurements_join, measurements_args_t);

#endif
