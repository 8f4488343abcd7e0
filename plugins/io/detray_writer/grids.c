/* Surface grids, for detray's navigator. It looks a grid up where the track
 * meets one reference surface, so only a volume whose sensors form a single
 * layer or disc gets one. In any other volume detray tries every sensor. */
#include "writer.h"

#define FEWEST_SENSORS 8
#define MOST_BINS 1000 /* on an axis */

typedef struct {
    extent_t sensors, portals;
    uint32_t count, facing_z;
    double phi_size, r_size, z_size; /* sums over the sensors */
} layer_t;

static layer_t measure(const sg_detector_t *detector, uint32_t volume)
{
    const sg_detector_volume_t *v = &sg_detector_volumes(detector)[volume];
    layer_t layer = {.sensors = extent_empty(), .portals = extent_empty()};
    for (uint32_t i = 0; i < v->n_surfaces; i++) {
        const sg_detector_surface_t *s =
            &sg_detector_surfaces(detector)[v->first_surface + i];
        const extent_t extent = surface_extent(detector, s);
        if (s->type == SG_SURFACE_PORTAL) {
            extent_join(&layer.portals, &extent);
        } else if (s->type == SG_SURFACE_SENSITIVE) {
            extent_join(&layer.sensors, &extent);
            layer.count++;
            layer.facing_z += surface_form(s) == FORM_PLANE &&
                              sg_abs(s->placement.w[2]) > 0.9;
            layer.phi_size += extent.phi_max - extent.phi_min;
            layer.r_size += extent.r_max - extent.r_min;
            layer.z_size += extent.z_max - extent.z_min;
        }
    }
    return layer;
}

/* A disc's reference is the volume's x-y plane, and a layer's the cylinder
 * halfway between its portals. */
static uint32_t type_of(const layer_t *layer, const sg_placement_t *frame)
{
    const extent_t *e = &layer->sensors;
    if (layer->count < FEWEST_SENSORS || !is_on_z_axis(frame) ||
        frame->w[2] < 0 || frame->u[0] < 1 - 1e-12) {
        return GRID_NONE;
    }
    const double z = frame->centre[2];
    const double r = (layer->portals.r_min + layer->portals.r_max) / 2;
    if (layer->facing_z == layer->count) {
        const double depth = greater(e->z_max - z, z - e->z_min);
        return depth < 0.25 * (e->r_max - e->r_min) ? GRID_DISC : GRID_NONE;
    }
    const double depth = greater(e->r_max - r, r - e->r_min);
    return !layer->facing_z && z == 0 && depth < 0.25 * r && e->z_min < e->z_max
               ? GRID_CYLINDER
               : GRID_NONE;
}

uint32_t grid_type(const sg_detector_t *detector, uint32_t volume)
{
    const layer_t layer = measure(detector, volume);
    return type_of(&layer, &sg_detector_volumes(detector)[volume].placement);
}

/* Bins are about as large as the sensors. */
static sg_detector_axis_t axis_over(double min, double max, double mean_size,
                                    bool circular)
{
    const double bins =
        greater(1, lesser((max - min) / mean_size + 0.5, MOST_BINS));
    return (sg_detector_axis_t){min, max, (uint32_t)bins, circular, SG_NONE, 0};
}

static bool covers(const sg_detector_axis_t *axis, uint32_t bin, double low,
                   double high)
{
    const double width = (axis->max - axis->min) / axis->bins;
    const double apart = (low + high) / 2 - axis->min - (bin + 0.5) * width;
    return sg_abs(axis->circular ? wrap_angle(apart) : apart) <=
           (high - low + width) / 2;
}

typedef struct {
    bool disc;
    sg_detector_axis_t around, along; /* phi; r or z */
    const extent_t *extents;
    const sg_detector_surface_t *surfaces;
    uint32_t count;
} grid_t;

static void put_bin(json_object *bins, const grid_t *grid, uint32_t around,
                    uint32_t along)
{
    json_object *bin = json_object_new_object();
    json_object *content = begin_bin(bin, grid->disc ? along : around,
                                     grid->disc ? around : along);
    for (uint32_t i = 0; i < grid->count; i++) {
        const extent_t *e = &grid->extents[i];
        if (grid->surfaces[i].type == SG_SURFACE_SENSITIVE &&
            covers(&grid->along, along, grid->disc ? e->r_min : e->z_min,
                   grid->disc ? e->r_max : e->z_max) &&
            covers(&grid->around, around, e->phi_min, e->phi_max)) {
            sg_json_push(content, json_object_new_uint64(i));
        }
    }
    sg_json_push(bins, sg_json_pack(bin));
}

static void put_grid(json_object *to, const sg_detector_t *detector,
                     const grid_t *grid)
{
    const sg_detector_axis_t axes[] = {grid->along, grid->around, grid->along};
    put_axes(to, detector, grid->disc ? axes : axes + 1);
    json_object *bins = sg_json_list(to, "bins");
    for (uint32_t bin = 0; bin < grid->around.bins * grid->along.bins; bin++) {
        put_bin(bins, grid, bin % grid->around.bins, bin / grid->around.bins);
    }
}

void put_surface_grid(json_object *list, const sg_detector_t *detector,
                      uint32_t volume, counts_t counts[2])
{
    const sg_detector_volume_t *v = &sg_detector_volumes(detector)[volume];
    const layer_t layer = measure(detector, volume);
    const uint32_t type = type_of(&layer, &v->placement);
    extent_t *extents =
        type == GRID_NONE ? NULL : calloc(v->n_surfaces, sizeof *extents);
    if (!extents) {
        sg_json_spoil(type == GRID_NONE ? NULL : list);
        return;
    }
    const extent_t *e = &layer.sensors;
    const grid_t grid = {
        .disc = type == GRID_DISC,
        .around = axis_over(-SG_PI, SG_PI, layer.phi_size / layer.count, true),
        .along = type == GRID_DISC
                     ? axis_over(e->r_min, e->r_max, layer.r_size / layer.count,
                                 false)
                     : axis_over(e->z_min, e->z_max, layer.z_size / layer.count,
                                 false),
        .extents = extents,
        .surfaces = sg_detector_surfaces(detector) + v->first_surface,
        .count = v->n_surfaces};
    for (uint32_t i = 0; i < grid.count; i++) {
        extents[i] = surface_extent(detector, &grid.surfaces[i]);
    }
    json_object *entry = sg_json_entry(list);
    sg_json_count(entry, "volume_link", volume);
    json_object *to = sg_json_entry(sg_json_list(entry, "grid_data"));
    sg_json_count(to, "owner_link", volume);
    sg_json_put(to, "grid_link", link_to(type, count_one(counts, type)));
    put_grid(to, detector, &grid);
    free(extents);
}
