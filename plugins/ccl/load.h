/* Fills a piece's `key`, `row` and `module_start` with its cells, ordered by
 * module, key and row. Repeats of a cell thus lie together. */
#ifndef CCL_LOAD_H
#define CCL_LOAD_H

#include "buckets.h"

SG_FN uint32_t key_of(const piece_t *p, uint32_t row)
{
    const sg_cells_const_t *cells = &p->args->cells;
    return make_key(cells->channel0[p->first_row + row],
                    cells->channel1[p->first_row + row]);
}

SG_FN void load_cell(const piece_t *p, uint32_t cell, uint32_t row)
{
    p->row[cell] = row;
    p->key[cell] = key_of(p, row);
    p->module_start[cell] =
        p->args->modules[module_of(p, row)].first - p->first_place;
}

SG_FN void load_rows(sg_ctx_t ctx, const piece_t *p, const uint32_t *rows)
{
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        load_cell(p, i, rows[i]);
    }
    sg_barrier(ctx);
}

/* Loads the rows as they lie, and returns whether they are in order. */
SG_FN bool load_in_place(sg_ctx_t ctx, const piece_t *p)
{
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        load_cell(p, i, p->first_place + i);
    }
    sg_barrier(ctx);
    uint32_t falls = 0;
    SG_FOR_LANES (ctx, i, 1, p->n_cells) {
        falls |= (p->module_start[i] != i) & (p->key[i - 1] > p->key[i]);
    }
    return !sg_group_any(ctx, falls);
}

/* A module has as many buckets as cells, spread evenly over its channels. */
SG_FN uint32_t channel_bucket(const piece_t *p, uint32_t cell)
{
    const ccl_module_t module = p->args->modules[module_of(p, p->row[cell])];
    const uint32_t key = p->key[cell];
    const uint32_t channel =
        key_channel(key, 1) * module.bins0 + key_channel(key, 0);
    const float fraction = sg_minf((float)channel * module.per_channel, 1.0f);
    return module.first - p->first_place +
           sg_min_u32((uint32_t)(fraction * (float)module.n_cells),
                      module.n_cells - 1);
}

SG_FN void sort_cells(sg_ctx_t ctx, const piece_t *p)
{
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        p->ends[i] = 0;
    }
    sg_barrier(ctx);
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        p->bucket[i] = channel_bucket(p, i);
        sg_shared_add(&p->ends[p->bucket[i]], 1);
    }
    sg_barrier(ctx);
    const order_t order = {true, true};
    rank_cells(ctx, p, order, list_buckets(ctx, p, p->n_cells));
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        p->list[p->bucket[i]] = p->row[i];
    }
    sg_barrier(ctx);
    load_rows(ctx, p, p->list);
}

/* Returns whether the cells have kept the caller's order. */
SG_FN bool load_cells(sg_ctx_t ctx, const piece_t *p)
{
    if (p->args->events[p->event].scattered) {
        load_rows(ctx, p, p->args->regrouped + p->first_row + p->first_place);
    } else if (load_in_place(ctx, p)) {
        return true;
    }
    sort_cells(ctx, p);
    return false;
}

#endif
