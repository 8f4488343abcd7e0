/* Memory, streams and marks on CUDA and HIP. The current device belongs to the
 * calling thread, so every call sets it. */
#include "runtime_gpu.h"
#include <atomic>
#include <inttypes.h>
#include <new>
#include <sagitta/soa.h>
#include <sys/mman.h>
#include <time.h>

#if !SG_GPU_AMD && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define HAVE_NVTX
#endif

#if SG_GPU_HIP
#define ALLOCATE_PINNED(at, bytes)                                             \
    hipHostMalloc(at, bytes, hipHostMallocPortable)
#define RELEASE_PINNED hipHostFree
#else
#define ALLOCATE_PINNED(at, bytes)                                             \
    cudaHostAlloc(at, bytes, cudaHostAllocPortable)
#define RELEASE_PINNED cudaFreeHost
#endif

struct sg_mark {
    int device;
    API(Event_t) native;
};

static sg_status_t use_device(int index, sg_error_t *error)
{
    return gpu_check(API(SetDevice)(index), "use the device", error);
}

static sg_status_t open_device(uint32_t index, sg_device_t **device,
                               sg_error_t *error)
{
    SG_TRY(use_device((int)index, error));
    SG_TRY(gpu_check(API(Free)(NULL), "open the device", error));
    *device = new (std::nothrow) sg_device_t{(int)index};
    return *device ? SG_OK : SG_NO_MEMORY(error);
}

/* The context stays: the other back end, or the program, may be using it. */
static void close_device(sg_device_t *device)
{
    delete device;
}

/* The driver pins page by page, and stalls every stream meanwhile. Huge pages
 * that are already there take it a fifteenth of the time. */
enum { PAGE = 4096, HUGE_PAGE = 2 << 20 };

/* NULL if it cannot be had in this way. */
static void *pin_huge_pages(size_t bytes)
{
    void *const memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        return NULL;
    }
    (void)madvise(memory, bytes, MADV_HUGEPAGE);
    for (size_t at = 0; at < bytes; at += PAGE) {
        static_cast<volatile char *>(memory)[at] = 0;
    }
    if (API(HostRegister)(memory, bytes, API(HostRegisterPortable)) ==
        API(Success)) {
        return memory;
    }
    (void)API(GetLastError)();
    (void)munmap(memory, bytes);
    return NULL;
}

/* Before the memory lies the size of its mapping, or 0 if it is the driver's.
 */
