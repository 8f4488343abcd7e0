/* What `propagate` does to a track in a uniform field, cut into phases for a
 * CPU's vectors. A phase either has no loop and reads no table, so that it can
 * run in all lanes at once, or does little else and runs lane by lane. The
 * arithmetic is that of `propagate`, and so are the results, to the bit. */
#ifndef SAGITTA_PROPAGATOR_PHASES_H
#define SAGITTA_PROPAGATOR_PHASES_H

#include "actors.h"

/* What a track is to do next. */
enum {
    TO_PLAN,
    TO_REFIT,
    TO_SEARCH,
    TO_TRY,
    TO_CLOSE,
    TO_MOVE,
    TO_PASS,
    TO_COUNT,
    TO_STOP,
    TO_RECORD,
    TO_END
};

typedef struct {
    uint32_t next;
    sg_transport_t transport;
    sg_errors_t errors;
    /* These outlast a step too, but `begin` does not set them. */
    waypoint_t last; /* of the `n_stops` that have been remembered */
    sg_zone_t zone;
    uint32_t n_stops;
    uint32_t zone_row; /* a table's row, or SG_NONE */
    /* The rest is what one phase hands to another. */
    sg_arc_t arc;
    sg_window_t window;
    sg_turning_t turning;
    uint32_t index;       /* of the surface to try */
    uint32_t surface_row; /* as `zone_row` */
    sg_surface_t surface;
    sg_slab_t slab;
} lane_t;

SG_FN uint32_t way_on(const transport_args_t *args, const lane_t *lane)
{
    if (lane->transport.status != SG_TRACK_RUNNING) {
        return TO_END;
    }
    return sg_navigator_needs_init(&args->config, &lane->transport.navigator)
               ? TO_PLAN
               : TO_MOVE;
}

SG_FN void begin(const transport_args_t *args, uint32_t row, lane_t *lane)
{
    set_out(args, SG_UNIFORM, row, &lane->transport, &lane->errors);
    lane->next = lane->transport.navigator.surface != SG_NONE &&
                         is_stop(args, &lane->transport)
                     ? TO_STOP
                     : way_on(args, lane);
}

SG_FN void plan(const transport_args_t *args, lane_t *lane)
{
    lane->arc = sg_transport_plan(&args->config, SG_UNIFORM, &lane->transport);
    sg_navigator_renew(&lane->transport.navigator, sg_no_candidates());
}

SG_FN void leave_walls(lane_t *lane)
{
    sg_candidates_t *found = &lane->transport.navigator.ahead;
    found->end = sg_max(found->end, 0);
    lane->next = lane->zone.n_rows ? TO_SEARCH : TO_MOVE;
}

/* With the next, sg_find_exit. */
SG_FN void fit_walls(const transport_args_t *args, lane_t *lane)
{
    const sg_real_t tolerance = SG_NUMBER(args->config.step_tolerance);
    sg_candidates_t *found = &lane->transport.navigator.ahead;
    found->end = lane->arc.length;
    sg_try_walls(lane->zone.tube, lane->arc.start, true, tolerance, found);
    const bool is_rough = sg_exit_is_rough(lane->zone.tube, &lane->arc,
                                           SG_UNIFORM, tolerance, found->end);
    leave_walls(lane);
    lane->next = is_rough ? TO_REFIT : lane->next;
}

SG_FN void refit_walls(SG_UNUSED const transport_args_t *args, lane_t *lane)
{
    sg_refit_exit(lane->zone.tube, &lane->arc, SG_UNIFORM,
                  &lane->transport.navigator.ahead);
    leave_walls(lane);
}

SG_FN void open_window(const transport_args_t *args, lane_t *lane)
{
    lane->window =
        sg_search_window(&args->config, SG_UNIFORM, &lane->zone, &lane->arc,
                         &lane->transport.navigator.ahead);
}

SG_FN void prefetch_window(const transport_args_t *args, lane_t *lane)
{
    const sg_geometry_t *geometry = &args->config.geometry;
    sg_prefetch(geometry->entries + geometry->cells[lane->window.cell]);
    sg_prefetch(geometry->entries + geometry->cells[lane->window.last_cell]);
}

SG_FN void pick_surface(const transport_args_t *args, lane_t *lane)
{
    const sg_geometry_t *geometry = &args->config.geometry;
    lane->index = sg_window_next(geometry, &lane->window);
    lane->next = lane->index == SG_NONE ? TO_CLOSE : TO_TRY;
}

/* Leaves to try_fully what needs a second root, a third fit or masks. */
SG_FN void try_quickly(const transport_args_t *args, lane_t *lane)
{
    const sg_transport_config_t *config = &args->config;
    const sg_surface_t *surface = &lane->surface;
    sg_navigator_t *navigator = &lane->transport.navigator;
    sg_candidates_t found = navigator->ahead;
    const sg_approach_t approach =
        sg_approach(config, SG_UNIFORM, &lane->arc, surface, &found);
    sg_guess_t guess = sg_guess(config, approach.gap, approach.sense, &found);
    const uint32_t verdict = sg_improve_guess(config, SG_UNIFORM, &lane->arc,
                                              surface, false, &guess);
    if (approach.turning < 0 || verdict == SG_GUESS_ROUGH ||
        (verdict == SG_GUESS_GOOD && surface->flags & SG_HAS_MASKS)) {
        return;
    }
    if (verdict == SG_GUESS_GOOD) {
        const sg_real_t excess =
            sg_excess(surface->flags, sg_to_local(surface, guess.place),
                      surface->bound0, surface->bound1, surface->bound2);
        sg_take_guess(config, &lane->arc, surface->flags, lane->index, &guess,
                      excess, navigator->behind, &found);
    }
    navigator->ahead = found;
    lane->next = TO_SEARCH;
}

