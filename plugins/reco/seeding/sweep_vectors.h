/* A middle's candidates on a CPU. The spans of the grid are copied end to end
 * into a block, which vector loops then work through. */
#ifndef SEEDING_SWEEP_VECTORS_H
#define SEEDING_SWEEP_VECTORS_H

#include "tops.h"

#define VECTOR OVERREAD
#define BLOCK 256u
#define BLOCK_ROOM (BLOCK + 2 * VECTOR)
#define MAX_HITS BLOCK_ROOM
#define SPANS 32u
#define FEW_TOPS 256u

typedef struct __attribute__((aligned(64))) {
    float x[BLOCK_ROOM], y[BLOCK_ROOM], z[BLOCK_ROOM], r[BLOCK_ROOM];
    float var_r[BLOCK_ROOM], var_z[BLOCK_ROOM];
    float cot[BLOCK_ROOM], u[BLOCK_ROOM], v[BLOCK_ROOM], var_cot[BLOCK_ROOM];
    uint32_t place[BLOCK_ROOM], passed[BLOCK_ROOM];
    uint32_t begin[BLOCK_ROOM], end[BLOCK_ROOM]; /* buckets */
    uint32_t survivors[BLOCK_ROOM];
} block_t;

typedef struct {
    uint32_t next_span;
    uint32_t n_waiting; /* spans of places that are not yet copied */
    span_t waiting[SPANS];
    block_t block;
} sweep_t;

SG_FN void start_sweep(sweep_t *s)
{
    s->next_span = s->n_waiting = 0;
}

SG_FN bool sweep_ended(const sweep_t *s, const middle_t *m, side_t side)
{
    return s->n_waiting == 0 && s->next_span >= m->n_spans[side];
}

SG_FN void look_up_spans(const seeding_args_t *a, const middle_t *middle,
                         side_t side, sweep_t *s)
{
    const middle_t m = *middle;
    uint32_t begin[SPANS], end[SPANS];
    ROLLED
    for (uint32_t i = 0; i < SPANS; i++) {
        const span_t cells =
            cells_of_span(&a->grid, &a->cuts, &m, side, s->next_span + i);
        begin[i] = cells.begin;
        end[i] = cells.end;
    }
    const uint32_t count = sg_min_u32(m.n_spans[side] - s->next_span, SPANS);
    uint32_t n = 0;
    for (uint32_t i = 0; i < count; i++) {
        const span_t places = {a->cell_starts[begin[i]],
                               a->cell_starts[end[i]]};
        s->waiting[n] = places;
        n += places.begin < places.end;
    }
    s->n_waiting = n;
    s->next_span += SPANS;
}

/* Copies a whole vector of points, wanted or not. */
SG_FN void copy_points(const seeding_args_t *a, block_t *b, size_t to,
                       uint32_t from)
{
    const float *points = a->points + from;
    const size_t pitch = a->points_pitch;
    memcpy(b->x + to, points, VECTOR * sizeof(float));
    memcpy(b->y + to, points + pitch, VECTOR * sizeof(float));
    memcpy(b->z + to, points + 2 * pitch, VECTOR * sizeof(float));
    memcpy(b->r + to, points + 3 * pitch, VECTOR * sizeof(float));
    ROLLED
    for (uint32_t i = 0; i < VECTOR; i++) {
        b->place[to + i] = from + i;
    }
}

/* A whole layer often lies just out of reach, in a band that is not. */
SG_FN bool any_in_reach(const seeding_args_t *a, const middle_t *m, side_t side,
                        uint32_t from)
{
    const float *r = a->points + 3 * (size_t)a->points_pitch + from;
    uint32_t any = 0;
    ROLLED
    for (size_t i = 0; i < VECTOR; i++) {
        const point_t p = {0, 0, 0, r[i]};
        any |= in_radial_reach(&a->cuts, radial_step(m, side, p));
    }
    return any;
}

/* Returns the number of candidates. */
SG_FN uint32_t fill_block(const seeding_args_t *a, const middle_t *m,
                          side_t side, sweep_t *s)
{
    if (s->n_waiting == 0) {
        look_up_spans(a, m, side, s);
    }
    uint32_t count = 0, n = s->n_waiting;
    while (n > 0 && count < BLOCK) {
        span_t *span = &s->waiting[n - 1];
        const uint32_t begin = span->begin, left = span->end - begin;
        if (left < VECTOR || any_in_reach(a, m, side, begin)) {
            copy_points(a, &s->block, count, begin);
            count += sg_min_u32(left, VECTOR);
        }
        span->begin = begin + VECTOR;
        n -= left <= VECTOR;
    }
    s->n_waiting = n;
    return count;
}

