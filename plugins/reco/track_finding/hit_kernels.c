/* Sorts the hits by layer, azimuth and place along. */
#include "grid.h"
#include "hit.h"

#define REACH 3.5f /* standard deviations that a hit may be off */

/* Positive floats have the order of their bits. */
SG_FN void widen(grid_t *grid, float across, float along)
{
    const uint32_t old_across = sg_atomic_load(&grid->reach_across),
                   old_along = sg_atomic_load(&grid->reach_along);
    if (sg_float_bits(across) > old_across ||
        sg_float_bits(along) > old_along) {
        sg_atomic_max(&grid->reach_across, sg_float_bits(across));
        sg_atomic_max(&grid->reach_along, sg_float_bits(along));
    }
}

SG_FN void count_hit(sg_ctx_t ctx, const finding_t *a, uint32_t row)
{
    const uint32_t event = SG_EVENT_OF(a->input.rows, row);
    const uint64_t id = a->input.geometry_id[row];
    const uint32_t sensor = a->sensors[row] = sg_layer_sensor(&a->layers, id);
    if (sensor == SG_NONE || !is_sound(&a->input, row)) {
        sg_fault(ctx, event, row - a->input.rows.offsets[event],
                 sensor == SG_NONE ? SG_FAULT_UNKNOWN_SURFACE
                                   : SG_FAULT_BAD_HIT);
        return;
    }
    const hit_t hit = hit_from(a, event, row);
    grid_t *grid = grid_of(a, event, hit.layer);
    const float reach = hit.flags & IS_STRIP ? 1.8f : REACH;
    const haze_t haze = haze_of(&hit);
    widen(grid, reach * sg_sqrtf(haze.var_across) + REACH * sg_sqrtf(hit.var_a),
          reach * sg_sqrtf(is_disc(a, hit.layer) ? haze.var_r : haze.var_z));
    sg_atomic_add(&a->by_sensor[event * a->layers.size.n_sensors + sensor], 1);
}
SG_ITEM_KERNEL(count_hit, finding_t, 256, 2)

SG_FN void count_sensor(sg_ctx_t ctx, const finding_t *a, uint32_t item)
{
    (void)ctx;
    const uint32_t n_sensors = a->layers.size.n_sensors;
    count_up(
        &grid_of(a, item / n_sensors, a->layers.sensors[item % n_sensors].layer)
             ->n_hits,
        a->by_sensor[item]);
}
SG_ITEM_KERNEL(count_sensor, finding_t, 256, 4)

/* A layer has at most two cells for each hit, and one more. */
SG_FN void lay_grid(sg_ctx_t ctx, const finding_t *a, uint32_t item)
{
    const sg_layers_size_t size = a->layers.size;
    const uint32_t event = item / size.n_layers, i = item % size.n_layers;
    if (SG_EVENT_SIZE(a->input.rows, event) >> HIT_BITS) {
        sg_fault(ctx, event, SG_NONE, FAULT_TOO_MANY);
    }
    const beam_t beam = a->beam;
    const float z_far = sg_maxf(size.z_max - beam.z, beam.z - size.z_min);
    const float off_axis =
        sg_sqrtf(square(beam.x) + square(beam.y)) +
        z_far * sg_sqrtf(square(beam.x_tilt) + square(beam.y_tilt));
    uint32_t before = a->input.rows.offsets[event];
    for (uint32_t k = 0; k < i; k++) {
        before += grid_of(a, event, k)->n_hits;
    }
    const sg_layer_t *layer = &a->layers.layers[i];
    grid_t *grid = grid_of(a, event, i);
    const float off_along = layer->is_disc ? off_axis : 0;
    grid->at = layer->at;
    grid->depth = layer->depth + (layer->is_disc ? 0 : off_axis) + 1e-2f;
    grid->low = layer->low - off_along;
    grid->high = layer->high + off_along;
    grid->n_columns =
        sg_max_u32((uint32_t)sg_sqrtf(3.0f * (float)grid->n_hits), 1);
    grid->n_rows = sg_max_u32(2 * grid->n_hits / grid->n_columns, 1);
    grid->per_phi = (float)grid->n_rows / TWO_PI;
    grid->per_along = (float)grid->n_columns / (grid->high - grid->low);
    grid->first_cell = 2 * before + item;
    if (grid->n_hits) {
        sg_atomic_or(&a->events[event].read_volumes[layer->volume / 32],
                     1u << layer->volume % 32);
    }
}
SG_ITEM_KERNEL(lay_grid, finding_t, 64, 1)

