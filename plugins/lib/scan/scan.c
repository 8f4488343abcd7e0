#include "scan.h"

#define SAGITTA 2.0 /* mm between a piece of the curve and its chord */
/* Two copies of a wall, written in single precision, lie within this. */
#define WALL 1e-3

double surface_margin(const sg_detector_t *detector, uint32_t surface,
                      vec_t position, uint32_t *link)
{
    const sg_detector_surface_t *s = &sg_detector_surfaces(detector)[surface];
    const sg_detector_mask_t *masks = surface_masks(detector, s);
    const vec_t local = to_local(&s->placement, position);
    double best = -SG_ANY;
    *link = masks->link;
    for (uint32_t i = 0; i < s->n_masks && best < 0; i++) {
        const double margin = shape_margin(s->shape, masks[i].bounds, local);
        if (margin > best) {
            best = margin;
            *link = masks[i].link;
        }
    }
    return best;
}

void hit_coordinates(const sg_detector_t *detector, uint32_t surface,
                     const point_t *point, double local[2])
{
    const sg_detector_surface_t *s = &sg_detector_surfaces(detector)[surface];
    shape_coordinates(s->shape, surface_masks(detector, s)->bounds,
                      to_local(&s->placement, point->position),
                      direction_to_local(&s->placement, point->direction),
                      local);
}

typedef struct {
    const sg_detector_t *detector;
    bool odd;
} parity_t;

static void count_crossing(void *data, uint32_t surface, const point_t *point,
                           double incidence)
{
    parity_t *parity = data;
    uint32_t link = 0;
    (void)incidence;
    parity->odd ^=
        surface_margin(parity->detector, surface, point->position, &link) >= 0;
}

/* A ray from inside crosses the portals an odd number of times. Three rays
 * vote, as one may slip through a seam. */
bool volume_holds(const scanner_t *scanner, uint32_t volume, vec_t position)
{
    static const vec_t directions[] = {{0.8317, 0.4729, 0.2909},
                                       {-0.3541, 0.7723, -0.5274},
                                       {0.2203, -0.6121, 0.7595}};
    int votes = 0;
    for (int i = 0; i < 2 || (i == 2 && votes == 1); i++) {
        const curve_t ray =
            curve_from(position, vec_unit(directions[i]), (vec_t){0, 0, 0});
        const point_t from = curve_at(&ray, 0),
                      to = curve_at(&ray, SCAN_LONGEST);
        parity_t parity = {scanner->detector, false};
        const meeting_t meeting = {scanner->detector, &ray, count_crossing,
                                   &parity};
        for (uint32_t p = scanner->first_portal[volume];
             p < scanner->first_portal[volume + 1]; p++) {
            curve_meet(&meeting, scanner->portals[p], &from, &to);
        }
        votes += parity.odd;
    }
    return votes >= 2;
}

uint32_t volume_at(const scanner_t *scanner, vec_t position)
{
    for (uint32_t volume = 0; volume < scanner->detector->n_volumes; volume++) {
        if (volume_holds(scanner, volume, position)) {
            return volume;
        }
    }
    return SG_NONE;
}

typedef struct {
    const sg_detector_t *detector;
    sg_buffer_t *hits;
    bool failed;
} collector_t;

static void collect(void *data, uint32_t surface, const point_t *point,
                    double incidence)
{
    collector_t *collector = data;
    hit_t hit = {.point = *point, .incidence = incidence, .surface = surface};
    hit.margin = surface_margin(collector->detector, surface, point->position,
                                &hit.link);
    if (hit.margin >= -SCAN_REACH) {
        sg_error_t error;
        collector->failed |=
            sg_buffer_add(collector->hits, &hit, sizeof hit, &error) != SG_OK;
    }
}

static int by_path(const void *left, const void *right)
{
    const hit_t *a = left, *b = right;
    return a->point.path != b->point.path
               ? SG_ORDER(a->point.path, b->point.path)
               : SG_ORDER(a->surface, b->surface);
}

typedef struct {
    const scanner_t *scanner;
    const curve_t *curve;
    hit_t *hits;
    size_t count;
} trace_t;

/* The volume whose portal the hit is inside of, or SG_NONE. */
static uint32_t portal_volume(const trace_t *trace, size_t index)
{
    const hit_t *hit = &trace->hits[index];
    const sg_detector_surface_t *surface =
        &sg_detector_surfaces(trace->scanner->detector)[hit->surface];
    return surface->type == SG_SURFACE_PORTAL && hit->margin >= -SCAN_ROUNDING
               ? surface->volume
               : SG_NONE;
}

/* The volume beyond the portal hits from `first` up to `end`. A plain wall
 * tells by its link; at a corner the point beyond is looked up. */
