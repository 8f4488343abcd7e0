/* Where a curve meets a surface, and what lies inside a surface's masks. */
#ifndef SAGITTA_PHYSICS_SHAPES_H
#define SAGITTA_PHYSICS_SHAPES_H

#include <sagitta/kernel.h>
#include <sagitta/physics/geometry.h>

/* A point of a curve, with the first two derivatives by path length. */
typedef struct {
    sg_vec_t r, d, k;
} sg_point_t;

/* A function along a curve that is zero on a surface, with two derivatives.
 * Near a plane or cylinder it is the distance along the normal. For a wire it
 * is the derivative of half the squared distance from it. */
typedef struct {
    sg_real_t value, slope, bend;
} sg_gap_t;

SG_FN sg_gap_t sg_gap(sg_real_t value, sg_real_t slope, sg_real_t bend)
{
    const sg_gap_t gap = {value, slope, bend};
    return gap;
}

SG_FN sg_gap_t sg_gap_times(sg_real_t factor, sg_gap_t gap)
{
    return sg_gap(factor * gap.value, factor * gap.slope, factor * gap.bend);
}

SG_FN sg_gap_t sg_gap_to(const sg_surface_t *surface, sg_point_t point)
{
    const sg_vec_t w = surface->w, e = sg_sub(point.r, surface->centre);
    const sg_gap_t plane =
        sg_gap(sg_dot(w, e), sg_dot(w, point.d), sg_dot(w, point.k));
    if (!(surface->flags & (SG_IS_CYLINDER | SG_IS_WIRE))) {
        return plane;
    }
    const sg_vec_t out = sg_along(e, -plane.value, w);
    const sg_vec_t across = sg_along(point.d, -plane.slope, w);
    const sg_real_t first = sg_dot(out, across);
    const sg_real_t second = sg_dot(across, across) + sg_dot(out, point.k);
    if (surface->flags & SG_IS_WIRE) {
        return sg_gap(first, second, 3 * sg_dot(across, point.k));
    }
    const sg_real_t radius = surface->bound0;
    const sg_real_t value = (sg_dot(out, out) - radius * radius) / 2;
    return sg_gap_times(sg_div(SG_R(1), radius), sg_gap(value, first, second));
}

/* Where the gap, taken as a parabola, rises through zero. */
typedef struct {
    /* SG_FAR if it never rises or stays below zero; the lowest point or a
     * place behind, if it stays above. */
    sg_real_t distance;
    sg_real_t slope; /* there; 0 if there is no such root */
} sg_rise_t;

SG_FN sg_rise_t sg_rise(sg_gap_t gap)
{
    const sg_real_t square = gap.slope * gap.slope - 2 * gap.value * gap.bend;
    const sg_real_t slope = sg_root(sg_max(square, 0));
    const sg_real_t sum = sg_size(gap.slope) + slope;
    const bool rising = gap.slope > 0;
    const bool found = gap.bend > 0 || (rising && square >= 0);
    const sg_real_t above = rising ? -2 * gap.value : sum;
    const sg_real_t below = rising ? sum : gap.bend;
    const sg_rise_t rise = {found ? sg_div(above, below) : SG_FAR,
                            found ? slope : 0};
    return rise;
}

SG_FN sg_vec_t sg_to_local(const sg_surface_t *surface, sg_vec_t position)
{
    const sg_vec_t e = sg_sub(position, surface->centre);
    return sg_vec(sg_dot(e, surface->u), sg_dot(e, surface->v),
                  sg_dot(e, surface->w));
}

/* About how far a local point on the surface lies outside a mask with these
 * bounds; negative inside. */
SG_FN sg_real_t sg_excess(uint32_t flags, sg_vec_t p, sg_real_t b0,
                          sg_real_t b1, sg_real_t b2)
{
    if (!(flags & (SG_IS_CYLINDER | SG_IS_WIRE | SG_IS_ROUND))) {
        return sg_max(sg_size(p.x) - (b0 + b2 * p.y), sg_size(p.y) - b1);
    }
    if (flags & SG_IS_CYLINDER) {
        return sg_max(b1 - p.z, p.z - b2);
    }
    const sg_real_t size = flags & SG_IS_ROUND
                               ? sg_root(sg_dot_xy(p, p))
                               : sg_max(sg_size(p.x), sg_size(p.y));
    return flags & SG_IS_WIRE ? sg_max(size - b0, sg_size(p.z) - b1)
                              : sg_max(b0 - size, size - b1);
}

