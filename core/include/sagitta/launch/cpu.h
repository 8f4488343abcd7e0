/* The launch layer on the CPU: pieces of a loop on the host's threads, and one
 * lane per group. Include sagitta/kernel.h, which documents it.
 *
 * A file that defines SG_CPU_VECTORS first gets its kernels built for the
 * baseline, AVX2 and AVX-512, and the best one chosen at run time. That takes
 * three times as long to compile, and pays only for loops that vectorise. */
#ifndef SAGITTA_LAUNCH_CPU_H
#define SAGITTA_LAUNCH_CPU_H

#include <sagitta/host.h>

#define SG_GPU 0
#define SG_WARP 1u
#define SG_FN static inline __attribute__((unused))
#define SG_COLD_FN static __attribute__((unused, noinline))
#define SG_UNROLL
#define SG_RESTRICT __restrict__

typedef uint32_t sg_mask_t;

typedef struct {
    sg_flags_t *flags;
    uint32_t launch, lane, lanes;
} sg_ctx_t;

SG_FN void sg_barrier(sg_ctx_t ctx)
{
    (void)ctx;
}

SG_FN void sg_warp_barrier(sg_ctx_t ctx)
{
    (void)ctx;
}

SG_FN bool sg_group_any(sg_ctx_t ctx, bool flag)
{
    (void)ctx;
    return flag;
}

SG_FN sg_mask_t sg_warp_ballot(sg_ctx_t ctx, bool flag)
{
    (void)ctx;
    return flag;
}

SG_FN uint32_t sg_warp_read(sg_ctx_t ctx, uint32_t value, uint32_t lane)
{
    (void)ctx;
    (void)lane;
    return value;
}

#define sg_popcount(v) ((uint32_t)__builtin_popcount(v))
#define sg_leading_zeros(v) ((uint32_t)__builtin_clz(v))
#define sg_mask_count(m) (m)
#define sg_mask_first(m) ((uint32_t)__builtin_ctz(m))

#define sg_atomic_add(p, v) __atomic_fetch_add(p, v, __ATOMIC_RELAXED)
#define sg_atomic_add64(p, v) __atomic_fetch_add(p, v, __ATOMIC_RELAXED)
#define sg_atomic_or(p, v) __atomic_fetch_or(p, v, __ATOMIC_RELAXED)
#define sg_atomic_load(p) __atomic_load_n(p, __ATOMIC_RELAXED)

/* Without the asm, GCC drops the calls to a function that only prefetches. */
SG_FN void sg_prefetch(const void *at)
{
    __builtin_prefetch(at, 0, 2);
    __asm__ volatile("");
}

SG_FN uint32_t sg_atomic_swap(uint32_t *at, uint32_t value)
{
    return __atomic_exchange_n(at, value, __ATOMIC_RELAXED);
}

