/* Moves a track from one stop to the next, with its derivatives.
 *
 * A step is a piece of helix or, in a map, two: with the field taken at 1/6
 * and 5/6 of the way, they are exact to first order in its gradient. That is
 * far below the scattering, at a fraction of the cost of Runge-Kutta steps with
 * error control. The track always carries its field, which is what the shared
 * transport code calls SG_MAPPED. */
#ifndef SAGITTA_KALMAN_LEG_H
#define SAGITTA_KALMAN_LEG_H

#include <sagitta/kalman/matrix.h>
#include <sagitta/physics/material.h>
#include <sagitta/physics/navigator.h>

#define SG_LARGEST_TURN 0.2f /* rad, in one step */
/* Over this many mm the field counts as constant, or as that of the last step.
 */
#define SG_SHORT_STEP 25.0f
#define SG_TINY_STEP 2.0f
#define SG_ARRIVED 0.05f   /* mm; the rest of the way is straight */
#define SG_NEARBY 20.0f    /* mm; a surface this close may also lie behind */
#define SG_LEAST_QOP 1e-6f /* 1/GeV; derivatives are by ln|q/p| */

SG_FN float sg_travel_sign(const sg_world_t *world)
{
    return SG_NUMBER(world->transport.sign);
}

SG_FN sg_vec_t sg_field_at(const sg_world_t *world, sg_vec_t r)
{
    const sg_transport_config_t *config = &world->transport;
    return config->motion == SG_MAPPED ? sg_map_at(config, r)
                                       : sg_vec(SG_NUMBER(config->field[0]),
                                                SG_NUMBER(config->field[1]),
                                                SG_NUMBER(config->field[2]));
}

SG_FN float sg_usable_qop(float qop)
{
    return sg_absf(qop) < SG_LEAST_QOP ? SG_LEAST_QOP : qop;
}

SG_FN sg_vec_t sg_direction_of(float phi, float theta)
{
    float sin_phi, cos_phi, sin_theta, cos_theta;
    sg_sincosf(phi, &sin_phi, &cos_phi);
    sg_sincosf(theta, &sin_theta, &cos_theta);
    return sg_vec(sin_theta * cos_phi, sin_theta * sin_phi, cos_theta);
}

SG_FN float sg_phi_of(sg_vec_t d)
{
    return sg_atan2f(d.y, d.x);
}

SG_FN float sg_theta_of(sg_vec_t d)
{
    return sg_atan2f(sg_sqrtf(sg_dot_xy(d, d)), d.z);
}

SG_FN sg_track_t sg_track_at(const sg_world_t *world, sg_vec_t r, sg_vec_t d,
                             float qop)
{
    const sg_track_t track = {r, d, sg_usable_qop(qop),   0, 0,
                              1, 0, sg_field_at(world, r)};
    return track;
}

/* Puts the navigator on the sensor that the track is on. */
SG_FN void sg_start_navigator(const sg_world_t *world,
                              sg_navigator_t *navigator,
                              const sg_track_t *track, uint32_t surface)
{
    const sg_transport_config_t *config = &world->transport;
    sg_navigator_start(config, navigator, track->r,
                       sg_scale(sg_travel_sign(world), track->d),
                       config->geometry.surface_volumes[surface]);
}

/* The frame of the filters' parameters; see types.h. */
SG_FN sg_frame_t sg_frame_on(const sg_surface_t *surface,
                             const sg_track_t *track)
{
    sg_frame_t frame = sg_surface_frame(surface, track->r, track->d);
    frame.sin_theta = 1;
    return frame;
}

/* Where the track is, and where it heads in the direction of travel. */
SG_FN sg_point_t sg_heading(const sg_world_t *world, const sg_track_t *track)
{
    const sg_point_t point = {
        track->r, sg_scale(sg_travel_sign(world), track->d),
        sg_curvature(&world->transport, SG_MAPPED, track)};
    return point;
}

SG_FN float sg_step_limit(const sg_world_t *world, const sg_track_t *track)
{
    const sg_vec_t w = sg_scale(track->qop, track->field);
    return sg_minf(SG_LARGEST_TURN * sg_fast_rsqrtf(sg_dot(w, w) + SG_TINY),
                   world->longest_step);
}

SG_FN uint32_t sg_next_obstacle(const sg_geometry_t *geometry,
                                sg_window_t *window, uint32_t from, uint32_t to)
{
    for (;;) {
        const uint32_t surface = sg_window_next(geometry, window);
        if (surface == SG_NONE) {
            return SG_NONE;
        }
        if (surface != from && surface != to &&
            geometry->surfaces[surface].flags &
                (SG_IS_PORTAL | SG_HAS_MATERIAL)) {
            return surface;
        }
    }
}

