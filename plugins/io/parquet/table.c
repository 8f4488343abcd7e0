#include "table.h"

#include <inttypes.h>
#include <sagitta/text/file.h>
#include <strings.h>

/* Passes a status on, and names the row or item if it is a failure. */
static sg_status_t at_number(sg_status_t status, const char *noun,
                             uint64_t number, sg_error_t *error)
{
    return sg_failed_at(status, error, "%s %" PRIu64, noun, number);
}

static uint32_t find_column(const parquet_file_t *file, const char *names)
{
    while (*names) {
        const size_t length = strcspn(names, "|");
        const char *name;
        for (uint32_t i = 0; (name = parquet_name(file, i)); i++) {
            if (strlen(name) == length && !strncasecmp(name, names, length)) {
                return i;
            }
        }
        names += length + (names[length] == '|');
    }
    return SG_NONE;
}

static sg_status_t read_column(table_t *table, uint32_t i, wanted_t wanted,
                               sg_error_t *error)
{
    const uint32_t index = find_column(table->file, wanted.names);
    if (index == SG_NONE && wanted.is_needed) {
        sg_error_set(error, "expected a column %s, found only", wanted.names);
        for (uint32_t k = 0; parquet_name(table->file, k); k++) {
            const sg_error_t so_far = *error;
            sg_error_set(error, "%.3000s %.80s", so_far.text,
                         parquet_name(table->file, k));
        }
        return SG_ERROR_INPUT;
    }
    if (index == SG_NONE) {
        return SG_OK;
    }
    parquet_column_t *const column = &table->columns[i];
    char place[96];
    (void)snprintf(place, sizeof place, "column %s",
                   parquet_name(table->file, index));
    SG_TRY(sg_in_file(parquet_read(table->file, index, column, error), place,
                      error));
    return sg_in_file(sg_unit_scale(column->unit, strlen(column->unit),
                                    wanted.unit, &table->scales[i], error),
                      place, error);
}

/* Gives a column of items, whose lists if any are like those of all others. */
static sg_status_t check_shapes(const table_t *table, uint32_t count,
                                const parquet_column_t **model,
                                sg_error_t *error)
{
    const size_t bytes = (parquet_rows(table->file) + 1) * sizeof(uint64_t);
    for (uint32_t i = 1; i < count; i++) {
        const parquet_column_t *column = &table->columns[i];
        *model = *model || !column->name ? *model : column;
        if (column->name &&
            (column->offsets && (*model)->offsets
                 ? memcmp(column->offsets, (*model)->offsets, bytes) != 0
                 : column->offsets != (*model)->offsets)) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found columns %s and %s unlike in shape, expected "
                           "single values in both, or lists of equal lengths",
                           (*model)->name, column->name);
        }
    }
    if (!*model || table->columns->offsets) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "expected columns of values, and one event in each row");
    }
    return SG_OK;
}

static int by_event(const void *left, const void *right)
{
    const span_t *a = left, *b = right;
    return a->event != b->event ? (a->event > b->event) - (a->event < b->event)
                                : (a->begin > b->begin) - (a->begin < b->begin);
}

static sg_status_t list_spans(table_t *table, const uint64_t *offsets,
                              sg_error_t *error)
{
    table->has_lists = offsets;
    span_t *last = NULL;
    for (uint64_t row = 0; row < parquet_rows(table->file); row++) {
        span_t span = {offsets ? row : 0, offsets ? offsets[row] : row,
                       offsets ? offsets[row + 1] : row + 1};
        if (table->columns->name) {
            SG_TRY(at_number(table_whole(table, 0, row, &span.event, error),
                             "row", row, error));
        }
        if (last && last->event == span.event) {
            last->end = span.end;
            continue;
        }
        SG_TRY(sg_buffer_add(&table->spans, &span, sizeof span, error));
        last = SG_BUFFER_ITEMS(table->spans, span_t) +
               SG_BUFFER_COUNT(table->spans, span_t) - 1;
    }
    if (last) {
        qsort(table->spans.data, SG_BUFFER_COUNT(table->spans, span_t),
              sizeof(span_t), by_event);
    }
    return SG_OK;
}

