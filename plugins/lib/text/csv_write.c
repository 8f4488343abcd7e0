#include <sagitta/text/write.h>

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

static bool repeats(const char *column, uint32_t width, size_t row)
{
    const char *const value = column + row * width;
    return width == 4   ? memcmp(value, value - 4, 4) == 0
           : width == 8 ? memcmp(value, value - 8, 8) == 0
                        : false;
}

static void format_column(const sg_csv_output_t *column, size_t first,
                          size_t count, column_text_t *text)
{
    const uint32_t type = column->type, width = sg_field_width(type);
    const void *const values = column->values;
    sg_csv_field_fn *const put = column->put;
    uint8_t fresh = 0, length = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || put || (values && !repeats(values, width, first + i))) {
            char *const to = text->values[i];
            const char *const end = put ? put(to, values, first + i)
                                    : values
                                        ? put_value(to, type, values, first + i)
                                        : sg_format_u64(to, 0);
            length = (uint8_t)(end - to);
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

sg_status_t sg_csv_format(sg_buffer_t *text, const sg_csv_output_t *columns,
                          uint32_t n_columns, size_t n_rows, sg_error_t *error)
{
    for (uint32_t i = 0; i < n_columns; i++) {
        const char *const name = columns[i].name;
        SG_TRY(sg_buffer_add(text, name, strlen(name), error));
        SG_TRY(sg_buffer_add(text, i + 1 < n_columns ? "," : "\n", 1, error));
    }
    return sg_csv_format_rows(text, columns, n_columns, n_rows, error);
}

sg_status_t sg_csv_format_rows(sg_buffer_t *text,
                               const sg_csv_output_t *columns,
                               uint32_t n_columns, size_t n_rows,
                               sg_error_t *error)
{
    if (!n_columns) {
        return SG_OK;
    }
    /* Enough for most, so that the buffer seldom moves. */
    SG_TRY(sg_buffer_reserve(text, n_rows * n_columns * 12, error));
    column_text_t *const strip = calloc(n_columns, sizeof *strip);
    sg_status_t status = strip ? SG_OK : SG_NO_MEMORY(error);
    for (size_t row = 0; row < n_rows && status == SG_OK; row += STRIP) {
        const size_t count = n_rows - row < STRIP ? n_rows - row : STRIP;
        for (uint32_t i = 0; i < n_columns; i++) {
            format_column(&columns[i], row, count, &strip[i]);
        }
        status =
            sg_buffer_reserve(text, count * n_columns * SG_NUMBER_BYTES, error);
        if (status == SG_OK) {
            char *const to = text->data + text->bytes;
            text->bytes += (size_t)(join(to, strip, n_columns, count) - to);
        }
    }
    free(strip);
    return status;
}

sg_status_t sg_csv_add_text(sg_buffer_t *text, const char *field,
                            sg_error_t *error)
{
    SG_TRY(sg_buffer_reserve(text, 2 * strlen(field) + 4, error));
    const bool formula = *field && strchr("=+-@\t\r", *field);
    char *to = stpcpy(text->data + text->bytes, formula ? "\"'" : "\"");
    for (; *field; field++) {
        if (*field == '"') {
            *to++ = '"';
        }
        *to++ = (char)(strchr("\r\n", *field) ? ' ' : *field);
    }
    text->bytes = (size_t)(stpcpy(to, "\"") - text->data);
    return SG_OK;
}

sg_status_t sg_csv_write(const sg_batch_t *batch, const char *suffix,
                         const sg_csv_output_t *columns, uint32_t n_columns,
                         size_t n_rows, sg_error_t *error)
{
    sg_buffer_t text = {0};
    sg_status_t status =
        sg_csv_format(&text, columns, n_columns, n_rows, error);
    if (status == SG_OK) {
        status = sg_write_event_file(batch, suffix, &text, error);
    }
    free(text.data);
    return status;
}
