/* Moves a track from one stop to the next, with its derivatives.
 *
 * A step is a piece of helix or, in a map, two: with the field taken at 1/6
 * and 5/6 of the way, they are exact to first order in its gradient. That is
 * far below the scattering, at a fraction of the cost of Runge-Kutta steps with
 * error control. The track always carries its field, which is what the shared
 * transport code calls SG_MAPPED. */
#ifndef KALMAN_LEG_H
#define KALMAN_LEG_H

#include "kalman/matrix.h"
#include <sagitta/physics/material.h>
#include <sagitta/physics/navigator.h>

#define LARGEST_TURN 0.2f /* rad, in one step */
#define SHORT_STEP 25.0f  /* mm; over this much the field counts as constant */
#define ARRIVED 0.05f     /* mm; the rest of the way is straight */
#define NEARBY 20.0f      /* mm; a surface this close may also lie behind */
#define LEAST_QOP 1e-6f   /* 1/GeV; derivatives are by ln|q/p| */

SG_FN float travel_sign(const world_t *world)
{
    return SG_NUMBER(world->transport.sign);
}

SG_FN sg_vec_t field_at(const world_t *world, sg_vec_t r)
{
    const sg_transport_config_t *config = &world->transport;
    return config->motion == SG_MAPPED ? sg_map_at(config, r)
                                       : sg_vec(SG_NUMBER(config->field[0]),
                                                SG_NUMBER(config->field[1]),
                                                SG_NUMBER(config->field[2]));
}

SG_FN float usable_qop(float qop)
{
    return sg_absf(qop) < LEAST_QOP ? LEAST_QOP : qop;
}

SG_FN sg_vec_t direction_of(float phi, float theta)
{
    float sin_phi, cos_phi, sin_theta, cos_theta;
    sg_sincosf(phi, &sin_phi, &cos_phi);
    sg_sincosf(theta, &sin_theta, &cos_theta);
    return sg_vec(sin_theta * cos_phi, sin_theta * sin_phi, cos_theta);
}

SG_FN float phi_of(sg_vec_t d)
{
    return sg_atan2f(d.y, d.x);
}

SG_FN float theta_of(sg_vec_t d)
{
    return sg_atan2f(sg_sqrtf(sg_dot_xy(d, d)), d.z);
}

SG_FN sg_track_t track_at(const world_t *world, sg_vec_t r, sg_vec_t d,
                          float qop)
{
    const sg_track_t track = {r, d, usable_qop(qop),   0, 0,
                              1, 0, field_at(world, r)};
    return track;
}

/* Puts the navigator on the sensor that the track is on. */
SG_FN void start_navigator(const world_t *world, sg_navigator_t *navigator,
                           const sg_track_t *track, uint32_t surface)
{
    const sg_transport_config_t *config = &world->transport;
    sg_navigator_start(config, navigator, track->r,
                       sg_scale(travel_sign(world), track->d),
                       config->geometry.surface_volumes[surface]);
}

/* The frame of the filters' parameters; see types.h. */
SG_FN sg_frame_t frame_on(const sg_surface_t *surface, const sg_track_t *track)
{
    sg_frame_t frame = sg_surface_frame(surface, track->r, track->d);
    frame.sin_theta = 1;
    return frame;
}

/* Where the track is, and where it heads in the direction of travel. */
SG_FN sg_point_t heading(const world_t *world, const sg_track_t *track)
{
    const sg_point_t point = {
        track->r, sg_scale(travel_sign(world), track->d),
        sg_curvature(&world->transport, SG_MAPPED, track)};
    return point;
}

SG_FN float step_limit(const world_t *world, const sg_track_t *track)
{
    const sg_vec_t w = sg_scale(track->qop, track->field);
    return sg_minf(LARGEST_TURN * sg_fast_rsqrtf(sg_dot(w, w) + SG_TINY),
                   world->longest_step);
}

/* Has the navigator look ahead. Sensors within `width` count as crossed. */
SG_FN void look_ahead(const world_t *world, sg_navigator_t *navigator,
                      const sg_track_t *track, float width)
{
    sg_arc_t arc;
    arc.start = heading(world, track);
    arc.j = sg_cross(arc.start.k,
                     sg_scale(travel_sign(world) * track->qop, track->field));
    arc.length = step_limit(world, track);
    arc.width = width;
    sg_navigator_init(&world->transport, SG_MAPPED, navigator, &arc);
}

/* After a change to the track. Within a layer, what lies ahead still holds. */
SG_FN void doubt_navigator(sg_navigator_t *navigator)
{
    if (navigator->ahead.end - navigator->gone > 2 * NEARBY) {
        sg_navigator_distrust(navigator, SG_TRUST_FAIR);
    }
}

/* Turns a position and a direction, or their derivatives, about w. */
SG_FN void turn_pair(sg_vec_t *r, sg_vec_t *d, sg_vec_t w, float h,
                     sg_turning_t t)
{
    const sg_vec_t k = sg_cross(*d, w), j = sg_cross(k, w);
    *r = sg_add(*r,
                sg_along(sg_along(sg_scale(h, *d), t.second, k), t.third, j));
    *d = sg_add(*d, sg_along(sg_scale(t.first, k), t.second, j));
}

SG_FN void follow_helix(sg_track_t *track, sg_jacobian_t *jacobian, float h)
{
    const sg_vec_t w = sg_scale(track->qop, track->field);
    const sg_turning_t t = sg_turning(sg_dot(w, w), h);
    turn_pair(&track->r, &track->d, w, h, t);
    EACH (i, SIDEWAYS, N_PARAMS) {
        turn_pair(&jacobian->r[i], &jacobian->d[i], w, h, t);
    }
    const sg_vec_t k = sg_cross(track->d, w);
    jacobian->r[QOP] = sg_along(sg_along(jacobian->r[QOP], t.second, k),
                                -t.third, sg_cross(k, w));
    jacobian->d[QOP] = sg_along(jacobian->d[QOP], h, k);
}

