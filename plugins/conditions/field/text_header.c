#include "text_header.h"

#include <ctype.h>
#include <strings.h>

#define BETWEEN GAPS COMMENTS ":="
#define OPENING "[("

static const char *const unit_names[] = {"length_unit", "field_unit"};

/* By `is_rz`, the name of each of X to BZ. */
static const uint32_t forms[2][6] = {{X, Y, Z, BX, BY, BZ},
                                     {R, NAMES, Z, BR, NAMES, BZ}};

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

/* "B_z" and "mf.Bz" are Bz. */
static uint32_t name_of(const char *text, size_t length)
{
    static const char *const names[] = {"x",  "y", "z",  "bx",  "by",
                                        "bz", "r", "br", "rho", "brho"};
    char plain[8];
    size_t used = 0;
    for (size_t i = 0; i < length && used < sizeof plain; i++) {
        plain[used] = text[i];
        used = text[i] == '.' && i + 1 < length ? 0
                                                : used + !strchr("_.", text[i]);
    }
    for (uint32_t i = 0; i < SG_COUNT(names); i++) {
        if (is_word(plain, used, names[i])) {
            return i < NAMES ? i : i - NAMES + R;
        }
    }
    return NAMES;
}

static unit_t unit_at(const char *text, size_t length, uint64_t line)
{
    unit_t unit = {.line = line};
    (void)snprintf(unit.text, sizeof unit.text, "%.*s", (int)length, text);
    return unit;
}

/* 0 if it is no unit of this quantity. */
static double factor_of(const unit_t *unit, int quantity)
{
    double factor = 0;
    sg_error_t ignored;
    return *unit->text && unit_factor(unit->text, strlen(unit->text), quantity,
                                      &factor, &ignored) == SG_OK
               ? factor
               : 0;
}

static bool is_unit(const unit_t *unit)
{
    return factor_of(unit, LENGTH_UNIT) > 0 || factor_of(unit, FIELD_UNIT) > 0;
}

static void state_unit(header_t *header, const unit_t *unit)
{
    for (int i = 0; i < UNITS; i++) {
        const double factor = factor_of(unit, i);
        if (factor > 0 && !*header->of_all[i].text) {
            header->of_all[i] = *unit;
        } else if (factor > 0 && factor != factor_of(&header->of_all[i], i)) {
            header->rival[i] = *unit;
        }
    }
}

/* A word, or a pair of brackets with one word or unit in them. */
static size_t token_length(const char *text)
{
    size_t length = 0;
    if (!strchr(OPENING, *text)) {
        return 1 + strcspn(text + 1, BETWEEN OPENING ")]");
    }
    for (int depth = 0; text[length] && (depth || !length); length++) {
        depth += !!strchr(OPENING, text[length]) - !!strchr(")]", text[length]);
    }
    const unit_t whole = unit_at(text, length, 0);
    return is_unit(&whole) || strcspn(text, BETWEEN) >= length ? length : 0;
}

/* "Bz", or with its unit: "Bz/kG", "Bz_kG". */
static void add_word(header_t *header, words_t *words, const char *text,
                     size_t length)
{
    const char *cut = memchr(text, '/', length);
    if (!cut && name_of(text, length) == NAMES) {
        cut = memrchr(text, '_', length);
    }
    const size_t stem = cut ? (size_t)(cut - text) : length;
    const unit_t unit =
        unit_at(text + stem + !!cut, length - stem - !!cut, words->line);
    if (words->count < MAX_COLUMNS) {
        const bool is_other = cut && *cut == '_' && !is_unit(&unit);
        words->names[words->count] = is_other ? NAMES : name_of(text, stem);
        if (words->names[words->count] != NAMES) {
            state_unit(header, &unit);
        }
        words->units[words->count++] = unit;
    }
}

/* Prose may mention a unit, as in "a coil of 2 T". It is the map's if it
 * follows a column's name, "in" or a colon, stands in brackets, or is on a line
 * about units or of units alone. */
