#include "sheet.h"

#include <sagitta/text/number.h>

#include <math.h>
#include <strings.h>

#define MAX_COLUMNS 1024u

static uint64_t hash(const char *text)
{
    uint64_t sum = 0xcbf29ce484222325u; /* FNV-1a */
    for (; *text; text++) {
        sum = (sum ^ (unsigned char)*text) * 0x100000001b3u;
    }
    return sum;
}

static cell_t to_cell(const char *text, bool *fractional)
{
    sg_decimal_t decimal;
    const char *const end =
        sg_scan_decimal(text, strchr(text, ',') ? ',' : '.', &decimal);
    if (!end || *end) {
        return (cell_t){(double)NAN, hash(text)};
    }
    cell_t cell = {.number = sg_decimal_to_f64(&decimal)};
    if (!decimal.has_point && end == decimal.end && decimal.n_digits <= 20) {
        cell.identity = decimal.negative ? 0 - decimal.digits : decimal.digits;
    } else if (fabs(cell.number) < 0x1p53 &&
               cell.number == floor(cell.number)) {
        cell.identity = (uint64_t)(int64_t)cell.number;
    } else {
        memcpy(&cell.identity, &cell.number, sizeof cell.identity);
        *fractional = true;
    }
    return cell;
}

static sg_status_t add_row(void *data, const sg_csv_row_t *row,
                           sg_error_t *error)
{
    sheet_t *const sheet = data;
    for (uint32_t i = 0; i < sheet->n_columns; i++) {
        const cell_t cell = to_cell(row->values[i].text, &sheet->fractional[i]);
        SG_TRY(sg_buffer_add(&sheet->cells, &cell, sizeof cell, error));
    }
    sheet->n_rows++;
    return sg_buffer_add(&sheet->lines, &row->line, sizeof row->line, error);
}

sg_status_t sheet_read(sg_heap_t *heap, const char *path, sheet_t *sheet,
                       sg_error_t *error)
{
    sheet->path = path;
    SG_TRY(sg_csv_names(path, &sheet->names, error));
    for (size_t i = 0; i < sheet->names.bytes; i++) {
        sheet->n_columns += sheet->names.data[i] == 0;
    }
    if (sheet->n_columns < 1 || sheet->n_columns > MAX_COLUMNS) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "%s: found %u named columns, expected 1 to %u", path,
                       sheet->n_columns, MAX_COLUMNS);
    }
    SG_NEW(heap, sheet->columns, sheet->n_columns);
    SG_NEW(heap, sheet->fractional, sheet->n_columns);
    const char *name = sheet->names.data;
    for (uint32_t i = 0; i < sheet->n_columns; i++, name += strlen(name) + 1) {
        sheet->columns[i] =
            (sg_csv_column_t){.name = name, .type = SG_CSV_TEXT};
    }
    return sg_csv_read(path, sheet->columns, sheet->n_columns, add_row, sheet,
                       error);
}

void sheet_free(sheet_t *sheet)
{
    free(sheet->names.data);
    free(sheet->cells.data);
    free(sheet->lines.data);
}

uint32_t sheet_column(const sheet_t *sheet, const char *name)
{
    for (uint32_t i = 0; i < sheet->n_columns; i++) {
        if (strcasecmp(sheet->columns[i].name, name) == 0) {
            return i;
        }
    }
    return SG_NONE;
}
