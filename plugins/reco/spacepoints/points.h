/* The point of a pixel, and the columns of any point. */
#ifndef SPACEPOINTS_POINTS_H
#define SPACEPOINTS_POINTS_H

#include <sagitta/kalman/surfaces.h>
#include <sagitta/physics/covariance.h>

#include "spacepoints.h"

/* Its covariance is the sum of the two errors' outer squares. */
typedef struct {
    sg_vec_t r, errors[2];
    sg_local_t local;
} point_t;

SG_FN float sigma_of(const spacepoints_args_t *a, uint32_t row, uint32_t axis)
{
    const float *variances = axis ? a->input.var_local1 : a->input.var_local0;
    return variances && variances[row] > 0 ? sg_fast_sqrtf(variances[row]) : 0;
}

SG_FN float to_global(const sg_sensor_t *sensor, sg_local_t local,
                      uint32_t axis)
{
    return (sg_mulf(sensor->u[axis], local.l0) +
            sg_mulf(sensor->v[axis], local.l1)) +
           sensor->centre[axis];
}

/* On a sensor that is `placed`, or else on `surface`. */
SG_FN point_t pixel_point(const spacepoints_args_t *a,
                          const sg_sensor_t *sensor,
                          const sg_surface_t *surface, uint32_t row)
{
    point_t p;
    p.local.l0 = a->input.local0[row];
    p.local.l1 = a->input.local1[row];
    p.r = sg_vec(to_global(sensor, p.local, 0), to_global(sensor, p.local, 1),
                 to_global(sensor, p.local, 2));
    p.errors[0] = sg_vec(sensor->u[0], sensor->u[1], sensor->u[2]);
    p.errors[1] = sg_vec(sensor->v[0], sensor->v[1], sensor->v[2]);
    if (!sensor->placed) {
        p.r = sg_global(surface, p.local, surface->w);
        const sg_frame_t frame = sg_surface_frame(surface, p.r, surface->w);
        p.errors[0] = sg_scale(frame.scale[0], frame.axis[0]);
        p.errors[1] = sg_scale(frame.scale[1], frame.axis[1]);
    }
    if (a->has_variances || a->errors.var_x) {
        p.errors[0] = sg_scale(sigma_of(a, row, 0), p.errors[0]);
        p.errors[1] = sg_scale(sigma_of(a, row, 1), p.errors[1]);
    }
    return p;
}

/* Rounds to the nearest; pi itself becomes -pi. */
SG_FN int16_t integer_azimuth(float x, float y)
{
    const float turned = sg_atan2f(y, x) * (SG_IPHI_HALF_TURN / SG_PI_F);
    const int32_t rounded = (int32_t)(turned + (turned < 0 ? -0.5f : 0.5f));
    return (int16_t)(rounded < SG_IPHI_HALF_TURN ? rounded
                                                 : -SG_IPHI_HALF_TURN);
}

SG_FN float variance_along(const point_t *p, sg_vec_t axis)
{
    const float first = sg_dot(p->errors[0], axis),
                second = sg_dot(p->errors[1], axis);
    return first * first + second * second;
}

SG_FN void write_errors(const sg_spacepoint_errors_t *out, uint32_t hit,
                        const point_t *p, uint32_t partner)
{
    const sg_vec_t a = p->errors[0], b = p->errors[1];
    out->var_x[hit] = a.x * a.x + b.x * b.x;
    out->var_y[hit] = a.y * a.y + b.y * b.y;
    out->var_z[hit] = a.z * a.z + b.z * b.z;
    out->cov_xy[hit] = a.x * a.y + b.x * b.y;
    out->cov_xz[hit] = a.x * a.z + b.x * b.z;
    out->cov_yz[hit] = a.y * a.z + b.y * b.z;
    out->partner[hit] = partner;
}

/* Returns false if the position is not finite. */
SG_FN bool write_point(const spacepoints_args_t *a, uint32_t hit,
                       const point_t *p, uint32_t partner)
{
    const sg_spacepoints_t *out = &a->points;
    if (!sg_finitef(p->r.x + p->r.y + p->r.z)) {
        return false;
    }
    out->x[hit] = p->r.x;
    out->y[hit] = p->r.y;
    out->z[hit] = p->r.z;
    out->var_r[hit] =
        a->has_variances ? variance_along(p, sg_unit(sg_vec(p->r.x, p->r.y, 0)))
                         : 0;
    out->var_z[hit] = a->has_variances ? variance_along(p, sg_vec(0, 0, 1)) : 0;
    out->local0[hit] = p->local.l0;
    out->local1[hit] = p->local.l1;
    out->iphi[hit] = integer_azimuth(p->r.x, p->r.y);
    if (a->errors.var_x) {
        write_errors(&a->errors, hit, p, partner);
    }
    return true;
}

#endif
