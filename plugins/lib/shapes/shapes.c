#include "shapes.h"

const shape_t *shape_numbered(uint64_t number)
{
    static const shape_t shapes[] = {
        [SG_SHAPE_ANNULUS] = {"annulus",
                              "[rmin, rmax, psi min, psi max, mean psi, ox, oy]"
                              " with 0 <= rmin < rmax and psi min < psi max",
                              7, FORM_PLANE, false, true},
        [SG_SHAPE_CYLINDER] = {"cylinder",
                               "[R, zmin, zmax] with R > 0 and zmin <= zmax", 3,
                               FORM_CYLINDER, true, true},
        [SG_SHAPE_CONCENTRIC_CYLINDER] =
            {"concentric cylinder",
             "[R, zmin, zmax] with R > 0 and zmin <= zmax", 3, FORM_CYLINDER,
             true, true},
        [SG_SHAPE_RECTANGLE] = {"rectangle", "[hx, hy], both above 0", 2,
                                FORM_PLANE, false, false},
        [SG_SHAPE_RING] = {"ring", "[rmin, rmax] with 0 <= rmin <= rmax", 2,
                           FORM_PLANE, true, true},
        [SG_SHAPE_TRAPEZOID] = {"trapezoid",
                                "[h0, h1, hy, 1 / (2 hy)] with no negative "
                                "width and an area above 0",
                                4, FORM_PLANE, false, false},
        [SG_SHAPE_DRIFT_CELL] = {"drift cell", "[h, hz], both above 0", 2,
                                 FORM_LINE, true, false},
        [SG_SHAPE_STRAW] = {"straw tube", "[R, hz], both above 0", 2, FORM_LINE,
                            true, true},
    };
    return number < SG_COUNT(shapes) && shapes[number].name ? &shapes[number]
                                                            : NULL;
}

const char *surface_type_name(const sg_detector_surface_t *surface)
{
    static const char *const names[] = {"portal", "sensitive", "passive"};
    return names[surface->type];
}

bool shape_is_valid(uint32_t shape, const double *bounds)
{
    const double *b = bounds;
    switch (shape) {
    case SG_SHAPE_ANNULUS:
        return b[0] >= 0 && b[0] < b[1] && b[2] < b[3] &&
               b[3] - b[2] < 2 * SG_PI + 1e-6;
    case SG_SHAPE_CYLINDER:
    case SG_SHAPE_CONCENTRIC_CYLINDER:
        return b[0] > 0 && b[1] <= b[2];
    case SG_SHAPE_RING:
        return b[0] >= 0 && b[0] <= b[1];
    case SG_SHAPE_TRAPEZOID:
        return b[0] >= 0 && b[1] >= 0 && b[0] + b[1] > 0 && b[2] > 0 &&
               sg_abs(2 * b[2] * b[3] - 1) < 1e-3;
    default:
        return b[0] > 0 && b[1] > 0;
    }
}

static double within(double value, double low, double high)
{
    return lesser(value - low, high - value);
}

static vec_t turned(vec_t point, double angle)
{
    const vec_t by = vec_polar(1, angle, 0);
    return (vec_t){point.x * by.x - point.y * by.y,
                   point.x * by.y + point.y * by.x, point.z};
}

bool shape_is_moved(uint32_t shape, const double *b)
{
    return (shape == SG_SHAPE_RECTANGLE || shape == SG_SHAPE_TRAPEZOID) &&
           (b[SG_MASK_X] != 0 || b[SG_MASK_Y] != 0 || b[SG_MASK_ANGLE] != 0);
}

bool shape_is_sector(uint32_t shape, const double *bounds)
{
    return shape == SG_SHAPE_CYLINDER && bounds[SG_MASK_HALF_PSI] > 0;
}

vec_t shape_from_mask(const double *b, vec_t point)
{
    return vec_add(turned(point, -b[SG_MASK_ANGLE]),
                   (vec_t){b[SG_MASK_X], b[SG_MASK_Y], 0});
}

