/* Takes a track to a given surface, through all material on the way. */
#ifndef KALMAN_TRAVEL_H
#define KALMAN_TRAVEL_H

#include "kalman/update.h"

#define MAX_TRAVEL_STEPS 4000u /* to one surface */
#define SPARE_PATH 1000.0f     /* mm; a strip's hit may be this far along it */

typedef struct {
    sg_track_t track;
    sg_navigator_t navigator;
    sg_frame_t frame; /* at the latest stop */
    bool outside;     /* the world, where there is no material */
    float scattering; /* a factor on its variance */
    /* Since the start: the derivatives, and what material added to the
     * covariance. */
    matrix_t leg, noise;
} traveller_t;

SG_FN void set_out(traveller_t *t)
{
    t->leg = diagonal_matrix(filled_vector(1));
    t->noise = diagonal_matrix(filled_vector(0));
}

SG_FN traveller_t start_on(const world_t *world, sg_track_t track,
                           uint32_t surface)
{
    traveller_t t;
    t.track = track;
    t.frame = frame_on(&world->transport.geometry.surfaces[surface], &t.track);
    t.outside = false;
    t.scattering = 1;
    start_navigator(world, &t.navigator, &t.track, surface);
    set_out(&t);
    return t;
}

/* Twice the straight way, which a track that turns by half a circle needs. */
SG_FN float path_limit(sg_vec_t from, sg_vec_t to)
{
    const sg_vec_t way = sg_sub(to, from);
    return 2 * sg_fast_sqrtf(sg_dot(way, way)) + SPARE_PATH;
}

/* False if the track stops in it. */
SG_FN bool pass_material(const world_t *world, const sg_surface_t *surface,
                         traveller_t *t)
{
    const float kept = cross_material(world, surface, &t->frame, t->scattering,
                                      &t->track, &t->noise);
    EACH (i, 0, N_PARAMS) {
        t->leg.at[QOP][i] *= kept;
    }
    doubt_navigator(&t->navigator);
    return kept != 0;
}

/* One step towards the target, which is about `distance` away. Returns the
 * surface with material that it ends on, or SG_NONE. */
SG_FN uint32_t step_towards(const world_t *world, traveller_t *t,
                            sg_jacobian_t *jacobian, float distance)
{
    sg_navigator_t *navigator = &t->navigator;
    if (!t->outside && sg_navigator_needs_init(&world->transport, navigator)) {
        look_ahead(world, navigator, &t->track, 0);
    }
    const float free_path = t->outside ? step_limit(world, &t->track)
                                       : sg_navigator_distance(navigator);
    advance(world, &t->track, jacobian, sg_minf(distance, free_path));
    if (t->outside || distance < free_path) {
        navigator->gone += distance;
        navigator->behind.since += distance;
        return SG_NONE;
    }
    t->outside = sg_navigator_update(&world->transport, SG_MAPPED, navigator,
                                     &t->track) != SG_TRACK_RUNNING;
    return navigator->flags & SG_HAS_MATERIAL ? navigator->surface : SG_NONE;
}

/* From surface `from` to `target`, whose index is `to`. Their own material is
 * left to the caller. False if the path is longer than `limit`. */
SG_FN bool travel(const world_t *world, traveller_t *t, uint32_t from,
                  uint32_t to, const sg_surface_t *target, float limit)
{
    sg_jacobian_t jacobian;
    sg_jacobian_reset(&jacobian, &t->frame);
    const float last_path = t->track.path + limit;
    uint32_t passed = SG_NONE;
    for (uint32_t steps = 0;
         steps < MAX_TRAVEL_STEPS && t->track.path < last_path; steps++) {
        const float distance = distance_to(world, target, &t->track);
        const bool is_there = sg_absf(distance) < ARRIVED;
        sg_surface_t surface = *target;
        if (is_there) {
            arrive(world, &t->track, distance);
        } else {
            const uint32_t met = step_towards(world, t, &jacobian, distance);
            if (met == SG_NONE || met == from || met == to || met == passed) {
                continue;
            }
            passed = met;
            surface = world->transport.geometry.surfaces[met];
        }
        t->frame = frame_on(&surface, &t->track);
        const matrix_t part = end_leg(world, &jacobian, &t->track, &t->frame);
        t->leg = product(&part, &t->leg);
        t->noise = sandwich(&part, &t->noise);
        if (is_there || !pass_material(world, &surface, t)) {
            return is_there;
        }
        sg_jacobian_reset(&jacobian, &t->frame);
    }
    return false;
}

#endif
