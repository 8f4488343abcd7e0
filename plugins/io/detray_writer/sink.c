/* The `detray_writer` sink. */
#include "writer.h"
#include <sagitta/state.h>
#include <sagitta/text/write.h>

#define MAX_VOLUMES 4095 /* what detray's identifiers hold */

typedef struct {
    const char *name;
    bool move_frames;
} settings_t;

static const sg_param_t params[] = {
    SG_TEXT(settings_t, name, "detector",
            "the files are NAME_geometry.json and so on"),
    SG_BOOL(settings_t, move_frames, "false",
            "centre a frame on a mask that is off it or turned, which changes "
            "that sensor's local coordinates")};

static const sg_port_t ports[] = {SG_DETECTOR_PORT(SG_INPUT)};

enum { GEOMETRY, GRIDS, HOMOGENEOUS, MAPS };

static const struct {
    const char *tag, *list;
    volume_fn *put_volume;
} files[] = {
    [GEOMETRY] = {"geometry", "volumes", put_geometry},
    [GRIDS] = {"surface_grids", "grids", put_surface_grid},
    [HOMOGENEOUS] = {"homogeneous_material", "volumes", put_homogeneous},
    [MAPS] = {"material_maps", "grids", put_maps}};

typedef struct {
    const sg_setup_t *setup;
    bool done;
} state_t;

static sg_status_t check(const void *data, sg_error_t *error)
{
    const settings_t *settings = data;
    if (!*settings->name || *settings->name == '.' ||
        strchr(settings->name, '/') || strlen(settings->name) > 100) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "name: expected 1 to 100 characters with no slash and "
                       "no leading point");
    }
    return SG_OK;
}

SG_PLAIN_CREATE(create, state_t)

/* The date is left empty, so that a detector always gives the same bytes. */
static void put_header(json_object *out, const sg_detector_t *detector,
                       uint32_t kind, const counts_t *counts)
{
    json_object *common = sg_json_map(out, "common");
    sg_json_text(common, "version", "sagitta - " SG_VERSION);
    sg_json_text(common, "detector", sg_detector_name(detector));
    sg_json_text(common, "date", "");
    sg_json_text(common, "tag", files[kind].tag);
    if (kind == GEOMETRY) {
        sg_json_count(out, "volume_count", detector->n_volumes);
        sg_json_count(out, "surface_count", detector->n_surfaces);
    } else if (kind == HOMOGENEOUS) {
        sg_json_count(out, "slab_count", counts->of_type[MATERIAL_SLAB]);
        sg_json_count(out, "rod_count", counts->of_type[MATERIAL_ROD]);
        sg_json_count(out, "slab_surface_count",
                      counts->of_type[MATERIAL_SLAB]);
        sg_json_count(out, "rod_surface_count", counts->of_type[MATERIAL_ROD]);
    } else {
        sg_json_count(out, "grid_count", counts->total);
    }
}

/* Every file is written, even an empty one, so that none is left over from
 * another detector. */
static sg_status_t write_kind(const sg_batch_t *batch,
                              const sg_detector_t *detector, const char *name,
                              uint32_t kind, sg_error_t *error)
{
    json_object *file = json_object_new_object();
    json_object *header = sg_json_map(file, "header");
    json_object *list =
        sg_json_list(sg_json_map(file, "data"), files[kind].list);
    counts_t counts[2] = {0};
    for (uint32_t volume = 0; volume < detector->n_volumes; volume++) {
        files[kind].put_volume(list, detector, volume, counts);
    }
    put_header(header, detector, kind, counts);
    char path[160];
    (void)snprintf(path, sizeof path, "%s_%s.json", name, files[kind].tag);
    sg_buffer_t text = {0};
    sg_status_t status = sg_json_lines(file, &text, error);
    if (status == SG_OK) {
        status = sg_write_file(batch->host, path, &text, error);
    }
    free(text.data);
    return status;
}

static sg_status_t check_masks(const sg_detector_t *detector, bool move_frames,
                               const sg_host_t *host, sg_error_t *error)
{
    uint32_t moved = 0;
    for (uint32_t i = 0; i < detector->n_surfaces; i++) {
        const sg_detector_surface_t *s = &sg_detector_surfaces(detector)[i];
        const double *bounds = surface_masks(detector, s)->bounds;
        if (shape_is_sector(s->shape, bounds)) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "surface %u: found a part of a cylinder, but "
                           "detray's files hold only whole ones",
                           i);
        }
        if (s->material_kind == SG_MATERIAL_HEAD_ON) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "surface %u: found material within head_on_radius, "
                           "but detray's slabs thicken with the angle",
                           i);
        }
        moved += shape_is_moved(s->shape, bounds);
    }
    if (moved && !move_frames) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %u masks that are off their frames or turned, "
                       "which detray's files cannot hold. `move_frames: true` "
                       "gives them new frames, in which earlier measurements "
                       "and cells do not hold",
                       moved);
    }
    if (moved) {
        host->report_number(host, "frames_moved_to_their_masks", moved);
    }
    return SG_OK;
}

static sg_status_t write_event(void *data, sg_batch_t *batch, sg_error_t *error)
{
    state_t *self = data;
    const settings_t *settings = self->setup->settings;
    const sg_detector_t *detector = batch->conditions[0]->host;
    if (detector->n_volumes > MAX_VOLUMES) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %u volumes, but detray's files hold at most %d",
                       detector->n_volumes, MAX_VOLUMES);
    }
    SG_TRY(self->done ? SG_OK
                      : check_masks(detector, settings->move_frames,
                                    batch->host, error));
    for (uint32_t kind = 0; !self->done && kind < SG_COUNT(files); kind++) {
        SG_TRY(write_kind(batch, detector, settings->name, kind, error));
    }
    self->done = true;
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_SINK, .name = "detray_writer",
          .help = "Writes the first event's detector as detray JSON.",
          SG_VTABLE(.check = check, .create = create, .destroy = free,
                    .write = write_event),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
