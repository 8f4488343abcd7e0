/* Memory that grows at its end. A zeroed buffer is empty; free `data`. */
#ifndef SAGITTA_TEXT_BUFFER_H
#define SAGITTA_TEXT_BUFFER_H

#include <sagitta/base.h>
#include <stdlib.h>
#include <string.h>

/* Returns from a function that has an `error`, if memory ran out. */
#define SG_GOT(pointer)                                                        \
    do {                                                                       \
        if (!(pointer)) {                                                      \
            return SG_NO_MEMORY(error);                                        \
        }                                                                      \
    } while (0)

/* For the comparisons that qsort takes. */
#define SG_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef struct {
    char *data;
    size_t bytes;
    size_t capacity;
} sg_buffer_t;

/* Makes room for `more` bytes after those in use. */
SG_HOST_INLINE sg_status_t sg_buffer_reserve(sg_buffer_t *buffer, size_t more,
                                             sg_error_t *error)
{
    if (buffer->data && buffer->capacity - buffer->bytes >= more) {
        return SG_OK;
    }
    const size_t capacity = buffer->bytes + buffer->capacity + more + 256;
    char *const data = (char *)realloc(buffer->data, capacity);
    if (!data) {
        return SG_NO_MEMORY(error);
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return SG_OK;
}

/* `item` may be NULL if it has no bytes. */
SG_HOST_INLINE sg_status_t sg_buffer_add(sg_buffer_t *buffer, const void *item,
                                         size_t bytes, sg_error_t *error)
{
    SG_TRY(sg_buffer_reserve(buffer, bytes, error));
    if (bytes) {
        memcpy(buffer->data + buffer->bytes, item, bytes);
    }
    buffer->bytes += bytes;
    return SG_OK;
}

/* A buffer seen as an array. */
#define SG_BUFFER_ITEMS(buffer, type) ((type *)(void *)(buffer).data)
#define SG_BUFFER_COUNT(buffer, type) ((buffer).bytes / sizeof(type))

#endif
