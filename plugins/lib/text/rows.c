#include <sagitta/text/rows.h>

sg_status_t sg_deliver_rows(sg_batch_t *batch, uint32_t port,
                            const sg_buffer_t *rows, size_t row_bytes,
                            sg_error_t *error)
{
    if (!batch->tables[port]) {
        return SG_OK;
    }
    const sg_schema_t *const schema = batch->tables[port]->schema;
    const size_t count = rows->bytes / row_bytes;
    SG_TRY(batch->host->resize(batch, port, sg_field(schema, 0)->name, count,
                               error));
    for (size_t i = 1, at = 0; i < schema->n_fields && count; i++) {
        const size_t width =
            sg_field_width(sg_field(schema, (uint32_t)i)->type);
        if (!width) {
            break;
        }
        at = (at + width - 1) / width * width;
        char *to = batch->tables[port]->data[i];
        const char *const from = rows->data + at;
        for (size_t row = 0; row < count; row++, to += width) {
            /* A constant size makes it one move. */
            (void)(width == 4   ? memcpy(to, from + row * row_bytes, 4)
                   : width == 8 ? memcpy(to, from + row * row_bytes, 8)
                                : memcpy(to, from + row * row_bytes, width));
        }
        at += width;
    }
    return SG_OK;
}

void sg_sort_rows(sg_buffer_t *rows, size_t row_bytes,
                  int (*order)(const void *, const void *))
{
    for (size_t at = row_bytes; at < rows->bytes; at += row_bytes) {
        if (order(rows->data + at - row_bytes, rows->data + at) > 0) {
            qsort(rows->data, rows->bytes / row_bytes, row_bytes, order);
            return;
        }
    }
}
