/* Ties measurements to their surfaces. One file of a module's kernels must
 * include sagitta/kalman/hit_kernels.h, and its faults open with
 * SG_HIT_FAULT_TEXTS. */
#ifndef SAGITTA_KALMAN_HITS_H
#define SAGITTA_KALMAN_HITS_H

#include <sagitta/kalman/types.h>
#include <sagitta/physics/measurements.h>

typedef struct {
    sg_hit_input_const_t input;
    sg_geometry_t geometry;
    uint32_t *slots; /* a hash table of surfaces, by geometry id */
    uint32_t last_slot;
    /* By the measurement's row in the batch. */
    sg_hit_t *hits;
    uint32_t *surfaces;
} sg_hit_table_t;

SG_KERNEL(sg_enter_surface, sg_hit_table_t);
SG_KERNEL(sg_place_hit, sg_hit_table_t);

/* For an algorithm's `run`: a table with no hits, for sg_surface_with_id. */
SG_HOST_INLINE sg_hit_table_t sg_index_surfaces(sg_batch_t *batch,
                                                const sg_conditions_t *geometry)
{
    sg_hit_table_t table;
    memset(&table, 0, sizeof table);
    table.geometry = sg_geometry_view(geometry, false);
    table.last_slot = 1;
    while (table.last_slot < 2 * table.geometry.n_surfaces) {
        table.last_slot = 2 * table.last_slot + 1;
    }
    table.slots = SG_TAKE(batch, uint32_t, table.last_slot + 1ull);
    batch->host->fill(batch, table.slots, 0xff,
                      (table.last_slot + 1ull) * sizeof(uint32_t));
    SG_LAUNCH(batch, sg_enter_surface, &table, table.geometry.n_surfaces, NULL);
    return table;
}

/* Likewise, with the hits. */
SG_HOST_INLINE sg_hit_table_t sg_locate_hits(sg_batch_t *batch,
                                             sg_hit_input_const_t measurements,
                                             const sg_conditions_t *geometry)
{
    sg_hit_table_t table = sg_index_surfaces(batch, geometry);
    table.input = measurements;
    table.hits = SG_TAKE(batch, sg_hit_t, SG_CAPACITY(measurements.rows));
    table.surfaces = SG_TAKE(batch, uint32_t, SG_CAPACITY(measurements.rows));
    SG_LAUNCH(batch, sg_place_hit, &table, SG_CAPACITY(measurements.rows),
              SG_SIZE_AT(measurements.rows));
    return table;
}

#endif