SG_FN sg_real_t sg_mask_excess(uint32_t flags, const sg_mask_bounds_t *mask,
                               sg_vec_t p)
{
    const sg_real_t *b = mask->bounds;
    sg_real_t sideways = -SG_FAR;
    if (flags & (SG_IS_ANNULUS | SG_IS_SECTOR)) {
        const sg_real_t x = p.x * b[4] + p.y * b[5];
        const sg_real_t y = p.y * b[4] - p.x * b[5];
        sideways = sg_size(y) * b[6] - x * b[7];
        p = sg_vec(p.x - b[2], p.y - b[3], p.z);
    } else if (flags & SG_IS_MOVED) {
        const sg_real_t x = p.x - b[4], y = p.y - b[5];
        p = sg_vec(x * b[6] - y * b[7], x * b[7] + y * b[6], 0);
    }
    return sg_max(sideways, sg_excess(flags, p, b[0], b[1], b[2]));
}

/* The first mask that holds a local point or else the nearest, and its excess.
 */
SG_FN uint32_t sg_nearest_mask(const sg_geometry_t *geometry,
                               const sg_surface_t *surface, sg_vec_t p,
                               sg_real_t *excess)
{
    uint32_t nearest = surface->first_mask;
    *excess = SG_FAR;
    for (uint32_t i = 0; i<surface->n_masks && * excess> 0; i++) {
        const uint32_t mask = surface->first_mask + i;
        const sg_real_t outside =
            sg_mask_excess(surface->flags, &geometry->masks[mask], p);
        nearest = outside < *excess ? mask : nearest;
        *excess = sg_min(outside, *excess);
    }
    return nearest;
}

/* The same as sg_excess, for a global point and all of a surface's masks. */
SG_FN sg_real_t sg_surface_excess(const sg_geometry_t *geometry,
                                  const sg_surface_t *surface,
                                  sg_vec_t position)
{
    const sg_vec_t p = sg_to_local(surface, position);
    sg_real_t excess;
    if (surface->flags & SG_HAS_MASKS) {
        sg_nearest_mask(geometry, surface, p, &excess);
        return excess;
    }
    return sg_excess(surface->flags, p, surface->bound0, surface->bound1,
                     surface->bound2);
}

typedef struct {
    sg_real_t l0, l1;
} sg_local_t;

SG_FN sg_local_t sg_local(const sg_surface_t *surface, sg_vec_t position,
                          sg_vec_t direction)
{
    const uint32_t flags = surface->flags;
    const sg_vec_t p = sg_to_local(surface, position);
    sg_local_t local = {p.x, p.y};
    if (flags & SG_IS_WIRE) {
        const sg_real_t side = p.y * sg_dot(direction, surface->u) -
                               p.x * sg_dot(direction, surface->v);
        const sg_real_t distance = sg_root(sg_dot_xy(p, p));
        local.l0 = side < 0 ? -distance : distance;
        local.l1 = p.z;
    } else if (flags & (SG_IS_CYLINDER | SG_IS_ROUND)) {
        const sg_real_t angle = sg_angle(p.y, p.x);
        const sg_real_t arc =
            flags & SG_IS_CONCENTRIC ? angle : angle * surface->bound0;
        local.l0 = flags & SG_IS_CYLINDER ? arc : sg_root(sg_dot_xy(p, p));
        local.l1 = flags & SG_IS_CYLINDER ? p.z : angle;
    }
    return local;
}

/* The inverse of sg_local. */
SG_FN sg_vec_t sg_global(const sg_surface_t *surface, sg_local_t local,
                         sg_vec_t direction)
{
    const uint32_t flags = surface->flags;
    if (flags & SG_IS_WIRE) {
        return sg_along(sg_along(surface->centre, local.l1, surface->w),
                        local.l0, sg_unit(sg_cross(surface->w, direction)));
    }
    sg_vec_t p = sg_vec(local.l0, local.l1, 0);
    if (flags & (SG_IS_CYLINDER | SG_IS_ROUND)) {
        const bool cylinder = flags & SG_IS_CYLINDER;
        const sg_real_t radius = cylinder ? surface->bound0 : local.l0;
        const sg_real_t angle = !cylinder                  ? local.l1
                                : flags & SG_IS_CONCENTRIC ? local.l0
                                                           : local.l0 / radius;
        sg_real_t sine, cosine;
        SG_REAL_NAME(sg_sincos)(angle, &sine, &cosine);
        p = sg_vec(radius * cosine, radius * sine, cylinder ? local.l1 : 0);
    }
    const sg_vec_t offset = sg_along(
        sg_along(sg_scale(p.x, surface->u), p.y, surface->v), p.z, surface->w);
    return sg_add(surface->centre, offset);
}

#endif
