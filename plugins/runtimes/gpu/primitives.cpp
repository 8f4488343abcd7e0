/* Copy, scan and sort. The last two are CUB's on NVIDIA's cards, and rocPRIM's
 * on AMD's. */
#include "runtime_gpu.h"

#if SG_GPU_AMD
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_scan.hpp>

static sg_gpu_result_t scan(void *scratch, size_t &bytes, const uint32_t *from,
                            uint32_t *to, uint32_t count,
                            sg_gpu_stream_t stream)
{
    return rocprim::exclusive_scan(scratch, bytes, from, to, 0u, count,
                                   rocprim::plus<uint32_t>(), stream);
}

#define SORT_PAIRS rocprim::radix_sort_pairs
#define RESULT(call) (call)
#else
#define CCCL_DISABLE_NVTX
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

static cudaError_t scan(void *scratch, size_t &bytes, const uint32_t *from,
                        uint32_t *to, uint32_t count, sg_gpu_stream_t stream)
{
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, from, to, count,
                                         stream);
}

#define SORT_PAIRS cub::DeviceRadixSort::SortPairs
#if SG_GPU_HIP
#define RESULT hipCUDAErrorTohipError
#else
#define RESULT(call) (call)
#endif
#endif

sg_status_t gpu_copy(sg_stream_t *stream, void *to, const void *from,
                     uint64_t bytes, sg_error_t *error)
{
    if (bytes == 0 || gpu_small_copy(stream, to, from, bytes)) {
        return SG_OK;
    }
    return gpu_check(API(MemcpyAsync)(to, from, bytes, API(MemcpyDefault),
                                      gpu_enter(stream)),
                     "copy memory", error);
}

sg_status_t gpu_scan(sg_stream_t *stream, const uint32_t *from, uint32_t *to,
                     uint32_t count, void *scratch, uint64_t *scratch_bytes,
                     sg_error_t *error)
{
    if (scratch && (count == 0 || gpu_small_scan(stream, from, to, count))) {
        return SG_OK;
    }
    size_t bytes = scratch ? *scratch_bytes : 0;
    SG_TRY(gpu_check(RESULT(scan(scratch, bytes, from, to, count ? count : 1,
                                 gpu_enter(stream))),
                     "scan", error));
    if (!scratch) {
        *scratch_bytes = bytes;
    }
    return SG_OK;
}

sg_status_t gpu_sort(sg_stream_t *stream, const sg_sort_t *sort, void *scratch,
                     uint64_t *scratch_bytes, sg_error_t *error)
{
    if (scratch && (sort->count == 0 || sort->key_bits == 0)) {
        SG_TRY(gpu_copy(stream, sort->sorted_keys, sort->keys,
                        sort->count * sizeof(uint64_t), error));
        return gpu_copy(stream, sort->sorted_values, sort->values,
                        sort->count * sizeof(uint32_t), error);
    }
    size_t bytes = scratch ? *scratch_bytes : 0;
    const uint32_t count = sort->count ? sort->count : 1;
    const uint32_t key_bits = scratch ? sort->key_bits : 64;
    SG_TRY(gpu_check(
        RESULT(SORT_PAIRS(scratch, bytes, sort->keys, sort->sorted_keys,
                          sort->values, sort->sorted_values, count, 0, key_bits,
                          gpu_enter(stream))),
        "sort", error));
    if (!scratch) {
        *scratch_bytes = bytes;
    }
    return SG_OK;
}
