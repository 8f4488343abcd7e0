/* Lays a reference track along a list of hits, and fills a node for each.
 *
 *     tracer = sg_start_tracer(...);      on the first hit's surface
 *     for each hit:
 *         sg_go_to(...);                  unless it is the first
 *         node = sg_visit(...);
 *
 * A Kalman filter keeps the reference near the hits. Its q/p stays the start's,
 * less the mean loss, so that one factor adapts all the noise to another
 * momentum; see sg_noise_scale. smoother.h then fits the nodes. */
#ifndef SAGITTA_KALMAN_TRACE_H
#define SAGITTA_KALMAN_TRACE_H

#include <sagitta/kalman/travel.h>

/* How far off the start may be. */
#define SG_START_POSITION 1.0f   /* mm */
#define SG_START_ANGLE 0.01f     /* rad */
#define SG_START_MOMENTUM 0.1f   /* relative */
#define SG_START_CURVATURE 0.01f /* 1/GeV */

#define SG_FAR_CHI2 36.0f

/* A track that misses by more mm may come back. */
#define SG_WRONG_PASS 10.0f
#define SG_LONGEST_TURN 10000.0f /* mm, of a track that does */
#define SG_MOST_PASSES 4u

typedef struct {
    sg_traveller_t t;
    uint32_t surface; /* that it is on */
    sg_matrix5_t covariance;
    /* By the latest update. The reference has taken all of it but q/p. */
    sg_vector5_t change;
} sg_tracer_t;

/* `angle` is the error of the start's direction, at most about SG_START_ANGLE.
 */
SG_FN sg_tracer_t sg_start_tracer(const sg_world_t *world, sg_track_t track,
                                  uint32_t surface, float angle)
{
    sg_tracer_t tracer;
    tracer.t = sg_start_on(world, track, surface);
    tracer.surface = surface;
    tracer.change = sg_filled_vector(0);
    const float *scale = tracer.t.frame.scale;
    sg_vector5_t v = {
        {sg_fast_divf(SG_START_POSITION, scale[0]),
         sg_fast_divf(SG_START_POSITION, scale[1]), angle, angle,
         SG_START_MOMENTUM * sg_absf(track.qop) + SG_START_CURVATURE}};
    SG_EACH (i, 0, SG_FITTED) {
        v.at[i] *= v.at[i];
    }
    tracer.covariance = sg_diagonal_matrix(v);
    return tracer;
}

/* In rad per mm of path. */
SG_FN float sg_turn_rate(const sg_track_t *track)
{
    return sg_absf(track->qop) *
           sg_fast_sqrtf(sg_dot(track->field, track->field));
}

/* A looper may meet a surface several times. Returns the path to go before it
 * is looked for again, if the helix comes much nearer to `goal` later; else 0.
 */
SG_FN float sg_later_pass(const sg_track_t *track, sg_vec_t goal)
{
    const sg_vec_t miss = sg_sub(goal, track->r);
    const float rate = sg_turn_rate(track), square = sg_dot(miss, miss);
    if (square < SG_WRONG_PASS * SG_WRONG_PASS ||
        rate * SG_LONGEST_TURN < 2 * SG_PI_F) {
        return 0;
    }
    const sg_vec_t axis = sg_unit(sg_scale(track->qop, track->field));
    const sg_vec_t inwards = sg_cross(track->d, axis);
    const float radius = sg_fast_sqrtf(sg_dot(inwards, inwards)) / rate;
    const float ahead = sg_dot(miss, sg_unit(sg_across(track->d, axis)));
    const float aside = radius - sg_dot(miss, sg_unit(inwards));
    const float rise = sg_dot(miss, axis),
                climb = sg_dot(track->d, axis) / rate;
    const float angle = sg_atan2f(-ahead, -aside) + SG_PI_F;
    const float turns =
        sg_absf(climb) > SG_WRONG_PASS / 2
            ? sg_floorf((rise / climb - angle) / (2 * SG_PI_F) + 0.5f)
            : 0;
    const float turn = angle + 2 * SG_PI_F * sg_maxf(turns, 0);
    const float out = sg_fast_sqrtf(ahead * ahead + aside * aside) - radius;
    const float up = rise - climb * turn;
    const float lead = (turn - sg_minf(turn / 2, 0.3f)) / rate;
    return 4 * (out * out + up * up) < square && lead > 2 * SG_NEARBY ? lead
                                                                      : 0;
}

/* Through the material of its present surface and all beyond, to that of `hit`.
 * False if the track does not get there. */
