/* Writes any collection as CSV: a file per event and block. */
#include "text/buffer.h"
#include "text/format.h"

#include <inttypes.h>
#include <sagitta/plugin.h>

typedef struct {
    sg_texts_t collections;
    bool all_blocks;
} settings_t;

static const sg_param_t params[] = {
    SG_COLLECTIONS(settings_t, collections, SG_REQUIRED,
                   "each becomes eventNNNNNNNNN-COLLECTION.csv"),
    SG_BOOL(settings_t, all_blocks, "false",
            "also write a collection's other blocks, as "
            "eventNNNNNNNNN-COLLECTION.BLOCK.csv"),
};

/* The fields from `first` up to `end`, after the one that opens the block. */
typedef struct {
    const sg_table_t *table;
    uint32_t first, end;
} block_t;

/* Rows are formatted in strips, a column at a time: a run of like numbers keeps
 * the processor's guesses right, and a repeated one is formatted once. */
enum { STRIP = 64 };

typedef struct {
    char values[STRIP][SG_NUMBER_BYTES];
    uint8_t source[STRIP], length[STRIP];
} column_text_t;

static char *put_value(char *to, uint32_t type, const void *column, size_t row)
{
    switch (type) {
    case SG_FIELD_F32:
        return sg_format_f32(to, ((const float *)column)[row]);
    case SG_FIELD_F64:
        return sg_format_f64(to, ((const double *)column)[row]);
    case SG_FIELD_U8:
        return sg_format_u64(to, ((const uint8_t *)column)[row]);
    case SG_FIELD_U16:
        return sg_format_u64(to, ((const uint16_t *)column)[row]);
    case SG_FIELD_U64:
        return sg_format_u64(to, ((const uint64_t *)column)[row]);
    case SG_FIELD_I8:
        return sg_format_i64(to, ((const int8_t *)column)[row]);
    case SG_FIELD_I16:
        return sg_format_i64(to, ((const int16_t *)column)[row]);
    case SG_FIELD_I32:
        return sg_format_i64(to, ((const int32_t *)column)[row]);
    case SG_FIELD_I64:
        return sg_format_i64(to, ((const int64_t *)column)[row]);
    default: {
        const uint32_t value = ((const uint32_t *)column)[row];
        return type == SG_FIELD_INDEX && value == SG_NONE
                   ? sg_format_i64(to, -1)
                   : sg_format_u64(to, value);
    }
    }
}

static sg_status_t put_header(block_t block, sg_buffer_t *text,
                              sg_error_t *error)
{
    for (uint32_t i = block.first; i < block.end; i++) {
        const char *const name = sg_field(block.table->schema, i)->name;
        SG_TRY(sg_buffer_add(text, name, strlen(name), error));
        SG_TRY(sg_buffer_add(text, i + 1 < block.end ? "," : "\n", 1, error));
    }
    return SG_OK;
}

static bool repeats(const char *column, uint32_t width, size_t row)
{
    const char *const value = column + row * width;
    return width == 4   ? memcmp(value, value - 4, 4) == 0
           : width == 8 ? memcmp(value, value - 8, 8) == 0
                        : false;
}

static void format_column(const sg_table_t *table, uint32_t field, size_t first,
                          size_t count, column_text_t *text)
{
    const uint32_t type = sg_field(table->schema, field)->type;
    const uint32_t width = sg_field_width(type);
    const void *const column = table->data[field];
    uint8_t fresh = 0, length = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || !repeats(column, width, first + i)) {
            char *const to = text->values[i];
            length = (uint8_t)(put_value(to, type, column, first + i) - to);
            fresh = (uint8_t)i;
        }
        text->source[i] = fresh;
        text->length[i] = length;
    }
}

