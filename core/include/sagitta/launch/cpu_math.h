/* Elementary functions on the CPU: an exact reduction of the argument, then a
 * Taylor series. Include sagitta/math.h. */
#ifndef SAGITTA_LAUNCH_CPU_MATH_H
#define SAGITTA_LAUNCH_CPU_MATH_H

#define sg_sqrt __builtin_sqrt
#define sg_sqrtf __builtin_sqrtf
#define sg_abs __builtin_fabs
#define sg_absf __builtin_fabsf
#define sg_floor __builtin_floor
#define sg_floorf __builtin_floorf
#define sg_mulf(a, b) ((a) * (b))
#define sg_fast_divf(a, b) ((a) / (b))
#define sg_fast_rsqrtf(a) (1.0f / __builtin_sqrtf(a))
#define sg_fast_sqrtf __builtin_sqrtf

/* ln 2 in two parts; whole multiples of the first are exact. */
#define SG_LN2_HIGH 0.6931471803691238
#define SG_LN2_LOW 1.9082149292705877e-10

SG_INLINE float sg_minf(float a, float b)
{
    return a < b ? a : b;
}

SG_INLINE float sg_maxf(float a, float b)
{
    return a > b ? a : b;
}

/* terms[0] x + terms[1] x^2 + ... */
SG_INLINE double sg_series(const double *terms, uint32_t count, double x)
{
    double sum = 0;
    for (uint32_t i = count; i-- > 0;) {
        sum = (sum + terms[i]) * x;
    }
    return sum;
}

/* Accurate for |x| up to a million, and NaN beyond 1e15. */
SG_INLINE void sg_sincos(double x, double *sine, double *cosine)
{
    static const double odd[] = {-1.0 / 6.0,
                                 1.0 / 120.0,
                                 -1.0 / 5040.0,
                                 1.0 / 362880.0,
                                 -1.0 / 39916800.0,
                                 1.0 / 6227020800.0,
                                 -1.0 / 1307674368000.0,
                                 1.0 / 355687428096000.0};
    static const double even[] = {-1.0 / 2.0,           1.0 / 24.0,
                                  -1.0 / 720.0,         1.0 / 40320.0,
                                  -1.0 / 3628800.0,     1.0 / 479001600.0,
                                  -1.0 / 87178291200.0, 1.0 / 20922789888000.0};
    if (!(sg_abs(x) < 1e15)) {
        *sine = *cosine = (double)NAN;
        return;
    }
    const int64_t quarters = (int64_t)(x * (2 / SG_PI) + (x < 0 ? -0.5 : 0.5));
    const double k = (double)quarters;
    const double r = x - k * 1.5707963267341256 - k * 6.077100506303966e-11 -
                     k * 2.0222662487959506e-21;
    const double s = r + r * sg_series(odd, SG_COUNT(odd), r * r);
    const double c = 1 + sg_series(even, SG_COUNT(even), r * r);
    const double sign = quarters & 2 ? -1 : 1;
    *sine = sign * (quarters & 1 ? c : s);
    *cosine = sign * (quarters & 1 ? -s : c);
}

SG_INLINE double sg_atan2(double y, double x)
{
    static const double at_quarters[] = {0.0, 0.24497866312686414,
                                         0.4636476090008061, 0.6435011087932844,
                                         0.7853981633974483};
    static const double odd[] = {-1.0 / 3.0,  1.0 / 5.0,   -1.0 / 7.0,
                                 1.0 / 9.0,   -1.0 / 11.0, 1.0 / 13.0,
                                 -1.0 / 15.0, 1.0 / 17.0,  -1.0 / 19.0};
    const bool steep = sg_abs(y) > sg_abs(x);
    const double small = sg_abs(steep ? x : y), large = sg_abs(steep ? y : x);
    const double ratio = large == 0 ? small : small / large;
    if (!(ratio <= 1)) {
        return (double)NAN;
    }
    const int k = (int)(ratio * 4 + 0.5);
    const double t = (ratio - k * 0.25) / (1 + ratio * k * 0.25);
    double angle =
        at_quarters[k] + (t + t * sg_series(odd, SG_COUNT(odd), t * t));
    angle = steep ? SG_PI / 2 - angle : angle;
    return __builtin_copysign(signbit(x) ? SG_PI - angle : angle, y);
}

