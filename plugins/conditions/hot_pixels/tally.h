/* How often each channel has fired, and which of them are hot. */
#ifndef HOT_PIXELS_TALLY_H
#define HOT_PIXELS_TALLY_H

#include <sagitta/physics/alignment.h>
#include <sagitta/physics/modules.h>
#include <sagitta/text/buffer.h>

#define MOST_SLOTS (1u << 23)

/* One frame of a slow sensor may be read for several triggers. So a channel
 * that fires in up to this many events in a row is counted once. */
#define MOST_REPEATS 8

typedef struct {
    uint64_t key; /* 0 in an empty slot */
    uint32_t count;
    uint32_t event : 27; /* the last in which it fired */
    uint32_t repeats : 4;
    uint32_t is_hot : 1;
} tally_entry_t;

/* A hash table. A zeroed one is empty. */
typedef struct {
    tally_entry_t *slots;
    uint32_t n_slots, n_used;
} tally_t;

static inline uint64_t key_of(uint32_t sensor, uint32_t channel0,
                              uint32_t channel1)
{
    return (sensor + 1ull) << 32 | channel1 << 16 | channel0;
}

static inline uint32_t sensor_of(uint64_t key)
{
    return (uint32_t)(key >> 32) - 1;
}

static inline uint32_t channel_of(uint64_t key, int axis)
{
    return (uint32_t)key >> 16 * axis & 0xffff;
}

/* The slot that has the key, or the empty one where it belongs. */
static inline tally_entry_t *slot_of(const tally_t *tally, uint64_t key)
{
    tally_entry_t *slot =
        tally->slots +
        ((key * 0x9e3779b97f4a7c15u >> 32) * tally->n_slots >> 32);
    while (slot->key && slot->key != key) {
        slot =
            slot + 1 < tally->slots + tally->n_slots ? slot + 1 : tally->slots;
    }
    return slot;
}

/* Appends the hot channels to a buffer of sg_channel_t. In a stack of planes, a
 * beam may be narrower than a channel. */
sg_status_t find_hot(const tally_t *tally, const sg_modules_t *modules,
                     bool is_stack, sg_buffer_t *hot, sg_error_t *error);

#endif
