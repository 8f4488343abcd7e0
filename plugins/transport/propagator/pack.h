/* A pack of tracks, one in each lane of a CPU's vectors, and the two ways to
 * run a phase on it.
 *
 * The pack holds each word of a lane_t as a vector. A phase is written for one
 * lane_t, which is loaded whole and stored whole; the compiler drops the words
 * that it does not touch. It does so only in a function of modest size, so each
 * phase has its own, for each instruction set.
 *
 * GCC 12 leaves a phase scalar, and says so under -fopt-info-vec-missed, if it
 * has a loop, a memset or a choice between two truth values. */
#ifndef SAGITTA_PROPAGATOR_PACK_H
#define SAGITTA_PROPAGATOR_PACK_H

#include "phases.h"
#include "reco/transpose.h"
#include "reco/words.h"

enum { PACK_LANES = 32 };

_Static_assert(GROUP_TRACKS % PACK_LANES == 0, "a group must be whole packs");
_Static_assert(offsetof(lane_t, next) == 0, "`next` must be the first word");

typedef struct __attribute__((aligned(64))) {
    ROWS_OF(lane_t, word, PACK_LANES);
    cursor_t cursor[PACK_LANES];
} pack_t;

SG_FN void load_lane(const pack_t *pack, uint32_t at, lane_t *lane)
{
    LOAD_WORDS(pack->word, at, lane);
}

/* Stores the first `bytes` of a lane. */
SG_FN void store_lane(pack_t *pack, uint32_t at, const lane_t *lane,
                      size_t bytes)
{
    STORE_FIRST_WORDS(pack->word, at, lane, bytes);
}

/* A bit for each lane whose track is to do `next`, the first word. */
SG_FN uint32_t lanes_at(const pack_t *pack, uint32_t next)
{
    uint32_t lanes = 0;
#pragma omp simd reduction(| : lanes)
    for (uint32_t at = 0; at < PACK_LANES; at++) {
        lanes |= (uint32_t)(pack->word[0][at] == next) << at;
    }
    return lanes;
}

#define FOR_EACH_LANE(at, lanes)                                               \
    for (uint32_t left = (lanes), at = 0;                                      \
         left && ((at) = sg_mask_first(left), true); left &= left - 1)

#define WORD(member) (offsetof(lane_t, member) / sizeof(uint32_t))

/* Leaves all lanes without a track. */
SG_FN void clear_pack(pack_t *pack)
{
    memset(pack, 0, sizeof *pack);
    for (uint32_t at = 0; at < PACK_LANES; at++) {
        pack->word[0][at] = TO_END;
        pack->word[WORD(surface_row)][at] = SG_NONE;
        pack->word[WORD(zone_row)][at] = SG_NONE;
        pack->cursor[at].row = SG_NONE;
    }
}

/* For tracks that are between two steps. */
SG_FN void swap_lanes(pack_t *a, uint32_t in_a, pack_t *b, uint32_t in_b)
{
    SG_UNROLL
    for (size_t i = 0; i < WORD(arc); i++) {
        const uint32_t word = a->word[i][in_a];
        a->word[i][in_a] = b->word[i][in_b];
        b->word[i][in_b] = word;
    }
    const cursor_t cursor = a->cursor[in_a];
    a->cursor[in_a] = b->cursor[in_b];
    b->cursor[in_b] = cursor;
}

/* Gives each lane at `stage` the row of a table that its word `wanted` names,
 * if any. It goes to the words from `first` on, and its number to `held`. */
SG_FN SG_CPU_AVX2 void fetch_rows(pack_t *pack, uint32_t stage, size_t wanted,
                                  size_t held, size_t first, const void *table,
                                  size_t n_words)
{
    for (size_t at = 0; at < PACK_LANES; at += 8) {
        __m256i *const numbers = (__m256i *)(pack->word[held] + at);
        const __m256i next = *(const __m256i *)(pack->word[0] + at);
        const __m256i row = *(const __m256i *)(pack->word[wanted] + at);
        const __m256i asks =
            _mm256_cmpeq_epi32(next, _mm256_set1_epi32((int)stage)) &
            ~_mm256_cmpeq_epi32(row, _mm256_set1_epi32(-1));
        const __m256i change = asks & (row ^ *numbers);
        if (_mm256_testz_si256(change, change)) {
            continue;
        }
        *numbers ^= change;
        const float *rows[8];
        SG_UNROLL
        for (size_t i = 0; i < 8; i++) {
            const uint32_t number = pack->word[held][at + i];
            rows[i] = (const float *)table +
                      (number == SG_NONE ? 0 : number) * n_words;
        }
        SG_UNROLL
        for (size_t word = 0; word < n_words; word += 4) {
            spread_words(rows, word, pack->word[first] + at, PACK_LANES);
        }
    }
}

