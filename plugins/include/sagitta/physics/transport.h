/* Carries a track through the detector, and calls actors on the way.
 *
 * A kernel file that includes this header defines `struct sg_actors` and the
 * three hooks declared below. They are inlined, so an actor that is not there
 * costs nothing. From a group kernel, in every lane:
 *
 *     sg_transport_t transport;
 *     sg_transport_start(config, motion, &tracks, row, &transport);
 *     sg_propagate(ctx, config, motion, &transport, &actors);
 *
 * An actor ends a track by setting its status. */
#ifndef SAGITTA_PHYSICS_TRANSPORT_H
#define SAGITTA_PHYSICS_TRANSPORT_H

#include <sagitta/physics/navigator.h>
#include <sagitta/physics/tracks.h>

/* Starts beyond these, in mm, GeV and e, would overflow single precision. */
#define SG_LARGEST_START SG_R(1e9)
#define SG_LEAST_START SG_R(1e-9)

typedef struct {
    sg_track_t track;
    sg_navigator_t navigator;
    sg_real_t proposal; /* see sg_plan_arc */
    uint32_t status;    /* SG_TRACK_ */
    uint32_t n_steps, n_surfaces;
} sg_transport_t;

typedef struct sg_actors sg_actors_t;

/* After each step, before the track is put on its target. */
SG_FN void sg_actors_follow(sg_actors_t *actors, uint32_t motion,
                            const sg_track_t *track, const sg_step_t *step);
/* Whether there is work for sg_actors_run where the track is now. */
SG_FN bool sg_actors_wanted(const sg_actors_t *actors,
                            const sg_transport_t *transport);
SG_FN void sg_actors_run(sg_actors_t *actors, uint32_t motion,
                         sg_transport_t *transport);

SG_FN bool sg_in_range(sg_real_t value)
{
    return value > SG_LEAST_START && value < SG_LARGEST_START;
}

/* Reads a start, and tells whether it can be followed. */
SG_FN bool sg_read_track(const sg_transport_config_t *config,
                         const sg_tracks_const_t *tracks, uint32_t row,
                         sg_track_t *track)
{
    const sg_vec_t p = sg_vec(SG_R(tracks->px[row]), SG_R(tracks->py[row]),
                              SG_R(tracks->pz[row]));
    const sg_real_t size = SG_REAL_NAME(sg_sqrt)(sg_dot(p, p));
    const sg_real_t q = SG_R(tracks->q[row]);
    const uint32_t surface = tracks->surface[row];
    if (!sg_in_range(size) || (q != 0 && !sg_in_range(sg_size(q))) ||
        (surface != SG_NONE && surface >= config->geometry.n_surfaces)) {
        return false;
    }
    const sg_vec_t d = sg_scale(1 / size, p);
    sg_vec_t r = sg_vec(SG_R(tracks->x[row]), SG_R(tracks->y[row]),
                        SG_R(tracks->z[row]));
    if (surface != SG_NONE) {
        const sg_local_t local = {SG_R(tracks->l0[row]), SG_R(tracks->l1[row])};
        r = sg_global(&config->geometry.surfaces[surface], local, d);
    }
    if (!(sg_dot(r, r) < SG_LARGEST_START * SG_LARGEST_START)) {
        return false;
    }
    track->r = r;
    track->d = d;
    track->t = SG_R(tracks->t[row]);
    track->charge = sg_size(q);
    sg_set_qop(config, track, (q == 0 ? 1 : q) / size);
    return true;
}

/* Sets out from `transport->track`, in a volume that may be SG_NONE if it is
 * not known. */
SG_FN void sg_transport_begin(const sg_transport_config_t *config,
                              uint32_t motion, sg_transport_t *transport,
                              uint32_t volume)
{
    sg_track_t *track = &transport->track;
    transport->proposal = SG_FAR;
    transport->status =
        sg_navigator_start(config, &transport->navigator, track->r,
                           sg_scale(SG_NUMBER(config->sign), track->d), volume);
    transport->n_steps = 0;
    transport->n_surfaces = transport->navigator.surface != SG_NONE;
    if (motion == SG_MAPPED) {
        track->field = sg_map_at(config, track->r);
    }
    if (transport->status == SG_TRACK_RUNNING &&
        sg_momentum(track) < SG_NUMBER(config->min_momentum)) {
        transport->status = SG_TRACK_MOMENTUM_LIMIT;
    }
}

/* Starts row `row` of `tracks`. A lane without a track passes SG_NONE. */
SG_FN void sg_transport_start(const sg_transport_config_t *config,
                              uint32_t motion, const sg_tracks_const_t *tracks,
                              uint32_t row, sg_transport_t *transport)
{
    const sg_geometry_t *geometry = &config->geometry;
    memset(transport, 0, sizeof *transport);
    transport->track.d.x = transport->track.qop = 1;
    transport->navigator.zone = transport->navigator.surface = SG_NONE;
    transport->status = SG_TRACK_BAD_START;
    if (row == SG_NONE ||
        !sg_read_track(config, tracks, row, &transport->track)) {
        return;
    }
    const uint32_t surface = tracks->surface[row];
    const bool knows_volume =
        surface != SG_NONE &&
        !(geometry->surfaces[surface].flags & SG_IS_PORTAL);
    sg_transport_begin(config, motion, transport,
                       knows_volume ? geometry->surface_volumes[surface]
                                    : SG_NONE);
}

