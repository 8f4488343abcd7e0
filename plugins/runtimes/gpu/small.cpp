/* Copies and scans so small that only their start-up counts, each as one group.
 * A copy engine takes several microseconds to hand over to a kernel and back,
 * and the vendors' scans take two launches. If a launch here fails, the caller
 * goes the general way, which reports the failure. */
#include "runtime_gpu.h"
#include <sagitta/kernel.h>

#define COPY_LANES 256u
#define MOST_COPIED 4096u /* bytes */
#define SCAN_LANES 512u
#define PER_LANE 8u
#define MOST_SCANNED (2 * SCAN_LANES * PER_LANE)

static __global__ void copy_words(uint32_t *to, const uint32_t *from,
                                  uint32_t count)
{
    sg_gpu_await_previous();
    for (uint32_t i = threadIdx.x; i < count; i += COPY_LANES) {
        to[i] = from[i];
    }
}

/* Whether kernels can use the address: pinned, or on the stream's own card. */
static bool in_reach(const sg_stream_t *stream, const void *address)
{
#if SG_GPU_AMD
    (void)stream;
    (void)address;
    return false;
#else
    cudaPointerAttributes about;
    return (uintptr_t)address % sizeof(uint32_t) == 0 &&
           cudaPointerGetAttributes(&about, address) == cudaSuccess &&
           about.devicePointer == address &&
           (about.type == cudaMemoryTypeHost || about.device == stream->device);
#endif
}

bool gpu_small_copy(sg_stream_t *stream, void *to, const void *from,
                    uint64_t bytes)
{
    if (bytes > MOST_COPIED || bytes % sizeof(uint32_t) != 0) {
        return false;
    }
    const sg_gpu_stream_t native = gpu_enter(stream);
    uint32_t count = (uint32_t)(bytes / sizeof(uint32_t));
    void *values[] = {&to, &from, &count};
    return in_reach(stream, to) && in_reach(stream, from) &&
           !sg_gpu_enqueue((const void *)copy_words, 1, COPY_LANES, values,
                           native);
}

static __global__
__launch_bounds__(SCAN_LANES) void scan_words(const uint32_t *from,
                                              uint32_t *to, uint32_t count)
{
    __shared__ uint32_t warp_sums[SCAN_LANES / SG_WARP];
    const sg_ctx_t ctx = {NULL, 0, threadIdx.x, SCAN_LANES, warp_sums};
    sg_gpu_await_previous();
    uint32_t carry = 0;
    for (uint32_t base = 0; base < count; base += SCAN_LANES * PER_LANE) {
        const uint32_t first = base + ctx.lane * PER_LANE;
        uint32_t before[PER_LANE], mine = 0, total;
        SG_UNROLL
        for (uint32_t i = 0; i < PER_LANE; i++) {
            before[i] = mine;
            mine += first + i < count ? from[first + i] : 0;
        }
        const uint32_t start = carry + sg_group_scan(ctx, mine, &total);
        SG_UNROLL
        for (uint32_t i = 0; i < PER_LANE; i++) {
            if (first + i < count) {
                to[first + i] = start + before[i];
            }
        }
        carry += total;
    }
}

bool gpu_small_scan(sg_stream_t *stream, const uint32_t *from, uint32_t *to,
                    uint32_t count)
{
    void *values[] = {&from, &to, &count};
    return count <= MOST_SCANNED &&
           !sg_gpu_enqueue((const void *)scan_words, 1, SCAN_LANES, values,
                           gpu_enter(stream));
}
