/* The part of launch/gpu.h that is for NVIDIA's cards, under CUDA or HIP. */
#ifndef SAGITTA_LAUNCH_GPU_NVIDIA_H
#define SAGITTA_LAUNCH_GPU_NVIDIA_H

#define SG_WARP 32u
#define SG_GPU_ARGUMENT __grid_constant__

/* As many of the groups wished for as a multiprocessor can hold. The assembler
 * ignores a bound that asks for more. */
constexpr __host__ __device__ uint32_t sg_gpu_resident(uint32_t lanes,
                                                       uint32_t wished)
{
#ifdef __CUDA_ARCH__
    const int arch = __CUDA_ARCH__;
#else
    const int arch = 0;
#endif
    const bool large = arch < 750 || arch == 800 || arch == 900 ||
                       arch == 1000 || arch == 1030;
    const uint32_t by_lanes = (large         ? 2048
                               : arch == 750 ? 1024
                                             : 1536) /
                              lanes;
    const uint32_t slots = large ? 32 : 16;
    const uint32_t most = by_lanes < slots ? by_lanes : slots;
    return wished < most ? wished : most;
}

#define SG_GPU_BOUNDS(lanes, groups_per_unit)                                  \
    __launch_bounds__(lanes, sg_gpu_resident(lanes, groups_per_unit))

typedef uint32_t sg_mask_t;

#define sg_warp_barrier(ctx) ((void)(ctx), __syncwarp())
#define sg_warp_ballot(ctx, flag) ((void)(ctx), __ballot_sync(~0u, flag))
#define sg_warp_read(ctx, v, lane)                                             \
    ((void)(ctx), __shfl_sync(~0u, (uint32_t)(v), (int)(lane)))
#define sg_mask_count(m) ((uint32_t)__popc(m))
#define sg_mask_first(m) ((uint32_t)__ffs((int)(m)) - 1)

/* Lanes that are done with an item early would go on apart from the others. */
#define sg_gpu_rejoin() __syncwarp()

/* The shuffle itself says whether there is a lane that far below. */
SG_FN uint32_t sg_warp_running_sum(sg_ctx_t ctx, uint32_t sum)
{
    (void)ctx;
    SG_UNROLL
    for (uint32_t step = 1; step < SG_WARP; step *= 2) {
        asm volatile("{ .reg .u32 lower; .reg .pred exists;"
                     "  shfl.sync.up.b32 lower|exists, %0, %1, 0, -1;"
                     "  @exists add.u32 %0, %0, lower; }"
                     : "+r"(sum)
                     : "r"(step));
    }
    return sum;
}

/* From sm_90 on, a kernel is set up while the one before it drains, which saves
 * about a microsecond per launch. It must call this before it touches memory.
 */
SG_FN void sg_gpu_await_previous(void)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* Whether the code that this card runs has that wait. A card runs the code of
 * its own generation, or else that of the last architecture in the list, which
 * ascends. */
SG_HOST_INLINE bool sg_gpu_awaits(void)
{
    constexpr int built[] = {__CUDA_ARCH_LIST__};
    constexpr int newest = built[sizeof built / sizeof *built - 1];
    int card = 0, generation = built[0] / 100;
    if (generation < 9 && newest >= 900 &&
        cudaGetDevice(&card) == cudaSuccess) {
        cudaDeviceGetAttribute(&generation, cudaDevAttrComputeCapabilityMajor,
                               card);
    }
    return generation >= 9;
}

/* Returns NULL, or why the launch failed. */
SG_HOST_INLINE const char *sg_gpu_enqueue(const void *kernel, uint32_t groups,
                                          uint32_t lanes, void **values,
                                          sg_gpu_stream_t stream)
{
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t launch = {dim3(groups), dim3(lanes),    0, stream,
                                       &early,       sg_gpu_awaits()};
    const cudaError_t result = cudaLaunchKernelExC(&launch, kernel, values);
    return result == cudaSuccess ? NULL : cudaGetErrorString(result);
}

#endif
