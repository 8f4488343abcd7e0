/* Parquet files through Arrow's library. This is all that is C++. */
#ifndef PARQUET_LIBRARY_H
#define PARQUET_LIBRARY_H

#include <sagitta/host.h>

typedef struct {
    const char *name, *unit;
    uint32_t type; /* SG_FIELD_U8 to SG_FIELD_F64 */
    const void *values;
    uint64_t count;
    /* If each row holds a list: where each starts, and the last ends. */
    const uint64_t *offsets;
} parquet_column_t;

/* Makes a file of flat columns, and hands it to the host's write_file. */
SG_EXTERN sg_status_t parquet_write(const sg_host_t *host, const char *name,
                                    const parquet_column_t *columns,
                                    uint32_t n_columns, sg_error_t *error);

typedef struct parquet_file parquet_file_t;

/* Close the file after a failure too. It owns all that it gives. */
SG_EXTERN sg_status_t parquet_open(const char *path, parquet_file_t **file,
                                   sg_error_t *error);
SG_EXTERN void parquet_close(parquet_file_t *file);
SG_EXTERN uint64_t parquet_rows(const parquet_file_t *file);
/* NULL past the last column. */
SG_EXTERN const char *parquet_name(const parquet_file_t *file, uint32_t index);
/* Fails unless it holds numbers, or lists of them, with none missing. */
SG_EXTERN sg_status_t parquet_read(parquet_file_t *file, uint32_t index,
                                   parquet_column_t *column, sg_error_t *error);

#endif
