/* ACTS geometry ids, from their parts and in words. */
#ifndef SAGITTA_READERS_GEOMETRY_ID_H
#define SAGITTA_READERS_GEOMETRY_ID_H

#include <inttypes.h>
#include <sagitta/physics/modules.h>

#define SG_MAX_VOLUME 0xffu
#define SG_MAX_LAYER 0xfffu
#define SG_MAX_SENSITIVE 0xfffffu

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
    *id = volume << 56 | layer << 36 | sensitive << 8;
    return SG_OK;
}

SG_HOST_INLINE uint32_t sg_volume_of(uint64_t id)
{
    return (uint32_t)(id >> 56);
}

typedef struct {
    char text[96];
} sg_id_name_t;

SG_HOST_INLINE sg_id_name_t sg_id_name(uint64_t id)
{
    sg_id_name_t name;
    (void)snprintf(name.text, sizeof name.text,
                   "%" PRIu64 " (volume %u, layer %u, module %u)", id,
                   sg_volume_of(id), (unsigned)((id & SG_ID_LAYER) >> 36),
                   (unsigned)((id & SG_ID_SENSITIVE) >> 8));
    return name;
}

#endif
