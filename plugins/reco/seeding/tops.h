/* A middle's tops, in buckets of cot theta, so that each bottom meets only the
 * few that continue its direction. */
#ifndef SEEDING_TOPS_H
#define SEEDING_TOPS_H

#include "cuts.h"

/* The tops that one mask of matches covers. */
#define MASK_BITS 32u
#define BUCKETS_PER_TOP 3u

/* The lanes that work on one middle: a warp, or a whole group. */
typedef struct {
    bool is_group;
    uint32_t lane, lanes;
    uint32_t warp; /* this lane's, within the team */
} team_t;

typedef struct {
    uint32_t count;
    uint32_t most_var_cot; /* the bits of a float that is not negative */
} tally_t;

typedef struct {
    /* In the order of their discovery. */
    uint32_t *found_place;
    float *found_cot, *found_u, *found_v;
    /* By bucket; an index into these is a `slot`. */
    float *cot, *u, *v, *var_cot;
    uint32_t *place;
    uint32_t capacity, count;
    bool with_variances; /* a constant, where the compiler is to make use of it
                          */

    tally_t *tally;
    uint32_t *starts; /* of max_buckets buckets, and the end of the last */
    uint32_t max_buckets, buckets;
    float cot_origin, buckets_per_cot, most_error;
} tops_t;

SG_FN void team_barrier(sg_ctx_t ctx, team_t team)
{
    if (team.is_group) {
        sg_barrier(ctx);
    } else {
        sg_warp_barrier(ctx);
    }
}

/* Counts every top, and keeps those that fit. */
SG_FN void add_top(const seeding_args_t *a, const middle_t *m,
                   const tops_t *tops, uint32_t place, float z, doublet_t d)
{
    if (!in_z_neighbourhood(&a->grid, m, z)) {
        return;
    }
    const uint32_t i = sg_shared_add(&tops->tally->count, 1);
    if (i < tops->capacity) {
        tops->found_place[i] = place;
        tops->found_cot[i] = d.cot;
        tops->found_u[i] = d.u;
        tops->found_v[i] = d.v;
    }
}

SG_FN uint32_t bucket_of(const tops_t *tops, float cot)
{
    return step_of((cot - tops->cot_origin) * tops->buckets_per_cot,
                   tops->buckets);
}

/* Turns each bucket's count into its end. A lane takes `run` buckets; with
 * an odd number, the lanes meet different banks of shared memory. */
SG_FN void sum_buckets(sg_ctx_t ctx, team_t team, uint32_t *starts,
                       uint32_t run)
{
    uint32_t *own = starts + team.lane * run;
    uint32_t sum = 0, total;
    if (SG_GPU) {
        for (uint32_t i = 0; i < run; i++) {
            sum += own[i];
        }
        sum = team.is_group ? sg_group_scan(ctx, sum, &total)
                            : sg_warp_scan(ctx, sum, &total);
    }
    for (uint32_t i = 0; i < run; i++) {
        sum += own[i];
        own[i] = sum;
    }
}

/* Buckets fill from their ends, which leaves their starts. */
SG_FN void store_top(const seeding_args_t *a, const middle_t *m,
                     const tops_t *tops, uint32_t found)
{
    const float cot = tops->found_cot[found];
    const float u = tops->found_u[found], v = tops->found_v[found];
    const uint32_t place = tops->found_place[found];
    const uint32_t slot =
        sg_shared_add(&tops->starts[bucket_of(tops, cot)], ~0u) - 1;
    tops->cot[slot] = cot;
    tops->u[slot] = u;
    tops->v[slot] = v;
    tops->place[slot] = place;
    if (tops->with_variances) {
        const float var_cot =
            load_doublet(a, m, TOPS, place, load_point(a, place), true).var_cot;
        tops->var_cot[slot] = var_cot;
        sg_shared_max(&tops->tally->most_var_cot, sg_float_bits(var_cot));
    }
}

/* A counting sort of the `count` tops that were found. */
SG_FN void sort_tops(sg_ctx_t ctx, team_t team, const seeding_args_t *a,
                     const middle_t *m, tops_t *tops, uint32_t count)
{
    /* A warp is faster with a fixed number of buckets than with fewer. */
    const uint32_t longest = tops->max_buckets / team.lanes;
    const uint32_t run =
        SG_GPU && !team.is_group
            ? longest
            : sg_min_u32((count * BUCKETS_PER_TOP / team.lanes) | 1, longest);
    tops->count = count;
    tops->buckets = run * team.lanes;
    tops->cot_origin = m->slope_min;
    tops->buckets_per_cot = sg_fast_divf(
        (float)tops->buckets, sg_maxf(m->slope_max - m->slope_min, SLACK));

    for (uint32_t i = 0; i < run; i++) {
        tops->starts[team.lane * run + i] = 0;
    }
    if (team.lane == 0) {
        tops->starts[tops->buckets] = count;
    }
    team_barrier(ctx, team);
    ROLLED
    for (uint32_t first = 0; first < count; first += team.lanes) {
        const uint32_t i = first + team.lane;
        if (i < count) {
            sg_shared_add(&tops->starts[bucket_of(tops, tops->found_cot[i])],
                          1);
        }
        reconverge(ctx);
    }
    team_barrier(ctx, team);
    sum_buckets(ctx, team, tops->starts, run);
    team_barrier(ctx, team);
    ROLLED
    for (uint32_t first = 0; first < count; first += team.lanes) {
        if (first + team.lane < count) {
            store_top(a, m, tops, first + team.lane);
        }
        reconverge(ctx);
    }
    team_barrier(ctx, team);
    if (tops->with_variances) {
        tops->most_error =
            sg_fast_sqrtf(sg_bits_float(tops->tally->most_var_cot));
    }
}

