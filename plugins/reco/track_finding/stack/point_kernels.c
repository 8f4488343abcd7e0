/* Prepares the planes, places the hits, and sorts those that are free. */
#include "windows.h"

#define MAX_ON_PLANE 10000.0f /* hits */

SG_FN bool is_tracking(const sg_plane_t *plane)
{
    return plane->kind != SG_PLANE_PASSIVE && !plane->is_under_test;
}

/* Planes stand on two sides if the next is off by a quarter of their size. */
SG_FN extent_t shared_with(extent_t own, extent_t other)
{
    extent_t both;
    bool is_aside = false;
    for (int i = 0; i < 2; i++) {
        const float quarter = (own.high[i] - own.low[i]) / 4;
        const float low = other.low[i] - own.low[i];
        const float high = other.high[i] - own.high[i];
        is_aside |= sg_min(low, high) > quarter || sg_max(low, high) < -quarter;
        both.low[i] = sg_max(own.low[i], other.low[i]);
        both.high[i] = sg_min(own.high[i], other.high[i]);
    }
    both.high[0] = is_aside ? both.high[0] : -SG_FAR;
    return both;
}

SG_FN void lay_links(const model_t *m, uint32_t index, int way, uint16_t *links)
{
    uint32_t count = 0;
    for (uint32_t p = index + (uint32_t)way;
         p < m->n_planes && count < MAX_REACH; p += (uint32_t)way) {
        if (is_tracking(&m->planes[p]) &&
            m->planes[p].kind == SG_PLANE_PIXELS &&
            sg_absf(m->planes[p].frame.centre[2] -
                    m->planes[index].frame.centre[2]) > 0.1f) {
            links[count++] = (uint16_t)p;
        }
    }
    for (; count < MAX_REACH; count++) {
        links[count] = NO_PLANE;
    }
}

SG_FN void lay_station(sg_ctx_t ctx, const search_t *a, uint32_t index)
{
    (void)ctx;
    const model_t *m = &a->model;
    const sg_plane_t *plane = &m->planes[index];
    station_t *s = &a->stations[index];
    const float size[2] = {plane->high[0] - plane->low[0],
                           plane->high[1] - plane->low[1]};
    s->box = box_of(plane);
    s->z = plane->frame.centre[2];
    s->depth = size[0] * sg_absf(plane->frame.u[2]) +
               size[1] * sg_absf(plane->frame.v[2]);
    s->kick = kick_of(plane) * a->scattering_scale;
    s->area = size[0] * size[1] * sg_absf(plane->frame.w[2]);
    s->width = size[plane->pitch[0] < plane->pitch[1] ? 0 : 1];
    s->variance = plane->kind == SG_PLANE_STRIPS
                      ? 1e20f
                      : square(sg_max(plane->pitch[0], plane->pitch[1])) / 12;
    s->is_tracking = is_tracking(plane);
    s->is_tilted = sg_absf(plane->frame.w[2]) < 0.9999f;
    lay_links(m, index, -1, s->links[0]);
    lay_links(m, index, 1, s->links[1]);
    const uint32_t next =
        s->links[1][0] != NO_PLANE ? s->links[1][0] : s->links[0][0];
    s->shared = shared_with(
        s->box, next == NO_PLANE ? s->box : box_of(&m->planes[next]));

    line_t axis = {{0, 0, 0, 0, 0}, m->planes[0].frame.centre[2]};
    step_t step = no_step();
    advance(m, &axis, s->z, &step);
    s->bend[0] = step.bend[X];
    s->bend[1] = step.bend[Y];
}
SG_ITEM_KERNEL(lay_station, search_t, 64, 1)

SG_FN void enter(const search_t *a, uint32_t row, uint32_t cell)
{
    a->slots[row] = sg_atomic_add(&a->first_spots[cell], 1);
    a->bids[row] = 0;
}

SG_FN void raise_to(uint32_t *most, uint32_t value)
{
    if (value > sg_atomic_load(most)) {
        sg_atomic_max(most, value);
    }
}

