/* Looks along an arc for the wall by which it leaves a zone, and for the
 * surfaces that it crosses before. Each root is found on a parabola and then,
 * if that is not exact, on a second one fitted there, so that neither bending
 * nor grazing loses it. */
#ifndef SAGITTA_PHYSICS_SEARCH_H
#define SAGITTA_PHYSICS_SEARCH_H

#include <sagitta/physics/stepper.h>

#define SG_CANDIDATES 4
#define SG_MASK_TOLERANCE SG_R(1e-5) /* mm */
/* A path tolerance across a surface is at most this many along the track. */
#define SG_GRAZING SG_R(50)
#define SG_SETTLED SG_R(0.1) /* mm; a root that moved less needs no new fit */
#define SG_MAX_FITS 5
#define SG_MAX_ROWS 24u /* of a grid, in one search */

/* What lies ahead, by distance along the arc. */
typedef struct {
    sg_real_t distance[SG_CANDIDATES]; /* ascending */
    uint32_t surface[SG_CANDIDATES];   /* SG_NONE if unused */
    sg_real_t end;                     /* of the part that was searched */
    uint32_t wall;                     /* there, or SG_WALLS for none */
} sg_candidates_t;

/* What lies behind: the distance gone since the last crossing, and the
 * highest surface reported at that place. Ties are reported in ascending
 * order, so those up to it are done. */
typedef struct {
    sg_real_t since;
    uint32_t surface;
} sg_behind_t;

/* The gap to a wall, positive outside the zone. */
SG_FN sg_gap_t sg_gap_to_wall(sg_tube_t tube, uint32_t wall, sg_point_t p)
{
    if (wall >= SG_WALL_LOW) {
        const bool high = wall == SG_WALL_HIGH;
        return sg_gap_times(
            high ? SG_R(1) : SG_R(-1),
            sg_gap(p.r.z - (high ? tube.z_max : tube.z_min), p.d.z, p.k.z));
    }
    const bool outer = wall == SG_WALL_OUTER;
    const sg_real_t radius = outer ? tube.r_max : tube.r_min;
    return sg_gap_times(outer ? SG_R(1) : SG_R(-1),
                        sg_gap((sg_dot_xy(p.r, p.r) - radius * radius) / 2,
                               sg_dot_xy(p.r, p.d),
                               sg_dot_xy(p.d, p.d) + sg_dot_xy(p.r, p.k)));
}

/* A gap that rises towards zero and turns back may just reach it, which a
 * parabola from afar cannot tell. The search then ends short of the turn, and
 * the next one sees it from nearer. */
SG_FN void sg_approach_turn(sg_gap_t gap, sg_vec_t k, sg_real_t tolerance,
                            sg_candidates_t *found)
{
    const sg_real_t most = SG_R(0.75) * gap.slope;
    if (most + gap.bend * found->end < 0 && most > 0 && gap.value < 0) {
        const sg_real_t s = sg_div(most, -gap.bend), cube = s * s * s;
        if (cube * cube * sg_dot(k, k) > tolerance * tolerance) {
            found->end = s;
            found->wall = SG_WALLS;
        }
    }
}

/* `is_far` tells a first fit to a curve from a second, or from a line. */
SG_FN void sg_try_wall(sg_tube_t tube, uint32_t wall, sg_point_t point,
                       bool is_far, sg_real_t tolerance, sg_candidates_t *found)
{
    const sg_gap_t gap = sg_gap_to_wall(tube, wall, point);
    const sg_real_t end = found->end;
    if (gap.value + end * (gap.slope + end / 2 * gap.bend) < 0 &&
        (gap.slope <= 0 || gap.slope + 2 * end * gap.bend >= 0)) {
        return; /* inside at the end, and no turn on the way */
    }
    const sg_real_t distance = sg_rise(gap).distance;
    found->wall = distance < found->end ? wall : found->wall;
    found->end = sg_min(distance, found->end);
    if (is_far) {
        sg_approach_turn(gap, point.k, tolerance, found);
    }
}

/* Only outward crossings count, so a track on a wall needs no tolerance, and
 * one that rounding has put outside leaves at once. */
SG_FN void sg_try_walls(sg_tube_t tube, sg_point_t point, bool is_far,
                        sg_real_t tolerance, sg_candidates_t *found)
{
    const bool up = point.d.z > 0;
    found->wall = SG_WALLS;
    sg_try_wall(tube, SG_WALL_OUTER, point, is_far, tolerance, found);
    if (tube.r_min > 0) {
        sg_try_wall(tube, SG_WALL_INNER, point, is_far, tolerance, found);
    }
    sg_try_wall(tube, up ? SG_WALL_HIGH : SG_WALL_LOW, point, is_far, tolerance,
                found);
    const sg_real_t back = up ? -point.k.z : point.k.z;
    if (back > 0) {
        sg_try_wall(tube, up ? SG_WALL_LOW : SG_WALL_HIGH, point, false, 0,
                    found);
    }
}

