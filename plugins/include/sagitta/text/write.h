/* Writing CSV and gzip from a sink. Link with zlib.
 *
 *     const sg_csv_output_t columns[] = {
 *         SG_CSV_OUTPUT("x", F32, hits.x), SG_CSV_OUTPUT("id", U64, hits.id)};
 *     SG_TRY(sg_csv_write(batch, "hits.csv.gz", columns, SG_COUNT(columns),
 *                         SG_SIZE(hits.rows), error));
 *
 * Any number of threads may write at once. */
#ifndef SAGITTA_TEXT_WRITE_H
#define SAGITTA_TEXT_WRITE_H

#include <sagitta/host.h>
#include <sagitta/text/buffer.h>
#include <sagitta/text/format.h>

/* Writes one field of less than SG_NUMBER_BYTES, and returns its end. */
typedef char *sg_csv_field_fn(char *to, const void *values, size_t row);

typedef struct {
    const char *name;
    uint32_t type;        /* SG_FIELD_U8 to SG_FIELD_LIST */
    const void *values;   /* one per row; if NULL, all are 0 */
    sg_csv_field_fn *put; /* if set, it makes the fields, from any `values` */
} sg_csv_output_t;

/* clang-format off */
#define SG_CSV_OUTPUT(name, type, values) {name, SG_FIELD_##type, values, NULL}
/* clang-format on */

/* Appends the header and the rows. Real numbers read back to the same bits. */
sg_status_t sg_csv_format(sg_buffer_t *text, const sg_csv_output_t *columns,
                          uint32_t n_columns, size_t n_rows, sg_error_t *error);

/* The rows alone. */
sg_status_t sg_csv_format_rows(sg_buffer_t *text,
                               const sg_csv_output_t *columns,
                               uint32_t n_columns, size_t n_rows,
                               sg_error_t *error);

/* Appends any text as one field, which stays text in a spreadsheet. */
sg_status_t sg_csv_add_text(sg_buffer_t *text, const char *field,
                            sg_error_t *error);

/* Puts a file into the output folder, packed if its name ends in ".gz". */
sg_status_t sg_write_file(const sg_host_t *host, const char *name,
                          const sg_buffer_t *content, sg_error_t *error);

/* The same for a part of a file; see SG_PARTS, which the host must have. */
sg_status_t sg_write_part(const sg_host_t *host, const char *name,
                          const sg_buffer_t *content, uint32_t flags,
                          sg_error_t *error);

/* sg_write_file for the file eventNNNNNNNNN-SUFFIX of the batch's event. */
sg_status_t sg_write_event_file(const sg_batch_t *batch, const char *suffix,
                                const sg_buffer_t *content, sg_error_t *error);

/* sg_csv_format and sg_write_event_file in one. */
sg_status_t sg_csv_write(const sg_batch_t *batch, const char *suffix,
                         const sg_csv_output_t *columns, uint32_t n_columns,
                         size_t n_rows, sg_error_t *error);

#endif
