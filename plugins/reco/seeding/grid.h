/* The grid's cells and the points in them. */
#ifndef SEEDING_GRID_H
#define SEEDING_GRID_H

#include "seeding.h"
#include <sagitta/kernel.h>

/* For a loop that is short, or that should become one vector operation. */
#if SG_GPU
#define ROLLED _Pragma("unroll 1")
#else
#define ROLLED _Pragma("GCC unroll 1")
#endif

/* a b + c. Which copy of a formula meets a given triplet depends on the order
 * of atomics, so no compiler may choose what to fuse: in the search, each
 * product that feeds a sum goes through this or through sg_mulf. */
SG_FN float mul_add(float a, float b, float c)
{
#if SG_GPU
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

/* Ends a stretch in which lanes went separate ways. Without it the compiler
 * folds their paths into the enclosing loop, and guards each later shuffle. */
SG_FN void reconverge(sg_ctx_t ctx)
{
    sg_warp_barrier(ctx);
}

/* The one of `count` unit steps that holds `value`, or the nearest. */
SG_FN uint32_t step_of(float value, uint32_t count)
{
    const float last = (float)(int32_t)(count - 1);
    return (uint32_t)(int32_t)sg_minf(sg_maxf(value, 0), last);
}

SG_FN uint32_t band_of(const grid_t *g, float r)
{
    return step_of(r * g->bands_per_mm, g->bands);
}

SG_FN uint32_t z_cell_of(const grid_t *g, float z)
{
    return step_of((z - g->z_origin) * g->z_cells_per_mm, g->z_cells);
}

SG_FN uint32_t z_bin_of(const grid_t *g, float z)
{
    return step_of((z - g->z_min) / (g->z_max - g->z_min) * (float)g->z_bins,
                   g->z_bins);
}

SG_FN uint32_t first_cell(const grid_t *g, uint32_t sector, uint32_t band)
{
    return (sector * g->bands + band) * g->z_cells;
}

/* A lane loads a whole point at once; a CPU's vectors want columns. */
SG_FN point_t load_point(const seeding_args_t *a, uint32_t place)
{
#if SG_GPU
    return ((const point_t *)a->points)[place];
#else
    const float *at = a->points + place;
    const size_t pitch = a->points_pitch;
    const point_t p = {at[0], at[pitch], at[2 * pitch], at[3 * pitch]};
    return p;
#endif
}

SG_FN void store_point(const seeding_args_t *a, uint32_t place, point_t p)
{
#if SG_GPU
    ((point_t *)a->points)[place] = p;
#else
    float *at = a->points + place;
    const size_t pitch = a->points_pitch;
    at[0] = p.x;
    at[pitch] = p.y;
    at[2 * pitch] = p.z;
    at[3 * pitch] = p.r;
#endif
}

#endif
