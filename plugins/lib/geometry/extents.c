/* Covers each shape with small boxes, and bounds those in r, z and azimuth. */
#include "builder.h"

/* A surface that spans more of sg_turn than this is not small. */
#define SMALL_TURN 1.0

enum { WIRE_PIECES = 32, SECTORS = 64, ANNULUS_SECTORS = 8, BANDS = 4 };

bool geometry_is_aligned(const sg_surface_t *surface)
{
    const uint32_t form =
        surface->flags & (SG_IS_CYLINDER | SG_IS_ROUND | SG_IS_WIRE |
                          SG_IS_ANNULUS | SG_IS_SECTOR);
    return (form == SG_IS_CYLINDER || form == SG_IS_ROUND) &&
           sg_dot_xy(surface->w, surface->w) < 1e-18 &&
           sg_dot_xy(surface->centre, surface->centre) < 1e-12;
}

sg_tube_t geometry_aligned_tube(const sg_surface_t *surface,
                                const sg_mask_bounds_t *mask)
{
    const double *b = mask->bounds, z = surface->centre.z;
    if (surface->flags & SG_IS_ROUND) {
        return (sg_tube_t){b[0], b[1], z, z};
    }
    const double first = z + surface->w.z * b[1];
    const double second = z + surface->w.z * b[2];
    return (sg_tube_t){surface->bound0, surface->bound0, sg_min(first, second),
                       sg_max(first, second)};
}

/* The half size along `direction` of a box with these three half axes. */
static double reach(const sg_vec_t half[3], sg_vec_t direction)
{
    return sg_abs(sg_dot(half[0], direction)) +
           sg_abs(sg_dot(half[1], direction)) +
           sg_abs(sg_dot(half[2], direction));
}

/* A box around the local point `middle`, with half sizes `size`, whose x axis
 * is turned by `angle` about the surface's w. */
static sg_status_t add_box(builder_t *builder, const sg_surface_t *surface,
                           double angle, sg_vec_t middle, sg_vec_t size)
{
    double sine, cosine;
    sg_sincos(angle, &sine, &cosine);
    const sg_vec_t u = sg_along(sg_scale(cosine, surface->u), sine, surface->v);
    const sg_vec_t v = sg_cross(surface->w, u);
    const sg_vec_t half[3] = {sg_scale(size.x, u), sg_scale(size.y, v),
                              sg_scale(size.z, surface->w)};
    const sg_vec_t centre =
        sg_along(sg_along(sg_along(surface->centre, middle.x, u), middle.y, v),
                 middle.z, surface->w);
    const double r = sg_sqrt(sg_dot_xy(centre, centre));
    const sg_vec_t out =
        r > 0 ? sg_vec(centre.x / r, centre.y / r, 0) : sg_vec(1, 0, 0);
    const sg_vec_t round = sg_vec(-out.y, out.x, 0);
    const double near = r - reach(half, out), far = r + reach(half, out);
    const double wide = reach(half, round),
                 long_ = reach(half, sg_vec(0, 0, 1));
    patch_t patch = {.tube = {sg_max(near, 0), sg_sqrt(far * far + wide * wide),
                              centre.z - long_, centre.z + long_},
                     .turn_max = 4};
    if (near > SAME_PLACE) {
        const sg_vec_t first = sg_along(sg_scale(near, out), -wide, round);
        const sg_vec_t last = sg_along(sg_scale(near, out), wide, round);
        patch.turn_min = sg_turn(first.x, first.y);
        patch.turn_max = sg_turn(last.x, last.y);
        patch.turn_max += patch.turn_max < patch.turn_min - 1 ? 4 : 0;
    }
    /* Other shapes are at least three patches wide. */
    patch.column_width = (patch.turn_max - patch.turn_min) /
                         (surface->flags & SG_IS_WIRE ? 3 : 1);
    return APPEND(builder, builder->patches, patch);
}

static int pieces(double length, double other)
{
    return (int)sg_clamp(length / (other + SG_TINY) + 1, 3, 16);
}

static sg_status_t add_trapezoid(builder_t *builder,
                                 const sg_surface_t *surface, const double *b)
{
    const int nx = pieces(b[0], b[1]), ny = pieces(b[1], b[0]);
    const double angle =
        surface->flags & SG_IS_MOVED ? -sg_atan2(b[7], b[6]) : 0;
    const double x0 = b[4] * b[6] - b[5] * b[7], y0 = b[4] * b[7] + b[5] * b[6];
    for (int j = 0; j < ny; j++) {
        const double dy = b[1] / ny, y = (2 * j + 1 - ny) * dy;
        const double dx = (b[0] + b[2] * y + sg_abs(b[2]) * dy) / nx;
        for (int i = 0; i < nx; i++) {
            SG_TRY(add_box(builder, surface, angle,
                           sg_vec(x0 + (2 * i + 1 - nx) * dx, y0 + y, 0),
                           sg_vec(dx, dy, 0)));
        }
    }
    return SG_OK;
}

