/* From the grid to each middle's seeds. No doublet or triplet is ever written
 * to device memory: a middle's tops are sorted in shared memory, its bottoms
 * stream past them, and only the best triplets so far are kept.
 *
 * find_seeds gives each middle to a warp. Those that do not fit go on to
 * find_crowded_seeds, which runs the same code with a whole group and scratch
 * that grows as needed. */
#define SG_CPU_VECTORS
#include "hits.h"
#if SG_GPU
#include "sweep_lanes.h"
#else
#include "sweep_vectors.h"
#endif

/* Four warps, or the fewest lanes that a group can have. */
#define LANES (SG_WARP > 16 ? 4 * SG_WARP : 64u)
#define WARP_TOPS (SG_GPU ? 128u : 2048u)
#define WARP_BUCKETS (SG_GPU ? 7 * SG_WARP : 4096u)
#define WARP_SEEDS 16u
#define WARP_PITCH (WARP_TOPS + (SG_GPU ? 0 : OVERREAD))

#define CROWD_BUCKETS (SG_GPU ? 17 * LANES : 8192u)
/* Rather than ask for room for more tops than this, fewer workers run. */
#define CROWD_TOPS (1u << 21)

typedef struct {
    float cot[WARP_PITCH], u[WARP_PITCH], v[WARP_PITCH], var_cot[WARP_PITCH];
    uint32_t place[WARP_TOPS];
    uint32_t starts[WARP_BUCKETS + 1];
    tally_t tally;
    union {
        struct {
            uint32_t place[WARP_TOPS];
            float cot[WARP_TOPS], u[WARP_TOPS], v[WARP_TOPS];
        } found;
        struct {
            hit_t hits[MAX_HITS];
            queue_t queue;
            triplet_t room[RANKING_ROOM(WARP_SEEDS)];
        } ranking;
    } phase;
} warp_space_t;

typedef struct {
    middle_t middles[MIDDLES_PER_GROUP];
    uint8_t usable[MIDDLES_PER_GROUP];
    uint32_t n_middles, n_taken;
    warp_space_t warps[SG_WARPS(LANES)];
} search_shared_t;

typedef struct {
    middle_t middle;
    uint32_t starts[CROWD_BUCKETS + 1];
    tally_t tally;
    hit_t hits[SG_WARPS(LANES)][MAX_HITS];
    queue_t queues[SG_WARPS(LANES)];
    uint32_t n_best[SG_WARPS(LANES)];
} crowd_shared_t;

uint32_t worker_ranks(uint32_t max_seeds)
{
    return SG_WARPS(LANES) * RANKING_ROOM(max_seeds);
}

/* Lets the compiler see that all lanes of the warp have the same value. */
SG_FN uint32_t uniform(sg_ctx_t ctx, uint32_t value)
{
    return sg_warp_read(ctx, value, 0);
}

SG_FN uint32_t find_tops(sg_ctx_t ctx, team_t team, const seeding_args_t *a,
                         const middle_t *m, const tops_t *tops)
{
    if (team.lane == 0) {
        tops->tally->count = 0;
        tops->tally->most_var_cot = 0;
    }
    team_barrier(ctx, team);
    sweep_t sweep;
    start_sweep(&sweep);
    do {
        sweep_tops(ctx, team, a, m, tops, &sweep);
    } while (!sweep_ended(&sweep, m, TOPS));
    team_barrier(ctx, team);
    return uniform(ctx, tops->tally->count);
}

/* Sweeps the bottoms until their hits fill a warp, and ranks those. */
SG_FN void find_triplets(sg_ctx_t ctx, team_t team, const seeding_args_t *a,
                         const middle_t *m, const tops_t *tops, hit_t *hits,
                         queue_t *queue, ranking_t *r)
{
    sweep_t sweep;
    start_sweep(&sweep);
    uint32_t n_hits = 0;
    best_case_t best = {INFINITY, INFINITY};
    do {
        if (n_hits < SG_WARP && !sweep_ended(&sweep, m, BOTTOMS)) {
            const demand_t demand = demand_of(ctx, a, m, tops, r, &best);
            do {
                n_hits += sweep_bottoms(ctx, team, a, m, tops, demand, &sweep,
                                        hits + n_hits);
            } while (n_hits < SG_WARP && !sweep_ended(&sweep, m, BOTTOMS));
        }
        const uint32_t taken = sg_min_u32(n_hits, SG_WARP);
        n_hits -= taken;
        if (taken > 0) {
            rank_hits(ctx, a, m, tops, hits + n_hits, taken, best, queue, r);
        }
    } while (n_hits > 0 || !sweep_ended(&sweep, m, BOTTOMS));
}

