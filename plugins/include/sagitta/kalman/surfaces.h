/* Looks up surfaces by geometry id, in a table of hits.h. */
#ifndef SAGITTA_KALMAN_SURFACES_H
#define SAGITTA_KALMAN_SURFACES_H

#include <sagitta/kalman/hits.h>
#include <sagitta/kernel.h>
#include <sagitta/physics/sensor_id.h>

SG_FN uint64_t sg_surface_id(const sg_geometry_t *geometry, uint32_t surface)
{
    return sg_sensor_id(geometry->sources[surface],
                        geometry->surface_volumes[surface], surface);
}

SG_FN uint32_t sg_first_slot(const sg_hit_table_t *table, uint64_t id)
{
    const uint64_t mixed = (id ^ id >> 32) * 0x9e3779b97f4a7c15ull;
    return (uint32_t)(mixed >> 32) & table->last_slot;
}

SG_FN uint32_t sg_surface_with_id(const sg_hit_table_t *table, uint64_t id)
{
    for (uint32_t slot = sg_first_slot(table, id);;
         slot = (slot + 1) & table->last_slot) {
        const uint32_t surface = table->slots[slot];
        if (surface == SG_NONE ||
            sg_surface_id(&table->geometry, surface) == id) {
            return surface;
        }
    }
}

#endif
