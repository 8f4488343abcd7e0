/* Three-vectors and frames in double precision, for host code. */
#ifndef SAGITTA_SHAPES_VECTOR_H
#define SAGITTA_SHAPES_VECTOR_H

#include <sagitta/physics/detector.h>
#include <sagitta/physics/vector.h>

SG_VECTOR(double, vec, vec)

SG_HOST_INLINE vec_t vec_of(const double v[3])
{
    return (vec_t){v[0], v[1], v[2]};
}

SG_HOST_INLINE void vec_store(vec_t v, double to[3])
{
    to[0] = v.x;
    to[1] = v.y;
    to[2] = v.z;
}

SG_HOST_INLINE vec_t vec_scale(vec_t v, double factor)
{
    return (vec_t){v.x * factor, v.y * factor, v.z * factor};
}

SG_HOST_INLINE double vec_norm(vec_t v)
{
    return sg_sqrt(vec_dot(v, v));
}

SG_HOST_INLINE vec_t vec_unit(vec_t v)
{
    return vec_scale(v, 1 / vec_norm(v));
}

SG_HOST_INLINE double vec_rho(vec_t v)
{
    return sg_sqrt(vec_dot_xy(v, v));
}

SG_HOST_INLINE vec_t vec_polar(double rho, double phi, double z)
{
    double sine, cosine;
    sg_sincos(phi, &sine, &cosine);
    return (vec_t){rho * cosine, rho * sine, z};
}

SG_HOST_INLINE double lesser(double a, double b)
{
    return a < b ? a : b;
}

SG_HOST_INLINE double greater(double a, double b)
{
    return a > b ? a : b;
}

/* The same angle in [-pi, pi). */
SG_HOST_INLINE double wrap_angle(double angle)
{
    return angle - 2 * SG_PI * sg_floor(angle / (2 * SG_PI) + 0.5);
}

SG_HOST_INLINE sg_placement_t placement_at(double z)
{
    return (sg_placement_t){{0, 0, z}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
}

/* Whether the frame's w lies along the global z axis, either way, but for the
 * rounding of single precision. */
SG_HOST_INLINE bool is_on_z_axis(const sg_placement_t *frame)
{
    return vec_rho(vec_of(frame->centre)) < 1e-6 &&
           vec_rho(vec_of(frame->w)) < 2e-7 &&
           sg_abs(sg_abs(frame->w[2]) - 1) < 1e-3;
}

SG_HOST_INLINE vec_t direction_to_local(const sg_placement_t *frame, vec_t d)
{
    return (vec_t){vec_dot(d, vec_of(frame->u)), vec_dot(d, vec_of(frame->v)),
                   vec_dot(d, vec_of(frame->w))};
}

SG_HOST_INLINE vec_t to_local(const sg_placement_t *frame, vec_t global)
{
    return direction_to_local(frame, vec_sub(global, vec_of(frame->centre)));
}

SG_HOST_INLINE vec_t to_global(const sg_placement_t *frame, vec_t local)
{
    vec_t point = vec_along(vec_of(frame->centre), local.x, vec_of(frame->u));
    point = vec_along(point, local.y, vec_of(frame->v));
    return vec_along(point, local.z, vec_of(frame->w));
}

#endif
