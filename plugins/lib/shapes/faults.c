#include "faults.h"

#include <inttypes.h>

typedef struct {
    const sg_detector_t *detector;
    fault_fn *on_fault;
    void *data;
    uint32_t index; /* of the surface at hand */
    uint32_t count;
} search_t;

static __attribute__((format(printf, 3, 4))) void
report(search_t *search, fault_kind_t kind, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    search->on_fault(search->data, kind, search->index, text);
    search->count++;
}

label_t volume_label(const sg_detector_t *detector, uint32_t volume)
{
    label_t label;
    (void)snprintf(label.text, sizeof label.text, "volume %u (%.60s)", volume,
                   sg_detector_volume_name(detector, volume));
    return label;
}

label_t surface_label(const sg_detector_t *detector, uint32_t surface)
{
    const sg_detector_surface_t *s = &sg_detector_surfaces(detector)[surface];
    char source[40] = "";
    if (s->source != SG_NO_SOURCE) {
        (void)snprintf(source, sizeof source, ", id %" PRIu64, s->source);
    }
    label_t label;
    (void)snprintf(
        label.text, sizeof label.text, "%.90s, surface %u (global %u%s)",
        volume_label(detector, s->volume).text,
        surface - sg_detector_volumes(detector)[s->volume].first_surface,
        surface, source);
    return label;
}

double placement_error(const sg_placement_t *placement)
{
    const vec_t axes[3] = {vec_of(placement->u), vec_of(placement->v),
                           vec_of(placement->w)};
    double worst = 0;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j <= i; j++) {
            worst =
                greater(worst, sg_abs(vec_dot(axes[i], axes[j]) - (i == j)));
        }
    }
    return worst;
}

static void check_placement(search_t *search, const sg_placement_t *placement)
{
    const double error = placement_error(placement);
    if (!(error <= ROTATION_TOLERANCE)) {
        report(search, FAULT_PLACEMENT,
               "found a rotation whose axes are %.3g from orthonormal, "
               "expected at most %g",
               error, ROTATION_TOLERANCE);
    } else if (vec_dot(vec_cross(vec_of(placement->u), vec_of(placement->v)),
                       vec_of(placement->w)) < 0) {
        report(search, FAULT_PLACEMENT,
               "found left-handed axes, expected a rotation");
    }
}

static void check_mask(search_t *search, const sg_detector_surface_t *surface,
                       uint32_t number)
{
    const sg_detector_mask_t *mask =
        &surface_masks(search->detector, surface)[number];
    const shape_t *shape = shape_numbered(surface->shape);
    if (!shape_is_valid(surface->shape, mask->bounds)) {
        char list[SG_MAX_BOUNDS * 20] = "";
        for (size_t i = 0, used = 0; i < shape->n_bounds; i++) {
            used += (size_t)snprintf(list + used, sizeof list - used, "%s%g",
                                     i ? ", " : "", mask->bounds[i]);
        }
        report(search, FAULT_MASK,
               "mask %u: found the %s boundaries [%s], expected %s", number,
               shape->name, list, shape->rule);
    }
    const uint32_t n_volumes = search->detector->n_volumes;
    if (surface->type != SG_SURFACE_PORTAL && mask->link != surface->volume) {
        report(search, FAULT_LINK,
               "mask %u: found a link to volume %u on a %s surface, expected "
               "its own volume, %u",
               number, mask->link == SG_NONE ? 65535 : mask->link,
               surface_type_name(surface), surface->volume);
    } else if (mask->link != SG_NONE && mask->link >= n_volumes) {
        report(search, FAULT_LINK,
               "mask %u: found a link to volume %u, expected 0 to %u, or 65535 "
               "for the outside",
               number, mask->link, n_volumes - 1);
    }
}

/* Reports the first value that is wrong. */
static bool check_slab(search_t *search, const sg_detector_slab_t *slab,
                       const char *place)
{
    const struct {
        const char *name;
        double value;
    } values[] = {{"thickness", slab->thickness},
                  {"X0", slab->x0},
                  {"L0", slab->l0},
                  {"A", slab->a},
                  {"Z", slab->z},
                  {"density", slab->density}};
    for (uint32_t i = 0; slab->thickness != 0 && i < SG_COUNT(values); i++) {
        if (!(values[i].value > 0 && values[i].value <= SG_ANY)) {
            report(search, FAULT_MATERIAL,
                   "material%s: found %s %g, expected a finite number above 0",
                   place, values[i].name, values[i].value);
            return false;
        }
    }
    return true;
}

static void check_map(search_t *search, const sg_detector_map_t *map)
{
    const sg_detector_slab_t *slab =
        sg_detector_slabs(search->detector) + map->first_slab;
    for (uint32_t j = 0; j < map->axes[1].bins; j++) {
        for (uint32_t i = 0; i < map->axes[0].bins; i++) {
            char place[48];
            (void)snprintf(place, sizeof place, " map, bin [%u, %u]", i, j);
            if (!check_slab(search, slab++, place)) {
                return;
            }
        }
    }
}

static void check_surface(search_t *search, const sg_detector_surface_t *s)
{
    const sg_detector_t *detector = search->detector;
    const shape_t *shape = shape_numbered(s->shape);
    check_placement(search, &s->placement);
    for (uint32_t i = 0; i < s->n_masks; i++) {
        check_mask(search, s, i);
    }
    if (s->type == SG_SURFACE_PORTAL && shape->form == FORM_LINE) {
        report(search, FAULT_MASK,
               "found a portal that is a %s, expected a plane or a cylinder",
               shape->name);
    }
    if (s->material_kind == SG_MATERIAL_ROD && shape->form != FORM_LINE) {
        report(search, FAULT_MATERIAL,
               "material: found a rod on a %s, expected a slab", shape->name);
    }
    if (s->material_kind == SG_MATERIAL_MAP) {
        check_map(search, &sg_detector_maps(detector)[s->material]);
    } else if (s->material_kind != SG_MATERIAL_NONE) {
        (void)check_slab(search, &sg_detector_slabs(detector)[s->material], "");
    }
}

uint32_t find_faults(const sg_detector_t *detector, fault_fn *on_fault,
                     void *data)
{
    search_t search = {detector, on_fault, data, 0, 0};
    for (; search.index < detector->n_surfaces; search.index++) {
        check_surface(&search, &sg_detector_surfaces(detector)[search.index]);
    }
    return search.count;
}
