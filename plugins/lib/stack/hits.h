/* Measurements on a stack of planes, as points. */
#ifndef SAGITTA_STACK_HITS_H
#define SAGITTA_STACK_HITS_H

#include "line.h"

#include <sagitta/physics/measurements.h>

SG_FN uint32_t n_measured_by(const float variance[2])
{
    return variance[0] > 0 && variance[1] > 0 ? 2 : 1;
}

/* Of the batch's measurement `row`. A strip's point is its middle. */
SG_FN plane_hit_t plane_hit(const sg_plane_sensor_t *sensor,
                            const sg_hit_input_const_t *in, uint32_t row,
                            float depth)
{
    const bool is_strip = in->dimensions && in->dimensions[row] == 1;
    const bool is_swapped = in->subspace && in->subspace[row] == 1;
    const bool has[2] = {!is_strip || !is_swapped, !is_strip || is_swapped};
    const float u = has[0] ? in->local0[row] : 0;
    const float v = has[1] ? in->local1[row] : 0;
    const sg_plane_frame_t *f = &sensor->frame;
    const plane_hit_t hit = {
        f->centre[0] + u * f->u[0] + v * f->v[0] + depth * f->w[0],
        f->centre[1] + u * f->u[1] + v * f->v[1] + depth * f->w[1],
        f->centre[2] + u * f->u[2] + v * f->v[2] + depth * f->w[2],
        {has[0] ? in->var_local0[row] : 0, has[1] ? in->var_local1[row] : 0},
        sensor};
    return hit;
}

SG_FN float depth_of(const sg_depths_const_t *depths, sg_const_rows_t rows,
                     uint32_t event, uint32_t row)
{
    return depths->depth && SG_EVENT_SIZE(depths->rows, event) ==
                                SG_EVENT_SIZE(rows, event)
               ? depths->depth[depths->rows.offsets[event] + row -
                               rows.offsets[event]]
               : 0;
}

SG_FN bool is_sound(const plane_hit_t *hit, const sg_hit_input_const_t *in,
                    uint32_t row)
{
    uint32_t n_sound = 0;
    for (int axis = 0; axis < 2; axis++) {
        n_sound += hit->variance[axis] >= 1e-12f && hit->variance[axis] <= 1e9f;
    }
    return sg_absf(hit->x) + sg_absf(hit->y) + sg_absf(hit->z) < 1e9f &&
           n_sound == (in->dimensions && in->dimensions[row] == 1 ? 1u : 2u);
}

/* The residual of coordinate `axis`, and its derivatives by x and y. */
SG_FN float residual_of(const line_t *l, const plane_hit_t *hit, int axis,
                        float h[2])
{
    const sg_plane_frame_t *f = &hit->sensor->frame;
    const float dz = hit->z - l->z;
    seen_along(l, f, axis ? f->v : f->u, h);
    return h[0] * (hit->x - l->p[X] - dz * l->p[TX]) +
           h[1] * (hit->y - l->p[Y] - dz * l->p[TY]);
}

#endif
