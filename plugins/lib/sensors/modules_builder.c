#include "modules_builder.h"

#include <sagitta/math.h>

/* Axes are looked for among this many of the latest. */
#define REMEMBERED_AXES 256u

typedef struct {
    sg_sensor_t sensor;
    float thickness;
    uint64_t origin;
} entry_t;

typedef struct {
    float low, high;
    sg_readout_axis_t axis;
} even_axis_t;

/* Gives room for the edges of a new axis. */
static sg_status_t open_axis(sg_modules_builder_t *builder, uint64_t bins,
                             sg_readout_axis_t *axis, float **edges,
                             sg_error_t *error)
{
    const size_t first = SG_BUFFER_COUNT(builder->edges, float);
    if (bins < 1 || bins > SG_MAX_CHANNELS) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found an axis of %" PRIu64 " bins, expected 1 to %u",
                       bins, SG_MAX_CHANNELS);
    }
    if (first + bins >= SG_MAX_EDGES) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "the axes have more than the limit of %u edges in all",
                       SG_MAX_EDGES);
    }
    const size_t bytes = (bins + 1) * sizeof(float);
    SG_TRY(sg_buffer_reserve(&builder->edges, bytes, error));
    builder->edges.bytes += bytes;
    *axis = (sg_readout_axis_t){.bins = (uint32_t)bins,
                                .first_edge = (uint32_t)first};
    *edges = SG_BUFFER_ITEMS(builder->edges, float) + first;
    return SG_OK;
}

static sg_status_t check_edges(const float *edges, uint32_t bins,
                               sg_error_t *error)
{
    for (uint32_t i = 0; i < bins; i++) {
        if (!(edges[i] < edges[i + 1]) ||
            !sg_finitef(edges[i + 1] - edges[0])) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found bin %u from %g to %g, expected edges that "
                           "ascend in single precision",
                           i, (double)edges[i], (double)edges[i + 1]);
        }
    }
    return SG_OK;
}

sg_status_t sg_add_even_axis(sg_modules_builder_t *builder, uint64_t bins,
                             float low, float high, sg_readout_axis_t *axis,
                             sg_error_t *error)
{
    const size_t count = SG_BUFFER_COUNT(builder->even_axes, even_axis_t);
    for (size_t i = count; i > 0 && count - i < REMEMBERED_AXES; i--) {
        const even_axis_t *known =
            SG_BUFFER_ITEMS(builder->even_axes, even_axis_t) + i - 1;
        if (known->axis.bins == bins && known->low == low &&
            known->high == high) {
            *axis = known->axis;
            return SG_OK;
        }
    }
    float *edges = NULL;
    SG_TRY(open_axis(builder, bins, axis, &edges, error));
    axis->pitch = (high - low) / (float)bins;
    for (uint32_t k = 0; k <= bins; k++) {
        edges[k] = low + (float)k * axis->pitch;
    }
    SG_TRY(check_edges(edges, axis->bins, error));
    const even_axis_t made = {low, high, *axis};
    return sg_buffer_add(&builder->even_axes, &made, sizeof made, error);
}

sg_status_t sg_add_pitched_axis(sg_modules_builder_t *builder, float low,
                                float high, float pitch,
                                sg_readout_axis_t *axis, sg_error_t *error)
{
    const double ratio =
        fmin(((double)high - (double)low) / (double)pitch, 1e18);
    const double nearest = sg_floor(ratio + 0.5);
    const bool divides = sg_abs(ratio - nearest) < 1e-5 * ratio;
    const double bins = divides ? nearest : sg_floor(ratio) + 1;
    return sg_add_even_axis(builder, (uint64_t)bins, low,
                            divides ? high : (float)bins * pitch + low, axis,
                            error);
}

sg_status_t sg_add_axis(sg_modules_builder_t *builder, const float *edges,
                        uint64_t bins, sg_readout_axis_t *axis,
                        sg_error_t *error)
{
    float *to = NULL;
    SG_TRY(open_axis(builder, bins, axis, &to, error));
    memcpy(to, edges, (bins + 1) * sizeof *edges);
    return check_edges(edges, axis->bins, error);
}

sg_status_t sg_add_sensor(sg_modules_builder_t *builder,
                          const sg_sensor_t *sensor, float thickness,
                          uint64_t origin, sg_error_t *error)
{
    if (SG_BUFFER_COUNT(builder->entries, entry_t) == SG_MAX_SENSORS) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found more than the limit of %u modules",
                       SG_MAX_SENSORS);
    }
    entry_t entry = {*sensor, thickness, origin};
    entry.sensor.dimensions =
        sensor->axes[0].bins == 1 || sensor->axes[1].bins == 1 ? 1 : 2;
    entry.sensor.swapped =
        sensor->axes[0].bins == 1 && sensor->axes[1].bins > 1;
    return sg_buffer_add(&builder->entries, &entry, sizeof entry, error);
}

