/* Copies each measurement, and finds its hit. */
#include <sagitta/kernel.h>
#include <sagitta/physics/random.h>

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
    measurements_share_t *shares; /* room for twice `size` */
} cluster_t;

/* The hit's entry in the cluster's hash table, or the empty one for it. */
SG_FN measurements_share_t *share_of(cluster_t cluster, uint64_t hit)
{
    const uint32_t room = 2 * cluster.size;
    uint32_t at = (uint32_t)((sg_scramble(hit) >> 32) * room >> 32);
    while (cluster.shares[at].cell != SG_NONE &&
           cluster.hits[cluster.shares[at].cell] != hit) {
        at = at + 1 < room ? at + 1 : 0;
    }
    return &cluster.shares[at];
}

/* Of hits with equal charge, the one with the lowest id. */
SG_FN uint64_t strongest_hit(cluster_t cluster)
{
    uint64_t best = cluster.hits[cluster.cells[0]];
    bool mixed = false;
    for (uint32_t i = 1; i < cluster.size; i++) {
        mixed |= cluster.hits[cluster.cells[i]] != best;
    }
    if (!mixed) {
        return best;
    }
    for (uint32_t i = 0; i < 2 * cluster.size; i++) {
        cluster.shares[i].cell = SG_NONE;
        cluster.shares[i].charge = 0;
    }
    for (uint32_t i = 0; i < cluster.size; i++) {
        const uint32_t cell = cluster.cells[i];
        measurements_share_t *share = share_of(cluster, cluster.hits[cell]);
        share->cell = cell;
        share->charge += cluster.values[cell];
    }
    float most = share_of(cluster, best)->charge;
    for (uint32_t i = 0; i < 2 * cluster.size; i++) {
        const measurements_share_t share = cluster.shares[i];
        if (share.cell != SG_NONE &&
            (share.charge > most ||
             (share.charge == most && cluster.hits[share.cell] < best))) {
            best = cluster.hits[share.cell];
            most = share.charge;
        }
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
    const uint32_t first = a->clusters.rows.offsets[event] + a->sizes.first[at];
    const cluster_t cluster = {
        a->clusters.cell + first, a->sizes.size[at],
        a->cell_hits.hit_id + a->cell_hits.rows.offsets[event],
        a->cells.value + a->cells.rows.offsets[event], a->shares + 2 * first};
    const uint64_t hit = strongest_hit(cluster);
    return hit == SG_NO_HIT ? row : hit;
}

/* All loads come first, so that a GPU waits for them together. */
SG_FN void copy_row(const sg_measurements_const_t *in, uint32_t from,
                    const sg_measurements_t *out, uint32_t to)
{
#define LOAD(type, name, unit, help)                                           \
    SG_IF_##type(, const SG_TYPE_##type name = in->name[from];)
#define STORE(type, name, unit, help) SG_IF_##type(, out->name[to] = name;)
    SG_MEASUREMENTS(LOAD)
    SG_MEASUREMENTS(STORE)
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
