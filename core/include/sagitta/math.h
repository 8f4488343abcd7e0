/* Elementary functions for kernels and host code: sg_sin on double, sg_sinf on
 * float, and so on.
 *
 * On the CPU they use only + - * / and sqrt, so that results do not depend on
 * the C library or on the instructions that it picks; the double forms are good
 * to a few units in the last place. Devices use their vendor's functions. */
#ifndef SAGITTA_MATH_H
#define SAGITTA_MATH_H

#include <math.h>
#include <sagitta/base.h>
#include <string.h>

#define SG_PI 3.14159265358979323846
#define SG_PI_F 3.14159265358979323846f

#if defined(__CUDACC__) || defined(__HIP__) || defined(SYCL_LANGUAGE_VERSION)
#include <sagitta/launch/device_math.h>
#else
#include <sagitta/launch/cpu_math.h>
#endif

/* Besides sqrt, abs, floor, sin, cos, sincos, atan2, asin, acos, log and exp,
 * each of the two headers defines, on float:
 *
 *   sg_mulf(a, b)        a product that is never fused with an addition
 *   sg_fast_divf(a, b)   a / b; on a device to 2 units in the last place
 *   sg_fast_rsqrtf(a)    1 / sqrt(a), likewise
 *   sg_fast_sqrtf(a)     sqrt(a), likewise
 *   sg_minf, sg_maxf     of two numbers that are not NaN */

SG_INLINE uint32_t sg_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

SG_INLINE float sg_bits_float(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

SG_INLINE bool sg_finitef(float value)
{
    return (sg_float_bits(value) & 0x7f800000u) != 0x7f800000u;
}

SG_INLINE uint32_t sg_min_u32(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

SG_INLINE uint32_t sg_max_u32(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

/* How many pieces of `piece` items hold `count` items. */
SG_INLINE uint32_t sg_pieces(uint32_t count, uint32_t piece)
{
    return count / piece + (count % piece != 0);
}

#endif
