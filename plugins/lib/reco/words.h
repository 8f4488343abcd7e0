/* Structs in the lanes of a CPU's vectors. Each word of theirs has a row of
 * `lanes`. Code for one lane loads its struct whole and stores it whole; the
 * compiler drops the words that it does not touch. */
#ifndef RECO_WORDS_H
#define RECO_WORDS_H

#include <sagitta/kernel.h>

SG_FN void load_words(const uint32_t *rows, size_t lanes, size_t lane, void *to,
                      size_t bytes)
{
#pragma GCC unroll 256
    for (size_t i = 0; i < bytes / sizeof *rows; i++) {
        const uint32_t word = rows[i * lanes + lane];
        memcpy((char *)to + i * sizeof word, &word, sizeof word);
    }
}

SG_FN void store_words(uint32_t *rows, size_t lanes, size_t lane,
                       const void *from, size_t bytes)
{
#pragma GCC unroll 256
    for (size_t i = 0; i < bytes / sizeof *rows; i++) {
        uint32_t word;
        memcpy(&word, (const char *)from + i * sizeof word, sizeof word);
        rows[i * lanes + lane] = word;
    }
}

#endif
