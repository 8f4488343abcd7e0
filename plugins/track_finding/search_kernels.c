/* The combinatorial Kalman filter. One lane takes one seed through the whole
 * detector, depth first: it follows the best option on each sensor and keeps
 * the close runners-up on a small stack. Its best branch is the result. */
#define SG_CPU_VECTORS
#include "branch.h"

#define STACK_DEPTH 4
/* A track turns back on this hit, or else on its last. Beyond it, the way out
 * was as well informed as the way in would be. */
#define TURNING_HIT 6u
/* On the way in, the variances start this much wider. */
#define INFLATION 10.0f
/* A branch ends this far below min_score, or at this share of min_pt. */
#define HOPELESS 12.0f
#define PT_SLACK 0.7f
/* A track this far above min_score takes its hits. A seed that runs into this
 * many taken hits has found that track again. */
#define SURE 8.0f
#define REPEATED 3u

/* A branch on a sensor, and the option that it has yet to take. */
typedef struct {
    branch_t branch;
    option_t option;
} fork_t;

/* A branch on the hit where the next step takes over. */
typedef struct {
    sg_vec_t r, d;
    vector_t variances;
    float score, chi2;
    uint32_t n_holes;
} turn_t;

/* A branch's hits, each with the score on taking it. */
typedef struct {
    turn_t turn;
    uint32_t hits[MAX_MEASUREMENTS];
    float scores[MAX_MEASUREMENTS];
} trail_t;

/* What is indexed at run time, and so cannot be in registers. */
typedef struct {
    fork_t forks[STACK_DEPTH];
    trail_t trail, best_trail;
} memory_t;

typedef struct {
    uint32_t seed;
    bool inwards;
    record_t best;
    float best_end;    /* the share of its score that is for ending there */
    uint32_t n_common; /* hits that open both trails */
    uint32_t n_forks, n_branches;
    uint32_t first_outer, n_outer; /* hits in the pool beyond the turn */
    float qop, var_qop;            /* on the best branch's last hit */
} search_t;

SG_FN turn_t turn_of(const branch_t *b)
{
    turn_t turn = {b->track.r, b->track.d, filled_vector(0),
                   b->score,   b->chi2,    b->n_holes};
    EACH (i, 0, N_PARAMS) {
        turn.variances.at[i] = b->covariance.at[i][i];
    }
    return turn;
}

/* Makes the branch, ended on its latest hit, the result if it is the best. */
SG_FN void offer(const finding_t *a, search_t *s, memory_t *m,
                 const branch_t *b)
{
    float score = b->score + a->cuts.end_score;
    if (s->inwards || b->n_hits <= TURNING_HIT) {
        m->trail.turn = turn_of(b);
    }
    if (s->inwards) {
        score += origin_score(a, s->best.event, &b->track,
                              b->covariance.at[SIDEWAYS][SIDEWAYS]);
    }
    if (!(score > s->best.score)) {
        return;
    }
    s->best.score = score;
    s->best_end = a->cuts.end_score;
    s->best.chi2 = b->chi2;
    s->best.n_hits = b->n_hits;
    s->best.n_holes = b->n_holes;
    s->qop = b->track.qop;
    s->var_qop = b->covariance.at[QOP][QOP];
    m->best_trail.turn = m->trail.turn;
    for (; s->n_common < b->n_hits; s->n_common++) {
        m->best_trail.hits[s->n_common] = m->trail.hits[s->n_common];
        m->best_trail.scores[s->n_common] = m->trail.scores[s->n_common];
    }
}

/* A track that runs out of sensors need not have ended in material. */
SG_FN void close_branch(search_t *s, const branch_t *b)
{
    if (s->n_common == b->n_hits && s->best.n_hits == b->n_hits &&
        b->gap_score > s->best_end) {
        s->best.score += b->gap_score - s->best_end;
        s->best_end = b->gap_score;
    }
}

/* Whether the best branch came to the same hit with a higher score. */
SG_FN bool is_overtaken(const search_t *s, const memory_t *m, const branch_t *b,
                        uint32_t hit)
{
    for (uint32_t i = s->n_common; i < s->best.n_hits; i++) {
        if (m->best_trail.hits[i] == hit) {
            return m->best_trail.scores[i] >= b->score;
        }
    }
    return false;
}

SG_FN void fork_branch(const finding_t *a, search_t *s, memory_t *m,
                       const branch_t *b, option_t option)
{
    if (s->n_forks < STACK_DEPTH &&
        s->n_branches < a->cuts.max_branches_per_seed) {
        m->forks[s->n_forks].branch = *b;
        m->forks[s->n_forks++].option = option;
        s->n_branches++;
    }
}

/* The best option on a sensor. Those within branch_margin of it become forks.
 */