SG_FN void key_hit(sg_ctx_t ctx, const finding_t *a, uint32_t row)
{
    (void)ctx;
    const uint32_t event = SG_EVENT_OF(a->input.rows, row);
    const hit_t hit = hit_from(a, event, row);
    const point_t point = point_of(&hit, row);
    const grid_t *grid = grid_of(a, event, hit.layer);
    const float along = along_of(&point, is_disc(a, hit.layer));
    const uint32_t column = column_of(grid, along);
    const uint32_t cell =
        grid->first_cell + row_of(grid, point.phi) * grid->n_columns + column;
    const float within = (along - grid->low) * grid->per_along - (float)column;
    a->keys[row] = (uint64_t)cell << FINE_BITS |
                   sg_bin_of(within * (1 << FINE_BITS), 1 << FINE_BITS);
    a->hit_of[row] = sg_atomic_add(&a->first_hits[cell], 1);
}
SG_ITEM_KERNEL(key_hit, finding_t, 256, 2)

SG_FN run_t cell_of(const finding_t *a, uint32_t row)
{
    const uint32_t *starts = a->first_hits + (a->keys[row] >> FINE_BITS);
    const run_t run = {starts[0], starts[1]};
    return run;
}

SG_FN uint64_t order_of(const finding_t *a, uint32_t row)
{
    return a->keys[row] % (1 << FINE_BITS) << 32 | row;
}

/* Lists a measurement in its cell, and frees the hit of the same number. */
SG_FN void file_hit(sg_ctx_t ctx, const finding_t *a, uint32_t row)
{
    (void)ctx;
    a->filed[cell_of(a, row).at + a->hit_of[row]] = order_of(a, row);
    if (a->hit_of[row] == FULL_CELL) {
        a->full_cells[sg_atomic_add(a->n_full_cells, 1)] = row;
    }
    a->owners[row] = SG_NONE;
    a->is_free[row] = true;
    a->bids[row] = 0;
}
SG_ITEM_KERNEL(file_hit, finding_t, 256, 4)

/* A bitonic sort whose comparisons all ascend, so that any length will do. */
SG_FN void sort_cell(sg_ctx_t ctx, const finding_t *a, SG_UNUSED char *shared,
                     uint32_t group)
{
    const run_t cell = cell_of(a, a->full_cells[group]);
    const uint32_t count = cell.end - cell.at;
    uint64_t *const orders = a->filed + cell.at;
    for (uint32_t half = 1; half < count; half *= 2) {
        for (uint32_t step = half; step; step /= 2) {
            SG_FOR_LANES (ctx, i, 0, count) {
                const uint32_t k = i ^ (step == half ? 2 * half - 1 : step);
                if (i < k && k < count) {
                    const uint64_t first = orders[i], second = orders[k];
                    orders[i] = first < second ? first : second;
                    orders[k] = first < second ? second : first;
                }
            }
            sg_barrier(ctx);
        }
    }
}
SG_GROUP_KERNEL(sort_cell, finding_t, char, 256, 4)

