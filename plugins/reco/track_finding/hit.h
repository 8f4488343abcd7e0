/* A measurement as a hit in space. */
#ifndef FINDING_HIT_H
#define FINDING_HIT_H

#include "helix.h"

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

#endif