SG_INLINE double sg_log(double x)
{
    static const double odd[] = {1.0 / 3.0,  1.0 / 5.0,  1.0 / 7.0,  1.0 / 9.0,
                                 1.0 / 11.0, 1.0 / 13.0, 1.0 / 15.0, 1.0 / 17.0,
                                 1.0 / 19.0, 1.0 / 21.0};
    if (!(x > 0 && x < HUGE_VAL)) {
        return x == 0 ? -HUGE_VAL : x > 0 ? x : (double)NAN;
    }
    int power;
    double m = frexp(x, &power);
    if (m < 0.7071067811865476) {
        m *= 2;
        power--;
    }
    const double s = (m - 1) / (m + 1);
    const double rest = 2 * (s + s * sg_series(odd, SG_COUNT(odd), s * s));
    return power * SG_LN2_HIGH + (rest + power * SG_LN2_LOW);
}

SG_INLINE double sg_exp(double x)
{
    static const double terms[] = {
        1.0 / 1.0,         1.0 / 2.0,       1.0 / 6.0,        1.0 / 24.0,
        1.0 / 120.0,       1.0 / 720.0,     1.0 / 5040.0,     1.0 / 40320.0,
        1.0 / 362880.0,    1.0 / 3628800.0, 1.0 / 39916800.0, 1.0 / 479001600.0,
        1.0 / 6227020800.0};
    if (!(sg_abs(x) < 800)) {
        return x < 0 ? 0 : x * HUGE_VAL;
    }
    const int k = (int)(x / SG_LN2_HIGH + (x < 0 ? -0.5 : 0.5));
    const double r = x - k * SG_LN2_HIGH - k * SG_LN2_LOW;
    return ldexp(1 + sg_series(terms, SG_COUNT(terms), r), k);
}

SG_INLINE double sg_sin(double x)
{
    double sine, cosine;
    sg_sincos(x, &sine, &cosine);
    return sine;
}

SG_INLINE double sg_cos(double x)
{
    double sine, cosine;
    sg_sincos(x, &sine, &cosine);
    return cosine;
}

SG_INLINE double sg_asin(double x)
{
    return sg_atan2(x, sg_sqrt((1 - x) * (1 + x)));
}

SG_INLINE double sg_acos(double x)
{
    return sg_atan2(sg_sqrt((1 - x) * (1 + x)), x);
}

SG_INLINE void sg_sincosf(float x, float *sine, float *cosine)
{
    double s, c;
    sg_sincos((double)x, &s, &c);
    *sine = (float)s;
    *cosine = (float)c;
}

#define sg_sinf(x) ((float)sg_sin((double)(x)))
#define sg_cosf(x) ((float)sg_cos((double)(x)))
#define sg_atan2f(y, x) ((float)sg_atan2((double)(y), (double)(x)))
#define sg_asinf(x) ((float)sg_asin((double)(x)))
#define sg_acosf(x) ((float)sg_acos((double)(x)))
#define sg_expf(x) ((float)sg_exp((double)(x)))

/* Filters take one at every surface, so it stays in single precision. It is
 * good to two units in the last place. */
SG_INLINE float sg_logf(float x)
{
    const uint32_t root_of_half = 0x3f3504f3u;
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    if (bits - 0x00800000u >= 0x7f000000u) { /* not positive and normal */
        return (float)sg_log((double)x);
    }
    bits += 0x3f800000u - root_of_half;
    const float power = (float)((int32_t)(bits >> 23) - 127);
    bits = (bits & 0x007fffffu) + root_of_half;
    memcpy(&x, &bits, sizeof x);
    const float f = x - 1, s = f / (x + 1), z = s * s;
    const float series = z * (2.0f / 3 + z * (2.0f / 5)) +
                         z * z * z * (2.0f / 7 + z * (2.0f / 9));
    return power * 0.693145751953125f +
           (f - (s * (f - series) - power * 1.42860682e-6f));
}

#endif
