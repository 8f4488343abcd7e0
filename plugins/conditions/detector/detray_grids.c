/* The layout that surface grids and material maps share. Surface grids are
 * checked and then dropped: navigation finds its candidates from the shapes. */
#include "detray.h"

#define MAX_AXIS_BINS (1u << 24)

sg_status_t detray_linked_volume(builder_t *builder, json_object *entry,
                                 detray_volume_t *volume, sg_error_t *error)
{
    uint64_t index = 0;
    SG_TRY(member_index(entry, "volume_link",
                        N_BUILT(builder, volumes, volume) - 1, &index, error));
    const sg_detector_volume_t *found = &BUILT(builder, volumes, volume)[index];
    *volume = (detray_volume_t){builder, (uint32_t)index, found->first_surface,
                                found->n_surfaces,
                                builder->names.data + found->name_at};
    return SG_OK;
}

sg_status_t detray_surface_index(const detray_volume_t *volume,
                                 json_object *number, const char *name,
                                 uint32_t *surface, sg_error_t *error)
{
    uint64_t local = 0;
    SG_TRY(as_index(number, name, UINT64_MAX, &local, error));
    if (local >= volume->n_surfaces) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found surface %s in \"%s\", but the volume has %u "
                       "surfaces",
                       json_object_get_string(number), name,
                       volume->n_surfaces);
    }
    *surface = volume->first_surface + (uint32_t)local;
    return SG_OK;
}

sg_status_t detray_visit_grids(builder_t *builder, json_object *entry,
                               detray_grid_fn *visit, sg_error_t *error)
{
    detray_volume_t volume;
    json_object *list = NULL;
    uint32_t count = 0;
    SG_TRY(detray_linked_volume(builder, entry, &volume, error));
    /* In files from before 2024 the entry is itself the grid. */
    sg_status_t status =
        member(entry, "axes")
            ? visit(&volume, entry, error)
            : member_list(entry, "grid_data", &list, &count, error);
    for (uint32_t i = 0; status == SG_OK && i < count; i++) {
        status = visit(&volume, json_object_array_get_idx(list, i), error);
    }
    return sg_failed_at(status, error, "volume %u (%.60s)", volume.index,
                        volume.name);
}

static double listed_edge(const detray_axis_t *axis, uint32_t number)
{
    return sg_json_as_real(json_object_array_get_idx(axis->edges, number));
}

double detray_edge(const detray_axis_t *axis, uint32_t number)
{
    if (!axis->regular) {
        return listed_edge(axis, number);
    }
    const double fraction = (double)number / axis->bins;
    return listed_edge(axis, 0) * (1 - fraction) +
           listed_edge(axis, 1) * fraction;
}

static sg_status_t read_axis(json_object *object, detray_axis_t *axis,
                             sg_error_t *error)
{
    uint64_t bounds = 0, binning = 0, bins = 0;
    uint32_t n_edges = 0;
    SG_TRY(member_index(object, "bounds", AXIS_CIRCULAR, &bounds, error));
    SG_TRY(member_index(object, "binning", 1, &binning, error));
    SG_TRY(member_index(object, "bins", MAX_AXIS_BINS, &bins, error));
    SG_TRY(member_list(object, "edges", &axis->edges, &n_edges, error));
    axis->bounds = (uint32_t)bounds;
    axis->bins = (uint32_t)bins;
    axis->slots = axis->bins + (bounds == AXIS_OPEN ? 2 : 0);
    axis->regular = binning == 0;
    const uint32_t expected = axis->regular ? 2 : axis->bins + 1;
    if (!bins || n_edges != expected) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %u bins and %u edges, expected at least one bin "
                       "and %u edges",
                       axis->bins, n_edges, expected);
    }
    for (uint32_t i = 1; i < n_edges; i++) {
        if (!(listed_edge(axis, i - 1) < listed_edge(axis, i))) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found the edge %g after %g, expected ascending "
                           "numbers",
                           listed_edge(axis, i), listed_edge(axis, i - 1));
        }
    }
    return SG_OK;
}

sg_status_t detray_read_axes(json_object *grid,
                             detray_axis_t axes[DETRAY_MAX_AXES],
                             uint32_t *n_axes, sg_error_t *error)
{
    json_object *list = NULL;
    SG_TRY(member_list(grid, "axes", &list, n_axes, error));
    if (*n_axes > DETRAY_MAX_AXES) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %u axes, expected at most %d", *n_axes,
                       DETRAY_MAX_AXES);
    }
    for (uint32_t i = 0; i < *n_axes; i++) {
        SG_TRY(sg_failed_at(
            read_axis(json_object_array_get_idx(list, i), &axes[i], error),
            error, "axis %u", i));
    }
    return SG_OK;
}

sg_status_t detray_read_bin(json_object *bin, const detray_axis_t *axes,
                            uint32_t n_axes, uint32_t at[DETRAY_MAX_AXES],
                            sg_error_t *error)
{
    json_object *list = NULL;
    uint32_t count = 0;
    SG_TRY(member_list(bin, "loc_index", &list, &count, error));
    if (count != n_axes) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %u numbers in \"loc_index\", expected %u", count,
                       n_axes);
    }
    for (uint32_t i = 0; i < n_axes; i++) {
        uint64_t index = 0;
        SG_TRY(as_index(json_object_array_get_idx(list, i), "loc_index",
                        axes[i].slots - 1, &index, error));
        at[i] = (uint32_t)index;
    }
    return SG_OK;
}

static sg_status_t check_content(const detray_volume_t *volume,
                                 json_object *bin, sg_error_t *error)
{
    json_object *content = NULL;
    uint32_t count = 0, surface = 0;
    SG_TRY(member_list(bin, "content", &content, &count, error));
    for (uint32_t i = 0; i < count; i++) {
        SG_TRY(detray_surface_index(volume,
                                    json_object_array_get_idx(content, i),
                                    "content", &surface, error));
    }
    return SG_OK;
}

static sg_status_t check_grid(const detray_volume_t *volume, json_object *grid,
                              sg_error_t *error)
{
    detray_axis_t axes[DETRAY_MAX_AXES] = {{0}};
    json_object *bins = NULL;
    uint32_t n_axes = 0, n_bins = 0, at[DETRAY_MAX_AXES];
    SG_TRY(detray_read_axes(grid, axes, &n_axes, error));
    SG_TRY(member_list(grid, "bins", &bins, &n_bins, error));
    for (uint32_t i = 0; i < n_bins; i++) {
        json_object *bin = json_object_array_get_idx(bins, i);
        SG_TRY(sg_failed_at(detray_read_bin(bin, axes, n_axes, at, error),
                            error, "bin %u", i));
        SG_TRY(sg_failed_at(check_content(volume, bin, error), error, "bin %u",
                            i));
    }
    return SG_OK;
}

sg_status_t read_detray_grids(void *data, json_object *item, uint32_t position,
                              sg_error_t *error)
{
    (void)position;
    return detray_visit_grids(data, item, check_grid, error);
}
