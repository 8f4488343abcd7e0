/* Clusters so large that all lanes of a group sum them together, each over its
 * share of the piece. Only a piece in device memory can hold one. */
#ifndef CCL_GIANTS_H
#define CCL_GIANTS_H

#include "moments.h"

/* Each has more than one in so many of the piece's cells. */
#define MOST_GIANTS 64u
#define LEAST_GIANT 256u

typedef struct {
    uint32_t root;
    moments_t m; /* but for `linear` and `square` */
    profile_t profiles[2];
} giant_t;

/* In shared memory. */
typedef struct giants {
    uint32_t count;
    giant_t all[MOST_GIANTS];
    uint32_t rows[SG_WARPS(LANES)]; /* of one giant, in each warp's share */
    double terms[SG_LANES(LANES)];
} giants_t;

/* It goes through them all: Intel's OpenCL compiler gives all lanes one answer
 * if they leave the loop apart. */
SG_FN const giant_t *giant_at(const piece_t *p, uint32_t root)
{
    uint32_t found = SG_NONE;
    for (uint32_t i = 0; p->giants && i < p->giants->count; i++) {
        found = p->giants->all[i].root == root ? i : found;
    }
    return found == SG_NONE ? NULL : &p->giants->all[found];
}

SG_FN void find_giants(sg_ctx_t ctx, const piece_t *p, uint32_t n_clusters)
{
    const uint32_t most = sg_max_u32(p->n_cells / MOST_GIANTS, LEAST_GIANT);
    if (ctx.lane == 0) {
        p->giants->count = 0;
    }
    sg_barrier(ctx);
    SG_ROLLED
    SG_FOR_LANES (ctx, c, 0, n_clusters) {
        uint32_t cell = p->next[p->roots[c]];
        for (uint32_t size = 1; cell && size < most; size++) {
            cell = p->next[cell];
        }
        if (cell) {
            const moments_t none = {
                0, {0, 0}, {0, 0}, 0, 0, {SG_NONE, SG_NONE}, {0, 0}};
            giant_t *giant =
                &p->giants->all[sg_shared_add(&p->giants->count, 1)];
            giant->root = p->roots[c];
            giant->m = none;
        }
    }
    sg_barrier(ctx);
}

/* The cells from the root on that this warp looks through. */
SG_FN range_t share_from(sg_ctx_t ctx, const piece_t *p, uint32_t root)
{
    const range_t share = warp_share(ctx, p->n_cells - root);
    const range_t cells = {root + share.begin, root + share.end};
    return cells;
}

/* Counts a giant's cells and finds its extremes. Tells whether any is faulty.
 */
SG_FN bool survey_giant(sg_ctx_t ctx, const piece_t *p, giant_t *giant,
                        uint32_t last_key)
{
    const uint32_t root = giant->root;
    const range_t mine = share_from(ctx, p, root);
    moments_t m = {0, {0, 0}, {0, 0}, 0, 0, {SG_NONE, SG_NONE}, {0, 0}};
    bool is_faulty = false;
    SG_FOR_WARP_LANES (ctx, i, mine.begin, mine.end) {
        const uint32_t key = p->key[i];
        if (p->bucket[i] == root) {
            is_faulty |= !check_cell(ctx, p, i, last_key);
            m.n_rows++;
            m.n_cells += i == root || key != p->key[i - 1];
            SG_UNROLL
            for (uint32_t axis = 0; axis < 2; axis++) {
                m.low[axis] = sg_min_u32(m.low[axis], key_channel(key, axis));
                m.high[axis] = sg_max_u32(m.high[axis], key_channel(key, axis));
            }
        }
    }
    uint32_t of_warp;
    sg_warp_scan(ctx, m.n_rows, &of_warp);
    if (sg_warp_lane(ctx) == 0) {
        p->giants->rows[sg_warp_index(ctx)] = of_warp;
        sg_shared_add(&giant->m.n_rows, of_warp);
    }
    sg_shared_add(&giant->m.n_cells, m.n_cells);
    for (uint32_t axis = 0; axis < 2; axis++) {
        sg_shared_min(&giant->m.low[axis], m.low[axis]);
        sg_shared_max(&giant->m.high[axis], m.high[axis]);
    }
    return sg_group_any(ctx, is_faulty);
}

