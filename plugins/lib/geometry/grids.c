/* Lays a grid over a zone, and lists in each cell what reaches into it. */
#include "builder.h"
#include <stdlib.h>

/* A surface this near to a zone, in mm, is listed in it. */
#define NEAR 0.1

enum { FEW_ITEMS = 2, CELLS_PER_ITEM = 128, MAX_BINS = 2048 };

/* Marks are sorted as numbers: the cell in the high half, then the surface. */
typedef uint64_t mark_t;

typedef struct {
    builder_t *builder;
    sg_zone_t *zone;
    array_t sizes, marks;
} grid_t;

static const patch_t *patch_in_zone(const grid_t *grid, const item_t *item,
                                    size_t index)
{
    const patch_t *patch =
        &ROWS(grid->builder->patches, patch_t)[item->first_patch + index];
    return tubes_touch(patch->tube, grid->zone->tube, NEAR) ? patch : NULL;
}

/* The median over the zone's items of a patch's height or column width. */
static sg_status_t typical_size(grid_t *grid, bool of_column, double *size)
{
    const bool in_r = grid->zone->rows_in_r;
    grid->sizes.count = 0;
    for (size_t i = 0; i < grid->builder->items.count; i++) {
        const item_t *item = &ROWS(grid->builder->items, item_t)[i];
        const patch_t *patch = NULL;
        for (size_t j = 0; !patch && j < item->n_patches &&
                           tubes_touch(item->tube, grid->zone->tube, NEAR);
             j++) {
            patch = patch_in_zone(grid, item, j);
        }
        if (patch) {
            const double value = of_column ? patch->column_width
                                           : tube_high(patch->tube, in_r) -
                                                 tube_low(patch->tube, in_r);
            SG_TRY(APPEND(grid->builder, grid->sizes, value));
        }
    }
    if (grid->sizes.count) {
        qsort(grid->sizes.rows, grid->sizes.count, sizeof(double),
              geometry_compare);
        *size = ROWS(grid->sizes, double)[grid->sizes.count / 2] + SG_TINY;
    }
    return SG_OK;
}

static sg_status_t choose_axes(grid_t *grid)
{
    sg_zone_t *zone = grid->zone;
    const sg_tube_t tube = zone->tube;
    zone->rows_in_r = tube.r_max - tube.r_min > tube.z_max - tube.z_min;
    zone->row_min = tube_low(tube, zone->rows_in_r);
    const double length = tube_high(tube, zone->rows_in_r) - zone->row_min;
    double height = 1, width = 1;
    SG_TRY(typical_size(grid, false, &height));
    SG_TRY(typical_size(grid, true, &width));
    const double n_items = (double)grid->sizes.count;
    zone->n_rows = grid->sizes.count > 0;
    zone->n_columns = 1;
    if (n_items > FEW_ITEMS) {
        const double rows =
            sg_clamp(length / (1.5 * height), 1, sg_min(n_items, MAX_BINS));
        const double most = sg_min(CELLS_PER_ITEM * n_items / rows, MAX_BINS);
        zone->n_rows = (uint32_t)rows;
        zone->n_columns = (uint32_t)sg_clamp(4 / width, 1, most);
    }
    zone->row_scale = zone->n_rows / length;
    zone->last_row = (double)zone->n_rows - 1;
    zone->column_scale = zone->n_columns / 4.0;
    return SG_OK;
}

static uint32_t row_of(const sg_zone_t *zone, double value)
{
    return (uint32_t)sg_clamp((value - zone->row_min) * zone->row_scale, 0,
                              zone->last_row);
}

static mark_t mark_of(const sg_zone_t *zone, uint32_t row, uint32_t column,
                      uint32_t surface)
{
    return (mark_t)(row * zone->n_columns + column % zone->n_columns) << 32 |
           surface;
}

static sg_status_t mark_patch(grid_t *grid, const patch_t *patch,
                              uint32_t surface)
{
    const sg_zone_t *zone = grid->zone;
    const uint32_t first = (uint32_t)(patch->turn_min * zone->column_scale);
    const uint32_t last = (uint32_t)(patch->turn_max * zone->column_scale);
    const uint32_t top = row_of(zone, tube_high(patch->tube, zone->rows_in_r));
    for (uint32_t row = row_of(zone, tube_low(patch->tube, zone->rows_in_r));
         row <= top; row++) {
        for (uint32_t column = first; column <= last; column++) {
            const mark_t mark = mark_of(zone, row, column, surface);
            SG_TRY(APPEND(grid->builder, grid->marks, mark));
        }
    }
    return SG_OK;
}

