/* sum_cells for a CPU: a block of clusters at once, one in each lane of a
 * vector. The terms, their order and thus the bits are the same. */
#ifndef CCL_SUMS_H
#define CCL_SUMS_H

#include "runs.h"

#define DEPTH 4u             /* cells of each cluster in a round */
#define STRETCH (16 * BLOCK) /* clusters that are summed, and then measured */

/* By cluster of the stretch. */
typedef struct __attribute__((aligned(64))) {
    float charge[STRETCH], linear[2][STRETCH], square[2][STRETCH];
    uint32_t first[STRETCH], last[STRETCH]; /* keys */
    int32_t low[STRETCH], high[STRETCH];    /* of channel0 */
    uint32_t n_cells[STRETCH];
} sums_t;

typedef struct {
    hit_t hits[BLOCK][DEPTH];
} round_t;

/* A vector that spans several recent stores is slow to load. So one round is
 * fetched while the other is added. */
typedef struct __attribute__((aligned(64))) {
    round_t rounds[2];
    size_t latest; /* the one that was fetched last */
} feed_t;

SG_FN void fetch_round(const hit_t *hits, const cell_t start[BLOCK],
                       round_t *to)
{
    for (size_t k = 0; k < BLOCK; k++) {
        memcpy(to->hits[k], hits + start[k], sizeof to->hits[k]);
    }
}

SG_FN void open_feed(const runs_t *r, size_t first, feed_t *feed)
{
    feed->latest = 0;
    fetch_round(r->hits, r->start + first, &feed->rounds[0]);
}

/* Returns the round at `rank` of the block from cluster `first` on, and fetches
 * the one after it. That is the next block's first if no cluster goes on. */
SG_FN const round_t *next_round(const runs_t *r, size_t first, size_t rank,
                                size_t longest, feed_t *feed)
{
    const size_t goes_on = rank + DEPTH < longest, ready = feed->latest;
    feed->latest ^= 1;
    fetch_round(r->hits + (rank + DEPTH) * goes_on,
                r->start + first + BLOCK * (1 - goes_on),
                &feed->rounds[feed->latest]);
    return &feed->rounds[ready];
}

SG_FN void start_sums(sums_t *s, size_t k, uint32_t key, float charge)
{
    s->first[k] = s->last[k] = key;
    s->low[k] = s->high[k] = (int32_t)key_channel(key, 0);
    s->charge[k] = charge;
    s->linear[0][k] = s->linear[1][k] = 0;
    s->square[0][k] = s->square[1][k] = 0;
    s->n_cells[k] = 1;
}

SG_FN void add_cell(sums_t *s, size_t k, uint32_t key, float charge)
{
    for (uint32_t axis = 0; axis < 2; axis++) {
        const float offset = (float)((int32_t)key_channel(key, axis) -
                                     (int32_t)key_channel(s->first[k], axis));
        const float weighted = charge * offset;
        s->linear[axis][k] += weighted;
        s->square[axis][k] += weighted * offset;
    }
    const int32_t column = (int32_t)key_channel(key, 0);
    s->charge[k] += charge;
    s->low[k] = column < s->low[k] ? column : s->low[k];
    s->high[k] = column > s->high[k] ? column : s->high[k];
    s->n_cells[k] += key != s->last[k];
    s->last[k] = key;
}

/* A cluster that has ended repeats its last cell, with no charge. Its keys
 * ascend, so the maximum makes that choice with no branch. */
SG_FN void add_round(const round_t *r, const uint32_t size[BLOCK],
                     uint32_t rank, sums_t *s, size_t at)
{
    SG_VECTOR_LOOP
    for (size_t k = 0; k < BLOCK; k++) {
        const int32_t n_left = (int32_t)(size[k] - rank);
        FOURFOLD
        for (int32_t j = 0; j < (int32_t)DEPTH; j++) {
            const hit_t *hit = &r->hits[k][j];
            const uint32_t exists = 0 - ((uint32_t)(j - n_left) >> 31);
            if (rank == 0 && j == 0) {
                start_sums(s, at + k, hit->key, sg_bits_float(hit->charge));
            } else {
                add_cell(s, at + k,
                         sg_max_u32(hit->key & exists, s->last[at + k]),
                         sg_bits_float(hit->charge & exists));
            }
        }
    }
}

/* Fills `s` from cluster `at` on. It stops after SMALL_CLUSTER cells, as a
 * larger cluster is summed anew. */
SG_FN void sum_block(const runs_t *r, size_t first, const uint32_t size[BLOCK],
                     feed_t *feed, sums_t *s, size_t at)
{
    uint32_t longest = 0;
    SG_VECTOR_LOOP
    for (size_t k = 0; k < BLOCK; k++) {
        longest = sg_max_u32(longest, size[k]);
    }
    longest = sg_min_u32(longest, SMALL_CLUSTER);
    add_round(next_round(r, first, 0, longest, feed), size, 0, s, at);
    for (uint32_t rank = DEPTH; rank < longest; rank += DEPTH) {
        add_round(next_round(r, first, rank, longest, feed), size, rank, s, at);
    }
}

SG_FN moments_t moments_of(const sums_t *s, size_t k, uint32_t n_rows)
{
    const moments_t m = {s->charge[k],
                         {s->linear[0][k], s->linear[1][k]},
                         {s->square[0][k], s->square[1][k]},
                         n_rows,
                         s->n_cells[k],
                         {(uint32_t)s->low[k], key_channel(s->first[k], 1)},
                         {(uint32_t)s->high[k], key_channel(s->last[k], 1)}};
    return m;
}

#endif
