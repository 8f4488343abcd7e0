/* The cpu back end. Work is done by the time a call returns, and the host's
 * threads run the kernels, so devices and streams have no state. */
#include <errno.h>
#include <sagitta/plugin.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { CPU_RANK = 10, DIGIT_BITS = 11, HUGE_PAGE = 2 << 20 };

struct sg_mark {
    struct timespec time;
};

static sg_status_t count(uint32_t *n_devices, SG_UNUSED sg_error_t *error)
{
    *n_devices = 1;
    return SG_OK;
}

static sg_status_t read_model_name(char name[128], sg_error_t *error)
{
    char line[256];
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file && errno == ENOMEM) {
        return SG_NO_MEMORY(error);
    }
    memcpy(name, "CPU", sizeof "CPU");
    while (file && fgets(line, sizeof line, file) &&
           sscanf(line, "model name : %127[^\n]", name) != 1) {
    }
    if (file) {
        (void)fclose(file);
    }
    return SG_OK;
}

static sg_status_t describe(uint32_t index, sg_device_info_t *info,
                            sg_error_t *error)
{
    const long cache = sysconf(_SC_LEVEL2_CACHE_SIZE);
    sg_device_info_t all = {
        .size = info->size,
        .index = index,
        .memory_space = "host",
        .memory_bytes = (uint64_t)(sysconf(_SC_PHYS_PAGES) * getpagesize()),
        .cache_bytes = cache > 0 ? (uint64_t)cache : 0,
        .compute_units = 0, /* the host counts the cores that it may use */
        .warp_size = 1,
        .max_group_lanes = 1,
        .max_group_bytes = SG_NONE,
        .rank = CPU_RANK};
    SG_TRY(read_model_name(all.name, error));
    memcpy(info, &all, info->size < sizeof all ? info->size : sizeof all);
    return SG_OK;
}

static sg_status_t open_device(SG_UNUSED uint32_t index, sg_device_t **device,
                               SG_UNUSED sg_error_t *error)
{
    *device = NULL;
    return SG_OK;
}

static void close_device(SG_UNUSED sg_device_t *device)
{
}

static sg_status_t allocate(SG_UNUSED sg_device_t *device,
                            SG_UNUSED uint32_t kind, uint64_t bytes,
                            void **memory, sg_error_t *error)
{
    const bool large = bytes >= HUGE_PAGE;
    if (posix_memalign(memory, large ? HUGE_PAGE : SG_ALIGNMENT, bytes) != 0) {
        return SG_NO_MEMORY(error);
    }
    if (large) {
        (void)madvise(*memory, bytes, MADV_HUGEPAGE);
    }
    return SG_OK;
}

static void release(SG_UNUSED sg_device_t *device, SG_UNUSED uint32_t kind,
                    void *memory)
{
    free(memory);
}

static sg_status_t stream_create(SG_UNUSED sg_device_t *device,
                                 sg_stream_t **stream,
                                 SG_UNUSED sg_error_t *error)
{
    *stream = NULL;
    return SG_OK;
}

static void stream_destroy(SG_UNUSED sg_stream_t *stream)
{
}

static void *stream_enter(sg_stream_t *stream)
{
    return stream;
}

static sg_status_t wait_for(SG_UNUSED sg_stream_t *stream,
                            SG_UNUSED sg_error_t *error)
{
    return SG_OK;
}

static sg_status_t copy(sg_stream_t *stream, void *to, const void *from,
                        uint64_t bytes, sg_error_t *error)
{
    memcpy(to, from, bytes);
    return wait_for(stream, error);
}

static sg_status_t fill(sg_stream_t *stream, void *to, uint8_t value,
                        uint64_t bytes, sg_error_t *error)
{
    memset(to, value, bytes);
    return wait_for(stream, error);
}

static void prefix_sums(const uint32_t *from, uint32_t *to, uint32_t n)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < n; i++) {
        const uint32_t value = from[i];
        to[i] = sum;
        sum += value;
    }
}

