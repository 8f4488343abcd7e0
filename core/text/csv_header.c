/* Finding a CSV file's header, its separator and the caller's columns. */
#include "csv_parts.h"

#include <inttypes.h>

static const char separators[] = {',', ';', '\t', '|'};

static sg_status_t split_with(sg_csv_t *csv, char separator, sg_error_t *error)
{
    csv->separator = separator;
    const sg_status_t status = sg_csv_split(csv, error);
    csv->in_quotes = false;
    return status;
}

/* Ignores the case of ASCII letters, and takes a blank for an underscore. */
static int fold(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A')
           : letter == ' '                ? '_'
                                          : letter;
}

/* As numpy writes a header. */
static const char *without_hash(const char *field)
{
    return field + strspn(field, "# ");
}

/* What follows the name in the field: nothing, or a unit in brackets. NULL if
 * the field has another name. */
static const char *after_name(const char *field, const char *name,
                              size_t length)
{
    field = without_hash(field);
    for (size_t i = 0; i < length; i++) {
        if (fold(field[i]) != fold(name[i])) {
            return NULL;
        }
    }
    field += length + strspn(field + length, " ");
    return !*field || *field == '[' || *field == '(' ? field : NULL;
}

sg_status_t sg_csv_check_unit(const char *unit, size_t length,
                              sg_error_t *error)
{
    static const char *const ours[] = {
        "",    "-",     "1",      "mm",      "mm2",   "mm^2",  "mm\u00b2",
        "GeV", "GeV/c", "GeV/c2", "GeV/c^2", "1/GeV", "e/GeV", "e",
        "rad", "T",     "tesla",  "Tesla",   "ns"};
    for (uint32_t i = 0; i < SG_COUNT(ours); i++) {
        if (length == strlen(ours[i]) + 2 && strchr("])", unit[length - 1]) &&
            memcmp(unit + 1, ours[i], length - 2) == 0) {
            return SG_OK;
        }
    }
    return SG_FAIL(error, SG_ERROR_INPUT,
                   "found the unit %.*s, expected mm, GeV, rad, T or ns: "
                   "convert the values",
                   length < 40 ? (int)length : 40, unit);
}

typedef struct {
    size_t field;
    const char *unit;
} place_t;

/* How many fields bear the first of `names` that is there, and the last. A bare
 * name wins over one with brackets after it. */
static size_t find_column(const sg_csv_t *csv, const char *names,
                          place_t *where)
{
    size_t bare = 0, with_unit = 0;
    while (*names && !bare && !with_unit) {
        const size_t length = strcspn(names, "|");
        const char *field = csv->record.data;
        for (size_t i = 0; i < csv->n_fields; i++) {
            const char *const unit = after_name(field, names, length);
            if (unit && (!*unit || !bare)) {
                *where = (place_t){i, unit};
                ++*(*unit ? &with_unit : &bare);
            }
            field = sg_csv_next_field(field);
        }
        names += length + (names[length] == '|');
    }
    return bare ? bare : with_unit;
}

/* The line that comes nearest to being the header. */
typedef struct {
    uint64_t line;
    uint32_t n_found;
    const char *missing; /* a column that it needs and lacks, or NULL */
    char text[200];
} candidate_t;

static candidate_t judge(const sg_csv_t *csv)
{
    candidate_t line = {.line = csv->lines.number};
    for (uint32_t i = 0; i < csv->n_columns; i++) {
        place_t where = {0};
        if (find_column(csv, csv->columns[i].name, &where)) {
            line.n_found++;
        } else if (!csv->columns[i].optional && !line.missing) {
            line.missing = csv->columns[i].name;
        }
    }
    for (size_t i = 0; i < csv->lines.length && i + 1 < sizeof line.text; i++) {
        const char letter = csv->lines.text[i];
        const bool shown = (letter >= ' ' && letter <= '~') || letter == '\t';
        line.text[i] = (char)(shown ? letter : '?');
    }
    return line;
}

