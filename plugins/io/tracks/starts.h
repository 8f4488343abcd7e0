/* What the `tracks` source's reader and generator share. */
#ifndef SAGITTA_TRACKS_STARTS_H
#define SAGITTA_TRACKS_STARTS_H

#include "shapes/vector.h"
#include <sagitta/text/buffer.h>

#include <sagitta/physics/gun.h>
#include <sagitta/physics/tracks.h>

enum { GENERATE_RANDOM, GENERATE_GRID };
enum { MOMENTUM_P, MOMENTUM_PT };
enum { UNIFORM_THETA, UNIFORM_ETA };

typedef struct {
    const char *path;
    uint32_t generate;
    int64_t events, count, theta_steps, phi_steps, seed;
    uint32_t momentum, uniform;
    double p_min, p_max, eta_min, eta_max, phi_min, phi_max;
    sg_reals_t charges, vertex, vertex_spread;
    bool sorted;
    double sigma_l0, sigma_l1, sigma_phi, sigma_theta, sigma_qop_relative,
        sigma_t;
} settings_t;

/* A row of the collection. */
typedef struct {
    uint64_t id;
    vec_t position;
    double t;
    vec_t momentum;
    double q;
    uint32_t surface;
    double l0, l1;
    uint32_t covariance;
} start_t;

typedef struct {
    sg_buffer_t rows;     /* of start_t */
    sg_buffer_t elements; /* of double */
} starts_t;

SG_HOST_INLINE vec_t momentum_towards(double p, double phi, double theta)
{
    return vec_polar(p * sg_sin(theta), phi, p * sg_cos(theta));
}

sg_status_t read_starts(const char *path, starts_t *starts, sg_error_t *error);
sg_gun_t gun_of(const settings_t *settings);
sg_status_t generate_starts(const settings_t *settings, uint64_t event,
                            starts_t *starts, sg_error_t *error);

#endif
