#include "builder.h"

#include "sensors/modules_builder.h"
#include "shapes/faults.h"

#define MAX_SURFACES (1u << 20)

sg_status_t build_volume(builder_t *builder, const char *name, uint32_t type,
                         const sg_placement_t *placement, sg_error_t *error)
{
    const sg_detector_volume_t volume = {
        .placement = *placement,
        .first_surface = N_BUILT(builder, surfaces, surface),
        .name_at = (uint32_t)builder->names.bytes,
        .type = type};
    SG_TRY(sg_buffer_add(&builder->names, name, strlen(name) + 1, error));
    return sg_buffer_add(&builder->volumes, &volume, sizeof volume, error);
}

/* Files give rotations to as few as six digits. What is too far gone is left
 * for find_faults. A plane's normal may be turned over at no cost. */
static void tidy_rotation(sg_placement_t *placement, shape_form_t form)
{
    const double error = placement_error(placement);
    if (!(error <= ROTATION_TOLERANCE)) {
        return;
    }
    vec_t u = vec_of(placement->u), w = vec_of(placement->w);
    if (vec_dot(vec_cross(u, vec_of(placement->v)), w) < 0) {
        if (form != FORM_PLANE) {
            return;
        }
        w = vec_scale(w, -1);
    }
    if (error > 1e-14) {
        w = vec_unit(w);
        u = vec_unit(vec_along(u, -vec_dot(u, w), w));
        vec_store(u, placement->u);
        vec_store(vec_cross(w, u), placement->v);
    }
    vec_store(w, placement->w);
}

sg_status_t build_surface(builder_t *builder, uint32_t type, uint32_t shape,
                          const sg_placement_t *placement, uint64_t source,
                          sg_error_t *error)
{
    const uint32_t limit =
        builder->modules_only ? SG_MAX_SENSORS : MAX_SURFACES;
    if (N_BUILT(builder, surfaces, surface) == limit) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found more than the limit of %u %s", limit,
                       builder->modules_only ? "modules" : "surfaces");
    }
    sg_detector_surface_t surface = {
        .placement = *placement,
        .source = source,
        .volume = N_BUILT(builder, volumes, volume) - 1,
        .first_mask = N_BUILT(builder, masks, mask),
        .material = SG_NONE,
        .type = type,
        .shape = (uint16_t)shape};
    if (!builder->modules_only) {
        tidy_rotation(&surface.placement, shape_numbered(shape)->form);
    }
    BUILT(builder, volumes, volume)[surface.volume].n_surfaces++;
    return sg_buffer_add(&builder->surfaces, &surface, sizeof surface, error);
}

sg_status_t build_mask(builder_t *builder, const double *bounds, uint32_t link,
                       sg_error_t *error)
{
    sg_detector_surface_t *surface = BUILT(builder, surfaces, surface) +
                                     N_BUILT(builder, surfaces, surface) - 1;
    sg_detector_mask_t mask = {.link = link};
    for (uint32_t i = 0; i < shape_numbered(surface->shape)->n_bounds; i++) {
        mask.bounds[i] = greater(-MAX_LENGTH, lesser(bounds[i], MAX_LENGTH));
    }
    surface->n_masks++;
    return sg_buffer_add(&builder->masks, &mask, sizeof mask, error);
}

static bool same_slab(const sg_detector_slab_t *a, const sg_detector_slab_t *b)
{
    return a->thickness == b->thickness && a->x0 == b->x0 && a->l0 == b->l0 &&
           a->a == b->a && a->z == b->z && a->density == b->density;
}

sg_status_t build_material(builder_t *builder, uint32_t surface, uint32_t kind,
                           const sg_detector_slab_t *slab, sg_error_t *error)
{
    const uint32_t count = N_BUILT(builder, slabs, slab);
    if (!count || !same_slab(&BUILT(builder, slabs, slab)[count - 1], slab)) {
        SG_TRY(sg_buffer_add(&builder->slabs, slab, sizeof *slab, error));
    }
    sg_detector_surface_t *owner = &BUILT(builder, surfaces, surface)[surface];
    owner->material_kind = (uint16_t)kind;
    owner->material = N_BUILT(builder, slabs, slab) - 1;
    return SG_OK;
}

