/* Takes a track through the layers: over some given hits, and then over the
 * best that it finds. */
#ifndef FINDING_WALK_H
#define FINDING_WALK_H

#include "shapes.h"
#include "window.h"

/* A looper ends after this many layers without a hit, a turn counting as three.
 */
#define MAX_IDLE 8
#define RECENT 8u     /* hits that a new one may come before */
#define TURN_LAYERS 4 /* a track turns back after this many with hits */
#define GIVE_UP 8.0f  /* a track ends this far below its best score */
/* A track whose chi2 runs high is taken to scatter more, as a heavy particle
 * does, or any in material that is not described. */
#define MAX_ROUGHNESS 6.0f
#define ROUGHNESS_PRIOR 6.0f /* degrees of freedom that speak for 1 */
/* A sure track that misses a layer looks again, as if it had had a kink. A
 * looper is too vague for that. */
#define KINK_SCORE 10.0f
#define KINK_SCALE 16.0f /* of its covariance */
#define KINK_ODDS 0.02f
/* A further pixel on a layer would be there without the track too, if the first
 * is another track's. So its odds count for less, and have a limit. */
#define OVERLAP_SHARE 0.2f
#define OVERLAP_MOST 50.0f
#define OVERLAP_LEAST 2.0f

typedef struct {
    const uint32_t *given; /* the first of the hits to pass */
    int32_t stride;
    uint32_t n_given;
    uint32_t event;
    uint32_t banned; /* a hit, or SG_NONE */
    bool is_outgoing, starts_on_hit;
    float crowd;
    float score, least_score; /* at the start, and to go on with */
} errand_t;

/* A hit that was chosen narrowly. */
typedef struct {
    uint32_t hit;
    float ratio; /* of the next best option's odds to its own */
} fork_t;

typedef struct {
    uint32_t hits[MAX_MEASUREMENTS];
    uint8_t gains[MAX_MEASUREMENTS];
    float paths[RECENT];        /* to the latest hits, as a ring */
    fork_t forks[MAX_BRANCHES]; /* the narrowest first */
    uint32_t n_forks, n_crowded;
    stage_t best; /* where its score is highest */
    stage_t turn; /* outgoing: where to turn back. Else: at its latest hit */
    /* The last hit before it left the layers or, going back, met the beam line;
     * but with the score that it had there. */
    stage_t whole;
} trail_t;

enum { TRAVELLING, VISITING, DONE };

typedef struct {
    filter_t filter;
    route_t route;
    uint32_t state;
    float score, chi2;
    uint32_t n_hits, n_layers, n_holes, holes_in_a_row, n_given, n_idle;
    bool has_turned; /* after that it makes no branches and no holes */

    stop_t stop;         /* the rest is of this layer */
    uint32_t first_here; /* the first of its hits */
    float chance;        /* of one */
    fork_t fork;
    float kink_odds; /* 1, or KINK_ODDS on a second look */
    bool has_more;   /* hits that are worth a search */
} walker_t;

SG_FN stage_t stage_of(const walker_t *w)
{
    stage_t stage;
    stage.helix = w->filter.h;
    EACH (i, 0, N_PARAMS) {
        stage.variances[i] = w->filter.c[i][i];
    }
    stage.score = w->score;
    stage.chi2 = w->chi2;
    stage.n_hits = w->n_hits;
    stage.n_holes = w->n_holes;
    return stage;
}

SG_FN float odds_of(const finding_t *a, const grid_t *grid, uint32_t index,
                    const meeting_t *m, match_t matched)
{
    return sg_fast_divf(a->cuts.efficiency * matched.density,
                        a->hazes[index].density) *
           shape_odds(grid, &a->hits[index], m->direction);
}

SG_FN uint32_t next_given(const errand_t *e, const walker_t *w)
{
    return w->n_given < e->n_given ? e->given[(int32_t)w->n_given * e->stride]
                                   : SG_NONE;
}

SG_FN void arrive(walker_t *w, stop_t stop)
{
    w->state = VISITING;
    w->stop = stop;
    w->first_here = w->n_hits;
    w->chance = w->fork.ratio = 0;
    w->kink_odds = 1;
    w->has_more = true;
}

/* For a track that has no more layers ahead, or has just turned round. */
SG_FN void note_end(const finding_t *a, const errand_t *e, trail_t *trail,
                    const walker_t *w, uint32_t kind)
{
    const filter_t *f = &w->filter;
    if (e->is_outgoing) {
        if (kind == AT_END ||
            sg_dot_xy(f->h.at, f->h.at) > square(a->layers.size.r_max)) {
            trail->whole = stage_of(w);
        }
    } else if (kind == AT_TURN && w->route.outwards) {
        const float score =
            w->score + origin_score(a, e->event, &f->h, f->bend,
                                    f->c[LEFT][LEFT], f->c[HEIGHT][HEIGHT],
                                    e->crowd, true);
        if (score > trail->whole.score) {
            trail->whole = trail->turn;
            trail->whole.score = score;
        }
    }
}

