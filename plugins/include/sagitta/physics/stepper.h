/* Moves a track: along a line, or by fourth-order Runge-Kutta-Nystrom steps.
 *
 * sg_plan_arc chooses a step that meets the tolerance and gives its curve as a
 * cubic, on which the navigator looks for surfaces. sg_step then goes any
 * distance up to that length. Pass `motion` as a constant where you can: the
 * code for the other kinds then vanishes. */
#ifndef SAGITTA_PHYSICS_STEPPER_H
#define SAGITTA_PHYSICS_STEPPER_H

#include <sagitta/physics/field.h>
#include <sagitta/physics/shapes.h>
#include <sagitta/physics/transport_config.h>

#define SG_MAX_STEP_ANGLE SG_R(0.25) /* rad, whatever the tolerance */
#define SG_MIN_STEP SG_R(1e-4)       /* mm; shorter tries are not rejected */

typedef struct {
    sg_vec_t r, d;    /* position and unit direction */
    sg_real_t qop;    /* 1/p of a neutral particle */
    sg_real_t t;      /* mm */
    sg_real_t path;   /* negative going backwards */
    sg_real_t charge; /* its magnitude */
    sg_real_t clock;  /* dt/ds; sg_set_qop keeps it right */
    sg_vec_t field;   /* at r; kept for SG_MAPPED alone */
} sg_track_t;

/* r + s d + s^2 k / 2 + s^3 j / 6 for s from 0 to `length`, in the direction
 * of travel. */
typedef struct {
    sg_point_t start;
    sg_vec_t j;
    sg_real_t length;
    sg_real_t width; /* a sensor missed by less than this counts as crossed */
} sg_arc_t;

/* A step in a map, stage by stage. The vectors `w` are q/p times the field at
 * its start, middle and end. For other motions only `h` is set. */
typedef struct {
    sg_real_t h;
    sg_vec_t d, middle, w[3], k[4];
} sg_step_t;

SG_FN sg_real_t sg_momentum(const sg_track_t *track)
{
    return sg_div(track->charge > 0 ? track->charge : 1, sg_size(track->qop));
}

SG_FN void sg_set_qop(const sg_transport_config_t *config, sg_track_t *track,
                      sg_real_t qop)
{
    track->qop = qop;
    const sg_real_t ratio = sg_div(SG_NUMBER(config->mass), sg_momentum(track));
    track->clock = config->frozen_time ? 0 : sg_root(1 + ratio * ratio);
}

SG_FN sg_real_t sg_bending(const sg_track_t *track)
{
    return track->charge > 0 ? track->qop : 0;
}

SG_FN sg_vec_t sg_map_at(const sg_transport_config_t *config, sg_vec_t r)
{
    const sg_real_t position[3] = {r.x, r.y, r.z};
    sg_real_t b[3];
    SG_REAL_NAME(sg_bfield_at)(config->map, position, b);
    return sg_vec(b[0], b[1], b[2]);
}

/* q/p times the field at the track, so that dd/ds = d x w. */
SG_FN sg_vec_t sg_rotation(const sg_transport_config_t *config, uint32_t motion,
                           const sg_track_t *track)
{
    if (motion == SG_STRAIGHT) {
        return sg_vec(0, 0, 0);
    }
    const sg_vec_t uniform =
        sg_vec(SG_NUMBER(config->field[0]), SG_NUMBER(config->field[1]),
               SG_NUMBER(config->field[2]));
    return sg_scale(sg_bending(track),
                    motion == SG_MAPPED ? track->field : uniform);
}

SG_FN sg_vec_t sg_curvature(const sg_transport_config_t *config,
                            uint32_t motion, const sg_track_t *track)
{
    return motion == SG_STRAIGHT
               ? sg_vec(0, 0, 0)
               : sg_cross(track->d, sg_rotation(config, motion, track));
}

SG_FN sg_point_t sg_arc_at(const sg_arc_t *arc, uint32_t motion, sg_real_t s)
{
    sg_point_t point = arc->start;
    if (motion == SG_STRAIGHT) {
        point.r = sg_along(point.r, s, point.d);
        return point;
    }
    const sg_vec_t mean_k = sg_along(point.k, s * SG_R(1.0 / 3), arc->j);
    point.r = sg_along(point.r, s, sg_along(point.d, s / 2, mean_k));
    point.d = sg_along(point.d, s, sg_along(point.k, s / 2, arc->j));
    point.k = sg_along(point.k, s, arc->j);
    return point;
}

