/* The built-in detectors: a pixel barrel with endcaps, and a telescope. */
#include "settings.h"

#define MAX_LAYERS 64 /* and as many discs on each side */
#define MAX_SENSORS 1000000
#define OVERLAP 1.0   /* mm that neighbouring modules share */
#define STAGGER 0.5   /* mm that they lie on either side of their layer */
#define CLEARANCE 1.0 /* mm at least from a module to its volume's wall */

/* How many pieces of `size` cover `length`, with their overlaps. */
static uint32_t pieces_over(double length, double size)
{
    return (uint32_t)lesser(sg_floor(length / (size - OVERLAP)) + 1,
                            MAX_SENSORS);
}

/* Radii between which a layer's modules lie, clearance included. */
static cell_t layer_cell(const settings_t *s, uint32_t layer)
{
    const double radius = s->layer_radii.items[layer];
    const vec_t edge = vec_polar(s->module_size.items[0] / 2, s->tilt, 0);
    const double reach = STAGGER + sg_abs(edge.y);
    const double z = s->barrel_half_length + CLEARANCE;
    return (cell_t){radius - reach - CLEARANCE,
                    vec_rho((vec_t){radius + reach, edge.x, 0}) + CLEARANCE, -z,
                    z};
}

sg_status_t check_barrel(const settings_t *s, sg_error_t *error)
{
    if (!s->layer_radii.count || s->layer_radii.count > MAX_LAYERS ||
        s->disc_positions.count > MAX_LAYERS) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "layer_radii: expected 1 to %d layers, and at most as "
                       "many disc_positions",
                       MAX_LAYERS);
    }
    if (s->module_size.items[1] > 2 * s->barrel_half_length) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "module_size: a length of %g mm does not fit a barrel "
                       "of %g mm",
                       s->module_size.items[1], 2 * s->barrel_half_length);
    }
    double taken = s->beam_pipe_radius + CLEARANCE;
    for (uint32_t i = 0; i < s->layer_radii.count; i++) {
        const cell_t cell = layer_cell(s, i);
        if (cell.r_min < taken) {
            return SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "layer_radii: the layer at %g mm reaches in to %g "
                           "mm, but the %s inside it takes up to %g mm",
                           s->layer_radii.items[i], cell.r_min,
                           i ? "layer" : "beam pipe", taken);
        }
        taken = cell.r_max;
    }
    const double half_disc = 3 * STAGGER + CLEARANCE;
    taken = layer_cell(s, 0).z_max;
    for (uint32_t i = 0; i < s->disc_positions.count; i++) {
        const double z = s->disc_positions.items[i];
        if (z - half_disc < taken) {
            return SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "disc_positions: found a disc at %g mm, expected "
                           "%g mm or more, to clear the %s before it",
                           z, taken + half_disc, i ? "disc" : "barrel");
        }
        taken = z + half_disc;
    }
    return SG_OK;
}

static sg_status_t build_sensor(builder_t *builder, const settings_t *s,
                                uint32_t shape, const double *bounds,
                                vec_t centre, vec_t u, vec_t v, uint64_t id,
                                sg_error_t *error)
{
    if (N_BUILT(builder, surfaces, surface) >= MAX_SENSORS) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "module_size: the detector passes the limit of %d "
                       "surfaces",
                       MAX_SENSORS);
    }
    const sg_placement_t placement = placement_of(centre, u, v);
    const sg_detector_slab_t slab = sensor_slab(s, id);
    return build_part(builder, SG_SURFACE_SENSITIVE, shape, &placement, bounds,
                      id, &slab, error);
}

