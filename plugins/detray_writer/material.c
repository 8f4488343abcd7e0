/* The files of homogeneous material and of material maps. */
#include "writer.h"

#define UNKNOWN_STATE 3

uint32_t material_type(const sg_detector_surface_t *surface)
{
    if (surface->material_kind != SG_MATERIAL_MAP) {
        return surface->material_kind == SG_MATERIAL_ROD ? MATERIAL_ROD
                                                         : MATERIAL_SLAB;
    }
    switch (surface->shape) {
    case SG_SHAPE_ANNULUS:
    case SG_SHAPE_RING:
        return 0;
    case SG_SHAPE_CONCENTRIC_CYLINDER:
        return 3;
    case SG_SHAPE_CYLINDER:
        return 4;
    default:
        return 1;
    }
}

/* Leaves the object open. */
static void put_slab(output_t *out, const sg_detector_slab_t *slab,
                     uint32_t type, uint32_t local)
{
    const double molar =
        slab->a > 0 ? slab->density * GEV_IN_GRAMS / slab->a : 0;
    const double params[] = {slab->x0,      slab->l0, slab->a,      slab->z,
                             slab->density, molar,    UNKNOWN_STATE};
    put_open(out, NULL, '{');
    put_index(out, "type", type);
    put_index(out, "surface_idx", local);
    put_real(out, "thickness", slab->thickness);
    put_open(out, "material", '{');
    put_reals(out, "params", params, SG_COUNT(params));
    put_close(out, '}');
}

static bool has_material(const sg_detector_surface_t *surface, bool map)
{
    return surface->material_kind != SG_MATERIAL_NONE &&
           (surface->material_kind == SG_MATERIAL_MAP) == map;
}

static bool any_material(const sg_detector_surface_t *surfaces, uint32_t count,
                         bool map)
{
    bool any = false;
    for (uint32_t i = 0; i < count; i++) {
        any |= has_material(&surfaces[i], map);
    }
    return any;
}

void put_homogeneous(output_t *out, const sg_detector_t *detector,
                     uint32_t volume, counts_t counts[2])
{
    const sg_detector_volume_t *v = &sg_detector_volumes(detector)[volume];
    const sg_detector_surface_t *surfaces =
        sg_detector_surfaces(detector) + v->first_surface;
    put_open(out, NULL, '{');
    put_index(out, "volume_link", volume);
    if (any_material(surfaces, v->n_surfaces, false)) {
        put_open(out, "surface_material", '[');
        for (uint32_t i = 0, position = 0; i < v->n_surfaces; i++) {
            if (has_material(&surfaces[i], false)) {
                const uint32_t type = material_type(&surfaces[i]);
                put_slab(out,
                         &sg_detector_slabs(detector)[surfaces[i].material],
                         type, i);
                put_index(out, "index_in_coll", position++);
                put_close(out, '}');
                count_one(counts, type);
            }
        }
        put_close(out, ']');
    }
    put_close(out, '}');
}

static void put_map(output_t *out, const sg_detector_t *detector,
                    const sg_detector_surface_t *surface, uint32_t local,
                    counts_t *counts)
{
    const sg_detector_map_t *map =
        &sg_detector_maps(detector)[surface->material];
    const uint32_t type = material_type(surface), across = map->axes[0].bins;
    put_open(out, NULL, '{');
    put_index(out, "owner_link", local);
    put_link(out, "grid_link", type, count_one(counts, type));
    put_open(out, "axes", '[');
    put_axis(out, detector, &map->axes[0], 0);
    put_axis(out, detector, &map->axes[1], 1);
    put_close(out, ']');
    put_open(out, "bins", '[');
    for (uint32_t bin = 0; bin < across * map->axes[1].bins; bin++) {
        put_open(out, NULL, '{');
        put_open(out, "loc_index", '[');
        put_index(out, NULL, bin % across);
        put_index(out, NULL, bin / across);
        put_close(out, ']');
        put_open(out, "content", '[');
        put_slab(out, &sg_detector_slabs(detector)[map->first_slab + bin],
                 MATERIAL_SLAB, local);
        put_close(out, '}');
        put_close(out, ']');
        put_close(out, '}');
    }
    put_close(out, ']');
    put_close(out, '}');
}

void put_maps(output_t *out, const sg_detector_t *detector, uint32_t volume,
              counts_t counts[2])
{
    const sg_detector_volume_t *v = &sg_detector_volumes(detector)[volume];
    const sg_detector_surface_t *surfaces =
        sg_detector_surfaces(detector) + v->first_surface;
    if (!any_material(surfaces, v->n_surfaces, true)) {
        return;
    }
    put_open(out, NULL, '{');
    put_index(out, "volume_link", volume);
    put_open(out, "grid_data", '[');
    for (uint32_t i = 0; i < v->n_surfaces; i++) {
        if (has_material(&surfaces[i], true)) {
            put_map(out, detector, &surfaces[i], i, counts);
        }
    }
    put_close(out, ']');
    put_close(out, '}');
}
