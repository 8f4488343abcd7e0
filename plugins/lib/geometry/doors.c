/* Finds what lies behind each stretch of each zone's walls. */
#include "builder.h"
#include <stdlib.h>

typedef struct {
    builder_t *builder;
    sg_geometry_t geometry; /* but for its doors */
    uint32_t volume;
    bool in_r;        /* a cylinder, as against a disc */
    bool is_outside;  /* of the volume, as against a cut through it */
    double at, sense; /* its r or z, and the sign of the way out */
    double low, high; /* its ends in the other coordinate */
    array_t breaks;   /* where along it the answer may change */
} wall_t;

static sg_status_t add_breaks(wall_t *wall, sg_tube_t tube)
{
    const double ends[] = {tube_low(tube, !wall->in_r),
                           tube_high(tube, !wall->in_r)};
    const bool touches = tube_low(tube, wall->in_r) <= wall->at + SAME_PLACE &&
                         tube_high(tube, wall->in_r) >= wall->at - SAME_PLACE;
    for (int i = 0; touches && i < 2; i++) {
        if (ends[i] > wall->low && ends[i] < wall->high) {
            SG_TRY(APPEND(wall->builder, wall->breaks, ends[i]));
        }
    }
    return SG_OK;
}

/* Breaks at the ends of all zones and all portals' masks on the wall. */
static sg_status_t find_breaks(wall_t *wall)
{
    const sg_geometry_t *geometry = &wall->geometry;
    const double low = wall->low, high = wall->high;
    wall->breaks.count = 0;
    SG_TRY(APPEND(wall->builder, wall->breaks, low));
    SG_TRY(APPEND(wall->builder, wall->breaks, high));
    for (size_t i = 0; i < wall->builder->zones.count; i++) {
        SG_TRY(add_breaks(wall, geometry->zones[i].tube));
    }
    for (uint32_t i = 0; wall->is_outside && i < geometry->n_volumes; i++) {
        const sg_volume_t *volume = &geometry->volumes[i];
        for (uint32_t j = 0; j < volume->n_portals; j++) {
            const sg_surface_t *portal =
                &geometry
                     ->surfaces[geometry->entries[volume->first_portal + j]];
            for (uint32_t k = 0;
                 k < portal->n_masks && geometry_is_aligned(portal); k++) {
                SG_TRY(add_breaks(
                    wall,
                    geometry_aligned_tube(
                        portal, &geometry->masks[portal->first_mask + k])));
            }
        }
    }
    qsort(wall->breaks.rows, wall->breaks.count, sizeof(double),
          geometry_compare);
    return SG_OK;
}

static sg_door_t door_at(const wall_t *wall, double along)
{
    const sg_geometry_t *geometry = &wall->geometry;
    const sg_vec_t point =
        wall->in_r ? sg_vec(wall->at, 0, along) : sg_vec(along, 0, wall->at);
    sg_door_t door = {.zone = SG_NONE, .surface = SG_NONE};
    uint32_t behind = wall->volume;
    if (wall->is_outside) {
        if (!geometry->volumes[wall->volume].is_tube) {
            return door;
        }
        door.surface =
            sg_find_portal(geometry, wall->volume, point, 2 * SAME_PLACE);
        if (door.surface == SG_NONE) {
            return door;
        }
        const sg_surface_t *portal = &geometry->surfaces[door.surface];
        double excess;
        behind = geometry
                     ->masks[sg_nearest_mask(
                         geometry, portal, sg_to_local(portal, point), &excess)]
                     .link;
        if (behind == SG_NONE) {
            door.flags = portal->flags & ~(uint32_t)SG_HAS_MATERIAL;
            return door;
        }
        const uint32_t twin =
            sg_find_portal(geometry, behind, point, 2 * SAME_PLACE);
        door.surface = twin == SG_NONE ? door.surface : twin;
        door.flags = geometry->surfaces[door.surface].flags;
    }
    const double beyond = wall->at + wall->sense * SAME_PLACE;
    door.zone = sg_find_zone(geometry, behind, wall->in_r ? beyond : along,
                             wall->in_r ? along : beyond);
    return door;
}

/* Appends the wall's doors, and gives the one that stands for them all. */
static sg_status_t add_wall(wall_t *wall, sg_door_t *whole)
{
    builder_t *builder = wall->builder;
    const size_t first = builder->doors.count;
    SG_TRY(find_breaks(wall));
    const double *breaks = wall->breaks.rows;
    /* Slivers come from rounding, and go to the door before them. */
    const double sliver = sg_min(4 * SAME_PLACE, (wall->high - wall->low) / 8);
    *whole = door_at(wall, (wall->low + wall->high) / 2);
    for (size_t i = 0; i + 1 < wall->breaks.count; i++) {
        if (breaks[i + 1] - breaks[i] <= sliver) {
            continue;
        }
        sg_door_t door = door_at(wall, (breaks[i] + breaks[i + 1]) / 2);
        door.from = wall->in_r ? breaks[i] : breaks[i] * breaks[i];
        if (builder->doors.count == first || door.zone != whole->zone ||
            door.surface != whole->surface) {
            SG_TRY(APPEND(builder, builder->doors, door));
            *whole = door;
        }
    }
    const size_t count = builder->doors.count - first;
    if (count > 1) {
        *whole = (sg_door_t){.zone = (uint32_t)first,
                             .surface = (uint32_t)count,
                             .flags = SG_IS_SPLIT};
    } else {
        builder->doors.count = first;
    }
    return SG_OK;
}

static sg_status_t add_walls(wall_t *wall)
{
    builder_t *builder = wall->builder;
    const size_t n_walls = SG_WALLS * builder->zones.count;
    sg_door_t door = {0};
    for (size_t i = 0; i < n_walls; i++) {
        SG_TRY(APPEND(builder, builder->doors, door));
    }
    for (size_t i = 0; i < n_walls; i++) {
        const sg_tube_t tube = wall->geometry.zones[i / SG_WALLS].tube;
        const bool in_r = i % SG_WALLS <= SG_WALL_OUTER, is_high = i % 2;
        wall->volume = wall->geometry.zone_volumes[i / SG_WALLS];
        const sg_tube_t outside = wall->geometry.volumes[wall->volume].tube;
        wall->in_r = in_r;
        wall->at = is_high ? tube_high(tube, in_r) : tube_low(tube, in_r);
        wall->sense = is_high ? 1 : -1;
        wall->is_outside = wall->at == tube_low(outside, in_r) ||
                           wall->at == tube_high(outside, in_r);
        wall->low = tube_low(tube, !in_r);
        wall->high = tube_high(tube, !in_r);
        SG_TRY(add_wall(wall, &door));
        ROWS(builder->doors, sg_door_t)[i] = door;
    }
    return SG_OK;
}

sg_status_t geometry_add_doors(builder_t *builder)
{
    wall_t wall = {.builder = builder, .geometry = geometry_so_far(builder)};
    const sg_status_t status = add_walls(&wall);
    free(wall.breaks.rows);
    return status;
}