static sg_status_t read_all(table_t *table, const wanted_t *wanted,
                            uint32_t count, sg_error_t *error)
{
    const parquet_column_t *model = NULL;
    SG_TRY(parquet_open(table->path, &table->file, error));
    for (uint32_t i = 0; i < count; i++) {
        SG_TRY(read_column(table, i, wanted[i], error));
    }
    SG_TRY(check_shapes(table, count, &model, error));
    return list_spans(table, model->offsets, error);
}

sg_status_t table_read(table_t *table, const char *path, const wanted_t *wanted,
                       uint32_t count, sg_error_t *error)
{
    table->path = path;
    return sg_in_file(read_all(table, wanted, count, error), path, error);
}

void table_free(table_t *table)
{
    parquet_close(table->file);
    free(table->spans.data);
}

double table_number(const table_t *table, uint32_t column, uint64_t item)
{
    const void *values = table->columns[column].values;
    switch (table->columns[column].type) {
#define CASE(type, c_type)                                                     \
    case SG_FIELD_##type:                                                      \
        return (double)((const c_type *)values)[item]
        CASE(U8, uint8_t);
        CASE(U16, uint16_t);
        CASE(U32, uint32_t);
        CASE(U64, uint64_t);
        CASE(I8, int8_t);
        CASE(I16, int16_t);
        CASE(I32, int32_t);
        CASE(I64, int64_t);
        CASE(F32, float);
    default:
        return ((const double *)values)[item];
    }
}

sg_status_t table_whole(const table_t *table, uint32_t column, uint64_t item,
                        uint64_t *value, sg_error_t *error)
{
    const parquet_column_t *c = &table->columns[column];
    const double number = c->name ? table_number(table, column, item) : 0;
    const bool is_wide = c->type == SG_FIELD_U64 || c->type == SG_FIELD_I64;
    /* A real beyond this may have lost digits. */
    const double exact = c->type == SG_FIELD_F32 ? 0x1p24 : 0x1p53;
    if (!(number >= 0 &&
          (is_wide || (number < exact && number == sg_floor(number))))) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "found %s %.17g, expected an exact whole number from 0 on", c->name,
            number);
    }
    *value = is_wide ? ((const uint64_t *)c->values)[item] : (uint64_t)number;
    return SG_OK;
}

sg_status_t table_reals(const table_t *table, uint32_t first_column,
                        uint32_t n_columns, uint64_t item, float *values,
                        sg_error_t *error)
{
    for (uint32_t i = first_column; i < first_column + n_columns; i++) {
        const char *name = table->columns[i].name;
        const double value =
            name ? sg_scaled(table_number(table, i, item), table->scales[i])
                 : 0;
        if (!(sg_abs(value) < 1e30)) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found %s %g, expected a finite number", name,
                           value);
        }
        *values++ = (float)value;
    }
    return SG_OK;
}

sg_status_t table_visit(const table_t *table, uint64_t event, item_fn *fn,
                        void *data, sg_error_t *error)
{
    const span_t *spans = SG_BUFFER_ITEMS(table->spans, span_t);
    const size_t count = SG_BUFFER_COUNT(table->spans, span_t);
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (spans[middle].event < event) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    for (uint64_t seen = 0; low < count && spans[low].event == event; low++) {
        for (uint64_t item = spans[low].begin; item < spans[low].end; item++) {
            const uint64_t place = table->has_lists ? seen++ : item;
            SG_TRY(sg_in_file(at_number(fn(data, item, place, error),
                                        table->has_lists ? "item" : "row",
                                        place, error),
                              table->path, error));
        }
    }
    return SG_OK;
}