static void read_words(header_t *header, const char *text, words_t *words)
{
    words_t units = {.line = words->line};
    bool is_led = false, is_about_units = false, is_amount = false;
    bool has_words = false;
    for (size_t length = 0;; text += length ? length : 1) {
        const size_t gap = strspn(text, BETWEEN ")]");
        if (memchr(text, ':', gap) || memchr(text, '=', gap)) {
            is_led = true;
            words->count = words->count < 4 ? 0 : words->count; /* a label */
        }
        if (!*(text += gap)) {
            break;
        }
        length = token_length(text);
        if (!length || is_word(text, length, "and") ||
            is_word(text, length, "in")) {
            is_led |= !length || is_word(text, length, "in");
            continue;
        }
        const unit_t unit =
            unit_at(text, length - (text[length - 1] == '.'), words->line);
        const bool in_brackets = strchr(OPENING, *text);
        const uint32_t last = words->count - 1;
        const bool is_named = words->count && words->names[last] != NAMES;
        const bool is_other = !in_brackets && (is_amount || !is_unit(&unit));
        if (is_other) {
            add_word(header, words, text, length);
            is_about_units |= strncasecmp(text, "unit", 4) == 0;
            has_words = true;
            is_led = false;
        } else if (is_named && !*words->units[last].text &&
                   (in_brackets || !is_led)) {
            words->units[last] = unit;
        }
        if (!is_other && (in_brackets || is_led || is_about_units)) {
            state_unit(header, &unit);
        }
        if (!has_words && units.count < MAX_COLUMNS) {
            units.units[units.count++] = unit;
        }
        is_amount = isdigit((unsigned char)text[length - 1]);
    }
    for (uint32_t i = 0; !has_words && i < units.count; i++) {
        state_unit(header, &units.units[i]);
    }
    if (!has_words && units.count) {
        header->listed = units;
    }
}

static uint32_t place_of(const words_t *words, uint32_t name)
{
    for (uint32_t i = words->count; name != NAMES && i--;) {
        if (words->names[i] == name) {
            return i;
        }
    }
    return SG_NONE;
}

/* The stretch of a line that holds a form's names; none if it lacks one. */
typedef struct {
    bool is_rz;
    uint32_t first, count, others;
} stretch_t;

static stretch_t find_form(const words_t *words)
{
    for (uint32_t form = 0; form < 2; form++) {
        uint32_t first = SG_NONE, last = 0;
        for (int i = 0; i < 6; i++) {
            if (forms[form][i] != NAMES) {
                first = sg_min_u32(first, place_of(words, forms[form][i]));
                last = sg_max_u32(last, place_of(words, forms[form][i]));
            }
        }
        if (last != SG_NONE) {
            const uint32_t count = last - first + 1;
            return (stretch_t){form, first, count, count - (form ? 4 : 6)};
        }
    }
    return (stretch_t){.others = SG_NONE};
}

void header_add(header_t *header, const char *text, uint64_t line)
{
    words_t words = {.line = line};
    read_words(header, text, &words);
    const stretch_t found = find_form(&words);
    if (found.count && found.others <= find_form(&header->named).others &&
        !header->is_numbered) {
        header->named = words;
    }
}

bool header_add_numbered(header_t *header, const char *text, uint64_t line)
{
    const char *start = text + strspn(text, BLANKS COMMENTS);
    start += strncasecmp(start, "column", 6) == 0 ? 6 : 0;
    const bool is_bare = start == text + strspn(text, BLANKS);
    char *rest = NULL;
    const unsigned long number = strtoul(start, &rest, 10);
    const char *word = rest + strspn(rest, BLANKS ":");
    const uint32_t known = header->is_numbered ? header->named.count : 0;
    const bool is_last = number == 0 && known && rest > start;
    if (!(is_last || (number == known + 1 && known < MAX_COLUMNS)) ||
        (*word ? word == rest || strchr("0123456789+-." GAPS, *word)
               : !is_last)) {
        return false;
    }
    words_t words = {.line = line, .names = {NAMES}};
    read_words(header, word, &words);
    if (!is_bare && !known && (words.count > 1 || words.names[0] == NAMES)) {
        return false;
    }
    if (!is_last) {
        header->is_numbered = true;
        header->named.line = line;
        header->named.count = known + 1;
        header->named.names[known] = words.names[0];
        header->named.units[known] = words.units[0];
    }
    return true;
}

