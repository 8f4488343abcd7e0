/* Setting aside the clusters that are under a threshold. */
#ifndef CCL_THRESHOLDS_H
#define CCL_THRESHOLDS_H

#include "careful.h"
#include "giants.h"

SG_FN bool has_thresholds(const ccl_args_t *a)
{
    return a->min_cell_charge != 0 || a->min_cluster_charge != 0;
}

/* A cell under its own threshold is a cluster of one. */
SG_FN bool is_kept(const piece_t *p, uint32_t root)
{
    const ccl_args_t *a = p->args;
    const giant_t *giant = giant_at(p, root);
    const moments_t m = giant ? giant->m : sum_cells(p, root);
    const float least = sg_maxf(a->min_cluster_charge,
                                m.n_cells == 1 ? a->min_cell_charge : 0.0f);
    return least == 0 ||
           (giant ? m.charge : total_charge(p, root, &m)) >= least;
}

/* Moves the roots of the clusters that pass to the front, in order, and returns
 * their number. */
SG_FN uint32_t apply_thresholds(sg_ctx_t ctx, const piece_t *p,
                                uint32_t n_clusters)
{
    sg_barrier(ctx);
    SG_ROLLED
    SG_FOR_LANES (ctx, c, 0, n_clusters) {
        p->start[p->roots[c]] = is_kept(p, p->roots[c]);
    }
    sg_barrier(ctx);
    const range_t mine = lane_share(ctx, p->n_cells);
    uint32_t kept = 0, dropped = 0, n_kept, n_dropped;
    SG_ROLLED
    for (uint32_t i = mine.begin; i < mine.end; i++) {
        kept += p->bucket[i] == i && p->start[i];
        dropped += p->bucket[i] == i && !p->start[i];
    }
    kept = sg_group_scan(ctx, kept, &n_kept);
    dropped = n_kept + sg_group_scan(ctx, dropped, &n_dropped);
    SG_ROLLED
    for (uint32_t i = mine.begin; i < mine.end; i++) {
        if (p->bucket[i] == i) {
            p->roots[p->start[i] ? kept++ : dropped++] = (cell_t)i;
        }
    }
    return n_kept;
}

#endif
