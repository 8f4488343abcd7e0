/* Turns measurements into hits, sorted by layer, azimuth and place along. */
#include "grid.h"

#define REACH 3.5f /* standard deviations that a hit may be off */

SG_FN sg_vec_t vec_of3(const float v[3])
{
    return sg_vec(v[0], v[1], v[2]);
}

/* Sets the hit's position and axes, and turns the variances of angles into
 * those of lengths. */
SG_FN void put_on(const sg_layer_sensor_t *sensor, const float local[2],
                  hit_t *hit)
{
    const sg_vec_t u = vec_of3(sensor->u), v = vec_of3(sensor->v);
    const sg_vec_t centre = vec_of3(sensor->centre), w = sg_cross(u, v);
    const bool is_polar =
        sensor->shape == SG_SHAPE_RING || sensor->shape == SG_SHAPE_ANNULUS;
    const bool in_radians = sensor->shape == SG_SHAPE_CONCENTRIC_CYLINDER;
    if (is_polar || in_radians || sensor->shape == SG_SHAPE_CYLINDER) {
        const float radius = is_polar ? local[0] : sensor->radius;
        float sine, cosine;
        sg_sincosf(is_polar     ? local[1]
                   : in_radians ? local[0]
                                : local[0] / radius,
                   &sine, &cosine);
        const sg_vec_t radial = sg_along(sg_scale(cosine, u), sine, v);
        const sg_vec_t round = sg_cross(w, radial);
        hit->at = sg_along(sg_along(centre, radius, radial),
                           is_polar ? 0 : local[1], w);
        hit->a = is_polar ? radial : round;
        hit->b = is_polar ? round : w;
        hit->var_a *= in_radians ? radius * radius : 1;
        hit->var_b *= is_polar ? radius * radius : 1;
    } else if (hit->flags & IS_WIRE) {
        hit->at = sg_along(centre, local[1], w);
        hit->a = sg_vec(sg_absf(local[0]), 0, 0);
        hit->b = w;
    } else {
        hit->at = sg_along(sg_along(centre, local[0], u), local[1], v);
        hit->a = u;
        hit->b = v;
    }
}

SG_FN void swap_axes(hit_t *hit)
{
    const hit_t old = *hit;
    hit->a = old.b;
    hit->b = old.a;
    hit->var_a = old.var_b;
    hit->var_b = old.var_a;
    hit->length[0] = old.length[1];
    hit->length[1] = old.length[0];
}

SG_FN haze_t haze_of(const hit_t *hit)
{
    const sg_vec_t radial = sg_unit(sg_vec(hit->at.x, hit->at.y, 0));
    const sg_vec_t round = sg_vec(-radial.y, radial.x, 0);
    const bool is_wire = hit->flags & IS_WIRE;
    const sg_vec_t a = is_wire ? round : hit->a;
    const float var_a = hit->var_a + (is_wire ? square(hit->a.x) / 3 : 0);
    haze_t haze;
    haze.var_across = var_a * square(sg_dot_xy(a, round)) +
                      hit->var_b * square(sg_dot_xy(hit->b, round));
    haze.var_r = var_a * square(sg_dot_xy(a, radial)) +
                 hit->var_b * square(sg_dot_xy(hit->b, radial));
    haze.var_z = var_a * square(a.z) + hit->var_b * square(hit->b.z);
    haze.density = 0;
    return haze;
}