/* Leaves each cell's rank within the giant in `start`, as sum_cells does. */
SG_FN void rank_giant(sg_ctx_t ctx, const piece_t *p, uint32_t root)
{
    const range_t mine = share_from(ctx, p, root);
    uint32_t total, rank = sum_before_warp(ctx, p->giants->rows, &total);
    for (uint32_t base = mine.begin; base < mine.end; base += SG_WARP) {
        const uint32_t i = base + sg_warp_lane(ctx);
        const bool belongs = i < mine.end && p->bucket[i] == root;
        const sg_mask_t all = sg_warp_ballot(ctx, belongs);
        if (belongs) {
            p->start[i] = rank + sg_mask_rank(ctx, all);
        }
        rank += sg_mask_count(all);
    }
    sg_barrier(ctx);
}

/* Over all lanes, in a fixed order. */
SG_FN double sum_over_lanes(sg_ctx_t ctx, double *terms, double mine)
{
    terms[ctx.lane] = mine;
    for (uint32_t step = 1; step < ctx.lanes; step *= 2) {
        sg_barrier(ctx);
        if (ctx.lane % (2 * step) == 0 && ctx.lane + step < ctx.lanes) {
            terms[ctx.lane] += terms[ctx.lane + step];
        }
    }
    sg_barrier(ctx);
    const double sum = terms[0];
    sg_barrier(ctx);
    return sum;
}

/* Sets the profiles, and the charge if cells weigh theirs. Doubles keep the
 * digits in one pass. Returns false if the weights give no finite centre. */
SG_FN bool weigh_giant(sg_ctx_t ctx, const piece_t *p, giant_t *giant,
                       uint32_t sensor, bool by_charge)
{
    const sg_modules_t *detector = p->args->detector;
    const sg_readout_axis_t *axes = sg_sensors(detector)[sensor].axes;
    const float *edges[2] = {sg_edges(detector) + axes[0].first_edge,
                             sg_edges(detector) + axes[1].first_edge};
    const uint32_t root = giant->root;
    double total = 0, linear[2] = {0, 0}, square[2] = {0, 0};
    SG_FOR_LANES (ctx, i, root, p->n_cells) {
        if (p->bucket[i] != root) {
            continue;
        }
        const double weight =
            by_charge ? (double)sg_bits_float(p->charge[i]) : 1;
        total += weight;
        SG_UNROLL
        for (uint32_t axis = 0; axis < 2; axis++) {
            const float *edge = edges[axis] + key_channel(p->key[i], axis);
            const double centre = (double)(0.5f * (edge[0] + edge[1]));
            linear[axis] += weight * centre;
            square[axis] += weight * centre * centre;
        }
    }
    total = sum_over_lanes(ctx, p->giants->terms, total);
    bool is_finite = true;
    SG_UNROLL
    for (uint32_t axis = 0; axis < 2; axis++) {
        const double mean =
            sum_over_lanes(ctx, p->giants->terms, linear[axis]) / total;
        const float spread =
            (float)(sum_over_lanes(ctx, p->giants->terms, square[axis]) /
                        total -
                    mean * mean);
        const profile_t profile = {(float)mean, sg_maxf(spread, 0.0f),
                                   edges[axis][giant->m.high[axis] + 1] -
                                       edges[axis][giant->m.low[axis]]};
        is_finite &= sg_finitef(profile.mean + spread);
        if (ctx.lane == 0) {
            giant->profiles[axis] = profile;
            giant->m.charge = by_charge ? (float)total : giant->m.charge;
        }
    }
    return is_finite;
}

/* For a piece that has been labelled. Includes barriers before and after. */
SG_FN void measure_giants(sg_ctx_t ctx, const piece_t *p, uint32_t n_clusters)
{
    find_giants(ctx, p, n_clusters);
    for (uint32_t i = 0; i < p->giants->count; i++) {
        giant_t *giant = &p->giants->all[i];
        const ccl_readout_t *readout =
            &p->args->readouts[module_of(p, p->row[giant->root])];
        const bool is_faulty = survey_giant(ctx, p, giant, readout->last_key);
        rank_giant(ctx, p, giant->root);
        for (uint32_t attempt = 0; attempt < 2 && !is_faulty; attempt++) {
            if (weigh_giant(ctx, p, giant, readout->sensor, attempt == 0)) {
                break;
            }
        }
    }
    sg_barrier(ctx);
}

#endif
