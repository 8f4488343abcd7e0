#include <sagitta/text/format.h>

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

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

/* Digits are bytes from 0 to 9, the first in a word's lowest byte. */
static uint32_t four_digits[10000];

__attribute__((constructor)) static void fill_four_digits(void)
{
    for (uint32_t i = 0; i < SG_COUNT(four_digits); i++) {
        four_digits[i] = four_digits[i / 10] >> 8 | i % 10 << 24;
    }
}

INLINE uint64_t spread(uint32_t value)
{
    return four_digits[value / 10000] | (uint64_t)four_digits[value % 10000]
                                            << 32;
}

INLINE char *put_digits(char *to, uint64_t digits, int count)
{
    const uint64_t text = htole64(digits | 0x3030303030303030u);
    memcpy(to, &text, sizeof text);
    return to + count;
}

INLINE char *put_small(char *to, uint32_t value)
{
    const uint64_t digits =
        value < 10000 ? (uint64_t)four_digits[value] << 32 : spread(value);
    const int zeros = __builtin_ctzll(digits | 1ull << 56) / 8;
    return put_digits(to, digits >> 8 * zeros, 8 - zeros);
}

INLINE char *put_u64(char *to, uint64_t value)
{
    if (value < 100000000) {
        return put_small(to, (uint32_t)value);
    }
    const uint64_t high = value / 100000000;
    to = high < 100000000 ? put_small(to, (uint32_t)high)
                          : sg_format_u64(to, high);
    return put_digits(to, spread((uint32_t)(value % 100000000)), 8);
}

char *sg_format_u64(char *to, uint64_t value)
{
    return put_u64(to, value);
}

char *sg_format_i64(char *to, int64_t value)
{
    *to = '-';
    return sg_format_u64(to + (value < 0),
                         value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

static uint64_t power_of_five(int k)
{
    static const uint64_t fives[] = {1,
                                     5,
                                     25,
                                     125,
                                     625,
                                     3125,
                                     15625,
                                     78125,
                                     390625,
                                     1953125,
                                     9765625,
                                     48828125,
                                     244140625,
                                     1220703125,
                                     6103515625,
                                     30517578125,
                                     152587890625,
                                     762939453125,
                                     3814697265625,
                                     19073486328125};
    return fives[k];
}

/* Scales the number by 10^k, so that what rounds to it spans 1 to 10 units.
 * That span holds a whole number, and at most one multiple of ten, which is
 * then the shortest. Exact, and false where 128 bits are too few. */
INLINE bool shorten(binary_t number, bool single, decimal_t *decimal)
{
    if (number.exponent > 0 || number.exponent < (single ? -83 : -101)) {
        return false;
    }
    /* log10(2) and log10(4/3), in units of 2^-22 */
    const int k = (-number.exponent * 1262611 + number.opens_binade * 524031 +
                   (1 << 22) - 1) >>
                  22;
    int shift = 2 - number.exponent - k;
    wide_t quarter = (wide_t)power_of_five(k / 2) * power_of_five(k - k / 2);
    if (single) { /* one word and a fixed shift are faster, and enough */
        quarter = (uint64_t)quarter << (60 - shift);
        shift = 60;
    }
    const wide_t scaled = quarter * (4 * number.mantissa);
    const uint64_t below =
        (uint64_t)((scaled - (number.opens_binade ? quarter : 2 * quarter)) >>
                   shift);
    const uint64_t tens =
        (uint64_t)((scaled + 2 * quarter - 1) >> shift) / 10 * 10;
    uint64_t nearest = ((uint64_t)(scaled >> (shift - 1)) + 1) / 2;
    nearest += nearest == below;
    const uint64_t take_tens = 0 - (uint64_t)(tens > below);
    *decimal = (decimal_t){(tens & take_tens) | (nearest & ~take_tens), -k};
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
    return decimal;
}

/* Drops the zeros that end a fraction, and the point if nothing is left. */
INLINE char *trim(char *end)
{
    end -= end[-1] == '0'; /* too common, and too random, for a branch */
    while (end[-1] == '0') {
        end--;
    }
    return end - (end[-1] == '.');
}

static char *put_scientific(char *to, decimal_t decimal)
{
    char *end = sg_format_u64(to + 1, decimal.digits);
    const int exponent = decimal.exponent + (int)(end - to) - 2;
    to[0] = to[1];
    to[1] = '.';
    end = trim(end);
    *end = 'e';
    return sg_format_i64(end + 1, exponent);
}

/* A 1 before the fraction keeps its leading zeros, and becomes the point. */
INLINE char *put_fixed(char *to, uint64_t whole, decimal_t decimal)
{
    const uint64_t one = power_of_five(-decimal.exponent) << -decimal.exponent;
    char *const point = put_u64(to, whole);
    char *const end = put_u64(point, decimal.digits - whole * one + one);
    *point = '.';
    return trim(end);
}

INLINE char *put_real(char *to, double value, binary_t number, bool single)
{
    if (!isfinite(value)) {
        return stpcpy(to, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
    }
    *to = '-';
    to += signbit(value) != 0;
    value = fabs(value);
    decimal_t decimal;
    if (!shorten(number, single, &decimal)) {
        return value == 0 ? sg_format_u64(to, 0)
                          : put_scientific(to, shorten_slowly(value, single));
    }
    return value < 0x1p-14 || decimal.exponent < -19
               ? put_scientific(to, decimal)
               : put_fixed(to, (uint64_t)(int64_t)value, decimal);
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
