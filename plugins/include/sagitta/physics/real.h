/* Numbers and vectors in the precision of the including file: float or, if it
 * defines SG_DOUBLE first, double. All transport headers are written in these
 * terms, so each precision of a kernel has a file of its own. */
#ifndef SAGITTA_PHYSICS_REAL_H
#define SAGITTA_PHYSICS_REAL_H

#include <sagitta/physics/vector.h>

#ifdef SG_DOUBLE
typedef double sg_real_t;
#define SG_REAL_NAME(name) name
#define sg_div(a, b) ((a) / (b))
#define sg_root sg_sqrt
#define sg_inverse_root(a) (1 / sg_sqrt(a))
#else
typedef float sg_real_t;
#define SG_REAL_NAME(name) name##f
#define sg_div sg_fast_divf
#define sg_root sg_fast_sqrtf
#define sg_inverse_root sg_fast_rsqrtf
#endif

#define SG_R(constant) ((sg_real_t)(constant))
#define SG_FAR SG_R(1e30) /* a distance that is never reached */
#define SG_TINY SG_R(1e-30)

#define sg_size SG_REAL_NAME(sg_abs)
#define sg_angle SG_REAL_NAME(sg_atan2)

/* A setting that the host gives to kernels of either precision. */
typedef struct {
    double value;
    float valuef;
} sg_number_t;

#define SG_NUMBER(number) ((number).SG_REAL_NAME(value))

SG_HOST_INLINE sg_number_t sg_number(double value)
{
    const sg_number_t number = {value, (float)value};
    return number;
}

/* Both give `b` if `a` is NaN. */
SG_INLINE sg_real_t sg_min(sg_real_t a, sg_real_t b)
{
#ifdef SG_DOUBLE
    return a < b ? a : b;
#else
    return sg_minf(a, b);
#endif
}

SG_INLINE sg_real_t sg_max(sg_real_t a, sg_real_t b)
{
#ifdef SG_DOUBLE
    return a > b ? a : b;
#else
    return sg_maxf(a, b);
#endif
}

SG_INLINE sg_real_t sg_clamp(sg_real_t value, sg_real_t low, sg_real_t high)
{
    return sg_min(sg_max(value, low), high);
}

/* The logarithm of a finite number of at least SG_TINY. */
SG_INLINE sg_real_t sg_ln(sg_real_t value)
{
#ifdef SG_DOUBLE
    return sg_log(value);
#else
    /* value = m 2^power with m^2 between 1/2 and 2; ln m is a series. */
    const uint32_t bits = sg_float_bits(value);
    const int32_t power = (int32_t)((bits + 0x004afb0du) >> 23) - 127;
    const float m = sg_bits_float(bits - ((uint32_t)power << 23));
    const float s = sg_div(m - 1, m + 1), s2 = s * s;
    const float odd =
        (2.0f / 3 + s2 * 0.4f) + s2 * s2 * (2.0f / 7 + s2 * (2.0f / 9));
    return (float)power * 0.69314718f + s * (2 + s2 * odd);
#endif
}

/* sg_vec_t, sg_vec, sg_add, sg_sub, sg_along, sg_dot, sg_cross and so on. */
SG_VECTOR(sg_real_t, sg_vec, sg)

SG_INLINE sg_vec_t sg_scale(sg_real_t factor, sg_vec_t a)
{
    return sg_vec(factor * a.x, factor * a.y, factor * a.z);
}

SG_INLINE sg_vec_t sg_unit(sg_vec_t a)
{
    return sg_scale(sg_inverse_root(sg_dot(a, a) + SG_TINY), a);
}

#endif
