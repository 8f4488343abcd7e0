/* Decimal numbers: correctly rounded, and the same in every locale. */
#ifndef SAGITTA_TEXT_NUMBER_H
#define SAGITTA_TEXT_NUMBER_H

#include <sagitta/base.h>
#include <string.h>

/* A number as written: digits * 10^exponent. */
typedef struct {
    const char *begin, *end; /* of the digits and the point, without the sign */
    uint64_t digits;         /* modulo 2^64 */
    size_t n_digits;
    int64_t exponent;
    bool negative;
    bool has_point;
} sg_decimal_t;

extern const double sg_powers_of_ten[23]; /* those that a double holds */

SG_HOST_INLINE const char *sg_scan_digits(const char *text, uint64_t *value)
{
    uint64_t sum = *value;
    for (unsigned digit; (digit = (unsigned char)*text - 48u) < 10; text++) {
        sum = sum * 10 + digit;
    }
    *value = sum;
    return text;
}

const char *sg_scan_exponent(const char *text, int64_t *exponent);

/* Reads a number whose decimal mark is `point` from a text that ends in a NUL.
 * Returns its end, or NULL if there is none: "nan" and "inf" are none. */
SG_HOST_INLINE const char *sg_scan_decimal(const char *text, char point,
                                           sg_decimal_t *number)
{
    number->negative = *text == '-';
    text += number->negative | (*text == '+');
    number->begin = text;
    number->digits = 0;
    number->exponent = 0;
    text = sg_scan_digits(text, &number->digits);
    number->has_point = *text == point;
    if (number->has_point) {
        const char *const fraction = text + 1;
        text = sg_scan_digits(fraction, &number->digits);
        number->exponent = fraction - text;
    }
    number->end = text;
    number->n_digits = (size_t)(text - number->begin) - number->has_point;
    if (number->n_digits == 0) {
        return NULL;
    }
    if ((*text | 32) == 'e') {
        int64_t exponent = number->exponent; /* keeps `number` in registers */
        text = sg_scan_exponent(text + 1, &exponent);
        number->exponent = exponent;
    }
    return text;
}

SG_HOST_INLINE bool sg_decimal_is_short(const sg_decimal_t *number)
{
    return number->n_digits <= 19 && number->exponent >= -22 &&
           number->exponent <= 22;
}

/* Rounds once if the digits fit a double, and otherwise twice. */
SG_HOST_INLINE double sg_decimal_scale(const sg_decimal_t *number)
{
    const double digits = (double)number->digits;
    return number->exponent < 0 ? digits / sg_powers_of_ten[-number->exponent]
                                : digits * sg_powers_of_ten[number->exponent];
}

/* The magnitude, however many digits it takes to round it. */
float sg_round_to_f32(const sg_decimal_t *number);

/* Both give an infinity for a number that is too large. */
double sg_decimal_to_f64(const sg_decimal_t *number);

SG_HOST_INLINE float sg_decimal_to_f32(const sg_decimal_t *number)
{
    const float sign = (float)(1 - 2 * number->negative);
    if (sg_decimal_is_short(number)) {
        /* Good unless it lies next to the middle between two floats. */
        const double close = sg_decimal_scale(number);
        uint64_t bits;
        memcpy(&bits, &close, sizeof bits);
        if (((bits - 0x10000000 + 4) & 0x1fffffff) > 8) {
            return sign * (float)close;
        }
    }
    /* A copy, so that the caller's can stay in registers. */
    const sg_decimal_t copy = *number;
    return sign * sg_round_to_f32(&copy);
}

#endif