static char *join(char *to, const column_text_t *columns, size_t n_columns,
                  size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (const column_text_t *c = columns; c < columns + n_columns; c++) {
            memcpy(to, c->values[c->source[i]], SG_NUMBER_BYTES);
            to += c->length[i];
            *to++ = ',';
        }
        to[-1] = '\n';
    }
    return to;
}

static sg_status_t put_rows(block_t block, column_text_t *columns,
                            sg_buffer_t *text, sg_error_t *error)
{
    const sg_table_t *table = block.table;
    size_t row = 0, end = 1;
    if (sg_field(table->schema, block.first - 1)->type == SG_FIELD_ROWS) {
        const uint32_t *offsets = table->data[block.first - 1];
        row = offsets[0];
        end = offsets[1];
    }
    const size_t n_columns = block.end - block.first;
    /* Enough for most, so that the buffer seldom moves. */
    SG_TRY(sg_buffer_reserve(text, (end - row) * n_columns * 12, error));
    for (; row < end; row += STRIP) {
        const size_t count = end - row < STRIP ? end - row : STRIP;
        for (uint32_t i = 0; i < n_columns; i++) {
            format_column(table, block.first + i, row, count, &columns[i]);
        }
        SG_TRY(sg_buffer_reserve(text, count * n_columns * SG_NUMBER_BYTES,
                                 error));
        text->bytes =
            (size_t)(join(text->data + text->bytes, columns, n_columns, count) -
                     text->data);
    }
    return SG_OK;
}

static sg_status_t write_block(const sg_batch_t *batch, block_t block,
                               sg_buffer_t *text, sg_error_t *error)
{
    const bool is_main = block.first == 1;
    char name[256];
    const int length = snprintf(
        name, sizeof name, "event%09" PRIu64 "-%s%s%s.csv",
        batch->events[0].event, block.table->name, is_main ? "" : ".",
        is_main ? "" : sg_field(block.table->schema, block.first - 1)->name);
    if (length < 0 || (size_t)length >= sizeof name) {
        return SG_FAIL(error, SG_ERROR_IO, "the file name %s... is too long",
                       name);
    }
    text->bytes = 0;
    SG_TRY(put_header(block, text, error));
    column_text_t *const columns =
        calloc(block.end - block.first, sizeof *columns);
    const sg_status_t status =
        columns ? put_rows(block, columns, text, error) : SG_NO_MEMORY(error);
    free(columns);
    SG_TRY(status);
    return batch->host->write_file(batch->host, name, text->data, text->bytes,
                                   error);
}

static sg_status_t write_table(const settings_t *settings,
                               const sg_batch_t *batch, const sg_table_t *table,
                               sg_buffer_t *text, sg_error_t *error)
{
    const sg_schema_t *schema = table->schema;
    block_t block = {.table = table};
    do {
        block.first = ++block.end;
        while (block.end < schema->n_fields &&
               !sg_field_is_block(sg_field(schema, block.end)->type)) {
            block.end++;
        }
        if (block.end > block.first) {
            SG_TRY(write_block(batch, block, text, error));
        } else if (!settings->all_blocks) {
            return SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "the first block of '%s' has no columns; set "
                           "all_blocks to write the others",
                           table->name);
        }
    } while (settings->all_blocks && block.end < schema->n_fields);
    return SG_OK;
}

static sg_status_t write_event(void *settings, sg_batch_t *batch,
                               sg_error_t *error)
{
    sg_buffer_t text = {0};
    sg_status_t status = SG_OK;
    for (uint32_t i = 0; i < batch->n_ports && status == SG_OK; i++) {
        status = write_table(settings, batch, batch->tables[i], &text, error);
    }
    free(text.data);
    return status;
}

static const sg_vtable_t vtable = {.size = sizeof vtable, .write = write_event};

SG_MODULE(.kind = SG_KIND_SINK, .flags = SG_CONCURRENT, .name = "csv_writer",
          .help = "Writes collections as CSV files, one per event.",
          .vtable = &vtable, SG_PARAMS(settings_t, params));