/* What a strip does not measure is anywhere on its sensor. */
SG_FN hit_t hit_from(const finding_t *a, uint32_t event, uint32_t row)
{
    const sg_hit_input_const_t *in = &a->input;
    const sg_layer_sensor_t *sensor = &a->layers.sensors[a->sensors[row]];
    const bool is_strip = in->dimensions && in->dimensions[row] == 1;
    const bool is_swapped = is_strip && in->subspace && in->subspace[row];
    const bool is_open[2] = {is_swapped, is_strip && !is_swapped};
    const float local[2] = {is_open[0] ? sensor->middle[0] : in->local0[row],
                            is_open[1] ? sensor->middle[1] : in->local1[row]};
    const bool is_wire =
        sensor->shape == SG_SHAPE_STRAW || sensor->shape == SG_SHAPE_DRIFT_CELL;
    hit_t hit;
    hit.var_a = is_open[0] ? square(sensor->reach[0]) / 3 : in->var_local0[row];
    hit.var_b = is_open[1] ? square(sensor->reach[1]) / 3 : in->var_local1[row];
    hit.sensor = a->sensors[row];
    hit.matter = sensor->matter;
    hit.layer = sensor->layer;
    hit.flags = (uint16_t)((is_strip ? IS_STRIP : 0) | (is_wire ? IS_WIRE : 0));
    hit.length[0] = hit.length[1] = 0;
    if (a->shapes.length0 && SG_EVENT_SIZE(a->shapes.rows, event) ==
                                 SG_EVENT_SIZE(in->rows, event)) {
        const uint32_t at =
            a->shapes.rows.offsets[event] + row - in->rows.offsets[event];
        hit.length[0] = (uint16_t)sg_bin_of(
            a->shapes.length0[at] * LENGTH_UNIT + 0.5f, 1u << 16);
        hit.length[1] = (uint16_t)sg_bin_of(
            a->shapes.length1[at] * LENGTH_UNIT + 0.5f, 1u << 16);
    }
    put_on(sensor, local, &hit);
    if (is_swapped && !is_wire) {
        swap_axes(&hit);
        hit.flags |= IS_SWAPPED;
    }
    hit.at.x -= a->beam.x + a->beam.x_tilt * (hit.at.z - a->beam.z);
    hit.at.y -= a->beam.y + a->beam.y_tilt * (hit.at.z - a->beam.z);
    return hit;
}

SG_FN point_t point_of(const hit_t *hit, uint32_t index)
{
    const sg_vec_t at = hit->at;
    const point_t point = {angle_of(at.y, at.x),
                           sg_sqrtf(sg_dot_xy(at, at)) + 1e-6f,
                           at.z,
                           index,
                           at.x,
                           at.y,
                           0,
                           SG_FAR};
    return point;
}

SG_FN bool is_sound(const sg_hit_input_const_t *in, uint32_t row)
{
    const bool is_strip = in->dimensions && in->dimensions[row] == 1;
    const uint32_t measured = in->subspace && in->subspace[row];
    bool sound = true;
    for (uint32_t axis = 0; axis < 2; axis++) {
        const float at = (axis ? in->local1 : in->local0)[row];
        const float variance = (axis ? in->var_local1 : in->var_local0)[row];
        sound &= (is_strip && axis != measured) ||
                 (sg_absf(at) < 1e9f && variance >= 1e-12f && variance <= 1e9f);
    }
    return sound;
}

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
    a->rows[row] = row;
    if (row >= SG_SIZE(a->input.rows)) {
        a->keys[row] = (uint64_t)a->n_cells << FINE_BITS;
        return;
    }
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
    sg_atomic_add(&a->first_hits[cell], 1);
}
SG_ITEM_KERNEL(key_hit, finding_t, 256, 2)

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

SG_FN void number_hit(sg_ctx_t ctx, const finding_t *a, uint32_t index)
{
    (void)ctx;
    a->hit_of[a->measurements[index]] = index;
    a->owners[index] = SG_NONE;
    a->is_free[index] = true;
    a->bids[index] = 0;
}
SG_ITEM_KERNEL(number_hit, finding_t, 256, 4)

SG_FN void place_hit(sg_ctx_t ctx, const finding_t *a, uint32_t row)
{
    (void)ctx;
    const uint32_t event = SG_EVENT_OF(a->input.rows, row),
                   index = a->hit_of[row];
    const hit_t hit = hit_from(a, event, row);
    const uint32_t *noisy =
        a->by_sensor + (event * a->layers.size.n_sensors + hit.sensor);
    const tag_t tag = {event, hit.layer, noisy[1] > noisy[0], false};
    point_t point = point_of(&hit, index);
    point.slope_low = tag.is_noisy ? 2 * SG_FAR : 0; /* so it is on no seed */
    a->hits[index] = hit;
    a->hazes[index] = haze_of(&hit);
    a->tags[index] = tag;
    a->all_points[index] = point;
    if (a->layers.sensors[hit.sensor].is_masked) {
        a->owners[index] = MASKED;
        a->is_free[index] = false;
    }
}
SG_ITEM_KERNEL(place_hit, finding_t, 256, 2)
