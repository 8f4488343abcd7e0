/* An event's pixels, as cells in the order that clusters fastest. */
#include "sensors.h"

#include <sagitta/text/file.h>

enum { FEW = 128 }; /* need no allocation, and no general sort */

typedef struct {
    uint64_t module;
    uint32_t channels; /* channel1 above channel0 */
    uint32_t row;
} cell_t;

static sg_status_t refuse_channel(const reading_t *reading,
                                  const pixel_t *pixel, const cell_t *cell,
                                  int axis, uint32_t bins, sg_error_t *error)
{
    const char *name = axis ? "row" : "column";
    sg_id_name_t place = sg_id_name(cell->module);
    const bool by_id = reading->table->geometry_ids.bytes;
    if (!by_id) {
        (void)sprintf(place.text, "%u", pixel->plane);
    }
    const uint32_t found = cell->channels >> 16 * axis & 0xffff;
    return found >= bins
               ? SG_FAIL(error, SG_ERROR_INPUT,
                         "found %s %u on %s %s, expected 0 to %u; are they "
                         "counted from 0, and columns and rows not swapped?",
                         name, found, by_id ? "module" : "plane", place.text,
                         bins - 1)
               : SG_FAIL(error, SG_ERROR_INPUT,
                         "found no column '%s', expected it for %s %s, which "
                         "has %u %ss",
                         name, by_id ? "module" : "plane", place.text, bins,
                         name);
}

static sg_status_t make_cell(reading_t *reading, uint32_t row, cell_t *cell,
                             sg_error_t *error)
{
    const table_t *table = reading->table;
    const pixel_t *pixel = SG_BUFFER_ITEMS(table->rows, pixel_t) + row;
    uint32_t index;
    SG_TRY(sensor_of(reading, row, pixel->plane, &index, error));
    const sg_sensor_t *sensor =
        &sg_sensors(reading->event.cells.detector)[index];
    if (!table->geometry_ids.bytes &&
        reading->sensors->next[index] != SG_NONE) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found plane %u, which has several sensors; expected a "
                       "column 'geometry_id'",
                       pixel->plane);
    }
    /* A table with one of the two columns numbers strips, however they run. */
    const int given = !table->has_channel[0];
    const int turn =
        !table->has_channel[!given] && sensor->axes[given].bins == 1;
    *cell = (cell_t){
        reading->event.cells.detector->has_patterns && table->geometry_ids.bytes
            ? SG_BUFFER_ITEMS(table->geometry_ids, uint64_t)[row]
            : sensor->key,
        (uint32_t)pixel->channels[!turn] << 16 | pixel->channels[turn], row};
    for (int axis = 0; axis < 2; axis++) {
        const uint32_t bins = sensor->axes[axis].bins;
        if (pixel->channels[axis ^ turn] >= bins ||
            (bins > 1 && !table->has_channel[axis ^ turn])) {
            return refuse_channel(reading, pixel, cell, axis, bins, error);
        }
    }
    return SG_OK;
}

static int by_place(const void *left, const void *right)
{
    const cell_t *a = left, *b = right;
    return a->module != b->module       ? SG_ORDER(a->module, b->module)
           : a->channels != b->channels ? SG_ORDER(a->channels, b->channels)
                                        : SG_ORDER(a->row, b->row);
}

static void sort(cell_t *cells, uint32_t count)
{
    if (count > FEW) {
        qsort(cells, count, sizeof *cells, by_place);
        return;
    }
    for (uint32_t i = 1; i < count; i++) {
        const cell_t cell = cells[i];
        uint32_t k = i;
        for (; k && by_place(&cells[k - 1], &cell) > 0; k--) {
            cells[k] = cells[k - 1];
        }
        cells[k] = cell;
    }
}

/* Repeats add up, which would pull a cluster that has no charges. */
static uint32_t drop_repeats(const table_t *table, cell_t *cells,
                             uint32_t count, uint32_t *n_modules)
{
    const pixel_t *pixels = SG_BUFFER_ITEMS(table->rows, pixel_t);
    uint32_t kept = 0;
    for (const cell_t *cell = cells; cell < cells + count; cell++) {
        const bool is_new = !kept || cell->module != cells[kept - 1].module;
        *n_modules += is_new;
        if (is_new || cell->channels != cells[kept - 1].channels ||
            !table->codes[pixels[cell->row].plane].is_binary) {
            cells[kept++] = *cell;
        }
    }
    return kept;
}

static sg_status_t fill(const table_t *table, cell_t *cells, uint32_t count,
                        sg_batch_t *batch, sg_error_t *error)
{
    uint32_t n_modules = 0;
    sort(cells, count);
    count = drop_repeats(table, cells, count, &n_modules);
    SG_TRY(batch->host->resize(batch, CELLS, "rows", count, error));
    SG_TRY(batch->host->resize(batch, CELLS, "modules", n_modules, error));
    SG_TRY(batch->host->resize(batch, CELL_HITS, "rows", count, error));
    const sg_cells_t out = sg_cells_view(batch->tables[CELLS]);
    for (uint32_t i = 0, module = 0; out.module && i < count; i++) {
        module += i && cells[i].module != cells[i - 1].module;
        out.geometry_id[module] = cells[i].module;
        out.module[i] = module;
        out.channel0[i] = (uint16_t)cells[i].channels;
        out.channel1[i] = (uint16_t)(cells[i].channels >> 16);
        out.value[i] = table_weight(table, cells[i].row);
    }
    uint64_t *ids = sg_hit_ids_view(batch->tables[CELL_HITS]).hit_id;
    for (uint32_t i = 0; ids && i < count; i++) {
        ids[i] = table->hit_ids.bytes
                     ? SG_BUFFER_ITEMS(table->hit_ids, uint64_t)[cells[i].row]
                     : SG_NO_HIT;
    }
    return SG_OK;
}

static sg_status_t make_cells(reading_t *reading, cell_t *cells,
                              uint32_t *count, sg_error_t *error)
{
    for (const stretch_t *s = reading->first; s < reading->end; s++) {
        for (uint32_t i = 0; i < s->count; i++) {
            SG_TRY(sg_in_line(
                make_cell(reading, s->first + i, &cells[(*count)++], error),
                reading->table->path, s->line + i, error));
        }
    }
    return SG_OK;
}

sg_status_t pixels_deliver(reading_t *reading, sg_error_t *error)
{
    uint32_t count = 0;
    for (const stretch_t *s = reading->first; s < reading->end; s++) {
        count += s->count;
    }
    cell_t few[FEW];
    cell_t *const many = count > FEW ? malloc(count * sizeof *many) : NULL;
    cell_t *const cells = count > FEW ? many : few;
    SG_GOT(cells);
    count = 0;
    sg_status_t status = make_cells(reading, cells, &count, error);
    if (status == SG_OK) {
        status =
            fill(reading->table, cells, count, reading->event.batch, error);
    }
    free(many);
    return status;
}
