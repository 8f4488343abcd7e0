/* How launch/sycl.h turns a kernel's function into a launch that fits the
 * device: with fewer lanes if the device allows fewer, and with a group's
 * memory outside local memory if that is too small. */
#ifndef SAGITTA_LAUNCH_SYCL_LAUNCH_H
#define SAGITTA_LAUNCH_SYCL_LAUNCH_H

#include <exception>

/* SYCL looks kernels up by name across the whole process, so a name includes a
 * hash of something unique to the object file. */
#ifndef SG_SYCL_UNIT
#define SG_SYCL_UNIT __FILE__
#endif

constexpr int64_t sg_sycl_hash(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325u;
    for (; *text; text++) {
        hash = (hash ^ (uint8_t)*text) * 0x100000001b3u;
    }
    return (int64_t)(hash >> 1);
}

template <int64_t id, bool spilled> class sg_sycl_name;

/* Every SYCL device has this much local memory. */
#define SG_SYCL_LEAST_LOCAL_BYTES (32u * 1024)

template <typename args_t> struct sg_sycl_work {
    args_t args;
    sg_flags_t *flags;
    const uint32_t *count;
    uint32_t launch, bound;

    /* Nothing, after an earlier launch halted the batch. A halt by this launch
     * is ignored, so that all lanes of a group get the same answer. */
    uint32_t size() const
    {
        const uint32_t halted = flags->halted;
        const uint32_t n = count ? sg_min_u32(*count, bound) : bound;
        return halted && halted != launch ? 0 : n;
    }

    sg_ctx_t context(sycl::nd_item<1> item, uint32_t *warp_sums) const
    {
        return {flags,
                launch,
                (uint32_t)item.get_local_id(0),
                (uint32_t)item.get_local_range(0),
                warp_sums,
                item};
    }
};

static inline sycl::nd_range<1> sg_sycl_range(const sg_sycl_stream_t *stream,
                                              uint32_t groups, uint32_t lanes)
{
    return {(size_t)sg_min_u32(groups, stream->max_groups) * lanes, lanes};
}

template <int64_t id, auto body, typename args_t>
static void sg_sycl_items(sg_sycl_stream_t *stream,
                          const sg_sycl_work<args_t> &work, uint32_t lanes,
                          uint32_t /* local_bytes */)
{
    stream->queue.parallel_for<sg_sycl_name<id, false>>(
        sg_sycl_range(stream, sg_pieces(work.bound, lanes), lanes),
        [work](sycl::nd_item<1> item) {
            const sg_ctx_t ctx = work.context(item, NULL);
            const size_t n = work.size();
            for (size_t i = item.get_global_id(0); i < n;
                 i += item.get_global_range(0)) {
                body(ctx, &work.args, (uint32_t)i);
            }
        });
}

template <typename shared_t, uint32_t lanes> struct sg_sycl_group_memory {
    shared_t shared;
    uint32_t warp_sums[lanes / SG_WARP];
};

template <auto body, typename args_t, typename memory_t>
SG_FN void sg_sycl_run_groups(const sg_sycl_work<args_t> &work,
                              sycl::nd_item<1> item, memory_t *memory)
{
    const sg_ctx_t ctx = work.context(item, memory->warp_sums);
    const size_t n = work.size();
    for (size_t i = item.get_group(0); i < n; i += item.get_group_range(0)) {
        body(ctx, &work.args, &memory->shared, (uint32_t)i);
        sg_barrier(ctx);
    }
}

#define SG_SYCL_WARPS [[sycl::reqd_sub_group_size(SG_SYCL_WARP)]]

template <int64_t id, auto body, typename args_t, typename memory_t>
static void sg_sycl_groups(sg_sycl_stream_t *stream,
                           const sg_sycl_work<args_t> &work, uint32_t lanes,
                           uint32_t local_bytes)
{
    static_assert(sizeof(memory_t) <= SG_SYCL_GROUP_BYTES, "shared memory");
    const sycl::nd_range<1> range = sg_sycl_range(stream, work.bound, lanes);
    if constexpr (sizeof(memory_t) > SG_SYCL_LEAST_LOCAL_BYTES) {
        if (sizeof(memory_t) > local_bytes) {
            memory_t *const spill = (memory_t *)stream->spill;
            stream->queue.parallel_for<sg_sycl_name<id, true>>(
                range, [work, spill](sycl::nd_item<1> item) SG_SYCL_WARPS {
                    sg_sycl_run_groups<body>(work, item,
                                             spill + item.get_group(0));
                });
            return;
        }
    }
    stream->queue.submit([&](sycl::handler &handler) {
        const sycl::local_accessor<memory_t> local(1, handler);
        handler.parallel_for<sg_sycl_name<id, false>>(
            range, [work, local](sycl::nd_item<1> item) SG_SYCL_WARPS {
                sg_sycl_run_groups<body>(work, item, &local[0]);
            });
    });
}

/* A kernel that needs many registers may get fewer lanes than the device's
 * limit. The submission then fails before anything runs, and is repeated. */
template <typename args_t, typename submit_t>
static void sg_sycl_launch(sg_batch_t *batch, const char *name, submit_t submit,
                           const args_t *args, uint32_t bound,
                           const uint32_t *count, uint32_t lanes)
{
    const sg_sycl_work<args_t> work = {*args, batch->flags, count,
                                       ++batch->launch, bound};
    uint32_t warps =
        sg_min_u32(lanes, batch->device->max_group_lanes) / SG_WARP;
    for (; bound > 0 && !batch->planning; warps /= 2) {
        try {
            submit((sg_sycl_stream_t *)batch->native_stream, work,
                   warps * SG_WARP, batch->device->max_group_bytes);
        } catch (const sycl::exception &failure) {
            if (failure.code() == sycl::errc::nd_range && warps > 1) {
                continue;
            }
            batch->host->launch_failed(batch, name, failure.what());
        } catch (const std::exception &failure) {
            batch->host->launch_failed(batch, name, failure.what());
        } catch (...) {
            batch->host->launch_failed(batch, name, "an unknown exception");
        }
        return;
    }
}

#define SG_SYCL_ID(name) sg_sycl_hash(SG_SYCL_UNIT ":" #name)

#define SG_ITEM_KERNEL(name, args_t, lanes, groups_per_unit)                   \
    SG_KERNEL(name, args_t)                                                    \
    {                                                                          \
        sg_sycl_launch(batch, #name,                                           \
                       sg_sycl_items<SG_SYCL_ID(name), ::name, args_t>, args,  \
                       bound, count, lanes);                                   \
    }

#define SG_GROUP_KERNEL(name, args_t, shared_t, lanes, groups_per_unit)        \
    SG_STATIC_ASSERT(sizeof(shared_t) <= SG_SHARED_BYTES, "shared memory");    \
    SG_KERNEL(name, args_t)                                                    \
    {                                                                          \
        sg_sycl_launch(batch, #name,                                           \
                       sg_sycl_groups<SG_SYCL_ID(name), ::name, args_t,        \
                                      sg_sycl_group_memory<shared_t, lanes>>,  \
                       args, bound, count, lanes);                             \
    }

#endif
