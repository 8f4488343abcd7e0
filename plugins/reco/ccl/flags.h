/* Lists the items that have a flag, eight at a time. A branch for each item
 * could not be foreseen, and a store for each would take a cycle. */
#ifndef CCL_FLAGS_H
#define CCL_FLAGS_H

#include "lanes.h"

#include <endian.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef uint16_t eight_t __attribute__((vector_size(16)));

#define BITS_UP_TO(byte, k) __builtin_popcount((byte) % (2u << (k)))
#define PRECEDES(byte, k, n) (BITS_UP_TO(byte, k) <= (n))
#define NTH_BIT(byte, n)                                                       \
    (PRECEDES(byte, 0, n) + PRECEDES(byte, 1, n) + PRECEDES(byte, 2, n) +      \
     PRECEDES(byte, 3, n) + PRECEDES(byte, 4, n) + PRECEDES(byte, 5, n) +      \
     PRECEDES(byte, 6, n))

#define FOUR(f, b, k) f(b, k), f(b, k + 1), f(b, k + 2), f(b, k + 3)
#define ROW(f, b)                                                              \
    {                                                                          \
        FOUR(f, b, 0), FOUR(f, b, 4)                                           \
    }
#define ROWS_4(f, b) ROW(f, b), ROW(f, b + 1), ROW(f, b + 2), ROW(f, b + 3)
#define ROWS_16(f, b)                                                          \
    ROWS_4(f, b), ROWS_4(f, b + 4), ROWS_4(f, b + 8), ROWS_4(f, b + 12)
#define ROWS_64(f, b)                                                          \
    ROWS_16(f, b), ROWS_16(f, b + 16), ROWS_16(f, b + 32), ROWS_16(f, b + 48)
#define ROWS_256(f)                                                            \
    ROWS_64(f, 0), ROWS_64(f, 64), ROWS_64(f, 128), ROWS_64(f, 192)

/* By byte: how many bits are set up to each, and where the set ones are. */
static const eight_t bits_up_to[256] = {ROWS_256(BITS_UP_TO)};
static const eight_t nth_bit[256] = {ROWS_256(NTH_BIT)};

/* A bit for each flag of 0 or 1. The product has them in its top byte. */
SG_FN size_t byte_of(const uint8_t flags[8])
{
    uint64_t word;
    memcpy(&word, flags, sizeof word);
    return (size_t)(le64toh(word) * 0x0102040810204080u >> 56);
}

/* The same for 16 flags. */
SG_FN uint64_t bits_of(const uint8_t flags[16])
{
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8(
        _mm_slli_epi16(_mm_loadu_si128((const void *)flags), 7));
#else
    return byte_of(flags) | byte_of(flags + 8) << 8;
#endif
}

/* GCC's own memcpy moves 16 bytes at a time, even with AVX2. */
SG_FN void copy_wide(void *to, const void *from, size_t bytes)
{
    typedef char wide_t __attribute__((vector_size(32), aligned(1), may_alias));
    if (!__builtin_constant_p(bytes) || bytes % sizeof(wide_t)) {
        memcpy(to, from, bytes);
        return;
    }
    FOURFOLD
    for (size_t i = 0; i < bytes / sizeof(wide_t); i++) {
        ((wide_t *)to)[i] = ((const wide_t *)from)[i];
    }
}

SG_FN void store_eight(uint16_t *to, eight_t numbers)
{
    memcpy(to, &numbers, sizeof numbers);
}

/* Appends the items whose bits are set to the `count` entries of `list`, and
 * returns the new count. It writes eight entries in any case. `first` has the
 * lowest bit's item in every lane. */
SG_FN size_t list_bits(size_t byte, eight_t first, uint16_t *list, size_t count)
{
    store_eight(list + count, first + nth_bit[byte]);
    return count + bits_up_to[byte][7];
}

/* Lists those of `count` items that have a flag, and returns their number.
 * Both arrays need room for eight more. */
SG_FN size_t list_flagged(uint8_t *flags, size_t count, uint16_t *list)
{
    memset(flags + count, 0, 8);
    size_t n_listed = 0;
    eight_t first = {0};
    for (size_t i = 0; i < count; i += 8, first += 8) {
        n_listed = list_bits(byte_of(flags + i), first, list, n_listed);
    }
    return n_listed;
}

#endif
