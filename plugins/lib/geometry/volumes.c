/* Finds the form of each volume from its portals. */
#include "builder.h"

#include <sagitta/physics/sensor_id.h>

/* Between a volume that is no tube and the tube around it, in mm. */
#define PADDING 1.0

static bool same(double a, double b)
{
    return sg_abs(a - b) <= SAME_PLACE;
}

/* Whether all portals lie on the walls of one tube, which is then given. */
static bool find_tube(const sg_geometry_t *geometry, const sg_volume_t *volume,
                      sg_tube_t *tube)
{
    *tube = tube_empty();
    for (uint32_t pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < volume->n_portals; i++) {
            const sg_surface_t *portal =
                &geometry
                     ->surfaces[geometry->entries[volume->first_portal + i]];
            if (!geometry_is_aligned(portal)) {
                return false;
            }
            for (uint32_t j = 0; j < portal->n_masks; j++) {
                const sg_tube_t part = geometry_aligned_tube(
                    portal, &geometry->masks[portal->first_mask + j]);
                const bool in_r = portal->flags & SG_IS_CYLINDER;
                const double at = tube_low(part, in_r);
                *tube = tube_union(*tube, part);
                if (pass == 1 && !same(at, tube_low(*tube, in_r)) &&
                    !same(at, tube_high(*tube, in_r))) {
                    return false;
                }
            }
        }
    }
    return tube->r_min < tube->r_max && tube->z_min < tube->z_max;
}

/* The tube's limits may come from a mask's end. Take the walls' own. */
static void snap_to_walls(const sg_geometry_t *geometry, sg_volume_t *volume)
{
    sg_tube_t *tube = &volume->tube;
    tube->r_min = same(tube->r_min, 0) ? 0 : tube->r_min;
    for (uint32_t i = 0; i < volume->n_portals; i++) {
        const sg_surface_t *portal =
            &geometry->surfaces[geometry->entries[volume->first_portal + i]];
        const bool in_r = portal->flags & SG_IS_CYLINDER;
        const double at = in_r ? portal->bound0 : portal->centre.z;
        double *low = in_r ? &tube->r_min : &tube->z_min;
        double *high = in_r ? &tube->r_max : &tube->z_max;
        *(at - *low < *high - at ? low : high) = at;
    }
}

/* A point just off the middle of a portal's first mask, along its normal. */
static sg_vec_t beside(const sg_geometry_t *geometry,
                       const sg_surface_t *portal)
{
    const double *b = geometry->masks[portal->first_mask].bounds;
    sg_vec_t p = sg_vec(0, 0, SAME_PLACE);
    if (portal->flags & SG_IS_CYLINDER) {
        p = sg_vec(b[0] + SAME_PLACE, 0, (b[1] + b[2]) / 2);
    } else if (portal->flags & SG_IS_ANNULUS) {
        const double rho = (b[0] + b[1]) / 2 + b[2] * b[4] + b[3] * b[5];
        p = sg_vec(rho * b[4], rho * b[5], SAME_PLACE);
    } else if (portal->flags & SG_IS_ROUND) {
        p.x = (b[0] + b[1]) / 2;
    }
    return sg_along(
        sg_along(sg_along(portal->centre, p.x, portal->u), p.y, portal->v), p.z,
        portal->w);
}

static void orient_portals(builder_t *builder, const sg_volume_t *volume)
{
    const sg_geometry_t geometry = geometry_so_far(builder);
    for (uint32_t i = 0; i < volume->n_portals; i++) {
        sg_surface_t *portal =
            &ROWS(builder->surfaces,
                  sg_surface_t)[geometry.entries[volume->first_portal + i]];
        if (sg_within_portals(&geometry, volume, beside(&geometry, portal))) {
            portal->flags |= SG_LEADS_IN;
        }
    }
}

static sg_tube_t tube_around_items(const builder_t *builder)
{
    sg_tube_t tube = builder->items.count ? tube_empty() : (sg_tube_t){0};
    for (size_t i = 0; i < builder->items.count; i++) {
        tube = tube_union(tube, ROWS(builder->items, item_t)[i].tube);
    }
    return (sg_tube_t){0, tube.r_max + PADDING, tube.z_min - PADDING,
                       tube.z_max + PADDING};
}

static bool is_portal(const builder_t *builder, uint32_t surface)
{
    return ROWS(builder->surfaces, sg_surface_t)[surface].flags & SG_IS_PORTAL;
}

sg_status_t geometry_list_movable(builder_t *builder)
{
    const sg_detector_t *detector = builder->detector;
    for (uint32_t i = 0; i < detector->n_surfaces; i++) {
        if (sg_detector_surfaces(detector)[i].type == SG_SURFACE_SENSITIVE) {
            builder->items.count = builder->patches.count = 0;
            SG_TRY(geometry_add_item(builder, i));
            SG_TRY(APPEND(builder, builder->movable,
                          *ROWS(builder->items, item_t)));
        }
    }
    return SG_OK;
}

/* Adds the sensors of other volumes that reach into this one. A track that
 * starts on such a sensor has to look for its volume. */
static sg_status_t add_guests(builder_t *builder, uint32_t volume,
                              sg_tube_t tube)
{
    for (size_t i = 0; i < builder->movable.count; i++) {
        const item_t *item = &ROWS(builder->movable, item_t)[i];
        const sg_detector_surface_t *s =
            &sg_detector_surfaces(builder->detector)[item->surface];
        if (s->volume != volume && tubes_touch(item->tube, tube, 0)) {
            SG_TRY(geometry_add_item(builder, item->surface));
            ROWS(builder->sources, uint64_t)
            [item->surface] = sg_sensor_id(s->source, s->volume, item->surface);
            ROWS(builder->surface_volumes, uint32_t)[item->surface] = SG_NONE;
        }
    }
    return SG_OK;
}

sg_status_t geometry_add_volume(builder_t *builder, uint32_t index)
{
    const sg_detector_volume_t *from =
        &sg_detector_volumes(builder->detector)[index];
    const uint32_t end = from->first_surface + from->n_surfaces;
    sg_volume_t volume = {.first_zone = (uint32_t)builder->zones.count,
                          .first_portal = (uint32_t)builder->entries.count};
    for (uint32_t surface = from->first_surface; surface < end; surface++) {
        if (is_portal(builder, surface)) {
            SG_TRY(APPEND(builder, builder->entries, surface));
            volume.n_portals++;
        }
    }
    const sg_geometry_t geometry = geometry_so_far(builder);
    volume.is_tube = find_tube(&geometry, &volume, &volume.tube);

    builder->items.count = builder->patches.count = 0;
    for (uint32_t surface = from->first_surface; surface < end; surface++) {
        if (!volume.is_tube || !is_portal(builder, surface)) {
            SG_TRY(geometry_add_item(builder, surface));
        }
    }
    if (volume.is_tube) {
        snap_to_walls(&geometry, &volume);
    } else {
        volume.tube = tube_around_items(builder);
        orient_portals(builder, &volume);
    }

    SG_TRY(add_guests(builder, index, volume.tube));
    SG_TRY(geometry_add_zones(builder, volume.tube));
    volume.n_zones = (uint32_t)builder->zones.count - volume.first_zone;
    for (size_t i = volume.first_zone; i < builder->zones.count; i++) {
        SG_TRY(geometry_add_grid(builder, &ROWS(builder->zones, sg_zone_t)[i]));
        SG_TRY(APPEND(builder, builder->zone_volumes, index));
    }
    return APPEND(builder, builder->volumes, volume);
}
