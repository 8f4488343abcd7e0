/* What the host gives a plugin: batches, conditions and services. */
#ifndef SAGITTA_HOST_H
#define SAGITTA_HOST_H

#include <sagitta/runtime.h>
#include <sagitta/soa.h>

#define SG_MAX_EXTENTS 32

/* Fixed. How kernels speak to the host; see sagitta/kernel.h. It is in device
 * memory and all zero at the start of a batch. */
typedef struct sg_flags {
    uint32_t halted; /* the serial number of the launch that stopped, or 0 */
    uint32_t again;
    uint64_t fault; /* the complement of (event, row, code), or 0 */
    uint32_t need[SG_MAX_EXTENTS];
} sg_flags_t;

/* A flat read-only block, such as a geometry, and the events it holds for.
 * It contains offsets and no pointers, so a copy of it works anywhere. All
 * events of a batch have the same conditions. */
typedef struct sg_conditions {
    uint32_t size;
    uint32_t version; /* of the block's layout */
    uint64_t bytes;
    const void *host;          /* aligned to SG_ALIGNMENT when handed out */
    const void *device;        /* the copy on the step's device */
    sg_event_id_t first, last; /* inclusive */
} sg_conditions_t;

typedef struct sg_host sg_host_t;

/* The events that one call works on. The host owns it and all that it points
 * to, for the length of that call. Sources and sinks get one event at a time,
 * in host memory. */
typedef struct sg_batch {
    uint32_t size;
    uint32_t n_events;
    const sg_event_id_t *events; /* in host memory */
    const sg_host_t *host;
    uint32_t n_ports;
    uint32_t iteration; /* from 0; see SG_ITERATES */
    /* By port; NULL where a port is not connected or is of the other sort. */
    const sg_table_t *const *tables;
    const sg_conditions_t *const *conditions;

    /* The rest is for algorithms. */
    const sg_device_info_t *device;
    char *scratch; /* see sg_take */
    uint64_t scratch_used;
    void *native_stream;
    sg_flags_t *flags;
    uint32_t launch;    /* the serial number of the latest launch */
    uint32_t cpu_level; /* vector instructions: 0 baseline, 1 AVX2, 2 AVX-512 */
    bool planning;      /* only sizes count; see sg_vtable_t */
} sg_batch_t;

typedef void sg_range_fn(void *data, uint32_t begin, uint32_t end);

/* Valid from `create` until `destroy` returns, from any thread. The calls that
 * return nothing report a failure when the plugin's own call has returned. */
struct sg_host {
    uint32_t size;
    /* A host service found by "name/revision", or NULL. */
    const void *(*extension)(const sg_host_t *host, const char *name);
    /* Calls `fn` on pieces of [0, count) of at least `grain` items, on the
     * job's threads, and returns when all are done. */
    void (*parallel_for)(const sg_host_t *host, uint32_t count, uint32_t grain,
                         sg_range_fn *fn, void *data);
    /* Puts a whole file into the output folder, or nothing. From a sink's
     * `write`, or its `parallel_for`, the file appears with the event's others,
     * and "eventN" in its name is followed by "-runR" unless the run is 0. */
    sg_status_t (*write_file)(const sg_host_t *host, const char *name,
                              const void *data, uint64_t bytes,
                              sg_error_t *error);
    /* Adds a line to the job's summary and report. The texts are copied. */
    void (*report_number)(const sg_host_t *host, const char *key, double value);
    void (*report_text)(const sg_host_t *host, const char *key,
                        const char *value);

    /* For sources: sets the rows of an output's block. Rows that were there
     * stay, new ones are zero, and views must be taken again. */
    sg_status_t (*resize)(sg_batch_t *batch, uint32_t port, const char *block,
                          uint64_t rows, sg_error_t *error);

    /* For algorithms, through the helpers below. */
    sg_extent_t (*reserve)(sg_batch_t *batch, uint32_t port, const char *name,
                           uint64_t count, bool may_grow);
    void *(*take)(sg_batch_t *batch, uint64_t bytes);
    void (*fill)(sg_batch_t *batch, void *to, uint8_t value, uint64_t bytes);
    void (*copy)(sg_batch_t *batch, void *to, const void *from, uint64_t bytes);
    void (*scan)(sg_batch_t *batch, const uint32_t *from, uint32_t *to,
                 uint32_t count);
    void (*sort)(sg_batch_t *batch, const sg_sort_t *sort);
    /* In `plan`: makes room for a scan or a sort of up to `count` items. */
    void (*plan_scan)(sg_batch_t *batch, uint32_t count);
    void (*plan_sort)(sg_batch_t *batch, uint32_t count);
    void (*launch_failed)(sg_batch_t *batch, const char *kernel,
                          const char *reason);
};

/* The next four give the same sizes while planning and while running. Every
 * ROWS block of a connected output needs one of the first two; on other outputs
 * they do nothing. */

/* Room for `rows` rows, a number that the kernels cannot exceed. */
SG_HOST_INLINE uint32_t sg_reserve(sg_batch_t *batch, uint32_t port,
                                   const char *block, uint64_t rows)
{
    return batch->host->reserve(batch, port, block, rows, false).capacity;
}

/* Room for about `rows` rows. It may be any number, even 0: a kernel has to
 * ask sg_fits, and the host grows it and replays the batch if need be. */
SG_HOST_INLINE uint32_t sg_estimate(sg_batch_t *batch, uint32_t port,
                                    const char *block, uint64_t rows)
{
    return batch->host->reserve(batch, port, block, rows, true).capacity;
}

/* The same for a number of items in scratch. `name` is a string literal. */
SG_HOST_INLINE sg_extent_t sg_estimate_scratch(sg_batch_t *batch,
                                               const char *name, uint64_t count)
{
    return batch->host->reserve(batch, SG_NONE, name, count, true);
}

/* Aligned, uninitialised device memory that lasts until the step ends. While
 * planning it is an address with nothing behind it, and in a `plan` NULL. */
SG_HOST_INLINE void *sg_take(sg_batch_t *batch, uint64_t bytes)
{
    return batch->host->take(batch, bytes);
}

#define SG_TAKE(batch, type, count)                                            \
    ((type *)sg_take(batch, (uint64_t)(count) * sizeof(type)))

/* A kernel's launcher, for the header that host code and kernels share. */
#define SG_KERNEL(name, args_t)                                                \
    SG_EXTERN void name##_launch(sg_batch_t *batch, const args_t *args,        \
                                 uint32_t bound, const uint32_t *count)

/* Enqueues a kernel for `bound` items or groups. `count`, unless NULL, points
 * to a number on the device that lowers the bound. `args` is copied. */
#define SG_LAUNCH(batch, name, args, bound, count)                             \
    name##_launch(batch, args, bound, count)

#endif
