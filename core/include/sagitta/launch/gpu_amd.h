/* The part of launch/gpu.h that is for AMD's cards. */
#ifndef SAGITTA_LAUNCH_GPU_AMD_H
#define SAGITTA_LAUNCH_GPU_AMD_H

/* Wavefronts have 64 lanes on Instinct cards, and 32 on Radeons. The compiler's
 * pass for the host cannot tell which, and must agree with the device on every
 * size. So the build states the warp: 64 if all its targets have that many.
 * Otherwise a wide wavefront holds two warps. */
#ifndef SG_HIP_WARP
#define SG_HIP_WARP 32
#endif
#define SG_WARP (SG_HIP_WARP + 0u)

#if SG_HIP_WARP > 32 && defined(__HIP_DEVICE_COMPILE__) &&                     \
    !defined(__GFX8__) && !defined(__GFX9__) && __AMDGCN_WAVEFRONT_SIZE != 64
#error "SG_HIP_WARP is 64, but this target's wavefronts have 32 lanes"
#endif

/* The second bound counts wavefronts on one of a compute unit's four SIMDs,
 * which holds eight. */
#define SG_GPU_BOUNDS(lanes, groups_per_unit)                                  \
    __launch_bounds__(lanes, (lanes) * (groups_per_unit) < 2048                \
                                 ? ((lanes) * (groups_per_unit) + 255) / 256   \
                                 : 8)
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

#define sg_gpu_rejoin() ((void)0) /* a wavefront never parts */

SG_FN sg_mask_t sg_warp_ballot(sg_ctx_t ctx, bool flag)
{
    (void)ctx;
    const sg_mask_t wavefront = __ballot(flag);
    return SG_WARP == 64 ? wavefront
                         : (uint32_t)(wavefront >> (__lane_id() & 32));
}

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
