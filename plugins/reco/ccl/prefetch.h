/* What a CPU fetches ahead, a few lines at a time, while it has other work. */
#ifndef CCL_PREFETCH_H
#define CCL_PREFETCH_H

#include "piece.h"

#define CELLS_PER_LINE 32u /* of a column of channels */

/* The row that lies as far into the next piece as `cell` does into this. */
SG_FN size_t row_ahead(const piece_t *p, size_t cell)
{
    return p->owner.first_row + p->first_place + p->n_cells + cell;
}

/* Where the next piece finds its first module. */
SG_FN void prefetch_module(const piece_t *p)
{
    const sg_cells_const_t *cells = &p->args->cells;
    if (row_ahead(p, 0) < SG_CAPACITY(cells->rows)) {
        sg_prefetch(&cells->module[row_ahead(p, 0)]);
    }
}

/* CELLS_PER_LINE of the next piece's cells. */
SG_FN void prefetch_cells(const piece_t *p, size_t cell)
{
    const sg_cells_const_t *cells = &p->args->cells;
    const size_t row = row_ahead(p, cell);
    if (row + CELLS_PER_LINE <= SG_CAPACITY(cells->rows)) {
        sg_prefetch(&cells->channel0[row]);
        sg_prefetch(&cells->channel1[row]);
        sg_prefetch(&cells->value[row]);
        sg_prefetch(&cells->value[row + CELLS_PER_LINE / 2]);
    }
}

/* As many rows of this piece's lists of cells. */
SG_FN void prefetch_members(const piece_t *p, size_t cell)
{
    const sg_clusters_t *clusters = &p->args->clusters;
    const size_t row = p->owner.first_row + p->first_place + cell;
    if (clusters->cell && cell + CELLS_PER_LINE / 2 < p->n_cells) {
        sg_prefetch(&clusters->measurement[row]);
        sg_prefetch(&clusters->measurement[row + CELLS_PER_LINE / 2]);
        sg_prefetch(&clusters->cell[row]);
        sg_prefetch(&clusters->cell[row + CELLS_PER_LINE / 2]);
    }
}

#define PREFETCH_COLUMN(type, name, unit, help)                                \
    SG_IF_##type((void)0, sg_prefetch(out->name + row));

/* Sixteen measurements, which fill a line of most columns and two of ids. */
SG_FN void prefetch_measurements(const sg_measurements_t *out, size_t row)
{
    SG_MEASUREMENTS(PREFETCH_COLUMN);
    sg_prefetch(out->geometry_id + row + 8);
}

#endif