sg_status_t build_part(builder_t *builder, uint32_t type, uint32_t shape,
                       const sg_placement_t *placement,
                       const double bounds[SG_MAX_BOUNDS], uint64_t source,
                       const sg_detector_slab_t *slab, sg_error_t *error)
{
    SG_TRY(build_surface(builder, type, shape, placement, source, error));
    SG_TRY(build_mask(builder, bounds, N_BUILT(builder, volumes, volume) - 1,
                      error));
    sg_detector_mask_t *mask =
        BUILT(builder, masks, mask) + N_BUILT(builder, masks, mask) - 1;
    for (uint32_t i = shape_numbered(shape)->n_bounds; i < SG_MAX_BOUNDS; i++) {
        mask->bounds[i] = greater(-MAX_LENGTH, lesser(bounds[i], MAX_LENGTH));
    }
    if (slab->thickness == 0) {
        return SG_OK;
    }
    const bool wire = shape_numbered(shape)->form == FORM_LINE;
    return build_material(builder, N_BUILT(builder, surfaces, surface) - 1,
                          wire ? SG_MATERIAL_ROD : SG_MATERIAL_SLAB, slab,
                          error);
}

sg_status_t build_readout(builder_t *builder, readout_t readout,
                          sg_error_t *error)
{
    const readout_t none = {0};
    while (SG_BUFFER_COUNT(builder->readouts, readout_t) + 1 <
           N_BUILT(builder, surfaces, surface)) {
        SG_TRY(sg_buffer_add(&builder->readouts, &none, sizeof none, error));
    }
    return sg_buffer_add(&builder->readouts, &readout, sizeof readout, error);
}

readout_t readout_of(const builder_t *builder, uint32_t surface)
{
    return surface < SG_BUFFER_COUNT(builder->readouts, readout_t)
               ? SG_BUFFER_ITEMS(builder->readouts, readout_t)[surface]
               : (readout_t){0};
}

sg_status_t builder_pack(const builder_t *builder, sg_detector_t **detector,
                         sg_error_t *error)
{
    sg_detector_t header = {
        .n_volumes = N_BUILT(builder, volumes, volume),
        .n_surfaces = N_BUILT(builder, surfaces, surface),
        .n_masks = N_BUILT(builder, masks, mask),
        .n_slabs = N_BUILT(builder, slabs, slab),
        .n_maps = N_BUILT(builder, maps, map),
        .n_edges = (uint32_t)SG_BUFFER_COUNT(builder->edges, double),
        .bytes = sizeof header};
    uint64_t names_at = 0;
    const struct {
        const void *data;
        size_t bytes;
        uint64_t *at;
    } parts[] = {
        {builder->name, sizeof builder->name, &header.name_at},
        {builder->names.data, builder->names.bytes, &names_at},
        {builder->volumes.data, builder->volumes.bytes, &header.volumes_at},
        {builder->surfaces.data, builder->surfaces.bytes, &header.surfaces_at},
        {builder->masks.data, builder->masks.bytes, &header.masks_at},
        {builder->slabs.data, builder->slabs.bytes, &header.slabs_at},
        {builder->maps.data, builder->maps.bytes, &header.maps_at},
        {builder->edges.data, builder->edges.bytes, &header.edges_at}};
    for (uint32_t i = 0; i < SG_COUNT(parts); i++) {
        *parts[i].at = header.bytes;
        header.bytes += (parts[i].bytes + 15) / 16 * 16;
    }
    *detector = calloc(1, header.bytes);
    SG_GOT(*detector);
    **detector = header;
    char *const block = (char *)*detector;
    for (uint32_t i = 0; i < SG_COUNT(parts); i++) {
        if (parts[i].bytes) {
            memcpy(block + *parts[i].at, parts[i].data, parts[i].bytes);
        }
    }
    sg_detector_volume_t *volumes = (void *)(block + header.volumes_at);
    for (uint32_t i = 0; i < header.n_volumes; i++) {
        volumes[i].name_at += (uint32_t)names_at;
    }
    return SG_OK;
}

void builder_free(builder_t *builder)
{
    free(builder->volumes.data);
    free(builder->surfaces.data);
    free(builder->masks.data);
    free(builder->slabs.data);
    free(builder->maps.data);
    free(builder->edges.data);
    free(builder->names.data);
    free(builder->readouts.data);
}
