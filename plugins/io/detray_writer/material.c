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

static json_object *put_slab(json_object *list, const sg_detector_slab_t *slab,
                             uint32_t type, uint32_t local)
{
    const double molar =
        slab->a > 0 ? slab->density * GEV_IN_GRAMS / slab->a : 0;
    const double params[] = {slab->x0,      slab->l0, slab->a,      slab->z,
                             slab->density, molar,    UNKNOWN_STATE};
    json_object *to = sg_json_entry(list);
    sg_json_count(to, "type", type);
    sg_json_count(to, "surface_idx", local);
    sg_json_put(to, "thickness", json_object_new_double(slab->thickness));
    put_reals(sg_json_map(to, "material"), "params", params, SG_COUNT(params));
    return to;
}

static bool has_material(const sg_detector_surface_t *surface, bool map)
{
    return surface->material_kind != SG_MATERIAL_NONE &&
           (surface->material_kind == SG_MATERIAL_MAP) == map;
}

void put_homogeneous(json_object *list, const sg_detector_t *detector,
                     uint32_t volume, counts_t counts[2])
{
    const sg_detector_volume_t *v = &sg_detector_volumes(detector)[volume];
    const sg_detector_surface_t *surfaces =
        sg_detector_surfaces(detector) + v->first_surface;
    json_object *to = json_object_new_object(), *slabs = NULL;
    sg_json_count(to, "volume_link", volume);
    for (uint32_t i = 0, position = 0; i < v->n_surfaces; i++) {
        if (has_material(&surfaces[i], false)) {
            const uint32_t type = material_type(&surfaces[i]);
            slabs = slabs ? slabs : sg_json_list(to, "surface_material");
            json_object *slab = put_slab(
                slabs, &sg_detector_slabs(detector)[surfaces[i].material], type,
                i);
            sg_json_count(slab, "index_in_coll", position++);
            count_one(counts, type);
        }
    }
    sg_json_push(list, sg_json_pack(to));
}

static void put_map(json_object *to, const sg_detector_t *detector,
                    const sg_detector_surface_t *surface, uint32_t local,
                    counts_t *counts)
{
    const sg_detector_map_t *map =
        &sg_detector_maps(detector)[surface->material];
    const uint32_t type = material_type(surface), across = map->axes[0].bins;
    sg_json_count(to, "owner_link", local);
    sg_json_put(to, "grid_link", link_to(type, count_one(counts, type)));
    put_axes(to, detector, map->axes);
    json_object *bins = sg_json_list(to, "bins");
    for (uint32_t i = 0; i < across * map->axes[1].bins; i++) {
        json_object *bin = json_object_new_object();
        put_slab(begin_bin(bin, i % across, i / across),
                 &sg_detector_slabs(detector)[map->first_slab + i],
                 MATERIAL_SLAB, local);
        sg_json_push(bins, sg_json_pack(bin));
    }
}

void put_maps(json_object *list, const sg_detector_t *detector, uint32_t volume,
              counts_t counts[2])
{
    const sg_detector_volume_t *v = &sg_detector_volumes(detector)[volume];
    const sg_detector_surface_t *surfaces =
        sg_detector_surfaces(detector) + v->first_surface;
    json_object *grids = NULL;
    for (uint32_t i = 0; i < v->n_surfaces; i++) {
        if (!has_material(&surfaces[i], true)) {
            continue;
        }
        if (!grids) {
            json_object *to = sg_json_entry(list);
            sg_json_count(to, "volume_link", volume);
            grids = sg_json_list(to, "grid_data");
        }
        put_map(sg_json_entry(grids), detector, &surfaces[i], i, counts);
    }
}
