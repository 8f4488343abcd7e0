/* Material and portals for detectors whose source has none. */
#include "settings.h"

#define WORLD_CLEARANCE 10.0 /* mm */

const double silicon[5] = {93.7, 465.2, 28.0855, 14, 2.329};

sg_detector_slab_t slab_of(const double material[5], double thickness)
{
    const double *m = material;
    return (sg_detector_slab_t){thickness, m[0], m[1],
                                m[2],      m[3], m[4] * GRAM_PER_CM3};
}

sg_detector_slab_t sensor_slab(const settings_t *settings, uint64_t id)
{
    double thickness = settings->thickness;
    for (uint64_t i = 0; i < settings->thickness_volumes.count; i++) {
        if (settings->thickness_volumes.items[i] == sg_volume_of(id)) {
            thickness = settings->thickness_values.items[i];
        }
    }
    return slab_of(settings->material.items, thickness);
}

sg_placement_t placement_of(vec_t centre, vec_t u, vec_t v)
{
    sg_placement_t placement;
    vec_store(centre, placement.centre);
    vec_store(u, placement.u);
    vec_store(v, placement.v);
    vec_store(vec_cross(u, v), placement.w);
    return placement;
}

uint32_t set_trapezoid(double *bounds, double h0, double h1, double hy)
{
    bounds[0] = h0;
    if (h0 == h1) {
        bounds[1] = hy;
        return SG_SHAPE_RECTANGLE;
    }
    bounds[1] = h1;
    bounds[2] = hy;
    bounds[3] = hy > 0 ? 0.5 / hy : 0;
    return SG_SHAPE_TRAPEZOID;
}

sg_status_t build_tube(builder_t *builder, const settings_t *settings,
                       double radius, double thickness, double half_length,
                       sg_error_t *error)
{
    const sg_placement_t identity = placement_at(0);
    const double bounds[SG_MAX_BOUNDS] = {radius, -half_length, half_length};
    const sg_detector_slab_t slab =
        slab_of(settings->tube_material.items, thickness);
    return build_part(builder, SG_SURFACE_PASSIVE, SG_SHAPE_CONCENTRIC_CYLINDER,
                      &identity, bounds, SG_NO_SOURCE, &slab, error);
}

/* A cell's wall: it lies at `at` in r or z, and spans a range of the other. */
typedef struct {
    double at, low, high;
} wall_t;

static wall_t wall_of(const cell_t *cell, bool disc, bool upper)
{
    return disc ? (wall_t){upper ? cell->z_max : cell->z_min, cell->r_min,
                           cell->r_max}
                : (wall_t){upper ? cell->r_max : cell->r_min, cell->z_min,
                           cell->z_max};
}

static sg_status_t build_wall_mask(builder_t *builder, bool disc, wall_t wall,
                                   uint32_t link, sg_error_t *error)
{
    const double bounds[] = {wall.at, wall.low, wall.high};
    return build_mask(builder, bounds + disc, link, error);
}

static sg_status_t build_wall(builder_t *builder, const cell_t *cells,
                              uint32_t count, wall_t wall, bool disc,
                              bool upper, sg_error_t *error)
{
    const sg_placement_t placement = placement_at(disc ? wall.at : 0);
    SG_TRY(build_surface(builder, SG_SURFACE_PORTAL,
                         disc ? SG_SHAPE_RING : SG_SHAPE_CONCENTRIC_CYLINDER,
                         &placement, SG_NO_SOURCE, error));
    bool outside = true;
    for (uint32_t i = 0; i < count; i++) {
        wall_t shared = wall_of(&cells[i], disc, !upper);
        shared.low = greater(shared.low, wall.low);
        shared.high = lesser(shared.high, wall.high);
        if (shared.at == wall.at && shared.low < shared.high) {
            SG_TRY(build_wall_mask(builder, disc, shared, i, error));
            outside = false;
        }
    }
    return outside ? build_wall_mask(builder, disc, wall, SG_NONE, error)
                   : SG_OK;
}

sg_status_t build_cell_portals(builder_t *builder, const cell_t *cells,
                               uint32_t count, uint32_t own, sg_error_t *error)
{
    for (uint32_t side = cells[own].r_min == 0; side < 4; side++) {
        const bool disc = side >= 2, upper = side % 2;
        SG_TRY(build_wall(builder, cells, count,
                          wall_of(&cells[own], disc, upper), disc, upper,
                          error));
    }
    return SG_OK;
}

sg_status_t open_world(builder_t *builder, const char *name, sg_error_t *error)
{
    const sg_placement_t origin = placement_at(0);
    (void)snprintf(builder->name, sizeof builder->name, "%s", name);
    return build_volume(builder, "world", VOLUME_CYLINDER, &origin, error);
}

cell_t world_around(const builder_t *builder, const settings_t *settings)
{
    double radius = 0, half_length = 0;
    for (uint32_t i = 0; i < N_BUILT(builder, surfaces, surface); i++) {
        const sg_detector_surface_t *s = &BUILT(builder, surfaces, surface)[i];
        const extent_t extent =
            mask_extent_rz(s, &BUILT(builder, masks, mask)[s->first_mask]);
        radius = greater(radius, extent.r_max);
        half_length =
            greater(half_length, greater(extent.z_max, -extent.z_min));
    }
    for (uint64_t i = 0; i < settings->tube_radii.count; i++) {
        radius = greater(radius, settings->tube_radii.items[i]);
    }
    /* The factor covers what an arc bulges between the extent's points. */
    radius = sg_floor(1.005 * radius + WORLD_CLEARANCE);
    half_length = sg_floor(1.005 * half_length + WORLD_CLEARANCE);
    return (cell_t){0, radius, -half_length, half_length};
}

/* Discs keep their plain slabs. */
static void mark_head_on(builder_t *builder, double radius)
{
    for (uint32_t i = 0; i < N_BUILT(builder, surfaces, surface); i++) {
        sg_detector_surface_t *s = &BUILT(builder, surfaces, surface)[i];
        const sg_detector_mask_t *mask =
            &BUILT(builder, masks, mask)[s->first_mask];
        const bool faces_the_beam =
            surface_form(s) == FORM_CYLINDER || sg_abs(s->placement.w[2]) < 0.5;
        if (s->material_kind == SG_MATERIAL_SLAB && faces_the_beam &&
            mask_extent_rz(s, mask).r_max < radius) {
            s->material_kind = SG_MATERIAL_HEAD_ON;
        }
    }
}

sg_status_t close_world(builder_t *builder, const settings_t *settings,
                        sg_error_t *error)
{
    const cell_t world = world_around(builder, settings);
    const double longest = world.z_max - WORLD_CLEARANCE / 2;
    const sg_reals_t halves = settings->tube_half_lengths;
    for (uint64_t i = 0; i < settings->tube_radii.count; i++) {
        SG_TRY(build_tube(
            builder, settings, settings->tube_radii.items[i],
            settings->tube_thicknesses.items[i],
            halves.count ? lesser(halves.items[i], longest) : longest, error));
    }
    mark_head_on(builder, settings->head_on_radius);
    return build_cell_portals(builder, &world, 1, 0, error);
}
