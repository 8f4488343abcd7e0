/* CRC-32. libdeflate's is about ten times as fast as zlib's. */
#ifndef SG_BASE_CRC_H
#define SG_BASE_CRC_H

#include <libdeflate.h>
#include <stddef.h>
#include <stdint.h>

/* `sum` is that of what came before, or 0. */
static inline uint32_t sg_crc(uint32_t sum, const void *data, size_t bytes)
{
    return bytes ? libdeflate_crc32(sum, data, bytes) : sum;
}

#endif
