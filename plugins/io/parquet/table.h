/* Chosen columns of a Parquet file, by event. The file has a row per item, or a
 * row per event with lists of items. */
#ifndef PARQUET_TABLE_H
#define PARQUET_TABLE_H

#include "library.h"

#include <sagitta/math.h>
#include <sagitta/text/buffer.h>
#include <sagitta/text/units.h>

typedef struct {
    const char *names; /* "a|b", in any letter case; the first found is taken */
    const char *unit;
    bool is_needed;
} wanted_t;

/* Items that lie together and are of one event. */
typedef struct {
    uint64_t event, begin, end;
} span_t;

#define MOST_WANTED 24

/* The first wanted column is the event's number. An absent one has no name. */
typedef struct {
    const char *path;
    parquet_file_t *file;
    parquet_column_t columns[MOST_WANTED];
    sg_scale_t scales[MOST_WANTED];
    bool has_lists;
    sg_buffer_t spans; /* ascending */
} table_t;

/* Free the table after a failure too. */
sg_status_t table_read(table_t *table, const char *path, const wanted_t *wanted,
                       uint32_t count, sg_error_t *error);
void table_free(table_t *table);

/* Both give 0 for an absent column. */
sg_status_t table_whole(const table_t *table, uint32_t column, uint64_t item,
                        uint64_t *value, sg_error_t *error);
sg_status_t table_reals(const table_t *table, uint32_t first_column,
                        uint32_t n_columns, uint64_t item, float *values,
                        sg_error_t *error);
/* As it is stored, of a column that is there. */
double table_number(const table_t *table, uint32_t column, uint64_t item);

/* `place` is the item's row, or its place in its list. */
typedef sg_status_t item_fn(void *data, uint64_t item, uint64_t place,
                            sg_error_t *error);
sg_status_t table_visit(const table_t *table, uint64_t event, item_fn *fn,
                        void *data, sg_error_t *error);

#endif
