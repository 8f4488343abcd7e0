/* Finding a CSV file's header, its separator and the caller's columns. */
#include "csv_parts.h"

#include <inttypes.h>
#include <strings.h>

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

static const char *unit_of(const sg_csv_column_t *column)
{
    return column->unit ? column->unit : "";
}

/* What follows the name in the field: nothing, or a unit as in x [cm], x (cm),
 * x/cm or x_cm. NULL if the field has another name. */
static const char *after_name(const char *field, const char *name,
                              size_t length, const char *wanted)
{
    field = without_hash(field);
    for (size_t i = 0; i < length; i++) {
        if (fold(field[i]) != fold(name[i])) {
            return NULL;
        }
    }
    const char *const rest = field + length + strspn(field + length, " _");
    if (!field[length] || *rest == '[' || *rest == '(') {
        return rest;
    }
    const char *const unit = rest + (*rest == '/');
    if (unit > rest && strlen(wanted) > 1) { /* not the charge: q/p */
        return unit;
    }
    /* Only a unit that fits tells this form from a longer name. */
    sg_scale_t scale;
    sg_error_t ignored;
    return unit > field + length && *unit && *wanted &&
                   strcmp(wanted, SG_UNIT_ANY) != 0 &&
                   sg_unit_scale(unit, strlen(unit), wanted, &scale,
                                 &ignored) == SG_OK
               ? unit
               : NULL;
}

typedef struct {
    size_t field;
    const char *unit;
} place_t;

/* How many fields bear the first of its names that is there, and the last. A
 * bare name wins over one with a unit. */
static size_t find_column(const sg_csv_t *csv, const sg_csv_column_t *column,
                          place_t *where)
{
    const char *names = column->name;
    size_t bare = 0, with_unit = 0;
    while (*names && !bare && !with_unit) {
        const size_t length = strcspn(names, "|");
        const char *field = csv->record.data;
        for (size_t i = 0; i < csv->n_fields; i++) {
            const char *const unit =
                after_name(field, names, length, unit_of(column));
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
        if (find_column(csv, &csv->columns[i], &where)) {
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

/* A unit that a line above the header announces. */
typedef struct {
    uint64_t line;
    char unit[8];
} remark_t;

/* Notes the cm of "units: cm" or "lengths in cm", if it would change a column.
 */
static void note_remark(const sg_csv_t *csv, remark_t *remark)
{
    static const char gaps[] = " \t,;:|=.\"#[]()";
    const char *word = csv->lines.text;
    bool of_units = false, after_in = false;
    for (size_t length = 0; *(word += strspn(word, gaps)); word += length) {
        length = strcspn(word, gaps);
        for (uint32_t i = 0; (of_units || after_in) &&
                             length < sizeof remark->unit && i < csv->n_columns;
             i++) {
            sg_scale_t scale;
            sg_error_t ignored;
            if (sg_unit_scale(word, length, unit_of(&csv->columns[i]), &scale,
                              &ignored) == SG_OK &&
                scale.times != scale.over) {
                *remark = (remark_t){.line = csv->lines.number};
                memcpy(remark->unit, word, length);
            }
        }
        of_units |= strncasecmp(word, "unit", 4) == 0;
        after_in = length == 2 && strncasecmp(word, "in", 2) == 0;
    }
}

static sg_status_t bind_columns(sg_csv_t *csv, const remark_t *remark,
                                sg_error_t *error)
{
    csv->n_header_fields = csv->n_fields;
    csv->slots = calloc(csv->n_fields, sizeof *csv->slots);
    SG_GOT(csv->slots);
    const char *field = csv->record.data;
    for (size_t i = 0; i < csv->n_fields; i++) {
        csv->n_slots = *field ? i + 1 : csv->n_slots;
        field = sg_csv_next_field(field);
    }
    for (uint32_t i = 0; i < csv->n_columns; i++) {
        const char *const name = csv->columns[i].name;
        const int length = (int)strcspn(name, "|");
        place_t where = {.unit = ""};
        const size_t found = find_column(csv, &csv->columns[i], &where);
        if (found > 1) {
            return SG_FAIL(
                error, SG_ERROR_INPUT,
                "%s:%" PRIu64 ": found %zu columns named '%.*s', expected one",
                csv->lines.path, csv->lines.number, found, length, name);
        }
        if (sg_unit_scale(where.unit, csv->wants_rows ? strlen(where.unit) : 0,
                          unit_of(&csv->columns[i]), &csv->scales[i],
                          error) != SG_OK) {
            return sg_failed_at(
                SG_ERROR_INPUT, error, "%s:%" PRIu64 ": column '%.*s'",
                csv->lines.path, csv->lines.number, length, name);
        }
        sg_scale_t scale;
        if (found && csv->wants_rows && !*where.unit && remark->line &&
            sg_unit_scale(remark->unit, strlen(remark->unit),
                          unit_of(&csv->columns[i]), &scale, error) == SG_OK &&
            scale.times != scale.over) {
            return SG_BAD_LINE(
                error, csv->lines.path, remark->line,
                "found the unit %s above the header, expected it "
                "after the name of each column, as in '%.*s [%s]'",
                remark->unit, length, csv->columns[i].name, remark->unit);
        }
        csv->present[i] = found;
        if (found) {
            const bool scaled = sg_csv_is_scaled(csv, i);
            csv->converts |= scaled;
            csv->slots[where.field] =
                (sg_csv_slot_t){scaled ? SG_CSV_F64 : csv->columns[i].type, i};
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
    return sg_in_line(SG_ERROR_INPUT, csv->lines.path,
                      best->line ? best->line : 1, error);
}

sg_status_t sg_csv_find_header(sg_csv_t *csv, sg_error_t *error)
{
    candidate_t best = {0};
    remark_t remark = {0};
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
                return bind_columns(csv, &remark, error);
            }
            best = !best.line || line.n_found > best.n_found ? line : best;
        }
        note_remark(csv, &remark);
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
