/* Searching windows of a layer for free hits. */
#ifndef FINDING_GRID_H
#define FINDING_GRID_H

#include "helix.h"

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

/* A walk through a window's cells, which also passes points just outside it:
 *
 *     for (sweep_t s = sweep(...); more(a, &s); s.at++) ... a->points[s.at] */
typedef struct {
    uint32_t at, end;
    const uint32_t *starts; /* of the first column's cell, in row 0 */
    uint32_t row, rows_left, n_rows, n_columns, width;
    float low, high;
    bool on_disc;
} sweep_t;

SG_FN sweep_t sweep(const finding_t *a, const grid_t *grid, bool on_disc,
                    float phi, float half_phi, float low, float high)
{
    const float half = sg_minf(half_phi, SG_PI_F) * grid->per_phi;
    const float middle = (phi + 3 * SG_PI_F) * grid->per_phi;
    const uint32_t first = (uint32_t)sg_maxf(middle - half, 0);
    const uint32_t column = column_of(grid, low);
    const bool is_met = low <= high && low <= grid->high && high >= grid->low &&
                        half >= 0 && middle > 0;
    sweep_t s;
    s.at = s.end = 0;
    s.starts = a->first_points + (grid->first_cell + column);
    s.n_rows = grid->n_rows;
    s.n_columns = grid->n_columns;
    s.row =
        sg_min_u32(first >= s.n_rows ? first - s.n_rows : first, s.n_rows - 1);
    s.rows_left =
        is_met ? sg_min_u32((uint32_t)(middle + half) - first + 1, s.n_rows)
               : 0;
    s.width = column_of(grid, high) + 1 - column;
    s.low = low;
    s.high = high;
    s.on_disc = on_disc;
    return s;
}

SG_FN uint32_t points_in(sweep_t s)
{
    uint32_t count = 0;
    for (; s.rows_left; s.rows_left--) {
        const uint32_t *starts = s.starts + s.row * s.n_columns;
        count += starts[s.width] - starts[0];
        s.row = s.row + 1 < s.n_rows ? s.row + 1 : 0;
    }
    return count;
}

/* The first of some points of a row that lies beyond `along`. */
SG_FN uint32_t first_beyond(const finding_t *a, const sweep_t *s, float along)
{
    uint32_t low = s->at, high = s->end;
    while (high - low > 2) {
        const uint32_t middle = (low + high) / 2;
        const bool is_beyond = along_of(&a->points[middle], s->on_disc) > along;
        low = is_beyond ? low : middle;
        high = is_beyond ? middle : high;
    }
    return along == s->low ? low : high;
}

/* Passes over the first `skip` points of each row. */
SG_FN bool more_from(const finding_t *a, sweep_t *s, uint32_t skip)
{
    while (s->at >= s->end) {
        if (s->rows_left == 0) {
            return false;
        }
        const uint32_t *starts = s->starts + s->row * s->n_columns;
        s->at = starts[0];
        s->end = starts[s->width];
        s->rows_left--;
        s->row = s->row + 1 < s->n_rows ? s->row + 1 : 0;
        if (s->end - s->at > LONG_RUN * s->width) {
            s->at = first_beyond(a, s, s->low);
            s->end = first_beyond(a, s, s->high);
        }
        s->at += skip;
    }
    return true;
}

SG_FN bool more(const finding_t *a, sweep_t *s)
{
    return more_from(a, s, 0);
}

#endif
