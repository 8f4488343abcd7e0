/* Tiles each layer with flat sensors that neither overlap nor leave a gap, so
 * that a track meets the material and the hit that the layer states. */
#include "layers.h"

#include <sagitta/text/file.h>

#define LEAST_SIDES                                                            \
    32 /* their corners are then 0.5% further out than their middles */
#define USUAL_THICKNESS 0.15 /* mm that collect charge */

typedef struct {
    builder_t *builder;
    const layer_t *layer;
    uint64_t id; /* of the layer */
    uint32_t n_sensors;
} tiling_t;

typedef struct {
    vec_t centre, u, v;
    double half_low, half_high, half_length; /* half widths at -v and +v */
} tile_t;

static uint32_t sides_of(const layer_t *layer)
{
    return layer->stereo != 0 ? 2 : 1;
}

static sg_detector_slab_t slab_in(const layer_t *layer)
{
    return slab_of(silicon, layer->x_over_x0 * silicon[0] / sides_of(layer));
}

/* Strips lie along a sensor's v, so a stereo side has its frame turned by half
 * the angle and its mask turned back. */
static sg_status_t add_side(tiling_t *tiling, tile_t tile, double angle,
                            sg_error_t *error)
{
    const layer_t *layer = tiling->layer;
    const vec_t turn = vec_polar(1, angle, 0);
    const sg_placement_t placement = placement_of(
        tile.centre, vec_along(vec_scale(tile.u, turn.x), turn.y, tile.v),
        vec_along(vec_scale(tile.v, turn.x), -turn.y, tile.u));
    double bounds[SG_MAX_BOUNDS] = {[SG_MASK_ANGLE] = angle};
    const uint32_t shape =
        set_trapezoid(bounds, tile.half_low, tile.half_high, tile.half_length);
    const sg_detector_slab_t slab = slab_in(layer);
    if (tiling->n_sensors == SG_MAX_SENSITIVE) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found more than the limit of %u sensors in a layer",
                       SG_MAX_SENSITIVE);
    }
    SG_TRY(build_part(
        tiling->builder, SG_SURFACE_SENSITIVE, shape, &placement, bounds,
        tiling->id | sg_geometry_id(0, 0, ++tiling->n_sensors), &slab, error));
    const readout_t readout = {
        .pitch = {layer->pitch[0],
                  layer->pitch[1] > 0 ? layer->pitch[1] : MAX_LENGTH},
        .thickness = layer->thickness > 0 ? layer->thickness
                     : slab.thickness > 0
                         ? lesser(slab.thickness, USUAL_THICKNESS)
                         : USUAL_THICKNESS};
    return build_readout(tiling->builder, readout, error);
}

static uint32_t pieces_of(double length, double most)
{
    return (uint32_t)lesser(sg_floor(length / most * (1 - 1e-9)) + 1, 1e6);
}

/* A stretch of a range that is cut into equal ones. */
typedef struct {
    double middle, half;
} piece_t;

static piece_t piece_of(const double range[2], uint32_t i, uint32_t count)
{
    const double half = (range[1] - range[0]) / (2 * count);
    return (piece_t){range[0] + (2 * i + 1) * half, half};
}

/* Tile (i, j) of the side that lies `off` from the layer. Around the axis the
 * tiles make a polygon whose mean radius is the stated one. */
static tile_t tile_at(const layer_t *layer, double off, uint32_t i, uint32_t j,
                      const uint32_t count[2])
{
    const piece_t along = piece_of(layer->ranges[1], j, count[1]);
    if (layer->kind == LAYER_PLANE) {
        const piece_t x = piece_of(layer->ranges[0], i, count[0]);
        return (tile_t){{x.middle, along.middle, layer->at + off},
                        {1, 0, 0},
                        {0, 1, 0},
                        x.half,
                        x.half,
                        along.half};
    }
    const piece_t phi = piece_of((const double[]){-SG_PI, SG_PI}, i, count[0]);
    const double slope = sg_sin(phi.half) / sg_cos(phi.half);
    const double inward = 1 / (1 + phi.half * phi.half / 6);
    if (layer->kind == LAYER_BARREL) {
        const double r = (layer->at + off) * inward;
        return (tile_t){vec_polar(r, phi.middle, along.middle),
                        vec_polar(1, phi.middle + SG_PI / 2, 0),
                        {0, 0, 1},
                        r * slope,
                        r * slope,
                        along.half};
    }
    const double r = along.middle * inward, half = along.half * inward;
    return (tile_t){vec_polar(r, phi.middle, layer->at + off),
                    vec_polar(1, phi.middle - SG_PI / 2, 0),
                    vec_polar(1, phi.middle, 0),
                    greater(r - half, 0) * slope,
                    (r + half) * slope,
                    half};
}