/* A GPU gets a copy of the code for events without variances. */
SG_FN void rank_middle(sg_ctx_t ctx, team_t team, const seeding_args_t *a,
                       const middle_t *m, tops_t tops, uint32_t n_tops,
                       hit_t *hits, queue_t *queue, ranking_t *r)
{
    if (SG_GPU && !m->has_variances) {
        tops.with_variances = false;
        sort_tops(ctx, team, a, m, &tops, n_tops);
        find_triplets(ctx, team, a, m, &tops, hits, queue, r);
        return;
    }
    tops.with_variances = SG_GPU || m->has_variances;
    sort_tops(ctx, team, a, m, &tops, n_tops);
    find_triplets(ctx, team, a, m, &tops, hits, queue, r);
}

SG_FN tops_t tops_of_warp(warp_space_t *w)
{
    tops_t tops;
    memset(&tops, 0, sizeof tops);
    tops.found_place = w->phase.found.place;
    tops.found_cot = w->phase.found.cot;
    tops.found_u = w->phase.found.u;
    tops.found_v = w->phase.found.v;
    tops.cot = w->cot;
    tops.u = w->u;
    tops.v = w->v;
    tops.var_cot = w->var_cot;
    tops.place = w->place;
    tops.capacity = WARP_TOPS;
    tops.tally = &w->tally;
    tops.starts = w->starts;
    tops.max_buckets = WARP_BUCKETS;
    return tops;
}

SG_FN void search_middle(sg_ctx_t ctx, const seeding_args_t *a,
                         const middle_t *m, warp_space_t *w)
{
    const team_t team = {false, sg_warp_lane(ctx), SG_WARP, 0};
    const tops_t tops = tops_of_warp(w);
    const uint32_t n_tops = find_tops(ctx, team, a, m, &tops);
    if (n_tops == 0) {
        return;
    }
    if (n_tops > WARP_TOPS || a->filter.max_seeds > WARP_SEEDS) {
        if (team.lane == 0) {
            a->crowded[sg_atomic_add(&a->work->crowded, 1)] = m->place;
            sg_atomic_max(&a->work->most_tops, n_tops);
        }
        reconverge(ctx);
        return;
    }
    ranking_t r = empty_ranking(&a->filter, w->phase.ranking.room);
    rank_middle(ctx, team, a, m, tops, n_tops, w->phase.ranking.hits,
                &w->phase.ranking.queue, &r);
    choose_seeds(ctx, a, m, &r);
}

SG_FN void find_seeds(sg_ctx_t ctx, const seeding_args_t *a, search_shared_t *s,
                      uint32_t group)
{
    const uint32_t first = group * MIDDLES_PER_GROUP;
    const uint32_t end =
        sg_min_u32(first + MIDDLES_PER_GROUP, a->cell_starts[a->n_cells]);
    if (ctx.lane == 0) {
        s->n_middles = 0;
        s->n_taken = 0;
    }
    sg_barrier(ctx);
    ROLLED
    SG_FOR_LANES (ctx, place, first, end) {
        if (prepare_middle(a, place, &s->middles[place - first])) {
            s->usable[sg_shared_add(&s->n_middles, 1)] =
                (uint8_t)(place - first);
        }
    }
    sg_barrier(ctx);
    warp_space_t *space = &s->warps[uniform(ctx, sg_warp_index(ctx))];
    for (;;) {
        uint32_t i = sg_warp_lane(ctx) ? 0 : sg_shared_add(&s->n_taken, 1);
        i = sg_warp_read(ctx, i, 0);
        if (i >= uniform(ctx, s->n_middles)) {
            return;
        }
        search_middle(ctx, a, &s->middles[uniform(ctx, s->usable[i])], space);
        sg_warp_barrier(ctx);
    }
}
SG_GROUP_KERNEL(find_seeds, seeding_args_t, search_shared_t, LANES,
                GROUPS_PER_UNIT)