SG_FN bool loops(const finding_t *a, const filter_t *f)
{
    return sg_absf(omega_of(f)) * a->layers.size.r_max > 2;
}

/* Whether a track has as good as stopped, or could be anywhere. */
SG_FN bool is_lost(const finding_t *a, const filter_t *f)
{
    return !(sg_absf(f->h.kappa) < 4 * a->cuts.max_kappa &&
             f->c[LEFT][LEFT] < square(0.25f * a->layers.size.r_max));
}

/* Goes to the next stop, which may be a layer to visit. */
SG_FN void travel(const finding_t *a, const errand_t *e, trail_t *trail,
                  walker_t *w)
{
    const uint32_t given = next_given(e, w);
    filter_t *f = &w->filter;
    stop_t stop = next_stop(a, f, &w->route,
                            given == SG_NONE ? SG_NONE : a->hits[given].layer);
    advance(a, f, stop.kind == AT_END ? 0 : stop.s);
    if (stop.kind != AT_LAYER) {
        if (given == SG_NONE) {
            note_end(a, e, trail, w, stop.kind);
        }
        /* Going back, a looper may have been here a turn earlier. */
        w->has_turned = true;
        w->n_idle += 3;
        w->state = stop.kind == AT_END || !(e->is_outgoing || loops(a, f))
                       ? DONE
                       : w->state;
        stop.layer = grazed(a, f, &w->route);
        stop.along = f->h.at.z;
    }
    if (w->n_idle > MAX_IDLE || w->state == DONE ||
        (given == SG_NONE && is_lost(a, f))) {
        w->state = DONE;
    } else if (stop.layer != SG_NONE &&
               a->layers.layers[stop.layer].n_sensors) {
        arrive(w, stop);
    } else if (stop.layer != SG_NONE) {
        pass_through(a, f, &stop);
    }
}

/* The next given hit, if it is on a layer that the route has reached, this time
 * round; else SG_NONE. */
SG_FN uint32_t due_hit(const finding_t *a, const errand_t *e, const walker_t *w)
{
    const uint32_t index = next_given(e, w);
    if (index == SG_NONE) {
        return SG_NONE;
    }
    const hit_t *hit = &a->hits[index];
    const grid_t *grid = grid_of(a, e->event, hit->layer);
    const float near =
        10 * grid->depth + 2 * sg_bits_float(grid->reach_across) + 5;
    const bool is_due =
        (w->n_hits == w->first_here && hit->layer == w->stop.layer) ||
        (has_passed(a, &w->route, hit->layer) &&
         (is_disc(a, hit->layer) ||
          distance_xy(w->filter.h.at, hit->at) < near));
    return is_due ? index : SG_NONE;
}

SG_FN void look(const finding_t *a, const errand_t *e, trail_t *trail,
                walker_t *w, near_t *near)
{
    const grid_t *grid = grid_of(a, e->event, w->stop.layer);
    const bool on_disc = is_disc(a, w->stop.layer),
               is_first = w->n_hits == w->first_here;
    const window_t window = window_on(a, &w->filter, grid, on_disc);
    if (is_first && !window.is_grazing) {
        w->chance = hit_chance(a, e->event, &w->stop, window.phi);
    }
    /* Among its given hits, a track may be too vague to choose others. */
    if (!is_first || w->n_given == e->n_given ||
        (!e->is_outgoing && w->n_hits >= 3)) {
        find_near(a, grid, on_disc, &window,
                  is_first ? SG_NONE : trail->hits[w->n_hits - 1], near);
        trail->n_crowded += near->is_cut;
    }
}

/* A sensor gives a track one hit each time round. */
SG_FN bool may_take(const finding_t *a, const errand_t *e, const trail_t *trail,
                    const walker_t *w, uint32_t index)
{
    /* Until it turns, a track comes to a layer once. */
    const uint32_t first = w->has_turned ? 0
                           : w->n_hits == w->first_here
                               ? w->n_hits
                               : sg_max_u32(w->first_here, RECENT) - RECENT;
    bool may = index != e->banned;
    SG_ROLLED
    for (uint32_t i = first; i < w->n_hits; i++) {
        may &= i < w->first_here
                   ? trail->hits[i] != index
                   : a->hits[trail->hits[i]].sensor != a->hits[index].sensor;
    }
    SG_ROLLED
    for (uint32_t i = w->n_given; i < e->n_given; i++) {
        may &= e->given[(int32_t)i * e->stride] != index;
    }
    return may;
}

