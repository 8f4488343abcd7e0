/* The volumes and surfaces of a detray geometry file. */
#include "detray.h"

#include <inttypes.h>

#define UNKNOWN_VOLUME_TYPE 5
#define UNKNOWN_SURFACE_TYPE 3

static sg_status_t read_placement(json_object *owner, sg_placement_t *placement,
                                  sg_error_t *error)
{
    json_object *transform = member(owner, "transform");
    double rotation[9];
    SG_TRY(member_reals(transform, "translation", 3, placement->centre, error));
    SG_TRY(member_reals(transform, "rotation", 9, rotation, error));
    if (!(vec_norm(vec_of(placement->centre)) <= MAX_LENGTH)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found a translation longer than the limit of %g mm",
                       MAX_LENGTH);
    }
    memcpy(placement->u, rotation, sizeof placement->u);
    memcpy(placement->v, rotation + 3, sizeof placement->v);
    memcpy(placement->w, rotation + 6, sizeof placement->w);
    return SG_OK;
}

/* Mask `number` of a surface, under either spelling; NULL after the last. */
static json_object *mask_of(json_object *surface, uint32_t number)
{
    json_object *masks = member(surface, "masks");
    if (json_object_is_type(masks, json_type_array)) {
        return json_object_array_get_idx(masks, number);
    }
    return number == 0 ? member(surface, "mask") : NULL;
}

static sg_status_t read_shape(json_object *mask, uint32_t *shape,
                              sg_error_t *error)
{
    uint64_t number = 0;
    SG_TRY(member_index(mask, "shape", UINT32_MAX, &number, error));
    if (!shape_numbered(number)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found shape %" PRIu64 ", expected that of a surface: "
                       "0, 2 or 4 to 9",
                       number);
    }
    *shape = (uint32_t)number;
    return SG_OK;
}

/* `concentric` is the placement that a concentric cylinder had in the file. */
static sg_status_t read_mask(builder_t *builder, json_object *mask,
                             uint32_t shape, const sg_placement_t *concentric,
                             sg_error_t *error)
{
    uint32_t own_shape = 0;
    uint64_t link = 0;
    double bounds[SG_MAX_BOUNDS];
    SG_TRY(read_shape(mask, &own_shape, error));
    if (own_shape != shape) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found shape %u, expected %u like the first mask",
                       own_shape, shape);
    }
    SG_TRY(member_reals(mask, "boundaries", shape_numbered(shape)->n_bounds,
                        bounds, error));
    SG_TRY(member_index(mask, "volume_link", UINT64_MAX, &link, error));
    if (concentric) {
        const bool reversed = concentric->w[2] < 0;
        const double low = reversed ? -bounds[2] : bounds[1];
        const double high = reversed ? -bounds[1] : bounds[2];
        bounds[1] = low + concentric->centre[2];
        bounds[2] = high + concentric->centre[2];
    }
    if ((link & 0xffff) == 0xffff) {
        link = SG_NONE;
    } else if (link > SG_NONE) {
        link = SG_NONE - 1; /* as wrong as it was */
    }
    return build_mask(builder, bounds, (uint32_t)link, error);
}

static sg_status_t read_surface(builder_t *builder, json_object *surface,
                                sg_error_t *error)
{
    uint64_t type = 0, source = SG_NO_SOURCE;
    uint32_t shape = 0;
    sg_placement_t placement;
    SG_TRY(member_index(surface, "type", UNKNOWN_SURFACE_TYPE, &type, error));
    SG_TRY(read_placement(surface, &placement, error));
    if (member(surface, "source")) {
        SG_TRY(member_index(surface, "source", UINT64_MAX, &source, error));
    }
    if (!mask_of(surface, 0)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found no mask, expected at least one in \"masks\"");
    }
    SG_TRY(read_shape(mask_of(surface, 0), &shape, error));

    /* A "concentric" cylinder that is tilted or displaced is a general one. */
    const bool claimed = shape == SG_SHAPE_CONCENTRIC_CYLINDER;
    const bool concentric = claimed && is_on_z_axis(&placement);
    const sg_placement_t identity = placement_at(0);
    SG_TRY(build_surface(builder,
                         type == UNKNOWN_SURFACE_TYPE ? SG_SURFACE_PASSIVE
                                                      : (uint32_t)type,
                         claimed && !concentric ? SG_SHAPE_CYLINDER : shape,
                         concentric ? &identity : &placement, source, error));
    for (uint32_t i = 0; mask_of(surface, i); i++) {
        SG_TRY(sg_failed_at(read_mask(builder, mask_of(surface, i), shape,
                                      concentric ? &placement : NULL, error),
                            error, "mask %u", i));
    }
    return SG_OK;
}

