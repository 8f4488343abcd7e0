/* detray's homogeneous material and material maps. */
#include "detray.h"

#define MAX_SLABS (1u << 24)

enum { TYPE_GENERAL_CYLINDER_MAP = 4, TYPE_SLAB = 6, TYPE_ROD = 7 };

/* Values that are wrong are left for find_faults, which lists them all. */
static sg_status_t read_slab(json_object *entry, sg_detector_slab_t *slab,
                             sg_error_t *error)
{
    json_object *params = NULL;
    uint32_t count = 0;
    SG_TRY(member_list(member(entry, "material"), "params", &params, &count,
                       error));
    double values[5];
    if (count < SG_COUNT(values)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %u numbers in \"material.params\", expected [X0, "
                       "L0, A, Z, density, molar density, state]",
                       count);
    }
    for (uint32_t i = 0; i < SG_COUNT(values); i++) {
        values[i] = sg_json_as_real(json_object_array_get_idx(params, i));
    }
    *slab = (sg_detector_slab_t){sg_json_as_real(member(entry, "thickness")),
                                 values[0] > SG_ANY ? SG_ANY : values[0],
                                 values[1] > SG_ANY ? SG_ANY : values[1],
                                 values[2],
                                 values[3],
                                 values[4]};
    if (slab->thickness == 0 || (slab->thickness > 0 && slab->density == 0)) {
        *slab = (sg_detector_slab_t){.x0 = SG_ANY, .l0 = SG_ANY};
    }
    return SG_OK;
}

static sg_status_t at_surface(sg_status_t status, const detray_volume_t *volume,
                              uint32_t surface, sg_error_t *error)
{
    return sg_failed_at(status, error, "surface %u (global %u)",
                        surface - volume->first_surface, surface);
}

/* `kind` is SG_MATERIAL_NONE if the entry's own type has to tell. */
static sg_status_t read_entry(builder_t *builder, json_object *entry,
                              uint32_t surface, uint32_t kind,
                              sg_error_t *error)
{
    if (kind == SG_MATERIAL_NONE) {
        uint64_t type = 0;
        SG_TRY(member_index(entry, "type", UINT32_MAX, &type, error));
        if (type != TYPE_SLAB && type != TYPE_ROD) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found material type %u, expected 6 (slab) or 7 "
                           "(rod)",
                           (uint32_t)type);
        }
        kind = type == TYPE_ROD ? SG_MATERIAL_ROD : SG_MATERIAL_SLAB;
    }
    if (BUILT(builder, surfaces, surface)[surface].material != SG_NONE) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found its material twice, expected once");
    }
    sg_detector_slab_t slab;
    SG_TRY(read_slab(entry, &slab, error));
    return build_material(builder, surface, kind, &slab, error);
}

static sg_status_t read_list(const detray_volume_t *volume, json_object *item,
                             const char *key, uint32_t kind, sg_error_t *error)
{
    json_object *list = NULL;
    uint32_t count = 0, surface = 0;
    SG_TRY(member_list(item, key, &list, &count, error));
    for (uint32_t i = 0; i < count; i++) {
        json_object *entry = json_object_array_get_idx(list, i);
        SG_TRY(detray_surface_index(volume, member(entry, "surface_idx"),
                                    "surface_idx", &surface, error));
        SG_TRY(
            at_surface(read_entry(volume->builder, entry, surface, kind, error),
                       volume, surface, error));
    }
    return SG_OK;
}

sg_status_t read_detray_homogeneous(void *data, json_object *item,
                                    uint32_t position, sg_error_t *error)
{
    /* Type numbers have changed, so the older lists go by their names. */
    static const struct {
        const char *key;
        uint32_t kind;
    } lists[] = {{"surface_material", SG_MATERIAL_NONE},
                 {"material_slabs", SG_MATERIAL_SLAB},
                 {"material_rods", SG_MATERIAL_ROD}};
    detray_volume_t volume;
    (void)position;
    SG_TRY(detray_linked_volume(data, item, &volume, error));
    for (uint32_t i = 0; i < SG_COUNT(lists); i++) {
        SG_TRY(sg_failed_at(
            read_list(&volume, item, lists[i].key, lists[i].kind, error), error,
            "volume %u (%.60s)", volume.index, volume.name));
    }
    return SG_OK;
}

/* Local coordinate = scale * the file's + shift. */
typedef struct {
    double scale, shift;
} conversion_t;

/* A cylinder's map runs over the angle or the arc, and over global or local z,
 * whatever the surface's own coordinates are. */
static void convert_cylinder(const sg_detector_surface_t *surface,
                             double radius, const detray_axis_t *around,
                             bool general, conversion_t conversions[2])
{
    const double span =
        detray_edge(around, around->bins) - detray_edge(around, 0);
    const bool arc =
        around->bounds == AXIS_CIRCULAR
            ? sg_abs(span - 2 * SG_PI * radius) < sg_abs(span - 2 * SG_PI)
            : general;
    if (surface->shape == SG_SHAPE_CONCENTRIC_CYLINDER) {
        conversions[0].scale = arc ? 1 / radius : 1;
        return;
    }
    conversions[0].scale = arc ? 1 : radius;
    const sg_placement_t *frame = &surface->placement;
    if (!general && is_on_z_axis(frame)) {
        const double sense = frame->w[2] < 0 ? -1 : 1;
        conversions[0].scale *= sense;
        conversions[0].shift =
            -sense * radius * sg_atan2(frame->u[1], frame->u[0]);
        conversions[1] = (conversion_t){sense, -sense * frame->centre[2]};
    }
}