/* Whether the first fit to the walls, which ended at `near`, needs a second. */
SG_FN bool sg_exit_is_rough(sg_tube_t tube, const sg_arc_t *arc,
                            uint32_t motion, sg_real_t tolerance,
                            sg_real_t near)
{
    /* Bending along z adds a cubic term to a cylinder's gap. */
    const sg_real_t radius = tube.r_min > 0 ? tube.r_min : tube.r_max;
    const bool is_exact =
        sg_arc_is_parabola(arc, motion, near, tolerance) &&
        near * near * near * sg_size(arc->start.k.z) < tolerance * radius;
    return motion != SG_STRAIGHT && near > 0 && !is_exact;
}

/* The second fit is trusted only a little further. */
SG_FN void sg_refit_exit(sg_tube_t tube, const sg_arc_t *arc, uint32_t motion,
                         sg_candidates_t *found)
{
    const sg_real_t near = found->end;
    found->end =
        found->wall == SG_WALLS ? 0 : sg_min(arc->length - near, near / 8);
    sg_try_walls(tube, sg_arc_at(arc, motion, near), false, 0, found);
    found->end += near;
}

SG_FN void sg_find_exit(sg_tube_t tube, const sg_arc_t *arc, uint32_t motion,
                        sg_real_t tolerance, sg_candidates_t *found)
{
    found->end = arc->length;
    sg_try_walls(tube, arc->start, motion != SG_STRAIGHT, tolerance, found);
    if (sg_exit_is_rough(tube, arc, motion, tolerance, found->end)) {
        sg_refit_exit(tube, arc, motion, found);
    }
    found->end = sg_max(found->end, 0);
}

SG_FN void sg_add_candidate(sg_candidates_t *found, sg_real_t distance,
                            uint32_t surface)
{
    bool known = false;
    SG_UNROLL
    for (int i = 0; i < SG_CANDIDATES; i++) {
        const sg_real_t other = found->distance[i];
        const uint32_t other_surface = found->surface[i];
        known |= distance == other && surface == other_surface;
        if (!known && (distance < other ||
                       (distance == other && surface < other_surface))) {
            found->distance[i] = distance;
            found->surface[i] = surface;
            distance = other;
            surface = other_surface;
        }
    }
    /* The search ends at the first that there is no room for. */
    if (!known && surface != SG_NONE) {
        found->end = sg_min(distance, found->end);
        found->wall = SG_WALLS;
    }
}

/* Surfaces at one place must be found together. If the search ended among
 * them, this leaves them all to a new one from that place. */
SG_FN void sg_drop_last_place(sg_candidates_t *found, sg_real_t place)
{
    sg_real_t cut = found->end;
    SG_UNROLL
    for (int i = SG_CANDIDATES - 1; i >= 0; i--) {
        cut = found->distance[i] > cut - place ? sg_min(found->distance[i], cut)
                                               : cut;
    }
    /* Those at the start are kept, so that the track gets on. */
    found->end = cut > place ? cut : found->end;
    cut = cut > place ? cut : found->end + place / SG_GRAZING;
    SG_UNROLL
    for (int i = 0; i < SG_CANDIDATES; i++) {
        found->surface[i] =
            found->distance[i] < cut ? found->surface[i] : SG_NONE;
    }
}

/* Whether a root at `distance` is still to be reported. */
SG_FN bool sg_is_ahead(sg_behind_t behind, uint32_t surface, sg_real_t distance,
                       sg_real_t slope, sg_real_t tolerance)
{
    const sg_real_t steepness = sg_max(slope, 1 / SG_GRAZING);
    const sg_real_t from_last =
        (distance + behind.since) * sg_max(slope, SG_R(1e-3));
    return distance * steepness > -tolerance &&
           (surface > behind.surface || from_last > tolerance);
}

/* A wire's gap is like a parabola only while the track's direction across the
 * wire turns little, which is not far if the track runs along the wire. */
SG_FN void sg_follow_wire(sg_vec_t wire, sg_point_t start,
                          sg_candidates_t *found)
{
    const sg_vec_t d = sg_across(start.d, wire), k = sg_across(start.k, wire);
    const sg_real_t dd = sg_dot(d, d), kk = 16 * sg_dot(k, k);
    if (found->end > 1 && dd < kk * found->end * found->end) {
        found->end = sg_max(sg_root(sg_div(dd, kk)), 1);
        found->wall = SG_WALLS;
    }
}

