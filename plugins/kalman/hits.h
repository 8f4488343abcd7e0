/* Ties measurements to their surfaces, for the finder and the fit. */
#ifndef KALMAN_HITS_H
#define KALMAN_HITS_H

#include "kalman/types.h"

#define HIT_FIELDS(X)                                                          \
    X(ROWS, rows, "", "one row per measurement, in any order")                 \
    X(U64, geometry_id, "", "the source of a sensitive surface")               \
    X(F32, local0, "mm", "position on the surface")                            \
    X(F32, local1, "mm", "position on the surface")                            \
    X(F32, var_local0, "mm^2", "variance of local0")                           \
    X(F32, var_local1, "mm^2", "variance of local1")                           \
    X(U8, dimensions, "?", "1 on strips; 2 if absent")                         \
    X(U8, subspace, "?", "the coordinate that a strip measures; 0 if absent")
SG_COLLECTION(hit_input, HIT_FIELDS)

enum { FAULT_UNKNOWN_SURFACE, FAULT_BAD_HIT, HIT_FAULTS };

#define HIT_FAULT_TEXTS                                                        \
    [FAULT_UNKNOWN_SURFACE] = "the measurement's geometry id is not that of "  \
                              "a sensitive surface of the detector",           \
    [FAULT_BAD_HIT] = "the measurement has a position that is not finite, or " \
                      "a variance that is not between 1e-12 and 1e9"

typedef struct {
    hit_input_const_t input;
    sg_geometry_t geometry;
    uint32_t *slots; /* a hash table of surfaces, by geometry id */
    uint32_t last_slot;
    /* By the measurement's row in the batch. */
    hit_t *hits;
    uint32_t *surfaces;
} hit_table_t;

SG_KERNEL(enter_surface, hit_table_t);
SG_KERNEL(place_hit, hit_table_t);

/* Takes the table's memory. */
SG_HOST_INLINE hit_table_t take_hit_table(sg_batch_t *batch,
                                          const sg_table_t *measurements,
                                          sg_geometry_t geometry)
{
    hit_table_t table;
    table.input = hit_input_const_view(measurements);
    table.geometry = geometry;
    table.last_slot = 1;
    while (table.last_slot < 2 * geometry.n_surfaces) {
        table.last_slot = 2 * table.last_slot + 1;
    }
    table.slots = SG_TAKE(batch, uint32_t, table.last_slot + 1ull);
    table.hits = SG_TAKE(batch, hit_t, SG_CAPACITY(table.input.rows));
    table.surfaces = SG_TAKE(batch, uint32_t, SG_CAPACITY(table.input.rows));
    return table;
}

SG_HOST_INLINE void fill_hit_table(sg_batch_t *batch, const hit_table_t *table)
{
    batch->host->fill(batch, table->slots, 0xff,
                      (table->last_slot + 1ull) * sizeof(uint32_t));
    SG_LAUNCH(batch, enter_surface, table, table->geometry.n_surfaces, NULL);
    SG_LAUNCH(batch, place_hit, table, SG_CAPACITY(table->input.rows),
              SG_SIZE_AT(table->input.rows));
}

#endif
