#include "event.h"

#include <sagitta/physics/planes.h>
#include <sagitta/text/event_files.h>
#include <sagitta/text/rows.h>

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

sg_event_t sg_open_event(sg_batch_t *batch, const char *path,
                         const char *hit_column)
{
    return (sg_event_t){.batch = batch,
                        .path = path,
                        .cells.detector = sg_detector_on(batch, MODULES),
                        .hit_ids.column = hit_column,
                        .particle_ids.column = "particle_id"};
}

sg_status_t sg_sibling(sg_event_t *event, const char *suffix, const char **path,
                       sg_error_t *error)
{
    char *found = NULL;
    SG_TRY(sg_buffer_reserve(&event->siblings, sizeof found, error));
    const sg_status_t status =
        sg_find_sibling(event->path, suffix, &found, error);
    (void)sg_buffer_add(&event->siblings, (void *)&found, sizeof found, error);
    *path = status == SG_OK ? found : NULL;
    return status == SG_ERROR_IO ? SG_OK : status;
}

sg_status_t sg_measure_point(const sg_modules_t *detector,
                             const sg_sensor_t *sensor, const float local[2],
                             sg_given_hit_t *given, sg_error_t *error)
{
    if (!sensor->placed) {
        const sg_id_name_t name = sg_id_name(given->geometry_id);
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found a hit on module %s, expected a rectangle or "
                       "trapezoid whose position is known",
                       name.text);
    }
    given->dimensions = sensor->dimensions;
    given->subspace = sensor->swapped;
    for (int axis = 0; axis < 2; axis++) {
        const sg_readout_axis_t readout = sensor->axes[axis];
        const float sigma = sg_resolution(detector, readout);
        given->local[axis] =
            readout.bins > 1 ? local[axis] : sg_axis_middle(detector, readout);
        given->variance[axis] = sigma * sigma;
    }
    return SG_OK;
}

static int by_place(const void *left, const void *right)
{
    const sg_given_hit_t *a = left, *b = right;
    int order = SG_ORDER(a->geometry_id, b->geometry_id);
    order = order ? order : SG_ORDER(a->local[1], b->local[1]);
    order = order ? order : SG_ORDER(a->local[0], b->local[0]);
    return order ? order : SG_ORDER(a->hit_id, b->hit_id);
}

/* Most files come module by module, and short sorts are quicker than one. */
static void sort_given(sg_buffer_t *rows)
{
    sg_given_hit_t *const given = SG_BUFFER_ITEMS(*rows, sg_given_hit_t);
    const size_t count = SG_BUFFER_COUNT(*rows, *given);
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count ||
            given[end].geometry_id != given[first].geometry_id) {
            qsort(given + first, end - first, sizeof *given, by_place);
            first = end;
        }
    }
    sg_sort_rows(rows, sizeof *given, by_place);
}

/* Equal ids are ordered too, so that nothing depends on the library's sort. */
static int by_hit(const void *left, const void *right)
{
    const sg_true_hit_t *a = left, *b = right;
    int order = SG_ORDER(a->hit_id, b->hit_id);
    order = order ? order : SG_ORDER(a->particle_id, b->particle_id);
    for (int i = 0; i < 3 && !order; i++) {
        order = SG_ORDER(a->position[i], b->position[i]);
    }
    return order;
}

static void align_truth(const sg_event_t *event)
{
    const sg_conditions_t *modules = event->batch->conditions[MODULES];
    for (size_t i = 0;
         modules && i < SG_BUFFER_COUNT(event->truth, sg_true_hit_t); i++) {
        sg_true_hit_t *hit = SG_BUFFER_ITEMS(event->truth, sg_true_hit_t) + i;
        sg_carry_point(sg_nominal_modules(modules->host), modules->host,
                       hit->geometry_id, hit->position);
    }
}

static sg_status_t deliver_lists(sg_event_t *event, sg_error_t *error)
{
    sg_batch_t *const batch = event->batch;
    sort_given(&event->given);
    align_truth(event);
    sg_sort_rows(&event->truth, sizeof(sg_true_hit_t), by_hit);
    SG_TRY(sg_deliver_rows(batch, CELL_HITS, &event->cell_hits,
                           sizeof(uint64_t), error));
    SG_TRY(sg_deliver_rows(batch, MEASUREMENTS, &event->given,
                           sizeof(sg_given_hit_t), error));
    SG_TRY(sg_deliver_rows(batch, PARTICLES, &event->particles,
                           sizeof(sg_particle_t), error));
    SG_TRY(sg_deliver_rows(batch, TRUTH, &event->truth, sizeof(sg_true_hit_t),
                           error));
    const size_t n_given = SG_BUFFER_COUNT(event->given, sg_given_hit_t);
    SG_TRY(batch->host->resize(batch, HIT_IDS, "rows", n_given, error));
    uint64_t *const ids = sg_hit_ids_view(batch->tables[HIT_IDS]).hit_id;
    for (size_t i = 0; ids && i < n_given; i++) {
        ids[i] = SG_BUFFER_ITEMS(event->given, sg_given_hit_t)[i].hit_id;
    }
    if (event->has_depths && batch->tables[DEPTHS]) {
        SG_TRY(batch->host->resize(batch, DEPTHS, "rows", n_given, error));
        float *const depths = sg_depths_view(batch->tables[DEPTHS]).depth;
        for (size_t i = 0; depths && i < n_given; i++) {
            depths[i] = SG_BUFFER_ITEMS(event->given, sg_given_hit_t)[i].depth;
        }
    }
    if (batch->tables[PARTICLES]) {
        *sg_particles_view(batch->tables[PARTICLES]).event =
            batch->events[0].event;
    }
    if (batch->tables[TRUTH]) {
        *sg_truth_view(batch->tables[TRUTH]).complete = event->complete;
    }
    return SG_OK;
}

sg_status_t sg_deliver_event(sg_status_t status, sg_event_t *event,
                             sg_error_t *error)
{
    if (status == SG_OK) {
        status = deliver_lists(event, error);
    }
    for (size_t i = 0; i < SG_BUFFER_COUNT(event->siblings, char *); i++) {
        free(SG_BUFFER_ITEMS(event->siblings, char *)[i]);
    }
    const sg_buffer_t lists[] = {event->cell_hits,   event->given,
                                 event->truth,       event->particles,
                                 event->hit_ids.ids, event->particle_ids.ids,
                                 event->siblings,    event->sightings};
    for (uint32_t i = 0; i < SG_COUNT(lists); i++) {
        free(lists[i].data);
    }
    return sg_deliver_cells(status, &event->cells, event->batch, CELLS, error);
}
