#include "mask.h"

#define SLOTS_PER_KEY 4 /* so that most searches end at their first slot */

/* Gives the offset of that many more zeros. */
static sg_status_t grow(sg_buffer_t *block, uint64_t bytes, uint32_t *at,
                        sg_error_t *error)
{
    const size_t padding = -block->bytes % sizeof(uint64_t);
    if (block->bytes + padding + bytes > UINT32_MAX) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "the modules and their mask pass the limit of 4 GiB");
    }
    SG_TRY(sg_buffer_reserve(block, padding + bytes, error));
    memset(block->data + block->bytes, 0, padding + bytes);
    *at = (uint32_t)(block->bytes + padding);
    block->bytes += padding + bytes;
    return SG_OK;
}

/* Of the channel's sensor, or NULL. */
static sg_channel_mask_t *mask_for(const sg_buffer_t *block,
                                   const sg_channel_t *channel)
{
    const sg_modules_t *modules = SG_BUFFER_ITEMS(*block, sg_modules_t);
    const uint32_t sensor = sg_find_sensor(modules, channel->geometry_id);
    return sensor == SG_NONE || channel->channel0 > SG_ALL_CHANNELS ||
                   channel->channel1 > SG_ALL_CHANNELS
               ? NULL
               : (sg_channel_mask_t *)sg_channel_masks(modules) + sensor;
}

static uint32_t kind_of(const sg_channel_t *channel)
{
    const bool all0 = channel->channel0 == SG_ALL_CHANNELS;
    const bool all1 = channel->channel1 == SG_ALL_CHANNELS;
    return all0 && all1   ? SG_MASKS_SENSOR
           : all0 || all1 ? SG_MASKS_LINES
                          : SG_MASKS_CHANNELS;
}

static uint32_t sieve_of(uint32_t channel)
{
    return channel == SG_ALL_CHANNELS ? UINT32_MAX : 1u << channel % 32;
}

/* So far `last_slot` counts a sensor's keys. */
static sg_status_t add_tables(sg_buffer_t *block, sg_error_t *error)
{
    const sg_modules_t header = *SG_BUFFER_ITEMS(*block, sg_modules_t);
    for (uint32_t i = 0; i < header.n_sensors; i++) {
        sg_channel_mask_t mask;
        const size_t at = header.masks_at + i * sizeof mask;
        memcpy(&mask, block->data + at, sizeof mask);
        uint64_t slots = 1;
        while (slots < (uint64_t)SLOTS_PER_KEY * mask.last_slot) {
            slots *= 2;
        }
        if (mask.kinds) {
            SG_TRY(grow(block, slots * sizeof(uint64_t), &mask.keys_at, error));
            mask.last_slot = (uint32_t)(slots - 1);
            memcpy(block->data + at, &mask, sizeof mask);
        }
    }
    return SG_OK;
}

sg_status_t sg_append_mask(sg_buffer_t *modules, const sg_channel_t *channels,
                           size_t count, sg_error_t *error)
{
    if (!count) {
        return SG_OK;
    }
    uint32_t at = 0;
    SG_TRY(grow(modules,
                SG_BUFFER_ITEMS(*modules, sg_modules_t)->n_sensors *
                    sizeof(sg_channel_mask_t),
                &at, error));
    SG_BUFFER_ITEMS(*modules, sg_modules_t)->masks_at = at;
    for (const sg_channel_t *c = channels; c < channels + count; c++) {
        sg_channel_mask_t *mask = mask_for(modules, c);
        if (mask) {
            mask->kinds |= kind_of(c);
            mask->sieve[0] |= sieve_of(c->channel0);
            mask->sieve[1] |= sieve_of(c->channel1);
            mask->last_slot++;
        }
    }
    SG_TRY(add_tables(modules, error));
    for (const sg_channel_t *c = channels; c < channels + count; c++) {
        const sg_channel_mask_t *mask = mask_for(modules, c);
        if (mask) {
            const uint64_t key = sg_channel_key(c->channel0, c->channel1);
            *(uint64_t *)sg_mask_slot(SG_BUFFER_ITEMS(*modules, sg_modules_t),
                                      *mask, key) = key;
        }
    }
    return SG_OK;
}