/* The best of the near hits, or SG_NONE if going on without is better. */
SG_FN uint32_t choose(const finding_t *a, const errand_t *e,
                      const trail_t *trail, walker_t *w, const near_t *near)
{
    const grid_t *grid = grid_of(a, e->event, w->stop.layer);
    const bool is_first = w->n_hits == w->first_here;
    uint32_t best = SG_NONE, n_good = 0;
    float best_odds = is_first ? sg_fast_divf(1 - w->chance, w->kink_odds)
                               : OVERLAP_LEAST,
          rival = 0;
    for (uint32_t i = 0; i < sg_min_u32(near->count, MAX_NEAR); i++) {
        const uint32_t index = near->hits[i];
        const meeting_t m = meet(&w->filter, &a->hits[index]);
        const match_t matched = match(&w->filter, &a->hits[index], &m);
        const float odds = odds_of(a, grid, index, &m, matched);
        if (matched.chi2 < a->cuts.chi2_max &&
            may_take(a, e, trail, w, index)) {
            n_good++;
            rival = sg_maxf(rival, sg_minf(odds, best_odds));
            best = odds > best_odds ? index : best;
            best_odds = sg_maxf(odds, best_odds);
        }
    }
    w->has_more = n_good > 1;
    if (best != SG_NONE) {
        w->fork.hit = best;
        w->fork.ratio = is_first ? sg_fast_divf(rival, best_odds) : 0;
    }
    return best;
}

/* Moves the track onto a hit and adds that to the trail, in the order of the
 * path. */
SG_FN bool take(const finding_t *a, const errand_t *e, trail_t *trail,
                walker_t *w, uint32_t index)
{
    filter_t *f = &w->filter;
    const hit_t *hit = &a->hits[index];
    advance(a, f, path_to_hit(f, hit));
    const meeting_t m = meet(f, hit);
    const match_t matched = match(f, hit, &m);
    const float odds =
        odds_of(a, grid_of(a, e->event, hit->layer), index, &m, matched);
    if (!(matched.chi2 < a->cuts.chi2_max && odds > 0)) {
        return false;
    }
    const float gain =
        w->n_hits > w->first_here && !(hit->flags & IS_STRIP)
            ? sg_ln(1 + sg_minf(odds * OVERLAP_SHARE, OVERLAP_MOST))
            : sg_ln(odds + SG_TINY);
    update(f, hit, &m);
    cross_matter(a, f, hit->matter, m.facing);
    w->score += gain;
    w->chi2 += matched.chi2;
    uint32_t i = w->n_hits++;
    for (; i > 0 && i + RECENT > w->n_hits &&
           trail->paths[(i - 1) % RECENT] > f->path;
         i--) {
        trail->hits[i] = trail->hits[i - 1];
        trail->gains[i] = trail->gains[i - 1];
        trail->paths[i % RECENT] = trail->paths[(i - 1) % RECENT];
    }
    trail->hits[i] = index;
    trail->gains[i] = (uint8_t)sg_bin_of(gain + 0.5f, 256);
    trail->paths[i % RECENT] = f->path;
    const float freedom = sg_maxf(2 * (float)w->n_hits - 5, 0);
    f->roughness = sg_clamp(sg_fast_divf(ROUGHNESS_PRIOR + w->chi2,
                                         ROUGHNESS_PRIOR + freedom),
                            1, MAX_ROUGHNESS) *
                   a->pass.scatter;
    return true;
}

SG_FN void note_fork(const finding_t *a, trail_t *trail, fork_t fork)
{
    if (fork.ratio < a->cuts.least_fork) {
        return;
    }
    uint32_t i = sg_min_u32(trail->n_forks++, MAX_BRANCHES - 1);
    for (; i > 0 && trail->forks[i - 1].ratio < fork.ratio; i--) {
        trail->forks[i] = trail->forks[i - 1];
    }
    trail->forks[i] = fork;
}

/* Keeps the stages at which the track may end or turn back. */
SG_FN void note_stage(const errand_t *e, trail_t *trail, const walker_t *w)
{
    const bool is_first = trail->best.n_hits == 0;
    /* Beyond the beam line lie other tracks from the same collision, so only a
     * whole turn more counts there. */
    const bool is_best = w->score > trail->best.score &&
                         (e->is_outgoing || trail->whole.n_hits == 0);
    if (is_best) {
        trail->best = stage_of(w);
    }
    if (!e->is_outgoing || is_first ||
        (is_best && w->n_layers <= TURN_LAYERS && !w->has_turned)) {
        trail->turn = stage_of(w);
    }
}

