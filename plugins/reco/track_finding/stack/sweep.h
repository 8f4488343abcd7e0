/* Follows a seed with a Kalman filter: on to its last hit, and from there back
 * through all planes, choosing every hit anew. */
#ifndef TRACK_FINDING_STACK_SWEEP_H
#define TRACK_FINDING_STACK_SWEEP_H

#include "windows.h"

#define EDGE 1.0f /* mm beyond a plane's box in which hits are looked for */
#define FORGET                                                                 \
    100.0f         /* widens the covariance from which the way back starts     \
                    */
#define TRUST 4.0f /* the assumed scattering counts as so many residuals */

/* Times chi2_max, for a hit that the next one bears out. */
#define WIDEST 4.0f
#define USUAL_CHI2 12.0f

typedef struct {
    line_t line; /* at the latest sure hit, as is */
    float cov[N_PAIRS];
    float softness;    /* as assumed */
    float excess, ndf; /* sums that tell how much more it scatters */
    float score, chi2, room;
    uint32_t event, plane, n_hits, n_holes, n_measured;
    uint32_t *members; /* or NULL */
} walker_t;

SG_FN float scattering_of(const walker_t *w)
{
    return sg_clamp(sg_div(TRUST + w->excess, TRUST + w->ndf), 0.3f, 100);
}

SG_FN void carry_covariance(const model_t *m, float cov[N_PAIRS],
                            const step_t *step)
{
    shear(cov, X, TX, step->dz);
    shear(cov, Y, TY, step->dz);
    if (has_field(m)) {
        FOR_PARAMS (k, QOP) {
            shear(cov, k, QOP, step->bend[k]);
        }
    }
}

SG_FN void scatter(float cov[N_PAIRS], const line_t *l, float kick)
{
    float q[3];
    spread_of(l, kick, q);
    cov[AT(TX, TX)] += q[0];
    cov[AT(TX, TY)] += q[1];
    cov[AT(TY, TY)] += q[2];
}

SG_FN bool is_within(const extent_t *box, const line_t *l, float margin)
{
    return l->p[X] > box->low[0] - margin && l->p[X] < box->high[0] + margin &&
           l->p[Y] > box->low[1] - margin && l->p[Y] < box->high[1] + margin;
}

typedef struct {
    uint32_t spot, row;
    float odds, chi2;
} choice_t;

/* The density of the hit's residuals, and their chi2. */
SG_FN float judge(const line_t *l, const float cov[N_PAIRS],
                  const plane_hit_t *hit, float *chi2)
{
    float h[2][2], r[2], s[2];
    FOR_PARAMS (axis, 2) {
        r[axis] = residual_of(l, hit, axis, h[axis]);
        s[axis] = between(cov, h[axis], h[axis]) + hit->variance[axis];
    }
    if (hit->variance[0] == 0 || hit->variance[1] == 0) {
        const bool is_first = hit->variance[0] > 0;
        const float per = sg_inverse_root(is_first ? s[0] : s[1]);
        *chi2 = square((is_first ? r[0] : r[1]) * per);
        return tails(*chi2, true) * per;
    }
    const float both = between(cov, h[0], h[1]);
    const float per = sg_inverse_root(s[0] * s[1] - both * both);
    *chi2 = (r[0] * r[0] * s[1] - 2 * r[0] * r[1] * both + r[1] * r[1] * s[0]) *
            per * per;
    return tails(*chi2, false) * per;
}