/* A place where the arc may cross a surface: `sense` times the gap rises. */
typedef struct {
    sg_real_t sense, limit;
    sg_real_t distance, slope;
    sg_vec_t place;
} sg_guess_t;

SG_FN sg_guess_t sg_guess(const sg_transport_config_t *config, sg_gap_t gap,
                          sg_real_t sense, const sg_candidates_t *found)
{
    const sg_rise_t rise = sg_rise(sg_gap_times(sense, gap));
    const sg_guess_t guess = {sense,
                              found->end + SG_NUMBER(config->path_tolerance),
                              rise.distance, rise.slope, sg_vec(0, 0, 0)};
    return guess;
}

enum { SG_GUESS_WRONG, SG_GUESS_ROUGH, SG_GUESS_GOOD };

/* Fits a new parabola at the guess if need be, and tells how it stands. */
SG_FN uint32_t sg_improve_guess(const sg_transport_config_t *config,
                                uint32_t motion, const sg_arc_t *arc,
                                const sg_surface_t *surface, bool is_last,
                                sg_guess_t *guess)
{
    if (!(guess->distance > -1 &&
          guess->distance < SG_R(1.5) * guess->limit + 1)) {
        return SG_GUESS_WRONG;
    }
    const sg_point_t point = sg_arc_at(arc, motion, guess->distance);
    guess->place = point.r;
    if (motion != SG_STRAIGHT &&
        (surface->flags & (SG_IS_CYLINDER | SG_IS_WIRE) ||
         !sg_arc_is_parabola(arc, motion, guess->distance,
                             SG_NUMBER(config->step_tolerance)))) {
        const sg_rise_t rise =
            sg_rise(sg_gap_times(guess->sense, sg_gap_to(surface, point)));
        guess->distance += rise.distance;
        guess->slope = rise.slope;
        if (!(sg_size(rise.distance) < SG_SETTLED || is_last)) {
            return SG_GUESS_ROUGH;
        }
        guess->place = sg_along(point.r, rise.distance, point.d);
    }
    return guess->slope > 0 && guess->distance <= guess->limit ? SG_GUESS_GOOD
                                                               : SG_GUESS_WRONG;
}

/* Lists a good guess if it is on the surface, by its `excess`, and is new. */
SG_FN void sg_take_guess(const sg_transport_config_t *config,
                         const sg_arc_t *arc, uint32_t flags, uint32_t index,
                         const sg_guess_t *guess, sg_real_t excess,
                         sg_behind_t behind, sg_candidates_t *found)
{
    const sg_real_t tolerance = SG_NUMBER(config->path_tolerance);
    const bool is_portal = flags & SG_IS_PORTAL;
    const sg_real_t allowed =
        SG_MASK_TOLERANCE + (flags & SG_IS_SENSITIVE ? arc->width : 0);
    sg_real_t distance = guess->distance;
    /* Portals overlap at their edges, and come after what they touch. */
    if (is_portal ? excess <= tolerance && distance > -SG_GRAZING * tolerance
                  : excess <= allowed && sg_is_ahead(behind, index, distance,
                                                     guess->slope, tolerance)) {
        distance = sg_size(distance) < tolerance ? 0 : distance;
        sg_add_candidate(found, distance + (is_portal ? tolerance : 0), index);
    }
}

/* Tries the root where `sense` times the gap rises. */
SG_FN void sg_try_root(const sg_transport_config_t *config, uint32_t motion,
                       const sg_arc_t *arc, const sg_surface_t *surface,
                       uint32_t index, sg_gap_t gap, sg_real_t sense,
                       sg_behind_t behind, sg_candidates_t *found)
{
    sg_guess_t guess = sg_guess(config, gap, sense, found);
    uint32_t verdict = SG_GUESS_ROUGH;
    for (int fits = 1; verdict == SG_GUESS_ROUGH; fits++) {
        verdict = sg_improve_guess(config, motion, arc, surface,
                                   fits == SG_MAX_FITS, &guess);
    }
    if (verdict == SG_GUESS_GOOD) {
        sg_take_guess(
            config, arc, surface->flags, index, &guess,
            sg_surface_excess(&config->geometry, surface, guess.place), behind,
            found);
    }
}

/* How the arc sets out towards a surface. */
typedef struct {
    sg_gap_t gap;
    sg_real_t sense;   /* of the first root */
    sg_real_t turning; /* negative if one of the other sense may follow */
} sg_approach_t;

