/* Finds the surface of each measurement; see hits.h. */
#ifndef SAGITTA_KALMAN_HIT_KERNELS_H
#define SAGITTA_KALMAN_HIT_KERNELS_H

#include <sagitta/kalman/surfaces.h>

/* Of surfaces that share an id, the first one counts. */
SG_FN void sg_enter_surface(sg_ctx_t ctx, const sg_hit_table_t *table,
                            uint32_t surface)
{
    (void)ctx;
    if (!(table->geometry.surfaces[surface].flags & SG_IS_SENSITIVE)) {
        return;
    }
    const uint64_t id = sg_surface_id(&table->geometry, surface);
    for (uint32_t slot = sg_first_slot(table, id);;
         slot = (slot + 1) & table->last_slot) {
        const uint32_t other =
            sg_atomic_cas(&table->slots[slot], SG_NONE, surface);
        if (other == SG_NONE) {
            return;
        }
        if (sg_surface_id(&table->geometry, other) == id) {
            sg_atomic_min(&table->slots[slot], surface);
            return;
        }
    }
}
SG_ITEM_KERNEL(sg_enter_surface, sg_hit_table_t, 256, 4)

SG_FN void sg_place_hit(sg_ctx_t ctx, const sg_hit_table_t *table, uint32_t row)
{
    const sg_hit_input_const_t *in = &table->input;
    const bool is_strip = in->dimensions && in->dimensions[row] == 1;
    const uint32_t measured = in->subspace && in->subspace[row];
    sg_hit_t hit = {{in->local0[row], in->local1[row]},
                    {in->var_local0[row], in->var_local1[row]}};
    bool valid = true;
    SG_UNROLL
    for (uint32_t axis = 0; axis < 2; axis++) {
        if (is_strip && axis != measured) {
            hit.local[axis] = 0;
            hit.variance[axis] = SG_UNMEASURED;
        } else {
            valid &= sg_finitef(hit.local[axis]) &&
                     hit.variance[axis] >= 1e-12f && hit.variance[axis] <= 1e9f;
        }
    }
    const uint32_t surface = sg_surface_with_id(table, in->geometry_id[row]);
    table->hits[row] = hit;
    table->surfaces[row] = surface;
    if (surface == SG_NONE || !valid) {
        const uint32_t event = SG_EVENT_OF(in->rows, row);
        sg_fault(ctx, event, row - in->rows.offsets[event],
                 valid ? SG_FAULT_UNKNOWN_SURFACE : SG_FAULT_BAD_HIT);
    }
}
SG_ITEM_KERNEL(sg_place_hit, sg_hit_table_t, 256, 4)

#endif