static sg_gpu_result_t allocate_pinned(void **memory, size_t bytes)
{
    const size_t whole =
        bytes < SIZE_MAX - SG_ALIGNMENT ? bytes + SG_ALIGNMENT : bytes;
    const size_t pages = (whole + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    void *start =
        pages >= whole && whole >= HUGE_PAGE / 2 ? pin_huge_pages(pages) : NULL;
    const size_t mapped = start ? pages : 0;
    const sg_gpu_result_t result =
        start ? API(Success) : ALLOCATE_PINNED(&start, whole);
    if (result == API(Success)) {
        *static_cast<size_t *>(start) = mapped;
        *memory = static_cast<char *>(start) + SG_ALIGNMENT;
    }
    return result;
}

static void release_pinned(void *memory)
{
    void *const start = static_cast<char *>(memory) - SG_ALIGNMENT;
    const size_t mapped = *static_cast<size_t *>(start);
    if (mapped) {
        (void)API(HostUnregister)(start);
        (void)munmap(start, mapped);
    } else {
        (void)RELEASE_PINNED(start);
    }
}

static sg_status_t allocate(sg_device_t *device, uint32_t kind, uint64_t bytes,
                            void **memory, sg_error_t *error)
{
    const bool pinned = kind == SG_MEMORY_PINNED;
    const size_t size = bytes ? bytes : 1;
    char what[96];
    (void)snprintf(what, sizeof what, "allocate %" PRIu64 " bytes of %s memory",
                   bytes, pinned ? "pinned" : "device");
    *memory = NULL;
    SG_TRY(use_device(device->index, error));
    return gpu_check(pinned ? allocate_pinned(memory, size)
                            : API(Malloc)(memory, size),
                     what, error);
}

static void release(sg_device_t *device, uint32_t kind, void *memory)
{
    (void)API(SetDevice)(device->index);
    if (kind != SG_MEMORY_PINNED) {
        (void)API(Free)(memory);
    } else if (memory) {
        release_pinned(memory);
    }
}

static sg_status_t stream_create(sg_device_t *device, sg_stream_t **stream,
                                 sg_error_t *error)
{
    sg_gpu_stream_t native;
    SG_TRY(use_device(device->index, error));
    SG_TRY(
        gpu_check(API(StreamCreateWithFlags)(&native, API(StreamNonBlocking)),
                  "create a stream", error));
    *stream =
        new (std::nothrow) sg_stream_t{device->index, native, NULL, {0, 0}};
    const sg_status_t status =
        !*stream
            ? SG_NO_MEMORY(error)
            : gpu_check(API(EventCreateWithFlags)(&(*stream)->alarm,
                                                  API(EventBlockingSync) |
                                                      API(EventDisableTiming)),
                        "create a stream", error);
    if (status != SG_OK) {
        (void)API(StreamDestroy)(native);
        delete *stream;
        *stream = NULL;
    }
    return status;
}

static void stream_destroy(sg_stream_t *stream)
{
    if (stream) {
        (void)API(StreamSynchronize)(gpu_enter(stream));
        (void)API(StreamDestroy)(stream->native);
        (void)API(EventDestroy)(stream->alarm);
        delete stream;
    }
}

static void *stream_enter(sg_stream_t *stream)
{
    return gpu_enter(stream);
}

static double now(void)
{
    timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static sg_gpu_result_t sleep_on(sg_stream_t *stream)
{
    const sg_gpu_result_t result =
        API(EventRecord)(stream->alarm, gpu_enter(stream));
    return result == API(Success) ? API(EventSynchronize)(stream->alarm)
                                  : result;
}

/* The driver spins, which is the quickest way to learn of the end. But while
 * several streams have long batches, their readers need the cores. */
static sg_status_t wait_stream(sg_stream_t *stream, sg_error_t *error)
{
    static std::atomic<uint32_t> n_waiting;
    const double long_wait = 2e-3;
    const double begin = now();
    const bool sleeps =
        n_waiting++ > 0 && stream->waits[0] + stream->waits[1] > 2 * long_wait;
    const sg_gpu_result_t result =
        sleeps ? sleep_on(stream) : API(StreamSynchronize)(gpu_enter(stream));
    n_waiting--;
    stream->waits[1] = stream->waits[0];
    stream->waits[0] = now() - begin;
    return gpu_check(result, "finish the batch", error);
}

static sg_status_t fill(sg_stream_t *stream, void *to, uint8_t value,
                        uint64_t bytes, sg_error_t *error)
{
    if (bytes == 0) {
        return SG_OK;
    }
    return gpu_check(API(MemsetAsync)(to, value, bytes, gpu_enter(stream)),
                     "fill memory", error);
}

static sg_status_t mark_create(sg_device_t *device, sg_mark_t **mark,
                               sg_error_t *error)
{
    API(Event_t) native;
    SG_TRY(use_device(device->index, error));
    SG_TRY(gpu_check(API(EventCreate)(&native), "create an event", error));
    *mark = new (std::nothrow) sg_mark_t{device->index, native};
    if (!*mark) {
        (void)API(EventDestroy)(native);
        return SG_NO_MEMORY(error);
    }
    return SG_OK;
}

static void mark_destroy(sg_mark_t *mark)
{
    if (mark) {
        (void)API(SetDevice)(mark->device);
        (void)API(EventDestroy)(mark->native);
        delete mark;
    }
}

static sg_status_t set_mark(sg_stream_t *stream, sg_mark_t *mark,
                            sg_error_t *error)
{
    return gpu_check(API(EventRecord)(mark->native, gpu_enter(stream)),
                     "record an event", error);
}

static double seconds_between(sg_mark_t *first, sg_mark_t *second)
{
    float milliseconds = 0;
    (void)API(SetDevice)(first->device);
    if (API(EventElapsedTime)(&milliseconds, first->native, second->native) !=
        API(Success)) {
        (void)API(GetLastError)();
    }
    return 1e-3 * (double)milliseconds;
}

#ifdef HAVE_NVTX
static void range_begin(const char *name)
{
    (void)nvtxRangePushA(name);
}

static void range_end(void)
{
    (void)nvtxRangePop();
}
#endif

sg_runtime_t gpu_runtime = {
    .size = sizeof(sg_runtime_t),
    .count = gpu_count,
    .describe = gpu_describe,
    .open = open_device,
    .close = close_device,
    .allocate = allocate,
    .release = release,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_enter = stream_enter,
    .wait = wait_stream,
    .copy = gpu_copy,
    .fill = fill,
    .scan = gpu_scan,
    .sort = gpu_sort,
    .mark_create = mark_create,
    .mark_destroy = mark_destroy,
    .mark = set_mark,
    .seconds_between = seconds_between,
#ifdef HAVE_NVTX
    .range_begin = range_begin,
    .range_end = range_end,
#endif
    .move = gpu_move,
};
