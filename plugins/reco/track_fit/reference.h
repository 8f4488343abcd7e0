/* Lays a reference track along a candidate's hits, as nodes. */
#ifndef FIT_REFERENCE_H
#define FIT_REFERENCE_H

#include <sagitta/kalman/trace.h>

#include "clusters.h"
#include "output.h"

/* A fit is linear while its second order stays under this share of an error. */
#define SECOND_ORDER 0.4f
#define SHORTEST_LEVER 10.0f /* mm */
#define FITTED_ANGLE 0.001f  /* rad: how far off a fitted start may be */

/* A track that is lost after turning this far has curled up or stopped. It is
 * fitted up to there. */
#define CURLING 0.3f /* rad */
#define FEWEST_HITS 3u

/* The second order of a miss is about its square over the lever. */
SG_FN bool is_rough(const sg_node_t *node, const sg_tracer_t *tracer,
                    float path)
{
    const float *scale = tracer->t.frame.scale;
    const float miss0 = tracer->change.at[SG_LOCAL0] * scale[0];
    const float miss1 = tracer->change.at[SG_LOCAL1] * scale[1];
    const float second =
        sg_fast_divf(miss0 * miss0 + miss1 * miss1, path + SHORTEST_LEVER);
    const float variance =
        sg_minf((node->variance[0] + node->noise[0]) * scale[0] * scale[0],
                (node->variance[1] + node->noise[2]) * scale[1] * scale[1]);
    return second * second > SECOND_ORDER * SECOND_ORDER * variance;
}

/* Whether no linear fit holds here: the track barely reaches the surface before
 * it turns back, or has come to it at another place. */
SG_FN bool is_astray(const sg_world_t *world, const sg_tracer_t *tracer,
                     sg_hit_t hit, float path)
{
    const sg_surface_t *surface =
        &world->transport.geometry.surfaces[tracer->surface];
    const sg_track_t *track = &tracer->t.track;
    const sg_gap_t gap = sg_gap_to(surface, sg_heading(world, track));
    const sg_local_t residual =
        sg_residual_of(surface, hit, sg_local(surface, track->r, track->d));
    const float miss0 = hit.variance[0] < SG_UNMEASURED
                            ? residual.l0 * tracer->t.frame.scale[0]
                            : 0;
    const float miss1 = hit.variance[1] < SG_UNMEASURED
                            ? residual.l1 * tracer->t.frame.scale[1]
                            : 0;
    return gap.slope * gap.slope < 2 * SG_WRONG_PASS * sg_absf(gap.bend) ||
           sg_absf(miss0) + sg_absf(miss1) > 2 * SG_WRONG_PASS + path / 8;
}

/* It changes nothing, and measures nothing. */
SG_FN sg_node_t empty_node(void)
{
    sg_node_t node;
    memset(&node, 0, sizeof node);
    node.variance[0] = node.variance[1] = SG_UNMEASURED;
    node.leg[0][0] = node.leg[1][1] = node.leg[2][2] = node.leg[3][3] =
        node.by_qop = 1;
    return node;
}

/* Fills the nodes from `start` on, and notes where they end. Returns the member
 * before which the track is lost, or SG_NONE. */
SG_FN uint32_t trace(const fit_t *a, members_t m, place_t start, solution_t *s)
{
    const sg_world_t *world = &a->world;
    const bool is_again = a->stage == STAGE_MEND;
    const uint32_t first = a->surfaces[hit_of(a, m, m.begin)];
    sg_tracer_t tracer =
        sg_start_tracer(world, track_on(a, first, &start), first,
                        is_again ? FITTED_ANGLE : SG_START_ANGLE);
    const sg_traveller_t *t = &tracer.t;
    start.sideways = t->frame.phi;
    start.qop = t->track.qop;
    s->is_rough = false;
    float turn = 0;
    for (uint32_t i = m.begin; i < m.end; i++) {
        if (a->dropped[i] == UNREACHED) {
            a->nodes[i] = empty_node();
            if (a->clusters) {
                a->clusters[i].path = 0;
            }
            continue;
        }
        const uint32_t row = hit_of(a, m, i), to = a->surfaces[row];
        const float before = t->track.path;
        const bool may_end = turn > CURLING && i - m.begin >= FEWEST_HITS;
        const bool goes_on =
            turn < a->max_turn || i - m.begin < 2 * FEWEST_HITS;
        const bool arrives =
            i == m.begin ||
            (goes_on && sg_go_to(world, &tracer, to, a->hits[row]));
        if (may_end && (!arrives || is_astray(world, &tracer, a->hits[row],
                                              t->track.path - before))) {
            m.end = i;
            break;
        }
        if (!arrives) {
            return i;
        }
        turn += (t->track.path - before) * sg_turn_rate(&t->track);
        if (a->stops) {
            a->stops[i].place =
                place_of(&world->transport.geometry.surfaces[to], t);
        }
        sg_hit_t hit = a->hits[row];
        if (a->clusters) {
            a->clusters[i] = cluster_of(a, m.event, row, a->sensors[i], t);
        }
        if (a->clusters && is_again) {
            model_cluster(a, m.event, row, a->clusters[i], hit.local,
                          hit.variance);
        }
        if (a->dropped[i]) {
            hit.variance[0] = hit.variance[1] = SG_UNMEASURED;
        }
        const sg_node_t node = sg_visit(world, &tracer, hit);
        a->nodes[i] = node;
        s->is_rough |=
            i > m.begin && is_rough(&node, &tracer, t->track.path - before);
    }
    s->start = start;
    s->end = m.end;
    s->fitted = a->stage == STAGE_TRACE ? start : s->fitted;
    return SG_NONE;
}

/* From the latest result. The first reference leaves out the hits that it
 * cannot reach. If a later one is lost, the one before it is laid again, and is
 * the last. Returns how many of the track's tries are spent. */
SG_FN uint32_t lay_reference(const fit_t *a, members_t m, solution_t *s)
{
    for (bool is_new = true;;) {
        const uint32_t lost = trace(a, m, is_new ? s->fitted : s->start, s);
        if (lost == SG_NONE) {
            return is_new ? 1 : a->max_iterations;
        }
        if (a->stage == STAGE_TRACE && s->n_outliers < a->max_outliers &&
            m.end - m.begin - s->n_outliers > FEWEST_HITS) {
            a->dropped[lost] = UNREACHED;
            s->n_outliers++;
        } else if (a->stage == STAGE_MEND && is_new) {
            is_new = false;
        } else {
            break;
        }
    }
    for (uint32_t i = m.begin; i < m.end; i++) {
        a->dropped[i] = KEPT;
    }
    s->n_outliers = 0;
    s->status = SG_FIT_LOST;
    return a->max_iterations;
}

#endif