/* A step of `distance` in the direction of travel. */
SG_FN void advance(const world_t *world, sg_track_t *track,
                   sg_jacobian_t *jacobian, float distance)
{
    const bool varies =
        world->transport.motion == SG_MAPPED && sg_absf(distance) > SHORT_STEP;
    const float h = travel_sign(world) * distance * (varies ? 0.5f : 1.0f);
    const float stale = SHORT_STEP * sg_floorf(track->path * (1 / SHORT_STEP));
    track->path += distance;
    jacobian->length += distance;
    /* Short steps too must not outrun their field. */
    const bool renews = varies || track->path > stale + SHORT_STEP;
    for (int piece = varies ? 0 : 1; piece < 2; piece++) {
        if (renews) {
            const float share = !varies ? 0.5f : piece ? 2.0f / 3 : 1.0f / 3;
            track->field =
                field_at(world, sg_along(track->r, share * h, track->d));
        }
        follow_helix(track, jacobian, h);
    }
    track->d =
        sg_along(track->d, (1 - sg_dot(track->d, track->d)) / 2, track->d);
}

/* About how far it is to a surface, whatever its bounds; else SG_FAR. */
SG_FN float distance_to(const world_t *world, const sg_surface_t *surface,
                        const sg_track_t *track)
{
    const sg_gap_t gap = sg_gap_to(surface, heading(world, track));
    if (sg_absf(gap.value) <= NEARBY * sg_absf(gap.slope)) {
        return gap.value == 0 ? 0 : sg_fast_divf(-gap.value, gap.slope);
    }
    const float distance =
        sg_rise(sg_gap_times(gap.value < 0 ? 1.0f : -1.0f, gap)).distance;
    return distance > 0 ? distance : SG_FAR;
}

SG_FN void arrive(const world_t *world, sg_track_t *track, float distance)
{
    sg_nudge(track, SG_MAPPED, heading(world, track).k,
             travel_sign(world) * distance);
}

/* Goes onto a surface, past whatever lies between. Tells if it got there. */
SG_FN bool hop(const world_t *world, const sg_surface_t *surface,
               sg_track_t *track, sg_jacobian_t *jacobian)
{
    for (uint32_t steps = 0; steps < 64; steps++) {
        const float distance = distance_to(world, surface, track);
        if (sg_absf(distance) < ARRIVED) {
            arrive(world, track, distance);
            return true;
        }
        advance(world, track, jacobian,
                sg_minf(distance, step_limit(world, track)));
    }
    return false;
}

/* Derivatives of the parameters at this stop by those at the last. */
SG_FN matrix_t end_leg(const world_t *world, const sg_jacobian_t *jacobian,
                       const sg_track_t *track, const sg_frame_t *frame)
{
    const sg_vec_t k = heading(world, track).k;
    const float slope =
        sg_dot(frame->normal, track->d) + sg_dot(frame->offset, k);
    const float to_path = sg_fast_divf(
        -1.0f, sg_absf(slope) > SG_LEAST_SINE ? slope : SG_LEAST_SINE);
    const float per_l0 = sg_fast_divf(1.0f, frame->scale[0]);
    const float per_l1 = sg_fast_divf(1.0f, frame->scale[1]);
    matrix_t m;
    EACH (i, 0, N_PARAMS) {
        const float path = to_path * (sg_dot(frame->normal, jacobian->r[i]) +
                                      sg_dot(frame->offset, jacobian->d[i]));
        const float unit = i == QOP ? sg_fast_divf(1.0f, track->qop) : 1;
        const sg_vec_t r = sg_along(jacobian->r[i], path, track->d);
        const sg_vec_t d = sg_along(jacobian->d[i], path, k);
        m.at[LOCAL0][i] = unit * per_l0 * sg_dot(frame->axis[0], r);
        m.at[LOCAL1][i] = unit * per_l1 * sg_dot(frame->axis[1], r);
        m.at[SIDEWAYS][i] = unit * sg_dot(frame->phi, d);
        m.at[POLAR][i] = unit * sg_dot(frame->theta, d);
        m.at[QOP][i] = i == QOP ? 1 : 0;
    }
    return m;
}

/* Takes the track through a surface's material, and adds to its covariance.
 * The scattering's variance is multiplied by `scale`. Returns the derivative of
 * the new q/p by the old, or 0 if the track stops. */
SG_FN float cross_material(const world_t *world, const sg_surface_t *surface,
                           const sg_frame_t *frame, float scale,
                           sg_track_t *track, matrix_t *covariance)
{
    if (!(surface->flags & SG_HAS_MATERIAL)) {
        return 1;
    }
    const sg_slab_t slab =
        sg_slab_at(&world->transport.geometry, surface, track->r, track->d);
    const float path =
        sg_path_in_material(surface, frame, track->d, slab.thickness);
    if (!(path > 0)) {
        return 1;
    }
    const sg_interaction_t effect =
        sg_interact(&world->transport, track, &slab, path);
    track->qop = effect.qop;
    EACH (i, 0, N_PARAMS) {
        covariance->at[QOP][i] *= effect.by_qop;
        covariance->at[i][QOP] *= effect.by_qop;
    }
    covariance->at[SIDEWAYS][SIDEWAYS] += scale * effect.var_angle;
    covariance->at[POLAR][POLAR] += scale * effect.var_angle;
    covariance->at[QOP][QOP] += effect.var_qop;
    return effect.stopped ? 0 : effect.by_qop;
}

#endif
