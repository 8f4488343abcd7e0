/* Follows a seed with a Kalman filter: on to its last hit, and from there back
 * through all planes, choosing every hit anew. */
#ifndef TRACK_FINDING_STACK_SWEEP_H
#define TRACK_FINDING_STACK_SWEEP_H

#include "ends.h"

#define RING_MARGIN 1.2f
#define EDGE 1.0f /* mm beyond a plane's box in which hits are looked for */
/* Widens the covariance from which the way back starts. */
#define FORGET 100.0f
#define LN_FORGET 4.6f

SG_FN bool is_within(const extent_t *box, const line_t *l, float margin)
{
    return l->p[X] > box->low[0] - margin && l->p[X] < box->high[0] + margin &&
           l->p[Y] > box->low[1] - margin && l->p[Y] < box->high[1] + margin;
}

/* Around collisions, the squares of the radii between which an event has hits.
 */
typedef struct {
    float inner, outer;
} ring_t;

SG_FN ring_t ring_of(const search_t *a, uint32_t event)
{
    const ring_t ring = {sg_bits_float(~a->events[event].nearness),
                         sg_bits_float(a->events[event].farthest)};
    return ring;
}

/* Whether the line has left that ring, or passed the beam on its way in. */
SG_FN bool is_past(const search_t *a, ring_t ring, const line_t *l, int way,
                   bool is_back)
{
    const float r2 = radius2(a, l->p[X], l->p[Y]);
    return a->model.has_collisions &&
           (is_back
                ? r2 < ring.inner / RING_MARGIN || way_of(&a->model, l) == way
                : r2 > ring.outer * RING_MARGIN);
}

/* Moves on to the next plane that the line meets; false if there is none. */
SG_FN bool meet_plane(const search_t *a, ring_t ring, line_t *l,
                      uint32_t *plane, int way, bool is_back, float slope_error,
                      step_t *step)
{
    bool is_met = false, is_out = *plane >= a->model.n_planes;
    while (!is_met && !is_out) {
        const station_t *s = &a->stations[*plane];
        advance(&a->model, l, s->z, step);
        if (s->is_tilted) {
            advance(&a->model, l, z_on(l, &a->model.planes[*plane].frame),
                    step);
        }
        is_met =
            is_within(&s->box, l, EDGE + 3 * sg_absf(step->dz) * slope_error);
        *plane += is_met ? 0 : (uint32_t)way;
        is_out =
            *plane >= a->model.n_planes || is_past(a, ring, l, way, is_back);
    }
    return !is_out;
}

/* In halves, as one of two planes may have the hit. */
SG_FN uint32_t missed_at(const search_t *a, const station_t *s, const line_t *l,
                         float hollow)
{
    return !is_within(&s->box, l, -EDGE / 10) ||
                   radius2(a, l->p[X], l->p[Y]) < hollow
               ? 0
           : is_within(&s->shared, l, 0) ? 1
                                         : 2;
}

/* Where a walker has got to since its last sure hit. */
typedef struct {
    line_t line;
    float cov[N_PAIRS];
    pending_t pending;
    uint32_t plane, missed;
    int way;
    bool is_back, goes_on;
} leg_t;

SG_FN void set_out(const walker_t *w, leg_t *leg)
{
    const pending_t none = {0, 0, 0, 0, 0};
    leg->line = w->line;
    FOR_PARAMS (i, N_FREE_PAIRS) {
        leg->cov[i] = w->cov[i];
    }
    leg->pending = none;
    leg->plane = w->plane;
    leg->missed = 0;
}

/* The score of the track's ending with its last sure hit. */
SG_FN float end_of(const search_t *a, const leg_t *leg)
{
    const uint32_t n_holes =
        leg->missed / 2 + leg->pending.n_holes + leg->pending.n_hits;
    return sg_max((float)n_holes * a->hole_score, a->end_score);
}

/* Gives the root of the determinant of the covariance that it starts with. */
SG_FN float turn_back(const search_t *a, walker_t *w, leg_t *leg)
{
    /* Without a field q/p keeps its prior, which then cancels. */
    float inverse[N_PAIRS];
    FOR_PARAMS (i, N_FREE_PAIRS) {
        const bool stays = i == AT(QOP, QOP) && !has_field(&a->model);
        inverse[i] = w->cov[i] *= stays ? 1 : FORGET;
    }
    w->score = w->chi2 = 0;
    w->n_hits = w->n_holes = w->n_measured = 0;
    set_out(w, leg);
    leg->way = -leg->way;
    leg->is_back = leg->goes_on = true;
    return invert(inverse);
}

/* Takes the plane's best hit if that is better than none, and passes its
 * material.
 */
