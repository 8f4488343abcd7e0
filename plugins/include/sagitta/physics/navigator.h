/* Finds the surfaces that a track crosses, in order.
 *
 *     sg_navigator_start    once: finds the volume
 *     sg_navigator_init     whenever sg_navigator_needs_init says so
 *     sg_navigator_distance how far to step
 *     sg_navigator_update   after that step: what was reached
 *
 * A wall between two volumes is reported once, as the portal of the volume
 * that is entered. */
#ifndef SAGITTA_PHYSICS_NAVIGATOR_H
#define SAGITTA_PHYSICS_NAVIGATOR_H

#include <sagitta/physics/locate.h>
#include <sagitta/physics/records.h>
#include <sagitta/physics/search.h>

/* The furthest that a track is moved, either way, to put it on its target. */
#define SG_MAX_OVERSTEP SG_R(1)

/* How far the candidates can be relied on. Whoever changes the track lowers it
 * with sg_navigator_distrust. */
enum {
    SG_TRUST_NONE, /* not at all */
    SG_TRUST_FAIR, /* those at the track's present place hold; others may not */
    SG_TRUST_HIGH, /* all hold, but each is intersected again on arrival */
    SG_TRUST_FULL  /* the track has not moved since they were found */
};

typedef struct {
    uint32_t zone, trust;
    sg_candidates_t ahead;
    sg_real_t gone; /* since they were found */
    sg_behind_t behind;
    uint32_t surface, flags; /* that the track is on; else SG_NONE and 0 */
} sg_navigator_t;

SG_FN uint32_t sg_navigator_volume(const sg_geometry_t *geometry,
                                   const sg_navigator_t *navigator)
{
    return navigator->zone == SG_NONE ? SG_NONE
                                      : geometry->zone_volumes[navigator->zone];
}

SG_FN sg_real_t sg_signed(sg_real_t size, sg_real_t sign)
{
    return sign > 0 ? size : sign < 0 ? -size : 0;
}

/* `d` is the direction of travel, and `volume` may be SG_NONE if not known. A
 * track on a wall starts in the volume behind it, so that the portal is its
 * first crossing. One that enters the world is on its portal straight away. */
SG_FN uint32_t sg_navigator_start(const sg_transport_config_t *config,
                                  sg_navigator_t *navigator, sg_vec_t position,
                                  sg_vec_t d, uint32_t volume)
{
    const sg_geometry_t *geometry = &config->geometry;
    const sg_real_t tolerance = SG_NUMBER(config->path_tolerance);
    const sg_real_t radius = sg_root(sg_dot_xy(position, position));
    memset(navigator, 0, sizeof *navigator);
    navigator->zone = navigator->surface = SG_NONE;
    navigator->behind.since = SG_FAR;
    for (int entering = 0; entering < 2; entering++) {
        const sg_real_t shift = entering ? tolerance : -tolerance;
        const sg_real_t r = radius + sg_signed(shift, sg_dot_xy(position, d));
        sg_vec_t near = sg_along(position, shift, d);
        near.z = position.z + sg_signed(shift, d.z);
        volume = volume == SG_NONE ? sg_find_volume(geometry, near, r) : volume;
        if (volume == SG_NONE) {
            continue;
        }
        navigator->zone = sg_find_zone(geometry, volume, r, near.z);
        if (entering) {
            navigator->surface =
                sg_find_portal(geometry, volume, position, 2 * tolerance);
        }
        if (navigator->surface != SG_NONE) {
            navigator->flags = geometry->surfaces[navigator->surface].flags;
        }
        return SG_TRACK_RUNNING;
    }
    return SG_TRACK_OUTSIDE;
}

SG_FN void sg_navigator_distrust(sg_navigator_t *navigator, uint32_t trust)
{
    navigator->trust = sg_min_u32(navigator->trust, trust);
}

