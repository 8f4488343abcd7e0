/* The geometry file. counts[0] numbers material and counts[1] grids. */
#include "writer.h"

#define OUTSIDE 65535

static void put_placement(json_object *to, const sg_placement_t *placement)
{
    double rotation[9];
    memcpy(rotation, placement->u, sizeof placement->u);
    memcpy(rotation + 3, placement->v, sizeof placement->v);
    memcpy(rotation + 6, placement->w, sizeof placement->w);
    json_object *transform = sg_json_map(to, "transform");
    put_reals(transform, "translation", placement->centre, 3);
    put_reals(transform, "rotation", rotation, 9);
}

/* Volume, type, global index, placement index and six spare bits. */
static uint64_t identifier(const sg_detector_surface_t *surface, uint64_t index)
{
    const uint64_t placement = index + surface->volume + 1,
                   field = (1u << 21) - 1;
    return (uint64_t)surface->volume << 52 | (uint64_t)surface->type << 48 |
           (index & field) << 27 | (placement & field) << 6 | 63;
}

/* detray's masks lie evenly around their frame. */
static sg_placement_t frame_of_mask(const sg_detector_surface_t *surface,
                                    const double *bounds)
{
    sg_placement_t frame = surface->placement;
    if (shape_is_moved(surface->shape, bounds)) {
        const vec_t middle = {bounds[SG_MASK_X], bounds[SG_MASK_Y], 0};
        const vec_t by = vec_polar(1, -bounds[SG_MASK_ANGLE], 0);
        const vec_t u = vec_of(frame.u), v = vec_of(frame.v);
        vec_store(to_global(&surface->placement, middle), frame.centre);
        vec_store(vec_along(vec_scale(u, by.x), by.y, v), frame.u);
        vec_store(vec_along(vec_scale(v, by.x), -by.y, u), frame.v);
    }
    return frame;
}

static void put_surface(json_object *list, const sg_detector_t *detector,
                        uint32_t index, uint32_t local, counts_t *materials)
{
    const sg_detector_surface_t *surface =
        &sg_detector_surfaces(detector)[index];
    json_object *to = json_object_new_object();
    sg_json_count(to, "identifier", identifier(surface, index));
    sg_json_count(to, "type", surface->type);
    sg_json_count(to, "source", surface->source);
    const sg_placement_t placement =
        frame_of_mask(surface, surface_masks(detector, surface)->bounds);
    put_placement(to, &placement);
    json_object *masks = sg_json_list(to, "masks");
    for (uint32_t i = 0; i < surface->n_masks; i++) {
        const sg_detector_mask_t *mask = &surface_masks(detector, surface)[i];
        json_object *entry = sg_json_entry(masks);
        sg_json_count(entry, "shape", surface->shape);
        sg_json_count(entry, "volume_link",
                      mask->link == SG_NONE ? OUTSIDE : mask->link);
        put_reals(entry, "boundaries", mask->bounds,
                  shape_numbered(surface->shape)->n_bounds);
    }
    if (surface->material_kind != SG_MATERIAL_NONE) {
        const uint32_t type = material_type(surface);
        sg_json_put(to, "material", link_to(type, count_one(materials, type)));
    }
    sg_json_count(to, "index_in_coll", local);
    sg_json_push(list, sg_json_pack(to));
}

void put_geometry(json_object *list, const sg_detector_t *detector,
                  uint32_t volume, counts_t counts[2])
{
    const sg_detector_volume_t *v = &sg_detector_volumes(detector)[volume];
    json_object *to = sg_json_entry(list);
    sg_json_text(to, "name", sg_detector_volume_name(detector, volume));
    sg_json_count(to, "index", volume);
    sg_json_count(to, "type", v->type);
    put_placement(to, &v->placement);
    json_object *surfaces = sg_json_list(to, "surfaces");
    for (uint32_t i = 0; i < v->n_surfaces; i++) {
        put_surface(surfaces, detector, v->first_surface + i, i, &counts[0]);
    }
    const uint32_t grid = grid_type(detector, volume);
    if (grid != GRID_NONE) {
        sg_json_push(sg_json_list(to, "acc_links"),
                     link_to(grid, count_one(&counts[1], grid)));
    }
}
