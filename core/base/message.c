#include "base/message.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { LONGEST_NAME = 64 };

void sg_error_append(sg_error_t *error, const char *format, ...)
{
    const size_t used = strlen(error->text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->text + used, sizeof error->text - used, format,
                    arguments);
    va_end(arguments);
}

void sg_error_prepend(sg_error_t *error, const char *format, ...)
{
    const sg_error_t rest = *error;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    sg_error_append(error, "%s", rest.text);
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Letters to add, drop, change or swap, blind to their case. */
static size_t distance(const char *a, const char *b)
{
    const size_t n = strnlen(a, LONGEST_NAME), m = strnlen(b, LONGEST_NAME);
    size_t d[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= n; i++) {
        for (size_t j = 0; j <= m; j++) {
            d[i][j] = i + j;
            if (i && j) {
                d[i][j] = least(least(d[i - 1][j], d[i][j - 1]) + 1,
                                d[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) &&
                same(a[i - 2], b[j - 1])) {
                d[i][j] = least(d[i][j], d[i - 2][j - 2] + 1);
            }
        }
    }
    return d[n][m];
}

bool sg_guess_offer(sg_guess_t *guess, const char *name)
{
    const size_t away = distance(guess->word, name);
    const size_t used = strlen(guess->known);
    if (used == 0 || away < guess->distance) {
        guess->distance = away;
        (void)snprintf(guess->nearest, sizeof guess->nearest, "%s", name);
    }
    (void)snprintf(guess->known + used, sizeof guess->known - used, "%s%s",
                   used ? ", " : "", name);
    return strcmp(guess->word, name) == 0;
}

void sg_guess_tell(const sg_guess_t *guess, sg_error_t *error)
{
    if (!guess->known[0]) {
        sg_error_append(error, "; there are none");
    } else if (guess->distance <= 2 + strlen(guess->word) / 4) {
        sg_error_append(error, "; did you mean '%s'?", guess->nearest);
    } else {
        sg_error_append(error, "; expected one of: %s", guess->known);
    }
}

sg_event_name_t sg_event_name(sg_event_id_t id)
{
    sg_event_name_t name;
    const int used =
        id.run ? sprintf(name.text, "run %" PRIu64 ", ", id.run) : 0;
    (void)sprintf(name.text + used, "event %" PRIu64, id.event);
    return name;
}
