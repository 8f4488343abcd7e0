/* sum_block with AVX2, eight clusters at a time. The compiler's own way to turn
 * runs into lanes takes longer than the sums. */
#ifndef CCL_SUMS_AVX2_H
#define CCL_SUMS_AVX2_H

#include "sums.h"

#ifndef __x86_64__
#define sum_block_avx2(runs, first, size, sums, at) (void)0
#else
#include "reco/transpose.h"

#define AVX2_FN static inline __attribute__((target("avx2")))

/* `low` and `high` have both channels, as a key does. */
typedef struct {
    __m256 charge, linear[2], square[2];
    __m256i first, last, low, high, n_cells;
} eight_sums_t;

/* Two hits of one run, and of the run four further on. */
AVX2_FN __m256 load_hits(const hit_t *hits, const cell_t *start)
{
    return _mm256_loadu2_m128((const float *)(hits + start[4]),
                              (const float *)(hits + start[0]));
}

/* The first two hits of eight runs: keys, charges, keys and charges. */
AVX2_FN void load_columns(const hit_t *hits, const cell_t *start, __m256 to[4])
{
    const __m256 rows[4] = {load_hits(hits, start), load_hits(hits, start + 1),
                            load_hits(hits, start + 2),
                            load_hits(hits, start + 3)};
    transpose_eight(rows, to);
}

/* As add_cell. A small cluster's offsets fit in 16 bits. */
AVX2_FN void add_column(eight_sums_t *s, const __m256 hit[2], __m256i n_left,
                        int rank)
{
    const __m256i exists = _mm256_cmpgt_epi32(n_left, _mm256_set1_epi32(rank));
    const __m256 charge = _mm256_and_ps(hit[1], (__m256)exists);
    const __m256i key = _mm256_max_epu32((__m256i)hit[0] & exists, s->last);
    const __m256i both = _mm256_sub_epi16(key, s->first);
    const __m256 offsets[2] = {
        _mm256_cvtepi32_ps(_mm256_madd_epi16(both, _mm256_set1_epi32(1))),
        _mm256_cvtepi32_ps(_mm256_srai_epi32(both, 16))};
    FOURFOLD
    for (size_t axis = 0; axis < 2; axis++) {
        const __m256 weighted = charge * offsets[axis];
        s->linear[axis] += weighted;
        s->square[axis] += weighted * offsets[axis];
    }
    s->charge += charge;
    s->low = _mm256_min_epu16(s->low, key);
    s->high = _mm256_max_epu16(s->high, key);
    s->n_cells = _mm256_add_epi32(s->n_cells, _mm256_cmpeq_epi32(key, s->last));
    s->last = key;
}

AVX2_FN void store_sums(const eight_sums_t *from, sums_t *to, size_t k)
{
    const __m256i channel0 = _mm256_set1_epi32(CCL_KEY_ROW - 1);
    _mm256_storeu_ps(to->charge + k, from->charge);
    FOURFOLD
    for (size_t axis = 0; axis < 2; axis++) {
        _mm256_storeu_ps(to->linear[axis] + k, from->linear[axis]);
        _mm256_storeu_ps(to->square[axis] + k, from->square[axis]);
    }
    _mm256_storeu_si256((void *)(to->first + k), from->first);
    _mm256_storeu_si256((void *)(to->last + k), from->last);
    _mm256_storeu_si256((void *)(to->low + k), from->low & channel0);
    _mm256_storeu_si256((void *)(to->high + k), from->high & channel0);
    _mm256_storeu_si256((void *)(to->n_cells + k), from->n_cells);
}

/* A branch on a vector would be decided only after the sums before it. */
AVX2_FN int count_columns(const uint32_t size[8])
{
    uint32_t longest = 0;
#pragma GCC unroll 8
    for (size_t k = 0; k < 8; k++) {
        longest = sg_max_u32(longest, size[k]);
        KEEP_SCALAR(longest);
    }
    return (int)sg_min_u32(longest, SMALL_CLUSTER);
}

AVX2_FN eight_sums_t sum_eight(const hit_t *hits, const cell_t *start,
                               const uint32_t *size)
{
    const int n_columns = count_columns(size);
    __m256i n_left = _mm256_loadu_si256((const void *)size);
    __m256 columns[4];
    load_columns(hits, start, columns);
    const __m256i key = (__m256i)columns[0];
    eight_sums_t s = {.charge = columns[1],
                      .first = key,
                      .last = key,
                      .low = key,
                      .high = key};
    add_column(&s, columns + 2, n_left, 1);
    int rank = 2;
    for (; rank < n_columns; rank += 2) {
        load_columns(hits + rank, start, columns);
        n_left = _mm256_sub_epi32(n_left, _mm256_set1_epi32(2));
        add_column(&s, columns, n_left, 0);
        add_column(&s, columns + 2, n_left, 1);
    }
    /* So far it has lost one for each column that brought no new cell. */
    s.n_cells = _mm256_add_epi32(s.n_cells, _mm256_set1_epi32(rank));
    return s;
}

AVX2_FN void sum_block_avx2(const runs_t *r, size_t first,
                            const uint32_t size[BLOCK], sums_t *s, size_t at)
{
    for (size_t k = 0; k < BLOCK; k += 8) {
        const eight_sums_t eight =
            sum_eight(r->hits, r->start + first + k, size + k);
        store_sums(&eight, s, at + k);
    }
}
#endif

#endif
