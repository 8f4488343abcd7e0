/* The rows of a CSV file. A line of bare numbers is converted in one pass; any
 * other is split into fields first, which is also where errors are told. */
#include "csv_parts.h"
#include <sagitta/text/number.h>

#include <endian.h>
#include <math.h>

#define EACH_BYTE(value) (UINT64_MAX / 255 * (uint8_t)(value))

/* For long ids. The buffer may be read eight bytes beyond its text. */
static const char *scan_eights(const char *at, uint64_t *value)
{
    for (;; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word = le64toh(word) ^ EACH_BYTE('0');
        if ((word | (word + EACH_BYTE(6))) & EACH_BYTE(0xf0)) {
            return at;
        }
        word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffu;
        word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffu;
        *value = *value * 100000000 + (uint32_t)(word * 10000 + (word >> 32));
    }
}

/* Converts the bare number at `at` and returns its end, or NULL. */
static const char *scan_field(sg_csv_t *csv, sg_csv_slot_t slot, const char *at)
{
    sg_csv_value_t *const value = &csv->values[slot.column];
    if (slot.type <= SG_CSV_I64) {
        uint64_t digits = 0;
        const char *const end = sg_scan_digits(
            slot.type == SG_CSV_U64 ? scan_eights(at, &digits) : at, &digits);
        static const uint8_t safe[] = {
            [SG_CSV_U32] = 9, [SG_CSV_U64] = 19, [SG_CSV_I64] = 18};
        value->u64 = digits;
        return (size_t)(end - at) - 1 < safe[slot.type] ? end : NULL;
    }
    sg_decimal_t number;
    const char *const end = sg_scan_decimal(at, '.', &number);
    if (!end || slot.type == SG_CSV_TEXT) {
        return NULL;
    }
    if (!csv->marks.point && number.has_point) {
        return NULL; /* the other path notes which mark the file uses */
    }
    if (slot.type == SG_CSV_F32) {
        value->f32 = sg_decimal_to_f32(&number);
        return isfinite(value->f32) ? end : NULL;
    }
    const sg_decimal_t copy = number; /* keeps `number` in registers */
    value->f64 = sg_decimal_to_f64(&copy);
    return isfinite(value->f64) ? end : NULL;
}

/* Finds the first byte that is the separator, or a quote or lower, among eight
 * at a time. A borrow marks only bytes after that one. */
static const char *pass_field(const char *at, char separator)
{
    for (;; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        const uint64_t unlike = word ^ EACH_BYTE(separator);
        const uint64_t ends =
            ((word - EACH_BYTE('"' + 1)) | (unlike - EACH_BYTE(1))) & ~word &
            EACH_BYTE(0x80);
        if (ends) {
            return at + __builtin_ctzll(ends) / 8;
        }
    }
}

/* Converts and passes the next line, if it is bare and whole in the buffer. */
static bool scan_bare_row(sg_csv_t *csv)
{
    const char separator = csv->separator;
    const char *at = csv->lines.next;
    const sg_csv_slot_t *const last = csv->slots + csv->n_slots - 1;
    for (const sg_csv_slot_t *slot = csv->slots;; slot++) {
        if (slot->type) {
            at = scan_field(csv, *slot, at);
            if (!at) {
                return false;
            }
        } else {
            at = pass_field(at, separator);
        }
        if (slot == last) {
            return sg_lines_pass(&csv->lines, at);
        }
        if (*at++ != separator) {
            return false;
        }
    }
}

/* Splits the current line, and the next ones while a quote is open. */
static sg_status_t split_record(sg_csv_t *csv, sg_error_t *error)
{
    const uint64_t first = csv->lines.number;
    SG_TRY(sg_csv_split(csv, error));
    while (csv->in_quotes) {
        SG_TRY(sg_lines_next(&csv->lines, error));
        if (!csv->lines.text || csv->record.bytes > SG_MAX_LINE_BYTES) {
            return SG_BAD_LINE(error, csv->lines.path, first,
                               "found a quote that is never closed");
        }
        SG_TRY(sg_csv_split(csv, error));
    }
    return SG_OK;
}

static sg_status_t check_width(const sg_csv_t *csv, sg_error_t *error)
{
    size_t used = 0;
    const char *field = csv->record.data;
    for (size_t i = 0; i < csv->n_fields; i++) {
        used = *field ? i + 1 : used;
        field = sg_csv_next_field(field);
    }
    if (csv->n_fields >= csv->n_slots && used <= csv->n_header_fields) {
        return SG_OK;
    }
    const char *const hint =
        csv->n_fields < csv->n_slots ? "; is the file cut off?"
        : csv->separator == ','      ? "; do numbers have decimal commas?"
                                     : "";
    const char *const other =
        csv->n_fields == csv->n_header_fields + 1
            ? " (an index column needs a field in the header too)"
            : "";
    return SG_FAIL(error, SG_ERROR_INPUT,
                   "found %zu fields, expected %zu as in the header%s%s",
                   csv->n_fields, csv->n_header_fields, hint, other);
}