/* It also ends the search where a parabola would mislead. */
SG_FN sg_approach_t sg_approach(const sg_transport_config_t *config,
                                uint32_t motion, const sg_arc_t *arc,
                                const sg_surface_t *surface,
                                sg_candidates_t *found)
{
    const sg_gap_t gap = sg_gap_to(surface, arc->start);
    const bool one_way = surface->flags & (SG_IS_WIRE | SG_IS_PORTAL);
    const sg_real_t one = 1;
    const sg_real_t sense = one_way
                                ? (surface->flags & SG_LEADS_IN ? -one : one)
                            : gap.slope < 0 ? -one
                                            : one;
    if (motion != SG_STRAIGHT) {
        sg_approach_turn(sg_gap_times(sense, gap), arc->start.k,
                         SG_NUMBER(config->step_tolerance), found);
        if (surface->flags & SG_IS_WIRE) {
            sg_follow_wire(surface->w, arc->start, found);
        }
    }
    const sg_approach_t approach = {
        gap, sense, one_way ? 0 : sense * (gap.slope + gap.bend * found->end)};
    return approach;
}

SG_FN void sg_try_surface(const sg_transport_config_t *config, uint32_t motion,
                          const sg_arc_t *arc, uint32_t index,
                          sg_behind_t behind, sg_candidates_t *found)
{
    const sg_surface_t surface = config->geometry.surfaces[index];
    const sg_approach_t approach =
        sg_approach(config, motion, arc, &surface, found);
    sg_real_t sense = approach.sense;
    for (bool turns = approach.turning < 0;; turns = false, sense = -sense) {
        sg_try_root(config, motion, arc, &surface, index, approach.gap, sense,
                    behind, found);
        if (!turns) {
            return;
        }
    }
}

/* A block of a grid's cells, and a place in it. */
typedef struct {
    uint32_t cell, last_cell; /* the first cells of the next and last rows */
    uint32_t columns, stride;
    uint32_t entry, second, end; /* in this row; `second` is its second cell */
    uint32_t seen;               /* SG_ENTRY_BELOW, after the first row */
} sg_window_t;

SG_FN uint32_t sg_row_of(const sg_zone_t *zone, sg_real_t value)
{
    return (uint32_t)(int32_t)sg_clamp(
        (value - zone->row_min) * zone->row_scale, 0, zone->last_row);
}

/* The cells within `margin` of the chord from a to b. */
SG_FN sg_window_t sg_window(const sg_zone_t *zone, sg_vec_t a, sg_vec_t b,
                            sg_real_t margin)
{
    const sg_vec_t chord = sg_sub(b, a);
    const sg_real_t nearest = sg_clamp(
        sg_div(-sg_dot_xy(a, chord), sg_dot_xy(chord, chord) + SG_TINY), 0, 1);
    const sg_vec_t inner = sg_along(a, nearest, chord);
    const sg_real_t r_min = sg_root(sg_dot_xy(inner, inner)) - margin;
    const sg_real_t r_max = sg_root(sg_max(sg_dot_xy(a, a), sg_dot_xy(b, b)));
    const bool in_r = zone->rows_in_r;
    const uint32_t row =
        sg_row_of(zone, in_r ? r_min : sg_min(a.z, b.z) - margin);
    const uint32_t last_row =
        sg_row_of(zone, (in_r ? r_max : sg_max(a.z, b.z)) + margin);

    const sg_real_t start = sg_turn(a.x, a.y);
    sg_real_t turn = sg_turn(b.x, b.y) - start;
    turn += turn > 2 ? SG_R(-4) : turn < -2 ? SG_R(4) : 0;
    const sg_real_t slack =
        sg_div(margin, sg_max(r_min, margin / 2)) + SG_R(1e-5);
    const sg_real_t low = start + 4 + sg_min(turn, 0) - slack;
    const sg_real_t high = start + 4 + sg_max(turn, 0) + slack;
    const uint32_t n = zone->n_columns;
    uint32_t column = (uint32_t)(int32_t)(sg_max(low, 0) * zone->column_scale);
    const uint32_t last =
        (uint32_t)(int32_t)(sg_min(high, 12) * zone->column_scale);
    sg_window_t window;
    window.columns = sg_min_u32(last - column + 1, n);
    column -= column >= n ? n : 0;
    column -= column >= n ? n : 0;
    window.stride = 2 * n;
    window.cell = zone->first_cell + row * window.stride + column;
    window.last_cell = window.cell + (last_row - row) * window.stride;
    window.entry = window.second = window.end = window.seen = 0;
    return window;
}

