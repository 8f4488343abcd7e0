/* Surfaces, masks and material in the forms that kernels want. */
#include "builder.h"

#define GEV_TO_GRAM 1.782662e-24
#define BETHE_K 0.0307075 /* GeV mm^2 / mol */

static sg_vec_t vector(const double values[3])
{
    return sg_vec(values[0], values[1], values[2]);
}

static uint32_t flags_of_mask(uint32_t shape, const double *b)
{
    if (shape == SG_SHAPE_CYLINDER && b[SG_MASK_HALF_PSI] > 0) {
        return SG_IS_SECTOR | SG_HAS_MASKS;
    }
    const bool is_flat =
        shape == SG_SHAPE_RECTANGLE || shape == SG_SHAPE_TRAPEZOID;
    return is_flat && (b[SG_MASK_X] != 0 || b[SG_MASK_Y] != 0 ||
                       b[SG_MASK_ANGLE] != 0)
               ? SG_IS_MOVED | SG_HAS_MASKS
               : 0;
}

static uint32_t flags_of(const sg_detector_surface_t *surface)
{
    static const uint32_t types[] = {SG_IS_PORTAL, SG_IS_SENSITIVE,
                                     SG_IS_PASSIVE};
    static const uint32_t materials[] = {0, SG_HAS_SLAB, SG_HAS_ROD, SG_HAS_MAP,
                                         SG_HAS_SLAB | SG_IS_HEAD_ON};
    static const uint32_t shapes[] = {
        [SG_SHAPE_ANNULUS] = SG_IS_ROUND | SG_IS_ANNULUS | SG_HAS_MASKS,
        [SG_SHAPE_CYLINDER] = SG_IS_CYLINDER,
        [SG_SHAPE_CONCENTRIC_CYLINDER] = SG_IS_CYLINDER | SG_IS_CONCENTRIC,
        [SG_SHAPE_RING] = SG_IS_ROUND,
        [SG_SHAPE_DRIFT_CELL] = SG_IS_WIRE,
        [SG_SHAPE_STRAW] = SG_IS_WIRE | SG_IS_ROUND};
    return (surface->type < SG_COUNT(types) ? types[surface->type]
                                            : SG_IS_PASSIVE) |
           materials[surface->material_kind] | shapes[surface->shape] |
           (surface->n_masks > 1 ? SG_HAS_MASKS : 0);
}

static sg_mask_bounds_t convert_mask(uint32_t shape,
                                     const sg_detector_mask_t *from)
{
    const double *b = from->bounds;
    sg_mask_bounds_t mask = {.bounds = {b[0], b[1], b[2]}, .link = from->link};
    double *to = mask.bounds;
    if (shape == SG_SHAPE_TRAPEZOID) {
        to[0] = (b[0] + b[1]) / 2;
        to[1] = b[2];
        to[2] = b[2] > 0 ? (b[1] - b[0]) / (2 * b[2]) : 0;
    } else if (shape == SG_SHAPE_ANNULUS) {
        double sine, cosine;
        sg_sincos(b[4], &sine, &cosine);
        to[2] = b[5] * cosine - b[6] * sine;
        to[3] = b[5] * sine + b[6] * cosine;
        sg_sincos(b[4] + (b[2] + b[3]) / 2, &to[5], &to[4]);
        sg_sincos(sg_min((b[3] - b[2]) / 2, SG_PI), &to[7], &to[6]);
    }
    if (flags_of_mask(shape, b) & SG_IS_SECTOR) {
        sg_sincos(b[SG_MASK_MIDDLE_PSI], &to[5], &to[4]);
        sg_sincos(b[SG_MASK_HALF_PSI], &to[7], &to[6]);
    } else if (flags_of_mask(shape, b)) {
        to[4] = b[SG_MASK_X];
        to[5] = b[SG_MASK_Y];
        sg_sincos(b[SG_MASK_ANGLE], &to[7], &to[6]);
    }
    return mask;
}

static sg_status_t add_surface(builder_t *builder,
                               const sg_detector_surface_t *from)
{
    const sg_detector_mask_t *masks =
        sg_detector_masks(builder->detector) + from->first_mask;
    const sg_mask_bounds_t first = convert_mask(from->shape, masks);
    const bool has_map = from->material_kind == SG_MATERIAL_MAP;
    const sg_surface_t surface = {
        .centre = vector(from->placement.centre),
        .u = vector(from->placement.u),
        .v = vector(from->placement.v),
        .w = vector(from->placement.w),
        .bound0 = first.bounds[0],
        .bound1 = first.bounds[1],
        .bound2 = first.bounds[2],
        .flags = flags_of(from) | flags_of_mask(from->shape, masks->bounds),
        .material = has_map ? 2 * from->material : from->material,
        .first_mask = (uint32_t)builder->masks.count,
        .n_masks = from->n_masks};
    for (uint32_t i = 0; i < from->n_masks; i++) {
        const sg_mask_bounds_t mask = convert_mask(from->shape, &masks[i]);
        SG_TRY(APPEND(builder, builder->masks, mask));
    }
    SG_TRY(APPEND(builder, builder->sources, from->source));
    SG_TRY(APPEND(builder, builder->surface_volumes, from->volume));
    return APPEND(builder, builder->surfaces, surface);
}

static sg_status_t add_slab(builder_t *builder, const sg_detector_slab_t *from)
{
    sg_slab_t slab = {
        .thickness = from->thickness, .x0 = from->x0, .l0 = from->l0};
    if (from->a > 0 && from->z > 0 && from->density > 0) {
        const double electrons =
            from->z * from->density * GEV_TO_GRAM / from->a;
        slab.loss = BETHE_K / 2 * electrons;
        slab.ln_excitation = sg_log(16e-9) + 0.9 * sg_log(from->z);
        slab.ln_plasma =
            sg_log(28.816e-9 * sg_sqrt(1000 * electrons)) - slab.ln_excitation;
    }
    return APPEND(builder, builder->slabs, slab);
}

static sg_status_t add_map(builder_t *builder, const sg_detector_map_t *map)
{
    for (int i = 0; i < 2; i++) {
        const sg_detector_axis_t *from = &map->axes[i];
        const double range = from->max - from->min;
        const sg_map_axis_t axis = {.min = from->min,
                                    .range = range,
                                    .scale = from->bins / range,
                                    .bins = from->bins,
                                    .circular = from->circular,
                                    .first_edge = from->first_edge,
                                    .first_slab = map->first_slab};
        SG_TRY(APPEND(builder, builder->axes, axis));
    }
    return SG_OK;
}

sg_status_t geometry_add_surfaces(builder_t *builder)
{
    const sg_detector_t *detector = builder->detector;
    for (uint32_t i = 0; i < detector->n_surfaces; i++) {
        SG_TRY(add_surface(builder, &sg_detector_surfaces(detector)[i]));
    }
    for (uint32_t i = 0; i < detector->n_slabs; i++) {
        SG_TRY(add_slab(builder, &sg_detector_slabs(detector)[i]));
    }
    for (uint32_t i = 0; i < detector->n_maps; i++) {
        SG_TRY(add_map(builder, &sg_detector_maps(detector)[i]));
    }
    for (uint32_t i = 0; i < detector->n_edges; i++) {
        SG_TRY(APPEND(builder, builder->edges, sg_detector_edges(detector)[i]));
    }
    return SG_OK;
}
