/* Elementary functions in SYCL. Include sagitta/math.h. */
#ifndef SAGITTA_LAUNCH_SYCL_MATH_H
#define SAGITTA_LAUNCH_SYCL_MATH_H

#include <sycl/builtins.hpp>

#define SG_SYCL_MATH(name, function)                                           \
    SG_INLINE double sg_##name(double x)                                       \
    {                                                                          \
        return sycl::function(x);                                              \
    }                                                                          \
    SG_INLINE float sg_##name##f(float x)                                      \
    {                                                                          \
        return sycl::function(x);                                              \
    }
SG_SYCL_MATH(sqrt, sqrt)
SG_SYCL_MATH(floor, floor)
SG_SYCL_MATH(sin, sin)
SG_SYCL_MATH(cos, cos)
SG_SYCL_MATH(asin, asin)
SG_SYCL_MATH(acos, acos)
SG_SYCL_MATH(log, log)
SG_SYCL_MATH(exp, exp)
SG_SYCL_MATH(abs, fabs)

SG_INLINE void sg_sincos(double x, double *sine, double *cosine)
{
    *sine = sycl::sin(x);
    *cosine = sycl::cos(x);
}

SG_INLINE void sg_sincosf(float x, float *sine, float *cosine)
{
    *sine = sycl::sin(x);
    *cosine = sycl::cos(x);
}

#define sg_atan2(y, x) sycl::atan2((double)(y), (double)(x))
#define sg_atan2f(y, x) sycl::atan2((float)(y), (float)(x))
#define sg_minf(a, b) sycl::fmin((float)(a), (float)(b))
#define sg_maxf(a, b) sycl::fmax((float)(a), (float)(b))

/* The build turns contraction off. */
#define sg_mulf(a, b) ((a) * (b))
#define sg_fast_divf(a, b) ((a) / (b))
#define sg_fast_rsqrtf(a) sycl::rsqrt((float)(a))
#define sg_fast_sqrtf sg_sqrtf

#endif