/* The next surface of a window, or SG_NONE. Few come twice. */
SG_FN uint32_t sg_window_next(const sg_geometry_t *geometry,
                              sg_window_t *window)
{
    for (;;) {
        if (window->entry < window->end) {
            const uint32_t seen =
                window->seen |
                (window->entry < window->second ? 0 : SG_ENTRY_LEFT);
            const uint32_t entry = geometry->entries[window->entry++];
            if (!(entry & seen)) {
                return entry & SG_ENTRY_SURFACE;
            }
        } else if (window->cell <= window->last_cell) {
            const uint32_t *cells = geometry->cells + window->cell;
            window->seen = window->end ? SG_ENTRY_BELOW : 0;
            window->entry = cells[0];
            window->second = cells[1];
            window->end = cells[window->columns];
            window->cell += window->stride;
        } else {
            return SG_NONE;
        }
    }
}

/* The window within `margin` of the arc up to `found->end`, which is lowered
 * first if that would take in many rows. */
SG_FN sg_window_t sg_window_around(const sg_zone_t *zone, const sg_arc_t *arc,
                                   uint32_t motion, sg_real_t margin,
                                   sg_candidates_t *found)
{
    const sg_vec_t d = arc->start.d, k = arc->start.k;
    const sg_real_t speed2 = zone->rows_in_r ? sg_dot_xy(d, d) : d.z * d.z;
    const sg_real_t rows = found->end * zone->row_scale;
    if (rows * rows * speed2 > SG_MAX_ROWS * SG_MAX_ROWS) {
        found->end =
            sg_div(SG_MAX_ROWS * sg_inverse_root(speed2), zone->row_scale);
        found->wall = SG_WALLS;
    }
    const sg_real_t s = found->end;

    if (motion != SG_STRAIGHT) {
        /* A curve strays from its chord by at most s^2 max|k| / 8. */
        const sg_vec_t last = sg_along(k, s, arc->j);
        margin += s * s / 8 * sg_root(sg_max(sg_dot(k, k), sg_dot(last, last)));
    }
    return sg_window(zone, arc->start.r, sg_arc_at(arc, motion, s).r, margin);
}

SG_FN sg_candidates_t sg_no_candidates(void)
{
    sg_candidates_t found;
    SG_UNROLL
    for (int i = 0; i < SG_CANDIDATES; i++) {
        found.distance[i] = SG_FAR;
        found.surface[i] = SG_NONE;
    }
    found.end = 0;
    found.wall = SG_WALLS;
    return found;
}

/* The first half of a search: no surfaces yet, and the way out of the zone. */
SG_FN sg_candidates_t sg_search_walls(const sg_transport_config_t *config,
                                      uint32_t motion, const sg_zone_t *zone,
                                      const sg_arc_t *arc)
{
    sg_candidates_t found = sg_no_candidates();
    sg_find_exit(zone->tube, arc, motion, SG_NUMBER(config->step_tolerance),
                 &found);
    return found;
}

/* The window for the second half, in a zone that has rows. */
SG_FN sg_window_t sg_search_window(const sg_transport_config_t *config,
                                   uint32_t motion, const sg_zone_t *zone,
                                   const sg_arc_t *arc, sg_candidates_t *found)
{
    return sg_window_around(
        zone, arc, motion,
        SG_GRAZING * SG_NUMBER(config->path_tolerance) + arc->width, found);
}

/* After the window's last surface. */
SG_FN void sg_search_close(const sg_transport_config_t *config,
                           sg_candidates_t *found)
{
    if (found->wall == SG_WALLS) {
        sg_drop_last_place(found,
                           SG_GRAZING * SG_NUMBER(config->path_tolerance));
    }
}

SG_FN sg_candidates_t sg_search(const sg_transport_config_t *config,
                                uint32_t motion, uint32_t zone_index,
                                const sg_arc_t *arc, sg_behind_t behind)
{
    const sg_zone_t zone = config->geometry.zones[zone_index];
    sg_candidates_t found = sg_search_walls(config, motion, &zone, arc);
    if (zone.n_rows == 0) {
        return found;
    }
    sg_window_t window = sg_search_window(config, motion, &zone, arc, &found);
    for (;;) {
        const uint32_t surface = sg_window_next(&config->geometry, &window);
        if (surface == SG_NONE) {
            break;
        }
        sg_try_surface(config, motion, arc, surface, behind, &found);
    }
    sg_search_close(config, &found);
    return found;
}

#endif