/* Whether a parabola is as good as the arc up to s, to `tolerance`. */
SG_FN bool sg_arc_is_parabola(const sg_arc_t *arc, uint32_t motion, sg_real_t s,
                              sg_real_t tolerance)
{
    const sg_real_t cube = s * s * s;
    return motion == SG_STRAIGHT ||
           cube * cube * sg_dot(arc->j, arc->j) < tolerance * tolerance;
}

/* The stages of a step of length h in a map, and the field at its end. */
SG_FN sg_step_t sg_stages(const sg_transport_config_t *config,
                          const sg_track_t *track, sg_real_t h, sg_vec_t *field)
{
    const sg_real_t bending = sg_bending(track);
    const sg_vec_t r = track->r, d = track->d;
    sg_step_t step;
    step.h = h;
    step.d = d;
    step.w[0] = sg_scale(bending, track->field);
    step.k[0] = sg_cross(d, step.w[0]);
    step.middle = sg_along(r, h / 2, sg_along(d, h / 4, step.k[0]));
    step.w[1] = sg_scale(bending, sg_map_at(config, step.middle));
    step.k[1] = sg_cross(sg_along(d, h / 2, step.k[0]), step.w[1]);
    step.k[2] = sg_cross(sg_along(d, h / 2, step.k[1]), step.w[1]);
    *field = sg_map_at(config, sg_along(r, h, sg_along(d, h / 2, step.k[2])));
    step.w[2] = sg_scale(bending, *field);
    step.k[3] = sg_cross(sg_along(d, h, step.k[2]), step.w[2]);
    return step;
}

/* Adds up the stages, for a track or for its derivatives. */
SG_FN void sg_sum_stages(sg_real_t h, const sg_vec_t k[4], sg_vec_t *r,
                         sg_vec_t *d)
{
    const sg_real_t sixth = h * SG_R(1.0 / 6);
    const sg_vec_t inner = sg_add(k[1], k[2]);
    *r = sg_along(*r, h, sg_along(*d, sixth, sg_add(k[0], inner)));
    *d = sg_along(*d, sixth, sg_along(sg_add(k[0], k[3]), 2, inner));
}

/* Shortens a try until its error estimate is accepted. */
SG_FN void sg_plan_in_map(const sg_transport_config_t *config,
                          const sg_track_t *track, sg_arc_t *arc,
                          sg_real_t *proposal)
{
    const sg_real_t tolerance = SG_NUMBER(config->step_tolerance);
    for (;;) {
        const sg_real_t h = sg_min(*proposal, arc->length);
        sg_vec_t field;
        const sg_step_t step =
            sg_stages(config, track, SG_NUMBER(config->sign) * h, &field);
        const sg_vec_t inner = sg_add(step.k[1], step.k[2]);
        const sg_vec_t excess = sg_sub(sg_add(step.k[0], step.k[3]), inner);
        const sg_real_t error =
            h * h * SG_R(1.0 / 6) * sg_root(sg_dot(excess, excess));
        const sg_real_t factor =
            sg_root(sg_root(sg_div(tolerance, error + SG_R(1e-20))));
        *proposal = sg_max(h * sg_clamp(factor, SG_R(0.25), 4), SG_MIN_STEP);
        if (!(error > 4 * tolerance && h > SG_MIN_STEP)) {
            arc->length = h;
            arc->j =
                sg_scale(sg_div(SG_R(1), h), sg_along(inner, -2, step.k[0]));
            return;
        }
    }
}

/* Here the error estimate is h^4 |k| w^2 / 24, so no try is wasted. The last
 * proposal is kept as long as it is nearly as good. */
