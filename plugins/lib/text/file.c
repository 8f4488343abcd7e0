#include <sagitta/text/file.h>

#include <errno.h>
#include <sys/stat.h>
#include <zlib.h>

/* Small enough to be parsed while it is still in the cache. */
#define CHUNK_BYTES (128u << 10)

sg_status_t sg_failed_at(sg_status_t status, sg_error_t *error,
                         const char *format, ...)
{
    if (status != SG_OK) {
        sg_error_t place;
        const sg_error_t cause = *error;
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(place.text, sizeof place.text, format, arguments);
        va_end(arguments);
        sg_error_set(error, "%s: %s", place.text, cause.text);
    }
    return status;
}

static sg_status_t open_file(const char *path, gzFile *file, sg_error_t *error)
{
    struct stat about;
    if (stat(path, &about) == 0) {
        if (S_ISDIR(about.st_mode)) {
            return SG_FAIL(error, SG_ERROR_IO,
                           "%s: found a folder, expected a file", path);
        }
        if (about.st_size > SG_MAX_FILE_BYTES) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "%s: found %jd bytes, expected less than 2 GiB",
                           path, (intmax_t)about.st_size);
        }
    }
    *file = gzopen(path, "rbe");
    if (!*file) {
        return SG_FAIL(error, SG_ERROR_IO, "%s: cannot open: %s", path,
                       strerror(errno));
    }
    return SG_OK;
}

static sg_status_t check_stream(gzFile file, sg_error_t *error)
{
    int code = Z_OK;
    (void)gzerror(file, &code);
    switch (code) {
    case Z_OK:
        return SG_OK;
    case Z_ERRNO:
        return SG_FAIL(error, SG_ERROR_IO, "cannot read: %s", strerror(errno));
    case Z_MEM_ERROR:
        return SG_NO_MEMORY(error);
    case Z_BUF_ERROR:
        return SG_FAIL(error, SG_ERROR_INPUT, "the gzip stream is cut off");
    default:
        return SG_FAIL(error, SG_ERROR_INPUT, "the gzip stream is damaged");
    }
}

static sg_status_t check_size(gzFile file, sg_error_t *error)
{
    const int64_t unpacked = gztell(file);
    if (unpacked > SG_MAX_FILE_BYTES) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "the file unpacks to more than the limit of 2 GiB");
    }
    const int64_t packed = unpacked > SG_ANY_PACKING_BYTES ? gzoffset(file) : 0;
    if (packed > 0 && unpacked / packed > SG_MAX_PACKING) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "the file unpacks to more than %u MiB and to more than "
                       "%u times its size; unpack it first if that is right",
                       SG_ANY_PACKING_BYTES >> 20, SG_MAX_PACKING);
    }
    return SG_OK;
}

/* Gives what a cut-off stream still holds first, and the error after it. */
static sg_status_t read_chunk(gzFile file, char *to, size_t *bytes,
                              sg_error_t *error)
{
    const int got = gzread(file, to, CHUNK_BYTES);
    *bytes = got > 0 ? (size_t)got : 0;
    return got > 0 ? check_size(file, error) : check_stream(file, error);
}

static sg_status_t measure_mark(const char *text, size_t bytes, size_t *mark,
                                sg_error_t *error)
{
    *mark = bytes >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (bytes >= 2 &&
        (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0 ||
         !text[0] != !text[1])) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found UTF-16 or binary data, expected UTF-8 text");
    }
    return SG_OK;
}

static sg_status_t read_all(gzFile file, sg_buffer_t *content,
                            sg_error_t *error)
{
    for (size_t got = 1; got; content->bytes += got) {
        SG_TRY(sg_buffer_reserve(content, CHUNK_BYTES + 1, error));
        SG_TRY(read_chunk(file, content->data + content->bytes, &got, error));
    }
    content->data[content->bytes] = 0;
    return SG_OK;
}

