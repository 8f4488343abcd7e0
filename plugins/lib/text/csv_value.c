/* Fields to numbers, in every spelling that has only one meaning. */
#include "csv_parts.h"
#include <sagitta/text/number.h>

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>

/* Spreadsheets and pandas round larger integers when they write a real. */
#define LARGEST_REAL_INTEGER 4294967296.0

static const char *const ranges[] = {
    [SG_CSV_U64] = "a whole number from 0 to 18446744073709551615",
    [SG_CSV_U32] = "a whole number from 0 to 4294967295",
    [SG_CSV_I64] = "a whole number that fits 64 bits with its sign",
    [SG_CSV_F32] = "a finite number of at most 3.4e38",
    [SG_CSV_F64] = "a finite number"};

/* Whether the mark could separate thousands, as in 1,234. */
static bool may_be_grouped(const sg_decimal_t *number)
{
    return number->has_point && !*number->end && number->exponent == -3 &&
           number->n_digits > 3 && number->n_digits <= 6 &&
           *number->begin != '0';
}

/* These return NULL, or what was expected. */

static const char *to_magnitude(const sg_csv_t *csv, sg_csv_type_t type,
                                const sg_decimal_t *number, char mark,
                                uint64_t *magnitude)
{
    if (!number->has_point && !*number->end) {
        errno = 0;
        *magnitude = strtoull(number->begin, NULL, 10);
        return errno ? ranges[type] : NULL;
    }
    if (may_be_grouped(number) && (mark == ',' || csv->separator != ',')) {
        return "a whole number with no thousands separator";
    }
    const double real = fabs(sg_decimal_to_f64(number));
    if (real >= LARGEST_REAL_INTEGER && type != SG_CSV_U32) {
        return "an id with all its digits; this one was saved as a real number "
               "and may have lost some";
    }
    if (real >= LARGEST_REAL_INTEGER || real != floor(real)) {
        return ranges[type];
    }
    *magnitude = (uint64_t)real;
    return NULL;
}

static const char *to_integer(const sg_csv_t *csv, sg_csv_type_t type,
                              const sg_decimal_t *number, char mark,
                              sg_csv_value_t *value)
{
    uint64_t magnitude = 0;
    const char *expected = to_magnitude(csv, type, number, mark, &magnitude);
    if (expected) {
        return expected;
    }
    const uint64_t largest = type == SG_CSV_I64
                                 ? (uint64_t)INT64_MAX + number->negative
                             : number->negative   ? 0
                             : type == SG_CSV_U32 ? UINT32_MAX
                                                  : UINT64_MAX;
    value->u64 = number->negative ? 0 - magnitude : magnitude;
    return magnitude > largest ? ranges[type] : NULL;
}

static const char *to_real(sg_csv_t *csv, sg_csv_type_t type,
                           const sg_decimal_t *number, char mark,
                           sg_csv_value_t *value)
{
    if (number->has_point) {
        sg_csv_marks_t *marks = &csv->marks;
        uint64_t *const first = mark == ',' ? &marks->comma : &marks->point;
        *first = *first ? *first : csv->lines.number;
        marks->comma_is_decimal |= mark == ',' && !may_be_grouped(number);
        if (marks->comma && marks->point) {
            return "either decimal points or decimal commas in one file, and "
                   "no thousands separator";
        }
    }
    if (type == SG_CSV_F32) {
        value->f32 = sg_decimal_to_f32(number);
        return isfinite(value->f32) ? NULL : ranges[type];
    }
    value->f64 = sg_decimal_to_f64(number);
    return isfinite(value->f64) ? NULL : ranges[type];
}

static const char *convert(sg_csv_t *csv, sg_csv_type_t type, const char *field,
                           sg_csv_value_t *value)
{
    if (type == SG_CSV_TEXT) {
        value->text = field;
        return NULL;
    }
    const char mark = strchr(field, ',') ? ',' : '.';
    sg_decimal_t number;
    const char *const end = sg_scan_decimal(field, mark, &number);
    if (end && *end && strchr(".,' ", *end) && end[1] >= '0' && end[1] <= '9') {
        return "a number with no thousands separator";
    }
    if (!end || *end) {
        return ranges[type == SG_CSV_F32 ? SG_CSV_F64 : type];
    }
    return type == SG_CSV_F32 || type == SG_CSV_F64
               ? to_real(csv, type, &number, mark, value)
               : to_integer(csv, type, &number, mark, value);
}

sg_status_t sg_csv_convert(sg_csv_t *csv, sg_csv_slot_t slot, const char *field,
                           sg_error_t *error)
{
    const char *const name = csv->columns[slot.column].name;
    const char *const expected =
        convert(csv, slot.type, field, &csv->values[slot.column]);
    if (!expected) {
        return SG_OK;
    }
    const int length = (int)strcspn(name, "|");
    if (!*field) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "column '%.*s': found nothing, expected %s", length,
                       name, expected);
    }
    return SG_FAIL(error, SG_ERROR_INPUT,
                   "column '%.*s': found \"%.60s\", expected %s", length, name,
                   field, expected);
}

sg_status_t sg_csv_rescale(sg_csv_t *csv, sg_error_t *error)
{
    for (uint32_t i = 0; i < csv->n_columns; i++) {
        const sg_csv_column_t *const column = &csv->columns[i];
        if (!sg_csv_is_scaled(csv, i)) {
            continue;
        }
        const bool single = column->type == SG_CSV_F32;
        const double value = sg_scaled(csv->values[i].f64, csv->scales[i]);
        if (!(fabs(value) <= (single ? (double)FLT_MAX : DBL_MAX))) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "column '%.*s': found %g %s, expected %s",
                           (int)strcspn(column->name, "|"), column->name, value,
                           column->unit, ranges[column->type]);
        }
        csv->values[i] = single ? (sg_csv_value_t){.f32 = (float)value}
                                : (sg_csv_value_t){.f64 = value};
    }
    return SG_OK;
}