SG_FN void visit(sg_ctx_t ctx, const search_t *a, ring_t ring, walker_t *w,
                 leg_t *leg)
{
    pending_t *p = &leg->pending;
    const station_t *s = &a->stations[leg->goes_on ? leg->plane : 0];
    const bool looks = leg->goes_on && s->is_tracking;
    const choice_t choice =
        choose(ctx, a, looks, w->event, leg->plane, &leg->line, leg->cov);
    /* The beam's hole need not be round. */
    const float hollow = a->model.has_collisions ? 2 * ring.inner : 0;
    const uint32_t n_holes = leg->missed / 2;
    leg->missed += looks ? missed_at(a, s, &leg->line, hollow) : 0;
    const uint32_t n_without = leg->missed / 2;
    const float gain = choice.odds > SG_TINY
                           ? sg_ln(choice.odds) + (float)n_holes * a->hole_score
                           : -SG_FAR;
    const float without =
        sg_max((float)n_without * a->hole_score, a->end_score);
    /* The way back's first hits would gain more, had it forgotten nothing. */
    const float owed =
        leg->is_back && w->n_measured + p->n_measured < 4 ? LN_FORGET : 0;
    const bool takes = gain + owed > without;
    if (any_lane(ctx, takes) && takes) {
        take(a, w, p, &leg->line, leg->cov, choice);
        p->score += gain;
        p->n_holes += n_holes;
        leg->missed = 0;
        /* Around collisions hits are dense and outlines rough, so it takes
         * more. Four planes tell a track too little of how much it scatters. */
        const bool is_dense = a->model.has_collisions;
        if (p->score + owed > (is_dense ? 0 : without) &&
            (choice.chi2 <= a->chi2_max || (!is_dense && a->max_hits <= 4))) {
            confirm(w, p, &leg->line, leg->cov, leg->plane);
            w->room = a->rooms[choice.spot];
        }
    }
    leg->goes_on &=
        takes ? w->n_hits + p->n_hits < a->max_hits
              : n_without <= a->max_consecutive_holes &&
                    w->n_holes + p->n_holes + n_without <= a->max_holes;
    if (any_lane(ctx, leg->goes_on)) {
        scatter(leg->cov, &leg->line, s->kick * w->softness * scattering_of(w));
    }
}

/* Lists the rows of its hits in `members`, unless that is NULL. A seed that
 * leads nowhere gives no hits. */
SG_FN found_t follow_seed(sg_ctx_t ctx, const search_t *a,
                          const origin_t *origin, uint32_t *members)
{
    const ring_t ring = ring_of(a, origin->event);
    walker_t w;
    memset(&w, 0, sizeof w);
    w.event = origin->event;
    leg_t leg;
    leg.goes_on = fit_seed(a, origin, &w);
    leg.is_back = !leg.goes_on;
    leg.way = way_of(&a->model, &w.line);
    scatter(w.cov, &w.line,
            a->stations[w.plane].kick * w.softness * scattering_of(&w));
    set_out(&w, &leg);
    float outer_end = 0, volume = 0;
    for (;;) {
        step_t step = no_step();
        leg.plane += (uint32_t)leg.way;
        leg.goes_on =
            leg.goes_on &&
            meet_plane(
                a, ring, &leg.line, &leg.plane, leg.way, leg.is_back,
                sg_root(sg_max(leg.cov[AT(TX, TX)], leg.cov[AT(TY, TY)])),
                &step);
        const bool turns = !leg.goes_on && !leg.is_back;
        if (any_lane(ctx, turns) && turns) {
            outer_end = end_of(a, &leg);
            volume = turn_back(a, &w, &leg);
            w.members = members;
            step = no_step();
        }
        if (!any_lane(ctx, leg.goes_on)) {
            break;
        }
        carry_covariance(&a->model, leg.cov, &step);
        visit(ctx, a, ring, &w, &leg);
    }
    found_t found = {{0, 0, 0, 0, 0}, w.line.z, 0,
                     w.chi2,          0,        (uint16_t)w.n_holes};
    if (w.n_hits >= a->min_hits &&
        w.n_measured > (has_field(&a->model) ? 5u : 4u)) {
        FOR_PARAMS (k, N_FREE) {
            found.p[k] = w.line.p[k];
        }
        found.score =
            w.score + outer_end + origin_score(a, &w, volume, end_of(a, &leg));
        found.n_hits = (uint16_t)w.n_hits;
    }
    return found;
}

/* Follows a group's seeds, and bids their scores on their hits. Lanes beyond
 * the last seed keep it company. */
SG_FN void FOR_FIELD(follow)(sg_ctx_t ctx, const search_t *a,
                             SG_UNUSED char *shared, uint32_t group)
{
    const uint32_t count = *a->n_candidates, first = group * LINE_LANES;
    const uint32_t n =
        first < count ? sg_min_u32(count - first, LINE_LANES) : 0;
    SG_FOR_LANES (ctx, lane, 0, sg_pieces(n, SG_WARP) * SG_WARP) {
        const uint32_t place = first + sg_min_u32(lane, n - 1);
        const uint32_t index = SG_GPU ? a->order[place] : place;
        uint32_t *members = a->members + (uint64_t)index * a->max_hits;
        found_t found =
            follow_seed(ctx, a, &a->origins[index], lane < n ? members : NULL);
        if (lane >= n) {
            continue;
        }
        found.n_hits = found.score >= a->pass.min_score ? found.n_hits : 0;
        a->candidates[index] = found;
        const uint64_t bid = bid_of(a, index);
        for (uint32_t i = 0; i < found.n_hits; i++) {
            sg_atomic_max64(&a->bids[members[i]], bid);
        }
    }
}

#endif