/* The plane's likeliest free hit, with the odds that it is the track's. */
SG_FN choice_t choose(const search_t *a, uint32_t event, uint32_t plane,
                      const line_t *l, const float cov[N_PAIRS])
{
    const uint32_t *cells = cells_of(a, event, plane);
    choice_t best = {SG_NONE, SG_NONE, 0, 0};
    if (cells[0] == cells[a->n_bins]) {
        return best;
    }
    const sg_plane_t *about = &a->model.planes[plane];
    const bool is_strips = about->kind == SG_PLANE_STRIPS;
    const float x = l->p[X], y = l->p[Y], most = WIDEST * a->chi2_max;
    const float pitch = sg_max(about->pitch[0], about->pitch[1]);
    const float reach = sg_root(
        most * (sg_max(cov[AT(X, X)], cov[AT(Y, Y)]) + pitch * pitch / 12));
    range_t range = range_around(
        a, cells, key_of(a, x, y),
        is_strips ? TURN
                  : key_reach(a, x, y, reach + DEEPEST * sg_root(slope2(l))));
    for (uint32_t i; (i = next_in(a, &range)) != SG_NONE;) {
        const spot_t *spot = &a->spots[i];
        const float dz = spot->z - l->z;
        if (!is_strips && square(spot->x - x - dz * l->p[TX]) +
                                  square(spot->y - y - dz * l->p[TY]) >
                              reach * reach) {
            continue;
        }
        const plane_hit_t hit = hit_of(a, spot);
        float chi2;
        const float odds = judge(l, cov, &hit, &chi2);
        if (chi2 <= most &&
            (odds > best.odds || (odds == best.odds && spot->row < best.row))) {
            const choice_t better = {i, spot->row, odds, chi2};
            best = better;
        }
    }
    best.odds *= best.spot == SG_NONE ? 0 : a->rooms[best.spot];
    return best;
}

SG_FN void update(line_t *l, float cov[N_PAIRS], const plane_hit_t *hit)
{
    FOR_PARAMS (axis, 2) {
        float h[2], g[N_PARAMS];
        const float r = residual_of(l, hit, axis, h);
        project(cov, X, h, g);
        const float per =
            hit->variance[axis] > 0
                ? sg_div(1, h[0] * g[X] + h[1] * g[Y] + hit->variance[axis])
                : 0;
        FOR_PARAMS (k, N_FREE) {
            l->p[k] += g[k] * per * r;
        }
        subtract_outer(cov, g, per);
    }
}

/* What a sweep has added since its last sure hit. */
typedef struct {
    float score, chi2;
    uint32_t n_hits, n_holes, n_measured;
} pending_t;

/* A hit far off means a hard scatter, which loosens the track. */
SG_FN void take(const search_t *a, walker_t *w, pending_t *p, line_t *l,
                float cov[N_PAIRS], choice_t choice)
{
    const plane_hit_t hit = hit_of(a, &a->spots[choice.spot]);
    const uint32_t n = n_measured_by(hit.variance);
    const float looser = sg_max(choice.chi2 / USUAL_CHI2, 1);
    FOR_PARAMS (i, AT(QOP, X)) {
        cov[i] *= looser;
    }
    update(l, cov, &hit);
    /* The first hits of the way back only repeat the way out. */
    if (w->n_measured + p->n_measured >= 4) {
        w->excess += scattering_of(w) * sg_min(choice.chi2, USUAL_CHI2);
        w->ndf += (float)n;
    }
    if (w->members) {
        w->members[w->n_hits + p->n_hits] = choice.row;
    }
    p->chi2 += choice.chi2;
    p->n_measured += n;
    p->n_hits++;
}

SG_FN void confirm(walker_t *w, pending_t *p, const line_t *l,
                   const float cov[N_PAIRS], uint32_t plane)
{
    const pending_t none = {0, 0, 0, 0, 0};
    w->line = *l;
    FOR_PARAMS (i, N_FREE_PAIRS) {
        w->cov[i] = cov[i];
    }
    w->plane = plane;
    w->score += p->score;
    w->chi2 += p->chi2;
    w->n_hits += p->n_hits;
    w->n_holes += p->n_holes;
    w->n_measured += p->n_measured;
    *p = none;
}

/* Whether the line has left the stack, or passed the beam on its way in. */
SG_FN bool is_past(const search_t *a, const line_t *l, int way, bool is_back)
{
    return a->model.has_collisions &&
           (is_back ? way_of(&a->model, l) == way
                    : radius2(a, l->p[X], l->p[Y]) > a->r2_max);
}

