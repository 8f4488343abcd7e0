/* Ordering cells that are split into buckets. Buckets are small, so each cell
 * finds its place by comparing itself with the rest of its own. */
#ifndef CCL_ORDER_H
#define CCL_ORDER_H

#include "piece.h"

/* With a longer bucket, the whole piece goes through a sorting network. */
#define LONG_BUCKET 256u

SG_FN uint64_t key_and_row(const piece_t *p, uint32_t cell)
{
    return (uint64_t)p->key[cell] << 32 | p->row[cell];
}

SG_FN bool precedes(const piece_t *p, bool by_key, uint32_t a, uint32_t b)
{
    if (p->bucket[a] != p->bucket[b]) {
        return by_key ? p->bucket[a] < p->bucket[b]
                      : p->start[p->bucket[a]] < p->start[p->bucket[b]];
    }
    return by_key ? key_and_row(p, a) < key_and_row(p, b)
                  : p->row[a] < p->row[b];
}

/* Puts in order each entry and the one whose index differs by `mask`. */
SG_FN void exchange_pairs(sg_ctx_t ctx, const piece_t *p, bool by_key,
                          uint32_t step, uint32_t mask)
{
    for (uint32_t pair = ctx.lane;; pair += ctx.lanes) {
        const uint32_t low = 2 * pair - (pair & (step - 1)), high = low ^ mask;
        if (low >= p->n_cells) {
            break;
        }
        if (high < p->n_cells &&
            precedes(p, by_key, p->list[high], p->list[low])) {
            const uint32_t moved = p->list[low];
            p->list[low] = p->list[high];
            p->list[high] = moved;
        }
    }
    sg_barrier(ctx);
}

/* Lists the cells by bucket, then by key if asked, then by row. This bitonic
 * network only ever moves the smaller entry down, so those that would make up a
 * power of two need not exist. */
SG_FN void list_by_network(sg_ctx_t ctx, const piece_t *p, bool by_key)
{
    SG_ROLLED
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        p->list[i] = i;
    }
    sg_barrier(ctx);
    for (uint32_t half = 1; half < p->n_cells; half *= 2) {
        for (uint32_t step = half; step > 0; step /= 2) {
            exchange_pairs(ctx, p, by_key, step,
                           step == half ? 2 * half - 1 : step);
        }
    }
}

/* The place of `mine` among a bucket's entries in the list, which are cells if
 * they compare by key, and else rows. */
SG_FN uint32_t place_in_bucket(const piece_t *p, bool by_key, uint32_t bucket,
                               uint64_t mine)
{
    uint32_t place = p->start[bucket];
    const uint32_t *entry = p->list + place, *end = entry + p->size[bucket];
    SG_ROLLED
    for (; entry + 1 < end; entry += 2) {
        place += (by_key ? key_and_row(p, entry[0]) : entry[0]) < mine;
        place += (by_key ? key_and_row(p, entry[1]) : entry[1]) < mine;
        KEEP_SCALAR(place);
    }
    if (entry < end) {
        place += (by_key ? key_and_row(p, entry[0]) : entry[0]) < mine;
    }
    return place;
}

#endif