SG_FN void make_doublets(const cuts_t *cuts, const middle_t *middle,
                         side_t side, const tops_t *shared_tops, block_t *b,
                         uint32_t count, bool with_variances)
{
    /* Copies, which the stores below cannot be taken to change. */
    const cuts_t c = *cuts;
    const middle_t m = *middle;
    const tops_t tops = *shared_tops;
    for (size_t first = 0; first < count; first += VECTOR) {
        ROLLED
        for (size_t lane = 0; lane < VECTOR; lane++) {
            const size_t i = first + lane;
            const point_t p = {b->x[i], b->y[i], b->z[i], b->r[i]};
            const doublet_t d =
                make_doublet(&m, side, p, with_variances ? b->var_r[i] : 0,
                             with_variances ? b->var_z[i] : 0);
            const uint32_t passed = is_doublet(&c, &m, side, p);
            b->cot[i] = d.cot;
            b->u[i] = d.u;
            b->v[i] = d.v;
            if (side == BOTTOMS) {
                const span_t buckets =
                    buckets_in_reach(&c, &tops, d, with_variances);
                b->var_cot[i] = with_variances ? d.var_cot : 0;
                b->begin[i] = buckets.begin;
                b->end[i] = buckets.end & -passed;
            } else {
                b->passed[i] = passed;
            }
        }
    }
}

SG_FN void sweep_tops(sg_ctx_t ctx, team_t team, const seeding_args_t *a,
                      const middle_t *m, const tops_t *tops, sweep_t *s)
{
    (void)ctx;
    (void)team;
    block_t *b = &s->block;
    const uint32_t count = fill_block(a, m, TOPS, s);
    make_doublets(&a->cuts, m, TOPS, tops, b, count, false);
    uint32_t n = 0;
    for (uint32_t i = 0; i < count; i++) {
        b->survivors[n] = i;
        n += b->passed[i];
    }
    for (uint32_t k = 0; k < n; k++) {
        const uint32_t i = b->survivors[k];
        const doublet_t top = {b->cot[i], b->u[i], b->v[i], 0};
        add_top(a, m, tops, b->place[i], b->z[i], top);
    }
}

SG_FN doublet_t doublet_in(const block_t *b, size_t i)
{
    const doublet_t d = {b->cot[i], b->u[i], b->v[i], b->var_cot[i]};
    return d;
}

/* Keeps the bottoms that have tops in their window. */
SG_FN uint32_t sift_windows(const tops_t *tops, block_t *b, size_t count)
{
    size_t n = 0;
    for (size_t i = 0; i < count; i++) {
        b->survivors[n] = (uint32_t)i;
        n += tops->starts[b->begin[i]] < tops->starts[b->end[i]];
    }
    return (uint32_t)n;
}

/* Most windows fit one vector and match nothing; it drops those bottoms. */
SG_FN uint32_t sift_matches(const cuts_t *c, const middle_t *m,
                            const tops_t *tops, float impact_max, block_t *b,
                            size_t count)
{
    size_t n = 0;
    for (size_t k = 0; k < count; k++) {
        const uint32_t i = b->survivors[k], begin = tops->starts[b->begin[i]];
        const probe_t probe = {doublet_in(b, i), impact_max};
        b->survivors[n] = i;
        n += (match_vector(c, m, tops, probe, begin, tops->with_variances) |
              (tops->starts[b->end[i]] - begin - 1) / TOPS_AT_ONCE) != 0;
    }
    return (uint32_t)n;
}

SG_FN uint32_t try_block(const cuts_t *cuts, const middle_t *middle,
                         const tops_t *shared_tops, demand_t demand, block_t *b,
                         uint32_t count, hit_t *hits, bool with_variances)
{
    const cuts_t c = *cuts;
    const middle_t m = *middle;
    tops_t tops = *shared_tops;
    tops.with_variances = with_variances;
    make_doublets(&c, &m, BOTTOMS, &tops, b, count, with_variances);
    uint32_t n = sift_windows(&tops, b, count), n_hits = 0;
    /* Where windows are mostly long, this would only do the work twice. */
    if (tops.count <= FEW_TOPS) {
        n = sift_matches(&c, &m, &tops, demand.impact_max, b, n);
    }
    for (uint32_t k = 0; k < n; k++) {
        const uint32_t i = b->survivors[k];
        hit_t *hit = &hits[n_hits];
        hit->place = b->place[i];
        hit->window.begin = tops.starts[b->begin[i]];
        hit->window.end = tops.starts[b->end[i]];
        n_hits += try_window(&c, &m, &tops, doublet_in(b, i), demand, hit);
    }
    return n_hits;
}

/* Returns how many hits it wrote. */
SG_FN uint32_t sweep_bottoms(sg_ctx_t ctx, team_t team, const seeding_args_t *a,
                             const middle_t *m, const tops_t *tops,
                             demand_t demand, sweep_t *s, hit_t *hits)
{
    (void)ctx;
    (void)team;
    block_t *b = &s->block;
    const uint32_t count = fill_block(a, m, BOTTOMS, s);
    if (!tops->with_variances) {
        return try_block(&a->cuts, m, tops, demand, b, count, hits, false);
    }
    for (uint32_t i = 0; i < count; i++) {
        b->var_r[i] = a->origins[b->place[i]].var_r;
        b->var_z[i] = a->origins[b->place[i]].var_z;
    }
    return try_block(&a->cuts, m, tops, demand, b, count, hits, true);
}

#endif