SG_FN uint32_t sg_atomic_cas(uint32_t *at, uint32_t old, uint32_t value)
{
    __atomic_compare_exchange_n(at, &old, value, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return old;
}

#define SG_ATOMIC_EXTREME(name, type, beats)                                   \
    SG_FN type name(type *at, type value)                                      \
    {                                                                          \
        type old = __atomic_load_n(at, __ATOMIC_RELAXED);                      \
        while (value beats old && !__atomic_compare_exchange_n(                \
                                      at, &old, value, true, __ATOMIC_RELAXED, \
                                      __ATOMIC_RELAXED)) {                     \
        }                                                                      \
        return old;                                                            \
    }
SG_ATOMIC_EXTREME(sg_atomic_min, uint32_t, <)
SG_ATOMIC_EXTREME(sg_atomic_max, uint32_t, >)
SG_ATOMIC_EXTREME(sg_atomic_max64, uint64_t, >)

#define SG_SHARED_UPDATE(name, result)                                         \
    SG_FN uint32_t name(uint32_t *at, uint32_t value)                          \
    {                                                                          \
        const uint32_t old = *at;                                              \
        *at = (result);                                                        \
        return old;                                                            \
    }
SG_SHARED_UPDATE(sg_shared_add, old + value)
SG_SHARED_UPDATE(sg_shared_or, old | value)
SG_SHARED_UPDATE(sg_shared_min, value < old ? value : old)
SG_SHARED_UPDATE(sg_shared_max, value > old ? value : old)
#define sg_shared_load(p) (*(p))

SG_FN uint32_t sg_shared_cas(uint32_t *at, uint32_t old, uint32_t value)
{
    const uint32_t found = *at;
    *at = found == old ? value : found;
    return found;
}

typedef struct {
    sg_flags_t *flags;
    uint32_t launch;
    const void *args;
} sg_cpu_launch_t;

SG_HOST_INLINE void sg_cpu_launch(sg_batch_t *batch, sg_range_fn *fn,
                                  const void *args, uint32_t bound,
                                  const uint32_t *count, uint32_t grain)
{
    sg_cpu_launch_t launch = {batch->flags, ++batch->launch, args};
    if (!batch->planning && !batch->flags->halted) {
        batch->host->parallel_for(batch->host,
                                  count && *count < bound ? *count : bound,
                                  grain, fn, &launch);
    }
}

#define SG_CPU_RANGE(fn, attributes, args_t, before, call)                     \
    static attributes void fn(void *data, uint32_t begin, uint32_t end)        \
    {                                                                          \
        const sg_cpu_launch_t *launch = (const sg_cpu_launch_t *)data;         \
        const args_t args = *(const args_t *)launch->args;                     \
        const sg_ctx_t ctx = {launch->flags, launch->launch, 0, 1};            \
        before;                                                                \
        for (uint32_t i = begin; i < end; i++) {                               \
            call;                                                              \
        }                                                                      \
    }

#if defined(SG_CPU_VECTORS) && defined(__x86_64__)
#define SG_CPU_AVX2 __attribute__((flatten, target("avx2,bmi,bmi2,popcnt")))
#define SG_CPU_AVX512                                                          \
    __attribute__((flatten, target("avx512f,avx512vl,avx512bw,avx512dq,"       \
                                   "bmi,bmi2,popcnt")))
#define SG_CPU_RANGES(name, args_t, before, call)                              \
    SG_CPU_RANGE(name##_base, __attribute__((flatten)), args_t, before, call)  \
    SG_CPU_RANGE(name##_avx2, SG_CPU_AVX2, args_t, before, call)               \
    SG_CPU_RANGE(name##_avx512, SG_CPU_AVX512, args_t, before, call)
#define SG_CPU_BEST(name, level)                                               \
    ((level) >= 2 ? name##_avx512 : (level) == 1 ? name##_avx2 : name##_base)
#else
#define SG_CPU_RANGES(name, args_t, before, call)                              \
    SG_CPU_RANGE(name##_base, , args_t, before, call)
#define SG_CPU_BEST(name, level) name##_base
#endif

#define SG_CPU_KERNEL(name, args_t, grain, before, call)                       \
    SG_CPU_RANGES(name, args_t, before, call)                                  \
    SG_KERNEL(name, args_t);                                                   \
    void name##_launch(sg_batch_t *batch, const args_t *args, uint32_t bound,  \
                       const uint32_t *count)                                  \
    {                                                                          \
        sg_cpu_launch(batch, SG_CPU_BEST(name, batch->cpu_level), args, bound, \
                      count, grain);                                           \
    }

#define SG_ITEM_KERNEL(name, args_t, lanes, groups_per_unit)                   \
    SG_CPU_KERNEL(name, args_t, lanes, (void)0, name(ctx, &args, i))
#define SG_GROUP_KERNEL(name, args_t, shared_t, lanes, groups_per_unit)        \
    SG_CPU_KERNEL(name, args_t, 1, shared_t shared,                            \
                  name(ctx, &args, &shared, i))

#endif
