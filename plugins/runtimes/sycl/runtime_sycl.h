/* What the files of the sycl runtime share. */
#ifndef RUNTIME_SYCL_H
#define RUNTIME_SYCL_H

#include <sagitta/runtime.h>

SG_EXTERN const sg_runtime_t sycl_runtime;

#ifdef __cplusplus
#include <exception>
#include <memory>
#include <new>
#include <sagitta/launch/sycl_stream.h>
#include <string>
#include <sycl/sycl.hpp>

struct sg_device {
    sycl::device device;
    sycl::context context;
    sg_device_info_t info;
};

struct sg_stream {
    sg_sycl_stream_t native;
    sg_device_t *device;
    /* The first asynchronous failure. The queue's handler holds it too. */
    std::shared_ptr<std::exception_ptr> failure;
    char *mark_byte;
};

/* Calls `action`, which returns a status, and turns any exception into one;
 * `what` completes "cannot ...". */
template <typename action_t>
sg_status_t guarded(const char *what, sg_error_t *error,
                    action_t action) noexcept
{
    try {
        return action();
    } catch (const sycl::exception &failure) {
        const bool full = failure.code() == sycl::errc::memory_allocation;
        return SG_FAIL(error, full ? SG_ERROR_MEMORY : SG_ERROR_DEVICE,
                       "sycl cannot %s: %s", what, failure.what());
    } catch (const std::bad_alloc &) {
        return SG_NO_MEMORY(error);
    } catch (const std::exception &failure) {
        return SG_FAIL(error, SG_ERROR_DEVICE, "sycl cannot %s: %s", what,
                       failure.what());
    } catch (...) {
        return SG_FAIL(error, SG_ERROR_DEVICE, "sycl cannot %s", what);
    }
}

sg_status_t sycl_count(uint32_t *n_devices, sg_error_t *error);
sg_status_t sycl_describe(uint32_t index, sg_device_info_t *info,
                          sg_error_t *error);
sg_status_t sycl_open(uint32_t index, sg_device_t **device, sg_error_t *error);
sg_status_t sycl_scan(sg_stream_t *stream, const uint32_t *from, uint32_t *to,
                      uint32_t count, void *scratch, uint64_t *scratch_bytes,
                      sg_error_t *error);
sg_status_t sycl_sort(sg_stream_t *stream, const sg_sort_t *sort, void *scratch,
                      uint64_t *scratch_bytes, sg_error_t *error);
#endif

#endif