SG_FN option_t choose(const finding_t *a, search_t *s, memory_t *m,
                      const branch_t *b, const sg_surface_t *surface,
                      option_t miss)
{
    const span_t span = hits_on(a, s->best.event, b->surface);
    const sg_local_t local = sg_local(surface, b->track.r, b->track.d);
    option_t best = miss, other = {SG_NONE, -1, 0};
    uint32_t n_left = 2, n_options = 1;
    for (uint32_t rank = 0;
         n_left > 1 && rank < a->cuts.max_branches_per_surface; rank++) {
        other = next_hit(a, b, span, surface, local, other, &n_left);
        const bool leads = rank == 0 && other.score > miss.score;
        const option_t loser = leads ? miss : other;
        best = leads ? other : best;
        /* Near an edge, the next sensor may have a hit that fits better. */
        const bool is_doubtful = leads && miss.score > a->cuts.hole_score &&
                                 other.chi2 > 2 * a->cuts.branch_margin;
        if ((is_doubtful || loser.score > best.score - a->cuts.branch_margin) &&
            n_options < a->cuts.max_branches_per_surface) {
            fork_branch(a, s, m, b, loser);
            n_options++;
        }
    }
    return best;
}

/* Takes an option at a stop, and then the material. False if the branch ends.
 */
SG_FN bool go_on(const finding_t *a, search_t *s, memory_t *m, branch_t *b,
                 option_t option, const sg_surface_t *surface,
                 sg_frame_t *frame)
{
    const cuts_t *cuts = &a->cuts;
    const bool has_hit = option.hit != SG_NONE;
    if (has_hit) {
        take_hit(a, b, option, surface, frame);
        m->trail.hits[b->n_hits - 1] = option.hit;
        m->trail.scores[b->n_hits - 1] = b->score;
        if (!s->inwards && (b->n_taken += a->taken[option.hit]) >= REPEATED) {
            s->best.score = -SG_FAR;
            s->n_forks = 0;
            b->gap_score = -SG_FAR;
            return false;
        }
        if (is_overtaken(s, m, b, option.hit) ||
            (s->n_outer > 0 && option.hit == a->pool[s->first_outer])) {
            return false;
        }
    } else {
        b->score += option.score;
        b->gap_score += option.score;
        b->n_missed += option.score == cuts->hole_score;
        if (b->n_missed > cuts->max_consecutive_holes ||
            b->n_holes + b->n_missed > cuts->max_holes) {
            b->gap_score = -SG_FAR;
            return false;
        }
    }
    /* Without a hit, `chi2` tells how far beside the surface the track is. */
    if (!has_hit && option.chi2 > 0) {
        return true;
    }

    const float kept =
        cross_material(&a->world, surface, frame, cuts->scattering_scale,
                       &b->track, &b->covariance);
    doubt_navigator(&b->navigator);
    if (has_hit) {
        offer(a, s, m, b);
    }
    if (!is_stiff(&b->track, PT_SLACK * cuts->min_pt) ||
        !(s->inwards || b->score > cuts->min_score - HOPELESS)) {
        b->gap_score = -SG_FAR;
        return false;
    }
    return kept != 0 && b->n_hits + s->n_outer < cuts->max_measurements;
}

/* Runs a branch from an option on its surface to its end. */
SG_FN void run_branch(const finding_t *a, search_t *s, memory_t *m, branch_t *b,
                      option_t option)
{
    sg_surface_t surface = *surface_of(a, b->surface);
    sg_frame_t frame = frame_on(&surface, &b->track);
    while (go_on(a, s, m, b, option, &surface, &frame)) {
        sg_jacobian_t jacobian;
        sg_jacobian_reset(&jacobian, &frame);
        if (!next_stop(a, b, &jacobian)) {
            break;
        }
        surface = *surface_of(a, b->surface);
        settle(&a->world, &surface, &b->track);
        frame = frame_on(&surface, &b->track);
        const matrix_t leg = end_leg(&a->world, &jacobian, &b->track, &frame);
        b->covariance = sandwich(&leg, &b->covariance);
        option.hit = SG_NONE;
        option.chi2 = option.score = 0;
        if (surface.flags & SG_IS_SENSITIVE) {
            option.chi2 = sg_surface_excess(&a->world.transport.geometry,
                                            &surface, b->track.r);
            option.score = miss_score(a, s->best.event, b, &frame, option.chi2);
            option = choose(a, s, m, b, &surface, option);
        }
    }
    close_branch(s, b);
}

/* Outwards from a seed's top hit, or inwards from a track's turn. Either
 * way that hit is yet to be taken. */
