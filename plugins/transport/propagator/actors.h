/* Propagation with covariance and material, recording the state at stops. */
#ifndef SAGITTA_PROPAGATOR_ACTORS_H
#define SAGITTA_PROPAGATOR_ACTORS_H

#include "propagator.h"
#include "transport/store.h"
#include <sagitta/physics/actors.h>

struct sg_actors {
    const transport_args_t *args;
    cursor_t cursor;
    sg_errors_t errors;
};

/* It follows a waypoint in the store, if covariances are wanted. */
typedef struct __attribute__((aligned(16))) {
    sg_covariance_t covariance;
    sg_real_t padding[COVARIANCE_REALS - SG_COVARIANCE_SIZE];
} stored_covariance_t;

SG_FN waypoint_t *stored_waypoint(const transport_args_t *args, uint32_t slot)
{
    const uint64_t bytes =
        sizeof(waypoint_t) +
        (args->tasks & SG_DO_COVARIANCE ? sizeof(stored_covariance_t) : 0);
    return (waypoint_t *)((char *)args->store.records + slot * bytes);
}

SG_FN stored_covariance_t *stored_covariance(const transport_args_t *args,
                                             uint32_t slot)
{
    return (stored_covariance_t *)(stored_waypoint(args, slot) + 1);
}

SG_FN void store_covariance(const transport_args_t *args,
                            const sg_errors_t *errors, uint32_t slot)
{
    if (args->tasks & SG_DO_COVARIANCE) {
        const stored_covariance_t stored = {errors->covariance, {0}};
        *stored_covariance(args, slot) = stored;
    }
}

SG_FN void sg_actors_follow(sg_actors_t *actors, uint32_t motion,
                            const sg_track_t *track, const sg_step_t *step)
{
    if (actors->args->tasks & SG_DO_COVARIANCE) {
        sg_errors_follow(&actors->args->config, motion, &actors->errors, track,
                         step);
    }
}

SG_FN bool is_stop(const transport_args_t *args,
                   const sg_transport_t *transport)
{
    return args->store.mode == RECORD_STEPS ||
           transport->navigator.flags & SG_IS_STOP;
}

SG_FN bool sg_actors_wanted(const sg_actors_t *actors,
                            const sg_transport_t *transport)
{
    return is_stop(actors->args, transport);
}

SG_FN void record_stop(const transport_args_t *args, cursor_t *cursor,
                       const sg_transport_t *transport,
                       const sg_errors_t *errors)
{
    if (args->store.mode == RECORD_NOTHING) {
        return;
    }
    const uint32_t slot = next_slot(args, cursor);
    if (slot != SG_NONE) {
        *stored_waypoint(args, slot) = waypoint_of(transport);
        if (args->store.mode != RECORD_FINAL) {
            store_covariance(args, errors, slot);
        }
    }
}

SG_FN void sg_actors_run(sg_actors_t *actors, uint32_t motion,
                         sg_transport_t *transport)
{
    const transport_args_t *args = actors->args;
    sg_errors_stop(&args->config, motion, args->tasks, transport,
                   &actors->errors);
    record_stop(args, &actors->cursor, transport, &actors->errors);
}

SG_FN void set_out(const transport_args_t *args, uint32_t motion, uint32_t row,
                   sg_transport_t *transport, sg_errors_t *errors)
{
    sg_transport_start(&args->config, motion, &args->tracks, row, transport);
    sg_errors_start(&args->config, &args->tracks, row, transport, errors);
    if (args->store.mode == RECORD_FINAL && row != SG_NONE) {
        /* A track that meets no stop is left with its start. */
        waypoint_t start = waypoint_of(transport);
        start.surface = transport->status == SG_TRACK_BAD_START
                            ? SG_NONE
                            : args->tracks.surface[row];
        *stored_waypoint(args, row) = start;
    }
}

SG_FN void finish(const transport_args_t *args, const cursor_t *cursor,
                  const sg_transport_t *transport, const sg_errors_t *errors)
{
    if (cursor->row == SG_NONE) {
        return;
    }
    if (args->store.mode == RECORD_FINAL) {
        store_covariance(args, errors, cursor->row);
    }
    close_cursor(args, cursor);
    write_summary(args, cursor->row, transport);
}

SG_FN void propagate(sg_ctx_t ctx, const transport_args_t *args,
                     uint32_t motion, uint32_t row)
{
    sg_actors_t actors;
    actors.args = args;
    actors.cursor.row = actors.cursor.chunk = row;
    actors.cursor.count = 0;
    sg_transport_t transport;
    set_out(args, motion, row, &transport, &actors.errors);
    sg_propagate(ctx, &args->config, motion, &transport, &actors);
    finish(args, &actors.cursor, &transport, &actors.errors);
}

SG_FN void gather(const transport_args_t *args, uint32_t slot)
{
    const destination_t to = destination_of(args, slot);
    if (to.row == SG_NONE) {
        return;
    }
    const VIEW(sg_bare_states) *out = COLUMNS(args->records.states);
    const waypoint_t waypoint = *stored_waypoint(args, slot);
    const sg_local_t local = local_of(args, &waypoint);
    const sg_vec_t d = waypoint.d;
    write_head(args, to, waypoint.surface, waypoint.zone);
    WRITE_PLACE(out, to.row, waypoint);
    out->l0[to.row] = local.l0;
    out->l1[to.row] = local.l1;
    out->phi[to.row] = sg_angle(d.y, d.x);
    out->theta[to.row] = sg_angle(sg_root(sg_dot_xy(d, d)), d.z);
    out->qop[to.row] = waypoint.qop;
    out->t[to.row] = waypoint.t;
    if (!(args->tasks & SG_DO_COVARIANCE)) {
        return;
    }
    const stored_covariance_t stored = *stored_covariance(args, slot);
    SG_UNROLL
    for (int i = 0; i < SG_BOUND; i++) {
        SG_UNROLL
        for (int j = 0; j < SG_BOUND; j++) {
            ((sg_real_t *)args->covariance[SG_BOUND * i + j])[to.row] =
                SG_ELEMENT(stored.covariance, i, j);
        }
    }
}

#endif
