/* Structs in the lanes of a CPU's vectors. Each word of theirs has a row. Code
 * for one lane loads its struct whole and stores it whole; the compiler drops
 * the words that it does not touch. GCC 12 does so only where the rows are
 * indexed as an array, so these are macros: as functions, they make transport
 * three times as slow. */
#ifndef RECO_WORDS_H
#define RECO_WORDS_H

#include <sagitta/kernel.h>

#define ROWS_OF(type, name, lanes)                                             \
    uint32_t name[sizeof(type) / sizeof(uint32_t)][lanes]

#define FOR_WORDS(bytes)                                                       \
    _Pragma("GCC unroll 256") for (size_t i_ = 0; i_ < (bytes) / 4; i_++)

#define LOAD_WORDS(rows, lane, to)                                             \
    FOR_WORDS(sizeof *(to))                                                    \
    memcpy((char *)(to) + 4 * i_, &(uint32_t){(rows)[i_][lane]}, 4)

/* Stores the first `bytes`. */
#define STORE_FIRST_WORDS(rows, lane, from, bytes)                             \
    FOR_WORDS(bytes)(rows)[i_][lane] = word_at(from, i_)

#define STORE_WORDS(rows, lane, from)                                          \
    STORE_FIRST_WORDS(rows, lane, from, sizeof *(from))

SG_FN uint32_t word_at(const void *from, size_t index)
{
    uint32_t word;
    memcpy(&word, (const char *)from + index * sizeof word, sizeof word);
    return word;
}

#endif
