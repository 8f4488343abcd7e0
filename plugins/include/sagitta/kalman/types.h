/* What the host code and the kernels of the Kalman filters share. */
#ifndef SAGITTA_KALMAN_TYPES_H
#define SAGITTA_KALMAN_TYPES_H

#include <sagitta/physics/transport_config.h>

/* The filters work on small changes to a track: of its two local coordinates,
 * of its direction along the unit vectors of phi and of theta, and of q/p.
 * Unlike phi itself, these stay regular along the z axis. */
enum { SG_LOCAL0, SG_LOCAL1, SG_SIDEWAYS, SG_POLAR, SG_Q_OVER_P, SG_FITTED };

typedef struct {
    float at[SG_FITTED];
} sg_vector5_t;

typedef struct {
    float at[SG_FITTED][SG_FITTED];
} sg_matrix5_t;

/* The variance of a coordinate that a strip does not measure. */
#define SG_UNMEASURED 1e12f

/* A measurement, as one load. */
typedef struct __attribute__((aligned(16))) {
    float local[2], variance[2];
} sg_hit_t;

/* The reference track on a measurement's surface. A fit's unknowns are the
 * true track's differences from it, e. From one node to the next, e becomes
 * leg (e - change) + noise. A lane reads whole nodes, 16 bytes at a time. */
typedef struct __attribute__((aligned(16))) {
    float residual[2], variance[2];
    float change[SG_Q_OVER_P]; /* made to the reference at the node before; none
                                  to q/p */
    float leg[SG_Q_OVER_P][SG_FITTED], by_qop; /* q/p depends on itself alone */
    float noise[SG_FITTED * (SG_FITTED + 1) / 2];
} sg_node_t;

/* The equations root e = target, each with an error of 1. */
typedef struct {
    sg_matrix5_t root;
    sg_vector5_t target;
} sg_information_t;

/* The surroundings of a track. */
typedef struct {
    sg_transport_config_t transport;
    float longest_step; /* mm */
    sg_bfield_t map;    /* the header alone */
} sg_world_t;

/* `sign` is 1 to go along the momentum, and -1 to go against it. */
SG_HOST_INLINE sg_world_t sg_make_world(const sg_conditions_t *geometry,
                                        const sg_conditions_t *field,
                                        double mass, double max_step,
                                        double sign)
{
    sg_world_t world;
    world.transport = sg_transport_config(geometry, field, false);
    world.transport.mass = sg_number(mass);
    world.transport.is_electron = mass < 2 * SG_ELECTRON_MASS;
    world.transport.frozen_time = true;
    world.transport.sign = sg_number(sign);
    if (world.transport.motion == SG_MAPPED) {
        world.map = *(const sg_bfield_t *)field->host;
    }
    const double in_map =
        16 * world.transport.map_reach.value / SG_CELLS_PER_STEP;
    const bool is_bound =
        world.transport.motion == SG_MAPPED && in_map < max_step;
    world.longest_step = (float)(is_bound ? in_map : max_step);
    return world;
}

#endif