static uint32_t volume_beyond(const trace_t *trace, size_t first, size_t end,
                              uint32_t volume)
{
    uint32_t own = 0, all = 0, link = SG_NONE;
    for (size_t i = first; i < end; i++) {
        const uint32_t owner = portal_volume(trace, i);
        all += owner != SG_NONE;
        if (owner != SG_NONE && owner == volume) {
            own++;
            link = trace->hits[i].link;
        }
    }
    if (own == 1 && all == (link == SG_NONE ? 1 : 2)) {
        return link;
    }
    const double path = trace->hits[end - 1].point.path + WALL;
    return volume_at(trace->scanner, curve_at(trace->curve, path).position);
}

/* Marks the one portal to report among the hits from `first` up to `end`. */
static void mark_wall(const trace_t *trace, size_t first, size_t end,
                      uint32_t left, uint32_t entered)
{
    for (size_t i = first; i < end && left != entered; i++) {
        hit_t *hit = &trace->hits[i];
        const uint32_t owner = portal_volume(trace, i);
        if (owner != SG_NONE &&
            (entered == SG_NONE ? hit->link == SG_NONE : owner == entered)) {
            hit->reported = hit->point.path >= -SCAN_ROUNDING;
            return;
        }
    }
}

/* How far a hit is from the walls that come before and after it. */
static double wall_distance(const trace_t *trace, size_t index)
{
    double distance = SG_ANY;
    for (size_t i = 0; i < trace->count; i++) {
        const hit_t *wall = &trace->hits[i];
        if (portal_volume(trace, i) != SG_NONE) {
            const double along =
                wall->point.path - trace->hits[index].point.path;
            distance = lesser(distance, sg_abs(along) * wall->incidence);
        }
    }
    return distance;
}

/* A wire's cell may poke through a wall, and then ends there. Any other surface
 * has to be reported wherever it is. */
static void mark_part(const trace_t *trace, size_t index, uint32_t volume)
{
    hit_t *hit = &trace->hits[index];
    const sg_detector_surface_t *surface =
        &sg_detector_surfaces(trace->scanner->detector)[hit->surface];
    hit->astray = surface->volume != volume;
    if (surface_form(surface) == FORM_LINE) {
        const double distance = wall_distance(trace, index);
        hit->margin = lesser(hit->margin, hit->astray ? -distance : distance);
    }
    hit->reported =
        hit->margin >= -SCAN_ROUNDING && hit->point.path >= -SCAN_ROUNDING;
}

static void mark_reported(const trace_t *trace)
{
    const scanner_t *scanner = trace->scanner;
    const sg_detector_surface_t *surfaces =
        sg_detector_surfaces(scanner->detector);
    uint32_t volume =
        volume_at(scanner, curve_at(trace->curve, -WALL).position);
    size_t wall_end = 0;
    double exit = SG_ANY;
    for (size_t i = 0; i < trace->count && trace->hits[i].point.path <= exit;
         i++) {
        hit_t *hit = &trace->hits[i];
        if (surfaces[hit->surface].type != SG_SURFACE_PORTAL) {
            mark_part(trace, i, volume);
        } else if (i >= wall_end && portal_volume(trace, i) != SG_NONE) {
            const double beyond =
                hit->point.path + lesser(WALL / hit->incidence, SCAN_REACH);
            for (wall_end = i + 1;
                 wall_end < trace->count &&
                 trace->hits[wall_end].point.path <= beyond;) {
                wall_end++;
            }
            const uint32_t entered = volume_beyond(trace, i, wall_end, volume);
            mark_wall(trace, i, wall_end, volume, entered);
            exit = entered == SG_NONE ? hit->point.path + SCAN_ROUNDING : exit;
            volume = entered;
        }
    }
}

bool scan_curve(const scanner_t *scanner, const curve_t *curve, double length,
                sg_buffer_t *hits)
{
    collector_t collector = {scanner->detector, hits, false};
    const meeting_t meeting = {scanner->detector, curve, collect, &collector};
    const double piece =
        curve->curvature > 0 ? sg_sqrt(8 * SAGITTA / curve->curvature) : SG_ANY;
    const double reach = 2 * SCAN_REACH + (curve->curvature > 0 ? SAGITTA : 0);
    hits->bytes = 0;
    for (point_t from = curve_at(curve, -WALL); from.path < length;) {
        const point_t to = curve_at(curve, lesser(from.path + piece, length));
        scan_near_chord(scanner, &meeting, &from, &to, reach);
        from = to;
    }
    const trace_t trace = {scanner, curve, SG_BUFFER_ITEMS(*hits, hit_t),
                           SG_BUFFER_COUNT(*hits, hit_t)};
    if (trace.count) {
        qsort(trace.hits, trace.count, sizeof(hit_t), by_path);
        mark_reported(&trace);
    }
    return !collector.failed;
}
