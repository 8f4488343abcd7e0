/* Straight lines with covariance and material, and a tracer of that material.
 */
#ifndef SAGITTA_MATERIAL_ACTORS_H
#define SAGITTA_MATERIAL_ACTORS_H

#include "material.h"
#include "transport/store.h"
#include <sagitta/physics/actors.h>

struct sg_actors {
    const transport_args_t *args;
    cursor_t cursor;
    sg_errors_t errors;
    sg_real_t path_x0, path_l0, thickness_x0, thickness_l0;
};

typedef struct __attribute__((aligned(16))) {
    sg_traversal_t traversal;
    uint32_t surface, zone;
} record_t;

SG_STATIC_ASSERT(sizeof(record_t) ==
                     RECORD_BYTES(TRAVERSAL_REALS, sizeof(sg_real_t)),
                 "the host sizes the store");

SG_FN void sg_actors_follow(sg_actors_t *actors, uint32_t motion,
                            const sg_track_t *track, const sg_step_t *step)
{
    sg_errors_follow(&actors->args->config, motion, &actors->errors, track,
                     step);
}

SG_FN bool sg_actors_wanted(const sg_actors_t *actors,
                            const sg_transport_t *transport)
{
    (void)actors;
    return transport->navigator.flags & SG_IS_STOP;
}

SG_FN void sg_actors_run(sg_actors_t *actors, uint32_t motion,
                         sg_transport_t *transport)
{
    const transport_args_t *args = actors->args;
    const sg_traversal_t met =
        sg_errors_stop(&args->config, motion,
                       SG_DO_COVARIANCE | SG_DO_MATERIAL | SG_DO_LOSS_JACOBIAN,
                       transport, &actors->errors);
    if (!(met.thickness > 0)) {
        return;
    }
    actors->path_x0 += sg_div(met.path, met.x0);
    actors->path_l0 += sg_div(met.path, met.l0);
    actors->thickness_x0 += sg_div(met.thickness, met.x0);
    actors->thickness_l0 += sg_div(met.thickness, met.l0);
    if (args->store.mode == RECORD_NOTHING) {
        actors->cursor.count++;
        return;
    }
    const uint32_t slot = next_slot(args, &actors->cursor);
    if (slot != SG_NONE) {
        const record_t record = {met, transport->navigator.surface,
                                 transport->navigator.zone};
        ((record_t *)args->store.records)[slot] = record;
    }
}

/* Finite along the z axis too. */
SG_FN sg_real_t pseudorapidity(sg_vec_t d)
{
    const sg_real_t across = sg_root(sg_max(sg_dot_xy(d, d), SG_TINY));
    const sg_real_t eta = sg_ln((1 + sg_size(d.z)) / across);
    return d.z < 0 ? -eta : eta;
}

SG_FN void write_sums(const sg_actors_t *actors,
                      const sg_transport_t *transport)
{
    const VIEW(sg_material_sums) *out = COLUMNS(actors->args->totals.sums);
    const sg_covariance_t *covariance = &actors->errors.covariance;
    const uint32_t row = actors->cursor.row;
    const sg_vec_t d = transport->track.d;
    out->track_id[row] = actors->args->tracks.track_id[row];
    out->status[row] = transport->status;
    out->finished[row] = transport->status == SG_TRACK_LEFT_WORLD;
    out->eta[row] = pseudorapidity(d);
    out->phi[row] = sg_angle(d.y, d.x);
    out->sX0[row] = actors->path_x0;
    out->sL0[row] = actors->path_l0;
    out->tX0[row] = actors->thickness_x0;
    out->tL0[row] = actors->thickness_l0;
    out->n_records[row] = actors->cursor.count;
    out->qop[row] = transport->track.qop;
    out->var_l0[row] = SG_ELEMENT(*covariance, SG_L0, SG_L0);
    out->var_l1[row] = SG_ELEMENT(*covariance, SG_L1, SG_L1);
    out->var_phi[row] = SG_ELEMENT(*covariance, SG_PHI, SG_PHI);
    out->var_theta[row] = SG_ELEMENT(*covariance, SG_THETA, SG_THETA);
    out->var_qop[row] = SG_ELEMENT(*covariance, SG_QOP, SG_QOP);
}

SG_FN void scan(sg_ctx_t ctx, const transport_args_t *args, uint32_t motion,
                uint32_t row)
{
    sg_actors_t actors;
    memset(&actors, 0, sizeof actors);
    actors.args = args;
    actors.cursor.row = actors.cursor.chunk = row;
    sg_transport_t transport;
    sg_transport_start(&args->config, motion, &args->tracks, row, &transport);
    sg_errors_start(&args->config, &args->tracks, row, &transport,
                    &actors.errors);
    sg_propagate(ctx, &args->config, motion, &transport, &actors);
    if (row != SG_NONE) {
        close_cursor(args, &actors.cursor);
        write_sums(&actors, &transport);
    }
}

SG_FN void gather(const transport_args_t *args, uint32_t slot)
{
    const destination_t to = destination_of(args, slot);
    if (to.row == SG_NONE) {
        return;
    }
    const VIEW(sg_material_steps) *out = COLUMNS(args->records.material);
    const record_t record = ((const record_t *)args->store.records)[slot];
    write_head(args, to, record.surface, record.zone);
    out->path_in_material[to.row] = record.traversal.path;
    out->thickness[to.row] = record.traversal.thickness;
    out->X0[to.row] = record.traversal.x0;
    out->L0[to.row] = record.traversal.l0;
}

#endif
