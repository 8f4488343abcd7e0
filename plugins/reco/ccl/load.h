/* Fills a piece's `key`, `row`, `charge` and `module_start` with its cells,
 * ordered by module, key and row. Repeats of a cell thus lie together. */
#ifndef CCL_LOAD_H
#define CCL_LOAD_H

#include "alone.h"
#include "order.h"

#define LOAD_DEPTH 4u /* cells that a lane has in flight */

/* Rows that a GPU takes some microseconds to reach. */
#define LOOK_AHEAD (128 * CCL_TILE)
#define ROWS_PER_LINE 32u

/* Fetches as many rows for a later group as this one has. */
SG_FN void prefetch_rows(sg_ctx_t ctx, const piece_t *p)
{
    const sg_cells_const_t *cells = &p->args->cells;
    const uint32_t first = p->owner.first_row + p->first_place + LOOK_AHEAD;
    const uint32_t end =
        sg_min_u32(first + p->n_cells, SG_CAPACITY(cells->rows));
    const uint32_t row = first + ctx.lane * ROWS_PER_LINE;
    if (row < end) {
        sg_prefetch(&cells->module[row]);
        sg_prefetch(&cells->channel0[row]);
        sg_prefetch(&cells->channel1[row]);
        sg_prefetch(&cells->value[row]);
    }
}

/* Loads the rows as they lie, and returns whether they are in order. */
SG_FN bool load_in_place(sg_ctx_t ctx, const piece_t *p)
{
    const sg_cells_const_t *cells = &p->args->cells;
    uint32_t falls = 0;
    prefetch_rows(ctx, p);
    SG_ROLLED
    for (uint32_t base = ctx.lane; base < p->n_cells;
         base += LOAD_DEPTH * ctx.lanes) {
        const size_t row = p->owner.first_row + p->first_place + base;
        const uint16_t *channel0 = cells->channel0 + row;
        const uint16_t *channel1 = cells->channel1 + row;
        uint32_t key[LOAD_DEPTH], before[LOAD_DEPTH], module[LOAD_DEPTH];
        float charge[LOAD_DEPTH];
        SG_UNROLL
        for (uint32_t k = 0; k < LOAD_DEPTH; k++) {
            const uint32_t ahead = k * ctx.lanes;
            const bool exists = base + ahead < p->n_cells;
            module[k] = exists ? cells->module[row + ahead] : 0;
            charge[k] = exists ? cells->value[row + ahead] : 0.0f;
            key[k] = exists ? make_key(channel0[ahead], channel1[ahead]) : 0;
            before[k] =
                exists && (k > 0 || base > 0)
                    ? make_key((channel0 + ahead)[-1], (channel1 + ahead)[-1])
                    : 0;
        }
        SG_UNROLL
        for (uint32_t k = 0; k < LOAD_DEPTH; k++) {
            const uint32_t i = base + k * ctx.lanes;
            const uint32_t start =
                p->args->firsts[p->owner.first_module + module[k]] -
                p->first_place;
            falls |= (start != i) & (before[k] > key[k]);
            if (i < p->n_cells) {
                p->key[i] = key[k];
                p->row[i] = p->first_place + i;
                p->charge[i] = sg_float_bits(charge[k]);
                p->module_start[i] = (cell_t)start;
            }
        }
    }
    return !sg_group_any(ctx, falls);
}

SG_FN void load_regrouped(sg_ctx_t ctx, const piece_t *p)
{
    const ccl_args_t *a = p->args;
    SG_ROLLED
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        const uint32_t row =
            a->regrouped[p->owner.first_row + p->first_place + i];
        p->key[i] = make_key(a->cells.channel0[p->owner.first_row + row],
                             a->cells.channel1[p->owner.first_row + row]);
        p->row[i] = row;
        p->module_start[i] =
            (cell_t)(a->firsts[module_of(p, row)] - p->first_place);
    }
}

