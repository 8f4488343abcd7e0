/* A CSV file with any columns, in memory. */
#ifndef SG_COMPARE_SHEET_H
#define SG_COMPARE_SHEET_H

#include "base/heap.h"
#include <sagitta/text/csv.h>

typedef struct {
    double number; /* NaN for text */
    /* A whole number with all its 64 bits, or else a hash of the value. */
    uint64_t identity;
} cell_t;

typedef struct {
    const char *path;
    uint32_t n_columns, n_rows;
    sg_csv_column_t *columns;
    bool *fractional; /* by column: some value is not a whole number */
    sg_buffer_t names, cells, lines;
} sheet_t;

/* Call sheet_free after a failure too. */
sg_status_t sheet_read(sg_heap_t *heap, const char *path, sheet_t *sheet,
                       sg_error_t *error);
void sheet_free(sheet_t *sheet);

/* SG_NONE if there is no such column. */
uint32_t sheet_column(const sheet_t *sheet, const char *name);

SG_HOST_INLINE cell_t *sheet_row(const sheet_t *sheet, uint32_t row)
{
    return SG_BUFFER_ITEMS(sheet->cells, cell_t) +
           (size_t)row * sheet->n_columns;
}

SG_HOST_INLINE uint64_t sheet_line(const sheet_t *sheet, uint32_t row)
{
    return SG_BUFFER_ITEMS(sheet->lines, uint64_t)[row];
}

#endif
