/* A crossing is a zero of a function of the path whose second derivative has a
 * known bound. That bound proves an interval free of zeros, or monotonic;
 * otherwise the interval is halved. So no zero is missed, whatever the angle
 * between field and surface. */
#include "curve.h"

/* Two crossings closer than this are a graze, and neither is reported. */
#define SHORTEST_INTERVAL 1e-2
/* Of 1 - cos^2 between track and wire: below it there is no crossing. */
#define PARALLEL_TO_WIRE 1e-5

curve_t curve_from(vec_t start, vec_t direction, vec_t bending)
{
    const double strength = vec_norm(bending);
    if (strength < 1e-30) {
        return (curve_t){.start = start, .along = direction};
    }
    curve_t curve = {
        .start = start, .axis = vec_unit(bending), .turn = -strength};
    curve.along = vec_scale(curve.axis, vec_dot(direction, curve.axis));
    curve.across = vec_sub(direction, curve.along);
    curve.sideways = vec_cross(curve.axis, direction);
    curve.curvature = strength * vec_norm(curve.across);
    return curve;
}

point_t curve_at(const curve_t *curve, double path)
{
    point_t point = {path, vec_along(curve->start, path, curve->along),
                     curve->along};
    if (curve->turn != 0) {
        double sine, cosine;
        sg_sincos(curve->turn * path / 2, &sine, &cosine);
        const double rise = 2 * sine * cosine, fall = 2 * sine * sine;
        point.position =
            vec_along(point.position, rise / curve->turn, curve->across);
        point.position =
            vec_along(point.position, fall / curve->turn, curve->sideways);
        point.direction = vec_along(point.direction, 1 - fall, curve->across);
        point.direction = vec_along(point.direction, rise, curve->sideways);
    }
    return point;
}

typedef struct {
    const meeting_t *meeting;
    uint32_t surface;
    const sg_placement_t *frame;
    shape_form_t form;
    double radius;
} search_t;

typedef struct {
    point_t point;
    double value, slope;
    vec_t position, direction; /* local */
} sample_t;

/* The function is z on a plane, (rho^2 - R^2) / 2 on a cylinder, and the
 * derivative of rho^2 / 2 on a line. */
static sample_t sample(const search_t *search, const point_t *point)
{
    const vec_t p = to_local(search->frame, point->position);
    const vec_t d = direction_to_local(search->frame, point->direction);
    sample_t s = {*point, p.z, d.z, p, d};
    if (search->form == FORM_CYLINDER) {
        s.value = (p.x * p.x + p.y * p.y - search->radius * search->radius) / 2;
        s.slope = p.x * d.x + p.y * d.y;
    } else if (search->form == FORM_LINE) {
        const curve_t *curve = search->meeting->curve;
        const vec_t bend = direction_to_local(
            search->frame, vec_cross(curve->axis, point->direction));
        s.value = p.x * d.x + p.y * d.y;
        s.slope =
            d.x * d.x + d.y * d.y + curve->turn * (p.x * bend.x + p.y * bend.y);
    }
    return s;
}

static sample_t sample_at(const search_t *search, double path)
{
    const point_t point = curve_at(search->meeting->curve, path);
    return sample(search, &point);
}

/* The most that the second derivative can be between two samples. */
static double bend_limit(const search_t *search, const sample_t *a,
                         const sample_t *b)
{
    const curve_t *curve = search->meeting->curve;
    const double kappa = curve->curvature;
    if (search->form == FORM_PLANE) {
        return kappa *
               vec_norm(vec_cross(vec_of(search->frame->w), curve->axis));
    }
    const double length = b->point.path - a->point.path;
    const double speed = lesser(1, vec_rho(a->direction) + kappa * length);
    const double rho = vec_rho(a->position) + speed * length;
    return search->form == FORM_CYLINDER
               ? speed * speed + rho * kappa
               : kappa * (3 * speed + rho * sg_abs(curve->turn));
}

/* Newton's method, kept between two samples of opposite sign. */
static sample_t refine(const search_t *search, sample_t a, sample_t b)
{
    sample_t best = sg_abs(a.value) < sg_abs(b.value) ? a : b;
    for (int i = 0; i < 100 && best.value != 0; i++) {
        double path = best.point.path - best.value / best.slope;
        if (!(path >= a.point.path && path <= b.point.path)) {
            path = (a.point.path + b.point.path) / 2;
        }
        const double moved = sg_abs(path - best.point.path);
        best = sample_at(search, path);
        *((best.value < 0) == (a.value < 0) ? &a : &b) = best;
        if (moved < 1e-10) {
            break;
        }
    }
    return best;
}

static void announce(const search_t *search, const sample_t *zero)
{
    double incidence = sg_abs(zero->slope);
    if (search->form == FORM_CYLINDER) {
        incidence /= search->radius;
    } else if (search->form == FORM_LINE) {
        const double sine = vec_rho(zero->direction);
        if (sine * sine < PARALLEL_TO_WIRE) {
            return;
        }
        incidence = lesser(sine, incidence / sine);
    }
    search->meeting->on_crossing(search->meeting->data, search->surface,
                                 &zero->point, incidence);
}

static void isolate(const search_t *search, const sample_t *a,
                    const sample_t *b)
{
    const double length = b->point.path - a->point.path;
    const double play = bend_limit(search, a, b) * length * length;
    const bool changes = (a->value < 0) != (b->value < 0);
    if (!changes && lesser(sg_abs(a->value), sg_abs(b->value)) >= play / 8) {
        return;
    }
    if (sg_abs(b->value - a->value) < play / 2 && length > SHORTEST_INTERVAL) {
        const sample_t middle = sample_at(search, a->point.path + length / 2);
        isolate(search, a, &middle);
        isolate(search, &middle, b);
    } else if (changes && (search->form != FORM_LINE || a->value < 0)) {
        const sample_t zero = refine(search, *a, *b);
        announce(search, &zero);
    }
}

void curve_meet(const meeting_t *meeting, uint32_t surface, const point_t *from,
                const point_t *to)
{
    const sg_detector_surface_t *s =
        &sg_detector_surfaces(meeting->detector)[surface];
    const search_t search = {meeting, surface, &s->placement, surface_form(s),
                             surface_masks(meeting->detector, s)->bounds[0]};
    const sample_t a = sample(&search, from), b = sample(&search, to);
    isolate(&search, &a, &b);
}
