/* The launch layer for CUDA and HIP. Include sagitta/kernel.h, which documents
 * it. */
#ifndef SAGITTA_LAUNCH_GPU_H
#define SAGITTA_LAUNCH_GPU_H

#include <sagitta/host.h>
#include <sagitta/launch/gpu_api.h>

#define SG_GPU 1
#define SG_FN static __attribute__((unused)) __device__ __forceinline__
#define SG_COLD_FN static __attribute__((unused)) __device__ __noinline__
#define SG_UNROLL _Pragma("unroll")
#define SG_RESTRICT __restrict__

typedef struct {
    sg_flags_t *flags;
    uint32_t launch, lane, lanes;
    uint32_t *warp_sums;
} sg_ctx_t;

#if SG_GPU_AMD
#include <sagitta/launch/gpu_amd.h>
#else
#include <sagitta/launch/gpu_nvidia.h>
#endif

#define sg_barrier(ctx) ((void)(ctx), __syncthreads())
#define sg_group_any(ctx, flag) ((void)(ctx), __syncthreads_or(flag) != 0)
#define sg_popcount(v) ((uint32_t)__popc(v))
#define sg_leading_zeros(v) ((uint32_t)__clz((int)(v)))

#define sg_atomic_add(p, v) atomicAdd(p, (uint32_t)(v))
#define sg_atomic_min(p, v) atomicMin(p, (uint32_t)(v))
#define sg_atomic_max(p, v) atomicMax(p, (uint32_t)(v))
#define sg_atomic_or(p, v) atomicOr(p, (uint32_t)(v))
#define sg_atomic_swap(p, v) atomicExch(p, (uint32_t)(v))
#define sg_atomic_cas(p, old, v) atomicCAS(p, (uint32_t)(old), (uint32_t)(v))
#define sg_atomic_load(p) (*(const volatile uint32_t *)(p))
#define sg_atomic_add64(p, v)                                                  \
    atomicAdd((unsigned long long *)(p), (unsigned long long)(v))
#define sg_atomic_max64(p, v)                                                  \
    atomicMax((unsigned long long *)(p), (unsigned long long)(v))
#define sg_shared_add sg_atomic_add
#define sg_shared_min sg_atomic_min
#define sg_shared_max sg_atomic_max
#define sg_shared_or sg_atomic_or
#define sg_shared_cas sg_atomic_cas
#define sg_shared_load sg_atomic_load

#ifdef __CUDA_ARCH__
#define sg_prefetch(p) asm volatile("prefetch.global.L2 [%0];" ::"l"(p))
#else
#define sg_prefetch(p) ((void)(p))
#endif

/* Larger launches go round a loop. */
#define SG_GPU_MAX_GROUPS (1u << 20)
/* So do those over a queue's items, beyond this many groups for each compute
 * unit: the queue is often far from full, and even an idle group takes time. */
#define SG_GPU_QUEUE_GROUPS 64u

/* Nothing, after an earlier launch halted the batch. A halt by this launch is
 * ignored, so that all lanes of a group get the same answer. */
SG_FN uint32_t sg_gpu_work(const sg_flags_t *flags, uint32_t launch,
                           uint32_t bound, const uint32_t *count)
{
    sg_gpu_await_previous();
    const uint32_t halted = flags->halted;
    const uint32_t n = count ? sg_min_u32(*count, bound) : bound;
    return halted && halted != launch ? 0 : n;
}

SG_HOST_INLINE void sg_gpu_launch(sg_batch_t *batch, const char *name,
                                  const void *kernel, const void *args,
                                  uint32_t bound, const uint32_t *count,
                                  uint32_t lanes, uint32_t items_per_group)
{
    uint32_t launch = ++batch->launch;
    if (bound == 0 || batch->planning) {
        return;
    }
    const uint32_t groups =
        sg_min_u32(sg_pieces(bound, items_per_group),
                   count && items_per_group > 1
                       ? SG_GPU_QUEUE_GROUPS * batch->device->compute_units
                       : SG_GPU_MAX_GROUPS);
    void *values[] = {(void *)args, &batch->flags, &launch, &bound, &count};
    const char *const failure = sg_gpu_enqueue(
        kernel, groups, lanes, values, (sg_gpu_stream_t)batch->native_stream);
    if (failure) {
        batch->host->launch_failed(batch, name, failure);
    }
}

#define SG_GPU_ENTRY(name, args_t, lanes, groups_per_unit)                     \
    static __global__ SG_GPU_BOUNDS(                                           \
        lanes,                                                                 \
        groups_per_unit) void name##_kernel(const SG_GPU_ARGUMENT args_t args, \
                                            sg_flags_t *flags,                 \
                                            uint32_t launch, uint32_t bound,   \
                                            const uint32_t *count)

#define SG_GPU_KERNEL(name, args_t, lanes, groups_per_unit, items_per_group)   \
    SG_GPU_ENTRY(name, args_t, lanes, groups_per_unit);                        \
    SG_KERNEL(name, args_t)                                                    \
    {                                                                          \
        sg_gpu_launch(batch, #name, (const void *)name##_kernel, args, bound,  \
                      count, lanes, items_per_group);                          \
    }                                                                          \
    SG_GPU_ENTRY(name, args_t, lanes, groups_per_unit)

#define SG_ITEM_KERNEL(name, args_t, lanes, groups_per_unit)                   \
    SG_GPU_KERNEL(name, args_t, lanes, groups_per_unit, lanes)                 \
    {                                                                          \
        const sg_ctx_t ctx = {flags, launch, threadIdx.x, lanes, NULL};        \
        const uint32_t n = sg_gpu_work(flags, launch, bound, count);           \
        for (uint32_t first = blockIdx.x * (lanes); first < n;                 \
             first += gridDim.x * (lanes)) {                                   \
            if (first + threadIdx.x < n) {                                     \
                name(ctx, &args, first + threadIdx.x);                         \
            }                                                                  \
            sg_gpu_rejoin();                                                   \
        }                                                                      \
    }

#define SG_GROUP_KERNEL(name, args_t, shared_t, lanes, groups_per_unit)        \
    SG_STATIC_ASSERT(sizeof(shared_t) <= SG_SHARED_BYTES, "shared memory");    \
    SG_GPU_KERNEL(name, args_t, lanes, groups_per_unit, 1)                     \
    {                                                                          \
        __shared__ shared_t shared;                                            \
        __shared__ uint32_t warp_sums[(lanes) / SG_WARP];                      \
        const sg_ctx_t ctx = {flags, launch, threadIdx.x, lanes, warp_sums};   \
        const uint32_t n = sg_gpu_work(flags, launch, bound, count);           \
        for (uint32_t i = blockIdx.x; i < n; i += gridDim.x) {                 \
            name(ctx, &args, &shared, i);                                      \
            if (i + gridDim.x < n) {                                           \
                __syncthreads();                                               \
            }                                                                  \
        }                                                                      \
    }

#endif
