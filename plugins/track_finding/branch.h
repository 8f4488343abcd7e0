/* One branch of the search: a filtered track that goes from stop to stop. */
#ifndef FINDING_BRANCH_H
#define FINDING_BRANCH_H

#include "score.h"
#include <sagitta/physics/sensor_id.h>

/* Sensors are tried within this many standard deviations of the track, but no
 * further than WIDEST mm from it. */
#define EDGE_SIGMAS 2.5f
#define WIDEST 4.0f
#define EDGE_SCORE (-0.5f) /* for no hit where the track may have missed */
#define MAX_STEPS 2000u    /* between two stops */

typedef struct {
    sg_track_t track;
    sg_navigator_t navigator;
    matrix_t covariance;
    uint32_t surface; /* of the latest stop */
    uint32_t last_measured;
    float score, chi2;
    float gap_score; /* its share that came after the latest hit */
    uint32_t n_hits, n_holes, n_taken;
    uint32_t n_missed; /* holes after the latest hit, which n_holes lacks */
} branch_t;

/* A way to go on from a sensor: with a hit or, if that is SG_NONE, without. */
typedef struct {
    uint32_t hit;
    float chi2, score;
} option_t;

SG_FN const sg_surface_t *surface_of(const finding_t *a, uint32_t index)
{
    return &a->world.transport.geometry.surfaces[index];
}

/* How far from the track a sensor's edge may be, about `path` after a stop. */
SG_FN float search_width(const branch_t *b, float path)
{
    const matrix_t *c = &b->covariance;
    const sg_vec_t bend = sg_cross(b->track.d, b->track.field);
    const float angle2 = c->at[SIDEWAYS][SIDEWAYS] + c->at[POLAR][POLAR] +
                         path * path / 4 * sg_dot(bend, bend) * c->at[QOP][QOP];
    const float variance = c->at[0][0] + c->at[1][1] + path * path * angle2;
    return sg_minf(EDGE_SIGMAS * sg_fast_sqrtf(variance), WIDEST);
}

/* Goes to the next sensor or material. False if the track ends first: it leaves
 * the world or, seen from the beam line, turns round. */
SG_FN bool next_stop(const finding_t *a, branch_t *b, sg_jacobian_t *jacobian)
{
    const world_t *world = &a->world;
    sg_navigator_t *navigator = &b->navigator;
    for (uint32_t steps = 0; steps < MAX_STEPS; steps++) {
        if (sg_navigator_needs_init(&world->transport, navigator)) {
            look_ahead(world, navigator, &b->track,
                       search_width(b, jacobian->length + 2 * NEARBY));
        }
        advance(world, &b->track, jacobian, sg_navigator_distance(navigator));
        if (sg_navigator_update(&world->transport, SG_MAPPED, navigator,
                                &b->track) != SG_TRACK_RUNNING ||
            !(sg_dot_xy(from_beam(world, b->track.r), b->track.d) > 0)) {
            return false;
        }
        const uint32_t surface = navigator->surface;
        if (navigator->flags & (SG_IS_SENSITIVE | SG_HAS_MATERIAL) &&
            surface != b->surface && surface != b->last_measured) {
            b->surface = surface;
            return true;
        }
    }
    return false;
}

/* The navigator's distances are for the track as it was when it looked. */
SG_FN void settle(const world_t *world, const sg_surface_t *surface,
                  sg_track_t *track)
{
    const float distance = distance_to(world, surface, track);
    arrive(world, track, sg_absf(distance) <= NEARBY ? distance : 0);
}

SG_FN bool comes_before(option_t a, option_t b)
{
    return a.chi2 < b.chi2 || (a.chi2 == b.chi2 && a.hit < b.hit);
}

/* The compatible hit of least chi2 that comes after `previous`. Counts all that
 * do. */
