/* Which cards there are, and whether the kernels were built for them. Nothing
 * here opens a card, which would take time and memory on every one. */
#include "runtime_gpu.h"
#include "targets.h"
#include <algorithm>
#include <string.h>

#if SG_GPU_HIP
typedef hipDeviceProp_t properties_t;
#else
typedef cudaDeviceProp properties_t;
#endif

#if SG_GPU_AMD

#define VENDOR "amd"
#define QUOTE(...) #__VA_ARGS__
#define TEXT(...) QUOTE(__VA_ARGS__)
#define ARCHITECTURES TEXT(SG_HIP_ARCHITECTURES)

static sg_status_t explain_no_device(sg_gpu_result_t result, sg_error_t *error)
{
    return SG_FAIL(error, SG_ERROR_DEVICE,
                   "found no AMD GPU with a working amdgpu driver (%s)",
                   hipGetErrorString(result));
}

/* The card's name carries features, as in "gfx90a:sramecc+:xnack-". */
static sg_status_t check_architecture(const properties_t *card,
                                      sg_error_t *error)
{
    char name[sizeof card->gcnArchName];
    (void)snprintf(name, sizeof name, "%.*s",
                   (int)strcspn(card->gcnArchName, ":"), card->gcnArchName);
    if (amd_runs(ARCHITECTURES, name)) {
        return SG_OK;
    }
    return SG_FAIL(error, SG_ERROR_DEVICE,
                   "%s is a %s, but the kernels were built for %s; "
                   "configure with --with-hip-arch=%s",
                   card->name, name, ARCHITECTURES, name);
}

#define check_driver(error) ((void)(error), SG_OK)

#else

#define VENDOR "nvidia"

static sg_status_t explain_no_device(sg_gpu_result_t result, sg_error_t *error)
{
    int driver = 0;
    if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0) {
        return SG_FAIL(error, SG_ERROR_DEVICE,
                       "found no NVIDIA driver (libcuda.so.1)");
    }
    return SG_FAIL(error, SG_ERROR_DEVICE, "found no usable NVIDIA GPU (%s)",
                   API(GetErrorString)(result));
}

static sg_status_t check_driver(sg_error_t *error)
{
    int driver = 0;
    if (cudaDriverGetVersion(&driver) == cudaSuccess && driver != 0 &&
        driver / 1000 < CUDART_VERSION / 1000) {
        return SG_FAIL(error, SG_ERROR_DEVICE,
                       "the NVIDIA driver is for CUDA %d, expected %d or later",
                       driver / 1000, CUDART_VERSION / 1000);
    }
    int count = 0;
    const cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaErrorSystemDriverMismatch ||
        result == cudaErrorCompatNotSupportedOnDevice ||
        result == cudaErrorSystemNotReady) {
        return SG_FAIL(error, SG_ERROR_DEVICE,
                       "the NVIDIA driver does not work (%s)",
                       cudaGetErrorString(result));
    }
    return SG_OK;
}

static sg_status_t check_architecture(const properties_t *card,
                                      sg_error_t *error)
{
    static const int built[] = {__CUDA_ARCH_LIST__};
    const int found = card->major * 100 + card->minor * 10;
    if (nvidia_runs(built, SG_COUNT(built), found)) {
        return SG_OK;
    }
    char list[256] = "";
    for (const int each : built) {
        const size_t used = strlen(list);
        (void)snprintf(list + used, sizeof list - used, " sm_%d", each / 10);
    }
    return SG_FAIL(error, SG_ERROR_DEVICE,
                   "%s is an sm_%d, but the kernels were built for%s; "
                   "configure with --with-" SG_BACKEND "-arch=%d",
                   card->name, found / 10, list, found / 10);
}

#endif

sg_status_t gpu_count(uint32_t *n_devices, sg_error_t *error)
{
    /* A bad driver hides its cards. One stands for them, to tell why. */
    if (check_driver(error) != SG_OK) {
        *n_devices = 1;
        return SG_OK;
    }
    int count = 0;
    const sg_gpu_result_t result = API(GetDeviceCount)(&count);
    *n_devices = 0;
    if (result != API(Success) || count <= 0) {
        return explain_no_device(result, error);
    }
    *n_devices = (uint32_t)count;
    return SG_OK;
}

static sg_device_info_t summarise(uint32_t index, const properties_t *card)
{
    sg_device_info_t info = {};
    info.index = index;
    (void)snprintf(info.name, sizeof info.name, "%.127s", card->name);
    /* Both back ends work in the card's primary context. */
    (void)snprintf(info.memory_space, sizeof info.memory_space, VENDOR ":%u",
                   index);
    info.memory_bytes = card->totalGlobalMem;
    info.cache_bytes = (uint64_t)card->l2CacheSize;
    info.compute_units = (uint32_t)card->multiProcessorCount;
    info.warp_size = (uint32_t)card->warpSize;
    info.max_group_lanes = (uint32_t)card->maxThreadsPerBlock;
    info.max_group_bytes = (uint32_t)card->sharedMemPerBlock;
    info.rank = SG_GPU_HIP && !SG_GPU_AMD ? 90 : 100;
    return info;
}

sg_status_t gpu_describe(uint32_t index, sg_device_info_t *info,
                         sg_error_t *error)
{
    properties_t card;
    SG_TRY(check_driver(error));
    SG_TRY(gpu_check(API(GetDeviceProperties)(&card, (int)index),
                     "describe the device", error));
    sg_device_info_t whole = summarise(index, &card);
    whole.size = info->size;
    memcpy(info, &whole, std::min<size_t>(info->size, sizeof whole));
    return check_architecture(&card, error);
}