SG_FN void sg_plan_in_uniform_field(const sg_transport_config_t *config,
                                    sg_real_t w2, sg_real_t k2,
                                    sg_real_t *proposal)
{
    const sg_real_t allowed = 24 * SG_NUMBER(config->step_tolerance);
    const sg_real_t h2 = *proposal * *proposal, error = h2 * w2 * h2;
    if (*proposal < SG_FAR && error * k2 * error < 2 * allowed * allowed &&
        h2 * w2 < 2 * SG_MAX_STEP_ANGLE * SG_MAX_STEP_ANGLE) {
        return;
    }
    const sg_real_t radius = sg_inverse_root(w2 + SG_TINY);
    const sg_real_t accurate =
        sg_root(radius * sg_root(allowed * sg_inverse_root(k2 + SG_TINY)));
    *proposal = sg_min(accurate, SG_MAX_STEP_ANGLE * radius);
}

/* The next step, of at most `limit`. `proposal` is carried from call to call,
 * and starts as SG_FAR. */
SG_FN sg_arc_t sg_plan_arc(const sg_transport_config_t *config, uint32_t motion,
                           const sg_track_t *track, sg_real_t limit,
                           sg_real_t *proposal)
{
    const sg_real_t sign = SG_NUMBER(config->sign);
    const sg_vec_t k = sg_curvature(config, motion, track);
    sg_arc_t arc = {
        {track->r, sg_scale(sign, track->d), k}, sg_vec(0, 0, 0), limit, 0};
    if (motion == SG_STRAIGHT) {
        return arc;
    }
    const sg_vec_t w = sg_rotation(config, motion, track);
    if (motion == SG_MAPPED) {
        const sg_real_t radius = sg_inverse_root(sg_dot(w, w) + SG_TINY);
        arc.length = sg_min(sg_min(limit, SG_MAX_STEP_ANGLE * radius),
                            SG_NUMBER(config->map_reach));
        sg_plan_in_map(config, track, &arc, proposal);
        return arc;
    }
    sg_plan_in_uniform_field(config, sg_dot(w, w), sg_dot(k, k), proposal);
    arc.length = sg_min(limit, *proposal);
    arc.j = sg_scale(sign, sg_cross(k, w));
    return arc;
}

/* The four stages in a uniform field, multiplied out. */
SG_FN void sg_step_in_uniform_field(sg_track_t *track, sg_vec_t w, sg_real_t h)
{
    const sg_vec_t k = sg_cross(track->d, w), j = sg_cross(k, w);
    const sg_real_t angle2 = h * h * sg_dot(w, w);
    const sg_real_t first = h * (1 - angle2 * SG_R(1.0 / 6));
    const sg_real_t second = h * (SG_R(0.5) - angle2 * SG_R(1.0 / 24));
    const sg_real_t third = h * h * SG_R(1.0 / 6);
    track->r = sg_along(track->r, h,
                        sg_along(sg_along(track->d, second, k), third, j));
    track->d = sg_along(sg_along(track->d, first, k), h * second, j);
}

/* Ends a step of h: adds it to the path and the time. */
SG_FN void sg_end_step(sg_track_t *track, uint32_t motion, sg_real_t h)
{
    track->path += h;
    track->t += h * track->clock;
    if (motion != SG_STRAIGHT) {
        /* The norm is 1 but for rounding, so one Newton step restores it. */
        const sg_real_t excess = sg_dot(track->d, track->d) - 1;
        track->d = sg_along(track->d, -excess / 2, track->d);
    }
}

/* A step of h, which is negative to go backwards. */
SG_FN sg_step_t sg_step(const sg_transport_config_t *config, uint32_t motion,
                        sg_track_t *track, sg_real_t h)
{
    sg_step_t step;
    memset(&step, 0, sizeof step);
    step.h = h;
    if (motion == SG_STRAIGHT) {
        track->r = sg_along(track->r, h, track->d);
    } else if (motion == SG_MAPPED) {
        sg_vec_t field;
        step = sg_stages(config, track, h, &field);
        track->field = field;
        sg_sum_stages(h, step.k, &track->r, &track->d);
    } else {
        sg_step_in_uniform_field(track, sg_rotation(config, motion, track), h);
    }
    sg_end_step(track, motion, h);
    return step;
}

/* A move so short that the curvature `k` may be taken as constant. */
SG_FN void sg_nudge(sg_track_t *track, uint32_t motion, sg_vec_t k, sg_real_t h)
{
    track->path += h;
    track->t += h * track->clock;
    track->r = sg_along(track->r, h, track->d);
    if (motion != SG_STRAIGHT) {
        track->d = sg_along(track->d, h, k);
    }
}

#endif