SG_FN void try_fully(const transport_args_t *args, lane_t *lane)
{
    sg_navigator_t *navigator = &lane->transport.navigator;
    sg_try_surface(&args->config, SG_UNIFORM, &lane->arc, lane->index,
                   navigator->behind, &navigator->ahead);
    lane->next = TO_SEARCH;
}

SG_FN void close_search(const transport_args_t *args, lane_t *lane)
{
    sg_search_close(&args->config, &lane->transport.navigator.ahead);
    lane->next = TO_MOVE;
}

/* A step and sg_navigator_update, up to the door. */
SG_FN void move(const transport_args_t *args, lane_t *lane)
{
    const sg_transport_config_t *config = &args->config;
    sg_track_t *track = &lane->transport.track;
    sg_navigator_t *navigator = &lane->transport.navigator;
    const sg_real_t h =
        SG_NUMBER(config->sign) * sg_navigator_distance(navigator);
    sg_step_in_uniform_field(track, sg_rotation(config, SG_UNIFORM, track), h);
    sg_end_step(track, SG_UNIFORM, h);
    lane->errors.jacobian.length += h;

    const sg_point_t point = {track->r, track->d,
                              sg_curvature(config, SG_UNIFORM, track)};
    sg_gap_t gap = sg_gap(0, 0, 0);
    navigator->flags = 0;
    if (navigator->ahead.surface[0] != SG_NONE) {
        navigator->flags = lane->surface.flags;
        gap = sg_gap_to(&lane->surface, point);
    } else if (navigator->ahead.wall != SG_WALLS) {
        gap = sg_gap_to_wall(lane->zone.tube, navigator->ahead.wall, point);
    }
    lane->next =
        sg_navigator_land(config, SG_UNIFORM, navigator, track, point.k, gap)
            ? TO_PASS
            : TO_COUNT;
}

SG_FN void pass_door(const transport_args_t *args, lane_t *lane)
{
    sg_transport_t *transport = &lane->transport;
    transport->status =
        sg_pass_door(&transport->navigator,
                     sg_door_reached(&args->config, &transport->navigator,
                                     transport->track.r));
    lane->next = TO_COUNT;
}

SG_FN void count(const transport_args_t *args, lane_t *lane)
{
    sg_transport_count(&args->config, SG_UNIFORM, &lane->transport);
    lane->next = is_stop(args, &lane->transport) ? TO_STOP : way_on(args, lane);
}

SG_FN void fetch_stop(const transport_args_t *args, lane_t *lane)
{
    const sg_geometry_t *geometry = &args->config.geometry;
    const sg_track_t *track = &lane->transport.track;
    const sg_navigator_t *navigator = &lane->transport.navigator;
    if (navigator->flags & SG_HAS_MATERIAL) {
        lane->slab = sg_slab_at(geometry, &lane->surface, track->r, track->d);
    }
    const sg_vec_t w = sg_rotation(&args->config, SG_UNIFORM, track);
    lane->turning = sg_turning(sg_dot(w, w), lane->errors.jacobian.length);
}

/* sg_errors_stop, with what fetch_stop has looked up. */
SG_FN void stop(const transport_args_t *args, lane_t *lane)
{
    const sg_transport_config_t *config = &args->config;
    sg_transport_t *transport = &lane->transport;
    const sg_track_t *track = &transport->track;
    sg_errors_t *errors = &lane->errors;
    const sg_frame_t frame =
        transport->navigator.surface == SG_NONE
            ? sg_curvilinear_frame(track->d)
            : sg_surface_frame(&lane->surface, track->r, track->d);
    if (args->tasks & SG_DO_COVARIANCE) {
        sg_jacobian_turn_by(&errors->jacobian,
                            sg_rotation(config, SG_UNIFORM, track), track->d,
                            lane->turning);
        const sg_bound_jacobian_t jacobian = sg_bind_jacobian(
            config, SG_UNIFORM, errors->jacobian, track, &frame);
        errors->covariance =
            sg_transport_covariance(&jacobian, &errors->covariance);
    }
    if (args->tasks & SG_DO_MATERIAL &&
        transport->navigator.flags & SG_HAS_MATERIAL) {
        sg_traverse_slab(config, SG_UNIFORM, args->tasks, &lane->surface,
                         lane->slab, &frame, transport, &errors->covariance);
    }
    sg_jacobian_reset(&errors->jacobian, &frame);
    lane->next = TO_RECORD;
}

/* Stands in for record_stop where only the last stop is wanted. */
SG_FN void remember(const transport_args_t *args, lane_t *lane)
{
    lane->last = waypoint_of(&lane->transport);
    lane->n_stops++;
    lane->next = way_on(args, lane);
}

#endif
