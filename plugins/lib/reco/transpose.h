/* Turns rows into lanes with AVX2. */
#ifndef RECO_TRANSPOSE_H
#define RECO_TRANSPOSE_H

#include <immintrin.h>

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

#endif
