/* A track through a stack of planes, as a function of z: how it moves, how it
 * scatters, and what a sensor sees of it. */
#ifndef SAGITTA_STACK_LINE_H
#define SAGITTA_STACK_LINE_H

#include "model.h"

#include <sagitta/kernel.h>
#include <sagitta/physics/material.h>

#define FIELD_STEP 10.0f /* mm */
#define MAX_FIELD_STEPS 2048.0f
#define MAX_SLOPE 10.0f

enum { X, Y, TX, TY, QOP, N_PARAMS };

/* A file that defines STRAIGHT first gets code for no field, which leaves q/p
 * out of all sums and takes a third less time. */
#ifdef STRAIGHT
#define N_FREE QOP
#define MAY_BEND false
#define FOR_FIELD(name) name##_straight
#else
#define N_FREE N_PARAMS
#define MAY_BEND true
#define FOR_FIELD(name) name##_bent
#endif

SG_FN bool has_field(const model_t *m)
{
    return MAY_BEND && m->field;
}

typedef struct {
    float p[N_PARAMS], z;
} line_t;

/* The derivatives of a step: its length, and those of the first four parameters
 * by q/p. How the bending depends on the slopes is left out. */
typedef struct {
    float dz, bend[QOP];
} step_t;

SG_FN float square(float value)
{
    return value * value;
}

SG_FN float slope2(const line_t *l)
{
    return square(l->p[TX]) + square(l->p[TY]);
}

/* The change of the slopes along z, for a q/p of 1 and flight along z. */
SG_FN void bending(const float b[3], float tx, float ty, float k[2])
{
    const float norm = sg_root(1 + tx * tx + ty * ty);
    k[0] = norm * (ty * (tx * b[0] + b[2]) - (1 + tx * tx) * b[1]);
    k[1] = norm * ((1 + ty * ty) * b[0] - tx * (ty * b[1] + b[2]));
}

SG_FN void step_in_field(const sg_bfield_t *field, line_t *l, step_t *step)
{
    const float n =
        sg_min(sg_floorf(sg_absf(step->dz) / FIELD_STEP) + 1, MAX_FIELD_STEPS);
    const float h = step->dz / n, half = h / 2;
    float *p = l->p;
    for (uint32_t i = 0; i < (uint32_t)n; i++) {
        const float at[3] = {p[X] + half * p[TX], p[Y] + half * p[TY],
                             l->z + ((float)i + 0.5f) * h};
        float b[3], k[2];
        sg_bfield_atf(field, at, b);
        bending(b, p[TX], p[TY], k);
        bending(b, p[TX] + half * p[QOP] * k[0], p[TY] + half * p[QOP] * k[1],
                k);
        SG_UNROLL
        for (int axis = 0; axis < 2; axis++) {
            p[X + axis] += h * (p[TX + axis] + half * p[QOP] * k[axis]);
            p[TX + axis] = sg_clamp(p[TX + axis] + h * p[QOP] * k[axis],
                                    -MAX_SLOPE, MAX_SLOPE);
            step->bend[X + axis] +=
                h * (step->bend[TX + axis] + half * k[axis]);
            step->bend[TX + axis] += h * k[axis];
        }
    }
}

/* Moves the line to `z`, and adds that to `step`. */
SG_FN void advance(const model_t *m, line_t *l, float z, step_t *step)
{
    const float dz = z - l->z;
    if (has_field(m)) {
        const float before = step->dz;
        step->dz = dz;
        step_in_field(m->field, l, step);
        step->dz = before;
    } else {
        l->p[X] += dz * l->p[TX];
        l->p[Y] += dz * l->p[TY];
    }
    step->dz += dz;
    l->z = z;
}

SG_FN step_t no_step(void)
{
    const step_t step = {0, {0, 0, 0, 0}};
    return step;
}

SG_FN float dot(const float a[3], const float b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

SG_FN float along_line(const line_t *l, const float axis[3])
{
    return l->p[TX] * axis[0] + l->p[TY] * axis[1] + axis[2];
}

/* The line's point, from the frame's centre, along one of its axes. */
SG_FN float in_frame(const line_t *l, const sg_plane_frame_t *f,
                     const float axis[3])
{
    return (l->p[X] - f->centre[0]) * axis[0] +
           (l->p[Y] - f->centre[1]) * axis[1] + (l->z - f->centre[2]) * axis[2];
}

/* 1 over the rate at which the line crosses the frame's plane. */
SG_FN float per_crossing(const line_t *l, const sg_plane_frame_t *f)
{
    const float rate = along_line(l, f->w);
    return sg_div(1, sg_absf(rate) > 0.01f ? rate : 0.01f);
}

/* The z at which the line's tangent meets the frame's plane. */
SG_FN float z_on(const line_t *l, const sg_plane_frame_t *f)
{
    return l->z - in_frame(l, f, f->w) * per_crossing(l, f);
}

/* How a local coordinate of the crossing grows with x and y. */
SG_FN void seen_along(const line_t *l, const sg_plane_frame_t *f,
                      const float axis[3], float h[2])
{
    const float lean = along_line(l, axis) * per_crossing(l, f);
    h[0] = axis[0] - lean * f->w[0];
    h[1] = axis[1] - lean * f->w[1];
}

/* 1 if the line flies along z, and -1 if against it. */
SG_FN int way_of(const model_t *m, const line_t *l)
{
    return m->has_collisions && (l->p[X] - m->beam_x) * l->p[TX] +
                                        (l->p[Y] - m->beam_y) * l->p[TY] <
                                    0
               ? -1
               : 1;
}

/* 1 / p^2 of a track of which nothing is known but its slope. */
SG_FN float usual_per_momentum2(const model_t *m, float t2)
{
    return m->has_collisions ? sg_div(t2, 1 + t2) / (USUAL_PT * USUAL_PT)
                             : m->per_momentum2;
}

/* 1 over the square of momentum times speed. */
SG_FN float softness_of(const model_t *m, float per_momentum2)
{
    return per_momentum2 * (1 + m->mass2 * per_momentum2);
}

SG_FN float usual_softness(const model_t *m, float t2)
{
    return softness_of(m, usual_per_momentum2(m, t2));
}

/* The variance of a plane's scattering angle, head on at a softness of 1. */
SG_FN float kick_of(const sg_plane_t *plane)
{
    return sg_scattering(false, 1, plane->x0, 1);
}

/* The covariance of the slopes from such a variance: tx tx, tx ty, ty ty. */
SG_FN void spread_of(const line_t *l, float kick, float q[3])
{
    const float norm2 = 1 + slope2(l), scale = kick * norm2 * sg_root(norm2);
    q[0] = scale * (1 + square(l->p[TX]));
    q[1] = scale * l->p[TX] * l->p[TY];
    q[2] = scale * (1 + square(l->p[TY]));
}

#endif
