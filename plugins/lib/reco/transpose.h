/* Turns rows into lanes with AVX2. */
#ifndef RECO_TRANSPOSE_H
#define RECO_TRANSPOSE_H

#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>

/* `rows[i]` has four words of row i, and of row i + 4. `words[k]` gets word k
 * of all eight. */
static inline __attribute__((unused, target("avx2"))) void
transpose_eight(const __m256 rows[4], __m256 words[4])
{
    const __m256 low[2] = {_mm256_shuffle_ps(rows[0], rows[1], 0x44),
                           _mm256_shuffle_ps(rows[2], rows[3], 0x44)};
    const __m256 high[2] = {_mm256_shuffle_ps(rows[0], rows[1], 0xee),
                            _mm256_shuffle_ps(rows[2], rows[3], 0xee)};
    words[0] = _mm256_shuffle_ps(low[0], low[1], 0x88);
    words[1] = _mm256_shuffle_ps(low[0], low[1], 0xdd);
    words[2] = _mm256_shuffle_ps(high[0], high[1], 0x88);
    words[3] = _mm256_shuffle_ps(high[0], high[1], 0xdd);
}

/* Copies four words, from `word` on, of eight structs into as many lanes. Each
 * word has a row of `lanes`, as in words.h. */
static inline __attribute__((unused, target("avx2"))) void
spread_words(const float *const structs[8], size_t word, uint32_t *to,
             size_t lanes)
{
    __m256 in[4], out[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        in[i] = _mm256_loadu2_m128(structs[i + 4] + word, structs[i] + word);
    }
    transpose_eight(in, out);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        _mm256_store_ps((float *)to + (word + i) * lanes, out[i]);
    }
}

#endif
