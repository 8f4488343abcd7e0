/* The Kalman update, one measured coordinate at a time. */
#ifndef SAGITTA_KALMAN_UPDATE_H
#define SAGITTA_KALMAN_UPDATE_H

#include <sagitta/kalman/leg.h>

/* The period of each local coordinate, or 0 if it has none. */
SG_FN sg_local_t sg_periods_of(const sg_surface_t *surface)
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

SG_FN float sg_wrapped(float value, float period)
{
    return 2 * value > period    ? value - period
           : 2 * value < -period ? value + period
                                 : value;
}

/* Measured less predicted. A wire does not tell on which side a track passed,
 * so there the prediction does. */
SG_FN sg_local_t sg_residual_of(const sg_surface_t *surface, sg_hit_t hit,
                                sg_local_t predicted)
{
    sg_local_t r = {hit.local[0] - predicted.l0, hit.local[1] - predicted.l1};
    if (surface->flags & SG_IS_WIRE) {
        const float distance = sg_absf(hit.local[0]);
        r.l0 = (predicted.l0 < 0 ? -distance : distance) - predicted.l0;
    } else if (surface->flags & (SG_IS_CYLINDER | SG_IS_ROUND)) {
        const sg_local_t periods = sg_periods_of(surface);
        r.l0 = sg_wrapped(r.l0, periods.l0);
        r.l1 = sg_wrapped(r.l1, periods.l1);
    }
    return r;
}

/* The measured row and column are scaled rather than subtracted from, which
 * keeps their digits however wide the prediction was. No variance may fall
 * below what rounding leaves of it. */
SG_FN void sg_measure(sg_matrix5_t *c, sg_vector5_t *change, int axis,
                      float residual, float variance)
{
    const float weight = sg_fast_divf(1.0f, c->at[axis][axis] + variance);
    const float pull = (residual - change->at[axis]) * weight;
    sg_vector5_t column;
    SG_EACH (i, 0, SG_FITTED) {
        column.at[i] = c->at[axis][i];
        change->at[i] += column.at[i] * pull;
    }
    SG_EACH (i, 0, SG_FITTED) {
        const float gain = column.at[i] * weight;
        SG_EACH (j, 0, i + 1) {
            const float before = c->at[i][j];
            const float after = i == axis || j == axis
                                    ? before * (variance * weight)
                                    : before - gain * column.at[j];
            c->at[i][j] = c->at[j][i] =
                i == j && i != axis ? sg_maxf(after, 1e-6f * before) : after;
        }
    }
}

/* Updates the parameters' `change` from the track that `residual` is of. */
SG_FN void sg_filter(sg_matrix5_t *covariance, sg_vector5_t *change,
                     sg_hit_t hit, sg_local_t residual)
{
    sg_measure(covariance, change, SG_LOCAL0, residual.l0, hit.variance[0]);
    sg_measure(covariance, change, SG_LOCAL1, residual.l1, hit.variance[1]);
}

/* Changes a track that is at `local`, but for its q/p. The axes of the frame's
 * two angles turn with it, so that a covariance keeps its meaning even next to
 * the z axis. */
SG_FN void sg_shift_track(const sg_surface_t *surface, sg_local_t local,
                          sg_vector5_t change, sg_track_t *track,
                          sg_frame_t *frame)
{
    local.l0 += change.at[SG_LOCAL0];
    local.l1 += change.at[SG_LOCAL1];
    track->d =
        sg_unit(sg_along(sg_along(track->d, change.at[SG_SIDEWAYS], frame->phi),
                         change.at[SG_POLAR], frame->theta));
    track->r = sg_global(surface, local, track->d);
    const sg_vec_t sideways = sg_unit(sg_across(frame->phi, track->d));
    if (surface->flags & (SG_IS_WIRE | SG_IS_CYLINDER | SG_IS_ROUND)) {
        *frame = sg_frame_on(surface, track);
    }
    frame->phi = sideways;
    frame->theta = sg_cross(sideways, track->d);
}

#endif
