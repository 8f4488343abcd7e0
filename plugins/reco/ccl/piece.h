/* A piece: whole modules of one event, which one group works on.
 *
 * The phases are compiled twice: for shared memory and for device memory. The
 * file that includes them first defines LANES, and `cell_t`, which numbers a
 * piece's cells. */
#ifndef CCL_PIECE_H
#define CCL_PIECE_H

#include "ccl.h"
#include "lanes.h"

/* In shared memory. All start as 0. */
typedef struct __attribute__((aligned(16))) {
    uint32_t trees[SG_WARPS(LANES)]; /* with their roots in each warp's share */
    uint32_t rows[SG_WARPS(LANES)];  /* of each warp's clusters */
    uint32_t n_bridges;
    uint32_t in_events, in_pieces; /* measurements before the piece's */
    uint32_t first_staged;
} counters_t;

/* The arrays have an entry per cell. Later phases reuse some of them. */
typedef struct {
    const ccl_args_t *args;
    counters_t *counters;
    struct giants *giants; /* NULL if the piece is too small for any */
    uint32_t index;        /* of the piece, in the batch */
    ccl_owner_t owner;
    uint32_t first_place, n_cells;

    union {
        uint32_t *key; /* may be read CCL_KEY_MARGIN entries before its start */
        uint32_t *number; /* by root: the cluster's measurement */
    };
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
        cell_t *bridge_from; /* pairs of cells whose trees are to be joined */
        cell_t *bucket;      /* once labelled, the root of the cell's cluster */
    };
    union {
        cell_t *bridge_to;
        cell_t *next; /* in the cell's cluster; 0 after the last */
        cell_t *size; /* by bucket */
    };
} piece_t;

/* As yet without its arrays. */
SG_FN piece_t make_piece(const ccl_args_t *a, counters_t *counters,
                         uint32_t index)
{
    piece_t p;
    p.args = a;
    p.counters = counters;
    p.giants = NULL;
    p.index = index;
    const ccl_piece_t piece = a->pieces[index];
    p.owner = piece.owner;
    p.first_place = piece.begin;
    p.n_cells = piece.end - piece.begin;
    return p;
}

/* Counted from the start of the batch. */
SG_FN uint32_t module_of(const piece_t *p, uint32_t row)
{
    return p->owner.first_module +
           p->args->cells.module[p->owner.first_row + row];
}

#endif