/* Tilted staves, whose modules lie alternately inside and outside. */
static sg_status_t build_layer(builder_t *builder, const settings_t *s,
                               uint32_t layer, sg_error_t *error)
{
    const double radius = s->layer_radii.items[layer];
    const double bounds[SG_MAX_BOUNDS] = {s->module_size.items[0] / 2,
                                          s->module_size.items[1] / 2};
    const vec_t edge = vec_polar(bounds[0] - OVERLAP / 2, s->tilt, 0);
    const double covered = sg_atan2(edge.x, radius + STAGGER + edge.y) +
                           sg_atan2(edge.x, radius + STAGGER - edge.y);
    const uint32_t staves = (uint32_t)(2 * SG_PI / covered) + 1;
    const double span = 2 * (s->barrel_half_length - bounds[1]);
    const uint32_t gaps = span > 0 ? pieces_over(span, 2 * bounds[1]) : 0;
    uint64_t module = 0;
    for (uint32_t i = 0; i <= gaps; i++) {
        const double z = gaps ? span * ((double)i / gaps - 0.5) : 0;
        for (uint32_t j = 0; j < staves; j++) {
            const double phi = 2 * SG_PI * (j + 0.5) / staves - SG_PI;
            SG_TRY(build_sensor(
                builder, s, SG_SHAPE_RECTANGLE, bounds,
                vec_polar(radius + (i % 2 ? STAGGER : -STAGGER), phi, z),
                vec_polar(1, phi + s->tilt + SG_PI / 2, 0), (vec_t){0, 0, 1},
                sg_geometry_id(BARREL, 2 * layer + 2, ++module), error));
        }
    }
    return SG_OK;
}

/* Rings of trapezoids from the first layer's radius to the last one's, on four
 * levels in z so that no two neighbours touch. */
static sg_status_t build_disc(builder_t *builder, const settings_t *s, double z,
                              uint32_t layer, sg_error_t *error)
{
    const double inner = s->layer_radii.items[0];
    const double outer = greater(s->layer_radii.items[s->layer_radii.count - 1],
                                 inner + CLEARANCE);
    const uint32_t rings = pieces_over(outer - inner, s->module_size.items[1]);
    const double pitch = (outer - inner) / rings, hy = (pitch + OVERLAP) / 2;
    uint64_t module = 0;
    for (uint32_t i = 0; i < rings; i++) {
        const double radius = inner + (i + 0.5) * pitch;
        const uint32_t count =
            2 * sg_max_u32(4, pieces_over(SG_PI * (radius + hy),
                                          s->module_size.items[0]));
        const double slope = sg_sin(SG_PI / count) / sg_cos(SG_PI / count);
        const double bounds[SG_MAX_BOUNDS] = {
            (radius - hy) * slope + OVERLAP / 2,
            (radius + hy) * slope + OVERLAP / 2, hy, 0.5 / hy};
        for (uint32_t j = 0; j < count; j++) {
            const double phi = 2 * SG_PI * (j + 0.5) / count - SG_PI;
            const double level = 4.0 * (i % 2) + 2.0 * (j % 2) - 3;
            SG_TRY(build_sensor(
                builder, s, SG_SHAPE_TRAPEZOID, bounds,
                vec_polar(radius, phi, z + level * STAGGER),
                vec_polar(1, phi - SG_PI / 2, 0), vec_polar(1, phi, 0),
                sg_geometry_id(z < 0 ? NEGATIVE_ENDCAP : POSITIVE_ENDCAP,
                               2 * layer + 2, ++module),
                error));
        }
    }
    return SG_OK;
}

/* The beam pipe's volume, one per layer, then one per disc from -z to +z.
 * Walls lie halfway between neighbours. */
static uint32_t lay_out_cells(const settings_t *s, cell_t *cells)
{
    const uint32_t layers = (uint32_t)s->layer_radii.count;
    const uint32_t discs = (uint32_t)s->disc_positions.count;
    const double *z = s->disc_positions.items;
    for (uint32_t i = 0; i < layers; i++) {
        cells[1 + i] = layer_cell(s, i);
        if (i) {
            cells[i].r_max = cells[1 + i].r_min =
                (cells[i].r_max + cells[1 + i].r_min) / 2;
        }
    }
    cells[layers].r_max += s->module_size.items[0];
    const double r_min = cells[1].r_min, r_max = cells[layers].r_max;
    double end = cells[1].z_max;
    for (uint32_t i = 0; i < discs; i++) {
        const double next =
            i + 1 < discs ? (z[i] + z[i + 1]) / 2 : z[i] + 10 * CLEARANCE;
        cells[layers + discs - i] = (cell_t){r_min, r_max, -next, -end};
        cells[layers + discs + 1 + i] = (cell_t){r_min, r_max, end, next};
        end = next;
    }
    cells[0] = (cell_t){0, r_min, -end, end};
    return 1 + layers + 2 * discs;
}

