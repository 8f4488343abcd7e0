/* Removes duplicates, and writes the candidates. Seeds and tracks bid for their
 * hits with their scores; the highest bid wins in whatever order they come. */
#include "branch.h"

/* What each hit that a good track already has takes from a seed's score. */
#define TAKEN_SCORE 4.0f

/* Later passes outbid earlier ones, so that nothing need be cleared. */
SG_FN uint64_t bid_of(const finding_t *a, uint32_t seed, float score)
{
    const uint32_t bits = sg_float_bits(score);
    const uint32_t ordered = bits >> 31 ? ~bits : bits | 0x80000000u;
    return (uint64_t)(a->pass + 1) << 60 | (uint64_t)(ordered >> 4) << 32 |
           ~seed;
}

SG_FN void pick(const finding_t *a, uint32_t seed)
{
    a->picked[sg_atomic_add(&a->counters->n_picked[a->pass], 1)] = seed;
}

SG_FN void bid_seed(sg_ctx_t ctx, const finding_t *a, uint32_t seed)
{
    (void)ctx;
    if (a->stages[seed] != WAITING) {
        return;
    }
    const record_t record = a->records[seed];
    uint32_t n_taken = 0;
    EACH (i, 0, 3) {
        n_taken += a->taken[record.seed_hits[i]];
    }
    if (n_taken > 1 ||
        record.score - TAKEN_SCORE * (float)n_taken < a->cuts.min_seed_score) {
        a->stages[seed] = DROPPED;
        return;
    }
    EACH (i, 0, 3) {
        sg_atomic_max64(&a->bids[record.seed_hits[i]],
                        bid_of(a, seed, record.priority));
    }
}
SG_ITEM_KERNEL(bid_seed, finding_t, 256, 4)

/* The last round takes all seeds that are left. */
SG_FN void pick_seed(sg_ctx_t ctx, const finding_t *a, uint32_t seed)
{
    (void)ctx;
    if (a->stages[seed] != WAITING) {
        return;
    }
    const record_t record = a->records[seed];
    bool wins = true;
    EACH (i, 0, 3) {
        wins &=
            a->bids[record.seed_hits[i]] == bid_of(a, seed, record.priority);
    }
    if (wins || a->pass + 2 == a->n_passes) {
        pick(a, seed);
    }
}
SG_ITEM_KERNEL(pick_seed, finding_t, 256, 4)

SG_FN void bid_track(sg_ctx_t ctx, const finding_t *a, uint32_t seed)
{
    (void)ctx;
    if (a->stages[seed] != FOLLOWED) {
        return;
    }
    const record_t record = a->records[seed];
    for (uint32_t i = 0; i < record.n_hits; i++) {
        sg_atomic_max64(&a->bids[a->pool[record.first_hit + i]],
                        bid_of(a, seed, record.score));
    }
}
SG_ITEM_KERNEL(bid_track, finding_t, 256, 4)

SG_FN void pick_track(sg_ctx_t ctx, const finding_t *a, uint32_t seed)
{
    (void)ctx;
    if (a->stages[seed] != FOLLOWED) {
        return;
    }
    const record_t record = a->records[seed];
    uint32_t n_won = 0;
    for (uint32_t i = 0; i < record.n_hits; i++) {
        n_won += a->bids[a->pool[record.first_hit + i]] ==
                 bid_of(a, seed, record.score);
    }
    if (2 * n_won > record.n_hits) {
        pick(a, seed);
    } else {
        a->stages[seed] = DROPPED;
    }
}
SG_ITEM_KERNEL(pick_track, finding_t, 256, 4)

/* For every row that the scans cover. */
SG_FN void count_track(sg_ctx_t ctx, const finding_t *a, uint32_t seed)
{
    (void)ctx;
    uint32_t n_hits = 0;
    if (seed < SG_SIZE(a->seeds.rows) && a->stages[seed] == FOUND) {
        const state_t *state = &a->states[seed];
        const float least = a->cuts.min_pt * state->qop;
        n_hits = a->records[seed].n_hits;
        if (n_hits < a->cuts.min_measurements ||
            sg_dot_xy(state->d, state->d) < least * least) {
            n_hits = 0;
        }
    }
    a->track_starts[seed] = n_hits > 0;
    a->member_starts[seed] = n_hits;
}
SG_ITEM_KERNEL(count_track, finding_t, 256, 4)

SG_FN void write_candidate(const finding_t *a, uint32_t seed)
{
    const sg_track_candidates_t *out = &a->out;
    const record_t record = a->records[seed];
    const state_t *state = &a->states[seed];
    const uint32_t *hits = a->pool + record.first_hit;
    const uint32_t row = a->track_starts[seed], first = a->member_starts[seed];
    const uint32_t first_seed = a->seeds.rows.offsets[record.event];
    const sg_local_t local =
        sg_local(surface_of(a, a->surfaces[hits[0]]), state->r, state->d);
    out->seed[row] = seed - first_seed;
    out->local0[row] = local.l0;
    out->local1[row] = local.l1;
    out->phi[row] = phi_of(state->d);
    out->theta[row] = theta_of(state->d);
    out->qop[row] = state->qop;
    out->chi2[row] = record.chi2;
    out->score[row] = record.score;
    out->n_holes[row] = record.n_holes;
    out->n_measurements[row] = record.n_hits;
    out->first_member[row] = first - a->member_starts[first_seed];
    for (uint32_t i = 0; i < record.n_hits; i++) {
        out->measurement[first + i] =
            hits[i] - a->hit_rows.offsets[record.event];
    }
}

SG_FN void write_track(sg_ctx_t ctx, const finding_t *a, uint32_t seed)
{
    const uint32_t n_seeds = SG_SIZE(a->seeds.rows);
    const bool rows_fit =
        sg_fits(ctx, a->out.rows.extent, a->track_starts[n_seeds]);
    if (!sg_fits(ctx, a->out.members.extent, a->member_starts[n_seeds]) ||
        !rows_fit) {
        return;
    }
    if (seed <= a->seeds.rows.n_events) {
        const uint32_t first = a->seeds.rows.offsets[seed];
        a->out.rows.offsets[seed] = a->track_starts[first];
        a->out.members.offsets[seed] = a->member_starts[first];
    }
    if (seed < n_seeds && a->track_starts[seed + 1] > a->track_starts[seed]) {
        write_candidate(a, seed);
    }
}
SG_ITEM_KERNEL(write_track, finding_t, 256, 4)
