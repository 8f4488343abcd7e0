#include "event.h"

#include "text/csv.h"

#include <sys/stat.h>

static bool is_file(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && !S_ISDIR(about.st_mode);
}

sg_status_t sg_find_optional(const char *path, const char *suffix,
                             char **sibling, sg_error_t *error)
{
    const sg_status_t status = sg_find_sibling(path, suffix, sibling, error);
    if (status != SG_OK) {
        free(*sibling);
        *sibling = NULL;
    }
    return status == SG_ERROR_IO ? SG_OK : status;
}

/* A file that is there twice counts, so that reading it tells the fault. */
bool sg_has_kind(const char *path, sg_file_kind_t kind)
{
    sg_error_t ignored;
    char *sibling = NULL;
    sg_event_files_t files = {0};
    bool found = false;
    if (is_file(path)) {
        found = sg_csv_has(path, kind.column) ||
                sg_find_sibling(path, kind.suffix, &sibling, &ignored) !=
                    SG_ERROR_IO;
    } else {
        (void)sg_find_event_files(path, kind.suffix, &files, &ignored);
        found = files.count > 0;
    }
    free(sibling);
    sg_free_event_files(&files);
    return found;
}

static bool is_named_as(const char *path, sg_file_kind_t kind)
{
    sg_error_t ignored;
    char *sibling = NULL;
    const bool same =
        sg_find_sibling(path, kind.suffix, &sibling, &ignored) == SG_OK &&
        strcmp(sibling, path) == 0;
    free(sibling);
    return same;
}

uint32_t sg_choose_kind(const char *path, const sg_file_kind_t *kinds,
                        uint32_t count)
{
    for (uint32_t i = 0; i < count && is_file(path); i++) {
        if (sg_csv_has(path, kinds[i].column) || is_named_as(path, kinds[i])) {
            return i;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (sg_has_kind(path, kinds[i])) {
            return i;
        }
    }
    return 0;
}

sg_status_t sg_find_kind(const char *path, sg_file_kind_t kind,
                         sg_event_files_t *files, sg_error_t *error)
{
    const sg_csv_column_t column = {.name = kind.column, .type = SG_CSV_TEXT};
    sg_error_t unlike;
    if (!is_file(path) ||
        sg_csv_read(path, &column, 1, NULL, NULL, &unlike) == SG_OK) {
        return sg_find_event_files(path, kind.suffix, files, error);
    }
    char *sibling = NULL;
    sg_status_t status = sg_find_sibling(path, kind.suffix, &sibling, error);
    if (status == SG_OK) {
        status = sg_find_event_files(sibling, kind.suffix, files, error);
    } else if (status == SG_ERROR_IO) {
        const sg_error_t missing = *error;
        sg_error_set(error, "%s; and %s", unlike.text, missing.text);
    }
    free(sibling);
    return status;
}

sg_status_t sg_announce_kind(const sg_setup_t *setup, const char *suffix,
                             sg_error_t *error)
{
    const bool cells = strcmp(suffix, "cells") == 0;
    if (!setup->connected[cells ? CELLS : MEASUREMENTS] &&
        setup->connected[cells ? MEASUREMENTS : CELLS]) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "from: %s become '%s', which no step takes; add the "
                       "plugin `%s`",
                       suffix, cells ? "cells" : "given_measurements",
                       cells ? "ccl" : "measurements");
    }
    if (strcmp(suffix, "hits") == 0 && !setup->connected[MODULES]) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "from: hits need 'modules', which no step produces");
    }
    if (setup->connected[MEASUREMENTS]) {
        setup->host->report_text(setup->host, "from", suffix);
    }
    return SG_OK;
}

