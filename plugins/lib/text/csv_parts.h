/* What the CSV reader's files share. */
#ifndef SAGITTA_TEXT_CSV_PARTS_H
#define SAGITTA_TEXT_CSV_PARTS_H

#include <sagitta/text/csv.h>
#include <sagitta/text/file.h>

/* A field of every row, and the caller's column that it fills. */
typedef struct {
    uint32_t type; /* 0 if it is ignored */
    uint32_t column;
} sg_csv_slot_t;

/* Lines on which each decimal mark was first seen, or 0. */
typedef struct {
    uint64_t point;
    uint64_t comma;
    bool comma_is_decimal; /* in a number where it cannot mark thousands */
} sg_csv_marks_t;

typedef struct {
    sg_lines_t lines;
    const sg_csv_column_t *columns;
    uint32_t n_columns;
    bool wants_rows; /* and not only the header */
    bool is_sparse;
    char separator;
    sg_csv_slot_t *slots; /* up to the header's last name */
    size_t n_slots;
    size_t n_header_fields;
    sg_csv_value_t *values;
    bool *present;
    sg_scale_t *scales;
    bool converts; /* some scale is not 1; such a column is read as F64 */
    sg_csv_marks_t marks;
    sg_buffer_t record; /* the fields of the line last split, each with a NUL */
    size_t n_fields;
    bool in_quotes; /* the line ended inside quotes */
} sg_csv_t;

SG_HOST_INLINE const char *sg_csv_next_field(const char *field)
{
    return field + strlen(field) + 1;
}

SG_HOST_INLINE bool sg_csv_is_scaled(const sg_csv_t *csv, uint32_t column)
{
    return csv->scales[column].times != csv->scales[column].over;
}

/* Splits the current line into `record`, without quotes and outer blanks. If
 * `in_quotes` is set, the line continues the record. */
sg_status_t sg_csv_split(sg_csv_t *csv, sg_error_t *error);

/* Reads up to the header, and sets `separator`, `slots` and `present`. */
sg_status_t sg_csv_find_header(sg_csv_t *csv, sg_error_t *error);

/* Converts a field of the split line into one of `values`. */
sg_status_t sg_csv_convert(sg_csv_t *csv, sg_csv_slot_t slot, const char *field,
                           sg_error_t *error);

/* Takes the row's values to the caller's units. */
sg_status_t sg_csv_rescale(sg_csv_t *csv, sg_error_t *error);

#endif
