/* Which SYCL devices there are, and whether they can run the kernels. */
#include "runtime_sycl.h"
#include <algorithm>
#include <stdlib.h>
#include <string.h>

namespace info = sycl::info::device;

/* Lowers the lanes per group, to try kernels as a smaller device runs them. */
#define LANES_VARIABLE "SAGITTA_SYCL_LANES"

/* Compiling a kernel for the device takes seconds. Unless told otherwise, keep
 * the result for later runs, as CUDA's driver does. */
__attribute__((constructor, used)) static void keep_compiled_kernels(void)
{
    (void)setenv("SYCL_CACHE_PERSISTENT", "1", 0);
}

sg_status_t sycl_count(uint32_t *n_devices, sg_error_t *error)
{
    *n_devices = 0;
    return guarded("list its devices", error, [&]() -> sg_status_t {
        *n_devices = (uint32_t)sycl::device::get_devices().size();
        if (*n_devices == 0) {
            return SG_FAIL(error, SG_ERROR_DEVICE,
                           "found no SYCL device; it needs an OpenCL or Level "
                           "Zero driver that ONEAPI_DEVICE_SELECTOR allows");
        }
        return SG_OK;
    });
}

static sg_device_info_t summarise(uint32_t index, const sycl::device &device)
{
    sg_device_info_t summary = {};
    summary.size = sizeof summary;
    summary.index = index;
    const std::string name = device.get_info<info::name>();
    (void)snprintf(summary.name, sizeof summary.name, "%.*s",
                   (int)(name.find_last_not_of(' ') + 1), name.c_str());
    (void)snprintf(summary.memory_space, sizeof summary.memory_space, "sycl:%u",
                   index);
    summary.memory_bytes = device.get_info<info::global_mem_size>();
    summary.cache_bytes = device.get_info<info::global_mem_cache_size>();
    summary.compute_units = device.get_info<info::max_compute_units>();
    summary.warp_size = SG_SYCL_WARP;
    summary.max_group_lanes = (uint32_t)std::min<size_t>(
        {device.get_info<info::max_work_group_size>(),
         device.get_info<info::max_work_item_sizes<1>>()[0], 1024});
    summary.max_group_bytes = (uint32_t)std::min<uint64_t>(
        device.get_info<info::local_mem_size>(), UINT32_MAX);
    summary.rank = device.is_gpu() ? 80 : 5;
    return summary;
}

static sg_status_t limit_lanes(sg_device_info_t *summary, sg_error_t *error)
{
    const char *const text = getenv(LANES_VARIABLE);
    if (!text || !*text) {
        return SG_OK;
    }
    char *end;
    const long long lanes = strtoll(text, &end, 10);
    if (*end || lanes < SG_SYCL_WARP) {
        return SG_FAIL(error, SG_ERROR_DEVICE,
                       LANES_VARIABLE " is '%.40s', expected a whole number "
                                      "from %d up",
                       text, SG_SYCL_WARP);
    }
    summary->max_group_lanes =
        (uint32_t)std::min<long long>(lanes, summary->max_group_lanes);
    return SG_OK;
}

static sg_status_t check_features(const sycl::device &device,
                                  const sg_device_info_t *summary,
                                  sg_error_t *error)
{
    static const struct {
        sycl::aspect aspect;
        const char *name;
    } needs[] = {{sycl::aspect::usm_device_allocations, "device allocations"},
                 {sycl::aspect::usm_host_allocations, "host allocations"},
                 {sycl::aspect::fp64, "double precision"},
                 {sycl::aspect::atomic64, "64-bit atomics"},
                 {sycl::aspect::queue_profiling, "queue profiling"}};
    for (const auto &need : needs) {
        if (!device.has(need.aspect)) {
            return SG_FAIL(error, SG_ERROR_DEVICE, "%s lacks %s", summary->name,
                           need.name);
        }
    }
    std::string sizes;
    for (const size_t size : device.get_info<info::sub_group_sizes>()) {
        if (size == SG_SYCL_WARP && size <= summary->max_group_lanes) {
            return SG_OK;
        }
        sizes += " " + std::to_string(size);
    }
    return SG_FAIL(error, SG_ERROR_DEVICE,
                   "%s has sub-groups of%s lanes, but the kernels were built "
                   "for %d; configure with --with-sycl-warp",
                   summary->name, sizes.c_str(), SG_SYCL_WARP);
}

sg_status_t sycl_describe(uint32_t index, sg_device_info_t *info,
                          sg_error_t *error)
{
    return guarded("describe the device", error, [&]() -> sg_status_t {
        const sycl::device device = sycl::device::get_devices().at(index);
        sg_device_info_t summary = summarise(index, device);
        const sg_status_t limited = limit_lanes(&summary, error);
        summary.size = info->size;
        memcpy(info, &summary, std::min<size_t>(info->size, sizeof summary));
        SG_TRY(limited);
        return check_features(device, &summary, error);
    });
}

sg_status_t sycl_open(uint32_t index, sg_device_t **device, sg_error_t *error)
{
    sg_device_info_t summary = {};
    summary.size = sizeof summary;
    SG_TRY(sycl_describe(index, &summary, error));
    return guarded("open the device", error, [&] {
        const sycl::device chosen = sycl::device::get_devices().at(index);
        *device = new sg_device_t{chosen, sycl::context(chosen), summary};
        return SG_OK;
    });
}
