/* Candidates compete for hits, in rounds. Each bids its score on all of its
 * hits, and one that wins them all becomes a track. The others lose those hits,
 * and bid again with what they have left. */
#include "priors.h"

#define STEEPNESSES (SEED_KINDS / 4)
#define BANDS 32u   /* in the log of the slope */
#define SECTORS 16u /* of a band */
#if BANDS * SECTORS > SEED_KINDS
#error "each direction needs a kind"
#endif
#define SCORE_BITS 22
#define SCORE_UNIT 256.0f
#define LOST SG_NONE    /* in place of a member */
#define LEAST_KEPT 0.6f /* of its hits; else a later pass may try again */
#define LOSS_SCORE 2.0f /* for the hole that a lost hit leaves */

SG_FN uint64_t offer(const finding_t *a, float margin, uint32_t id)
{
    const uint32_t score = sg_bin_of(margin * SCORE_UNIT, 1u << SCORE_BITS);
    return (uint64_t)(a->epoch << SCORE_BITS | score) << 32 | ~id;
}

/* Seeds bid as well, so that a track is seldom followed from more than one. A
 * seed is spent once it has been followed, or has lost a hit to a track. */
SG_FN void bid_seed(sg_ctx_t ctx, const finding_t *a, uint32_t index)
{
    (void)ctx;
    if (index == 0) {
        a->queues->n_picked = a->queues->n_branches = a->queues->n_candidates =
            a->queues->n_members = 0;
    }
    seed_t *seed = &a->seeds[index];
    const uint32_t n = seed->hits[2] == SG_NONE ? 2 : 3;
    for (uint32_t i = 0; i < n && a->round; i++) {
        seed->is_spent |= a->owners[seed->hits[i]] != SG_NONE;
    }
    for (uint32_t i = 0; i < n && !seed->is_spent && !a->is_last; i++) {
        sg_atomic_max64(
            &a->bids[seed->hits[i]],
            offer(a, seed->score - a->pass.min_seed_score, seed->id));
    }
}
SG_ITEM_KERNEL(bid_seed, finding_t, 256, 4)

/* Seeds of one kind cross the same layers, so a warp takes them side by side.
 * The long ones come first, which are the soft. A single lane goes by direction
 * instead, which keeps the hits and the field in its cache. */
SG_FN uint32_t kind_of(const finding_t *a, const seed_t *seed)
{
    const bool is_pair = seed->hits[2] == SG_NONE;
    const point_t *first = &a->all_points[seed->hits[0]],
                  *last = &a->all_points[seed->hits[2 - is_pair]];
    const float slope =
        sg_fast_divf(last->z - first->z, sg_absf(last->r - first->r) + 1);
    if (SG_WARP == 1) {
        const float lean = with_sign(sg_ln(1 + sg_absf(slope)), slope);
        return seed->event * SEED_KINDS +
               sg_bin_of(BANDS * (0.5f + lean / 6), BANDS) * SECTORS +
               sg_bin_of(SECTORS * (0.5f + last->phi / TWO_PI), SECTORS);
    }
    const float omega = sg_fast_divf(2 * wrapped(last->phi - first->phi),
                                     sg_absf(last->r - first->r) + 1);
    const uint32_t steepness =
        sg_bin_of(32 * sg_ln(1 + sg_absf(slope)), STEEPNESSES);
    const uint32_t stiffness =
        3 - sg_bin_of(sg_absf(omega) * a->layers.size.r_max, 4);
    return seed->event * SEED_KINDS + stiffness * STEEPNESSES + steepness;
}

/* A full round takes all that are left. */
SG_FN void pick_seed(sg_ctx_t ctx, const finding_t *a, uint32_t index)
{
    (void)ctx;
    seed_t *seed = &a->seeds[index];
    bool is_picked = !seed->is_spent;
    for (uint32_t i = 0; i < 3 && seed->hits[i] != SG_NONE && !a->is_last;
         i++) {
        is_picked &= a->bids[seed->hits[i]] ==
                     offer(a, seed->score - a->pass.min_seed_score, seed->id);
    }
    if (is_picked) {
        seed->is_spent = true;
        const uint32_t kind = kind_of(a, seed);
        const pick_t pick = {index, kind, sg_atomic_add(&a->kinds[kind], 1)};
        a->picks[sg_atomic_add(&a->queues->n_picked, 1)] = pick;
        sg_atomic_add(&tally_of(a, seed->event)->n_seeds, 1);
    }
}
SG_ITEM_KERNEL(pick_seed, finding_t, 256, 4)

