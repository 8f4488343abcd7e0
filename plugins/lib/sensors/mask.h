/* Adds masked channels to the block of sagitta/physics/modules.h. */
#ifndef SAGITTA_SENSORS_MASK_H
#define SAGITTA_SENSORS_MASK_H

#include <sagitta/physics/alignment.h>
#include <sagitta/physics/modules.h>
#include <sagitta/text/buffer.h>

#define SG_MAX_MASKED (1u << 22) /* rows of a mask's file; hot channels */

/* The channels may repeat and be SG_ALL_CHANNELS. Those that the block lacks
 * are passed over. */
sg_status_t sg_append_mask(sg_buffer_t *modules, const sg_channel_t *channels,
                           size_t count, sg_error_t *error);

#endif
