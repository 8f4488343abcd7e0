/* The part of launch/gpu.h that is for AMD's cards. */
#ifndef SAGITTA_LAUNCH_GPU_AMD_H
#define SAGITTA_LAUNCH_GPU_AMD_H

/* Wavefronts have 64 lanes on Instinct cards, and 32 on Radeons. */
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__) ||          \
    (defined(__AMDGCN_WAVEFRONT_SIZE) && __AMDGCN_WAVEFRONT_SIZE == 32)
#define SG_WARP 32u
#else
#define SG_WARP 64u
#endif

/* The second bound counts wavefronts on one of a compute unit's four SIMDs. */
#define SG_GPU_BOUNDS(lanes, groups_per_unit)                                  \
    __launch_bounds__(lanes, ((lanes) * (groups_per_unit) + 255) / 256)
#define SG_GPU_ARGUMENT

typedef uint64_t sg_mask_t;

/* The lanes move together; this only keeps their accesses in order. */
SG_FN void sg_warp_barrier(sg_ctx_t ctx)
{
    (void)ctx;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

#define sg_warp_ballot(ctx, flag) ((void)(ctx), (sg_mask_t)__ballot(flag))
#define sg_warp_read(ctx, v, lane)                                             \
    ((void)(ctx), __shfl((uint32_t)(v), (int)(lane), (int)SG_WARP))
#define sg_mask_count(m) ((uint32_t)__builtin_popcountll(m))
#define sg_mask_first(m) ((uint32_t)__builtin_ffsll((long long)(m)) - 1)

SG_FN uint32_t sg_warp_running_sum(sg_ctx_t ctx, uint32_t sum)
{
    SG_UNROLL
    for (uint32_t step = 1; step < SG_WARP; step *= 2) {
        const uint32_t lower = __shfl_up(sum, step, (int)SG_WARP);
        sum += ctx.lane % SG_WARP >= step ? lower : 0;
    }
    return sum;
}

#define sg_gpu_await_previous() ((void)0)

/* Returns NULL, or why it failed. */
SG_HOST_INLINE const char *sg_gpu_enqueue(const void *kernel, uint32_t groups,
                                          uint32_t lanes, void **values,
                                          sg_gpu_stream_t stream)
{
    const hipError_t result =
        hipLaunchKernel(kernel, dim3(groups), dim3(lanes), values, 0, stream);
    return result == hipSuccess ? NULL : hipGetErrorString(result);
}

#endif
