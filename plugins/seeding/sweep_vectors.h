/* A middle's candidates on a CPU. The spans of the grid are copied end to end
 * into a block, which vector loops then work through. */
#ifndef SEEDING_SWEEP_VECTORS_H
#define SEEDING_SWEEP_VECTORS_H

#include "ranking.h"

#define VECTOR OVERREAD
#define BLOCK 256u
#define BLOCK_ROOM (BLOCK + 2 * VECTOR)

typedef struct __attribute__((aligned(64))) {
    float x[BLOCK_ROOM], y[BLOCK_ROOM], z[BLOCK_ROOM], r[BLOCK_ROOM];
    float var_r[BLOCK_ROOM], var_z[BLOCK_ROOM];
    float cot[BLOCK_ROOM], u[BLOCK_ROOM], v[BLOCK_ROOM], var_cot[BLOCK_ROOM];
    uint32_t place[BLOCK_ROOM], passed[BLOCK_ROOM];
    uint32_t begin[BLOCK_ROOM], end[BLOCK_ROOM]; /* buckets, then slots */
    uint32_t survivors[BLOCK_ROOM];
} block_t;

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
#pragma GCC unroll 1
    for (uint32_t i = 0; i < VECTOR; i++) {
        b->place[to + i] = from + i;
    }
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
#pragma GCC unroll 1
        for (size_t lane = 0; lane < VECTOR; lane++) {
            const size_t i = first + lane;
            const point_t p = {b->x[i], b->y[i], b->z[i], b->r[i]};
            const doublet_t d =
                make_doublet(&m, side, p, with_variances ? b->var_r[i] : 0,
                             with_variances ? b->var_z[i] : 0);
            b->passed[i] = is_doublet(&c, &m, side, p);
            b->cot[i] = d.cot;
            if (side == BOTTOMS) {
                const span_t buckets =
                    buckets_in_reach(&c, &tops, d, with_variances);
                b->u[i] = d.u;
                b->v[i] = d.v;
                b->var_cot[i] = with_variances ? d.var_cot : 0;
                b->begin[i] = buckets.begin;
                b->end[i] = buckets.end;
            }
        }
    }
}

SG_FN void try_bottoms(sg_ctx_t ctx, const seeding_args_t *a, const middle_t *m,
                       const tops_t *tops, ranking_t *r, block_t *b,
                       uint32_t count)
{
    uint32_t n = 0;
    for (uint32_t i = 0; i < count; i++) {
        b->begin[i] = tops->starts[b->begin[i]];
        b->end[i] = tops->starts[b->end[i]];
        b->survivors[n] = i;
        n += b->passed[i] & (b->begin[i] < b->end[i]);
    }
    for (uint32_t k = 0; k < n; k++) {
        const uint32_t i = b->survivors[k];
        const doublet_t bottom = {b->cot[i], b->u[i], b->v[i], b->var_cot[i]};
        const span_t window = {b->begin[i], b->end[i]};
        rank_triplets(ctx, a, m, tops, r, bottom, b->r[i], b->place[i], window);
    }
}

SG_FN void add_tops(const tops_t *tops, block_t *b, uint32_t count)
{
    uint32_t n = 0;
    for (uint32_t i = 0; i < count; i++) {
        b->survivors[n] = i;
        n += b->passed[i];
    }
    for (uint32_t k = 0; k < n; k++) {
        add_top(tops, b->place[b->survivors[k]], b->cot[b->survivors[k]]);
    }
}

SG_FN void sweep_block(sg_ctx_t ctx, const seeding_args_t *a, const middle_t *m,
                       side_t side, const tops_t *tops, ranking_t *r,
                       block_t *b, uint32_t count)
{
    if (side == BOTTOMS && m->has_variances) {
        for (uint32_t i = 0; i < count; i++) {
            b->var_r[i] = a->origins[b->place[i]].var_r;
            b->var_z[i] = a->origins[b->place[i]].var_z;
        }
        make_doublets(&a->cuts, m, side, tops, b, count, true);
    } else {
        make_doublets(&a->cuts, m, side, tops, b, count, false);
    }
    for (uint32_t i = 0; a->grid.z_bins_cut && i < count; i++) {
        b->passed[i] &= in_z_neighbourhood(&a->grid, m, b->z[i]);
    }
    if (side == BOTTOMS) {
        try_bottoms(ctx, a, m, tops, r, b, count);
    } else {
        add_tops(tops, b, count);
    }
}

/* Adds the middle's tops to `tops`, or ranks the triplets of its bottoms. */
SG_FN void sweep(sg_ctx_t ctx, team_t team, const seeding_args_t *a,
                 const middle_t *m, side_t side, const tops_t *tops,
                 ranking_t *r)
{
    (void)team;
    block_t block;
    uint32_t count = 0;
    const uint32_t first_band = m->first_band[side];
    for (uint32_t step = 0; step < m->n_bands[side]; step++) {
        const span_t cells = cells_in_reach(a, m, side, first_band + step);
        for (uint32_t visit = 0; visit < a->grid.phi_visits; visit++) {
            const span_t s = places_in(a, m, visit, first_band + step, cells);
            for (uint32_t from = s.begin; from < s.end; from += VECTOR) {
                copy_points(a, &block, count, from);
                count += sg_min_u32(s.end - from, VECTOR);
                if (count >= BLOCK) {
                    sweep_block(ctx, a, m, side, tops, r, &block, count);
                    count = 0;
                }
            }
        }
    }
    sweep_block(ctx, a, m, side, tops, r, &block, count);
}

#endif