/* For portals, and for material but that of the surfaces `from` and `to`. */
SG_FN void sg_look_ahead(const sg_world_t *world, sg_navigator_t *navigator,
                         const sg_track_t *track, uint32_t from, uint32_t to)
{
    const sg_transport_config_t *config = &world->transport;
    sg_arc_t arc;
    arc.start = sg_heading(world, track);
    arc.j = sg_cross(arc.start.k, sg_scale(sg_travel_sign(world) * track->qop,
                                           track->field));
    arc.length = sg_step_limit(world, track);
    arc.width = 0;
    const sg_zone_t zone = config->geometry.zones[navigator->zone];
    sg_candidates_t found = sg_search_walls(config, SG_MAPPED, &zone, &arc);
    if (zone.n_rows) {
        sg_window_t window =
            sg_search_window(config, SG_MAPPED, &zone, &arc, &found);
        for (uint32_t surface;
             (surface = sg_next_obstacle(&config->geometry, &window, from,
                                         to)) != SG_NONE;) {
            sg_try_surface(config, SG_MAPPED, &arc, surface, navigator->behind,
                           &found);
        }
        sg_search_close(config, &found);
    }
    sg_navigator_renew(navigator, found);
}

/* After a change to the track. Within a layer, what lies ahead still holds. */
SG_FN void sg_doubt_navigator(sg_navigator_t *navigator)
{
    if (navigator->ahead.end - navigator->gone > 2 * SG_NEARBY) {
        sg_navigator_distrust(navigator, SG_TRUST_FAIR);
    }
}

/* Turns a position and a direction, or their derivatives, about w. */
SG_FN void sg_turn_pair(sg_vec_t *r, sg_vec_t *d, sg_vec_t w, float h,
                        sg_turning_t t)
{
    const sg_vec_t k = sg_cross(*d, w), j = sg_cross(k, w);
    *r = sg_add(*r,
                sg_along(sg_along(sg_scale(h, *d), t.second, k), t.third, j));
    *d = sg_add(*d, sg_along(sg_scale(t.first, k), t.second, j));
}

/* A step in the track's present field, and without derivatives. */
SG_FN void sg_glide(const sg_world_t *world, sg_track_t *track, float distance)
{
    const sg_vec_t w = sg_scale(track->qop, track->field);
    const float h = sg_travel_sign(world) * distance;
    sg_turn_pair(&track->r, &track->d, w, h, sg_small_turning(sg_dot(w, w), h));
    track->path += distance;
}

SG_FN void sg_follow_helix(sg_track_t *track, sg_jacobian_t *jacobian, float h)
{
    const sg_vec_t w = sg_scale(track->qop, track->field);
    const sg_turning_t t = sg_small_turning(sg_dot(w, w), h);
    sg_turn_pair(&track->r, &track->d, w, h, t);
    SG_EACH (i, SG_SIDEWAYS, SG_FITTED) {
        sg_turn_pair(&jacobian->r[i], &jacobian->d[i], w, h, t);
    }
    const sg_vec_t k = sg_cross(track->d, w);
    jacobian->r[SG_Q_OVER_P] =
        sg_along(sg_along(jacobian->r[SG_Q_OVER_P], t.second, k), -t.third,
                 sg_cross(k, w));
    jacobian->d[SG_Q_OVER_P] = sg_along(jacobian->d[SG_Q_OVER_P], h, k);
}

/* Takes the field for a piece of length `h` from the map, at `share` of its
 * way. A track beside this one meets another field there, and that kick goes
 * into the derivatives, as if at the piece's middle. Those by the position are
 * small enough to go straight. */
SG_FN void sg_enter_field(const sg_world_t *world, sg_track_t *track,
                          sg_jacobian_t *jacobian, float h, float share)
{
    const sg_vec_t r = sg_along(track->r, share * h, track->d);
    const float position[3] = {r.x, r.y, r.z};
    float b[3], g[9];
    sg_bfield_lookupf(&world->map, sg_bfield_nodes(world->transport.map),
                      position, b, g);
    track->field = sg_vec(b[0], b[1], b[2]);
    const sg_vec_t current = sg_scale(h * track->qop, track->d);
    const sg_vec_t by_x = sg_cross(current, sg_vec(g[0], g[3], g[6]));
    const sg_vec_t by_y = sg_cross(current, sg_vec(g[1], g[4], g[7]));
    const sg_vec_t by_z = sg_cross(current, sg_vec(g[2], g[5], g[8]));
    SG_EACH (i, 0, SG_FITTED) {
        const sg_vec_t aside = sg_along(jacobian->r[i], h / 2, jacobian->d[i]);
        const sg_vec_t kick = sg_along(
            sg_along(sg_scale(aside.x, by_x), aside.y, by_y), aside.z, by_z);
        jacobian->d[i] = sg_add(jacobian->d[i], kick);
        jacobian->r[i] = i < SG_SIDEWAYS
                             ? sg_along(aside, h / 2, jacobian->d[i])
                             : sg_along(jacobian->r[i], -h / 2, kick);
    }
}

