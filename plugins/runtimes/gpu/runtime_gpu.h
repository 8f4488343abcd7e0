/* What the files of the cuda and hip runtimes share. */
#ifndef RUNTIME_GPU_H
#define RUNTIME_GPU_H

#include <sagitta/runtime.h>

/* Not const, or AMD's compiler would put a copy on the device. */
SG_EXTERN sg_runtime_t gpu_runtime;

#ifdef __cplusplus
#include <sagitta/launch/gpu_api.h>

#define API SG_GPU_API

struct sg_device {
    int index;
};

struct sg_stream {
    int device;
    sg_gpu_stream_t native;
    API(Event_t) alarm; /* to sleep on */
    double waits[2];    /* the latest, in seconds */
};

/* Turns a call's result into a status; `what` completes "cannot ...". */
static inline sg_status_t gpu_check(sg_gpu_result_t result, const char *what,
                                    sg_error_t *error)
{
    if (result == API(Success)) {
        return SG_OK;
    }
    /* Or the next scan or sort would take it for its own. */
    (void)API(GetLastError)();
    return SG_FAIL(error,
                   result == API(ErrorMemoryAllocation) ? SG_ERROR_MEMORY
                                                        : SG_ERROR_DEVICE,
                   SG_BACKEND " cannot %s: %s", what,
                   API(GetErrorString)(result));
}

/* A failure shows in the call that follows. */
static inline sg_gpu_stream_t gpu_enter(sg_stream_t *stream)
{
    (void)API(SetDevice)(stream->device);
    return stream->native;
}

sg_status_t gpu_count(uint32_t *n_devices, sg_error_t *error);
sg_status_t gpu_describe(uint32_t index, sg_device_info_t *info,
                         sg_error_t *error);
sg_status_t gpu_copy(sg_stream_t *stream, void *to, const void *from,
                     uint64_t bytes, sg_error_t *error);
sg_status_t gpu_move(sg_stream_t *stream, const sg_move_t *moves,
                     uint32_t count, sg_error_t *error);
sg_status_t gpu_scan(sg_stream_t *stream, const uint32_t *from, uint32_t *to,
                     uint32_t count, void *scratch, uint64_t *scratch_bytes,
                     sg_error_t *error);
sg_status_t gpu_sort(sg_stream_t *stream, const sg_sort_t *sort, void *scratch,
                     uint64_t *scratch_bytes, sg_error_t *error);

/* Each takes on a job that is small enough, and says whether it did. */
bool gpu_small_copy(sg_stream_t *stream, void *to, const void *from,
                    uint64_t bytes);
bool gpu_small_scan(sg_stream_t *stream, const uint32_t *from, uint32_t *to,
                    uint32_t count);
#endif

#endif