static int compare_marks(const void *a, const void *b)
{
    const mark_t first = *(const mark_t *)a, second = *(const mark_t *)b;
    return (first > second) - (first < second);
}

/* Sorts the marks from `first` on, and drops repeats among them. */
static void sort_marks(grid_t *grid, size_t first)
{
    mark_t *marks = grid->marks.rows;
    size_t kept = first;
    if (grid->marks.count > first) {
        qsort(marks + first, grid->marks.count - first, sizeof(mark_t),
              compare_marks);
    }
    for (size_t i = first; i < grid->marks.count; i++) {
        if (kept == first || marks[i] != marks[kept - 1]) {
            marks[kept++] = marks[i];
        }
    }
    grid->marks.count = kept;
}

/* Sets SG_ENTRY_LEFT and SG_ENTRY_BELOW on one surface's sorted marks. */
static void mark_neighbours(const sg_zone_t *zone, mark_t *marks, size_t count)
{
    const mark_t flags = SG_ENTRY_LEFT | SG_ENTRY_BELOW;
    for (size_t i = count; i-- > 0;) {
        const uint32_t cell = (uint32_t)(marks[i] >> 32);
        const uint32_t row = cell / zone->n_columns;
        const uint32_t column = cell % zone->n_columns;
        const uint32_t surface = (uint32_t)marks[i];
        const mark_t left =
            mark_of(zone, row, column + zone->n_columns - 1, surface);
        const mark_t below = mark_of(zone, row - 1, column, surface);
        /* Only column 0 has its left neighbour among the later marks. */
        bool has_left = i > 0 && marks[i - 1] == left;
        for (size_t j = i;
             column == 0 && j < count && marks[j] >> 32 <= left >> 32; j++) {
            has_left = (marks[j] & ~flags) == left;
        }
        const bool has_below =
            row > 0 && bsearch(&below, marks, i, sizeof(mark_t), compare_marks);
        marks[i] |=
            (has_left ? SG_ENTRY_LEFT : 0) | (has_below ? SG_ENTRY_BELOW : 0);
    }
}

static sg_status_t mark_item(grid_t *grid, const item_t *item)
{
    const size_t first = grid->marks.count;
    for (size_t i = 0; i < item->n_patches; i++) {
        const patch_t *patch = patch_in_zone(grid, item, i);
        if (patch) {
            SG_TRY(mark_patch(grid, patch, item->surface));
        }
    }
    sort_marks(grid, first);
    if (grid->marks.count > first) {
        mark_neighbours(grid->zone, ROWS(grid->marks, mark_t) + first,
                        grid->marks.count - first);
    }
    return SG_OK;
}

/* Appends one row's cells, whose marks start at `*next`. */
static sg_status_t write_row(grid_t *grid, uint32_t row, size_t *next)
{
    builder_t *builder = grid->builder;
    const mark_t *marks = grid->marks.rows;
    const uint32_t n_columns = grid->zone->n_columns;
    for (uint32_t cell = row * n_columns; cell < (row + 1) * n_columns;
         cell++) {
        const uint32_t start = (uint32_t)builder->entries.count;
        SG_TRY(APPEND(builder, builder->cells, start));
        for (; *next < grid->marks.count && marks[*next] >> 32 == cell;
             ++*next) {
            const uint32_t entry = (uint32_t)marks[*next];
            SG_TRY(APPEND(builder, builder->entries, entry));
        }
    }
    return SG_OK;
}

static sg_status_t fill(grid_t *grid)
{
    builder_t *builder = grid->builder;
    SG_TRY(choose_axes(grid));
    for (size_t i = 0; i < builder->items.count; i++) {
        const item_t *item = &ROWS(builder->items, item_t)[i];
        if (tubes_touch(item->tube, grid->zone->tube, NEAR)) {
            SG_TRY(mark_item(grid, item));
        }
    }
    sort_marks(grid, 0);
    grid->zone->first_cell = (uint32_t)builder->cells.count;
    size_t next = 0;
    for (uint32_t row = 0; row < grid->zone->n_rows; row++) {
        size_t again = next;
        SG_TRY(write_row(grid, row, &again));
        SG_TRY(write_row(grid, row, &next));
    }
    const uint32_t end = (uint32_t)builder->entries.count;
    return APPEND(builder, builder->cells, end);
}

sg_status_t geometry_add_grid(builder_t *builder, sg_zone_t *zone)
{
    grid_t grid = {.builder = builder, .zone = zone};
    const sg_status_t status = fill(&grid);
    free(grid.sizes.rows);
    free(grid.marks.rows);
    return status;
}
