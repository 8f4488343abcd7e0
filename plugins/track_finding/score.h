/* A track's score is the log of the odds that a particle made its hits, against
 * their lining up by accident. The density of hits on each sensor sets the
 * scale, so that one threshold serves a lone muon and a crowded event. */
#ifndef FINDING_SCORE_H
#define FINDING_SCORE_H

#include "finding.h"
#include "kalman/update.h"

#define TWO_PI (2 * SG_PI_F)
#define TAIL                                                                   \
    8.0f /* degrees of freedom of the residuals' Student distribution */
#define HITS_PER_TRACK 30.0f /* in an event, for each track worth finding */
/* Tracks spread evenly over 150 mm in z0, a turn in phi, 6 units in eta and
 * 4 / GeV in q/pT. A score changes only with the log of these. */
#define PHASE_SPACE (150 * TWO_PI * 6 * 4)
#define BEAM_WIDTH 0.03f /* mm */

/* The hits of one surface in one event. */
typedef struct {
    uint32_t begin, end;
} span_t;

SG_FN span_t hits_on(const finding_t *a, uint32_t event, uint32_t surface)
{
    const uint32_t *starts =
        a->starts + (event * a->world.transport.geometry.n_surfaces + surface);
    const span_t span = {starts[0], starts[1]};
    return span;
}

/* About how far each local coordinate ranges. */
SG_FN sg_local_t extents_of(const sg_surface_t *surface)
{
    const sg_local_t periods = periods_of(surface);
    sg_local_t extents = {2 * surface->bound0, 2 * surface->bound1};
    if (periods.l0 > 0) {
        extents.l0 = periods.l0;
        extents.l1 = surface->bound2 - surface->bound1;
    } else if (periods.l1 > 0) {
        extents.l0 = surface->bound1 - surface->bound0;
        extents.l1 = periods.l1;
    }
    return extents;
}

/* What a hit adds to the score, as one of `n_hits` on its surface. */
SG_FN float hit_score(const sg_surface_t *surface, const matrix_t *c, hit_t hit,
                      float chi2, uint32_t n_hits)
{
    const sg_local_t extents = extents_of(surface);
    const float s0 = c->at[0][0] + hit.variance[0];
    const float s1 = c->at[1][1] + hit.variance[1] -
                     sg_fast_divf(c->at[0][1] * c->at[0][1], s0);
    /* How many windows fit on the sensor, squared. */
    const float windows2 =
        sg_maxf(sg_fast_divf(extents.l0 * extents.l0, TWO_PI * s0), 1) *
        sg_maxf(sg_fast_divf(extents.l1 * extents.l1, TWO_PI * s1), 1);
    const float base = 1 + chi2 * (1 / TAIL), square = base * base;
    return sg_logf(sg_fast_divf(sg_fast_sqrtf(windows2),
                                square * square * base * (float)n_hits));
}

/* Takes a filter's arbitrary start, with these variances, out of the score. */
SG_FN float start_score(vector_t variances, const sg_frame_t *frame, sg_vec_t d)
{
    float volume = frame->scale[0] * frame->scale[1] *
                   sg_absf(sg_dot(sg_unit(frame->normal), d));
    EACH (i, 0, N_PARAMS) {
        volume *= sg_fast_sqrtf(TWO_PI * variances.at[i]);
    }
    return sg_logf(volume + SG_TINY);
}

/* The position from the beam line. */
SG_FN sg_vec_t from_beam(const world_t *world, sg_vec_t r)
{
    return sg_vec(r.x - world->beam_x, r.y - world->beam_y, r.z);
}

/* Puts the density of real tracks in its place, for a track at its innermost
 * hit. The impact parameter has Cauchy's tails, which let displaced tracks in.
 */
SG_FN float origin_score(const finding_t *a, uint32_t event,
                         const sg_track_t *track, float var_direction)
{
    const sg_vec_t r = from_beam(&a->world, track->r), d = track->d;
    const float sin2 = sg_dot_xy(d, d) + 1e-6f, per_sin = sg_fast_rsqrtf(sin2);
    const float curvature = track->qop * track->field.z * per_sin;
    const float r2 = sg_dot_xy(r, r);
    const float twice = 2 * (r.y * d.x - r.x * d.y) * per_sin - curvature * r2;
    const float d0 = sg_fast_divf(
        twice, 1 + sg_fast_sqrtf(sg_maxf(1 - curvature * twice, 0)));
    const float width2 =
        BEAM_WIDTH * BEAM_WIDTH + r2 * var_direction * per_sin * per_sin;
    const float n_tracks =
        1 + (float)SG_EVENT_SIZE(a->hit_rows, event) * (1 / HITS_PER_TRACK);
    return sg_logf(
        sg_fast_divf(n_tracks * sg_fast_sqrtf(width2),
                     SG_PI_F * PHASE_SPACE * sin2 * sin2 * (width2 + d0 * d0)));
}

#endif
