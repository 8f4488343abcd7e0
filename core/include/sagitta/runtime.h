/* What a back end's runtime module gives the host: devices, memory, streams.
 *
 * Any thread may call any function, but a stream is used by one thread at a
 * time. Work on a stream runs in order and may still be running when the call
 * returns; its failure is reported by `wait` at the latest. */
#ifndef SAGITTA_RUNTIME_H
#define SAGITTA_RUNTIME_H

#include <sagitta/base.h>

/* The caller sets `size`; the runtime fills what lies within it. */
typedef struct sg_device_info {
    uint32_t size;
    uint32_t index;
    char name[128];
    /* Devices with equal text here can use each other's pointers. "host" is
     * the process's ordinary memory. */
    char memory_space[64];
    uint64_t memory_bytes;
    uint64_t cache_bytes;
    uint32_t compute_units;
    uint32_t warp_size;
    uint32_t max_group_lanes;
    uint32_t max_group_bytes; /* of memory shared by a group */
    /* `auto` takes the usable device with the highest rank. The cpu back end
     * has 10, and a vendor's own back end on its GPU has 100. */
    uint32_t rank;
} sg_device_info_t;

typedef struct sg_device sg_device_t;
typedef struct sg_stream sg_stream_t;
typedef struct sg_mark sg_mark_t;

enum {
    SG_MEMORY_DEVICE = 1,
    SG_MEMORY_PINNED = 2 /* host memory that the device copies quickly */
};

/* Sorts `count` pairs by the low `key_bits` bits of their keys, keeping the
 * order of equal ones. The inputs stay as they are. */
typedef struct sg_sort {
    uint32_t size;
    uint32_t count;
    uint32_t key_bits;
    const uint64_t *keys;
    const uint32_t *values;
    uint64_t *sorted_keys;
    uint32_t *sorted_values;
} sg_sort_t;

typedef struct sg_move {
    void *to;
    const void *from;
    uint64_t bytes;
} sg_move_t;

typedef struct sg_runtime {
    uint32_t size;
    /* Fails, with the reason, if there is no device at all. */
    sg_status_t (*count)(uint32_t *n_devices, sg_error_t *error);
    /* Fails, with the reason, if this device cannot run the kernels. */
    sg_status_t (*describe)(uint32_t index, sg_device_info_t *info,
                            sg_error_t *error);
    sg_status_t (*open)(uint32_t index, sg_device_t **device,
                        sg_error_t *error);
    void (*close)(sg_device_t *device);

    /* Aligned to SG_ALIGNMENT. A lack of room is SG_ERROR_MEMORY. */
    sg_status_t (*allocate)(sg_device_t *device, uint32_t kind, uint64_t bytes,
                            void **memory, sg_error_t *error);
    void (*release)(sg_device_t *device, uint32_t kind, void *memory);

    sg_status_t (*stream_create)(sg_device_t *device, sg_stream_t **stream,
                                 sg_error_t *error);
    void (*stream_destroy)(sg_stream_t *stream);
    /* Makes the stream's device current in this thread, and returns what the
     * launch layer needs, such as a cudaStream_t. */
    void *(*stream_enter)(sg_stream_t *stream);
    sg_status_t (*wait)(sg_stream_t *stream, sg_error_t *error);

    /* Either side may be host or device memory. */
    sg_status_t (*copy)(sg_stream_t *stream, void *to, const void *from,
                        uint64_t bytes, sg_error_t *error);
    sg_status_t (*fill)(sg_stream_t *stream, void *to, uint8_t value,
                        uint64_t bytes, sg_error_t *error);

    /* With NULL scratch these two only store the bytes that they need, and
     * otherwise `*scratch_bytes` tells them how many there are.
     * `scan` writes exclusive prefix sums, and `to` may equal `from`. */
    sg_status_t (*scan)(sg_stream_t *stream, const uint32_t *from, uint32_t *to,
                        uint32_t count, void *scratch, uint64_t *scratch_bytes,
                        sg_error_t *error);
    sg_status_t (*sort)(sg_stream_t *stream, const sg_sort_t *sort,
                        void *scratch, uint64_t *scratch_bytes,
                        sg_error_t *error);

    /* A mark takes the time at which a stream reaches it. */
    sg_status_t (*mark_create)(sg_device_t *device, sg_mark_t **mark,
                               sg_error_t *error);
    void (*mark_destroy)(sg_mark_t *mark);
    sg_status_t (*mark)(sg_stream_t *stream, sg_mark_t *mark,
                        sg_error_t *error);
    /* Only after a `wait` for both. */
    double (*seconds_between)(sg_mark_t *first, sg_mark_t *second);

    /* Optional: named ranges for the vendor's profiler. */
    void (*range_begin)(const char *name);
    void (*range_end)(void);

    /* Optional: as `copy` for each, in any order, all within the device's own
     * memory. The list itself may be changed as soon as the call returns. */
    sg_status_t (*move)(sg_stream_t *stream, const sg_move_t *moves,
                        uint32_t count, sg_error_t *error);
} sg_runtime_t;

#endif