SG_FN void order_seed(sg_ctx_t ctx, const finding_t *a, uint32_t index)
{
    (void)ctx;
    const pick_t pick = a->picks[index];
    a->picked[a->kinds_before[pick.kind] + pick.rank] = pick.seed;
    if (pick.rank == 0) {
        a->kinds[pick.kind] = 0;
    }
}
SG_ITEM_KERNEL(order_seed, finding_t, 256, 4)

SG_FN uint64_t bid_of(const finding_t *a, const candidate_t *c)
{
    return offer(a, c->score - a->pass.min_score, c->id);
}

/* The first hits of a filter gain little, but the others rest on them, so a
 * lost hit costs no less than the mean. */
SG_FN void bid(sg_ctx_t ctx, const finding_t *a, uint32_t index)
{
    (void)ctx;
    candidate_t *c = &a->candidates[index];
    if (!c->is_competing) {
        return;
    }
    uint32_t *members = a->members + c->first_member;
    const float mean = sg_fast_divf(c->score, (float)c->n_hits);
    uint32_t n_left = 0;
    for (uint32_t i = 0; i < c->n_hits; i++) {
        if (members[i] != LOST && a->owners[members[i]] != SG_NONE) {
            members[i] = LOST;
            c->score -= sg_maxf((float)a->gains[c->first_member + i], mean) +
                        LOSS_SCORE;
        }
        n_left += members[i] != LOST;
    }
    if (c->score <= a->pass.min_score || n_left < a->cuts.min_measurements ||
        (float)n_left < LEAST_KEPT * (float)c->n_hits) {
        c->is_competing = false;
        return;
    }
    for (uint32_t i = 0; i < c->n_hits; i++) {
        if (members[i] != LOST) {
            sg_atomic_max64(&a->bids[members[i]], bid_of(a, c));
        }
    }
}
SG_ITEM_KERNEL(bid, finding_t, 128, 4)

/* Without a field, q/pT is what the scattering was allowed for. */
SG_FN helix_t start_at(const finding_t *a, const stage_t *stage, uint32_t hit)
{
    helix_t h = moved_to(stage->helix, a->hits[hit].at);
    if (stage->variances[KAPPA] > 0.2f * square(a->pass.max_kappa) &&
        stage->variances[KAPPA] > square(h.kappa)) {
        h.kappa = with_sign(sg_fast_sqrtf(stage->variances[KAPPA]), h.kappa);
    }
    h.at = distance_xy(h.at, stage->helix.at) < 1 ||
                   (a->hits[hit].flags & IS_STRIP)
               ? stage->helix.at
               : h.at;
    return h;
}

SG_FN void settle(sg_ctx_t ctx, const finding_t *a, uint32_t index)
{
    (void)ctx;
    candidate_t *c = &a->candidates[index];
    if (!c->is_competing) {
        return;
    }
    const uint32_t *members = a->members + c->first_member;
    tally_t *tally = tally_of(a, c->event);
    for (uint32_t i = 0; i < c->n_hits; i++) {
        if (members[i] != LOST && a->bids[members[i]] != bid_of(a, c)) {
            count_up(&tally->n_dropped_branches, a->is_last);
            return;
        }
    }
    uint32_t first = SG_NONE, n = 0;
    for (uint32_t i = 0; i < c->n_hits; i++) {
        if (members[i] != LOST) {
            first = n ? first : members[i];
            a->owners[members[i]] = first;
            a->is_free[members[i]] = 0;
            a->places[members[i]] = (uint8_t)n++;
        }
    }
    const track_t track = {start_at(a, &c->stage, first),
                           c->score,
                           c->chi2,
                           n,
                           c->n_holes,
                           a->pass.kind == SG_PASS_GIVEN ? c->id / MAX_BRANCHES
                                                         : SG_NONE};
    a->tracks[first] = track;
    c->is_competing = false;
    const helix_t *h = &c->stage.helix;
    note_origin(a, c->event,
                h->at.z - h->slope * sg_fast_sqrtf(sg_dot_xy(h->at, h->at)),
                TRACK_VOTES);
    sg_atomic_add(&tally->n_tracks, 1);
    sg_atomic_add(&tally->n_track_hits, n);
}
SG_ITEM_KERNEL(settle, finding_t, 128, 4)