static int by_key(const void *left, const void *right)
{
    const entry_t *a = left, *b = right;
    return a->sensor.key != b->sensor.key
               ? SG_ORDER(a->sensor.key, b->sensor.key)
               : SG_ORDER(a->origin, b->origin);
}

/* A barrel sensor faces the beam rather than along it. */
static void mark_innermost(sg_sensor_t *sensors, size_t count)
{
    const uint64_t layer_bits = SG_ID_VOLUME | SG_ID_LAYER;
    uint64_t layer = UINT64_MAX;
    float least = HUGE_VALF;
    for (const sg_sensor_t *s = sensors; s < sensors + count; s++) {
        const float normal_z = s->u[0] * s->v[1] - s->u[1] * s->v[0];
        const float r2 =
            s->centre[0] * s->centre[0] + s->centre[1] * s->centre[1];
        if (s->placed && sg_absf(normal_z) < 0.5f && r2 < least) {
            least = r2;
            layer = s->key & layer_bits;
        }
    }
    for (sg_sensor_t *s = sensors; s < sensors + count; s++) {
        s->innermost = (s->key & layer_bits) == layer;
    }
}

static sg_status_t sort_entries(sg_modules_builder_t *builder,
                                sg_error_t *error)
{
    entry_t *const entries = SG_BUFFER_ITEMS(builder->entries, entry_t);
    const size_t count = SG_BUFFER_COUNT(builder->entries, entry_t);
    if (count == 0) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found no modules, expected at least one");
    }
    qsort(entries, count, sizeof *entries, by_key);
    for (const entry_t *entry = entries + 1; entry < entries + count; entry++) {
        if (entry[-1].sensor.key == entry->sensor.key) {
            const sg_id_name_t name = sg_id_name(entry->sensor.key);
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "%s %" PRIu64 " and %" PRIu64 " both describe %s",
                           builder->origins, entry[-1].origin, entry->origin,
                           name.text);
        }
    }
    return SG_OK;
}

sg_status_t sg_finish_modules(sg_modules_builder_t *builder, sg_error_t *error)
{
    SG_TRY(sort_entries(builder, error));
    const entry_t *const entries = SG_BUFFER_ITEMS(builder->entries, entry_t);
    const size_t count = SG_BUFFER_COUNT(builder->entries, entry_t);
    const size_t edges_at = sizeof(sg_modules_t) + count * sizeof(sg_sensor_t);
    const sg_modules_t header = {
        .n_sensors = (uint32_t)count,
        .sensors_at = sizeof header,
        .edges_at = (uint32_t)edges_at,
        .thicknesses_at = (uint32_t)(edges_at + builder->edges.bytes),
        .has_patterns = builder->has_patterns};
    sg_buffer_t *const block = &builder->block;
    block->bytes = 0;
    SG_TRY(sg_buffer_add(block, &header, sizeof header, error));
    for (size_t i = 0; i < count; i++) {
        SG_TRY(sg_buffer_add(block, &entries[i].sensor, sizeof(sg_sensor_t),
                             error));
    }
    mark_innermost((sg_sensor_t *)sg_sensors(sg_built_modules(builder)), count);
    SG_TRY(
        sg_buffer_add(block, builder->edges.data, builder->edges.bytes, error));
    for (size_t i = 0; i < count; i++) {
        SG_TRY(
            sg_buffer_add(block, &entries[i].thickness, sizeof(float), error));
    }
    return SG_OK;
}

void sg_clear_modules(sg_modules_builder_t *builder)
{
    free(builder->entries.data);
    free(builder->edges.data);
    free(builder->even_axes.data);
    free(builder->block.data);
    *builder = (sg_modules_builder_t){0};
}

sg_status_t sg_create_modules(void **self, sg_error_t *error)
{
    *self = calloc(1, sizeof(sg_modules_builder_t));
    return *self ? SG_OK : SG_NO_MEMORY(error);
}

sg_status_t sg_provide_modules(void *self, SG_UNUSED uint32_t port,
                               SG_UNUSED const sg_batch_t *batch,
                               sg_conditions_t *conditions,
                               SG_UNUSED sg_error_t *error)
{
    const sg_modules_builder_t *builder = self;
    conditions->host = builder->block.data;
    conditions->bytes = builder->block.bytes;
    return SG_OK;
}

void sg_destroy_modules(void *self)
{
    sg_clear_modules(self);
    free(self);
}