/* It also counts the spots of the first pass. */
SG_FN void place_spot(sg_ctx_t ctx, const search_t *a, uint32_t row)
{
    const sg_const_rows_t rows = a->input.rows;
    const uint32_t event = SG_EVENT_OF(rows, row);
    const sg_plane_sensor_t *sensor =
        sg_plane_sensor(a->model.block, a->input.geometry_id[row]);
    if (SG_EVENT_SIZE(rows, event) >> ROW_BITS) {
        sg_fault(ctx, event, SG_NONE, FAULT_TOO_MANY);
        return;
    }
    if (!sensor) {
        sg_fault(ctx, event, row - rows.offsets[event],
                 SG_FAULT_UNKNOWN_SURFACE);
        return;
    }
    const float depth = depth_of(&a->depths, rows, event, row);
    const plane_hit_t hit = plane_hit(sensor, &a->input, row, depth);
    if (!is_sound(&hit, &a->input, row)) {
        sg_fault(ctx, event, row - rows.offsets[event], SG_FAULT_BAD_HIT);
        return;
    }
    const spot_t spot = {hit.x,
                         hit.y,
                         hit.z,
                         key_of(a, hit.x, hit.y),
                         {hit.variance[0], hit.variance[1]},
                         row,
                         (uint32_t)(sensor - sg_plane_sensors(a->model.block))};
    const uint32_t cell =
        (event * a->model.n_planes + sensor->plane) * a->n_bins +
        (uint32_t)(spot.key * ((float)a->n_bins / TURN));
    a->all[row] = spot;
    a->cells[row] = cell;
    a->owners[row] = SG_NONE;
    a->slots[row] = SG_NONE;
    if (a->stations[sensor->plane].is_tracking) {
        enter(a, row, cell);
    }
    raise_to(&a->events[event].deepest, sg_float_bits(sg_absf(depth)));
    if (a->model.has_collisions) {
        /* A strip may have its hit anywhere. */
        const bool is_strip = n_measured_by(hit.variance) == 1;
        const float r2 = radius2(a, hit.x, hit.y);
        raise_to(&a->events[event].nearness, ~sg_float_bits(is_strip ? 0 : r2));
        raise_to(&a->events[event].farthest,
                 sg_float_bits(is_strip ? SG_FAR : r2));
    }
}
SG_ITEM_KERNEL(place_spot, search_t, 256, 4)

SG_FN void count_spot(sg_ctx_t ctx, const search_t *a, uint32_t row)
{
    (void)ctx;
    if (a->slots[row] == SG_NONE) {
        return;
    }
    if (a->owners[row] != SG_NONE ||
        (a->pass.is_repeat &&
         a->events[event_of(a, row)].n_passes < a->pass_index)) {
        a->slots[row] = SG_NONE;
    } else {
        enter(a, row, a->cells[row]);
    }
}
SG_ITEM_KERNEL(count_spot, search_t, 256, 4)

SG_FN void sort_spot(sg_ctx_t ctx, const search_t *a, uint32_t row)
{
    (void)ctx;
    if (a->slots[row] != SG_NONE) {
        a->spots[a->first_spots[a->cells[row]] + a->slots[row]] = a->all[row];
    }
}
SG_ITEM_KERNEL(sort_spot, search_t, 256, 4)

/* Around collisions the density of hits falls as the square of the radius. A
 * beam may fill any part of a plane, so there the second nearest hit tells. */
SG_FN void weigh_spot(sg_ctx_t ctx, const search_t *a, uint32_t index)
{
    const spot_t *spot = &a->spots[index];
    const uint32_t event = event_of(a, spot->row), plane = plane_of(a, spot);
    const uint32_t *cells = cells_of(a, event, plane);
    const float count = spots_in(a, cells), share = sg_div(1, count + 1);
    a->triplets[index] = 0;
    if (count > MAX_ON_PLANE) {
        refuse(ctx, a, event);
        return;
    }
    if (n_measured_by(spot->variance) == 1) {
        a->rooms[index] = a->stations[plane].width * share;
        return;
    }
    if (a->model.has_collisions) {
        a->rooms[index] = 2 * SG_PI_F * radius2(a, spot->x, spot->y) * share;
        return;
    }
    float nearest = SG_FAR, second = SG_FAR;
    for (uint32_t i = cells[0]; count > 2 && i < cells[a->n_bins]; i++) {
        const float d2 = i == index ? SG_FAR
                                    : square(a->spots[i].x - spot->x) +
                                          square(a->spots[i].y - spot->y);
        second = sg_min(second, sg_max(nearest, d2));
        nearest = sg_min(nearest, d2);
    }
    /* Neighbours that are close by chance do not make a crowd. */
    const float least = 1000 * (spot->variance[0] + spot->variance[1]);
    a->rooms[index] =
        sg_min(a->stations[plane].area * share, SG_PI_F * second / 2 + least);
}
SG_ITEM_KERNEL(weigh_spot, search_t, 256, 4)
