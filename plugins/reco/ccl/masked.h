/* Taking the cells of dead and hot channels out of a loaded piece. The later
 * phases then need know nothing of masks. */
#ifndef CCL_MASKED_H
#define CCL_MASKED_H

#include "piece.h"

/* Sets the `bucket` of each cell to whether it is masked, and returns whether
 * any is. */
SG_FN bool mark_masked(sg_ctx_t ctx, const piece_t *p)
{
    const ccl_args_t *a = p->args;
    bool any = false;
    SG_ROLLED
    SG_FOR_LANES (ctx, i, 0, p->n_cells) {
        const bool is_masked = sg_is_masked(
            a->detector, a->readouts[module_of(p, p->row[i])].sensor,
            key_channel(p->key[i], 0), key_channel(p->key[i], 1));
        p->bucket[i] = is_masked;
        any |= is_masked;
    }
    return sg_group_any(ctx, any);
}

/* The marked cells get the piece's last rows of `clusters`, and the others
 * close up. Returns how many are left. */
SG_FN uint32_t drop_masked(sg_ctx_t ctx, const piece_t *p)
{
    const sg_clusters_t *clusters = &p->args->clusters;
    const uint32_t last = p->owner.first_row + p->first_place + p->n_cells - 1;
    uint32_t *new_place = p->parent, n_kept = 0, total;
    SG_ROLLED
    for (uint32_t base = 0; base < p->n_cells; base += ctx.lanes) {
        const bool exists = base + ctx.lane < p->n_cells;
        const uint32_t i = exists ? base + ctx.lane : base;
        const uint32_t key = p->key[i], row = p->row[i], charge = p->charge[i];
        const uint32_t start = p->module_start[i];
        const bool stays = exists && !p->bucket[i];
        const uint32_t to = n_kept + sg_group_scan(ctx, stays, &total);
        n_kept += total;
        if (exists) {
            new_place[i] = to;
        }
        sg_barrier(ctx);
        if (stays) {
            p->key[to] = key;
            p->row[to] = row;
            p->charge[to] = charge;
            p->module_start[to] = (cell_t)new_place[start];
        } else if (exists && clusters->cell) {
            clusters->measurement[last - (i - to)] = SG_NONE;
            clusters->cell[last - (i - to)] = row;
        }
    }
    sg_barrier(ctx);
    return n_kept;
}

#endif