SG_FN option_t next_hit(const finding_t *a, const branch_t *b, span_t span,
                        const sg_surface_t *surface, sg_local_t local,
                        option_t previous, uint32_t *n_left)
{
    option_t best = {SG_NONE, SG_FAR, -SG_FAR};
    *n_left = 0;
    for (uint32_t i = span.begin; i < span.end; i++) {
        const uint32_t row = a->listed[i];
        const hit_t hit = a->hits[row];
        const sg_local_t r = residual_of(surface, hit, local);
        if (r.l0 * r.l0 >
            a->cuts.chi2_max * (b->covariance.at[0][0] + hit.variance[0])) {
            continue;
        }
        const option_t option = {row, chi2_of(&b->covariance, hit, r), 0};
        if (option.chi2 >= 0 && option.chi2 <= a->cuts.chi2_max &&
            comes_before(previous, option)) {
            ++*n_left;
            best = comes_before(option, best) ? option : best;
        }
    }
    if (best.hit != SG_NONE) {
        best.score = hit_score(surface, &b->covariance, a->hits[best.hit],
                               best.chi2, span.end - span.begin);
    }
    return best;
}

/* A volume without any measurement counts as not read out. */
SG_FN bool is_read_out(const finding_t *a, uint32_t event, uint32_t surface)
{
    const sg_geometry_t *geometry = &a->world.transport.geometry;
    const uint32_t volume =
        (uint32_t)(sg_sensor_id(geometry->sources[surface],
                                geometry->surface_volumes[surface], surface) >>
                   56);
    return a->read_volumes[event * VOLUME_WORDS + volume / 32] >> volume % 32 &
           1;
}

/* What going on without a hit adds to the score: hole_score for a hole, and
 * less or nothing for a track near the edge or beyond it. */
SG_FN float miss_score(const finding_t *a, uint32_t event, const branch_t *b,
                       const sg_frame_t *frame, float excess)
{
    if (excess > 0 || !is_read_out(a, event, b->surface)) {
        return 0;
    }
    const float variance =
        sg_maxf(b->covariance.at[0][0] * frame->scale[0] * frame->scale[0],
                b->covariance.at[1][1] * frame->scale[1] * frame->scale[1]);
    const float margin2 =
        sg_minf(EDGE_SIGMAS * EDGE_SIGMAS * variance, WIDEST * WIDEST);
    return excess * excess > margin2
               ? a->cuts.hole_score
               : sg_maxf(EDGE_SCORE, a->cuts.hole_score / 2);
}

SG_FN void take_hit(const finding_t *a, branch_t *b, option_t option,
                    const sg_surface_t *surface, sg_frame_t *frame)
{
    const hit_t hit = a->hits[option.hit];
    const sg_local_t local = sg_local(surface, b->track.r, b->track.d);
    const vector_t change =
        filter(&b->covariance, hit, residual_of(surface, hit, local));
    shift_track(surface, local, change, &b->track, frame);
    b->last_measured = b->surface;
    b->score += option.score;
    b->chi2 += option.chi2;
    b->gap_score = 0;
    b->n_hits++;
    b->n_holes += b->n_missed;
    b->n_missed = 0;
}

/* A given hit, on whose surface the branch is. */
SG_FN option_t given_hit(const finding_t *a, uint32_t event, const branch_t *b,
                         const sg_surface_t *surface, uint32_t row)
{
    const hit_t hit = a->hits[row];
    const span_t span = hits_on(a, event, b->surface);
    const sg_local_t local = sg_local(surface, b->track.r, b->track.d);
    option_t option = {row, 0, 0};
    option.chi2 =
        chi2_of(&b->covariance, hit, residual_of(surface, hit, local));
    option.score = hit_score(surface, &b->covariance, hit, option.chi2,
                             span.end - span.begin);
    return option;
}

SG_FN state_t state_of(const branch_t *b)
{
    const state_t state = {b->track.r, b->track.d, b->track.qop, b->covariance};
    return state;
}

SG_FN bool is_stiff(const sg_track_t *track, float min_pt)
{
    const float least = min_pt * track->qop;
    return sg_dot_xy(track->d, track->d) >= least * least;
}

#endif
