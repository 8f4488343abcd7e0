/* What the sycl runtime hands to the launch layer as a native stream. */
#ifndef SAGITTA_LAUNCH_SYCL_STREAM_H
#define SAGITTA_LAUNCH_SYCL_STREAM_H

#include <stdint.h>
#include <sycl/queue.hpp>

/* The sub-group size that kernels ask for. The build sets it. */
#ifndef SG_SYCL_WARP
#define SG_SYCL_WARP 32
#endif

/* The most that a group keeps in local memory, or in its place. */
#define SG_SYCL_GROUP_BYTES (48u * 1024)

struct sg_sycl_stream_t {
    sycl::queue queue;
    uint32_t max_groups; /* larger launches go round a loop */
    /* On a device with less local memory than SG_SYCL_GROUP_BYTES, that much
     * device memory for each of `max_groups` groups. Otherwise NULL. */
    char *spill;
};

#endif
