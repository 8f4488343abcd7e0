/* Statuses, error messages and the ABI version.
 *
 * Every struct that crosses the ABI opens with its own size in bytes and only
 * ever grows at its end; the host reads a field that a caller lacks as zero.
 * The few structs marked "fixed" never change. */
#ifndef SAGITTA_BASE_H
#define SAGITTA_BASE_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* A host loads modules of its own major version and no later minor version, so
 * a module can rely on all that its own headers declare. */
#define SG_ABI_MAJOR 1
#define SG_ABI_MINOR 1

#ifdef __cplusplus
#define SG_EXTERN extern "C"
#define SG_STATIC_ASSERT(condition, text) static_assert(condition, text)
#else
#define SG_EXTERN extern
#define SG_STATIC_ASSERT(condition, text) _Static_assert(condition, text)
#endif

#define SG_API SG_EXTERN __attribute__((visibility("default")))
#define SG_UNUSED __attribute__((unused))
#define SG_COUNT(array) ((uint32_t)(sizeof(array) / sizeof((array)[0])))

/* Marks a function that both host code and kernels may call. */
#if defined(__CUDACC__) || defined(__HIP__)
#define SG_INLINE static inline __attribute__((unused)) __host__ __device__
#else
#define SG_INLINE static inline __attribute__((unused))
#endif

/* Marks a function for host code alone. */
#define SG_HOST_INLINE static inline __attribute__((unused))

/* The index that points nowhere. */
#define SG_NONE 0xffffffffu

typedef int32_t sg_status_t;
enum {
    SG_OK = 0,
    SG_ERROR_USAGE = 1,    /* a call or command line that makes no sense */
    SG_ERROR_WORKFLOW = 2, /* the workflow or one of its parameters */
    SG_ERROR_MODULE = 3,   /* a missing, incompatible or misbehaving module */
    SG_ERROR_INPUT = 4,    /* the content of an input */
    SG_ERROR_IO = 5,       /* a file that cannot be read or written */
    SG_ERROR_MEMORY = 6,
    SG_ERROR_DEVICE = 7,
    SG_ERROR_CHECK = 8 /* a comparison or validation found differences */
};

/* Fixed. The caller owns it; the function that diagnoses a failure fills it
 * with the place, what was found and what was expected. */
typedef struct sg_error {
    char text[4096];
} sg_error_t;

/* Fixed. Events are ordered by run, then by event. */
typedef struct sg_event_id {
    uint64_t run;
    uint64_t event;
} sg_event_id_t;

SG_HOST_INLINE __attribute__((format(printf, 2, 3))) void
sg_error_set(sg_error_t *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
}

/* `return SG_FAIL(error, SG_ERROR_INPUT, "found %d, expected 1", n);` */
#define SG_FAIL(error, status, ...) (sg_error_set(error, __VA_ARGS__), (status))
#define SG_NO_MEMORY(error) SG_FAIL(error, SG_ERROR_MEMORY, "out of memory")

/* Passes a failure on to the caller. */
#define SG_TRY(call)                                                           \
    do {                                                                       \
        const sg_status_t sg_tried = (call);                                   \
        if (sg_tried != SG_OK) {                                               \
            return sg_tried;                                                   \
        }                                                                      \
    } while (0)

/* Row `index` of a table whose rows open with their size. */
SG_HOST_INLINE const void *sg_table_row(const void *rows, uint32_t index)
{
    return (const char *)rows + (size_t)index * *(const uint32_t *)rows;
}

#endif
