/* The launch layer for SYCL. Include sagitta/kernel.h, which documents it. */
#ifndef SAGITTA_LAUNCH_SYCL_H
#define SAGITTA_LAUNCH_SYCL_H

#include <sagitta/host.h>
#include <sagitta/launch/sycl_stream.h>

/* All of sycl.hpp would take longer to compile than most kernels. */
#include <sycl/atomic_ref.hpp>
#include <sycl/builtins.hpp>
#include <sycl/group_algorithm.hpp>
#include <sycl/group_barrier.hpp>
#include <sycl/sub_group.hpp>

#define SG_GPU 1
#define SG_WARP (SG_SYCL_WARP + 0u)
#define SG_FN static inline __attribute__((unused, always_inline))
#define SG_COLD_FN static __attribute__((unused))
#define SG_UNROLL _Pragma("unroll")
#define SG_RESTRICT __restrict__

#if SG_SYCL_WARP > 32
typedef uint64_t sg_mask_t;
#else
typedef uint32_t sg_mask_t;
#endif

typedef struct {
    sg_flags_t *flags;
    uint32_t launch, lane, lanes;
    uint32_t *warp_sums;
    sycl::nd_item<1> item;
} sg_ctx_t;

SG_FN void sg_barrier(sg_ctx_t ctx)
{
    sycl::group_barrier(ctx.item.get_group());
}

SG_FN bool sg_group_any(sg_ctx_t ctx, bool flag)
{
    sg_barrier(ctx);
    return sycl::any_of_group(ctx.item.get_group(), flag);
}

SG_FN void sg_warp_barrier(sg_ctx_t ctx)
{
    sycl::group_barrier(ctx.item.get_sub_group());
}

SG_FN sg_mask_t sg_warp_ballot(sg_ctx_t ctx, bool flag)
{
    return sycl::reduce_over_group(ctx.item.get_sub_group(),
                                   (sg_mask_t)flag << ctx.lane % SG_WARP,
                                   sycl::plus<sg_mask_t>());
}

SG_FN uint32_t sg_warp_read(sg_ctx_t ctx, uint32_t value, uint32_t lane)
{
    return sycl::select_from_group(ctx.item.get_sub_group(), value,
                                   lane % SG_WARP);
}

SG_FN uint32_t sg_warp_running_sum(sg_ctx_t ctx, uint32_t value)
{
    return sycl::inclusive_scan_over_group(ctx.item.get_sub_group(), value,
                                           sycl::plus<uint32_t>());
}

#define sg_popcount(v) ((uint32_t)sycl::popcount((uint32_t)(v)))
#define sg_leading_zeros(v) ((uint32_t)sycl::clz((uint32_t)(v)))
#define sg_mask_count(m) ((uint32_t)sycl::popcount((sg_mask_t)(m)))
#define sg_mask_first(m) ((uint32_t)sycl::ctz((sg_mask_t)(m)))

template <typename T, sycl::memory_scope scope = sycl::memory_scope::device>
using sg_sycl_atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, scope>;
using sg_sycl_shared = sg_sycl_atomic<uint32_t, sycl::memory_scope::work_group>;

template <typename atomic_t>
SG_FN uint32_t sg_sycl_cas(uint32_t *at, uint32_t old, uint32_t value)
{
    atomic_t(*at).compare_exchange_strong(old, value);
    return old;
}

#define SG_SYCL_ATOMIC(type, p, call, v)                                       \
    sg_sycl_atomic<type>(*(p)).call((type)(v))
#define sg_atomic_add(p, v) SG_SYCL_ATOMIC(uint32_t, p, fetch_add, v)
#define sg_atomic_min(p, v) SG_SYCL_ATOMIC(uint32_t, p, fetch_min, v)
#define sg_atomic_max(p, v) SG_SYCL_ATOMIC(uint32_t, p, fetch_max, v)
#define sg_atomic_or(p, v) SG_SYCL_ATOMIC(uint32_t, p, fetch_or, v)
#define sg_atomic_swap(p, v) SG_SYCL_ATOMIC(uint32_t, p, exchange, v)
#define sg_atomic_add64(p, v) SG_SYCL_ATOMIC(uint64_t, p, fetch_add, v)
#define sg_atomic_max64(p, v) SG_SYCL_ATOMIC(uint64_t, p, fetch_max, v)
#define sg_atomic_cas sg_sycl_cas<sg_sycl_atomic<uint32_t>>
#define sg_atomic_load(p) sg_sycl_atomic<uint32_t>(*(uint32_t *)(p)).load()
#define sg_prefetch(p) ((void)(p))
#define sg_shared_add(p, v) sg_sycl_shared(*(p)).fetch_add((uint32_t)(v))
#define sg_shared_min(p, v) sg_sycl_shared(*(p)).fetch_min((uint32_t)(v))
#define sg_shared_max(p, v) sg_sycl_shared(*(p)).fetch_max((uint32_t)(v))
#define sg_shared_or(p, v) sg_sycl_shared(*(p)).fetch_or((uint32_t)(v))
#define sg_shared_cas sg_sycl_cas<sg_sycl_shared>
#define sg_shared_load(p) sg_sycl_shared(*(uint32_t *)(p)).load()

#include <sagitta/launch/sycl_launch.h>

#endif
