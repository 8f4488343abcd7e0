/* Which cards there are, and whether the kernels were built for them. Nothing
 * here opens a card, which would take time and memory on every one. */
#include "runtime_gpu.h"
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
    const int length = (int)strcspn(card->gcnArchName, ":");
    char word[sizeof card->gcnArchName + 2];
    (void)snprintf(word, sizeof word, ",%.*s,", length, card->gcnArchName);
    const bool plain = strstr("," ARCHITECTURES ",", word) != NULL;
    word[length + 1] = ':';
    if (plain || strstr("," ARCHITECTURES, word)) {
        return SG_OK;
    }
    return SG_FAIL(error, SG_ERROR_DEVICE,
                   "%s is a %.*s, but the kernels were built for %s; "
                   "configure with --with-hip-arch=%.*s",
                   card->name, length, card->gcnArchName, ARCHITECTURES, length,
                   card->gcnArchName);
}

#else

#define VENDOR "nvidia"

static sg_status_t explain_no_device(sg_gpu_result_t result, sg_error_t *error)
{
    int driver = 0;
    if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0) {
        return SG_FAIL(error, SG_ERROR_DEVICE,
                       "found no NVIDIA driver (libcuda.so.1)");
    }
    if (driver != 0 && driver / 1000 < CUDART_VERSION / 1000) {
        return SG_FAIL(error, SG_ERROR_DEVICE,
                       "the NVIDIA driver is for CUDA %d, expected %d or later",
                       driver / 1000, CUDART_VERSION / 1000);
    }
    return SG_FAIL(error, SG_ERROR_DEVICE, "found no usable NVIDIA GPU (%s)",
                   API(GetErrorString)(result));
}

/* Machine code runs on later cards of its own generation, and the PTX of the
 * newest architecture on all later ones. */
static sg_status_t check_architecture(const properties_t *card,
                                      sg_error_t *error)
{
    static const int built[] = {__CUDA_ARCH_LIST__};
    const int newest = *std::max_element(built, built + SG_COUNT(built));
    const int found = card->major * 100 + card->minor * 10;
    char list[256] = "";
    for (const int each : built) {
        if (each <= found && (each == newest || each / 100 == card->major)) {
            return SG_OK;
        }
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
    SG_TRY(gpu_check(API(GetDeviceProperties)(&card, (int)index),
                     "describe the device", error));
    sg_device_info_t whole = summarise(index, &card);
    whole.size = info->size;
    memcpy(info, &whole, std::min<size_t>(info->size, sizeof whole));
    return check_architecture(&card, error);
}