/* Surfaces without an index go where detray puts them: portals first, then by
 * shape. */
enum { SHAPE_RANKS = 16 };

static uint32_t rank_of(json_object *surface)
{
    const uint64_t shape =
        json_object_get_uint64(member(mask_of(surface, 0), "shape"));
    const bool portal =
        sg_json_as_real(member(surface, "type")) == SG_SURFACE_PORTAL;
    return (portal ? 0 : SHAPE_RANKS) + (uint32_t)(shape % SHAPE_RANKS);
}

/* Sets order[i] to 1 + the list position of the surface with local index i. */
static sg_status_t order_surfaces(json_object *list, uint32_t count,
                                  uint32_t *order, sg_error_t *error)
{
    for (uint32_t i = 0; i < count; i++) {
        json_object *given =
            member(json_object_array_get_idx(list, i), "index_in_coll");
        uint64_t index = 0;
        if (!given) {
            continue;
        }
        SG_TRY(sg_failed_at(
            as_index(given, "index_in_coll", count - 1, &index, error), error,
            "surface %u", i));
        if (order[index]) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "surface %u: found \"index_in_coll\" %" PRIu64
                           ", which surface %u has already",
                           i, index, order[index] - 1);
        }
        order[index] = i + 1;
    }
    uint32_t next = 0;
    for (uint32_t rank = 0; rank < 2 * SHAPE_RANKS; rank++) {
        for (uint32_t i = 0; i < count; i++) {
            json_object *surface = json_object_array_get_idx(list, i);
            if (!member(surface, "index_in_coll") && rank_of(surface) == rank) {
                while (order[next]) {
                    next++;
                }
                order[next] = i + 1;
            }
        }
    }
    return SG_OK;
}

static sg_status_t read_surfaces(builder_t *builder, json_object *list,
                                 uint32_t count, sg_error_t *error)
{
    uint32_t *order = calloc(count + 1, sizeof *order);
    SG_GOT(order);
    sg_status_t status = order_surfaces(list, count, order, error);
    for (uint32_t i = 0; status == SG_OK && i < count; i++) {
        const uint32_t global = N_BUILT(builder, surfaces, surface);
        json_object *surface = json_object_array_get_idx(list, order[i] - 1);
        status = sg_failed_at(read_surface(builder, surface, error), error,
                              "surface %u (global %u)", i, global);
    }
    free(order);
    return status;
}

static sg_status_t start_volume(builder_t *builder, json_object *volume,
                                uint32_t position, sg_error_t *error)
{
    uint64_t index = position, type = UNKNOWN_VOLUME_TYPE;
    sg_placement_t placement = placement_at(0);
    if (member(volume, "index")) {
        SG_TRY(member_index(volume, "index", UINT64_MAX, &index, error));
    }
    if (index != position) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found \"index\" %" PRIu64 ", expected the volume's "
                       "position in the list, %u",
                       index, position);
    }
    if (member(volume, "type")) {
        SG_TRY(member_index(volume, "type", UINT32_MAX, &type, error));
    }
    if (member(volume, "transform")) {
        SG_TRY(read_placement(volume, &placement, error));
    }
    return build_volume(builder, member_text(volume, "name"), (uint32_t)type,
                        &placement, error);
}

sg_status_t read_detray_volume(void *data, json_object *item, uint32_t position,
                               sg_error_t *error)
{
    json_object *list = NULL;
    uint32_t count = 0;
    sg_status_t status = start_volume(data, item, position, error);
    if (status == SG_OK) {
        status = member_list(item, "surfaces", &list, &count, error);
    }
    if (status == SG_OK) {
        status = read_surfaces(data, list, count, error);
    }
    return sg_failed_at(status, error, "volume %u (%.60s)", position,
                        member_text(item, "name"));
}