SG_FN sg_real_t sg_navigator_distance(const sg_navigator_t *navigator)
{
    const sg_candidates_t *ahead = &navigator->ahead;
    return (ahead->surface[0] == SG_NONE ? ahead->end : ahead->distance[0]) -
           navigator->gone;
}

SG_FN bool sg_navigator_needs_init(const sg_transport_config_t *config,
                                   const sg_navigator_t *navigator)
{
    return navigator->trust == SG_TRUST_NONE ||
           (navigator->trust == SG_TRUST_FAIR &&
            sg_navigator_distance(navigator) >
                SG_GRAZING * SG_NUMBER(config->path_tolerance));
}

/* Takes on the result of a search from the track's present place. */
SG_FN void sg_navigator_renew(sg_navigator_t *navigator, sg_candidates_t found)
{
    navigator->ahead = found;
    navigator->gone = 0;
    navigator->trust = SG_TRUST_FULL;
}

SG_FN void sg_navigator_init(const sg_transport_config_t *config,
                             uint32_t motion, sg_navigator_t *navigator,
                             const sg_arc_t *arc)
{
    sg_navigator_renew(navigator, sg_search(config, motion, navigator->zone,
                                            arc, navigator->behind));
}

SG_FN sg_door_t sg_find_door(const sg_geometry_t *geometry, uint32_t zone,
                             uint32_t wall, sg_vec_t position)
{
    const sg_door_t whole = geometry->doors[SG_WALLS * zone + wall];
    if (!(whole.flags & SG_IS_SPLIT)) {
        return whole;
    }
    const sg_real_t key =
        wall < SG_WALL_LOW ? position.z : sg_dot_xy(position, position);
    uint32_t low = whole.zone;
    for (uint32_t count = whole.surface; count > 1;) {
        const uint32_t half = count / 2;
        low += geometry->doors[low + half].from <= key ? half : 0;
        count -= half;
    }
    return geometry->doors[low];
}

/* The same for a portal of a volume that is no tube. */
SG_FN sg_door_t sg_door_of_portal(const sg_transport_config_t *config,
                                  uint32_t index, sg_vec_t position)
{
    const sg_geometry_t *geometry = &config->geometry;
    const sg_surface_t *portal = &geometry->surfaces[index];
    sg_real_t excess;
    const uint32_t mask = sg_nearest_mask(
        geometry, portal, sg_to_local(portal, position), &excess);
    const uint32_t volume = geometry->masks[mask].link;
    sg_door_t door = {0, SG_NONE, index,
                      portal->flags & ~(uint32_t)SG_HAS_MATERIAL};
    if (volume != SG_NONE) {
        const uint32_t twin =
            sg_find_portal(geometry, volume, position,
                           SG_GRAZING * SG_NUMBER(config->path_tolerance));
        door.surface = twin == SG_NONE ? index : twin;
        door.flags = geometry->surfaces[door.surface].flags;
        door.zone =
            sg_find_zone(geometry, volume,
                         sg_root(sg_dot_xy(position, position)), position.z);
    }
    return door;
}

SG_FN uint32_t sg_pass_door(sg_navigator_t *navigator, sg_door_t door)
{
    navigator->trust = SG_TRUST_NONE;
    navigator->surface = door.surface;
    navigator->flags = door.flags;
    if (door.zone == SG_NONE) {
        return door.surface == SG_NONE ? SG_TRACK_NO_PORTAL
                                       : SG_TRACK_LEFT_WORLD;
    }
    navigator->zone = door.zone;
    if (door.surface != SG_NONE) {
        navigator->behind.since = SG_FAR;
    }
    return SG_TRACK_RUNNING;
}