static double annulus_margin(const double *b, vec_t point)
{
    const double rho = vec_rho(point);
    const double psi = sg_atan2(point.y, point.x) - b[4];
    const vec_t from_beam =
        vec_sub(vec_polar(rho, psi, 0), (vec_t){b[5], b[6], 0});
    const double off_middle = sg_abs(wrap_angle(psi - (b[2] + b[3]) / 2));
    return lesser(within(vec_rho(from_beam), b[0], b[1]),
                  rho * ((b[3] - b[2]) / 2 - off_middle));
}

static double trapezoid_margin(const double *b, vec_t point)
{
    const double slope = (b[1] - b[0]) / (2 * b[2]);
    const double half_width = b[0] + slope * (point.y + b[2]);
    return lesser(b[2] - sg_abs(point.y),
                  (half_width - sg_abs(point.x)) / sg_sqrt(1 + slope * slope));
}

double shape_margin(uint32_t shape, const double *bounds, vec_t point)
{
    const double *b = bounds;
    if (shape_is_moved(shape, b)) {
        point = turned(vec_sub(point, (vec_t){b[SG_MASK_X], b[SG_MASK_Y], 0}),
                       b[SG_MASK_ANGLE]);
    } else if (shape_is_sector(shape, b)) {
        const double off =
            wrap_angle(sg_atan2(point.y, point.x) - b[SG_MASK_MIDDLE_PSI]);
        return lesser(within(point.z, b[1], b[2]),
                      b[0] * (b[SG_MASK_HALF_PSI] - sg_abs(off)));
    }
    switch (shape) {
    case SG_SHAPE_ANNULUS:
        return annulus_margin(b, point);
    case SG_SHAPE_RECTANGLE:
        return lesser(b[0] - sg_abs(point.x), b[1] - sg_abs(point.y));
    case SG_SHAPE_RING:
        return b[0] > 0 ? within(vec_rho(point), b[0], b[1])
                        : b[1] - vec_rho(point);
    case SG_SHAPE_TRAPEZOID:
        return trapezoid_margin(b, point);
    case SG_SHAPE_DRIFT_CELL:
        return lesser(b[0] - greater(sg_abs(point.x), sg_abs(point.y)),
                      b[1] - sg_abs(point.z));
    case SG_SHAPE_STRAW:
        return lesser(b[0] - vec_rho(point), b[1] - sg_abs(point.z));
    default:
        return within(point.z, b[1], b[2]);
    }
}

double shape_height(uint32_t shape, const double *bounds, vec_t point)
{
    return shape_numbered(shape)->form == FORM_PLANE
               ? point.z
               : vec_rho(point) - bounds[0];
}

void shape_coordinates(uint32_t shape, const double *bounds, vec_t point,
                       vec_t direction, double local[2])
{
    switch (shape) {
    case SG_SHAPE_RECTANGLE:
    case SG_SHAPE_TRAPEZOID:
        local[0] = point.x;
        local[1] = point.y;
        break;
    case SG_SHAPE_ANNULUS:
    case SG_SHAPE_RING:
        local[0] = vec_rho(point);
        local[1] = sg_atan2(point.y, point.x);
        break;
    case SG_SHAPE_CYLINDER:
    case SG_SHAPE_CONCENTRIC_CYLINDER:
        local[0] = sg_atan2(point.y, point.x) *
                   (shape == SG_SHAPE_CYLINDER ? bounds[0] : 1);
        local[1] = point.z;
        break;
    default:
        local[0] = direction.x * point.y < direction.y * point.x
                       ? -vec_rho(point)
                       : vec_rho(point);
        local[1] = point.z;
    }
}

