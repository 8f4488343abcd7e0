/* Follows seeds outwards, then the branches that they ask for, and then takes
 * the good tracks back to the beam line: with the outer hits behind it, a track
 * sees the crowded inner layers best. */
#include "queues.h"
#include "starts.h"

/* A track this far under a pass's least score may yet reach it, on another
 * branch or on its way back. */
#define HOPE 4.0f
#define LATE_START (-1.0f) /* the score for beginning outside some layers */

/* A track's score. It either ends with its best stage, or is whole. */
SG_FN float judge(const finding_t *a, const errand_t *e, const trail_t *trail)
{
    const stage_t *best = &trail->best;
    if (best->n_hits == 0) {
        return -SG_FAR;
    }
    if (e->is_outgoing) {
        const bool ends_clean = trail->whole.n_hits == best->n_hits;
        return sg_maxf(best->score + a->cuts.end_score,
                       ends_clean ? trail->whole.score : -SG_FAR);
    }
    const sg_vec_t at = best->helix.at;
    const float bend = bend_in(field_at(a, sg_scale(0.5f, at)), &best->helix);
    const float var_d0 = best->variances[PHI] * sg_dot_xy(at, at);
    return sg_maxf(trail->whole.score,
                   best->score + LATE_START +
                       origin_score(a, e->event, &best->helix, bend, var_d0, 0,
                                    e->crowd, false));
}

/* A branch follows the same seed, without a hit that was chosen narrowly. */
SG_FN void queue_branches(sg_ctx_t ctx, const finding_t *a,
                          const trail_t *trail, uint32_t seed)
{
    const uint32_t n = sg_min_u32(trail->n_forks, a->cuts.max_branches - 1);
    const uint32_t first =
        n ? enqueue(ctx, &a->queues->n_branches, a->branch_room, n) : SG_NONE;
    for (uint32_t i = 0; i < n && first != SG_NONE; i++) {
        const branch_t branch = {seed, trail->forks[i].hit, i + 1};
        a->branches[first + i] = branch;
    }
    count_up(&tally_of(a, a->seeds[seed].event)->n_dropped_branches,
             trail->n_forks - n);
}

SG_FN void queue_candidate(sg_ctx_t ctx, const finding_t *a,
                           const trail_t *trail, branch_t branch, float score)
{
    const stage_t *best = &trail->best;
    const seed_t *seed = &a->seeds[branch.seed];
    const uint32_t at =
        enqueue(ctx, &a->queues->n_candidates, a->candidate_room, 1);
    const uint32_t first =
        enqueue(ctx, &a->queues->n_members, a->member_room, best->n_hits);
    if (at == SG_NONE || first == SG_NONE) {
        return;
    }
    for (uint32_t i = 0; i < best->n_hits; i++) {
        a->members[first + i] = trail->hits[i];
        a->gains[first + i] = trail->gains[i];
    }
    const candidate_t candidate = {
        trail->turn,   score,
        best->chi2,    best->n_hits,
        best->n_holes, first,
        false,         seed->id * MAX_BRANCHES + branch.number,
        seed->event};
    a->candidates[at] = candidate;
}

/* Puts the trail, turned round, in the place of a candidate's inner hits. */
SG_FN void rejoin(sg_ctx_t ctx, const finding_t *a, candidate_t *c,
                  const trail_t *trail, uint32_t n_inner)
{
    const uint32_t outer = c->first_member + c->stage.n_hits,
                   end = c->first_member + c->n_hits;
    const uint32_t first = enqueue(ctx, &a->queues->n_members, a->member_room,
                                   n_inner + end - outer);
    if (first == SG_NONE) {
        return;
    }
    uint32_t n = 0;
    for (; n < n_inner; n++) {
        a->members[first + n] = trail->hits[n_inner - 1 - n];
        a->gains[first + n] = trail->gains[n_inner - 1 - n];
    }
    for (uint32_t i = outer; i < end && n < a->cuts.max_measurements; i++) {
        bool is_new = true;
        for (uint32_t k = 0; k < n_inner; k++) {
            is_new &= trail->hits[k] != a->members[i];
        }
        a->members[first + n] = a->members[i];
        a->gains[first + n] = a->gains[i];
        n += is_new;
    }
    c->first_member = first;
    c->n_hits = n;
}

SG_FN void finish_candidate(sg_ctx_t ctx, const finding_t *a,
                            const trail_t *trail, candidate_t *c, float score)
{
    const stage_t *first =
        score == trail->whole.score ? &trail->whole : &trail->best;
    const float kappa = sg_absf(first->helix.kappa) -
                        2 * sg_fast_sqrtf(sg_maxf(first->variances[KAPPA], 0));
    rejoin(ctx, a, c, trail, first->n_hits);
    c->score = score;
    c->chi2 += first->chi2 - c->stage.chi2;
    c->n_holes += first->n_holes - c->stage.n_holes;
    c->stage = *first;
    c->stage.helix = reversed(first->helix);
    c->is_competing = c->n_hits >= a->cuts.min_measurements &&
                      c->n_holes <= a->cuts.max_holes &&
                      kappa <= a->cuts.max_kappa;
    count_up(&tally_of(a, c->event)->n_candidates, c->is_competing);
}

SG_FN void follow_one(sg_ctx_t ctx, const finding_t *a, uint32_t index)
{
    const bool has_work = index != SG_NONE;
    errand_t e;
    trail_t trail;
    walker_t w;
    branch_t branch = {0, SG_NONE, 0};
    e.is_outgoing = a->leg != BACK;
    w.state = DONE;
    if (has_work) {
        if (a->leg == BRANCHES) {
            branch = a->branches[index];
        } else if (a->leg == SEEDS) {
            branch.seed = a->picked[index];
        }
        e.banned = branch.banned;
        w.filter = e.is_outgoing ? start_of(a, &a->seeds[branch.seed], &e)
                                 : start_back(a, &a->candidates[index], &e);
        set_out(a, &e, &trail, &w);
    }
    walk(ctx, a, &e, &trail, &w);
    if (!has_work) {
        return;
    }
    const float score = judge(a, &e, &trail);
    count_up(&tally_of(a, e.event)->n_crowded, trail.n_crowded);
    if (!e.is_outgoing && score > a->pass.min_score) {
        finish_candidate(ctx, a, &trail, &a->candidates[index], score);
    } else if (e.is_outgoing && score > a->pass.min_score - HOPE &&
               trail.best.n_hits >= 3) {
        queue_candidate(ctx, a, &trail, branch, score);
    } else {
        return;
    }
    if (a->leg == SEEDS) {
        queue_branches(ctx, a, &trail, branch.seed);
    } else if (a->leg == BACK) {
        count_up(&tally_of(a, e.event)->n_dropped_branches, trail.n_forks);
    }
}

SG_FN void follow(sg_ctx_t ctx, const finding_t *a, SG_UNUSED char *shared,
                  uint32_t group)
{
    const uint32_t count = a->leg == SEEDS      ? a->queues->n_picked
                           : a->leg == BRANCHES ? a->queues->n_branches
                                                : a->queues->n_candidates;
    FOR_SPREAD (ctx, a->spread, group, i, count) {
        follow_one(ctx, a, i);
    }
}
SG_GROUP_KERNEL(follow, finding_t, char, SPREAD_LANES, FOLLOW_GROUPS)
