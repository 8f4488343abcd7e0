/* Numbers the accepted seeds, then writes a free start for each. */
#include <sagitta/kernel.h>

#include "seed_tracks.h"

SG_FN void seed_tracks_select(sg_ctx_t ctx, const seed_tracks_args_t *a,
                              uint32_t seed)
{
    (void)ctx;
    a->places[seed] = seed < SG_SIZE(a->params.rows) &&
                      a->params.rejected[seed] == SG_PARAMS_ACCEPTED;
}
SG_ITEM_KERNEL(seed_tracks_select, seed_tracks_args_t, 256, 1)

SG_FN void seed_tracks_events(sg_ctx_t ctx, const seed_tracks_args_t *a,
                              uint32_t event)
{
    const sg_tracks_t *out = &a->starts;
    const uint32_t first = a->places[a->params.rows.offsets[event]];
    out->rows.offsets[event] = first;
    out->elements.offsets[event] = first * SG_COVARIANCE_SIZE;
    if (event == out->rows.n_events) {
        return;
    }
    if (SG_EVENT_SIZE(a->seeds.rows, event) !=
        SG_EVENT_SIZE(a->params.rows, event)) {
        sg_fault(ctx, event, SG_NONE, SEED_TRACKS_FAULT_COUNT);
    }
    /* Every track has a covariance of its own. */
    out->sigma_l0[event] = out->sigma_l1[event] = 0;
    out->sigma_phi[event] = out->sigma_theta[event] = 0;
    out->sigma_qop_relative[event] = out->sigma_t[event] = 0;
}
SG_ITEM_KERNEL(seed_tracks_events, seed_tracks_args_t, 64, 1)

SG_FN void write_momentum(const seed_tracks_args_t *a, uint32_t seed,
                          uint32_t track)
{
    const double qop = (double)a->params.qop[seed];
    const double p = sg_abs(qop) * a->max_p > 1 ? 1 / sg_abs(qop) : a->max_p;
    double sin_phi, cos_phi, sin_theta, cos_theta;
    sg_sincos((double)a->params.phi[seed], &sin_phi, &cos_phi);
    sg_sincos((double)a->params.theta[seed], &sin_theta, &cos_theta);
    a->starts.px[track] = p * sin_theta * cos_phi;
    a->starts.py[track] = p * sin_theta * sin_phi;
    a->starts.pz[track] = p * cos_theta;
    a->starts.q[track] = qop < 0 ? -1 : 1;
}

/* A free start's position errors lie across its direction and not along the
 * sensor's axes, so both get the larger variance. */
SG_FN void write_covariance(const sg_track_params_const_t *params,
                            uint32_t seed, double *elements)
{
    const float across =
        sg_maxf(params->var_local0[seed], params->var_local1[seed]);
    const float variances[6] = {across,
                                across,
                                params->var_phi[seed],
                                params->var_theta[seed],
                                params->var_qop[seed],
                                params->var_time[seed]};
    for (uint32_t row = 0; row < 6; row++) {
        for (uint32_t column = 0; column <= row; column++) {
            elements[SG_COVARIANCE_AT(row, column)] =
                column == row ? (double)variances[row] : 0;
        }
    }
}

SG_FN void seed_tracks_start(sg_ctx_t ctx, const seed_tracks_args_t *a,
                             uint32_t seed)
{
    if (a->params.rejected[seed] != SG_PARAMS_ACCEPTED) {
        return;
    }
    const uint32_t event = SG_EVENT_OF(a->params.rows, seed);
    const uint32_t row = seed - a->params.rows.offsets[event];
    if (a->seeds.bottom[seed] >= SG_EVENT_SIZE(a->points.rows, event)) {
        sg_fault(ctx, event, row, SEED_TRACKS_FAULT_POINT);
        return;
    }
    const uint32_t point =
        a->points.rows.offsets[event] + a->seeds.bottom[seed];
    const uint32_t track = a->places[seed];
    const sg_tracks_t *out = &a->starts;
    out->track_id[track] = row;
    out->x[track] = (double)a->points.x[point];
    out->y[track] = (double)a->points.y[point];
    out->z[track] = (double)a->points.z[point];
    out->t[track] = (double)a->params.time[seed];
    out->surface[track] = SG_NONE;
    out->l0[track] = out->l1[track] = 0;
    out->covariance[track] =
        (track - out->rows.offsets[event]) * SG_COVARIANCE_SIZE;
    write_momentum(a, seed, track);
    write_covariance(&a->params, seed,
                     out->element + (size_t)track * SG_COVARIANCE_SIZE);
}
SG_ITEM_KERNEL(seed_tracks_start, seed_tracks_args_t, 256, 1)