/* A module has as many buckets as cells, spread evenly over its channels. */
SG_FN uint32_t channel_bucket(const piece_t *p, uint32_t cell)
{
    const ccl_spread_t spread = p->args->spreads[module_of(p, p->row[cell])];
    const uint32_t key = p->key[cell], start = p->module_start[cell];
    const uint32_t channel =
        key_channel(key, 1) * spread.bins0 + key_channel(key, 0);
    const float fraction = sg_minf((float)channel * spread.per_channel, 1.0f);
    return start + sg_min_u32((uint32_t)(fraction * (float)spread.n_cells),
                              spread.n_cells - 1);
}

/* Sets each cell's `bucket` and each bucket's `size`, and puts the bucket's end
 * in `start`. Returns whether any is long. */
SG_FN bool count_buckets(sg_ctx_t ctx, const piece_t *p)
{
    SG_ROLLED
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        p->start[i] = 0;
    }
    sg_barrier(ctx);
    SG_ROLLED
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        const uint32_t bucket = channel_bucket(p, i);
        p->bucket[i] = (cell_t)bucket;
        sg_shared_add(&p->start[bucket], 1);
    }
    sg_barrier(ctx);
    const range_t mine = lane_share(ctx, p->n_cells);
    uint32_t sum = 0, total, longest = 0;
    SG_ROLLED
    for (uint32_t b = mine.begin; b < mine.end; b++) {
        sum += p->start[b];
    }
    uint32_t end = sg_group_scan(ctx, sum, &total);
    SG_ROLLED
    for (uint32_t b = mine.begin; b < mine.end; b++) {
        const uint32_t size = p->start[b];
        p->size[b] = (cell_t)size;
        p->start[b] = end += size;
        longest = sg_max_u32(longest, size);
    }
    return sg_group_any(ctx, longest > LONG_BUCKET);
}

/* Replaces each cell's `bucket` with its place in the sorted piece. */
SG_FN void find_places(sg_ctx_t ctx, const piece_t *p)
{
    if (count_buckets(ctx, p)) {
        list_by_network(ctx, p, true);
        SG_ROLLED
        SG_FOR_LANES (ctx, i, 0, p->n_cells) {
            p->bucket[p->list[i]] = (cell_t)i;
        }
        return;
    }
    SG_ROLLED
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        p->list[sg_shared_add(&p->start[p->bucket[i]], UINT32_MAX) - 1] = i;
    }
    sg_barrier(ctx);
    SG_ROLLED
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        p->bucket[i] =
            (cell_t)place_in_bucket(p, true, p->bucket[i], key_and_row(p, i));
    }
}

/* No cell leaves its module, so `module_start` stays right. */
SG_FN void sort_cells(sg_ctx_t ctx, const piece_t *p)
{
    find_places(ctx, p);
    sg_barrier(ctx);
    uint32_t *keys = p->start, *rows = p->list;
    SG_ROLLED
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        keys[p->bucket[i]] = p->key[i];
        rows[p->bucket[i]] = p->row[i];
    }
    sg_barrier(ctx);
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        const uint32_t row = rows[i];
        p->key[i] = keys[i];
        p->row[i] = row;
        p->charge[i] =
            sg_float_bits(p->args->cells.value[p->owner.first_row + row]);
    }
    sg_barrier(ctx);
}

/* Returns whether the cells have kept the caller's order. */
SG_FN bool load_cells(sg_ctx_t ctx, const piece_t *p)
{
    SG_ROLLED
    SG_FOR_LANES (ctx, i, 0, CCL_KEY_MARGIN) {
        (p->key - CCL_KEY_MARGIN)[i] = 0;
    }
    if (p->owner.scattered) {
        load_regrouped(ctx, p);
    } else if (SG_GPU ? load_in_place(ctx, p) : load_alone(p)) {
        return true;
    }
    sort_cells(ctx, p);
    return false;
}

#endif
