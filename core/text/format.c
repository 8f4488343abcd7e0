#include "format.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 wide_t;

/* digits * 10^exponent */
typedef struct {
    uint64_t digits;
    int exponent;
} decimal_t;

/* mantissa * 2^exponent */
typedef struct {
    uint64_t mantissa;
    int exponent;
    bool opens_binade; /* the number below is half as far as the one above */
} binary_t;

/* Eight digits as bytes from 0 to 9, the first in the lowest byte. Each step
 * divides all lanes of the word at once. */
static uint64_t spread(uint32_t value)
{
    const uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    const uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007fu;
    const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    const uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000fu;
    return tens | (twos - 10 * tens) << 8;
}

static char *put_digits(char *to, uint64_t digits, int count)
{
    const uint64_t text = htole64(digits | 0x3030303030303030u);
    memcpy(to, &text, sizeof text);
    return to + count;
}

static char *put_small(char *to, uint32_t value)
{
    const uint64_t digits = spread(value);
    const int zeros = __builtin_ctzll(digits | 1ull << 56) / 8;
    return put_digits(to, digits >> 8 * zeros, 8 - zeros);
}

char *sg_format_u64(char *to, uint64_t value)
{
    if (value < 100000000) {
        return put_small(to, (uint32_t)value);
    }
    to = sg_format_u64(to, value / 100000000);
    return put_digits(to, spread((uint32_t)(value % 100000000)), 8);
}

char *sg_format_i64(char *to, int64_t value)
{
    *to = '-';
    return sg_format_u64(to + (value < 0),
                         value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

/* Scales the number by 10^k, so that 2 to 20 units lie between it and the next,
 * and drops digits while a whole number remains nearer to it than to either
 * neighbour. Exact, and false where 128 bits are too few. */
static bool shorten(binary_t number, decimal_t *decimal)
{
    static const uint64_t fives[] = {
        1,         5,          25,         125,         625,         3125,
        15625,     78125,      390625,     1953125,     9765625,     48828125,
        244140625, 1220703125, 6103515625, 30517578125, 152587890625};
    if (number.exponent > 1 || number.exponent < -101) {
        return false;
    }
    const int k = ((1 - number.exponent) * 30103 + 99999) / 100000;
    const int shift = 2 - number.exponent - k;
    const wide_t quarter = (wide_t)fives[k / 2] * fives[k - k / 2];
    const wide_t scaled = quarter * (4 * number.mantissa);
    uint64_t below =
        (uint64_t)((scaled - (number.opens_binade ? quarter : 2 * quarter)) >>
                   shift);
    uint64_t last = (uint64_t)((scaled + 2 * quarter - 1) >> shift);
    uint64_t digits = (uint64_t)(scaled >> shift);
    bool round_up = scaled >> (shift - 1) & 1;
    decimal->exponent = -k;
    for (; last / 10 > below / 10; decimal->exponent++) {
        round_up = digits % 10 >= 5;
        digits /= 10;
        below /= 10;
        last /= 10;
    }
    decimal->digits = digits + (digits == below || (round_up && digits < last));
    return true;
}

/* The same through the C library, for the very large and the very small. */
static decimal_t shorten_slowly(double value, bool single)
{
    char text[SG_NUMBER_BYTES];
    int places = single ? 5 : 14;
    for (;; places++) {
        (void)snprintf(text, sizeof text, "%.*e", places, value);
        if (places == 16 || (single ? (double)strtof(text, NULL)
                                    : strtod(text, NULL)) == value) {
            break;
        }
    }
    decimal_t decimal = {0};
    const char *at = text;
    for (; *at != 'e'; at++) {
        if (*at >= '0' && *at <= '9') {
            decimal.digits = decimal.digits * 10 + (uint64_t)(*at - '0');
        }
    }
    decimal.exponent = (int)strtol(at + 1, NULL, 10) - places;
    for (; decimal.digits % 10 == 0; decimal.exponent++) {
        decimal.digits /= 10;
    }
    return decimal;
}

/* Copies have a fixed length, which is fast; SG_NUMBER_BYTES allows for it. */
static char *put_decimal(char *to, decimal_t decimal)
{
    char digits[SG_NUMBER_BYTES] = {0};
    const int count = (int)(sg_format_u64(digits, decimal.digits) - digits);
    const int point = count + decimal.exponent;
    if (point <= -4 || point > 16) {
        to[0] = digits[0];
        to[1] = '.';
        memcpy(to + 2, digits + 1, 16);
        to += count + (count > 1);
        *to = 'e';
        return sg_format_i64(to + 1, point - 1);
    }
    if (point <= 0) {
        put_digits(to, 0, 8)[-7] = '.';
        memcpy(to + 2 - point, digits, 24);
        return to + 2 - point + count;
    }
    memcpy(to, digits, 16);
    if (point >= count) {
        memset(to + count, '0', 16);
        return to + point;
    }
    to[point] = '.';
    memcpy(to + point + 1, digits + point, 16);
    return to + count + 1;
}

static char *put_real(char *to, double value, binary_t number, bool single)
{
    if (!isfinite(value)) {
        return stpcpy(to, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
    }
    *to = '-';
    to += signbit(value) != 0;
    if (value == 0) {
        return sg_format_u64(to, 0);
    }
    decimal_t decimal;
    if (!shorten(number, &decimal)) {
        decimal = shorten_slowly(fabs(value), single);
    }
    return put_decimal(to, decimal);
}

char *sg_format_f32(char *to, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t fraction = bits & 0x7fffff;
    const binary_t number = {fraction | 0x800000,
                             (int)(bits >> 23 & 0xff) - 150, fraction == 0};
    return put_real(to, (double)value, number, true);
}

char *sg_format_f64(char *to, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t fraction = bits & ((1ull << 52) - 1);
    const binary_t number = {fraction | 1ull << 52,
                             (int)(bits >> 52 & 0x7ff) - 1075, fraction == 0};
    return put_real(to, value, number, false);
}