/* The arc on which the navigator is to search. */
SG_FN sg_arc_t sg_transport_plan(const sg_transport_config_t *config,
                                 uint32_t motion, sg_transport_t *transport)
{
    const sg_real_t gone = sg_size(transport->track.path);
    const sg_real_t limit = sg_min(SG_NUMBER(config->max_step),
                                   SG_NUMBER(config->path_limit) - gone);
    sg_arc_t arc = sg_plan_arc(config, motion, &transport->track, limit,
                               &transport->proposal);
    /* Many equal steps would all round the path the same way. */
    const sg_real_t exact = (gone + arc.length) - gone;
    arc.length = exact > 0 ? exact : arc.length;
    return arc;
}

/* Counts a step and what it reached, and holds the track to its limits. */
SG_FN void sg_transport_count(const sg_transport_config_t *config,
                              uint32_t motion, sg_transport_t *transport)
{
    sg_track_t *track = &transport->track;
    sg_navigator_t *navigator = &transport->navigator;
    const sg_real_t tolerance = SG_NUMBER(config->path_tolerance);
    transport->n_steps++;
    if (navigator->surface != SG_NONE) {
        transport->n_surfaces++;
        if (SG_NUMBER(config->sign) * track->path < tolerance) {
            /* The track started on this surface, so it stays at its start. */
            navigator->gone -= SG_NUMBER(config->sign) * track->path;
            sg_nudge(track, motion, sg_curvature(config, motion, track),
                     -track->path);
        }
    }
    if (transport->status != SG_TRACK_RUNNING) {
        return;
    }
    if (!(sg_size(track->path) < SG_NUMBER(config->path_limit) - tolerance)) {
        transport->status = SG_TRACK_PATH_LIMIT;
    } else if (transport->n_steps >= config->max_steps) {
        transport->status = SG_TRACK_STEP_LIMIT;
    }
}

/* One step, to the next surface or as far as the stepper allows. */
SG_FN void sg_transport_step(const sg_transport_config_t *config,
                             uint32_t motion, sg_transport_t *transport,
                             sg_actors_t *actors)
{
    sg_track_t *track = &transport->track;
    sg_navigator_t *navigator = &transport->navigator;
    if (sg_navigator_needs_init(config, navigator)) {
        const sg_arc_t arc = sg_transport_plan(config, motion, transport);
        sg_navigator_init(config, motion, navigator, &arc);
    }
    const sg_step_t step =
        sg_step(config, motion, track,
                SG_NUMBER(config->sign) * sg_navigator_distance(navigator));
    sg_actors_follow(actors, motion, track, &step);
    transport->status = sg_navigator_update(config, motion, navigator, track);
    sg_transport_count(config, motion, transport);
}

/* For an actor that changes q/p, as energy loss does. */
SG_FN void sg_transport_set_qop(const sg_transport_config_t *config,
                                uint32_t motion, sg_transport_t *transport,
                                sg_real_t qop)
{
    sg_track_t *track = &transport->track;
    sg_navigator_t *navigator = &transport->navigator;
    /* The candidates hold if the track stays this close to their arc. */
    const sg_real_t rest = navigator->ahead.end - navigator->gone;
    const sg_vec_t k = sg_curvature(config, motion, track);
    const sg_real_t shift = rest * rest / 2 * (sg_div(qop, track->qop) - 1);
    const sg_real_t allowed = SG_NUMBER(config->step_tolerance);
    if (motion != SG_STRAIGHT &&
        shift * shift * sg_dot(k, k) > allowed * allowed) {
        sg_navigator_distrust(navigator, SG_TRUST_FAIR);
    }
    sg_set_qop(config, track, qop);
    if (transport->status == SG_TRACK_RUNNING &&
        sg_momentum(track) < SG_NUMBER(config->min_momentum)) {
        transport->status = SG_TRACK_MOMENTUM_LIMIT;
    }
}

/* Runs until the track ends. Every lane of the warp must call it. Under either
 * schedule a track sees the same instructions, so the results are equal. */
SG_FN void sg_propagate(sg_ctx_t ctx, const sg_transport_config_t *config,
                        uint32_t motion, sg_transport_t *transport,
                        sg_actors_t *actors)
{
    bool waiting = transport->navigator.surface != SG_NONE &&
                   sg_actors_wanted(actors, transport);
    for (;;) {
        const bool moving = transport->status == SG_TRACK_RUNNING && !waiting;
        if (moving) {
            sg_transport_step(config, motion, transport, actors);
            waiting = sg_actors_wanted(actors, transport);
        }
        const bool on_the_way =
            sg_warp_ballot(ctx, transport->status == SG_TRACK_RUNNING &&
                                    !waiting) != 0;
        if (on_the_way && config->synchronised) {
            continue;
        }
        if (!on_the_way && !sg_warp_ballot(ctx, waiting)) {
            return;
        }
        if (waiting) {
            sg_actors_run(actors, motion, transport);
            waiting = false;
        }
    }
}

#endif
