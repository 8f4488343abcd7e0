/* What the host code and the kernels of the Kalman filters share. */
#ifndef KALMAN_TYPES_H
#define KALMAN_TYPES_H

#include <sagitta/physics/transport_config.h>

/* The filters work on small changes to a track: of its two local coordinates,
 * of its direction along the unit vectors of phi and of theta, and of q/p.
 * Unlike phi itself, these stay regular along the z axis. */
enum { LOCAL0, LOCAL1, SIDEWAYS, POLAR, QOP, N_PARAMS };

typedef struct {
    float at[N_PARAMS];
} vector_t;

typedef struct {
    float at[N_PARAMS][N_PARAMS];
} matrix_t;

/* The variance of a coordinate that a strip does not measure. */
#define UNMEASURED 1e12f

/* A measurement, as one load. */
typedef struct __attribute__((aligned(16))) {
    float local[2], variance[2];
} hit_t;

/* The surroundings of a track. */
typedef struct {
    sg_transport_config_t transport;
    float longest_step; /* mm */
    float beam_x, beam_y;
} world_t;

#endif