static sg_status_t scan(sg_stream_t *stream, const uint32_t *from, uint32_t *to,
                        uint32_t n, void *scratch, uint64_t *scratch_bytes,
                        sg_error_t *error)
{
    if (scratch) {
        prefix_sums(from, to, n);
    } else {
        *scratch_bytes = 1;
    }
    return wait_for(stream, error);
}

/* A counting sort by `bits` bits of the keys, from bit `shift` up. */
static void sort_pass(const sg_sort_t *pass, uint32_t shift, uint32_t bits)
{
    const uint64_t mask = (1u << bits) - 1;
    uint32_t starts[1 << DIGIT_BITS] = {0};
    for (uint32_t i = 0; i < pass->count; i++) {
        starts[pass->keys[i] >> shift & mask]++;
    }
    prefix_sums(starts, starts, SG_COUNT(starts));
    for (uint32_t i = 0; i < pass->count; i++) {
        const uint32_t to = starts[pass->keys[i] >> shift & mask]++;
        pass->sorted_keys[to] = pass->keys[i];
        pass->sorted_values[to] = pass->values[i];
    }
}

static sg_status_t sort(sg_stream_t *stream, const sg_sort_t *request,
                        void *scratch, uint64_t *scratch_bytes,
                        sg_error_t *error)
{
    if (!scratch) {
        *scratch_bytes =
            1 + request->count * (sizeof(uint64_t) + sizeof(uint32_t));
        return SG_OK;
    }
    /* The passes alternate between scratch and result, and end in the latter.
     */
    uint64_t *spare_keys = scratch;
    uint32_t *spare_values = (uint32_t *)(spare_keys + request->count);
    const uint32_t key_bits = request->key_bits;
    uint32_t left = key_bits ? (key_bits - 1) / DIGIT_BITS + 1 : 1;
    sg_sort_t pass = *request;
    for (uint32_t shift = 0; left > 0; left--, shift += DIGIT_BITS) {
        pass.sorted_keys = left % 2 ? request->sorted_keys : spare_keys;
        pass.sorted_values = left % 2 ? request->sorted_values : spare_values;
        sort_pass(&pass, shift, left > 1 ? DIGIT_BITS : key_bits - shift);
        pass.keys = pass.sorted_keys;
        pass.values = pass.sorted_values;
    }
    return wait_for(stream, error);
}

static sg_status_t mark_create(SG_UNUSED sg_device_t *device, sg_mark_t **mark,
                               sg_error_t *error)
{
    *mark = malloc(sizeof **mark);
    return *mark ? SG_OK : SG_NO_MEMORY(error);
}

static void mark_destroy(sg_mark_t *mark)
{
    free(mark);
}

static sg_status_t set_mark(sg_stream_t *stream, sg_mark_t *mark,
                            sg_error_t *error)
{
    clock_gettime(CLOCK_MONOTONIC, &mark->time);
    return wait_for(stream, error);
}

static double seconds_between(sg_mark_t *first, sg_mark_t *second)
{
    return (double)(second->time.tv_sec - first->time.tv_sec) +
           1e-9 * (double)(second->time.tv_nsec - first->time.tv_nsec);
}

static const sg_runtime_t runtime = {.size = sizeof runtime,
                                     .count = count,
                                     .describe = describe,
                                     .open = open_device,
                                     .close = close_device,
                                     .allocate = allocate,
                                     .release = release,
                                     .stream_create = stream_create,
                                     .stream_destroy = stream_destroy,
                                     .stream_enter = stream_enter,
                                     .wait = wait_for,
                                     .copy = copy,
                                     .fill = fill,
                                     .scan = scan,
                                     .sort = sort,
                                     .mark_create = mark_create,
                                     .mark_destroy = mark_destroy,
                                     .mark = set_mark,
                                     .seconds_between = seconds_between};

SG_MODULE(.kind = SG_KIND_RUNTIME, .name = "runtime",
          .help = "Runs kernels on the host's cores.", .runtime = &runtime);
