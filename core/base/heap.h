/* Allocations that are all freed together, and small helpers for text. */
#ifndef SG_BASE_HEAP_H
#define SG_BASE_HEAP_H

#include <sagitta/text/buffer.h>

/* Several threads may take from one at once. */
typedef struct {
    union sg_chunk *chunks; /* Clang cannot set an _Atomic one with {0} */
} sg_heap_t;

/* Zeroed memory, or NULL. */
void *sg_heap_take(sg_heap_t *heap, size_t count, size_t size);
__attribute__((format(printf, 2, 3))) char *
sg_heap_print(sg_heap_t *heap, const char *format, ...);
void sg_heap_free(sg_heap_t *heap);

/* These return from a function that has an `error`, if memory runs out. */
#define SG_NEW(heap, pointer, count)                                           \
    SG_GOT((pointer) = sg_heap_take(heap, count, sizeof *(pointer)))
#define SG_PRINT(heap, pointer, ...)                                           \
    SG_GOT((pointer) = sg_heap_print(heap, __VA_ARGS__))

/* Copies a struct that opens with, or is known to have, `size` bytes into one
 * of today's size; fields that it lacks become zero. */
void sg_copy_sized(void *to, size_t to_size, const void *from, size_t size);

/* Seconds on a monotonic clock. */
double sg_now(void);

#endif