/* Takes the first candidate off the list. */
SG_FN void sg_pass_candidate(sg_navigator_t *navigator, sg_real_t tolerance)
{
    sg_candidates_t *ahead = &navigator->ahead;
    sg_behind_t *behind = &navigator->behind;
    navigator->surface = ahead->surface[0];
    behind->surface = behind->since < SG_GRAZING * tolerance
                          ? sg_max_u32(behind->surface, navigator->surface)
                          : navigator->surface;
    behind->since = 0;
    SG_UNROLL
    for (int i = 0; i < SG_CANDIDATES - 1; i++) {
        ahead->distance[i] = ahead->distance[i + 1];
        ahead->surface[i] = ahead->surface[i + 1];
    }
    ahead->surface[SG_CANDIDATES - 1] = SG_NONE;
    const bool spent = ahead->surface[0] == SG_NONE && ahead->wall == SG_WALLS;
    sg_navigator_distrust(navigator, spent ? SG_TRUST_NONE : SG_TRUST_HIGH);
}

/* The path to a gap's nearby root, or 0 where the track only grazes it. */
SG_FN sg_real_t sg_overstep(sg_gap_t gap)
{

    const bool is_near =
        sg_size(gap.value) < SG_MAX_OVERSTEP * sg_size(gap.slope) &&
        sg_size(gap.value * gap.bend) < gap.slope * gap.slope / 4;
    return is_near ? sg_div(-gap.value, gap.slope) : 0;
}

/* Puts the track on its target, to which it has the gap `gap`, whether it fell
 * short or overstepped. Tells whether that is a door, still to be passed. */
SG_FN bool sg_navigator_land(const sg_transport_config_t *config,
                             uint32_t motion, sg_navigator_t *navigator,
                             sg_track_t *track, sg_vec_t k, sg_gap_t gap)
{
    const uint32_t target = navigator->ahead.surface[0];
    const sg_real_t rest = sg_overstep(gap);
    sg_nudge(track, motion, k, rest);
    const sg_real_t moved =
        sg_navigator_distance(navigator) + SG_NUMBER(config->sign) * rest;
    navigator->gone += moved;
    navigator->behind.since += moved;

    if (target == SG_NONE && navigator->ahead.wall == SG_WALLS) {
        navigator->surface = SG_NONE;
        navigator->trust = SG_TRUST_NONE;
        return false;
    }
    if (target != SG_NONE && !(navigator->flags & SG_IS_PORTAL)) {
        sg_pass_candidate(navigator, SG_NUMBER(config->path_tolerance));
        return false;
    }
    return true;
}

SG_FN sg_door_t sg_door_reached(const sg_transport_config_t *config,
                                const sg_navigator_t *navigator,
                                sg_vec_t position)
{
    const uint32_t target = navigator->ahead.surface[0];
    return target == SG_NONE ? sg_find_door(&config->geometry, navigator->zone,
                                            navigator->ahead.wall, position)
                             : sg_door_of_portal(config, target, position);
}

/* After a step of sg_navigator_distance: intersects the target again, puts the
 * track on it, and passes through it if it is a portal. Returns the track's
 * status. */
SG_FN uint32_t sg_navigator_update(const sg_transport_config_t *config,
                                   uint32_t motion, sg_navigator_t *navigator,
                                   sg_track_t *track)
{
    const sg_geometry_t *geometry = &config->geometry;
    const uint32_t target = navigator->ahead.surface[0];
    const uint32_t wall = navigator->ahead.wall;
    const sg_point_t point = {track->r, track->d,
                              sg_curvature(config, motion, track)};
    sg_gap_t gap = sg_gap(0, 0, 0);
    navigator->flags = 0;
    if (target != SG_NONE) {
        const sg_surface_t surface = geometry->surfaces[target];
        navigator->flags = surface.flags;
        gap = sg_gap_to(&surface, point);
    } else if (wall != SG_WALLS) {
        gap =
            sg_gap_to_wall(geometry->zones[navigator->zone].tube, wall, point);
    }
    if (!sg_navigator_land(config, motion, navigator, track, point.k, gap)) {
        return SG_TRACK_RUNNING;
    }
    return sg_pass_door(navigator,
                        sg_door_reached(config, navigator, track->r));
}

#endif
