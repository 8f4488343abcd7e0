#include <sagitta/text/write.h>

#include <inttypes.h>
#include <limits.h>
#include <sagitta/extensions.h>
#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WINDOW (MAX_WBITS + 16)

/* The header has no time, so the bytes depend on the content alone. */
static sg_status_t pack(const sg_buffer_t *content, sg_buffer_t *packed,
                        sg_error_t *error)
{
    z_stream stream = {.next_in = (const Bytef *)content->data};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, 8,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        return SG_NO_MEMORY(error);
    }
    const uInt piece = 1u << 20;
    sg_status_t status = SG_OK;
    for (int result = Z_OK; result == Z_OK;) {
        status = sg_buffer_reserve(packed, piece, error);
        if (status != SG_OK) {
            break;
        }
        const size_t left = content->bytes - stream.total_in;
        stream.avail_in = left < piece ? (uInt)left : piece;
        stream.next_out = (Bytef *)packed->data + packed->bytes;
        stream.avail_out = piece;
        result = deflate(&stream, left <= piece ? Z_FINISH : Z_NO_FLUSH);
        packed->bytes = stream.total_out;
    }
    (void)deflateEnd(&stream);
    return status;
}

/* Points `*content` to its packed form, if the name asks for that. */
static sg_status_t pack_for(const char *name, const sg_buffer_t **content,
                            sg_buffer_t *packed, sg_error_t *error)
{
    const char *const ending = strrchr(name, '.');
    if (ending && strcmp(ending, ".gz") == 0) {
        SG_TRY(pack(*content, packed, error));
        *content = packed;
    }
    return SG_OK;
}

sg_status_t sg_write_file(const sg_host_t *host, const char *name,
                          const sg_buffer_t *content, sg_error_t *error)
{
    sg_buffer_t packed = {0};
    sg_status_t status = pack_for(name, &content, &packed, error);
    if (status == SG_OK) {
        status =
            host->write_file(host, name, content->data, content->bytes, error);
    }
    free(packed.data);
    return status;
}

sg_status_t sg_write_part(const sg_host_t *host, const char *name,
                          const sg_buffer_t *content, uint32_t flags,
                          sg_error_t *error)
{
    const sg_parts_t *parts = host->extension(host, SG_PARTS);
    sg_buffer_t packed = {0};
    sg_status_t status = pack_for(name, &content, &packed, error);
    if (status == SG_OK) {
        status = parts->write(host, name, content->data, content->bytes, flags,
                              error);
    }
    free(packed.data);
    return status;
}

sg_status_t sg_write_event_file(const sg_batch_t *batch, const char *suffix,
                                const sg_buffer_t *content, sg_error_t *error)
{
    char name[NAME_MAX + 1];
    const int length = snprintf(name, sizeof name, "event%09" PRIu64 "-%s",
                                batch->events[0].event, suffix);
    if (length < 0 || (size_t)length >= sizeof name) {
        return SG_FAIL(error, SG_ERROR_IO, "the file name %s... is too long",
                       name);
    }
    return sg_write_file(batch->host, name, content, error);
}