SG_FN fork_t first_fork(const finding_t *a, search_t *s, memory_t *m)
{
    const state_t state = a->states[s->seed];
    const record_t *record = &s->best;
    const uint32_t n_inner = sg_min_u32(record->n_hits, TURNING_HIT);
    s->first_outer = record->first_hit + n_inner;
    s->n_outer = record->n_hits - n_inner;
    const uint32_t hit =
        s->inwards ? a->pool[s->first_outer - 1] : record->seed_hits[2];
    fork_t fork;
    branch_t *b = &fork.branch;
    b->track = track_at(&a->world, state.r, state.d, state.qop);
    b->surface = b->last_measured = a->surfaces[hit];
    b->covariance = state.covariance;
    b->gap_score = 0;
    b->n_holes = b->n_missed = b->n_taken = 0;
    start_navigator(&a->world, &b->navigator, &b->track, b->surface);
    const sg_surface_t *surface = surface_of(a, b->surface);
    if (s->inwards) {
        vector_t variances;
        EACH (i, 0, N_PARAMS) {
            variances.at[i] = INFLATION * state.covariance.at[i][i];
        }
        const sg_frame_t frame = frame_on(surface, &b->track);
        b->covariance = diagonal_matrix(variances);
        b->score =
            record->outer_score + start_score(variances, &frame, state.d);
        b->chi2 = record->chi2;
        b->n_holes = record->n_holes;
        b->n_hits = 0;
    }
    fork.option = given_hit(a, record->event, b, surface, hit);
    if (!s->inwards) {
        b->score = record->score - fork.option.score;
        b->chi2 = record->chi2 - fork.option.chi2;
        b->n_hits = 2;
        EACH (i, 0, 2) {
            m->trail.hits[i] = record->seed_hits[i];
            m->trail.scores[i] = 0;
            b->n_taken += a->taken[record->seed_hits[i]];
        }
    }
    return fork;
}

SG_FN void keep_state(const finding_t *a, search_t *s, const turn_t *turn)
{
    state_t *state = &a->states[s->seed];
    state->r = turn->r;
    state->d = turn->d;
    state->qop = s->qop;
    EACH (i, 0, N_PARAMS) {
        /* A search that wrote no trail has no score, and is not kept. */
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign)
        state->covariance.at[i][i] =
            i == QOP ? s->var_qop : turn->variances.at[i];
    }
    if (!s->inwards) {
        s->best.outer_score = s->best.score - turn->score;
        s->best.chi2 -= turn->chi2;
        s->best.n_holes -= turn->n_holes;
    }
}

/* Puts the best branch's hits into the pool, from the inside out. */
SG_FN void keep_track(sg_ctx_t ctx, const finding_t *a, search_t *s,
                      const trail_t *trail)
{
    record_t *record = &s->best;
    const uint32_t n = record->n_hits;
    record->n_hits += s->n_outer;
    record->first_hit = sg_atomic_add(&a->counters->pool_used, record->n_hits);
    if (!sg_fits(ctx, a->pool_extent,
                 (uint64_t)record->first_hit + record->n_hits)) {
        return;
    }
    const bool is_sure = record->score > a->cuts.min_score + SURE;
    for (uint32_t i = 0; i < record->n_hits; i++) {
        const uint32_t hit = i < n ? trail->hits[s->inwards ? n - 1 - i : i]
                                   : a->pool[s->first_outer + i - n];
        a->pool[record->first_hit + i] = hit;
        if (is_sure && s->inwards) {
            sg_atomic_swap(&a->taken[hit], 1);
        }
    }
    keep_state(a, s, &trail->turn);
    a->records[s->seed] = *record;
    a->stages[s->seed] = s->inwards ? (uint8_t)FOUND : (uint8_t)FOLLOWED;
}

SG_FN void follow(sg_ctx_t ctx, const finding_t *a, uint32_t item)
{
    memory_t memory;
    search_t s;
    s.seed = a->picked[item];
    s.inwards = a->pass % 2;
    s.best = a->records[s.seed];
    fork_t fork = first_fork(a, &s, &memory);
    s.best.score = s.best_end = -SG_FAR;
    s.qop = s.var_qop = 0;
    s.best.n_hits = s.n_common = s.n_forks = 0;
    s.n_branches = 1;
    for (;;) {
        s.n_common = sg_min_u32(s.n_common, fork.branch.n_hits);
        run_branch(a, &s, &memory, &fork.branch, fork.option);
        if (s.n_forks == 0) {
            break;
        }
        fork = memory.forks[--s.n_forks];
    }
    /* The way back in may yet mend a track that falls a little short. */
    const float slack = s.inwards ? 0 : a->cuts.branch_margin;
    a->stages[s.seed] = DROPPED;
    if (s.best.score >= a->cuts.min_score - slack) {
        keep_track(ctx, a, &s, &memory.best_trail);
    }
}
SG_ITEM_KERNEL(follow, finding_t, 64, 6)
