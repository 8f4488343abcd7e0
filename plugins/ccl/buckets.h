/* Ordering a piece's cells: count them into small buckets, list each bucket in
 * whatever order the atomics give, then let each cell find its rank there.
 *
 * This sorts cells by channel, and also groups them by cluster. */
#ifndef CCL_BUCKETS_H
#define CCL_BUCKETS_H

#include "piece.h"

/* Ranking by comparing all pairs is fastest up to here. */
#define LONG_BUCKET 256u

/* Cells compare by key if asked, then by row or else by their number. */
typedef struct {
    bool by_key, by_row;
} order_t;

SG_FN uint64_t order_value(const piece_t *p, order_t order, uint32_t cell)
{
    return (order.by_key ? (uint64_t)p->key[cell] << 32 : 0) |
           (order.by_row ? p->row[cell] : cell);
}

SG_FN range_t bucket_range(const piece_t *p, uint32_t bucket)
{
    const range_t range = {bucket > 0 ? p->ends[bucket - 1] : 0,
                           p->ends[bucket]};
    return range;
}

/* Takes each cell's `bucket` and each bucket's size in `ends`, and fills `list`
 * and `ends`. Returns whether any bucket is long. */
SG_FN bool list_buckets(sg_ctx_t ctx, const piece_t *p, uint32_t n_buckets)
{
    const range_t mine = lane_share(ctx, n_buckets);
    uint32_t sum = 0, total;
    for (uint32_t b = mine.begin; CONCURRENT && b < mine.end; b++) {
        sum += p->ends[b];
    }
    uint32_t start = sg_group_scan(ctx, sum, &total), longest = 0;
    for (uint32_t b = mine.begin; b < mine.end; b++) {
        const uint32_t size = p->ends[b];
        p->ends[b] = start;
        start += size;
        longest = sg_max_u32(longest, size);
    }
    sg_barrier(ctx);
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        p->list[sg_shared_add(&p->ends[p->bucket[i]], 1)] = i;
    }
    return sg_group_any(ctx, longest > LONG_BUCKET);
}

/* A bitonic network that only ever moves the smaller item down, so the items
 * that a power of two would add need not exist. */
SG_FN void sort_range(sg_ctx_t ctx, const piece_t *p, order_t order,
                      range_t range)
{
    uint32_t *list = p->list + range.begin;
    const uint32_t count = range.end - range.begin;
    for (uint32_t half = 1; half < count; half *= 2) {
        for (uint32_t step = half; step > 0; step /= 2) {
            for (uint32_t pair = ctx.lane;; pair += ctx.lanes) {
                const uint32_t low = 2 * pair - (pair & (step - 1));
                const uint32_t high =
                    low ^ (step == half ? 2 * half - 1 : step);
                if (low >= count) {
                    break;
                }
                if (high < count && order_value(p, order, list[high]) <
                                        order_value(p, order, list[low])) {
                    const uint32_t moved = list[low];
                    list[low] = list[high];
                    list[high] = moved;
                }
            }
            sg_barrier(ctx);
        }
    }
}

/* Each long bucket covers a multiple of LONG_BUCKET in the list. */
SG_FN void sort_long_buckets(sg_ctx_t ctx, const piece_t *p, order_t order)
{
    sg_barrier(ctx);
    for (uint32_t at = 0; at < p->n_cells;) {
        const range_t range = bucket_range(p, p->bucket[p->list[at]]);
        if (range.end - range.begin > LONG_BUCKET) {
            sg_barrier(ctx);
            sort_range(ctx, p, order, range);
        }
        at = sg_max_u32(at + LONG_BUCKET, range.end);
    }
}

/* Where the cell belongs in the list. Long buckets must be sorted already. */
SG_FN uint32_t rank_of(const piece_t *p, order_t order, uint32_t cell)
{
    const range_t range = bucket_range(p, p->bucket[cell]);
    const uint64_t mine = order_value(p, order, cell);
    uint32_t rank = range.begin, count = range.end - range.begin;
    if (count > LONG_BUCKET) {
        while (count > 1) {
            const uint32_t half = count / 2;
            rank +=
                order_value(p, order, p->list[rank + half]) <= mine ? half : 0;
            count -= half;
        }
        return rank;
    }
    for (uint32_t at = range.begin; at < range.end; at++) {
        rank += order_value(p, order, p->list[at]) < mine;
    }
    return rank;
}

/* Replaces each cell's bucket with its rank in the whole list. */
SG_FN void rank_cells(sg_ctx_t ctx, const piece_t *p, order_t order,
                      bool any_long)
{
    if (any_long) {
        sort_long_buckets(ctx, p, order);
        sg_barrier(ctx);
    }
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        p->bucket[i] = rank_of(p, order, i);
    }
    sg_barrier(ctx);
}

#endif
