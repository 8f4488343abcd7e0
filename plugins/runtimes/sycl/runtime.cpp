/* Memory, streams and marks on SYCL. No exception leaves these functions. */
#include "runtime_sycl.h"
#include <inttypes.h>
#include <sagitta/soa.h>
#include <utility>

/* Enough to even out groups of unequal length. */
#define GROUPS_PER_UNIT 32

struct sg_mark {
    sycl::event event;
};

/* For calls that have no way to report a failure. */
template <typename action_t> static void quietly(action_t action) noexcept
{
    sg_error_t ignored;
    (void)guarded("", &ignored, [&] {
        action();
        return SG_OK;
    });
}

static void close_device(sg_device_t *device)
{
    delete device;
}

static sg_status_t allocate(sg_device_t *device, uint32_t kind, uint64_t bytes,
                            void **memory, sg_error_t *error)
{
    const bool pinned = kind == SG_MEMORY_PINNED;
    *memory = NULL;
    return guarded("allocate memory", error, [&]() -> sg_status_t {
        *memory = sycl::aligned_alloc(
            SG_ALIGNMENT, bytes ? bytes : 1, device->device, device->context,
            pinned ? sycl::usm::alloc::host : sycl::usm::alloc::device);
        if (!*memory) {
            return SG_FAIL(error, SG_ERROR_MEMORY,
                           "sycl cannot allocate %" PRIu64
                           " bytes of %s memory",
                           bytes, pinned ? "pinned" : "device");
        }
        return SG_OK;
    });
}

static void release(sg_device_t *device, uint32_t /* kind */, void *memory)
{
    quietly([&] { sycl::free(memory, device->context); });
}

static void stream_destroy(sg_stream_t *stream)
{
    if (stream) {
        quietly([&] { stream->native.queue.wait_and_throw(); });
        release(stream->device, SG_MEMORY_DEVICE, stream->native.spill);
        release(stream->device, SG_MEMORY_DEVICE, stream->mark_byte);
        delete stream;
    }
}

/* The handler may run in a destructor, so it must not throw. */
static sg_stream_t *new_stream(sg_device_t *device)
{
    const auto failure = std::make_shared<std::exception_ptr>();
    const auto keep_first = [failure](const sycl::exception_list &list) {
        if (!*failure && list.size() > 0) {
            *failure = *list.begin();
        }
    };
    const sycl::queue queue(device->context, device->device, keep_first,
                            {sycl::property::queue::in_order(),
                             sycl::property::queue::enable_profiling()});
    const uint32_t max_groups = device->info.compute_units * GROUPS_PER_UNIT;
    return new sg_stream_t{{queue, max_groups, NULL}, device, failure, NULL};
}

static sg_status_t furnish(sg_stream_t *stream, sg_error_t *error)
{
    sg_sycl_stream_t *const native = &stream->native;
    if (stream->device->info.max_group_bytes < SG_SYCL_GROUP_BYTES) {
        SG_TRY(allocate(stream->device, SG_MEMORY_DEVICE,
                        (uint64_t)native->max_groups * SG_SYCL_GROUP_BYTES,
                        (void **)&native->spill, error));
    }
    return allocate(stream->device, SG_MEMORY_DEVICE, 1,
                    (void **)&stream->mark_byte, error);
}

static sg_status_t stream_create(sg_device_t *device, sg_stream_t **stream,
                                 sg_error_t *error)
{
    SG_TRY(guarded("create a queue", error, [&] {
        *stream = new_stream(device);
        return SG_OK;
    }));
    const sg_status_t status = furnish(*stream, error);
    if (status != SG_OK) {
        stream_destroy(std::exchange(*stream, nullptr));
    }
    return status;
}

static void *stream_enter(sg_stream_t *stream)
{
    return &stream->native;
}

static sg_status_t wait_stream(sg_stream_t *stream, sg_error_t *error)
{
    return guarded("finish the batch", error, [&] {
        stream->native.queue.wait_and_throw();
        if (*stream->failure) {
            std::rethrow_exception(std::exchange(*stream->failure, nullptr));
        }
        return SG_OK;
    });
}

static sg_status_t copy(sg_stream_t *stream, void *to, const void *from,
                        uint64_t bytes, sg_error_t *error)
{
    return guarded("copy memory", error, [&] {
        if (bytes > 0) {
            stream->native.queue.memcpy(to, from, bytes);
        }
        return SG_OK;
    });
}

static sg_status_t fill(sg_stream_t *stream, void *to, uint8_t value,
                        uint64_t bytes, sg_error_t *error)
{
    return guarded("fill memory", error, [&] {
        if (bytes > 0) {
            stream->native.queue.memset(to, value, bytes);
        }
        return SG_OK;
    });
}

static sg_status_t mark_create(sg_device_t * /* device */, sg_mark_t **mark,
                               sg_error_t *error)
{
    return guarded("create an event", error, [&] {
        *mark = new sg_mark_t;
        return SG_OK;
    });
}

static void mark_destroy(sg_mark_t *mark)
{
    delete mark;
}

/* Only commands have times in SYCL, and this is the smallest one. */
static sg_status_t set_mark(sg_stream_t *stream, sg_mark_t *mark,
                            sg_error_t *error)
{
    return guarded("record an event", error, [&] {
        mark->event = stream->native.queue.memset(stream->mark_byte, 0, 1);
        return SG_OK;
    });
}

static double seconds_between(sg_mark_t *first, sg_mark_t *second)
{
    using end = sycl::info::event_profiling::command_end;
    int64_t nanoseconds = 0;
    quietly([&] {
        nanoseconds = (int64_t)(second->event.get_profiling_info<end>() -
                                first->event.get_profiling_info<end>());
    });
    return 1e-9 * (double)nanoseconds;
}

const sg_runtime_t sycl_runtime = {
    .size = sizeof(sg_runtime_t),
    .count = sycl_count,
    .describe = sycl_describe,
    .open = sycl_open,
    .close = close_device,
    .allocate = allocate,
    .release = release,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_enter = stream_enter,
    .wait = wait_stream,
    .copy = copy,
    .fill = fill,
    .scan = sycl_scan,
    .sort = sycl_sort,
    .mark_create = mark_create,
    .mark_destroy = mark_destroy,
    .mark = set_mark,
    .seconds_between = seconds_between,
    .range_begin = NULL,
    .range_end = NULL,
    .move = NULL,
};