SG_FN bool sg_go_to(const sg_world_t *world, sg_tracer_t *tracer, uint32_t to,
                    sg_hit_t hit)
{
    const sg_surface_t *surfaces = world->transport.geometry.surfaces;
    const uint32_t from = tracer->surface;
    sg_traveller_t *t = &tracer->t;
    tracer->surface = to;
    sg_local_t local = {hit.local[0], hit.local[1]};
    const sg_vec_t goal = sg_global(&surfaces[to], local, t->track.d);
    const sg_vec_t chord = sg_unit(sg_sub(goal, t->track.r));
    const bool curls = sg_dot(chord, t->track.d) < 0.8f;
    const float limit =
        sg_path_limit(t->track.r, goal,
                      sg_maxf(hit.variance[0], hit.variance[1]) >
                          SG_NEARBY * SG_NEARBY) +
        (curls ? sg_later_pass(&t->track, goal) : 0);
    bool goes_on = sg_pass_material(world, &surfaces[from], t);
    float lead = 0;
    for (uint32_t passes = 0; goes_on && passes < SG_MOST_PASSES; passes++) {
        goes_on = sg_travel(world, t, from, to, &surfaces[to], lead, limit);
        const sg_local_t here = sg_local(&surfaces[to], t->track.r, t->track.d);
        local.l0 = hit.variance[0] < SG_UNMEASURED ? local.l0 : here.l0;
        local.l1 = hit.variance[1] < SG_UNMEASURED ? local.l1 : here.l1;
        lead = sg_later_pass(&t->track,
                             sg_global(&surfaces[to], local, t->track.d));
        if (lead == 0) {
            return goes_on;
        }
    }
    return false;
}

/* A hit that is far off moves the reference but hardly turns it, which a short
 * lever would do violently. If the track did turn, the next hit may say so. */
SG_FN void sg_filter_warily(sg_matrix5_t *c, sg_vector5_t *change, sg_hit_t hit,
                            sg_local_t residual)
{
    const float misses[2] = {residual.l0 - change->at[SG_LOCAL0],
                             residual.l1 - change->at[SG_LOCAL1]};
    bool is_far = false;
    SG_EACH (i, 0, 2) {
        const float square = misses[i] * misses[i];
        if (square > SG_FAR_CHI2 * (c->at[i][i] + hit.variance[i])) {
            c->at[i][i] += square;
            is_far = true;
        }
    }
    sg_filter(c, change, hit, residual);
    SG_EACH (i, SG_SIDEWAYS, SG_Q_OVER_P) {
        c->at[i][i] += is_far ? SG_START_ANGLE * SG_START_ANGLE : 0;
    }
}

/* Returns the node of the surface that the tracer is on, and updates it. */
SG_FN sg_node_t sg_visit(const sg_world_t *world, sg_tracer_t *tracer,
                         sg_hit_t hit)
{
    const sg_surface_t surface =
        world->transport.geometry.surfaces[tracer->surface];
    sg_traveller_t *t = &tracer->t;
    const sg_local_t local = sg_local(&surface, t->track.r, t->track.d);
    const sg_local_t residual = sg_residual_of(&surface, hit, local);
    sg_node_t node;
    node.residual[0] = residual.l0;
    node.residual[1] = residual.l1;
    node.variance[0] = hit.variance[0];
    node.variance[1] = hit.variance[1];
    node.by_qop = t->leg.at[SG_Q_OVER_P][SG_Q_OVER_P];
    SG_EACH (i, 0, SG_Q_OVER_P) {
        node.change[i] = tracer->change.at[i];
        SG_EACH (j, 0, SG_FITTED) {
            node.leg[i][j] = t->leg.at[i][j];
        }
    }
    const float owed = tracer->change.at[SG_Q_OVER_P];
    SG_EACH (i, 0, SG_FITTED) {
        tracer->change.at[i] = owed * t->leg.at[i][SG_Q_OVER_P];
        SG_EACH (j, 0, i + 1) {
            node.noise[i * (i + 1) / 2 + j] = t->noise.at[i][j];
        }
    }
    tracer->covariance =
        sg_matrix_sum(sg_sandwich(&t->leg, &tracer->covariance), &t->noise);
    sg_filter_warily(&tracer->covariance, &tracer->change, hit, residual);
    sg_shift_track(&surface, local, tracer->change, &t->track, &t->frame);
    sg_set_out(t);
    return node;
}

/* The factor on the noise of a reference with q/p `from`, for a track with
 * `to`. Scattering goes with 1 / (beta p)^2. */
SG_FN float sg_noise_scale(const sg_world_t *world, float from, float to)
{
    const float mass = SG_NUMBER(world->transport.mass);
    const float ratio = sg_fast_divf(to, sg_usable_qop(from));
    return ratio * ratio *
           sg_fast_divf(1 + mass * to * mass * to,
                        1 + mass * from * mass * from);
}

#endif
