/* CRC-32. libdeflate's is about ten times as fast as zlib's. */
#ifndef SG_BASE_CRC_H
#define SG_BASE_CRC_H

#include <stddef.h>
#include <stdint.h>

#ifdef HAVE_LIBDEFLATE
#include <libdeflate.h>
#define CRC32 libdeflate_crc32
#else
#include <zlib.h>
#define CRC32 crc32_z
#endif

/* `sum` is that of what came before, or 0. */
static inline uint32_t sg_crc(uint32_t sum, const void *data, size_t bytes)
{
    return bytes ? (uint32_t)CRC32(sum, data, bytes) : sum;
}

#endif