static sg_status_t convert_record(sg_csv_t *csv, sg_error_t *error)
{
    SG_TRY(check_width(csv, error));
    const char *field = csv->record.data;
    for (size_t i = 0; i < csv->n_slots; i++) {
        const sg_csv_slot_t slot = csv->slots[i];
        if (slot.type && csv->is_sparse && csv->columns[slot.column].optional) {
            csv->present[slot.column] = *field;
            csv->values[slot.column].u64 = 0;
        }
        if (slot.type && csv->present[slot.column]) {
            SG_TRY(sg_csv_convert(csv, slot, field, error));
        }
        field = sg_csv_next_field(field);
    }
    return SG_OK;
}

/* Commas between semicolons are decimal; elsewhere one number must show it. */
static sg_status_t check_marks(const sg_csv_t *csv, sg_error_t *error)
{
    if (!csv->marks.comma || csv->marks.comma_is_decimal ||
        csv->separator == ';') {
        return SG_OK;
    }
    return SG_BAD_LINE(error, csv->lines.path, csv->marks.comma,
                       "found numbers such as 1,234 that may have decimal "
                       "commas or thousands separators, expected decimal "
                       "points");
}

static sg_status_t read_rows(sg_csv_t *csv, sg_csv_row_fn *on_row, void *data,
                             sg_error_t *error)
{
    sg_csv_row_t row = {
        .values = csv->values, .present = csv->present, .scales = csv->scales};
    for (;;) {
        row.line = csv->lines.number + 1;
        sg_status_t status = SG_OK;
        if (csv->is_sparse || !scan_bare_row(csv)) {
            SG_TRY(sg_lines_next(&csv->lines, error));
            if (!csv->lines.text) {
                return check_marks(csv, error);
            }
            if (!csv->lines.length) {
                continue;
            }
            SG_TRY(split_record(csv, error));
            if (csv->record.bytes == csv->n_fields) {
                continue; /* every field is empty */
            }
            status = convert_record(csv, error);
        }
        if (status == SG_OK && csv->converts) {
            status = sg_csv_rescale(csv, error);
        }
        if (status == SG_OK) {
            status = on_row(data, &row, error);
        }
        SG_TRY(sg_in_line(status, csv->lines.path, row.line, error));
    }
}

static sg_status_t open_csv(sg_csv_t *csv, const char *path, sg_error_t *error)
{
    csv->values = calloc(csv->n_columns, sizeof *csv->values);
    csv->present = calloc(csv->n_columns, sizeof *csv->present);
    csv->scales = calloc(csv->n_columns, sizeof *csv->scales);
    SG_GOT(csv->values && csv->present && csv->scales);
    SG_TRY(sg_lines_open(&csv->lines, path, error));
    return sg_csv_find_header(csv, error);
}

static sg_status_t read_csv(sg_csv_t csv, const char *path,
                            sg_csv_row_fn *on_row, void *data,
                            sg_error_t *error)
{
    csv.wants_rows = on_row != NULL;
    sg_status_t status = open_csv(&csv, path, error);
    if (status == SG_OK && on_row) {
        status = read_rows(&csv, on_row, data, error);
    }
    sg_lines_close(&csv.lines);
    free(csv.record.data);
    free(csv.slots);
    free(csv.values);
    free(csv.present);
    free(csv.scales);
    return status;
}

sg_status_t sg_csv_read(const char *path, const sg_csv_column_t *columns,
                        uint32_t n_columns, sg_csv_row_fn *on_row, void *data,
                        sg_error_t *error)
{
    const sg_csv_t csv = {.columns = columns, .n_columns = n_columns};
    return read_csv(csv, path, on_row, data, error);
}

sg_status_t sg_csv_read_sparse(const char *path, const sg_csv_column_t *columns,
                               uint32_t n_columns, sg_csv_row_fn *on_row,
                               void *data, sg_error_t *error)
{
    const sg_csv_t csv = {
        .columns = columns, .n_columns = n_columns, .is_sparse = true};
    return read_csv(csv, path, on_row, data, error);
}

bool sg_csv_has(const char *path, const char *name)
{
    const sg_csv_column_t column = {.name = name, .type = SG_CSV_TEXT};
    sg_error_t ignored;
    return sg_csv_read(path, &column, 1, NULL, NULL, &ignored) == SG_OK;
}
