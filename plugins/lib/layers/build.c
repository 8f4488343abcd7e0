/* Lists the sensors of the layers, and packs the block. */
#include "parts.h"

static void store(vec_t v, float to[3])
{
    to[0] = (float)v.x;
    to[1] = (float)v.y;
    to[2] = (float)v.z;
}

/* The ranges of the local coordinates, from points around the masks. */
static void set_ranges(const sg_detector_t *detector,
                       const sg_detector_surface_t *surface,
                       sg_layer_sensor_t *sensor)
{
    const int n = shape_numbered(surface->shape)->curved ? 16 : 1;
    double low[2] = {1e30, 1e30}, high[2] = {-1e30, -1e30};
    for (uint32_t m = 0; m < surface->n_masks; m++) {
        const double *bounds = surface_masks(detector, surface)[m].bounds;
        for (int i = 0; i < 2 * (n + 1); i++) {
            const int along = i / 2;
            const vec_t point =
                shape_point(surface->shape, bounds, i % 2, (double)along / n);
            double local[2];
            shape_coordinates(surface->shape, bounds, point, (vec_t){1, 0, 0},
                              local);
            for (int axis = 0; axis < 2; axis++) {
                low[axis] = lesser(low[axis], local[axis]);
                high[axis] = greater(high[axis], local[axis]);
            }
        }
    }
    for (int axis = 0; axis < 2; axis++) {
        sensor->middle[axis] = (float)((low[axis] + high[axis]) / 2);
        sensor->reach[axis] = (float)((high[axis] - low[axis]) / 2);
    }
}

static sg_layer_sensor_t sensor_of(const sg_detector_t *detector,
                                   const piece_t *piece)
{
    const sg_detector_surface_t *surface = piece->surface;
    const double *bounds = surface_masks(detector, surface)->bounds;
    const extent_t *e = &piece->extent;
    const double length =
        piece->is_disc ? e->r_max - e->r_min : e->z_max - e->z_min;
    sg_layer_sensor_t sensor = {
        .radius = (float)bounds[0],
        .area = (float)(length * (e->phi_max - e->phi_min) *
                        (e->r_min + e->r_max) / 2),
        .matter = layers_matter_at(
            detector, surface, shape_point(surface->shape, bounds, 0.5, 0.5)),
        .layer = (uint16_t)piece->layer,
        .shape = (uint8_t)surface->shape,
        .is_masked = piece->is_masked};
    store(vec_of(surface->placement.centre), sensor.centre);
    store(vec_of(surface->placement.u), sensor.u);
    store(vec_of(surface->placement.v), sensor.v);
    set_ranges(detector, surface, &sensor);
    return sensor;
}

static int by_id(const void *first, const void *second)
{
    const piece_t *a = first, *b = second;
    return a->id != b->id ? SG_ORDER(a->id, b->id)
                          : SG_ORDER(a->surface, b->surface);
}

/* Of surfaces that share an id, the first one counts. */
static sg_status_t list_sensors(layering_t *l)
{
    piece_t *pieces = SG_BUFFER_ITEMS(l->pieces, piece_t);
    const size_t count = SG_BUFFER_COUNT(l->pieces, piece_t);
    qsort(pieces, count, sizeof *pieces, by_id);
    for (size_t i = 0; i < count; i++) {
        if (pieces[i].volume == SG_NONE ||
            (i > 0 && pieces[i].id == pieces[i - 1].id)) {
            continue;
        }
        const sg_layer_sensor_t sensor = sensor_of(l->detector, &pieces[i]);
        SG_TRY(sg_buffer_add(&l->sensors, &sensor, sizeof sensor, l->error));
        SG_TRY(
            sg_buffer_add(&l->ids, &pieces[i].id, sizeof(uint64_t), l->error));
        l->size.n_sensors++;
    }
    return SG_OK;
}

static sg_status_t append(sg_buffer_t *block, const void *data, size_t bytes,
                          sg_error_t *error)
{
    static const char zeros[16] = {0};
    SG_TRY(sg_buffer_add(block, data, bytes, error));
    return sg_buffer_add(block, zeros, -bytes % sizeof zeros, error);
}

#define X_PACK(type, name)                                                     \
    header.name##_at = block->bytes;                                           \
    SG_TRY(append(block, l->name.data, l->name.bytes, l->error));

static sg_status_t build(layering_t *l, const sg_modules_t *modules,
                         sg_buffer_t *block)
{
    SG_TRY(layers_group(l, modules));
    SG_TRY(layers_survey(l));
    SG_TRY(layers_link(l));
    SG_TRY(list_sensors(l));
    sg_layers_block_t header = {.size = l->size};
    SG_TRY(append(block, &header, sizeof header, l->error));
    SG_LAYER_TABLES(X_PACK)
    memcpy(block->data, &header, sizeof header);
    return SG_OK;
}

#define X_FREE(type, name) free(l.name.data);

sg_status_t sg_layers_build(const sg_host_t *host,
                            const sg_detector_t *detector,
                            const sg_detector_t *nominal,
                            const sg_modules_t *modules, sg_buffer_t *block,
                            sg_error_t *error)
{
    layering_t l = {
        .host = host, .detector = detector, .nominal = nominal, .error = error};
    const sg_status_t status = build(&l, modules, block);
    free(l.pieces.data);
    SG_LAYER_TABLES(X_FREE)
    return status;
}