static sg_status_t add_sensors(tiling_t *tiling, sg_error_t *error)
{
    const layer_t *layer = tiling->layer;
    const double *x = layer->ranges[0], *along = layer->ranges[1];
    const double radius = layer->kind == LAYER_BARREL ? layer->at : along[1];
    const uint32_t count[2] = {
        layer->kind == LAYER_PLANE
            ? pieces_of(x[1] - x[0], layer->module[0])
            : sg_max_u32(pieces_of(2 * SG_PI * radius, layer->module[0]),
                         LEAST_SIDES),
        pieces_of(along[1] - along[0], layer->module[1])};
    for (uint32_t j = 0; j < count[1]; j++) {
        for (uint32_t i = 0; i < count[0] * sides_of(layer); i++) {
            const double side = sides_of(layer) == 2 ? i % 2 - 0.5 : 0;
            SG_TRY(add_side(tiling,
                            tile_at(layer, side * layer->gap,
                                    i / sides_of(layer), j, count),
                            side * layer->stereo, error));
        }
    }
    return SG_OK;
}

static sg_status_t add_passive(builder_t *builder, const layer_t *layer,
                               sg_error_t *error)
{
    static const uint32_t shapes[] = {SG_SHAPE_CONCENTRIC_CYLINDER,
                                      SG_SHAPE_RING, SG_SHAPE_RECTANGLE};
    const double *along = layer->ranges[1];
    const piece_t x = piece_of(layer->ranges[0], 0, 1),
                  y = piece_of(along, 0, 1);
    const double bounds[][SG_MAX_BOUNDS] = {{layer->at, along[0], along[1]},
                                            {along[0], along[1]},
                                            {x.half, y.half}};
    sg_placement_t placement =
        placement_at(layer->kind == LAYER_BARREL ? 0 : layer->at);
    if (layer->kind == LAYER_PLANE) {
        placement.centre[0] = x.middle;
        placement.centre[1] = y.middle;
    }
    const sg_detector_slab_t slab = slab_in(layer);
    return build_part(builder, SG_SURFACE_PASSIVE, shapes[layer->kind],
                      &placement, bounds[layer->kind], SG_NO_SOURCE, &slab,
                      error);
}

static bool ranges_meet(const double a[2], const double b[2])
{
    return a[0] < b[1] && b[0] < a[1];
}

/* Sensors may share their place with a passive layer, such as their support. */
static bool coincide(const layer_t *a, const layer_t *b)
{
    return a->kind == b->kind && a->pitch[0] > 0 && b->pitch[0] > 0 &&
           sg_abs(a->at - b->at) < 1e-3 &&
           ranges_meet(a->ranges[1], b->ranges[1]) &&
           (a->kind != LAYER_PLANE || ranges_meet(a->ranges[0], b->ranges[0]));
}

static sg_status_t add_layer(builder_t *builder, const layer_t *first,
                             const layer_t *layer, sg_error_t *error)
{
    uint32_t number = 2; /* as in ACTS, the layers of sensors are even */
    for (const layer_t *other = first; other < layer; other++) {
        if (coincide(other, layer)) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found a layer in the place of that on line %u",
                           other->line);
        }
        number += other->pitch[0] > 0 && other->volume == layer->volume ? 2 : 0;
    }
    tiling_t tiling = {builder, layer, sg_geometry_id(layer->volume, number, 0),
                       0};
    return layer->pitch[0] > 0 ? add_sensors(&tiling, error)
                               : add_passive(builder, layer, error);
}

static sg_status_t add_layers(builder_t *builder, const char *path,
                              const sg_buffer_t *layers, sg_error_t *error)
{
    const layer_t *first = SG_BUFFER_ITEMS(*layers, layer_t);
    SG_TRY(open_world(builder, "layers", error));
    for (size_t i = 0; i < SG_BUFFER_COUNT(*layers, layer_t); i++) {
        SG_TRY(sg_failed_at(add_layer(builder, first, first + i, error), error,
                            "%s:%u", path, first[i].line));
    }
    return close_world(builder, &(settings_t){0}, error);
}

sg_status_t read_layer_list(builder_t *builder, const char *path,
                            sg_error_t *error)
{
    sg_buffer_t layers = {0};
    sg_status_t status = read_layers(path, &layers, error);
    if (status == SG_OK) {
        status = add_layers(builder, path, &layers, error);
    }
    free(layers.data);
    return status;
}