static sg_status_t bind_columns(sg_csv_t *csv, sg_error_t *error)
{
    csv->n_header_fields = csv->n_fields;
    csv->slots = calloc(csv->n_fields, sizeof *csv->slots);
    if (!csv->slots) {
        return SG_NO_MEMORY(error);
    }
    const char *field = csv->record.data;
    for (size_t i = 0; i < csv->n_fields; i++) {
        csv->n_slots = *field ? i + 1 : csv->n_slots;
        field = sg_csv_next_field(field);
    }
    for (uint32_t i = 0; i < csv->n_columns; i++) {
        place_t where = {0};
        const size_t found = find_column(csv, csv->columns[i].name, &where);
        if (found > 1) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "%s:%" PRIu64
                           ": found %zu columns named '%s', expected one",
                           csv->lines.path, csv->lines.number, found,
                           csv->columns[i].name);
        }
        if (found && csv->wants_rows && *where.unit &&
            sg_csv_check_unit(where.unit, strlen(where.unit), error) != SG_OK) {
            const sg_error_t cause = *error;
            const char *const name = csv->columns[i].name;
            sg_error_set(error, "column '%.*s': %s", (int)strcspn(name, "|"),
                         name, cause.text);
            sg_error_place(error, csv->lines.path, csv->lines.number);
            return SG_ERROR_INPUT;
        }
        csv->present[i] = found;
        if (found) {
            csv->slots[where.field] = (sg_csv_slot_t){csv->columns[i].type, i};
        }
    }
    return SG_OK;
}

static sg_status_t refuse(const sg_csv_t *csv, const candidate_t *best,
                          sg_error_t *error)
{
    const char *name = best->missing ? best->missing : csv->columns[0].name;
    const int length = (int)strcspn(name, "|");
    if (best->line) {
        sg_error_set(error, "expected a column '%.*s', found the header \"%s\"",
                     length, name, best->text);
    } else {
        sg_error_set(
            error, "the file is empty, expected a header with a column '%.*s'",
            length, name);
    }
    sg_error_place(error, csv->lines.path, best->line ? best->line : 1);
    return SG_ERROR_INPUT;
}

sg_status_t sg_csv_find_header(sg_csv_t *csv, sg_error_t *error)
{
    candidate_t best = {0};
    size_t searched = 0;
    while (csv->lines.number <= SG_CSV_MAX_TITLE_LINES &&
           searched <= SG_MAX_LINE_BYTES / 4) {
        SG_TRY(sg_lines_next(&csv->lines, error));
        if (!csv->lines.text) {
            break;
        }
        searched += csv->lines.length;
        for (size_t i = 0; i < sizeof separators && csv->lines.length; i++) {
            SG_TRY(split_with(csv, separators[i], error));
            const candidate_t line = judge(csv);
            if (line.n_found && !line.missing) {
                return bind_columns(csv, error);
            }
            best = !best.line || line.n_found > best.n_found ? line : best;
        }
    }
    return refuse(csv, &best, error);
}

static sg_status_t read_names(sg_csv_t *csv, sg_buffer_t *names,
                              sg_error_t *error)
{
    do {
        SG_TRY(sg_lines_next(&csv->lines, error));
    } while (csv->lines.text && !csv->lines.length);
    if (!csv->lines.text) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "%s:1: the file is empty, expected a header",
                       csv->lines.path);
    }
    for (size_t i = 0; i < sizeof separators && csv->n_fields < 2; i++) {
        SG_TRY(split_with(csv, separators[i], error));
    }
    const char *field = csv->record.data;
    for (size_t i = 0; i < csv->n_fields; i++) {
        const char *const name = without_hash(field);
        if (*name) {
            SG_TRY(sg_buffer_add(names, name, strlen(name) + 1, error));
        }
        field = sg_csv_next_field(field);
    }
    return SG_OK;
}

sg_status_t sg_csv_names(const char *path, sg_buffer_t *names,
                         sg_error_t *error)
{
    sg_csv_t csv = {0};
    sg_status_t status = sg_lines_open(&csv.lines, path, error);
    if (status == SG_OK) {
        status = read_names(&csv, names, error);
    }
    sg_lines_close(&csv.lines);
    free(csv.record.data);
    return status;
}