sg_status_t sg_measure_point(const sg_modules_t *detector, uint64_t geometry_id,
                             const float point[3], sg_given_t *given,
                             sg_error_t *error)
{
    const sg_sensor_t *sensor = NULL;
    SG_TRY(sg_require_sensor(detector, geometry_id, &sensor, error));
    if (!sensor->placed) {
        const sg_id_name_t name = sg_id_name(geometry_id);
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found a hit on module %s, expected a rectangle or "
                       "trapezoid whose position is known",
                       name.text);
    }
    *given = (sg_given_t){.geometry_id = geometry_id,
                          .dimensions = sensor->dimensions,
                          .subspace = sensor->swapped};
    for (int axis = 0; axis < 2; axis++) {
        const sg_readout_axis_t readout = sensor->axes[axis];
        const float *along = axis ? sensor->v : sensor->u;
        double local = 0;
        for (int i = 0; i < 3; i++) {
            local += ((double)point[i] - (double)sensor->centre[i]) *
                     (double)along[i];
        }
        const float sigma = sg_resolution(detector, readout);
        given->local[axis] =
            readout.bins > 1 ? (float)local : sg_axis_middle(detector, readout);
        given->variance[axis] = sigma * sigma;
    }
    return SG_OK;
}

sg_status_t sg_add_hit_cell(sg_event_t *event, uint64_t hit_id,
                            uint64_t geometry_id, uint64_t channel0,
                            uint64_t channel1, float value, sg_error_t *error)
{
    if (event->batch->tables[CELL_HITS]) {
        SG_TRY(sg_buffer_add(&event->cell_hits, &hit_id, sizeof hit_id, error));
    }
    return sg_add_cell(&event->cells, geometry_id, channel0, channel1, value,
                       error);
}

static sg_status_t deliver_cell_hits(sg_event_t *event, sg_error_t *error)
{
    sg_batch_t *const batch = event->batch;
    const size_t count = SG_BUFFER_COUNT(event->cell_hits, uint64_t);
    SG_TRY(batch->host->resize(batch, CELL_HITS, "rows", count, error));
    uint64_t *const ids = sg_hit_ids_view(batch->tables[CELL_HITS]).hit_id;
    if (count && ids) {
        memcpy(ids, event->cell_hits.data, event->cell_hits.bytes);
    }
    return SG_OK;
}

static int by_place(const void *left, const void *right)
{
    const sg_given_t *a = left, *b = right;
    int order = SG_ORDER(a->geometry_id, b->geometry_id);
    order = order ? order : SG_ORDER(a->local[1], b->local[1]);
    order = order ? order : SG_ORDER(a->local[0], b->local[0]);
    return order ? order : SG_ORDER(a->hit_id, b->hit_id);
}

static sg_status_t deliver_given(sg_event_t *event, sg_error_t *error)
{
    sg_batch_t *const batch = event->batch;
    sg_given_t *const given = SG_BUFFER_ITEMS(event->given, sg_given_t);
    const size_t count = SG_BUFFER_COUNT(event->given, sg_given_t);
    if (count == 0) {
        return SG_OK;
    }
    qsort(given, count, sizeof *given, by_place);
    SG_TRY(batch->host->resize(batch, MEASUREMENTS, "rows", count, error));
    SG_TRY(batch->host->resize(batch, HIT_IDS, "rows", count, error));
    const sg_measurements_t out =
        sg_measurements_view(batch->tables[MEASUREMENTS]);
    uint64_t *const ids = sg_hit_ids_view(batch->tables[HIT_IDS]).hit_id;
    for (size_t i = 0; i < count && out.geometry_id; i++) {
        out.geometry_id[i] = given[i].geometry_id;
        out.local0[i] = given[i].local[0];
        out.local1[i] = given[i].local[1];
        out.var_local0[i] = given[i].variance[0];
        out.var_local1[i] = given[i].variance[1];
        out.dimensions[i] = given[i].dimensions;
        out.subspace[i] = given[i].subspace;
        if (ids) {
            ids[i] = given[i].hit_id;
        }
    }
    return SG_OK;
}

static sg_status_t deliver_lists(sg_event_t *event, sg_error_t *error)
{
    SG_TRY(deliver_cell_hits(event, error));
    SG_TRY(deliver_given(event, error));
    return sg_deliver_truth(event, error);
}

sg_status_t sg_deliver_event(sg_status_t status, sg_event_t *event,
                             sg_error_t *error)
{
    if (status == SG_OK) {
        status = deliver_lists(event, error);
    }
    free(event->cell_hits.data);
    free(event->given.data);
    free(event->truth.data);
    free(event->particles.data);
    free(event->particle_ids.ids.data);
    free(event->particles_path);
    return sg_deliver_cells(status, &event->cells, event->batch, CELLS, error);
}