static double converted_edge(const detray_axis_t *from, conversion_t conversion,
                             uint32_t number)
{
    number = conversion.scale < 0 ? from->slots - number : number;
    double beyond = 0;
    if (from->bounds == AXIS_OPEN) { /* its outer bins become ordinary ones */
        beyond = number == 0 ? -1 : number == from->slots ? 1 : 0;
        number = sg_min_u32(number - (number > 0), from->bins);
    }
    const double edge =
        greater(-MAX_LENGTH, lesser(detray_edge(from, number), MAX_LENGTH));
    return conversion.scale * (edge + beyond) + conversion.shift;
}

static sg_status_t build_axis(builder_t *builder, const detray_axis_t *from,
                              conversion_t conversion, sg_detector_axis_t *axis,
                              sg_error_t *error)
{
    *axis = (sg_detector_axis_t){
        .min = converted_edge(from, conversion, 0),
        .max = converted_edge(from, conversion, from->slots),
        .bins = from->slots,
        .circular = from->bounds == AXIS_CIRCULAR,
        .first_edge = SG_NONE};
    if (from->regular && from->bounds != AXIS_OPEN) {
        return SG_OK;
    }
    axis->first_edge = (uint32_t)SG_BUFFER_COUNT(builder->edges, double);
    for (uint32_t i = 0; i <= from->slots; i++) {
        const double edge = converted_edge(from, conversion, i);
        SG_TRY(sg_buffer_add(&builder->edges, &edge, sizeof edge, error));
    }
    return SG_OK;
}

static sg_status_t build_empty_map(builder_t *builder,
                                   const detray_axis_t *axes,
                                   const conversion_t *conversions,
                                   sg_detector_map_t *map, sg_error_t *error)
{
    const uint64_t count = (uint64_t)axes[0].slots * axes[1].slots;
    *map = (sg_detector_map_t){.first_slab = N_BUILT(builder, slabs, slab)};
    if (map->first_slab + count > MAX_SLABS) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %u x %u bins, which pass the limit of %u for all "
                       "maps together",
                       axes[0].slots, axes[1].slots, MAX_SLABS);
    }
    for (int i = 0; i < 2; i++) {
        SG_TRY(build_axis(builder, &axes[i], conversions[i], &map->axes[i],
                          error));
    }
    const sg_detector_slab_t vacuum = {.x0 = SG_ANY, .l0 = SG_ANY};
    for (uint64_t i = 0; i < count; i++) {
        SG_TRY(sg_buffer_add(&builder->slabs, &vacuum, sizeof vacuum, error));
    }
    return sg_buffer_add(&builder->maps, map, sizeof *map, error);
}

static sg_status_t fill_bin(json_object *bin, const detray_axis_t *axes,
                            const conversion_t *conversions,
                            sg_detector_slab_t *slabs, sg_error_t *error)
{
    json_object *content = NULL;
    uint32_t count = 0, at[DETRAY_MAX_AXES];
    SG_TRY(detray_read_bin(bin, axes, 2, at, error));
    SG_TRY(member_list(bin, "content", &content, &count, error));
    for (int i = 0; i < 2; i++) {
        at[i] = conversions[i].scale < 0 ? axes[i].slots - 1 - at[i] : at[i];
    }
    sg_detector_slab_t *slab = &slabs[at[0] + at[1] * axes[0].slots];
    if (count > 1 || (count && slab->thickness != 0)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found several slabs in one bin, expected one");
    }
    return count ? read_slab(json_object_array_get_idx(content, 0), slab, error)
                 : SG_OK;
}

static sg_status_t read_map(builder_t *builder, json_object *grid,
                            sg_detector_surface_t *surface, sg_error_t *error)
{
    detray_axis_t axes[DETRAY_MAX_AXES];
    json_object *bins = NULL;
    uint32_t n_axes = 0, n_bins = 0;
    SG_TRY(detray_read_axes(grid, axes, &n_axes, error));
    SG_TRY(member_list(grid, "bins", &bins, &n_bins, error));
    if (n_axes != 2) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found a map with %u axes, expected 2: only surfaces "
                       "have material",
                       n_axes);
    }
    if (surface->material_kind == SG_MATERIAL_MAP) {
        return SG_FAIL(error, SG_ERROR_INPUT, "found two maps, expected one");
    }
    conversion_t conversions[2] = {{1, 0}, {1, 0}};
    const double radius =
        BUILT(builder, masks, mask)[surface->first_mask].bounds[0];
    if (surface_form(surface) == FORM_CYLINDER && radius > 0) {
        const double type =
            sg_json_as_real(member(member(grid, "grid_link"), "type"));
        convert_cylinder(surface, radius, &axes[0],
                         type == TYPE_GENERAL_CYLINDER_MAP, conversions);
    }
    sg_detector_map_t map;
    SG_TRY(build_empty_map(builder, axes, conversions, &map, error));
    surface->material_kind = SG_MATERIAL_MAP;
    surface->material = N_BUILT(builder, maps, map) - 1;
    for (uint32_t i = 0; i < n_bins; i++) {
        SG_TRY(sg_failed_at(
            fill_bin(json_object_array_get_idx(bins, i), axes, conversions,
                     BUILT(builder, slabs, slab) + map.first_slab, error),
            error, "bin %u", i));
    }
    return SG_OK;
}

static sg_status_t read_owned_map(const detray_volume_t *volume,
                                  json_object *grid, sg_error_t *error)
{
    builder_t *builder = volume->builder;
    uint32_t surface = 0;
    SG_TRY(detray_surface_index(volume, member(grid, "owner_link"),
                                "owner_link", &surface, error));
    return at_surface(read_map(builder, grid,
                               &BUILT(builder, surfaces, surface)[surface],
                               error),
                      volume, surface, error);
}

sg_status_t read_detray_maps(void *data, json_object *item, uint32_t position,
                             sg_error_t *error)
{
    (void)position;
    return detray_visit_grids(data, item, read_owned_map, error);
}