SG_FN void mark_noisy(sg_ctx_t ctx, const finding_t *a, uint32_t item)
{
    (void)ctx;
    const uint32_t n = a->by_sensor[item], n_sensors = a->layers.size.n_sensors;
    a->by_sensor[item] = 0;
    if (n > NOISY_HITS) {
        const sg_layer_sensor_t *sensor = &a->layers.sensors[item % n_sensors];
        const sg_layer_t *layer = &a->layers.layers[sensor->layer];
        const float radius =
            layer->is_disc ? (layer->low + layer->high) / 2 : layer->at;
        const float area = TWO_PI * radius * (layer->high - layer->low);
        const uint32_t on_layer =
            grid_of(a, item / n_sensors, sensor->layer)->n_hits;
        a->by_sensor[item] =
            (float)n * area > NOISY_RATIO * sensor->area * (float)on_layer;
    }
}
SG_ITEM_KERNEL(mark_noisy, finding_t, 256, 4)

/* Counts the hits that come before one in its cell, or bisects a full cell. */
SG_FN uint32_t number_hit(const finding_t *a, uint32_t row)
{
    run_t cell = cell_of(a, row);
    const uint64_t own = order_of(a, row);
    if (cell.end - cell.at > FULL_CELL) {
        while (cell.end - cell.at > 1) {
            const uint32_t middle = (cell.at + cell.end) / 2;
            const bool is_beyond = a->filed[middle] > own;
            cell.at = is_beyond ? cell.at : middle;
            cell.end = is_beyond ? middle : cell.end;
        }
    }
    uint32_t index = cell.at;
    for (uint32_t i = cell.at; i < cell.end && cell.end - cell.at > 1; i++) {
        index += a->filed[i] < own;
    }
    a->hit_of[row] = index;
    a->measurements[index] = row;
    return index;
}

/* Hits on their way to their places. */
typedef struct {
    hit_t hits[TRAY_HITS];
    point_t points[TRAY_HITS];
    uint32_t indices[TRAY_HITS];
} tray_t;

SG_FN void make_hit(const finding_t *a, uint32_t row, tray_t *tray, uint32_t at)
{
    const uint32_t event = SG_EVENT_OF(a->input.rows, row),
                   index = number_hit(a, row);
    const hit_t hit = hit_from(a, event, row);
    const uint32_t *noisy =
        a->by_sensor + (event * a->layers.size.n_sensors + hit.sensor);
    const tag_t tag = {event, hit.layer, noisy[1] > noisy[0], false};
    point_t point = point_of(&hit, index);
    point.slope_low = tag.is_noisy ? 2 * SG_FAR : 0; /* so it is on no seed */
    tray->hits[at] = hit;
    tray->points[at] = point;
    tray->indices[at] = index;
    a->hazes[index] = haze_of(&hit);
    a->tags[index] = tag;
    if (a->layers.sensors[hit.sensor].is_masked) {
        a->owners[index] = MASKED;
        a->is_free[index] = false;
    }
}

typedef struct __attribute__((aligned(16), may_alias)) {
    uint32_t words[4];
} piece_t;

/* A GPU writes the pieces of neighbouring lanes at once, but those of one lane
 * one after another. So each struct is shared among lanes. */
SG_FN void scatter(sg_ctx_t ctx, void *to, const void *from, uint32_t bytes,
                   const uint32_t *indices, uint32_t count)
{
    const uint32_t n = bytes / sizeof(piece_t);
    SG_FOR_LANES (ctx, i, 0, count * n) {
        ((piece_t *)to)[(uint64_t)indices[i / n] * n + i % n] =
            ((const piece_t *)from)[i];
    }
}

SG_FN void place_hits(sg_ctx_t ctx, const finding_t *a, tray_t *tray,
                      uint32_t group)
{
    const uint32_t first =
                       sg_min_u32(group * TRAY_HITS, SG_SIZE(a->input.rows)),
                   count =
                       sg_min_u32(SG_SIZE(a->input.rows) - first, TRAY_HITS);
    SG_FOR_LANES (ctx, i, 0, count) {
        make_hit(a, first + i, tray, i);
    }
    sg_barrier(ctx);
    scatter(ctx, a->hits, tray->hits, sizeof(hit_t), tray->indices, count);
    scatter(ctx, a->all_points, tray->points, sizeof(point_t), tray->indices,
            count);
}
SG_GROUP_KERNEL(place_hits, finding_t, tray_t, TRAY_HITS, 8)
