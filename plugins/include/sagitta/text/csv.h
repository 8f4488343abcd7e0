/* The CSV reader; docs/files.md says what it accepts. Link with zlib.
 *
 *     enum { ID, X, WEIGHT };
 *     static const sg_csv_column_t columns[] = {
 *         [ID] = {.name = "track_id|id", .type = SG_CSV_U64},
 *         [X] = {.name = "x", .type = SG_CSV_F32, .unit = "mm"},
 *         [WEIGHT] = {.name = "w", .type = SG_CSV_F64, .optional = true},
 *     };
 *     static sg_status_t add(void *data, const sg_csv_row_t *row,
 *                            sg_error_t *error) { ... row->values[X].f32 ... }
 *
 *     SG_TRY(sg_csv_read(path, columns, SG_COUNT(columns), add, data, error));
 *
 * Any number of threads may read files at once. */
#ifndef SAGITTA_TEXT_CSV_H
#define SAGITTA_TEXT_CSV_H

#include <sagitta/text/buffer.h>
#include <sagitta/text/units.h>

#define SG_CSV_MAX_TITLE_LINES 100u /* above the header */

typedef enum {
    SG_CSV_U64 = 1,
    SG_CSV_U32, /* in `u64`, and below 2^32 */
    SG_CSV_I64,
    SG_CSV_F32, /* finite, as is the next */
    SG_CSV_F64,
    SG_CSV_TEXT /* valid until the row's call returns */
} sg_csv_type_t;

typedef struct {
    const char *name; /* or several, "first|second": the first that is there */
    sg_csv_type_t type;
    bool optional;
    /* Of a real number, as sg_unit_scale takes it; NULL for none. Values are
     * converted to it from the unit that the header states. */
    const char *unit;
} sg_csv_column_t;

typedef union {
    uint64_t u64;
    int64_t i64;
    float f32;
    double f64;
    const char *text;
} sg_csv_value_t;

/* The arrays follow the caller's columns. A column that is absent is zero. */
typedef struct {
    const sg_csv_value_t *values;
    const bool *present;
    const sg_scale_t *scales; /* by which the values were converted */
    uint64_t line;
} sg_csv_row_t;

/* A failure ends the reading, and "PATH:LINE: " is put before its text. */
typedef sg_status_t sg_csv_row_fn(void *data, const sg_csv_row_t *row,
                                  sg_error_t *error);

/* Calls `on_row` for each row, in the file's order. With no `on_row` it only
 * looks for the header. */
sg_status_t sg_csv_read(const char *path, const sg_csv_column_t *columns,
                        uint32_t n_columns, sg_csv_row_fn *on_row, void *data,
                        sg_error_t *error);

/* The same, but the field of an optional column may be empty, and the column is
 * then absent from that row. */
sg_status_t sg_csv_read_sparse(const char *path, const sg_csv_column_t *columns,
                               uint32_t n_columns, sg_csv_row_fn *on_row,
                               void *data, sg_error_t *error);

/* Whether the file can be read and has a column, to tell formats apart. */
bool sg_csv_has(const char *path, const char *name);

/* Appends the names in the first line that is not empty, each with a NUL after
 * it. Columns with no name are left out. */
sg_status_t sg_csv_names(const char *path, sg_buffer_t *names,
                         sg_error_t *error);

#endif
