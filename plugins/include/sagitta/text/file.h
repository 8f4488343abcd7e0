/* Text files, plain or gzip, whole or line by line. A UTF-8 byte-order mark is
 * dropped. Link with zlib. */
#ifndef SAGITTA_TEXT_FILE_H
#define SAGITTA_TEXT_FILE_H

#include <inttypes.h>
#include <sagitta/text/buffer.h>

#define SG_MAX_LINE_BYTES (1u << 20)
#define SG_MAX_FILE_BYTES 0x7fff0000u /* unpacked: just under 2 GiB */
/* Beyond this size a gzip file may be at most SG_MAX_PACKING times smaller. */
#define SG_ANY_PACKING_BYTES (64u << 20)
#define SG_MAX_PACKING 250u

/* Appends a file's bytes, as they are, and a NUL that `bytes` does not count.
 * The caller frees the buffer, after a failure too. */
sg_status_t sg_read_file(const char *path, sg_buffer_t *content,
                         sg_error_t *error);

/* The same for text: drops a byte-order mark and refuses UTF-16. */
sg_status_t sg_read_text(const char *path, sg_buffer_t *content,
                         sg_error_t *error);

typedef struct {
    const char *path;
    /* The current line without its LF, CRLF or CR, followed by a NUL; NULL at
     * the end of the file. The caller may change it until the next call. */
    char *text;
    size_t length;
    uint64_t number; /* from 1 */

    struct gzFile_s *file;
    char *buffer, *next, *end; /* `end` points to eight NULs */
    bool at_end, has_cr;
} sg_lines_t;

/* Call sg_lines_close after a failure too. */
sg_status_t sg_lines_open(sg_lines_t *lines, const char *path,
                          sg_error_t *error);
sg_status_t sg_lines_next(sg_lines_t *lines, sg_error_t *error);

/* For a caller that has read on from `next` by itself: passes that line, if it
 * ends at `stop` and is not empty. `text` stays as it was. */
SG_HOST_INLINE bool sg_lines_pass(sg_lines_t *lines, const char *stop)
{
    const size_t length = (size_t)(stop - lines->next), cr = *stop == '\r';
    if (stop[cr] != '\n' || length - 1 >= SG_MAX_LINE_BYTES) {
        return false;
    }
    lines->next += length + cr + 1;
    lines->number++;
    return true;
}
void sg_lines_close(sg_lines_t *lines);

/* These pass a status on and, if it is a failure, put a place before its text:
 * "PLACE: ", "PATH:LINE: ", or "PATH: " for line 0. */
__attribute__((format(printf, 3, 4))) sg_status_t
sg_failed_at(sg_status_t status, sg_error_t *error, const char *format, ...);

SG_HOST_INLINE sg_status_t sg_in_line(sg_status_t status, const char *path,
                                      uint64_t line, sg_error_t *error)
{
    if (status != SG_OK) {
        (void)sg_failed_at(status, error, line ? "%s:%" PRIu64 : "%s", path,
                           line);
    }
    return status;
}

#define sg_in_file(status, path, error) sg_in_line(status, path, 0, error)

/* SG_FAIL for a fault in a line of an input. */
#define SG_BAD_LINE(error, path, line, ...)                                    \
    sg_in_line(SG_FAIL(error, SG_ERROR_INPUT, __VA_ARGS__), path, line, error)

#endif
