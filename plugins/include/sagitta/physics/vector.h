/* The three-vector, for any type of number. real.h makes sg_vec_t from it, in
 * the precision of the file that includes it. */
#ifndef SAGITTA_PHYSICS_VECTOR_H
#define SAGITTA_PHYSICS_VECTOR_H

#include <sagitta/math.h>

/* Defines the type `vec`_t, its maker `vec`, and `prefix`_add and so on. */
#define SG_VECTOR(real, vec, prefix)                                           \
    typedef struct {                                                           \
        real x, y, z;                                                          \
    } vec##_t;                                                                 \
    SG_INLINE vec##_t vec(real x, real y, real z)                              \
    {                                                                          \
        const vec##_t vector = {x, y, z};                                      \
        return vector;                                                         \
    }                                                                          \
    SG_INLINE vec##_t prefix##_add(vec##_t a, vec##_t b)                       \
    {                                                                          \
        return vec(a.x + b.x, a.y + b.y, a.z + b.z);                           \
    }                                                                          \
    SG_INLINE vec##_t prefix##_sub(vec##_t a, vec##_t b)                       \
    {                                                                          \
        return vec(a.x - b.x, a.y - b.y, a.z - b.z);                           \
    }                                                                          \
    /* a + factor b */                                                         \
    SG_INLINE vec##_t prefix##_along(vec##_t a, real factor, vec##_t b)        \
    {                                                                          \
        return vec(a.x + factor * b.x, a.y + factor * b.y,                     \
                   a.z + factor * b.z);                                        \
    }                                                                          \
    SG_INLINE real prefix##_dot(vec##_t a, vec##_t b)                          \
    {                                                                          \
        return a.x * b.x + a.y * b.y + a.z * b.z;                              \
    }                                                                          \
    SG_INLINE real prefix##_dot_xy(vec##_t a, vec##_t b)                       \
    {                                                                          \
        return a.x * b.x + a.y * b.y;                                          \
    }                                                                          \
    SG_INLINE vec##_t prefix##_cross(vec##_t a, vec##_t b)                     \
    {                                                                          \
        return vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z,               \
                   a.x * b.y - a.y * b.x);                                     \
    }                                                                          \
    /* The part of `a` that is perpendicular to the unit vector `axis`. */     \
    SG_INLINE vec##_t prefix##_across(vec##_t a, vec##_t axis)                 \
    {                                                                          \
        return prefix##_along(a, -prefix##_dot(a, axis), axis);                \
    }

#endif
