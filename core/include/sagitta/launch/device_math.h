/* Elementary functions on a device: the vendor's. Include sagitta/math.h. */
#ifndef SAGITTA_LAUNCH_DEVICE_MATH_H
#define SAGITTA_LAUNCH_DEVICE_MATH_H

#ifdef SYCL_LANGUAGE_VERSION
#include <sagitta/launch/sycl_math.h>
#else

#include <sagitta/launch/gpu_api.h>

#define sg_sqrt sqrt
#define sg_sqrtf sqrtf
#define sg_floor floor
#define sg_floorf floorf
#define sg_sin sin
#define sg_sinf sinf
#define sg_cos cos
#define sg_cosf cosf
#define sg_sincos sincos
#define sg_sincosf sincosf
#define sg_atan2 atan2
#define sg_atan2f atan2f
#define sg_asin asin
#define sg_asinf asinf
#define sg_acos acos
#define sg_acosf acosf
#define sg_log log
#define sg_logf logf
#define sg_exp exp
#define sg_expf expf
#define sg_abs fabs
#define sg_absf fabsf
#define sg_minf fminf
#define sg_maxf fmaxf

#ifdef __CUDA_ARCH__
#define sg_mulf __fmul_rn
#define SG_APPROXIMATE(name, instruction)                                      \
    static __attribute__((unused)) __device__ __forceinline__ float name(      \
        float value)                                                           \
    {                                                                          \
        float result;                                                          \
        asm(instruction ".approx.ftz.f32 %0, %1;"                              \
            : "=f"(result)                                                     \
            : "f"(value));                                                     \
        return result;                                                         \
    }
SG_APPROXIMATE(sg_reciprocal, "rcp")
#define sg_fast_divf(a, b) ((a)*sg_reciprocal(b))
SG_APPROXIMATE(sg_fast_sqrtf, "sqrt")
SG_APPROXIMATE(sg_fast_rsqrtf, "rsqrt")
#elif defined(__HIP_DEVICE_COMPILE__)
/* AMD's __fmul_rn is a plain product, which the compiler may fuse. */
SG_INLINE float sg_mulf(float a, float b)
{
#pragma clang fp contract(off)
    return a * b;
}
#define sg_fast_divf(a, b) ((a) / (b))
#define sg_fast_rsqrtf rsqrtf
#define sg_fast_sqrtf sqrtf
#else
#define sg_mulf(a, b) ((a) * (b))
#define sg_fast_divf(a, b) ((a) / (b))
#define sg_fast_rsqrtf(a) (1.0f / sqrtf(a))
#define sg_fast_sqrtf sqrtf
#endif

#endif
#endif
