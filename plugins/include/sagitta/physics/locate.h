/* The volume and zone that hold a point, and the portal that it lies on. */
#ifndef SAGITTA_PHYSICS_LOCATE_H
#define SAGITTA_PHYSICS_LOCATE_H

#include <sagitta/physics/shapes.h>

SG_FN sg_real_t sg_tube_excess(sg_tube_t tube, sg_real_t r, sg_real_t z)
{
    const sg_real_t inner = tube.r_min > 0 ? tube.r_min - r : -SG_FAR;
    return sg_max(sg_max(inner, r - tube.r_max),
                  sg_max(tube.z_min - z, z - tube.z_max));
}

/* Whether a ray from the point crosses an odd number of the volume's portals.
 * Its slopes are no simple fractions, or it would hit the edges of boxes whose
 * sizes are round numbers. */
SG_FN bool sg_within_portals(const sg_geometry_t *geometry,
                             const sg_volume_t *volume, sg_vec_t position)
{
    const sg_point_t ray = {
        position, sg_vec(SG_R(0.46193719), SG_R(0.58930427), SG_R(0.66282311)),
        sg_vec(0, 0, 0)};
    bool inside = false;
    for (uint32_t i = 0; i < 2 * volume->n_portals; i++) {
        const sg_surface_t *portal =
            &geometry
                 ->surfaces[geometry->entries[volume->first_portal + i / 2]];
        const sg_rise_t rise = sg_rise(
            sg_gap_times(i % 2 ? SG_R(-1) : SG_R(1), sg_gap_to(portal, ray)));
        if (rise.slope > 0 && rise.distance > 0 &&
            sg_surface_excess(geometry, portal,
                              sg_along(ray.r, rise.distance, ray.d)) <= 0) {
            inside = !inside;
        }
    }
    return inside;
}

/* The zone of a volume that holds (r, z), or else the nearest. */
SG_FN uint32_t sg_find_zone(const sg_geometry_t *geometry, uint32_t volume,
                            sg_real_t r, sg_real_t z)
{
    const uint32_t first = geometry->volumes[volume].first_zone;
    const uint32_t end = first + geometry->volumes[volume].n_zones;
    uint32_t nearest = first;
    sg_real_t least = SG_FAR;
    for (uint32_t zone = first; zone < end && least > 0; zone++) {
        const sg_real_t excess =
            sg_tube_excess(geometry->zones[zone].tube, r, z);
        nearest = excess < least ? zone : nearest;
        least = sg_min(excess, least);
    }
    return nearest;
}

/* The first volume that holds the point, whose radius is `r`, or SG_NONE. */
SG_FN uint32_t sg_find_volume(const sg_geometry_t *geometry, sg_vec_t position,
                              sg_real_t r)
{
    for (uint32_t i = 0; i < geometry->n_volumes; i++) {
        const sg_volume_t *volume = &geometry->volumes[i];
        if (sg_tube_excess(volume->tube, r, position.z) <= 0 &&
            (volume->is_tube ||
             sg_within_portals(geometry, volume, position))) {
            return i;
        }
    }
    return SG_NONE;
}

/* The volume's portal nearest to a point, or SG_NONE if none is `within`. */
SG_FN uint32_t sg_find_portal(const sg_geometry_t *geometry, uint32_t volume,
                              sg_vec_t position, sg_real_t within)
{
    const sg_volume_t *owner = &geometry->volumes[volume];
    const sg_point_t point = {position, sg_vec(0, 0, 0), sg_vec(0, 0, 0)};
    uint32_t nearest = SG_NONE;
    for (uint32_t i = 0; i < owner->n_portals; i++) {
        const uint32_t index = geometry->entries[owner->first_portal + i];
        const sg_surface_t *portal = &geometry->surfaces[index];
        const sg_real_t distance =
            sg_max(sg_size(sg_gap_to(portal, point).value),
                   sg_surface_excess(geometry, portal, position));
        nearest = distance < within ? index : nearest;
        within = sg_min(distance, within);
    }
    return nearest;
}

#endif
