/* ACTS geometry ids: their parts, and their form in words. */
#ifndef SAGITTA_PHYSICS_GEOMETRY_ID_H
#define SAGITTA_PHYSICS_GEOMETRY_ID_H

#include <inttypes.h>
#include <sagitta/base.h>

#define SG_ID_VOLUME 0xff00000000000000ull
#define SG_ID_LAYER 0x0000fff000000000ull
#define SG_ID_SENSITIVE 0x000000000fffff00ull
#define SG_ID_EXTRA 0x00000000000000ffull /* free for the experiment's use */

#define SG_MAX_VOLUME 0xffu
#define SG_MAX_LAYER 0xfffu
#define SG_MAX_SENSITIVE 0xfffffu
#define SG_MAX_EXTRA 0xffu

/* Of parts that are known to be in range. */
SG_INLINE uint64_t sg_geometry_id(uint64_t volume, uint64_t layer,
                                  uint64_t sensitive)
{
    return volume << 56 | layer << 36 | sensitive << 8;
}

SG_INLINE uint32_t sg_volume_of(uint64_t id)
{
    return (uint32_t)(id >> 56);
}

SG_INLINE uint32_t sg_layer_of(uint64_t id)
{
    return (uint32_t)((id & SG_ID_LAYER) >> 36);
}

SG_INLINE uint32_t sg_sensitive_of(uint64_t id)
{
    return (uint32_t)((id & SG_ID_SENSITIVE) >> 8);
}

/* Of parts that a file gave. */
SG_HOST_INLINE sg_status_t sg_make_id(uint64_t volume, uint64_t layer,
                                      uint64_t sensitive, uint64_t *id,
                                      sg_error_t *error)
{
    if (volume > SG_MAX_VOLUME || layer > SG_MAX_LAYER ||
        sensitive > SG_MAX_SENSITIVE) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found volume %" PRIu64 ", layer %" PRIu64
                       ", module %" PRIu64 ", expected at most %u, %u and %u",
                       volume, layer, sensitive, SG_MAX_VOLUME, SG_MAX_LAYER,
                       SG_MAX_SENSITIVE);
    }
    *id = sg_geometry_id(volume, layer, sensitive);
    return SG_OK;
}

typedef struct {
    char text[96];
} sg_id_name_t;

SG_HOST_INLINE sg_id_name_t sg_id_name(uint64_t id)
{
    sg_id_name_t name;
    (void)snprintf(name.text, sizeof name.text,
                   "%" PRIu64 " (volume %u, layer %u, module %u)", id,
                   sg_volume_of(id), sg_layer_of(id), sg_sensitive_of(id));
    return name;
}

#endif
