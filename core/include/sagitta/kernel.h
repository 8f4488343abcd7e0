/* The launch layer: one kernel source for every back end.
 *
 * Files named *kernels.c include this header and are written in the subset of
 * C11 that is also C++17. Their functions are marked SG_FN. There are two
 * shapes of kernel:
 *
 *     SG_FN void scale(sg_ctx_t ctx, const args_t *a, uint32_t item) {...}
 *     SG_ITEM_KERNEL(scale, args_t, 256, 1)
 *
 *     SG_FN void sum(sg_ctx_t ctx, const args_t *a, shared_t *s,
 *                    uint32_t group) {...}
 *     SG_GROUP_KERNEL(sum, args_t, shared_t, 256, 1)
 *
 * The numbers are the lanes per group, a multiple of 64, and the groups that
 * should fit on one compute unit, which limits the registers; a card that holds
 * fewer gets as many as it can. A group's lanes share one uninitialised
 * `shared_t` of at most SG_SHARED_BYTES. A kernel must be right for any
 * `ctx.lanes` from 1 up to the number asked for, in warps of SG_WARP lanes: on
 * the CPU both are 1, and barriers vanish. SG_GPU is 1 where lanes are real.
 * SG_WARP is one number for a whole build, in its host code and on each of its
 * devices, so sizes may depend on it.
 *
 * Each back end's header in launch/ defines:
 *
 *   ctx.lane, ctx.lanes           this lane, and the lanes of the group
 *   sg_barrier(ctx)               all lanes meet, and see each other's writes
 *   sg_group_any(ctx, flag)       a barrier that tells if any lane set `flag`
 *   sg_warp_barrier(ctx)          the same for the lanes of one warp
 *   sg_warp_ballot(ctx, flag)     an sg_mask_t with a bit per lane of the warp
 *   sg_warp_read(ctx, v, lane)    the uint32_t `v` of another lane of the warp
 *   sg_atomic_OP(p, v)            on uint32_t in device memory; returns the old
 *                                 value. OP is add, min, max, or, swap; also
 *                                 cas(p, old, v), load(p), and add64 and max64
 *   sg_shared_OP(p, v)            the same (add, min, max, or, cas, load) on
 *                                 memory that only this group touches
 *   sg_prefetch(p)                a hint that device memory will soon be needed
 *   sg_mask_count(m), sg_mask_first(m), sg_popcount(v), sg_leading_zeros(v)
 *
 * Group and warp calls are for group kernels, and every lane of the group or
 * warp must reach them. Atomics order nothing else. */
#ifndef SAGITTA_KERNEL_H
#define SAGITTA_KERNEL_H

#include <sagitta/host.h>
#include <sagitta/math.h>

#define SG_SHARED_BYTES (47 * 1024)

#if defined(SYCL_LANGUAGE_VERSION)
#include <sagitta/launch/sycl.h>
#elif defined(__CUDACC__) || defined(__HIP__)
#include <sagitta/launch/gpu.h>
#else
#include <sagitta/launch/cpu.h>
#endif

/* Marks a short loop whose indices must become constants, on the CPU too. */
#if SG_GPU
#define SG_UNROLL_FULLY SG_UNROLL
#else
#define SG_UNROLL_FULLY _Pragma("GCC unroll 15")
#endif

/* Marks a loop whose body a GPU should hold once. A warp whose lanes differ in
 * their turns runs every copy, and it stalls on fetching any loop of more than
 * about 2,000 instructions. */
#if SG_GPU
#define SG_ROLLED _Pragma("unroll 1")
#else
#define SG_ROLLED
#endif

/* Marks a short loop that a CPU should do as one vector. GCC would otherwise
 * unroll it first, and leave it scalar. */
#if SG_GPU
#define SG_VECTOR_LOOP SG_UNROLL
#else
#define SG_VECTOR_LOOP _Pragma("GCC unroll 1")
#endif

/* Shares the items from `begin` up to `end` among a group's or warp's lanes. */
#define SG_FOR_LANES(ctx, i, begin, end)                                       \
    for (uint32_t i = (begin) + (ctx).lane; (i) < (end); (i) += (ctx).lanes)
