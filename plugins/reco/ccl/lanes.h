/* Small things that all of ccl's kernels use. */
#ifndef CCL_LANES_H
#define CCL_LANES_H

#include <sagitta/kernel.h>

/* A loop of a few turns, which differ from lane to lane, is SG_ROLLED. On a CPU
 * it is slower with vector instructions, which this on its result prevents. */
#if SG_GPU
#define KEEP_SCALAR(variable) (void)0
#else
#define KEEP_SCALAR(variable) __asm__("" : "+r"(variable))
#endif

/* Marks a loop for a CPU whose turns are too short to pay for a branch each. */
#if SG_GPU
#define FOURFOLD
#else
#define FOURFOLD _Pragma("GCC unroll 4")
#endif

typedef struct {
    uint32_t begin, end;
} range_t;

/* The shared memory of a kernel that needs none. */
typedef struct {
    uint32_t unused;
} nothing_t;

/* A run of the `count` items for each lane. An odd length keeps the lanes on
 * different banks of shared memory. */
SG_FN range_t lane_share(sg_ctx_t ctx, uint32_t count)
{
    const uint32_t length = ((count + ctx.lanes - 1) / ctx.lanes) | 1;
    const uint32_t begin = sg_min_u32(ctx.lane * length, count);
    const range_t share = {begin, sg_min_u32(begin + length, count)};
    return share;
}

/* The length of each warp's run, if the warps share `count` items in order. */
SG_FN uint32_t warp_length(sg_ctx_t ctx, uint32_t count)
{
    return (count + ctx.lanes - 1) / ctx.lanes * SG_WARP;
}

SG_FN range_t warp_share(sg_ctx_t ctx, uint32_t count)
{
    const uint32_t length = warp_length(ctx, count);
    const uint32_t begin = sg_warp_index(ctx) * length;
    const range_t share = {begin, sg_min_u32(begin + length, count)};
    return share;
}

/* Of a number per warp: the sum over the lower warps, and over all. */
SG_FN uint32_t sum_before_warp(sg_ctx_t ctx, const uint32_t *by_warp,
                               uint32_t *total)
{
    uint32_t before = 0, sum = 0;
    SG_UNROLL
    for (uint32_t warp = 0; warp < sg_warp_count(ctx); warp++) {
        before = warp == sg_warp_index(ctx) ? sum : before;
        sum += by_warp[warp];
    }
    *total = sum;
    return before;
}

#endif
