/* Finds the surface of each measurement. */
#include <sagitta/kernel.h>

#include "kalman/hits.h"
#include <sagitta/physics/sensor_id.h>

SG_FN uint64_t id_of(const sg_geometry_t *geometry, uint32_t surface)
{
    return sg_sensor_id(geometry->sources[surface],
                        geometry->surface_volumes[surface], surface);
}

SG_FN uint32_t first_slot(const hit_table_t *table, uint64_t id)
{
    const uint64_t mixed = (id ^ id >> 32) * 0x9e3779b97f4a7c15ull;
    return (uint32_t)(mixed >> 32) & table->last_slot;
}

/* Of surfaces that share an id, the first one counts. */
SG_FN void enter_surface(sg_ctx_t ctx, const hit_table_t *table,
                         uint32_t surface)
{
    (void)ctx;
    if (!(table->geometry.surfaces[surface].flags & SG_IS_SENSITIVE)) {
        return;
    }
    const uint64_t id = id_of(&table->geometry, surface);
    for (uint32_t slot = first_slot(table, id);;
         slot = (slot + 1) & table->last_slot) {
        const uint32_t other =
            sg_atomic_cas(&table->slots[slot], SG_NONE, surface);
        if (other == SG_NONE) {
            return;
        }
        if (id_of(&table->geometry, other) == id) {
            sg_atomic_min(&table->slots[slot], surface);
            return;
        }
    }
}
SG_ITEM_KERNEL(enter_surface, hit_table_t, 256, 4)

SG_FN uint32_t surface_with_id(const hit_table_t *table, uint64_t id)
{
    for (uint32_t slot = first_slot(table, id);;
         slot = (slot + 1) & table->last_slot) {
        const uint32_t surface = table->slots[slot];
        if (surface == SG_NONE || id_of(&table->geometry, surface) == id) {
            return surface;
        }
    }
}

SG_FN void place_hit(sg_ctx_t ctx, const hit_table_t *table, uint32_t row)
{
    const hit_input_const_t *in = &table->input;
    const bool is_strip = in->dimensions && in->dimensions[row] == 1;
    const uint32_t measured = in->subspace && in->subspace[row];
    hit_t hit = {{in->local0[row], in->local1[row]},
                 {in->var_local0[row], in->var_local1[row]}};
    bool valid = true;
    SG_UNROLL
    for (uint32_t axis = 0; axis < 2; axis++) {
        if (is_strip && axis != measured) {
            hit.local[axis] = 0;
            hit.variance[axis] = UNMEASURED;
        } else {
            valid &= sg_finitef(hit.local[axis]) &&
                     hit.variance[axis] >= 1e-12f && hit.variance[axis] <= 1e9f;
        }
    }
    const uint32_t surface = surface_with_id(table, in->geometry_id[row]);
    table->hits[row] = hit;
    table->surfaces[row] = surface;
    if (surface == SG_NONE || !valid) {
        const uint32_t event = SG_EVENT_OF(in->rows, row);
        sg_fault(ctx, event, row - in->rows.offsets[event],
                 valid ? FAULT_UNKNOWN_SURFACE : FAULT_BAD_HIT);
    }
}
SG_ITEM_KERNEL(place_hit, hit_table_t, 256, 4)
