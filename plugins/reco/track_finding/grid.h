/* Searching windows of a layer for free hits. */
#ifndef FINDING_GRID_H
#define FINDING_GRID_H

#include "helix.h"

#define EARLY_ROWS 4u
#define LONG_RUN 12 /* points that are worth a bisection */

SG_FN grid_t *grid_of(const finding_t *a, uint32_t event, uint32_t layer)
{
    return &a->grids[event * a->layers.size.n_layers + layer];
}

SG_FN tally_t *tally_of(const finding_t *a, uint32_t event)
{
    return &a->events[event].tallies[a->pass_index];
}

/* Some passes are for events with a crowd, or with few hits left. */
SG_FN bool takes_part(const finding_t *a, uint32_t event)
{
    return tally_of(a, event)->n_free_hits <= a->pass.max_free_hits &&
           (a->pass.kind != SG_PASS_CROWDS || a->events[event].has_crowd);
}

SG_FN void count_up(uint32_t *tally, uint32_t count)
{
    if (count) {
        sg_atomic_add(tally, count);
    }
}

SG_FN bool is_disc(const finding_t *a, uint32_t layer)
{
    return layer >= a->layers.size.n_barrels;
}

SG_FN float along_of(const point_t *point, bool on_disc)
{
    return on_disc ? point->r : point->z;
}

SG_FN uint32_t row_of(const grid_t *grid, float phi)
{
    return sg_bin_of((phi + SG_PI_F) * grid->per_phi, grid->n_rows);
}

SG_FN uint32_t column_of(const grid_t *grid, float along)
{
    return sg_bin_of((along - grid->low) * grid->per_along, grid->n_columns);
}

/* The cells of a window, which also hold points just outside it. */
typedef struct __attribute__((aligned(16))) {
    uint32_t first_cell; /* of its first column, in row 0 */
    uint32_t first_row, n_rows, n_columns;
    uint32_t height; /* rows */
    uint16_t width, on_disc;
    float low, high;
} box_t;

SG_FN box_t no_box(void)
{
    const box_t box = {0, 0, 0, 0, 0, 0, 0, 0, 0};
    return box;
}

SG_FN box_t box_on(const grid_t *grid, bool on_disc, float phi, float half_phi,
                   float low, float high)
{
    const float half = sg_minf(half_phi, SG_PI_F) * grid->per_phi;
    const float middle = (phi + 3 * SG_PI_F) * grid->per_phi;
    const uint32_t first = (uint32_t)sg_maxf(middle - half, 0);
    const uint32_t column = column_of(grid, low), n_rows = grid->n_rows;
    const bool is_met = low <= high && low <= grid->high && high >= grid->low &&
                        half >= 0 && middle > 0;
    const box_t box = {
        grid->first_cell + column,
        sg_min_u32(first >= n_rows ? first - n_rows : first, n_rows - 1),
        n_rows,
        grid->n_columns,
        is_met ? sg_min_u32((uint32_t)(middle + half) - first + 1, n_rows) : 0,
        (uint16_t)(column_of(grid, high) + 1 - column),
        on_disc,
        low,
        high};
    return box;
}

/* Points that follow one another. */
typedef struct {
    uint32_t at, end;
} run_t;

/* Those in the cells of a box's `i`-th row. */
SG_FN run_t whole_run(const finding_t *a, const box_t *box, uint32_t i)
{
    const uint32_t row = box->first_row + i;
    const uint32_t *starts =
        a->first_points +
        (box->first_cell +
         (row < box->n_rows ? row : row - box->n_rows) * box->n_columns);
    const run_t run = {starts[0], starts[box->width]};
    return run;
}

SG_FN uint32_t points_in(const finding_t *a, const box_t *box)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < box->height; i++) {
        const run_t run = whole_run(a, box, i);
        count += run.end - run.at;
    }
    return count;
}

/* Waits once for all of a box's first rows, and not for each in turn. */
SG_FN void prefetch_box(const finding_t *a, const box_t *box)
{
    if (box->height > 1) {
        uint32_t firsts[EARLY_ROWS];
        SG_UNROLL_FULLY
        for (uint32_t i = 0; i < EARLY_ROWS; i++) {
            firsts[i] = whole_run(a, box, sg_min_u32(i, box->height - 1)).at;
        }
        SG_UNROLL_FULLY
        for (uint32_t i = 0; i < EARLY_ROWS; i++) {
            sg_prefetch(&a->points[firsts[i]]);
        }
    }
}

/* The one or two points of a run between which `along` lies. */
SG_FN run_t bisect(const finding_t *a, run_t run, bool on_disc, float along)
{
    while (run.end - run.at > 2) {
        const uint32_t middle = (run.at + run.end) / 2;
        const bool is_beyond = along_of(&a->points[middle], on_disc) > along;
        run.at = is_beyond ? run.at : middle;
        run.end = is_beyond ? middle : run.end;
    }
    return run;
}

SG_FN run_t run_in(const finding_t *a, const box_t *box, uint32_t i)
{
    run_t run = whole_run(a, box, i);
    if (run.end - run.at > LONG_RUN * (uint32_t)box->width) {
        run.at = bisect(a, run, box->on_disc, box->low).at;
        run.end = bisect(a, run, box->on_disc, box->high).end;
    }
    return run;
}

#endif
