/* The `detray_writer` sink. */
#include "writer.h"

#define MAX_VOLUMES 4095 /* what detray's identifiers hold */

typedef struct {
    const char *name;
} settings_t;

static const sg_param_t params[] = {
    SG_TEXT(settings_t, name, "detector",
            "the files are NAME_geometry.json and so on")};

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
    const settings_t *settings;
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

static sg_status_t create(const sg_setup_t *setup, void **data,
                          sg_error_t *error)
{
    state_t *self = *data = calloc(1, sizeof *self);
    if (!self) {
        return SG_NO_MEMORY(error);
    }
    self->settings = setup->settings;
    return SG_OK;
}

/* The date is left empty, so that a detector always gives the same bytes. */
static void put_header(output_t *out, const sg_detector_t *detector,
                       uint32_t kind, const counts_t *counts)
{
    put_open(out, "header", '{');
    put_open(out, "common", '{');
    put_text(out, "version", "sagitta - " SG_VERSION);
    put_text(out, "detector", sg_detector_name(detector));
    put_text(out, "date", "");
    put_text(out, "tag", files[kind].tag);
    put_close(out, '}');
    if (kind == GEOMETRY) {
        put_index(out, "volume_count", detector->n_volumes);
        put_index(out, "surface_count", detector->n_surfaces);
    } else if (kind == HOMOGENEOUS) {
        put_index(out, "slab_count", counts->of_type[MATERIAL_SLAB]);
        put_index(out, "rod_count", counts->of_type[MATERIAL_ROD]);
        put_index(out, "slab_surface_count", counts->of_type[MATERIAL_SLAB]);
        put_index(out, "rod_surface_count", counts->of_type[MATERIAL_ROD]);
    } else {
        put_index(out, "grid_count", counts->total);
    }
    put_close(out, '}');
}

/* Every file is written, even an empty one, so that none is left over from
 * another detector. */
static sg_status_t write_kind(const sg_batch_t *batch,
                              const sg_detector_t *detector, const char *name,
                              uint32_t kind, sg_error_t *error)
{
    output_t list = {0}, file = {0};
    counts_t counts[2] = {0};
    put_open(&list, files[kind].list, '[');
    for (uint32_t volume = 0; volume < detector->n_volumes; volume++) {
        files[kind].put_volume(&list, detector, volume, counts);
    }
    put_close(&list, ']');
    put_open(&file, NULL, '{');
    put_header(&file, detector, kind, counts);
    put_open(&file, "data", '{');
    put_raw(&file, list.text.data, list.text.bytes);
    put_raw(&file, "}}\n", 3);
    char path[160];
    (void)snprintf(path, sizeof path, "%s_%s.json", name, files[kind].tag);
    const sg_status_t status =
        list.failed || file.failed
            ? SG_NO_MEMORY(error)
            : batch->host->write_file(batch->host, path, file.text.data,
                                      file.text.bytes, error);
    free(list.text.data);
    free(file.text.data);
    return status;
}

static sg_status_t write_event(void *data, sg_batch_t *batch, sg_error_t *error)
{
    state_t *self = data;
    const sg_detector_t *detector = batch->conditions[0]->host;
    if (detector->n_volumes > MAX_VOLUMES) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %u volumes, but detray's files hold at most %d",
                       detector->n_volumes, MAX_VOLUMES);
    }
    for (uint32_t kind = 0; !self->done && kind < SG_COUNT(files); kind++) {
        SG_TRY(write_kind(batch, detector, self->settings->name, kind, error));
    }
    self->done = true;
    return SG_OK;
}

static const sg_vtable_t vtable = {.size = sizeof vtable,
                                   .check = check,
                                   .create = create,
                                   .destroy = free,
                                   .write = write_event};

SG_MODULE(.kind = SG_KIND_SINK, .name = "detray_writer",
          .help = "Writes the first event's detector as detray JSON.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params));
