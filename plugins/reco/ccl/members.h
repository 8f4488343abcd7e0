/* Writes a piece's rows of `clusters`. Each cluster is a bucket, with its
 * `start`, `size` and `number` at its root. */
#ifndef CCL_MEMBERS_H
#define CCL_MEMBERS_H

#include "order.h"

/* Where the cell lies if each cluster's cells are in the order of their keys.
 */
SG_FN uint32_t place_by_key(const piece_t *p, uint32_t cell)
{
    const uint32_t root = p->bucket[cell], rank = p->start[cell];
    return p->start[root] + rank * (root != cell);
}

SG_FN void write_member(const piece_t *p, uint32_t place, uint32_t cell)
{
    const uint32_t row = p->owner.first_row + p->first_place + place;
    const uint32_t number = p->number[p->bucket[cell]], member = p->row[cell];
    p->args->clusters.measurement[row] = number;
    p->args->clusters.cell[row] = member;
}

SG_FN void write_members(sg_ctx_t ctx, const piece_t *p, bool in_order,
                         bool any_long)
{
    if (in_order) {
        SG_ROLLED
        SG_FOR_LANES (ctx, i, 0, p->n_cells) {
            write_member(p, place_by_key(p, i), i);
        }
    } else if (any_long) {
        list_by_network(ctx, p, false);
        SG_ROLLED
        SG_FOR_LANES (ctx, place, 0, p->n_cells) {
            write_member(p, place, p->list[place]);
        }
    } else {
        SG_ROLLED
        SG_FOR_LANES (ctx, i, 0, p->n_cells) {
            p->list[place_by_key(p, i)] = p->row[i];
        }
        sg_barrier(ctx);
        SG_ROLLED
        SG_FOR_LANES (ctx, i, 0, p->n_cells) {
            write_member(p, place_in_bucket(p, false, p->bucket[i], p->row[i]),
                         i);
        }
    }
}

#endif