/* Moves on to the next plane that the line meets; false if there is none. */
SG_FN bool meet_plane(const search_t *a, line_t *l, float cov[N_PAIRS],
                      uint32_t *plane, int way, bool is_back)
{
    step_t step = no_step();
    for (; *plane < a->model.n_planes; *plane += (uint32_t)way) {
        const station_t *s = &a->stations[*plane];
        advance(&a->model, l, s->z, &step);
        if (s->is_tilted) {
            advance(&a->model, l, z_on(l, &a->model.planes[*plane].frame),
                    &step);
        }
        if (is_past(a, l, way, is_back)) {
            return false;
        }
        if (is_within(&s->box, l, EDGE)) {
            carry_covariance(&a->model, cov, &step);
            return true;
        }
    }
    return false;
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
SG_FN float sweep(const search_t *a, walker_t *w, uint32_t plane, int way,
                  bool is_back)
{
    /* The beam's hole need not be round. */
    const float hollow = a->model.has_collisions
                             ? 2 * sg_bits_float(~a->events[w->event].nearness)
                             : 0;
    line_t l = w->line;
    float cov[N_PAIRS];
    FOR_PARAMS (i, N_FREE_PAIRS) {
        cov[i] = w->cov[i];
    }
    pending_t p = {0, 0, 0, 0, 0};
    uint32_t missed = 0;
    for (; w->n_hits + p.n_hits < a->max_hits &&
           meet_plane(a, &l, cov, &plane, way, is_back);
         plane += (uint32_t)way) {
        const station_t *s = &a->stations[plane];
        if (s->is_tracking) {
            const choice_t choice = choose(a, w->event, plane, &l, cov);
            const uint32_t n_holes = missed / 2;
            missed += missed_at(a, s, &l, hollow);
            const uint32_t n_without = missed / 2;
            const float gain =
                choice.odds > SG_TINY
                    ? sg_ln(choice.odds) + (float)n_holes * a->hole_score
                    : -SG_FAR;
            if (gain > sg_max((float)n_without * a->hole_score, a->end_score)) {
                take(a, w, &p, &l, cov, choice);
                p.score += gain;
                p.n_holes += n_holes;
                missed = 0;
                if (choice.chi2 <= a->chi2_max && p.score > 0) {
                    confirm(w, &p, &l, cov, plane);
                    w->room = a->rooms[choice.spot];
                }
            } else if (n_without > a->max_consecutive_holes ||
                       w->n_holes + p.n_holes + n_without > a->max_holes) {
                break;
            }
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
SG_FN found_t follow_seed(const search_t *a, const origin_t *origin,
                          uint32_t *members)
{
    found_t found = {{0, 0, 0, 0, 0}, 0, 0, 0, 0, 0};
    walker_t w;
    w.event = origin->event;
    w.members = NULL;
    w.score = w.chi2 = w.room = 0;
    w.plane = w.n_hits = w.n_holes = 0;
    if (!fit_seed(a, origin, &w)) {
        return found;
    }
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
        end = sweep(a, &w, w.plane + (leg ? 0 : (uint32_t)way), way, leg != 0);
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

/* Follows a seed, and bids its score on its hits. */
SG_FN void FOR_FIELD(follow)(sg_ctx_t ctx, const search_t *a, uint32_t index)
{
    (void)ctx;
    uint32_t *members = a->members + (uint64_t)index * a->max_hits;
    found_t found = follow_seed(a, &a->origins[index], members);
    found.n_hits = found.score >= a->pass.min_score ? found.n_hits : 0;
    a->candidates[index] = found;
    const uint64_t bid = bid_of(a, index);
    for (uint32_t i = 0; i < found.n_hits; i++) {
        sg_atomic_max64(&a->bids[members[i]], bid);
    }
}

#endif
