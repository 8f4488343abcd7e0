/* Material and portals for detectors whose source has none. */
#include "settings.h"

static sg_detector_slab_t slab_of(sg_reals_t material, double thickness)
{
    const double *m = material.items;
    return (sg_detector_slab_t){thickness, m[0], m[1],
                                m[2],      m[3], m[4] * GRAM_PER_CM3};
}

sg_detector_slab_t sensor_slab(const settings_t *settings, uint64_t id)
{
    double thickness = settings->thickness;
    for (uint64_t i = 0; i < settings->thickness_volumes.count; i++) {
        if ((uint64_t)settings->thickness_volumes.items[i] == id >> 56) {
            thickness = settings->thickness_values.items[i];
        }
    }
    return slab_of(settings->material, thickness);
}

sg_status_t build_tube(builder_t *builder, const settings_t *settings,
                       double radius, double thickness, double half_length,
                       sg_error_t *error)
{
    const sg_placement_t identity = placement_at(0);
    const double bounds[] = {radius, -half_length, half_length};
    const sg_detector_slab_t slab = slab_of(settings->tube_material, thickness);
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