vec_t shape_position(uint32_t shape, const double *bounds,
                     const double local[2], vec_t direction)
{
    switch (shape) {
    case SG_SHAPE_RECTANGLE:
    case SG_SHAPE_TRAPEZOID:
        return (vec_t){local[0], local[1], 0};
    case SG_SHAPE_ANNULUS:
    case SG_SHAPE_RING:
        return vec_polar(local[0], local[1], 0);
    case SG_SHAPE_CYLINDER:
        return vec_polar(bounds[0], local[0] / bounds[0], local[1]);
    case SG_SHAPE_CONCENTRIC_CYLINDER:
        return vec_polar(bounds[0], local[0], local[1]);
    default:
        return vec_polar(local[0], sg_atan2(direction.x, -direction.y),
                         local[1]);
    }
}

static double between(double low, double high, double fraction)
{
    return low * (1 - fraction) + high * fraction;
}

/* Follows a strip from the focal point to a circle around the beam. */
static vec_t annulus_point(const double *bounds, double a, double b)
{
    const double radius = between(bounds[0], bounds[1], a);
    const double psi = between(bounds[2], bounds[3], b);
    const vec_t beam = {bounds[5], bounds[6], 0};
    const double along = vec_dot(beam, vec_polar(1, psi, 0));
    const double square = along * along - vec_dot(beam, beam) + radius * radius;
    return vec_polar(along + sg_sqrt(greater(square, 0)), psi + bounds[4], 0);
}

static vec_t own_point(uint32_t shape, const double *bounds, double a, double b)
{
    const double angle = shape_is_sector(shape, bounds)
                             ? bounds[SG_MASK_MIDDLE_PSI] +
                                   bounds[SG_MASK_HALF_PSI] * (2 * b - 1)
                             : SG_PI * (2 * b - 1);
    switch (shape) {
    case SG_SHAPE_ANNULUS:
        return annulus_point(bounds, a, b);
    case SG_SHAPE_RECTANGLE:
        return (vec_t){(2 * a - 1) * bounds[0], (2 * b - 1) * bounds[1], 0};
    case SG_SHAPE_RING:
        return vec_polar(between(bounds[0], bounds[1], a), angle, 0);
    case SG_SHAPE_TRAPEZOID:
        return (vec_t){(2 * a - 1) * between(bounds[0], bounds[1], b),
                       (2 * b - 1) * bounds[2], 0};
    case SG_SHAPE_DRIFT_CELL: {
        const vec_t out = vec_polar(1, angle, 0);
        const double reach = bounds[0] / greater(sg_abs(out.x), sg_abs(out.y));
        return (vec_t){reach * out.x, reach * out.y, (2 * a - 1) * bounds[1]};
    }
    case SG_SHAPE_STRAW:
        return vec_polar(bounds[0], angle, (2 * a - 1) * bounds[1]);
    default:
        return vec_polar(bounds[0], angle, between(bounds[1], bounds[2], a));
    }
}

vec_t shape_point(uint32_t shape, const double *bounds, double a, double b)
{
    const vec_t point = own_point(shape, bounds, a, b);
    return shape_is_moved(shape, bounds) ? shape_from_mask(bounds, point)
                                         : point;
}

/* Half the sides of a box that holds the mask, and its middle. */
static vec_t annulus_box(const double *bounds, vec_t *middle)
{
    enum { PIECES = 32 };
    const double to_beam = vec_rho((vec_t){bounds[5], bounds[6], 0});
    if (to_beam > bounds[0]) { /* a strip may meet a circle twice */
        return (vec_t){to_beam + bounds[1], to_beam + bounds[1], 0};
    }
    double reach = 0;
    *middle = annulus_point(bounds, 0.5, 0.5);
    for (int side = 0; side < 2; side++) {
        vec_t from = annulus_point(bounds, side, 0);
        for (int i = 1; i <= PIECES; i++) {
            const vec_t to = annulus_point(bounds, side, (double)i / PIECES);
            reach = greater(reach, vec_norm(vec_sub(to, *middle)) +
                                       vec_norm(vec_sub(to, from)));
            from = to;
        }
    }
    return (vec_t){reach, reach, 0};
}