#define SG_FOR_WARP_LANES(ctx, i, begin, end)                                  \
    for (uint32_t i = (begin) + sg_warp_lane(ctx); (i) < (end); (i) += SG_WARP)

/* The lanes and warps of a group that asks for `lanes`, to size arrays. */
#define SG_LANES(lanes) (SG_GPU ? (lanes) : 1)
#define SG_WARPS(lanes) (SG_LANES(lanes) / SG_WARP)

SG_FN uint32_t sg_warp_lane(sg_ctx_t ctx)
{
    return ctx.lane % SG_WARP;
}

SG_FN uint32_t sg_warp_index(sg_ctx_t ctx)
{
    return ctx.lane / SG_WARP;
}

SG_FN uint32_t sg_warp_count(sg_ctx_t ctx)
{
    return ctx.lanes / SG_WARP;
}

/* How many lanes below this one have their bit set. */
SG_FN uint32_t sg_mask_rank(sg_ctx_t ctx, sg_mask_t mask)
{
    return sg_mask_count(mask & (((sg_mask_t)1 << sg_warp_lane(ctx)) - 1));
}

SG_FN float sg_warp_read_float(sg_ctx_t ctx, float value, uint32_t lane)
{
    return sg_bits_float(sg_warp_read(ctx, sg_float_bits(value), lane));
}

/* The sum of `value` over the warp's lower lanes, and over all of them. */
SG_FN uint32_t sg_warp_scan(sg_ctx_t ctx, uint32_t value, uint32_t *total)
{
#if SG_GPU
    const uint32_t sum = sg_warp_running_sum(ctx, value);
#else
    const uint32_t sum = value;
#endif
    *total = sg_warp_read(ctx, sum, SG_WARP - 1);
    return sum - value;
}

/* The same over a group. It is also a barrier. */
SG_FN uint32_t sg_group_scan(sg_ctx_t ctx, uint32_t value, uint32_t *total)
{
#if SG_GPU
    uint32_t of_warp;
    uint32_t before = sg_warp_scan(ctx, value, &of_warp);
    if (sg_warp_lane(ctx) == 0) {
        ctx.warp_sums[sg_warp_index(ctx)] = of_warp;
    }
    sg_barrier(ctx);
    uint32_t sum = 0;
    for (uint32_t warp = 0; warp < sg_warp_count(ctx); warp++) {
        const uint32_t part = ctx.warp_sums[warp];
        before += warp < sg_warp_index(ctx) ? part : 0;
        sum += part;
    }
    sg_barrier(ctx);
    *total = sum;
    return before;
#else
    return sg_warp_scan(ctx, value, total);
#endif
}

/* Whether `needed` items fit. If not, this launch runs to its end, in which it
 * must write nothing beyond the capacity; all later ones do nothing, and the
 * host replays the batch with room for the largest number asked for. */
SG_FN bool sg_fits(sg_ctx_t ctx, sg_extent_t extent, uint64_t needed)
{
    if (needed <= extent.capacity) {
        return true;
    }
    sg_atomic_max(&ctx.flags->need[extent.slot],
                  needed < SG_NONE ? (uint32_t)needed : SG_NONE);
    sg_atomic_swap(&ctx.flags->halted, ctx.launch);
    return false;
}

/* Fails the batch with the module's message number `code`, for a row counted
 * from the start of the batch's event `event` (SG_NONE for no row). Later
 * launches do nothing. Of several faults the first in row order is told. */
SG_FN void sg_fault(sg_ctx_t ctx, uint32_t event, uint32_t row, uint32_t code)
{
    sg_atomic_max64(&ctx.flags->fault,
                    ~((uint64_t)event << 40 | (uint64_t)row << 8 | code));
    sg_atomic_swap(&ctx.flags->halted, ctx.launch);
}

/* Asks for another iteration of a step that has the flag SG_ITERATES. */
SG_FN void sg_again(sg_ctx_t ctx)
{
    sg_atomic_swap(&ctx.flags->again, 1);
}

#endif
