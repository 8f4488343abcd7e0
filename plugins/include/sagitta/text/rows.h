/* From rows, as a reader collects them, to the columns of its output. */
#ifndef SAGITTA_TEXT_ROWS_H
#define SAGITTA_TEXT_ROWS_H

#include <sagitta/host.h>
#include <sagitta/text/buffer.h>

/* Fills the first block of a source's output, if that is connected. `rows`
 * holds structs of `row_bytes` that open with the block's columns, in their
 * order and with their types. */
sg_status_t sg_deliver_rows(sg_batch_t *batch, uint32_t port,
                            const sg_buffer_t *rows, size_t row_bytes,
                            sg_error_t *error);

/* Like qsort, but quick for rows that are in order already. */
void sg_sort_rows(sg_buffer_t *rows, size_t row_bytes,
                  int (*order)(const void *, const void *));

#endif
