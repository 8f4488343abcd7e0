/* Navigation, with no actor but the one that records. */
#ifndef SAGITTA_NAVIGATOR_ACTORS_H
#define SAGITTA_NAVIGATOR_ACTORS_H

#include "navigator.h"
#include "transport/store.h"

struct sg_actors {
    const transport_args_t *args;
    cursor_t cursor;
};

SG_FN void sg_actors_follow(sg_actors_t *actors, uint32_t motion,
                            const sg_track_t *track, const sg_step_t *step)
{
    (void)actors;
    (void)motion;
    (void)track;
    (void)step;
}

SG_FN bool sg_actors_wanted(const sg_actors_t *actors,
                            const sg_transport_t *transport)
{
    const uint32_t mode = actors->args->store.mode;
    return mode == RECORD_STEPS ||
           (mode == RECORD_SURFACES && transport->navigator.surface != SG_NONE);
}

SG_FN void sg_actors_run(sg_actors_t *actors, uint32_t motion,
                         sg_transport_t *transport)
{
    (void)motion;
    const uint32_t slot = next_slot(actors->args, &actors->cursor);
    if (slot != SG_NONE) {
        ((waypoint_t *)actors->args->store.records)[slot] =
            waypoint_of(transport);
    }
}

SG_FN void navigate(sg_ctx_t ctx, const transport_args_t *args, uint32_t motion,
                    uint32_t row)
{
    sg_actors_t actors = {args, {row, row, 0}};
    sg_transport_t transport;
    sg_transport_start(&args->config, motion, &args->tracks, row, &transport);
    sg_propagate(ctx, &args->config, motion, &transport, &actors);
    if (row == SG_NONE) {
        return;
    }
    if (args->store.mode == RECORD_FINAL) {
        ((waypoint_t *)args->store.records)[row] = waypoint_of(&transport);
        actors.cursor.count =
            transport.n_surfaces + (transport.navigator.surface == SG_NONE);
    }
    close_cursor(args, &actors.cursor);
    write_summary(args, row, &transport);
}

SG_FN void gather(const transport_args_t *args, uint32_t slot)
{
    const destination_t to = destination_of(args, slot);
    if (to.row == SG_NONE) {
        return;
    }
    const VIEW(sg_crossings) *out = COLUMNS(args->records.crossings);
    const waypoint_t waypoint = ((const waypoint_t *)args->store.records)[slot];
    const sg_local_t local = local_of(args, &waypoint);
    write_head(args, to, waypoint.surface, waypoint.zone);
    WRITE_PLACE(out, to.row, waypoint);
    WRITE_MOTION(out, to.row, waypoint);
    out->l0[to.row] = local.l0;
    out->l1[to.row] = local.l1;
}

#endif
