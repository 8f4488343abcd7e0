/* The Kalman update, one measured coordinate at a time. */
#ifndef KALMAN_UPDATE_H
#define KALMAN_UPDATE_H

#include "kalman/leg.h"

/* The period of each local coordinate, or 0 if it has none. */
SG_FN sg_local_t periods_of(const sg_surface_t *surface)
{
    const uint32_t flags = surface->flags;
    sg_local_t periods = {0, 0};
    if (flags & SG_IS_CYLINDER) {
        periods.l0 =
            2 * SG_PI_F * (flags & SG_IS_CONCENTRIC ? 1 : surface->bound0);
    } else if ((flags & (SG_IS_ROUND | SG_IS_WIRE)) == SG_IS_ROUND) {
        periods.l1 = 2 * SG_PI_F;
    }
    return periods;
}

SG_FN float wrapped(float value, float period)
{
    return 2 * value > period    ? value - period
           : 2 * value < -period ? value + period
                                 : value;
}

/* Measured less predicted. A wire does not tell on which side a track passed,
 * so there the prediction does. */
SG_FN sg_local_t residual_of(const sg_surface_t *surface, hit_t hit,
                             sg_local_t predicted)
{
    sg_local_t r = {hit.local[0] - predicted.l0, hit.local[1] - predicted.l1};
    if (surface->flags & SG_IS_WIRE) {
        const float distance = sg_absf(hit.local[0]);
        r.l0 = (predicted.l0 < 0 ? -distance : distance) - predicted.l0;
    } else if (surface->flags & (SG_IS_CYLINDER | SG_IS_ROUND)) {
        const sg_local_t periods = periods_of(surface);
        r.l0 = wrapped(r.l0, periods.l0);
        r.l1 = wrapped(r.l1, periods.l1);
    }
    return r;
}

SG_FN float chi2_of(const matrix_t *c, hit_t hit, sg_local_t r)
{
    const float s0 = c->at[0][0] + hit.variance[0];
    const float s1 = c->at[1][1] + hit.variance[1], s01 = c->at[0][1];
    return sg_fast_divf(r.l0 * (r.l0 * s1 - 2 * r.l1 * s01) + r.l1 * r.l1 * s0,
                        s0 * s1 - s01 * s01);
}

/* The measured row and column are scaled rather than subtracted from, which
 * keeps their digits however wide the prediction was. No variance may fall
 * below what rounding leaves of it. */
SG_FN void measure(matrix_t *c, vector_t *change, int axis, float residual,
                   float variance)
{
    const float weight = sg_fast_divf(1.0f, c->at[axis][axis] + variance);
    const float pull = (residual - change->at[axis]) * weight;
    vector_t column;
    EACH (i, 0, N_PARAMS) {
        column.at[i] = c->at[axis][i];
        change->at[i] += column.at[i] * pull;
    }
    EACH (i, 0, N_PARAMS) {
        const float gain = column.at[i] * weight;
        EACH (j, 0, i + 1) {
            const float before = c->at[i][j];
            const float after = i == axis || j == axis
                                    ? before * (variance * weight)
                                    : before - gain * column.at[j];
            c->at[i][j] = c->at[j][i] =
                i == j && i != axis ? sg_maxf(after, 1e-6f * before) : after;
        }
    }
}

/* Returns the change to the parameters. */
SG_FN vector_t filter(matrix_t *covariance, hit_t hit, sg_local_t residual)
{
    vector_t change = filled_vector(0);
    measure(covariance, &change, LOCAL0, residual.l0, hit.variance[0]);
    measure(covariance, &change, LOCAL1, residual.l1, hit.variance[1]);
    return change;
}

/* Changes a track that is at `local`. The axes of the frame's two angles turn
 * with it, so that a covariance keeps its meaning even next to the z axis. */
SG_FN void shift_track(const sg_surface_t *surface, sg_local_t local,
                       vector_t change, sg_track_t *track, sg_frame_t *frame)
{
    local.l0 += change.at[LOCAL0];
    local.l1 += change.at[LOCAL1];
    track->d =
        sg_unit(sg_along(sg_along(track->d, change.at[SIDEWAYS], frame->phi),
                         change.at[POLAR], frame->theta));
    track->r = sg_global(surface, local, track->d);
    track->qop = usable_qop(track->qop + change.at[QOP]);
    const sg_vec_t sideways = sg_unit(sg_across(frame->phi, track->d));
    if (surface->flags & (SG_IS_WIRE | SG_IS_CYLINDER | SG_IS_ROUND)) {
        *frame = frame_on(surface, track);
    }
    frame->phi = sideways;
    frame->theta = sg_cross(sideways, track->d);
}

#endif
