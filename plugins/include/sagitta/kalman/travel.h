/* Takes a track to a given surface, through all material on the way. */
#ifndef SAGITTA_KALMAN_TRAVEL_H
#define SAGITTA_KALMAN_TRAVEL_H

#include <sagitta/kalman/update.h>

#define SG_MAX_TRAVEL_STEPS 4000u /* to one surface */
/* A track that swings to and fro more often just misses it. */
#define SG_MAX_STEPS_BACK 8u
/* A hit may be this far along a strip or line, in mm. */
#define SG_SPARE_PATH 1000.0f

typedef struct {
    sg_track_t track;
    sg_navigator_t navigator;
    sg_frame_t frame; /* at the latest stop */
    bool outside;     /* the world, where there is no material */
    /* Since the start: the derivatives, and what material added to the
     * covariance. */
    sg_matrix5_t leg, noise;
} sg_traveller_t;

SG_FN void sg_set_out(sg_traveller_t *t)
{
    t->leg = sg_diagonal_matrix(sg_filled_vector(1));
    t->noise = sg_diagonal_matrix(sg_filled_vector(0));
}

SG_FN sg_traveller_t sg_start_on(const sg_world_t *world, sg_track_t track,
                                 uint32_t surface)
{
    sg_traveller_t t;
    t.track = track;
    t.frame =
        sg_frame_on(&world->transport.geometry.surfaces[surface], &t.track);
    t.outside = false;
    sg_start_navigator(world, &t.navigator, &t.track, surface);
    sg_set_out(&t);
    return t;
}

/* Twice the straight way, which a track that turns by half a circle needs. */
SG_FN float sg_path_limit(sg_vec_t from, sg_vec_t to, bool is_line)
{
    const sg_vec_t way = sg_sub(to, from);
    return 2 * sg_fast_sqrtf(sg_dot(way, way)) +
           (is_line ? SG_SPARE_PATH : 2 * SG_NEARBY);
}

/* False if the track stops in it. */
SG_FN bool sg_pass_material(const sg_world_t *world,
                            const sg_surface_t *surface, sg_traveller_t *t)
{
    const float kept =
        sg_cross_material(world, surface, &t->frame, &t->track, &t->noise);
    SG_EACH (i, 0, SG_FITTED) {
        t->leg.at[SG_Q_OVER_P][i] *= kept;
    }
    sg_doubt_navigator(&t->navigator);
    return kept != 0;
}

/* A journey to one surface. */
typedef struct {
    const sg_surface_t *target;
    uint32_t from, to, passed;   /* surfaces that are no stop */
    float first_path, last_path; /* between which the target is looked for */
    bool is_early;
    uint32_t n_steps, n_back;
    float distance; /* about how far it is */
} sg_journey_t;

/* After each step. False if the journey is hopeless. */
SG_FN bool sg_aim(const sg_world_t *world, const sg_track_t *track,
                  sg_journey_t *j)
{
    j->is_early &= j->first_path - track->path > 1;
    j->distance = j->is_early ? j->first_path - track->path
                              : sg_distance_to(world, j->target, track);
    j->n_back += j->distance < 0;
    return j->n_steps++ < SG_MAX_TRAVEL_STEPS &&
           j->n_back < SG_MAX_STEPS_BACK && track->path < j->last_path;
}

SG_FN bool sg_is_there(const sg_journey_t *j)
{
    return sg_absf(j->distance) < SG_ARRIVED;
}

/* Finds how far the track may go in one step: to the next surface with
 * material, which becomes `passed`, or else to the target or a step's limit. A
 * scout goes there from wall to wall, which is cheap without the field's map
 * and the derivatives. The navigator stays with it. False if the track is lost.
 */
SG_FN bool sg_scout(const sg_world_t *world, sg_traveller_t *t, sg_journey_t *j,
                    float *gone, bool *at_material)
{
    const sg_transport_config_t *config = &world->transport;
    sg_navigator_t *navigator = &t->navigator;
    const float limit = sg_step_limit(world, &t->track);
    sg_track_t scout = t->track;
    *gone = 0;
    while (!*at_material) {
        if (!sg_aim(world, &scout, j)) {
            return false;
        }
        if (sg_is_there(j)) {
            break;
        }
        if (!t->outside && sg_navigator_needs_init(config, navigator)) {
            sg_look_ahead(world, navigator, &scout, j->from, j->to);
        }
        const float free =
            t->outside ? limit : sg_navigator_distance(navigator);
        const float step = sg_minf(free, j->distance);
        if (*gone > 0 && *gone + step > limit) {
            break;
        }
        *gone += step;
        if (j->distance < free || t->outside) {
            navigator->gone += step;
            navigator->behind.since += step;
            break;
        }
        sg_glide(world, &scout, step);
        const float path = scout.path;
        t->outside = sg_navigator_update(config, SG_MAPPED, navigator,
                                         &scout) != SG_TRACK_RUNNING;
        *gone += sg_travel_sign(world) * (scout.path - path);
        const uint32_t met = navigator->surface;
        *at_material = navigator->flags & SG_HAS_MATERIAL && met != j->from &&
                       met != j->to && met != j->passed;
        j->passed = *at_material ? met : j->passed;
    }
    return true;
}

/* Goes on to the next surface with material, or else to the target. */
SG_FN bool sg_reach_stop(const sg_world_t *world, sg_traveller_t *t,
                         sg_jacobian_t *jacobian, sg_journey_t *j,
                         bool *at_material)
{
    *at_material = false;
    for (float gone;
         !*at_material && sg_scout(world, t, j, &gone, at_material);) {
        if (gone == 0 && sg_is_there(j)) {
            return true;
        }
        sg_advance(world, &t->track, jacobian, gone);
    }
    return *at_material;
}

/* From surface `from` to `target`, whose index is `to`, where the track first
 * meets it after a path of `lead`. Their own material is left to the caller.
 * False if the rest of the path is longer than `limit`. */
SG_FN bool sg_travel(const sg_world_t *world, sg_traveller_t *t, uint32_t from,
                     uint32_t to, const sg_surface_t *target, float lead,
                     float limit)
{
    const float first_path = t->track.path + lead;
    sg_journey_t j = {
        target,   from, to, SG_NONE, first_path, first_path + limit,
        lead > 0, 0,    0,  0};
    bool goes_on = true, at_material = true;
    while (goes_on && at_material) {
        sg_jacobian_t jacobian;
        sg_jacobian_reset(&jacobian, &t->frame);
        goes_on = sg_reach_stop(world, t, &jacobian, &j, &at_material);
        const sg_surface_t surface =
            at_material ? world->transport.geometry.surfaces[j.passed]
                        : *target;
        if (goes_on) {
            sg_arrive(world, &t->track,
                      at_material ? sg_overstep(sg_gap_to(
                                        &surface, sg_heading(world, &t->track)))
                                  : j.distance);
        }
        t->frame = sg_frame_on(&surface, &t->track);
        const sg_matrix5_t part =
            sg_end_leg(world, &jacobian, &t->track, &t->frame);
        t->leg = sg_product(&part, &t->leg);
        t->noise = sg_sandwich(&part, &t->noise);
        if (goes_on && at_material) {
            goes_on = sg_pass_material(world, &surface, t);
        }
    }
    return goes_on;
}

#endif
