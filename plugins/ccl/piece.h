/* A piece: whole modules of one event, which one group works on. */
#ifndef CCL_PIECE_H
#define CCL_PIECE_H

#include <sagitta/kernel.h>

#include "ccl.h"

/* Whether lanes run side by side. One lane meets the cells in their order, and
 * can skip the phases that restore it. */
#ifndef CONCURRENT
#define CONCURRENT SG_GPU
#endif

/* Keys ascend by channel1, then by channel0. */
#define KEY_ROW 0x10000u

SG_FN uint32_t make_key(uint32_t channel0, uint32_t channel1)
{
    return channel1 * KEY_ROW + channel0;
}

SG_FN uint32_t key_channel(uint32_t key, uint32_t axis)
{
    return axis == 0 ? key % KEY_ROW : key / KEY_ROW;
}

typedef struct {
    uint32_t begin, end;
} range_t;

/* A run of `count` items for each lane. An odd length keeps the lanes on
 * different banks of shared memory. */
SG_FN range_t lane_share(sg_ctx_t ctx, uint32_t count)
{
    const uint32_t length = (count + ctx.lanes - 1) / ctx.lanes | 1;
    const uint32_t begin = sg_min_u32(ctx.lane * length, count);
    const range_t share = {begin, sg_min_u32(begin + length, count)};
    return share;
}

/* The five arrays have a word per cell, in shared memory if the piece fits and
 * else in device memory. Later phases reuse some under other names. */
typedef struct {
    const ccl_args_t *args;
    uint32_t event;
    uint32_t first_row;    /* the event's, in the batch's cells */
    uint32_t first_module; /* the event's, in the batch's modules */
    uint32_t first_place;
    uint32_t n_cells;

    uint32_t *key;
    uint32_t *row; /* in the caller's event */
    union {
        uint32_t *module_start; /* the first cell of the cell's module */
        uint32_t *ends;         /* by bucket */
    };
    union {
        uint32_t *parent;
        uint32_t *list; /* cells, bucket after bucket */
    };
    union {
        uint32_t *pending; /* cells that join two trees */
        uint32_t *bucket;
        uint32_t *value; /* the bits of the cell's charge */
    };
} piece_t;

SG_FN float charge_of(const piece_t *p, uint32_t cell)
{
    return p->args->cells.value[p->first_row + p->row[cell]];
}

/* Counted from the start of the batch. */
SG_FN uint32_t module_of(const piece_t *p, uint32_t row)
{
    return p->first_module + p->args->cells.module[p->first_row + row];
}

#endif
