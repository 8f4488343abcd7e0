/* The geometry file. counts[0] numbers material and counts[1] grids. */
#include "writer.h"

#define OUTSIDE 65535

static void put_placement(output_t *out, const sg_placement_t *placement)
{
    double rotation[9];
    memcpy(rotation, placement->u, sizeof placement->u);
    memcpy(rotation + 3, placement->v, sizeof placement->v);
    memcpy(rotation + 6, placement->w, sizeof placement->w);
    put_open(out, "transform", '{');
    put_reals(out, "translation", placement->centre, 3);
    put_reals(out, "rotation", rotation, 9);
    put_close(out, '}');
}

/* Volume, type, global index, placement index and six spare bits. */
static uint64_t identifier(const sg_detector_surface_t *surface, uint64_t index)
{
    const uint64_t placement = index + surface->volume + 1,
                   field = (1u << 21) - 1;
    return (uint64_t)surface->volume << 52 | (uint64_t)surface->type << 48 |
           (index & field) << 27 | (placement & field) << 6 | 63;
}

static void put_surface(output_t *out, const sg_detector_t *detector,
                        uint32_t index, uint32_t local, counts_t *materials)
{
    const sg_detector_surface_t *surface =
        &sg_detector_surfaces(detector)[index];
    put_open(out, NULL, '{');
    put_index(out, "identifier", identifier(surface, index));
    put_index(out, "type", surface->type);
    put_index(out, "source", surface->source);
    put_placement(out, &surface->placement);
    put_open(out, "masks", '[');
    for (uint32_t i = 0; i < surface->n_masks; i++) {
        const sg_detector_mask_t *mask = &surface_masks(detector, surface)[i];
        put_open(out, NULL, '{');
        put_index(out, "shape", surface->shape);
        put_index(out, "volume_link",
                  mask->link == SG_NONE ? OUTSIDE : mask->link);
        put_reals(out, "boundaries", mask->bounds,
                  shape_numbered(surface->shape)->n_bounds);
        put_close(out, '}');
    }
    put_close(out, ']');
    if (surface->material_kind != SG_MATERIAL_NONE) {
        const uint32_t type = material_type(surface);
        put_link(out, "material", type, count_one(materials, type));
    }
    put_index(out, "index_in_coll", local);
    put_close(out, '}');
}

void put_geometry(output_t *out, const sg_detector_t *detector, uint32_t volume,
                  counts_t counts[2])
{
    const sg_detector_volume_t *v = &sg_detector_volumes(detector)[volume];
    put_open(out, NULL, '{');
    put_text(out, "name", sg_detector_volume_name(detector, volume));
    put_index(out, "index", volume);
    put_index(out, "type", v->type);
    put_placement(out, &v->placement);
    put_open(out, "surfaces", '[');
    for (uint32_t i = 0; i < v->n_surfaces; i++) {
        put_surface(out, detector, v->first_surface + i, i, &counts[0]);
    }
    put_close(out, ']');
    const uint32_t grid = grid_type(detector, volume);
    if (grid != GRID_NONE) {
        put_open(out, "acc_links", '[');
        put_link(out, NULL, grid, count_one(&counts[1], grid));
        put_close(out, ']');
    }
    put_close(out, '}');
}
