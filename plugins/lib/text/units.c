#include <sagitta/text/units.h>

#include <math.h>
#include <string.h>
#include <strings.h>

enum { LENGTH, ENERGY, ANGLE, FIELD, TIME, LIGHT, CHARGE, N_QUANTITIES };

#define LIGHT_SPEED 299.792458 /* mm / ns */

const char *const sg_quantity_names[] = {"length", "energy", "angle", "field",
                                         "time"};

const sg_unit_word_t sg_unit_words[] = {
    {"nm", {1, 1e6}, LENGTH, true},
    {"um", {1, 1e3}, LENGTH, true},
    {"\u00b5m", {1, 1e3}, LENGTH, true},
    {"\u03bcm", {1, 1e3}, LENGTH, true}, /* the Greek letter, not the sign */
    {"micron", {1, 1e3}, LENGTH, false},
    {"mm", {1, 1}, LENGTH, true},
    {"cm", {10, 1}, LENGTH, true},
    {"m", {1e3, 1}, LENGTH, true},
    {"metre", {1e3, 1}, LENGTH, false},
    {"meter", {1e3, 1}, LENGTH, false},
    {"metres", {1e3, 1}, LENGTH, false},
    {"meters", {1e3, 1}, LENGTH, false},
    {"eV", {1, 1e9}, ENERGY, true},
    {"keV", {1, 1e6}, ENERGY, true},
    {"MeV", {1, 1e3}, ENERGY, true},
    {"GeV", {1, 1}, ENERGY, true},
    {"TeV", {1e3, 1}, ENERGY, true},
    {"urad", {1, 1e6}, ANGLE, true},
    {"mrad", {1, 1e3}, ANGLE, true},
    {"rad", {1, 1}, ANGLE, true},
    {"deg", {M_PI, 180}, ANGLE, true},
    {"degree", {M_PI, 180}, ANGLE, false},
    {"degrees", {M_PI, 180}, ANGLE, false},
    {"\u00b0", {M_PI, 180}, ANGLE, false},
    {"T", {1, 1}, FIELD, true},
    {"tesla", {1, 1}, FIELD, true},
    {"mT", {1, 1e3}, FIELD, true},
    {"kG", {1, 10}, FIELD, true},
    {"kgauss", {1, 10}, FIELD, false},
    {"kilogauss", {1, 10}, FIELD, false},
    {"G", {1, 1e4}, FIELD, true},
    {"gauss", {1, 1e4}, FIELD, false},
    {"ps", {1, 1e3}, TIME, true},
    {"ns", {1, 1}, TIME, true},
    {"us", {1e3, 1}, TIME, true},
    {"\u00b5s", {1e3, 1}, TIME, false},
    {"\u03bcs", {1e3, 1}, TIME, false},
    {"ms", {1e6, 1}, TIME, false},
    {"s", {1e9, 1}, TIME, false},
    {"c", {1, 1}, LIGHT, false},
    {"e", {1, 1}, CHARGE, false},
    {0}};

typedef struct {
    int powers[N_QUANTITIES];
    sg_scale_t scale;
} unit_t;

#define SQUARED "\u00b2"
#define BETWEEN " */[]()"

/* Letter case is free, but for a lone letter: C is not c. */
static const sg_unit_word_t *find_word(const char *text, size_t length,
                                       bool alone)
{
    for (const sg_unit_word_t *word = sg_unit_words; word->name; word++) {
        const char *const name = word->name;
        if (strlen(name) == length &&
            (alone && length == 1 ? *name == *text
                                  : strncasecmp(name, text, length) == 0)) {
            return word;
        }
    }
    return NULL;
}

/* Reads the "2", "^2", "**2" or "^-1" after a word. */
static int read_power(const char **text)
{
    if (strncmp(*text, SQUARED, 2) == 0) {
        *text += 2;
        return 2;
    }
    const char *at = *text + (**text == '^') + 2 * !strncmp(*text, "**", 2);
    const int sign = *at == '-' ? -1 : 1;
    at += sign < 0;
    if (*at < '1' || *at > '4') {
        return 1;
    }
    *text = at + 1;
    return sign * (*at - '0');
}

/* A slash divides by the next word, or by all within the brackets after it. */
static bool parse(const char *text, unit_t *unit)
{
    *unit = (unit_t){.scale = {1, 1}};
    const bool alone = !strpbrk(text + strspn(text, BETWEEN), "/*");
    for (int sign = 1, group = 1; *text;) {
        if (strchr(BETWEEN, *text) ||
            (strchr("1-", *text) && sign > 0 && strchr(BETWEEN, text[1]))) {
            group = *text == '(' ? sign : *text == ')' ? 1 : group;
            sign = *text == '/' ? -group : *text == ' ' ? sign : group;
            text++;
            continue;
        }
        size_t length = strcspn(text, BETWEEN "^-0123456789");
        length -= length > 2 && !strncmp(text + length - 2, SQUARED, 2) ? 2 : 0;
        const sg_unit_word_t *const word = find_word(text, length, alone);
        if (!word) {
            return false;
        }
        text += length;
        const int power = sign * read_power(&text);
        unit->powers[word->quantity] += power;
        sg_scale_t by = word->scale;
        by.times *= word->quantity == TIME ? LIGHT_SPEED : 1;
        for (int i = 0; i < power || i < -power; i++) {
            unit->scale.times *= power > 0 ? by.times : by.over;
            unit->scale.over *= power > 0 ? by.over : by.times;
        }
        sign = group;
    }
    return true;
}

/* c and e are 1. A time serves for a length only where that stands for c t. */
static bool fits(unit_t found, const unit_t *wanted)
{
    if (wanted->powers[LIGHT]) {
        found.powers[LENGTH] += found.powers[TIME];
        found.powers[TIME] = 0;
    }
    return memcmp(found.powers, wanted->powers, LIGHT * sizeof(int)) == 0;
}

sg_status_t sg_unit_scale(const char *found, size_t length, const char *wanted,
                          sg_scale_t *scale, sg_error_t *error)
{
    char text[48];
    unit_t from, to;
    *scale = (sg_scale_t){1, 1};
    if (!length || strcmp(wanted, SG_UNIT_ANY) == 0 ||
        (length == strlen(wanted) && memcmp(found, wanted, length) == 0)) {
        return SG_OK;
    }
    const int shown = length < sizeof text ? (int)length : (int)sizeof text;
    (void)snprintf(text, sizeof text, "%.*s", shown, found);
    const bool known = length < sizeof text && parse(text, &from);
    for (const char *choice = wanted; known;) {
        const int end = (int)strcspn(choice, "|");
        (void)snprintf(text, sizeof text, "%.*s", end, choice);
        if (parse(text, &to) && fits(from, &to)) {
            *scale = (sg_scale_t){from.scale.times * to.scale.over,
                                  from.scale.over * to.scale.times};
            return SG_OK;
        }
        if (!choice[end]) {
            break;
        }
        choice += end + 1;
    }
    return SG_FAIL(error, SG_ERROR_INPUT,
                   "found the %sunit %.*s, expected %s%s",
                   known ? "" : "unknown ", shown, found,
                   *wanted ? "one that converts to " : "none", wanted);
}
