#include "base/heap.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

union sg_chunk {
    union sg_chunk *next;
    max_align_t alignment;
};

void *sg_heap_take(sg_heap_t *heap, size_t count, size_t size)
{
    union sg_chunk *chunk = calloc(1, sizeof *chunk + count * size);
    if (!chunk) {
        return NULL;
    }
    chunk->next = __atomic_exchange_n(&heap->chunks, chunk, __ATOMIC_RELAXED);
    return chunk + 1;
}

char *sg_heap_print(sg_heap_t *heap, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = sg_heap_take(heap, size, 1);
    if (text) {
        va_start(arguments, format);
        (void)vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

void sg_heap_free(sg_heap_t *heap)
{
    while (heap->chunks) {
        union sg_chunk *next = heap->chunks->next;
        free(heap->chunks);
        heap->chunks = next;
    }
}

void sg_copy_sized(void *to, size_t to_size, const void *from, size_t size)
{
    memset(to, 0, to_size);
    memcpy(to, from, size < to_size ? size : to_size);
}

double sg_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