sg_status_t sg_read_file(const char *path, sg_buffer_t *content,
                         sg_error_t *error)
{
    gzFile file = NULL;
    SG_TRY(open_file(path, &file, error));
    const sg_status_t status = read_all(file, content, error);
    (void)gzclose(file);
    return sg_in_file(status, path, error);
}

sg_status_t sg_read_text(const char *path, sg_buffer_t *content,
                         sg_error_t *error)
{
    const size_t start = content->bytes;
    SG_TRY(sg_read_file(path, content, error));
    char *const text = content->data + start;
    size_t mark = 0;
    SG_TRY(sg_in_line(measure_mark(text, content->bytes - start, &mark, error),
                      path, 1, error));
    if (mark) {
        content->bytes -= mark;
        memmove(text, text + mark, content->bytes - start + 1);
    }
    return SG_OK;
}

/* Moves the unfinished line to the buffer's start, and reads on after it. */
static sg_status_t refill(sg_lines_t *lines, sg_error_t *error)
{
    const size_t kept = (size_t)(lines->end - lines->next);
    size_t got = 0;
    memmove(lines->buffer, lines->next, kept);
    SG_TRY(read_chunk(lines->file, lines->buffer + kept, &got, error));
    lines->next = lines->buffer;
    lines->end = lines->buffer + kept + got;
    memset(lines->end, 0, sizeof(uint64_t));
    lines->at_end = got == 0;
    lines->has_cr = memchr(lines->buffer, '\r', kept + got) != NULL;
    return SG_OK;
}

sg_status_t sg_lines_open(sg_lines_t *lines, const char *path,
                          sg_error_t *error)
{
    *lines = (sg_lines_t){.path = path};
    SG_TRY(open_file(path, &lines->file, error));
    lines->buffer =
        malloc(SG_MAX_LINE_BYTES + CHUNK_BYTES + 1 + sizeof(uint64_t));
    SG_GOT(lines->buffer);
    lines->next = lines->end = lines->buffer;
    size_t mark = 0;
    sg_status_t status = refill(lines, error);
    if (status == SG_OK) {
        status = measure_mark(lines->next, (size_t)(lines->end - lines->next),
                              &mark, error);
    }
    lines->next += mark;
    return sg_in_line(status, path, 1, error);
}

/* The first line end in the buffer, or the buffer's end. */
static char *line_end(const sg_lines_t *lines)
{
    char *at = lines->next;
    if (!lines->has_cr) {
        at = memchr(at, '\n', (size_t)(lines->end - at));
        return at ? at : lines->end;
    }
    while (at < lines->end && *at != '\n' && *at != '\r') {
        at++;
    }
    return at;
}

static sg_status_t next_line(sg_lines_t *lines, sg_error_t *error)
{
    for (;;) {
        char *const stop = line_end(lines);
        lines->length = (size_t)(stop - lines->next);
        if (lines->length > SG_MAX_LINE_BYTES) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "the line is longer than the limit of %u bytes",
                           SG_MAX_LINE_BYTES);
        }
        /* A CR in the last byte may be half of a CRLF. */
        const ptrdiff_t left = lines->end - stop;
        if (left >= 2 || lines->at_end) {
            const bool crlf = left >= 2 && stop[0] == '\r' && stop[1] == '\n';
            lines->text = lines->next < lines->end ? lines->next : NULL;
            lines->next = stop + (left > 0) + crlf;
            *stop = 0;
            return SG_OK;
        }
        SG_TRY(refill(lines, error));
    }
}

sg_status_t sg_lines_next(sg_lines_t *lines, sg_error_t *error)
{
    lines->number++;
    return sg_in_line(next_line(lines, error), lines->path, lines->number,
                      error);
}

void sg_lines_close(sg_lines_t *lines)
{
    if (lines->file) {
        (void)gzclose(lines->file);
    }
    free(lines->buffer);
    *lines = (sg_lines_t){0};
}