#define FETCH(phase, stage, wanted, member, table)                             \
    _Static_assert(sizeof((lane_t *)0)->member % 16 == 0, "whole fours");      \
    SG_FN SG_CPU_AVX2 void phase##_pack(const transport_args_t *args,          \
                                        pack_t *pack)                          \
    {                                                                          \
        fetch_rows(pack, stage, WORD(wanted), WORD(member##_row),              \
                   WORD(member), args->config.geometry.table,                  \
                   sizeof *args->config.geometry.table / sizeof(uint32_t));    \
    }                                                                          \
    PHASE(phase)

/* Defines NAME_avx2 and NAME_avx512 from NAME_pack. */
#define PHASE_FOR(name, level, attributes)                                     \
    static __attribute__((noinline))                                           \
    attributes void name##_##level(const transport_args_t *args, pack_t *pack) \
    {                                                                          \
        name##_pack(args, pack);                                               \
    }
#define PHASE(name)                                                            \
    PHASE_FOR(name, avx2, SG_CPU_AVX2)                                         \
    PHASE_FOR(name, avx512, SG_CPU_AVX512)

/* The settings are copied so that they can be read in any lane, unasked. */
#define IN_ALL_LANES(phase, stage)                                             \
    SG_FN void phase##_lane(const transport_args_t *args, pack_t *pack,        \
                            uint32_t at)                                       \
    {                                                                          \
        lane_t lane;                                                           \
        load_lane(pack, at, &lane);                                            \
        if (lane.next == (stage)) {                                            \
            phase(args, &lane);                                                \
        }                                                                      \
        store_lane(pack, at, &lane, sizeof lane);                              \
    }                                                                          \
    SG_FN void phase##_pack(const transport_args_t *args, pack_t *pack)        \
    {                                                                          \
        const transport_args_t settings = *args;                               \
        _Pragma("omp simd") for (uint32_t at = 0; at < PACK_LANES; at++)       \
        {                                                                      \
            phase##_lane(&settings, pack, at);                                 \
        }                                                                      \
    }                                                                          \
    PHASE(phase)

#define LANE_BY_LANE(phase, stage)                                             \
    SG_FN void phase##_pack(const transport_args_t *args, pack_t *pack)        \
    {                                                                          \
        FOR_EACH_LANE (at, lanes_at(pack, stage)) {                            \
            lane_t lane;                                                       \
            load_lane(pack, at, &lane);                                        \
            phase(args, &lane);                                                \
            store_lane(pack, at, &lane, sizeof lane);                          \
        }                                                                      \
    }                                                                          \
    PHASE(phase)

/* A plain surface has none of these flags. Most sensors are plain. */
#define NOT_PLAIN                                                              \
    (uint32_t)(SG_IS_PORTAL | SG_IS_CYLINDER | SG_IS_WIRE | SG_IS_ROUND |      \
               SG_HAS_ROD | SG_HAS_MAP | SG_HAS_MASKS | SG_IS_HEAD_ON)

/* Whether all lanes at `stage` hold plain surfaces. */
SG_FN bool are_plain(const pack_t *pack, uint32_t stage)
{
    uint32_t flags = 0;
#pragma omp simd reduction(| : flags)
    for (uint32_t at = 0; at < PACK_LANES; at++) {
        flags |= pack->word[WORD(surface.flags)][at] &
                 -(uint32_t)(pack->word[0][at] == stage);
    }
    return !(flags & NOT_PLAIN);
}

/* Vectors take both ways of every branch. So this also defines PHASE_plainly,
 * from which the compiler drops the code for all but plain surfaces. */
#define ALSO_PLAINLY(way, phase, stage)                                        \
    SG_FN void phase##_plainly(const transport_args_t *args, lane_t *lane)     \
    {                                                                          \
        const uint32_t flags = lane->surface.flags;                            \
        lane->surface.flags = flags & ~NOT_PLAIN;                              \
        phase(args, lane);                                                     \
        lane->surface.flags = flags;                                           \
    }                                                                          \
    way(phase, stage) way(phase##_plainly, stage)

#endif
