/* Reads the table, and finds each event's rows. */
#include "table.h"

#include <sagitta/text/rows.h>

#define COLUMN "column|col|channel0"
#define ROW "row|channel1"

enum { EVENT, RUN, PLANE, MODULE, ID, OWN, CHARGE = OWN + 2, N_COLUMNS };
static const sg_csv_column_t common_columns[OWN] = {
    {EVENT_COLUMN, SG_CSV_U64, false, NULL},
    {"run|run_id|run_number", SG_CSV_U64, true, NULL},
    {"plane", SG_CSV_U32, false, NULL},
    {"geometry_id", SG_CSV_U64, true, NULL},
    {"hit_id", SG_CSV_U64, true, NULL}};
static const sg_csv_column_t pixel_columns[] = {
    {COLUMN, SG_CSV_U32, true, NULL},
    {ROW, SG_CSV_U32, true, NULL},
    {"charge|value|tot", SG_CSV_F32, true, SG_UNIT_ANY}};
static const sg_csv_column_t point_columns[] = {{"x", SG_CSV_F32, false, "mm"},
                                                {"y", SG_CSV_F32, false, "mm"},
                                                {"z", SG_CSV_F32, false, "mm"}};

static sg_status_t add_pixel(table_t *table, uint32_t plane,
                             const sg_csv_row_t *row, sg_error_t *error)
{
    const sg_csv_value_t *v = row->values;
    for (int i = 0; i < 2; i++) {
        if (v[OWN + i].u64 >= SG_MAX_CHANNELS) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found %s %" PRIu64 ", expected less than %u",
                           i ? "row" : "column", v[OWN + i].u64,
                           SG_MAX_CHANNELS);
        }
    }
    const pixel_t pixel = {plane,
                           {(uint16_t)v[OWN].u64, (uint16_t)v[OWN + 1].u64}};
    SG_TRY(sg_buffer_add(&table->rows, &pixel, sizeof pixel, error));
    return charges_add(table, plane, row->present[CHARGE] ? v[CHARGE].f32 : 1,
                       error);
}

static sg_status_t stretch(table_t *table, sg_event_id_t id, uint32_t line,
                           sg_error_t *error)
{
    const size_t count = SG_BUFFER_COUNT(table->stretches, stretch_t);
    stretch_t *last =
        count ? SG_BUFFER_ITEMS(table->stretches, stretch_t) + count - 1 : NULL;
    if (last && last->id.event == id.event && last->id.run == id.run &&
        last->line + last->count == line) {
        last->count++;
        return SG_OK;
    }
    const stretch_t next = {id, table->n_rows, 1, line};
    return sg_buffer_add(&table->stretches, &next, sizeof next, error);
}

static sg_status_t add_row(void *data, const sg_csv_row_t *row,
                           sg_error_t *error)
{
    table_t *table = data;
    const sg_csv_value_t *v = row->values;
    const uint32_t plane = row->present[MODULE] ? sg_layer_of(v[MODULE].u64)
                                                : (uint32_t)v[PLANE].u64;
    if (plane >= N_PLANES) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found plane %u, expected at most %u", plane,
                       SG_MAX_LAYER);
    }
    if (row->present[MODULE]) {
        SG_TRY(sg_buffer_add(&table->geometry_ids, &v[MODULE].u64,
                             sizeof(uint64_t), error));
    }
    if (row->present[ID]) {
        SG_TRY(sg_buffer_add(&table->hit_ids, &v[ID].u64, sizeof(uint64_t),
                             error));
    }
    if (table->is_pixels) {
        SG_TRY(add_pixel(table, plane, row, error));
    } else {
        const point_t point = {plane,
                               {v[OWN].f32, v[OWN + 1].f32, v[OWN + 2].f32}};
        SG_TRY(sg_buffer_add(&table->rows, &point, sizeof point, error));
    }
    SG_TRY(stretch(table, (sg_event_id_t){v[RUN].u64, v[EVENT].u64},
                   (uint32_t)row->line, error));
    table->n_rows++;
    return SG_OK;
}

static int by_event(const void *left, const void *right)
{
    const stretch_t *a = left, *b = right;
    return a->id.run != b->id.run       ? SG_ORDER(a->id.run, b->id.run)
           : a->id.event != b->id.event ? SG_ORDER(a->id.event, b->id.event)
                                        : SG_ORDER(a->first, b->first);
}

static sg_status_t find_events(table_t *table, sg_error_t *error)
{
    sg_sort_rows(&table->stretches, sizeof(stretch_t), by_event);
    const stretch_t *all = SG_BUFFER_ITEMS(table->stretches, stretch_t);
    const uint32_t count = (uint32_t)SG_BUFFER_COUNT(table->stretches, *all);
    for (uint32_t i = 0; i <= count; i++) {
        if (i == 0 || i == count ||
            memcmp(&all[i].id, &all[i - 1].id, sizeof all->id) != 0) {
            SG_TRY(sg_buffer_add(&table->starts, &i, sizeof i, error));
        }
    }
    return SG_OK;
}

static sg_status_t choose_kind(table_t *table, uint32_t from, sg_error_t *error)
{
    const char *path = table->path;
    SG_TRY(sg_csv_read(path, common_columns, 1, NULL, NULL, error));
    const bool column = table->has_channel[0] = sg_csv_has(path, COLUMN);
    const bool row = table->has_channel[1] = sg_csv_has(path, ROW);
    const bool points = sg_csv_has(path, "x") || sg_csv_has(path, "y");
    table->is_pixels =
        from == FROM_AUTO ? (column && row) || !points : from == FROM_CELLS;
    if (from == FROM_MEASUREMENTS) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "from: found measurements, expected cells, hits or auto "
                       "for the table %s",
                       path);
    }
    return table->is_pixels && !column && !row
               ? SG_FAIL(error, SG_ERROR_INPUT,
                         "%s: found no column 'column' or 'row', expected "
                         "those for pixels, or 'x', 'y' and 'z' for hits",
                         path)
               : SG_OK;
}

sg_status_t table_read(table_t *table, const char *path, uint32_t from,
                       sg_error_t *error)
{
    table->path = path;
    SG_TRY(choose_kind(table, from, error));
    sg_csv_column_t columns[N_COLUMNS];
    memcpy(columns, common_columns, sizeof common_columns);
    memcpy(columns + OWN, table->is_pixels ? pixel_columns : point_columns,
           sizeof pixel_columns);
    columns[PLANE].optional = sg_csv_has(path, columns[MODULE].name);
    SG_TRY(sg_csv_read(path, columns, N_COLUMNS, add_row, table, error));
    return find_events(table, error);
}

void table_free(table_t *table)
{
    free(table->rows.data);
    free(table->charges.data);
    free(table->geometry_ids.data);
    free(table->hit_ids.data);
    free(table->stretches.data);
    free(table->starts.data);
}