static sg_status_t open_volume(builder_t *builder, const char *kind, double z,
                               sg_error_t *error)
{
    char name[32];
    const sg_placement_t placement = placement_at(z);
    (void)snprintf(name, sizeof name, "%s_%u", kind,
                   N_BUILT(builder, volumes, volume));
    return build_volume(builder, name, VOLUME_CYLINDER, &placement, error);
}

static sg_status_t fill_cell(builder_t *builder, const settings_t *s,
                             const cell_t *cell, uint32_t index,
                             sg_error_t *error)
{
    const uint32_t layers = (uint32_t)s->layer_radii.count;
    const uint32_t discs = (uint32_t)s->disc_positions.count;
    if (index == 0) {
        SG_TRY(open_volume(builder, "beampipe", 0, error));
        return s->beam_pipe_radius > 0
                   ? build_tube(builder, s, s->beam_pipe_radius,
                                s->beam_pipe_thickness, cell->z_max - CLEARANCE,
                                error)
                   : SG_OK;
    }
    if (index <= layers) {
        SG_TRY(open_volume(builder, "barrel", 0, error));
        return build_layer(builder, s, index - 1, error);
    }
    const uint32_t disc = index - layers - 1;
    const double z = disc < discs ? -s->disc_positions.items[discs - 1 - disc]
                                  : s->disc_positions.items[disc - discs];
    SG_TRY(open_volume(builder, "endcap", z, error));
    return build_disc(builder, s, z, disc < discs ? disc : disc - discs, error);
}

sg_status_t build_barrel(builder_t *builder, const settings_t *settings,
                         sg_error_t *error)
{
    cell_t cells[1 + 3 * MAX_LAYERS] = {{0}};
    const uint32_t count = lay_out_cells(settings, cells);
    strcpy(builder->name, "barrel");
    for (uint32_t i = 0; i < count; i++) {
        SG_TRY(fill_cell(builder, settings, &cells[i], i, error));
        SG_TRY(build_cell_portals(builder, cells, count, i, error));
    }
    return SG_OK;
}

sg_status_t build_layers(builder_t *builder, const settings_t *settings,
                         sg_error_t *error)
{
    SG_TRY(open_volume(builder, "barrel", 0, error));
    for (uint32_t i = 0; i < settings->layer_radii.count; i++) {
        SG_TRY(build_layer(builder, settings, i, error));
    }
    return SG_OK;
}

static sg_status_t build_box(builder_t *builder, const double half[3], double z,
                             sg_error_t *error)
{
    for (int face = 0; face < 6; face++) {
        const int w = face / 2, u = (w + 1) % 3, v = (w + 2) % 3;
        const double bounds[] = {half[u], half[v]};
        sg_placement_t placement = {.centre = {0, 0, z}};
        placement.centre[w] += face % 2 ? half[w] : -half[w];
        placement.u[u] = placement.v[v] = placement.w[w] = 1;
        SG_TRY(build_surface(builder, SG_SURFACE_PORTAL, SG_SHAPE_RECTANGLE,
                             &placement, SG_NO_SOURCE, error));
        SG_TRY(build_mask(builder, bounds, SG_NONE, error));
    }
    return SG_OK;
}

sg_status_t build_telescope(builder_t *builder, const settings_t *settings,
                            sg_error_t *error)
{
    const double spacing = settings->plane_spacing;
    const double middle = spacing * (double)(settings->planes - 1) / 2;
    const double bounds[SG_MAX_BOUNDS] = {settings->plane_size.items[0] / 2,
                                          settings->plane_size.items[1] / 2};
    const double half[] = {bounds[0] + CLEARANCE, bounds[1] + CLEARANCE,
                           middle + spacing};
    const sg_placement_t placement = placement_at(middle);
    strcpy(builder->name, "telescope");
    SG_TRY(build_volume(builder, "world", VOLUME_CUBOID, &placement, error));
    for (uint32_t i = 0; i < settings->planes; i++) {
        SG_TRY(build_sensor(builder, settings, SG_SHAPE_RECTANGLE, bounds,
                            (vec_t){0, 0, i * spacing}, (vec_t){1, 0, 0},
                            (vec_t){0, 1, 0}, sg_geometry_id(1, 2 * i + 2, 1),
                            error));
    }
    return build_box(builder, half, middle, error);
}