static sg_status_t add_wire(builder_t *builder, const sg_surface_t *surface,
                            const double *b)
{
    const double dz = b[1] / WIRE_PIECES;
    for (int i = 0; i < WIRE_PIECES; i++) {
        SG_TRY(add_box(builder, surface, 0,
                       sg_vec(0, 0, (2 * i + 1 - WIRE_PIECES) * dz),
                       sg_vec(b[0], b[0], dz)));
    }
    return SG_OK;
}

/* The part of a local tube within `half` of an angle, cut into bands. */
static sg_status_t add_sector(builder_t *builder, const sg_surface_t *surface,
                              sg_tube_t tube, double angle, double half)
{
    const double dr = (tube.r_max - tube.r_min) / BANDS;
    const double dz = (tube.z_max - tube.z_min) / BANDS;
    for (int i = 0; i < BANDS; i++) {
        const double near = (tube.r_min + i * dr) * sg_cos(half);
        const double far = tube.r_min + (i + 1) * dr;
        SG_TRY(add_box(builder, surface, angle,
                       sg_vec((near + far) / 2, 0, tube.z_min + (i + 0.5) * dz),
                       sg_vec((far - near) / 2, far * sg_sin(half), dz / 2)));
    }
    return SG_OK;
}

static sg_status_t add_annulus(builder_t *builder, const sg_surface_t *surface,
                               const double *b)
{
    const double middle = sg_atan2(b[5], b[4]);
    const double half = sg_atan2(sg_abs(b[7]), b[6]) / ANNULUS_SECTORS;
    const double offset = sg_sqrt(b[2] * b[2] + b[3] * b[3]);
    for (int i = 0; i < ANNULUS_SECTORS; i++) {
        const double angle = middle + (2 * i + 1 - ANNULUS_SECTORS) * half;
        /* A point at rho lies between rho - along and that plus the offset's
         * other component from the beam line. */
        const double along = b[2] * sg_cos(angle) + b[3] * sg_sin(angle);
        const double slack = offset * half;
        const double inner =
            b[0] > offset
                ? along - slack + sg_sqrt(b[0] * b[0] - offset * offset)
                : 0;
        const sg_tube_t tube = {sg_max(inner, 0), b[1] + along + slack, 0, 0};
        SG_TRY(add_sector(builder, surface, tube, angle, half));
    }
    return SG_OK;
}

static sg_status_t add_mask(builder_t *builder, const sg_surface_t *surface,
                            const sg_mask_bounds_t *mask)
{
    const double *b = mask->bounds;
    if (geometry_is_aligned(surface)) {
        const patch_t patch = {geometry_aligned_tube(surface, mask), 0, 4, 4};
        return APPEND(builder, builder->patches, patch);
    }
    if (surface->flags & SG_IS_WIRE) {
        return add_wire(builder, surface, b);
    }
    if (surface->flags & SG_IS_ANNULUS) {
        return add_annulus(builder, surface, b);
    }
    if (!(surface->flags & (SG_IS_ROUND | SG_IS_CYLINDER))) {
        return add_trapezoid(builder, surface, b);
    }
    const sg_tube_t tube =
        surface->flags & SG_IS_ROUND
            ? (sg_tube_t){b[0], b[1], 0, 0}
            : (sg_tube_t){surface->bound0, surface->bound0, b[1], b[2]};
    const bool is_sector = surface->flags & SG_IS_SECTOR;
    const double half = is_sector ? sg_atan2(b[7], b[6]) : SG_PI;
    const int count = is_sector ? (int)(half / SG_PI * SECTORS) + 3 : SECTORS;
    const double first =
        is_sector ? sg_atan2(b[5], b[4]) - half + half / count : 0;
    for (int i = 0; i < count; i++) {
        SG_TRY(add_sector(builder, surface, tube, first + 2 * half * i / count,
                          half / count));
    }
    return SG_OK;
}

sg_status_t geometry_add_item(builder_t *builder, uint32_t index)
{
    const sg_geometry_t geometry = geometry_so_far(builder);
    const sg_surface_t *surface = &geometry.surfaces[index];
    item_t item = {.tube = tube_empty(),
                   .surface = index,
                   .first_patch = builder->patches.count,
                   .is_small = !(surface->flags & SG_IS_PORTAL)};
    for (uint32_t i = 0; i < surface->n_masks; i++) {
        SG_TRY(add_mask(builder, surface,
                        &geometry.masks[surface->first_mask + i]));
    }
    item.n_patches = builder->patches.count - item.first_patch;
    for (size_t i = item.first_patch; i < builder->patches.count; i++) {
        const patch_t *patch = &ROWS(builder->patches, patch_t)[i];
        item.tube = tube_union(item.tube, patch->tube);
        item.is_small &= patch->turn_max - patch->turn_min < SMALL_TURN;
    }
    return APPEND(builder, builder->items, item);
}
