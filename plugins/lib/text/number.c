#include <sagitta/text/number.h>

#include <inttypes.h>
#include <stdlib.h>

/* No more digits than this can decide how a double is rounded. */
#define DECISIVE_DIGITS 770

const double sg_powers_of_ten[23] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

const char *sg_scan_exponent(const char *text, int64_t *exponent)
{
    const bool negative = *text == '-';
    text += negative || *text == '+';
    const char *const first = text;
    int64_t value = 0;
    for (; *text >= '0' && *text <= '9'; text++) {
        value = value < INT32_MAX ? value * 10 + (*text - '0') : value;
    }
    *exponent += negative ? -value : value;
    return text > first ? text : NULL;
}

typedef struct {
    char text[DECISIVE_DIGITS + 32];
} plain_t;

/* The magnitude with no decimal mark, which strtod reads in any locale. */
static void write_plain(const sg_decimal_t *number, plain_t *plain)
{
    int64_t exponent = number->exponent;
    size_t length = 1;
    bool more = false;
    plain->text[0] = '0';
    for (const char *at = number->begin; at < number->end; at++) {
        if (*at < '0' || (*at == '0' && length == 1)) {
            continue;
        }
        if (length <= DECISIVE_DIGITS) {
            plain->text[length++] = *at;
        } else {
            more |= *at != '0';
            exponent++;
        }
    }
    (void)snprintf(plain->text + length, sizeof plain->text - length,
                   "%de%" PRId64, more, exponent - 1);
}

double sg_decimal_to_f64(const sg_decimal_t *number)
{
    const double sign = number->negative ? -1 : 1;
    if (sg_decimal_is_short(number) && number->digits <= 1ull << 53) {
        return sign * sg_decimal_scale(number);
    }
    plain_t plain;
    write_plain(number, &plain);
    return sign * strtod(plain.text, NULL);
}

float sg_round_to_f32(const sg_decimal_t *number)
{
    plain_t plain;
    write_plain(number, &plain);
    return strtof(plain.text, NULL);
}