/* A step of `distance` in the direction of travel. */
SG_FN void sg_advance(const sg_world_t *world, sg_track_t *track,
                      sg_jacobian_t *jacobian, float distance)
{
    const bool is_mapped = world->transport.motion == SG_MAPPED &&
                           sg_absf(distance) > SG_TINY_STEP;
    const bool splits = is_mapped && sg_absf(distance) > SG_SHORT_STEP;
    const float h = sg_travel_sign(world) * distance * (splits ? 0.5f : 1.0f);
    track->path += distance;
    SG_ROLLED
    for (int piece = splits ? 0 : 1; piece < 2; piece++) {
        if (is_mapped) {
            sg_enter_field(world, track, jacobian, h,
                           !splits ? 0.5f
                           : piece ? 2.0f / 3
                                   : 1.0f / 3);
        }
        sg_follow_helix(track, jacobian, h);
    }
    track->d =
        sg_along(track->d, (1 - sg_dot(track->d, track->d)) / 2, track->d);
}

/* About how far it is to a surface, whatever its bounds; else SG_FAR. */
SG_FN float sg_distance_to(const sg_world_t *world, const sg_surface_t *surface,
                           const sg_track_t *track)
{
    const sg_gap_t gap = sg_gap_to(surface, sg_heading(world, track));
    if (sg_absf(gap.value) <= SG_NEARBY * sg_absf(gap.slope)) {
        return gap.value == 0 ? 0 : sg_fast_divf(-gap.value, gap.slope);
    }
    const float distance =
        sg_rise(sg_gap_times(gap.value < 0 ? 1.0f : -1.0f, gap)).distance;
    return distance > 0 ? distance : SG_FAR;
}

SG_FN void sg_arrive(const sg_world_t *world, sg_track_t *track, float distance)
{
    sg_nudge(track, SG_MAPPED, sg_heading(world, track).k,
             sg_travel_sign(world) * distance);
}

/* Derivatives of the parameters at this stop by those at the last. */
SG_FN sg_matrix5_t sg_end_leg(const sg_world_t *world,
                              const sg_jacobian_t *jacobian,
                              const sg_track_t *track, const sg_frame_t *frame)
{
    const sg_vec_t k = sg_heading(world, track).k;
    const float slope =
        sg_dot(frame->normal, track->d) + sg_dot(frame->offset, k);
    const float to_path = sg_fast_divf(
        -1.0f, sg_absf(slope) > SG_LEAST_SINE ? slope : SG_LEAST_SINE);
    const float per_l0 = sg_fast_divf(1.0f, frame->scale[0]);
    const float per_l1 = sg_fast_divf(1.0f, frame->scale[1]);
    sg_matrix5_t m;
    SG_EACH (i, 0, SG_FITTED) {
        const float path = to_path * (sg_dot(frame->normal, jacobian->r[i]) +
                                      sg_dot(frame->offset, jacobian->d[i]));
        const float unit =
            i == SG_Q_OVER_P ? sg_fast_divf(1.0f, track->qop) : 1;
        const sg_vec_t r = sg_along(jacobian->r[i], path, track->d);
        const sg_vec_t d = sg_along(jacobian->d[i], path, k);
        m.at[SG_LOCAL0][i] = unit * per_l0 * sg_dot(frame->axis[0], r);
        m.at[SG_LOCAL1][i] = unit * per_l1 * sg_dot(frame->axis[1], r);
        m.at[SG_SIDEWAYS][i] = unit * sg_dot(frame->phi, d);
        m.at[SG_POLAR][i] = unit * sg_dot(frame->theta, d);
        m.at[SG_Q_OVER_P][i] = i == SG_Q_OVER_P ? 1 : 0;
    }
    return m;
}

/* Takes the track through a surface's material, and adds to its covariance.
 * Returns the derivative of
 * the new q/p by the old, or 0 if the track stops. */
SG_FN float sg_cross_material(const sg_world_t *world,
                              const sg_surface_t *surface,
                              const sg_frame_t *frame, sg_track_t *track,
                              sg_matrix5_t *covariance)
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
    SG_EACH (i, 0, SG_FITTED) {
        covariance->at[SG_Q_OVER_P][i] *= effect.by_qop;
        covariance->at[i][SG_Q_OVER_P] *= effect.by_qop;
    }
    covariance->at[SG_SIDEWAYS][SG_SIDEWAYS] += effect.var_angle;
    covariance->at[SG_POLAR][SG_POLAR] += effect.var_angle;
    covariance->at[SG_Q_OVER_P][SG_Q_OVER_P] += effect.var_qop;
    return effect.stopped ? 0 : effect.by_qop;
}

#endif