/* The buckets of all tops whose kink with `bottom` may pass. The error of a
 * kink is at most the sum of the two doublets' errors. */
SG_FN span_t buckets_in_reach(const cuts_t *c, const tops_t *tops,
                              doublet_t bottom, bool with_variances)
{
    float reach = sg_fast_sqrtf(kink2_limit(c, bottom));
    if (with_variances) {
        reach += sg_fast_sqrtf(bottom.var_cot) + tops->most_error;
    }
    reach = mul_add(reach + sg_absf(bottom.cot), SLACK, reach);
    const span_t buckets = {bucket_of(tops, bottom.cot - reach),
                            bucket_of(tops, bottom.cot + reach) + 1};
    return buckets;
}

/* What a triplet needs if it is still to join the middle's leaders. */
typedef struct {
    float impact_max;
    bool confirmation;
} demand_t;

/* A bottom to try with tops, and the largest impact parameter of interest. */
typedef struct {
    doublet_t bottom;
    float impact_max;
} probe_t;

SG_FN bool matches_slot(const cuts_t *c, const middle_t *m, const tops_t *tops,
                        probe_t probe, size_t slot, bool with_variances)
{
    const doublet_t top = {tops->cot[slot], tops->u[slot], tops->v[slot],
                           with_variances ? tops->var_cot[slot] : 0};
    return is_triplet(c, m, probe.bottom, top, probe.impact_max,
                      with_variances);
}

#if SG_GPU
SG_FN uint32_t match_run(const cuts_t *c, const middle_t *m, const tops_t *tops,
                         probe_t probe, span_t run, bool with_variances)
{
    uint32_t mask = 0;
    uint32_t bit = 1;
    ROLLED
    for (uint32_t slot = run.begin; slot < run.end; slot++) {
        if (matches_slot(c, m, tops, probe, slot, with_variances)) {
            mask |= bit;
        }
        bit += bit;
    }
    return mask;
}
#else
#define TOPS_AT_ONCE 8u

/* A bit for each of the next slots, whether it holds a top or not. */
SG_FN uint32_t match_vector(const cuts_t *c, const middle_t *m,
                            const tops_t *tops, probe_t probe, size_t slot,
                            bool with_variances)
{
    static const uint32_t bits[TOPS_AT_ONCE] = {1, 2, 4, 8, 16, 32, 64, 128};
    uint32_t mask = 0;
    ROLLED
    for (size_t i = 0; i < TOPS_AT_ONCE; i++) {
        mask |= bits[i] & -(uint32_t)matches_slot(c, m, tops, probe, slot + i,
                                                  with_variances);
    }
    return mask;
}

SG_FN uint32_t match_run(const cuts_t *c, const middle_t *m, const tops_t *tops,
                         probe_t probe, span_t run, bool with_variances)
{
    uint32_t mask = 0;
    for (uint32_t slot = run.begin; slot < run.end; slot += TOPS_AT_ONCE) {
        mask |= match_vector(c, m, tops, probe, slot, with_variances)
                << (slot - run.begin);
    }
    return mask & (uint32_t)((1ull << (run.end - run.begin)) - 1);
}
#endif

/* A bit for each slot from `begin`, up to `end` or for MASK_BITS slots, whose
 * top makes a triplet with the bottom. */
SG_FN uint32_t match_tops(const cuts_t *c, const middle_t *m,
                          const tops_t *tops, probe_t probe, uint32_t begin,
                          uint32_t end)
{
    const span_t run = {begin, sg_min_u32(end, begin + MASK_BITS)};
    return tops->with_variances ? match_run(c, m, tops, probe, run, true)
                                : match_run(c, m, tops, probe, run, false);
}

/* A point that may be the bottom of some triplets. */
typedef struct __attribute__((aligned(16))) {
    uint32_t place;
    span_t window;    /* the slots to try it with */
    uint32_t matches; /* the outcome for all of them, or 0 if not known */
} hit_t;

/* Sets the hit's matches, and tells whether it is worth a closer look. */
SG_FN bool try_window(const cuts_t *c, const middle_t *m, const tops_t *tops,
                      doublet_t bottom, demand_t demand, hit_t *hit)
{
    const probe_t probe = {bottom, demand.impact_max};
    const span_t w = hit->window;
    uint32_t mask = 0;
    uint32_t begin = w.begin;
    ROLLED
    do {
        mask = match_tops(c, m, tops, probe, begin, w.end);
        begin += MASK_BITS;
    } while (begin < w.end && !mask);
    const bool complete =
        (w.end - w.begin <= MASK_BITS) & (probe.impact_max == c->impact_max);
    hit->matches = complete ? mask : 0;
    const uint32_t needs_two = complete & demand.confirmation;
    return (mask & (mask - needs_two)) != 0;
}

/* The matches of a hit from slot `begin` on. */
SG_FN uint32_t matches_from(const cuts_t *c, const middle_t *m,
                            const tops_t *tops, doublet_t bottom,
                            const hit_t *hit, uint32_t begin)
{
    const probe_t probe = {bottom, c->impact_max};
    return hit->matches ? hit->matches
                        : match_tops(c, m, tops, probe, begin, hit->window.end);
}

/* The number of the highest bit of `mask`, which it then clears. */
SG_FN uint32_t take_bit(uint32_t *mask)
{
    const uint32_t bit = 31 - sg_leading_zeros(*mask);
    *mask ^= 1u << bit;
    return bit;
}

#endif