SG_FN void scale_covariance(filter_t *f, float factor)
{
    EACH (i, 0, N_PARAMS) {
        EACH (k, i, N_PARAMS) {
            f->c[i][k] *= factor;
        }
    }
}

SG_FN void leave(const finding_t *a, const errand_t *e, trail_t *trail,
                 walker_t *w)
{
    const bool is_free = w->n_given == e->n_given,
               is_missed = w->n_hits == w->first_here;
    if (is_missed && is_free && w->kink_odds == 1 && w->chance > 0.4f &&
        w->score > KINK_SCORE && !loops(a, &w->filter)) {
        w->kink_odds = KINK_ODDS;
        scale_covariance(&w->filter, KINK_SCALE);
        return;
    }
    if (w->kink_odds < 1) {
        scale_covariance(&w->filter, is_missed ? 1 / KINK_SCALE : 1);
        w->score += is_missed ? 0 : sg_ln(KINK_ODDS);
    }
    if (!is_missed) {
        w->n_layers++;
        w->holes_in_a_row = w->n_idle = 0;
        if (!w->has_turned) {
            note_fork(a, trail, w->fork);
        }
        if (is_free) {
            note_stage(e, trail, w);
        }
    } else {
        const bool is_hole =
            w->n_hits && w->chance > 0.95f * a->cuts.efficiency;
        pass_through(a, &w->filter, &w->stop);
        w->score += w->n_hits ? sg_ln(1 - w->chance) : 0;
        w->n_holes += is_hole && !w->has_turned;
        w->holes_in_a_row += is_hole;
        w->n_idle += w->has_turned;
    }
    const bool ends = w->n_holes > a->cuts.max_holes ||
                      w->holes_in_a_row > a->cuts.max_consecutive_holes ||
                      w->n_hits >= a->cuts.max_measurements ||
                      (is_free && w->score < trail->best.score - GIVE_UP) ||
                      (is_free && w->n_hits > 2 && w->score < e->least_score);
    w->state = ends ? DONE : TRAVELLING;
}

SG_FN void set_out(const finding_t *a, const errand_t *e, trail_t *trail,
                   walker_t *w)
{
    const stop_t first = {AT_LAYER,
                          e->starts_on_hit ? a->hits[*e->given].layer : SG_NONE,
                          0, 0, false};
    w->route = route_from(a, &w->filter.h, first.layer, e->is_outgoing);
    w->score = e->score;
    w->chi2 = 0;
    w->has_turned = false;
    w->n_hits = w->n_layers = w->n_holes = w->holes_in_a_row = w->n_given =
        w->n_idle = 0;
    arrive(w, first);
    w->state = e->starts_on_hit ? VISITING : TRAVELLING;
    trail->n_forks = trail->n_crowded = trail->best.n_hits =
        trail->whole.n_hits = 0;
    trail->best.score = trail->whole.score = -SG_FAR;
}

/* Every lane of a warp calls this, and they go through its phases together,
 * wherever their tracks are. It leaves `best` with no hits if the given ones
 * make no track. */
SG_FN void walk(sg_ctx_t ctx, const finding_t *a, const errand_t *e,
                trail_t *trail, walker_t *w)
{
    while (sg_warp_ballot(ctx, w->state != DONE)) {
        const bool is_all_done_here =
            !sg_warp_ballot(ctx, w->state == VISITING);
        while (is_all_done_here && w->state == TRAVELLING) {
            travel(a, e, trail, w);
        }
        sg_warp_barrier(ctx);
        const uint32_t given =
            w->state == VISITING ? due_hit(a, e, w) : SG_NONE;
        near_t near;
        near.count = 0;
        if (w->state == VISITING && given == SG_NONE) {
            look(a, e, trail, w, &near);
        }
        sg_warp_barrier(ctx);
        const uint32_t hit = near.count ? choose(a, e, trail, w, &near) : given;
        sg_warp_barrier(ctx);
        const bool is_taken = hit != SG_NONE && take(a, e, trail, w, hit);
        sg_warp_barrier(ctx);
        if (given != SG_NONE) {
            w->n_given++;
            w->state = is_taken ? VISITING : DONE;
            /* Going back, only the seed's layers may have more to give. */
            w->has_more = e->is_outgoing || w->n_given + 2 > e->n_given;
        }
        if (w->state == VISITING &&
            !(is_taken && w->n_hits < a->cuts.max_measurements &&
              (w->has_more || due_hit(a, e, w) != SG_NONE))) {
            leave(a, e, trail, w);
        }
    }
}

#endif