SG_FN tops_t tops_of_worker(const seeding_args_t *a, crowd_shared_t *s,
                            uint32_t worker, size_t pitch)
{
    uint32_t *words = a->spill + worker * pitch * TOP_WORDS;
    tops_t tops;
    memset(&tops, 0, sizeof tops);
    tops.found_place = words;
    tops.found_cot = (float *)(words + pitch);
    tops.found_u = (float *)(words + 2 * pitch);
    tops.found_v = (float *)(words + 3 * pitch);
    tops.cot = (float *)(words + 4 * pitch);
    tops.u = (float *)(words + 5 * pitch);
    tops.v = (float *)(words + 6 * pitch);
    tops.var_cot = (float *)(words + 7 * pitch);
    tops.place = words + 8 * pitch;
    tops.capacity = (uint32_t)pitch;
    tops.tally = &s->tally;
    tops.starts = s->starts;
    tops.max_buckets = CROWD_BUCKETS;
    return tops;
}

/* Each warp ranks the triplets of its share of the bottoms, and the first then
 * takes in the leaders of the others. */
SG_FN void search_crowded(sg_ctx_t ctx, const seeding_args_t *a,
                          crowd_shared_t *s, const tops_t *tops,
                          triplet_t *rooms)
{
    const middle_t *m = &s->middle;
    const uint32_t warp = uniform(ctx, sg_warp_index(ctx));
    const team_t team = {true, ctx.lane, ctx.lanes, warp};
    const uint32_t room = RANKING_ROOM(a->filter.max_seeds);
    const uint32_t n_tops = find_tops(ctx, team, a, m, tops);
    ranking_t r = empty_ranking(&a->filter, rooms + warp * room);
    rank_middle(ctx, team, a, m, *tops, n_tops, s->hits[warp], &s->queues[warp],
                &r);
    if (sg_warp_lane(ctx) == 0) {
        s->n_best[warp] = r.n_best;
    }
    sg_barrier(ctx);
    if (warp > 0) {
        return;
    }
    for (uint32_t other = 1; other < sg_warp_count(ctx); other++) {
        const triplet_t *leaders = r.best + other * room;
        const uint32_t count = s->n_best[other];
        for (uint32_t first = 0; first < count; first += SG_WARP) {
            const uint32_t i = first + ctx.lane;
            merge(ctx, a, &r, leaders[sg_min_u32(i, count - 1)], i < count);
        }
    }
    choose_seeds(ctx, a, m, &r);
}

SG_FN void find_crowded_seeds(sg_ctx_t ctx, const seeding_args_t *a,
                              crowd_shared_t *s, uint32_t worker)
{
    const work_t work = *a->work;
    const uint32_t pitch = work.most_tops + OVERREAD;
    const uint32_t workers = sg_min_u32(sg_min_u32(a->workers, work.crowded),
                                        sg_pieces(CROWD_TOPS, pitch));
    if (worker >= workers ||
        !sg_fits(ctx, a->spilled_tops, (uint64_t)workers * pitch)) {
        return;
    }
    const tops_t tops = tops_of_worker(a, s, worker, pitch);
    triplet_t *rooms = a->spilled_ranks + (size_t)worker * SG_WARPS(LANES) *
                                              RANKING_ROOM(a->filter.max_seeds);
    for (uint32_t i = worker; i < work.crowded; i += workers) {
        if (sg_group_any(ctx, ctx.lane == 0 && prepare_middle(a, a->crowded[i],
                                                              &s->middle))) {
            search_crowded(ctx, a, s, &tops, rooms);
        }
        sg_barrier(ctx);
    }
}
SG_GROUP_KERNEL(find_crowded_seeds, seeding_args_t, crowd_shared_t, LANES,
                GROUPS_PER_UNIT)