static vec_t local_box(uint32_t shape, const double *b, vec_t *middle)
{
    if (shape_is_moved(shape, b)) {
        *middle = shape_point(shape, b, 0.5, 0.5);
        vec_t half = {0, 0, 0};
        for (int i = 0; i < 4; i++) {
            const vec_t corner =
                vec_sub(shape_point(shape, b, i & 1, i >> 1), *middle);
            half.x = greater(half.x, sg_abs(corner.x));
            half.y = greater(half.y, sg_abs(corner.y));
        }
        return half;
    }
    switch (shape) {
    case SG_SHAPE_ANNULUS:
        return annulus_box(b, middle);
    case SG_SHAPE_RING:
        return (vec_t){b[1], b[1], 0};
    case SG_SHAPE_TRAPEZOID:
        return (vec_t){greater(b[0], b[1]), b[2], 0};
    case SG_SHAPE_RECTANGLE:
        return (vec_t){b[0], b[1], 0};
    case SG_SHAPE_DRIFT_CELL:
    case SG_SHAPE_STRAW:
        return (vec_t){b[0], b[0], b[1]};
    default:
        middle->z = (b[1] + b[2]) / 2;
        return (vec_t){b[0], b[0], (b[2] - b[1]) / 2};
    }
}

box_t mask_box(const sg_detector_surface_t *surface,
               const sg_detector_mask_t *mask)
{
    const sg_placement_t *frame = &surface->placement;
    vec_t middle = {0, 0, 0};
    const vec_t half = local_box(surface->shape, mask->bounds, &middle);
    double centre[3];
    vec_store(to_global(frame, middle), centre);
    box_t box;
    for (int i = 0; i < 3; i++) {
        const double reach = half.x * sg_abs(frame->u[i]) +
                             half.y * sg_abs(frame->v[i]) +
                             half.z * sg_abs(frame->w[i]);
        box.low[i] = centre[i] - reach;
        box.high[i] = centre[i] + reach;
    }
    return box;
}

extent_t extent_empty(void)
{
    return (extent_t){SG_ANY, 0, SG_ANY, -SG_ANY, SG_ANY, -SG_ANY};
}

void extent_join(extent_t *extent, const extent_t *other)
{
    extent->r_min = lesser(extent->r_min, other->r_min);
    extent->r_max = greater(extent->r_max, other->r_max);
    extent->z_min = lesser(extent->z_min, other->z_min);
    extent->z_max = greater(extent->z_max, other->z_max);
    extent->phi_min = lesser(extent->phi_min, other->phi_min);
    extent->phi_max = greater(extent->phi_max, other->phi_max);
}

static extent_t extent_of(const sg_detector_surface_t *surface,
                          const sg_detector_mask_t *mask, bool in_phi)
{
    const int arcs = shape_numbered(surface->shape)->curved ? 32 : 8;
    const vec_t middle = mask_point(surface, mask, 0.5, 0.5);
    const double phi0 = sg_atan2(middle.y, middle.x);
    extent_t extent = extent_empty();
    for (int i = 0; i <= 2; i++) {
        for (int j = 0; j <= arcs; j++) {
            const vec_t p =
                mask_point(surface, mask, i / 2.0, (double)j / arcs);
            const double r = vec_rho(p);
            const double phi =
                in_phi ? phi0 + wrap_angle(sg_atan2(p.y, p.x) - phi0) : 0;
            extent_join(&extent, &(extent_t){r, r, p.z, p.z, phi, phi});
        }
    }
    if (extent.phi_max - extent.phi_min > SG_PI) { /* it may hold the axis */
        extent.phi_min = -SG_PI;
        extent.phi_max = SG_PI;
    }
    return extent;
}

extent_t mask_extent_rz(const sg_detector_surface_t *surface,
                        const sg_detector_mask_t *mask)
{
    return extent_of(surface, mask, false);
}

extent_t surface_extent(const sg_detector_t *detector,
                        const sg_detector_surface_t *surface)
{
    extent_t extent = extent_empty();
    for (uint32_t i = 0; i < surface->n_masks; i++) {
        const extent_t part =
            extent_of(surface, &surface_masks(detector, surface)[i], true);
        extent_join(&extent, &part);
    }
    return extent;
}
