/* Lists the hits that no track has taken, and measures their density. */
#include "shapes.h"

#define SAMPLE 24.0f /* hits that a density should rest on */
#define CROWD 25.0f  /* hits per cell, which is 50 times their mean */
#define SIDE 3       /* columns to each side of a hit that it is taken over */
#define NEIGHBOURS 6 /* to each side in its row, which show a jet or noise */

SG_FN void open_pass(sg_ctx_t ctx, const finding_t *a, uint32_t event)
{
    (void)ctx;
    const uint32_t *offsets = a->input.rows.offsets + event;
    tally_of(a, event)->n_free_hits =
        a->free_before[offsets[1]] - a->free_before[offsets[0]];
    if (takes_part(a, event)) {
        load_t *load = &a->loads[a->pass_index];
        sg_atomic_max(&load->n_gates, SG_NONE);
        sg_atomic_max(&load->n_cells, a->n_cells + 1);
        const uint32_t n_points = a->free_before[SG_CAPACITY(a->input.rows)];
        sg_atomic_max(&load->n_points, n_points);
        sg_atomic_max(&load->n_tiles,
                      sg_pieces(n_points, POOL_LANES * a->n_slices));
    }
    if (event == 0) {
        memset(a->queues, 0, sizeof *a->queues);
    }
}
SG_ITEM_KERNEL(open_pass, finding_t, 64, 1)

/* For a cell, and for the hit of the same number. */
SG_FN void list_free(sg_ctx_t ctx, const finding_t *a, uint32_t i)
{
    (void)ctx;
    a->first_points[i] = a->free_before[a->first_hits[i]];
    if (i < SG_CAPACITY(a->input.rows) && a->is_free[i]) {
        a->points[a->free_before[i]] = a->all_points[i];
    }
}
SG_ITEM_KERNEL(list_free, finding_t, 256, 4)

/* Free hits per cell, in a box around one. */
SG_FN float per_cell_around(const finding_t *a, const grid_t *grid,
                            uint32_t row, uint32_t column)
{
    const uint32_t *starts = a->first_points + grid->first_cell;
    const uint32_t n_rows = grid->n_rows, n_columns = grid->n_columns;
    const uint32_t first = column > SIDE ? column - SIDE : 0;
    const uint32_t end = sg_min_u32(column + SIDE + 1, n_columns);
    uint32_t count = 0, taken = 0;
    for (uint32_t up = row, down = row; taken < n_rows && (float)count < SAMPLE;
         taken++) {
        const uint32_t at = (taken % 2 ? down : up) * n_columns;
        count += starts[at + end] - starts[at + first];
        up = taken % 2 ? (up + 1 < n_rows ? up + 1 : 0) : up;
        down = taken % 2 ? down : (down ? down : n_rows) - 1;
    }
    return sg_fast_divf((float)count, (float)(taken * (end - first)));
}

SG_FN void weigh_point(sg_ctx_t ctx, const finding_t *a, uint32_t index)
{
    (void)ctx;
    point_t *point = &a->points[index];
    const tag_t tag = a->tags[point->hit];
    const uint32_t event = tag.event;
    for (uint32_t i = 0; i < a->cuts.seeds_per_middle; i++) {
        a->triplets[(uint64_t)index * a->cuts.seeds_per_middle + i] = 0;
    }
    if (!takes_part(a, event)) {
        return;
    }
    const grid_t *grid = grid_of(a, event, tag.layer);
    const bool on_disc = is_disc(a, tag.layer);
    const uint32_t row = row_of(grid, point->phi);
    float per_cell = per_cell_around(a, grid, row,
                                     column_of(grid, along_of(point, on_disc)));

    const uint32_t *starts =
        a->first_points + (grid->first_cell + row * grid->n_columns);
    if (starts[grid->n_columns] - starts[0] > 2 * NEIGHBOURS) {
        const uint32_t first =
            sg_min_u32(sg_max_u32(index, starts[0] + NEIGHBOURS) - NEIGHBOURS,
                       starts[grid->n_columns] - 2 * NEIGHBOURS - 1);
        const float span =
            along_of(&a->points[first + 2 * NEIGHBOURS], on_disc) -
            along_of(&a->points[first], on_disc) +
            sg_bits_float(grid->reach_along);
        per_cell =
            sg_maxf(per_cell,
                    sg_fast_divf(NEIGHBOURS, sg_absf(span) * grid->per_along));
    }
    a->hazes[point->hit].density =
        sg_fast_divf(per_cell * grid->per_phi * grid->per_along, point->r);
    if (a->pass_index == 0 && per_cell > CROWD && !tag.is_noisy) {
        a->tags[point->hit].is_in_crowd = true;
        sg_atomic_or(&a->events[event].has_crowd, 1);
    }
    if (a->pass.cuts_on_shapes && !on_disc && !tag.is_noisy && has_laws(grid)) {
        limit_slope(a, grid, &a->hits[point->hit], point);
    }
}
SG_ITEM_KERNEL(weigh_point, finding_t, 256, 4)
