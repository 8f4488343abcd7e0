/* Copies each measurement, and finds its hit. */
#include <sagitta/kernel.h>

#include "measurements.h"

enum { FAULT_BOTH, FAULT_IDS };

SG_FN uint32_t start_of(sg_const_rows_t rows, uint32_t event)
{
    return rows.offsets ? rows.offsets[event] : 0;
}

SG_FN uint32_t size_of(sg_const_rows_t rows, uint32_t event)
{
    return start_of(rows, event + 1) - start_of(rows, event);
}

SG_FN uint32_t joined_start(const measurements_args_t *a, uint32_t event)
{
    return start_of(a->clustered.rows, event) + start_of(a->given.rows, event);
}

typedef struct {
    const uint32_t *cells;
    uint32_t size;
    const uint64_t *hits;
    const float *values;
} cluster_t;

/* Of hits with equal charge, the one with the lowest id. Hits are taken in
 * ascending order, with one pass over the cells for each. */
SG_FN uint64_t strongest_hit(cluster_t cluster)
{
    uint64_t best = SG_NO_HIT, hit = SG_NO_HIT;
    for (uint32_t i = 0; i < cluster.size; i++) {
        const uint64_t other = cluster.hits[cluster.cells[i]];
        hit = other < hit ? other : hit;
    }
    float most = 0;
    while (hit != SG_NO_HIT) {
        uint64_t next = SG_NO_HIT;
        float charge = 0;
        for (uint32_t i = 0; i < cluster.size; i++) {
            const uint64_t other = cluster.hits[cluster.cells[i]];
            charge += other == hit ? cluster.values[cluster.cells[i]] : 0;
            next = other > hit && other < next ? other : next;
        }
        if (best == SG_NO_HIT || charge > most) {
            best = hit;
            most = charge;
        }
        hit = next;
    }
    return best;
}

SG_FN uint64_t hit_of_cluster(const measurements_args_t *a, uint32_t event,
                              uint32_t row)
{
    if (!a->cell_hits.hit_id || !a->sizes.size || !a->clusters.cell) {
        return row;
    }
    const uint32_t at = a->sizes.rows.offsets[event] + row;
    const cluster_t cluster = {
        a->clusters.cell + a->clusters.rows.offsets[event] + a->sizes.first[at],
        a->sizes.size[at],
        a->cell_hits.hit_id + a->cell_hits.rows.offsets[event],
        a->cells.value + a->cells.rows.offsets[event]};
    const uint64_t hit = strongest_hit(cluster);
    return hit == SG_NO_HIT ? row : hit;
}

SG_FN void copy_row(const sg_measurements_const_t *in, uint32_t from,
                    const sg_measurements_t *out, uint32_t to)
{
#define COPY(type, name, unit, help)                                           \
    SG_IF_##type((void)0, out->name[to] = in->name[from]);
    SG_MEASUREMENTS(COPY)
}

SG_FN bool ids_fit(const measurements_args_t *a, uint32_t event)
{
    return (!a->cell_hits.hit_id || size_of(a->cell_hits.rows, event) ==
                                        size_of(a->cells.rows, event)) &&
           (!a->given_ids.hit_id ||
            size_of(a->given_ids.rows, event) == size_of(a->given.rows, event));
}

/* The first items write the offsets, and the others a row each. */
SG_FN void measurements_join(sg_ctx_t ctx, const measurements_args_t *a,
                             uint32_t item)
{
    if (item <= a->n_events) {
        a->out.rows.offsets[item] = joined_start(a, item);
        if (a->ids.rows.offsets) {
            a->ids.rows.offsets[item] = joined_start(a, item);
        }
        return;
    }
    const uint32_t to = item - a->n_events - 1;
    if (to >= joined_start(a, a->n_events)) {
        return;
    }
    uint32_t event = 0;
    for (uint32_t count = a->n_events; count > 1;) {
        const uint32_t half = count / 2;
        event += joined_start(a, event + half) <= to ? half : 0;
        count -= half;
    }
    const uint32_t row = to - joined_start(a, event);
    const bool clustered = size_of(a->clustered.rows, event) > 0;
    const bool both = clustered && size_of(a->given.rows, event) > 0;
    if (both || !ids_fit(a, event)) {
        sg_fault(ctx, event, SG_NONE, both ? FAULT_BOTH : FAULT_IDS);
        return;
    }
    const sg_measurements_const_t *in = clustered ? &a->clustered : &a->given;
    const uint32_t from = start_of(in->rows, event) + row;
    copy_row(in, from, &a->out, to);
    if (a->ids.hit_id) {
        a->ids.hit_id[to] = clustered ? hit_of_cluster(a, event, row)
                            : a->given_ids.hit_id ? a->given_ids.hit_id[from]
                                                  : row;
    }
}
SG_ITEM_KERNEL(measurements_join, measurements_args_t, 256, 1)
