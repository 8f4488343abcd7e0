/* Follows a seed with a Kalman filter: on to its last hit, and from there back
 * through all planes, choosing every hit anew. */
#ifndef TRACK_FINDING_STACK_SWEEP_H
#define TRACK_FINDING_STACK_SWEEP_H

#include "walker.h"

#define RING_MARGIN 1.2f
#define EDGE 1.0f /* mm beyond a plane's box in which hits are looked for */
#define FORGET                                                                 \
    100.0f /* widens the covariance from which the way back starts             \
            */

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
                      uint32_t *plane, int way, bool is_back, step_t *step)
{
    bool is_met = false, is_out = *plane >= a->model.n_planes;
    while (!is_met && !is_out) {
        const station_t *s = &a->stations[*plane];
        advance(&a->model, l, s->z, step);
        if (s->is_tilted) {
            advance(&a->model, l, z_on(l, &a->model.planes[*plane].frame),
                    step);
        }
        is_met = is_within(&s->box, l, EDGE);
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

/* Takes hits from `plane` on. Gives the score of the track's ending there. */
SG_FN float sweep(sg_ctx_t ctx, const search_t *a, bool goes_on, walker_t *w,
                  uint32_t plane, int way, bool is_back)
{
    const ring_t ring = ring_of(a, w->event);
    /* The beam's hole need not be round. */
    const float hollow = a->model.has_collisions ? 2 * ring.inner : 0;
    line_t l = w->line;
    float cov[N_PAIRS];
    FOR_PARAMS (i, N_FREE_PAIRS) {
        cov[i] = w->cov[i];
    }
    pending_t p = {0, 0, 0, 0, 0};
    uint32_t missed = 0;
    for (;; plane += (uint32_t)way) {
        step_t step = no_step();
        goes_on = goes_on && w->n_hits + p.n_hits < a->max_hits &&
                  meet_plane(a, ring, &l, &plane, way, is_back, &step);
        if (!any_lane(ctx, goes_on)) {
            break;
        }
        carry_covariance(&a->model, cov, &step);
        const station_t *s = &a->stations[goes_on ? plane : 0];
        const bool looks = goes_on && s->is_tracking;
        const choice_t choice = choose(ctx, a, looks, w->event, plane, &l, cov);
        const uint32_t n_holes = missed / 2;
        missed += looks ? missed_at(a, s, &l, hollow) : 0;
        const uint32_t n_without = missed / 2;
        const float gain =
            choice.odds > SG_TINY
                ? sg_ln(choice.odds) + (float)n_holes * a->hole_score
                : -SG_FAR;
        const bool takes =
            gain > sg_max((float)n_without * a->hole_score, a->end_score);
        if (any_lane(ctx, takes) && takes) {
            take(a, w, &p, &l, cov, choice);
            p.score += gain;
            p.n_holes += n_holes;
            missed = 0;
            if (choice.chi2 <= a->chi2_max && p.score > 0) {
                confirm(w, &p, &l, cov, plane);
                w->room = a->rooms[choice.spot];
            }
        }
        goes_on &=
            takes || (n_without <= a->max_consecutive_holes &&
                      w->n_holes + p.n_holes + n_without <= a->max_holes);
        if (!any_lane(ctx, goes_on)) {
            break;
        }
        scatter(cov, &l, s->kick * w->softness * scattering_of(w));
    }
    const uint32_t n_holes = missed / 2 + p.n_holes + p.n_hits;
    return sg_max((float)n_holes * a->hole_score, a->end_score);
}

/* Fits the seed's hits, and leaves the walker at the last. */
SG_FN bool fit_seed(const search_t *a, const origin_t *origin, walker_t *w)
{
    const spot_t *first = &a->spots[origin->hits[0]];
    const spot_t *third = &a->spots[origin->hits[2]];
    const bool is_triplet = origin->hits[3] == SG_NONE && !a->seeds_on_strips;
    const float per_dz = is_triplet ? sg_div(1, third->z - first->z) : 0;
    line_t l = {{first->x, first->y, (third->x - first->x) * per_dz,
                 (third->y - first->y) * per_dz, 0},
                first->z};
    for (int left = is_triplet && !has_field(&a->model) ? 1 : 2; left > 0;
         left--) {
        information_t info = no_information(&l, 1 / a->qop_variance);
        w->softness = usual_softness(&a->model, slope2(&l));
        w->n_measured = 0;
        for (uint32_t i = 0; i < MAX_SEED && origin->hits[i] != SG_NONE; i++) {
            const plane_hit_t hit = hit_of(a, &a->spots[origin->hits[i]]);
            step_t step = no_step();
            if (i > 0) {
                scatter_information(&info, &l,
                                    a->stations[w->plane].kick * w->softness);
            }
            advance(&a->model, &l, hit.z, &step);
            carry_information(&a->model, &info, &step);
            add_hit(&info, &l, &hit);
            w->plane = hit.sensor->plane;
            w->n_measured += n_measured_by(hit.variance);
        }
        if (!solve(&info, &l)) {
            return false;
        }
        FOR_PARAMS (i, N_FREE_PAIRS) {
            w->cov[i] = info.weight[i];
        }
        w->ndf =
            sg_max((float)w->n_measured - (has_field(&a->model) ? 5 : 4), 0);
        w->excess = w->ndf > 0 ? info.chi2 : 0;
    }
    w->line = l;
    return true;
}

/* The log of the number of tracks expected within the covariance from which
 * the way back started, whose determinant has the root `volume`. */
SG_FN float origin_score(const search_t *a, const walker_t *w, float volume,
                         float end)
{
    const line_t *l = &w->line;
    const float kick =
        a->stations[w->plane].kick * w->softness * scattering_of(w);
    const float count = spots_in(a, cells_of(a, w->event, w->plane));
    const float density = sg_div(
        slope_density(a, l, (w->cov[AT(X, X)] + w->cov[AT(Y, Y)]) / 2,
                      (w->cov[AT(TX, TX)] + w->cov[AT(TY, TY)]) / 2 + kick,
                      sg_expf(end)),
        a->model.planes[w->plane].kind == SG_PLANE_STRIPS
            ? sg_div(a->stations[w->plane].area, count + 1)
            : w->room);
    const float of_qop =
        has_field(&a->model)
            ? 2.5f * tails(square(l->p[QOP]) / a->qop_variance, true)
            : 1;
    const float per_qop = N_FREE > QOP ? sg_inverse_root(a->qop_variance) : 1;
    return sg_ln(sg_max(
        square(2 * SG_PI_F) * volume * density * of_qop * per_qop, SG_TINY));
}

/* Lists the rows of its hits in `members`, unless that is NULL. A seed that
 * leads nowhere gives no hits. */
SG_FN found_t follow_seed(sg_ctx_t ctx, const search_t *a,
                          const origin_t *origin, uint32_t *members)
{
    found_t found = {{0, 0, 0, 0, 0}, 0, 0, 0, 0, 0};
    walker_t w;
    memset(&w, 0, sizeof w);
    w.event = origin->event;
    const bool is_fitted = fit_seed(a, origin, &w);
    int way = way_of(&a->model, &w.line);
    float end = 0, outer_end = 0, volume = 0;
    scatter(w.cov, &w.line,
            a->stations[w.plane].kick * w.softness * scattering_of(&w));
    for (uint32_t leg = 0; leg < 2; leg++) {
        if (leg) {
            /* Without a field q/p keeps its prior, which then cancels. */
            float inverse[N_PAIRS];
            FOR_PARAMS (i, N_FREE_PAIRS) {
                const bool stays = i == AT(QOP, QOP) && !has_field(&a->model);
                inverse[i] = w.cov[i] *= stays ? 1 : FORGET;
            }
            volume = invert(inverse);
            way = -way;
            outer_end = end;
            w.members = members;
            w.score = w.chi2 = 0;
            w.n_hits = w.n_holes = w.n_measured = 0;
        }
        end = sweep(ctx, a, is_fitted, &w, w.plane + (leg ? 0 : (uint32_t)way),
                    way, leg != 0);
    }
    if (w.n_hits >= a->min_hits &&
        w.n_measured > (has_field(&a->model) ? 5u : 4u)) {
        FOR_PARAMS (k, N_FREE) {
            found.p[k] = w.line.p[k];
        }
        found.score = w.score + outer_end + origin_score(a, &w, volume, end);
        found.z = w.line.z;
        found.chi2 = w.chi2;
        found.n_hits = (uint16_t)w.n_hits;
        found.n_holes = (uint16_t)w.n_holes;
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
