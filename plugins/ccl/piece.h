/* A piece: whole modules of one event, which one group works on.
 *
 * The phases are compiled twice: for shared memory and for device memory. The
 * file that includes them first defines `cell_t`, which numbers a piece's
 * cells. */
#ifndef CCL_PIECE_H
#define CCL_PIECE_H

#include "ccl.h"
#include "lanes.h"

/* The arrays have an entry per cell. Later phases reuse some of them. */
typedef struct {
    const ccl_args_t *args;
    uint32_t event;
    uint32_t first_row;    /* the event's, in the batch's cells */
    uint32_t first_module; /* the event's, in the batch's modules */
    uint32_t first_place;
    uint32_t n_cells;

    uint32_t *key; /* may be read CCL_KEY_MARGIN entries before its start */
    uint32_t *row; /* in the caller's event */
    union {
        uint32_t *charge; /* the bits of a float */
        uint32_t *list;   /* bucket after bucket */
    };
    union {
        uint32_t *parent;
        uint32_t *start; /* by bucket: where it lies in the list */
    };
    union {
        cell_t *module_start; /* the first cell of the cell's module */
        cell_t *roots;        /* by cluster: its first cell */
    };
    union {
        cell_t *pending; /* cells that may join two trees */
        cell_t *bucket;  /* once labelled, the root of the cell's cluster */
    };
    union {
        cell_t *next; /* in the cell's cluster; 0 after the last */
        cell_t *size; /* by bucket */
    };
} piece_t;

/* Piece `k` of a tile, as yet without its arrays. */
SG_FN piece_t make_piece(const ccl_args_t *a, uint32_t tile, uint32_t k)
{
    piece_t p;
    p.args = a;
    p.event = a->tiles[tile].event;
    p.first_row = a->tiles[tile].first_row;
    p.first_module = a->tiles[tile].first_module;
    p.first_place = a->tiles[tile].cuts[k];
    p.n_cells = a->tiles[tile].cuts[k + 1] - p.first_place;
    return p;
}

/* Counted from the start of the batch. */
SG_FN uint32_t module_of(const piece_t *p, uint32_t row)
{
    return p->first_module + p->args->cells.module[p->first_row + row];
}

#endif
