#include "blocks.h"

#include "geometry/moved.h"
#include "layers/build.h"
#include "moved.h"
#include "sensors/mask.h"
#include <sagitta/geometry/build.h>

enum { SG_DETECTOR_PORTS(SG_X_PORT_NUMBER) };

static const sg_detector_t *detector_of(const blocks_t *blocks)
{
    return blocks->aligned ? blocks->aligned : blocks->detector;
}

static const sg_buffer_t *modules_of(const blocks_t *blocks)
{
    return blocks->adjusted.bytes ? &blocks->adjusted : &blocks->modules.block;
}

enum { LAYERS, GEOMETRY, N_TASKS };

typedef struct {
    blocks_t *blocks;
    bool is_wanted;
    sg_status_t status;
    sg_error_t error;
} task_t;

static sg_status_t make_layers(blocks_t *blocks, sg_error_t *error)
{
    return sg_layers_build(blocks->host, detector_of(blocks), blocks->detector,
                           SG_BUFFER_ITEMS(*modules_of(blocks), sg_modules_t),
                           &blocks->layers, error);
}

static sg_status_t make_geometry(blocks_t *blocks, sg_error_t *error)
{
    free(blocks->geometry);
    blocks->geometry = NULL;
    return (blocks->aligned ? geometry_build_moved : sg_geometry_build)(
        detector_of(blocks), &blocks->geometry, &blocks->geometry_bytes, error);
}

static void do_tasks(void *data, uint32_t begin, uint32_t end)
{
    for (uint32_t i = begin; i < end; i++) {
        task_t *task = (task_t *)data + i;
        if (task->is_wanted) {
            task->status = (i == LAYERS ? make_layers : make_geometry)(
                task->blocks, &task->error);
        }
    }
}

static sg_status_t build_blocks(blocks_t *blocks, bool planes, bool geometry,
                                sg_error_t *error)
{
    const bool *connected = blocks->connected;
    blocks->planes.bytes = blocks->layers.bytes = 0;
    if (planes || connected[PORT_planes]) {
        SG_TRY(
            sg_planes_build(detector_of(blocks), blocks->detector,
                            SG_BUFFER_ITEMS(*modules_of(blocks), sg_modules_t),
                            blocks->under_test, &blocks->planes, error));
    }
    task_t tasks[N_TASKS] = {
        [LAYERS] = {.blocks = blocks, .is_wanted = connected[PORT_layers]},
        [GEOMETRY] = {.blocks = blocks,
                      .is_wanted = geometry && connected[PORT_geometry]}};
    blocks->host->parallel_for(blocks->host, N_TASKS, 1, do_tasks, tasks);
    const task_t *worst =
        &tasks[tasks[LAYERS].status != SG_OK ? LAYERS : GEOMETRY];
    if (worst->status != SG_OK) {
        *error = worst->error;
    }
    return sg_failed_at(worst->status, error, "%s", blocks->origin);
}

sg_status_t derive_blocks(blocks_t *blocks, const builder_t *builder,
                          const settings_t *settings, const sg_setup_t *setup,
                          sg_error_t *error)
{
    const bool *connected = blocks->connected = setup->connected;
    const bool names_planes = settings->under_test.count ||
                              is_path(settings->alignment) ||
                              is_path(settings->mask);
    blocks->host = setup->host;
    blocks->under_test = settings->under_test;
    if (connected[PORT_modules] || connected[PORT_layers] ||
        connected[PORT_planes] || names_planes) {
        SG_TRY(build_sensors(&blocks->modules, builder, settings, setup->host,
                             error));
    }
    return build_blocks(blocks, names_planes, true, error);
}

static sg_status_t adjust_modules(blocks_t *blocks, const sg_buffer_t *mask,
                                  sg_error_t *error)
{
    const sg_buffer_t *nominal = &blocks->modules.block;
    blocks->adjusted.bytes = 0;
    if (!nominal->bytes || (!blocks->aligned && !mask->bytes)) {
        return SG_OK;
    }
    SG_TRY(
        sg_buffer_add(&blocks->adjusted, nominal->data, nominal->bytes, error));
    if (blocks->aligned) {
        place_sensors(SG_BUFFER_ITEMS(blocks->adjusted, sg_modules_t),
                      blocks->aligned);
        const uint64_t zeros = 0;
        SG_TRY(sg_buffer_add(&blocks->adjusted, &zeros,
                             -nominal->bytes % sizeof zeros, error));
        SG_BUFFER_ITEMS(blocks->adjusted, sg_modules_t)->nominal_at =
            (uint32_t)blocks->adjusted.bytes;
        SG_TRY(sg_buffer_add(&blocks->adjusted, nominal->data, nominal->bytes,
                             error));
    }
    return sg_append_mask(&blocks->adjusted,
                          SG_BUFFER_ITEMS(*mask, sg_channel_t),
                          SG_BUFFER_COUNT(*mask, sg_channel_t), error);
}

sg_status_t adjust_blocks(blocks_t *blocks, const sg_buffer_t *constants,
                          bool have_changed, const sg_buffer_t *mask,
                          sg_error_t *error)
{
    if (have_changed) {
        free(blocks->aligned);
        blocks->aligned = NULL;
        SG_TRY(move_sensors(blocks->detector,
                            SG_BUFFER_ITEMS(*constants, sg_constants_t),
                            SG_BUFFER_COUNT(*constants, sg_constants_t),
                            &blocks->aligned, error));
    }
    SG_TRY(adjust_modules(blocks, mask, error));
    return build_blocks(blocks, false, have_changed, error);
}

sg_status_t sg_provide_detector(void *self, uint32_t port,
                                SG_UNUSED const sg_batch_t *batch,
                                sg_conditions_t *conditions,
                                SG_UNUSED sg_error_t *error)
{
    const blocks_t *blocks = self;
    const sg_detector_t *detector =
        port == PORT_detector ? detector_of(blocks) : blocks->detector;
    const sg_buffer_t *buffer = port == PORT_modules  ? modules_of(blocks)
                                : port == PORT_layers ? &blocks->layers
                                : port == PORT_planes ? &blocks->planes
                                                      : NULL;
    if (port == PORT_geometry) {
        conditions->host = blocks->geometry;
        conditions->bytes = blocks->geometry_bytes;
    } else if (buffer) {
        conditions->host = buffer->data;
        conditions->bytes = buffer->bytes;
    } else {
        conditions->host = detector;
        conditions->bytes = detector->bytes;
    }
    return SG_OK;
}

void sg_destroy_detector(void *self)
{
    blocks_t *blocks = self;
    free(blocks->detector);
    free(blocks->aligned);
    free(blocks->adjusted.data);
    free(blocks->geometry);
    free(blocks->layers.data);
    free(blocks->planes.data);
    sg_clear_modules(&blocks->modules);
    free(blocks);
}