sg_status_t header_order(const header_t *header, uint32_t count,
                         columns_t *columns, uint64_t *line, sg_error_t *error)
{
    const words_t *named = &header->named;
    const stretch_t found = find_form(named);
    if (found.count && found.count <= count && count <= named->count) {
        const uint32_t first = sg_min_u32(found.first, named->count - count);
        columns->is_rz = found.is_rz;
        for (int i = 0; i < 6; i++) {
            const uint32_t place = place_of(named, forms[found.is_rz][i]);
            columns->columns[i] = place == SG_NONE ? place : place - first;
        }
        return SG_OK;
    }
    if (found.others == 0 || header->is_numbered) {
        *line = named->line;
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found a header of %u columns above lines of %u "
                       "numbers, expected as many, with x y z Bx By Bz or r z "
                       "Br Bz among them",
                       named->count, count);
    }
    if (count != 4 && count != 6) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %u numbers, expected x y z Bx By Bz, or r z Br "
                       "Bz, with decimal points",
                       count);
    }
    *columns =
        count == 4
            ? (columns_t){true, .columns = {0, SG_NONE, 1, 2, SG_NONE, 3}}
            : (columns_t){false, .columns = {0, 1, 2, 3, 4, 5}};
    return SG_OK;
}

/* That after the column's name, or below it; else NULL. */
static const unit_t *own_unit(const header_t *header, const columns_t *columns,
                              int i)
{
    const words_t *named = &header->named, *listed = &header->listed;
    const uint32_t place = place_of(named, forms[columns->is_rz][i]);
    if (place != SG_NONE && *named->units[place].text) {
        return &named->units[place];
    }
    uint32_t count = 0;
    for (int k = 0; k < 6; k++) {
        count += columns->columns[k] < listed->count;
    }
    return count == (columns->is_rz ? 4 : 6)
               ? &listed->units[columns->columns[i]]
               : NULL;
}

static sg_status_t find_factor(const header_t *header, const unit_t *unit,
                               int quantity, double given, double *factor,
                               uint64_t *line, sg_error_t *error)
{
    const unit_t *rival = &header->rival[quantity];
    if (!unit && *rival->text && given == 0) {
        *line = rival->line;
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found the units %s and %s in the header; say in %s "
                       "which the nodes have",
                       header->of_all[quantity].text, rival->text,
                       unit_names[quantity]);
    }
    unit = unit ? unit : *rival->text ? NULL : &header->of_all[quantity];
    if (!unit || !*unit->text || (given > 0 && !is_unit(unit))) {
        *factor = given > 0 ? given : quantity == FIELD_UNIT ? SG_TESLA : 1;
        return SG_OK;
    }
    *line = unit->line;
    SG_TRY(
        unit_factor(unit->text, strlen(unit->text), quantity, factor, error));
    if (given > 0 && sg_abs(*factor / given - 1) > 1e-9) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "found the unit %s, but %s names another; leave that out",
            unit->text, unit_names[quantity]);
    }
    return SG_OK;
}

sg_status_t header_units(const header_t *header, const double given[UNITS],
                         columns_t *columns, uint64_t *line, sg_error_t *error)
{
    for (int i = 0; i < 6; i++) {
        const int quantity = i < BX ? LENGTH_UNIT : FIELD_UNIT;
        if (columns->columns[i] != SG_NONE) {
            SG_TRY(find_factor(header, own_unit(header, columns, i), quantity,
                               given[quantity], &columns->factors[i], line,
                               error));
        }
    }
    return SG_OK;
}
