/* Orders the hits, and writes their truth and smeared measurements. */
#include "simulate.h"

#include <sagitta/kernel.h>

SG_FN void simulate_key(sg_ctx_t ctx, const simulate_args_t *a, uint32_t slot)
{
    (void)ctx;
    if (slot >= *a->n_hits) { /* as many places are left at the end */
        a->keys[slot] = ~0ull;
        a->slots[slot] = slot;
        return;
    }
    const simulate_hit_t *hit = &a->hits[slot];
    const sg_sensor_t *sensor = sg_sensors(a->modules) + hit->sensor;
    uint64_t key = (uint64_t)hit->event * a->n_sensors + hit->sensor;
    for (int i = 1; i >= 0; i--) {
        const sg_readout_axis_t axis = sensor->axes[i];
        key = key << SIMULATE_CHANNEL_BITS / 2 |
              simulate_channel(sg_edges(a->modules) + axis.first_edge,
                               axis.bins, hit->local[i]);
    }
    const uint32_t place = a->first_hit[hit->particle] + hit->index;
    a->keys[place] = key;
    a->slots[place] = slot;
}
SG_ITEM_KERNEL(simulate_key, simulate_args_t, 256, 1)

SG_FN void put_truth(const simulate_args_t *a, const simulate_hit_t *hit,
                     uint64_t id, uint32_t row)
{
    const sg_truth_t *out = &a->truth;
    out->hit_id[row] = id;
    out->particle_id[row] = a->particles.particle_id[hit->particle];
    out->geometry_id[row] = sg_sensors(a->modules)[hit->sensor].key;
    out->tx[row] = hit->position[0];
    out->ty[row] = hit->position[1];
    out->tz[row] = hit->position[2];
    out->tpx[row] = hit->momentum[0];
    out->tpy[row] = hit->momentum[1];
    out->tpz[row] = hit->momentum[2];
    out->weight[row] = 0;
}

SG_FN void put_deposit(const sg_deposits_t *out, const simulate_hit_t *hit,
                       uint32_t row)
{
    out->tt[row] = hit->time;
    out->te[row] = hit->momentum[3];
    out->deltapx[row] = hit->change[0];
    out->deltapy[row] = hit->change[1];
    out->deltapz[row] = hit->change[2];
    out->deltae[row] = hit->change[3];
    out->index[row] = hit->index;
}

SG_FN void put_measurement(const simulate_args_t *a, const simulate_hit_t *hit,
                           uint32_t row)
{
    const sg_measurements_t *out = &a->measurements;
    const sg_sensor_t *sensor = sg_sensors(a->modules) + hit->sensor;
    sg_random_t random = simulate_random_of(a, hit);
    for (int i = 0; i < 2; i++) {
        const sg_readout_axis_t axis = sensor->axes[i];
        const bool measured = sensor->dimensions == 2 || i == sensor->swapped;
        const double sigma = measured && a->sigma[i] > 0
                                 ? a->sigma[i]
                                 : (double)sg_resolution(a->modules, axis);
        (i ? out->local1 : out->local0)[row] =
            measured ? (float)(hit->local[i] + sigma * sg_gauss(&random))
                     : sg_axis_middle(a->modules, axis);
        (i ? out->var_local1 : out->var_local0)[row] = (float)(sigma * sigma);
    }
    out->geometry_id[row] = sensor->key;
    out->dimensions[row] = sensor->dimensions;
    out->subspace[row] = sensor->swapped;
    out->n_cells[row] = 0;
    out->diameter[row] = 0;
    out->charge[row] = hit->path;
}

SG_FN void set_offset(sg_rows_t rows, uint32_t event, uint32_t offset)
{
    if (rows.offsets) {
        rows.offsets[event] = offset;
    }
}

SG_FN void open_event(const simulate_args_t *a, uint32_t event)
{
    const uint32_t first = simulate_first_hit(a, event);
    set_offset(a->truth.rows, event, first);
    set_offset(a->deposits.rows, event, first);
    set_offset(a->measurements.rows, event, a->as_cells ? 0 : first);
    set_offset(a->hit_ids.rows, event, a->as_cells ? 0 : first);
    set_offset(a->cells.rows, event, 0);
    set_offset(a->cells.modules, event, 0);
    set_offset(a->cell_hits.rows, event, 0);
    if (event < a->particles.rows.n_events) {
        a->truth.complete[event] = 1;
        if (a->deposits.as_cells) {
            a->deposits.as_cells[event] = a->as_cells;
        }
    }
}

SG_FN void simulate_emit(sg_ctx_t ctx, const simulate_args_t *a, uint32_t row)
{
    (void)ctx;
    if (row <= a->particles.rows.n_events) {
        open_event(a, row);
    }
    if (row >= *a->n_hits) {
        return;
    }
    const simulate_hit_t *hit = &a->hits[a->sorted_slots[row]];
    const uint64_t id = row - simulate_first_hit(a, hit->event);
    put_truth(a, hit, id, row);
    if (a->deposits.index) {
        put_deposit(&a->deposits, hit, row);
    }
    if (!a->as_cells && a->measurements.local0) {
        put_measurement(a, hit, row);
    }
    if (!a->as_cells && a->hit_ids.hit_id) {
        a->hit_ids.hit_id[row] = id;
    }
}
SG_ITEM_KERNEL(simulate_emit, simulate_args_t, 256, 1)
