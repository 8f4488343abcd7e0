/* Decimal numbers: correctly rounded, and the same in every locale. */
#ifndef SAGITTA_TEXT_NUMBER_H
#define SAGITTA_TEXT_NUMBER_H

#include <sagitta/base.h>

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
    return (*text | 32) == 'e' ? sg_scan_exponent(text + 1, &number->exponent)
                               : text;
}

/* Both give an infinity for a number that is too large. */
double sg_decimal_to_f64(const sg_decimal_t *number);
float sg_decimal_to_f32(const sg_decimal_t *number);

#endif
