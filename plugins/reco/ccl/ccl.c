/* The `ccl` plugin: its ports and parameters, its memory and its launches. */
#include "ccl.h"

#define MOST_CELLS (1u << 30) /* in a batch */

enum { ERRORS_SPREAD, ERRORS_CENTROID };

typedef struct {
    double min_cell_charge;
    double min_cluster_charge;
    uint32_t diameter_strategy;
    uint32_t errors;
    double centroid_error;
} settings_t;

static const sg_param_t params[] = {
    SG_REAL(settings_t, min_cell_charge, "0", "", 0, SG_ANY,
            "a cell with less, after merging repeats, joins no cluster; 0 "
            "keeps all"),
    SG_REAL(settings_t, min_cluster_charge, "0", "", 0, SG_ANY,
            "a cluster with less gives no measurement; 0 keeps all"),
    SG_CHOICE(settings_t, diameter_strategy, "channel1",
              "channel0|channel1|maximum|diagonal",
              "the diameter is a cluster's width along one axis, the larger "
              "width, or the root of the sum of their squares"),
    SG_CHOICE(settings_t, errors, "spread", "spread|centroid",
              "the variances are the charge's spread plus pitch^2 / 12, or "
              "those of the centre of charge, which a track fit needs"),
    SG_REAL(
        settings_t, centroid_error, "0.2", "", 1e-3, 1e3,
        "with errors: centroid, the error in pitches along an axis on which "
        "the cluster has several channels"),
};

#define PORTS(X)                                                               \
    X(INPUT, cells, "cells", sg_cells,                                         \
      "cells in any order, with or without repeats")                           \
    X(CONDITIONS, modules, SG_MODULES_PORT(SG_INPUT))                          \
    X(OUTPUT, measurements, "measurements", sg_measurements,                   \
      "one per cluster, by geometry id and then by first cell")                \
    X(OPTIONAL_OUTPUT, clusters, "clusters", sg_clusters,                      \
      "the cells of each measurement")                                         \
    X(OPTIONAL_OUTPUT, sizes, "cluster_sizes", sg_cluster_sizes,               \
      "where each measurement's rows of `clusters` lie")                       \
    X(OPTIONAL_OUTPUT, labels, "cell_labels", sg_cell_labels,                  \
      "the measurement of each cell")                                          \
    X(OPTIONAL_OUTPUT, shapes, "cluster_shapes", sg_cluster_shapes,            \
      "how long each measurement's cluster is")
SG_PORT_TABLE(ports, PORTS)

static const char *const faults[] = {
    [CCL_FAULT_MODULE_INDEX] =
        "the cell's module is not a row of its event's modules",
    [CCL_FAULT_MODULE_ORDER] =
        "the geometry id in this row of the event's modules is not above the "
        "one before it",
    [CCL_FAULT_UNKNOWN_MODULE] = "the geometry id in this row of the event's "
                                 "modules is not in the detector",
    [CCL_FAULT_CHANNEL] = "the cell's channel is outside its module",
    [CCL_FAULT_CHARGE] = "the cell's value is not a finite number",
};

/* Pixel clusters have four cells on average. */
static uint64_t expected_clusters(uint32_t n_cells)
{
    return sg_min_u32(n_cells, n_cells / 3 + 4096);
}

/* Returns the rows for which all outputs by measurement have room. */
static uint32_t reserve_outputs(sg_batch_t *batch, uint32_t n_cells)
{
    sg_reserve(batch, PORT_clusters, "rows", n_cells);
    sg_reserve(batch, PORT_labels, "rows", n_cells);
    const uint64_t expected = expected_clusters(n_cells);
    const uint32_t outputs[] = {PORT_measurements, PORT_sizes, PORT_shapes};
    uint32_t room = UINT32_MAX;
    for (uint32_t i = 0; i < SG_COUNT(outputs); i++) {
        if (batch->tables[outputs[i]]) {
            room = sg_min_u32(room,
                              sg_estimate(batch, outputs[i], "rows", expected));
        }
    }
    return room;
}

static uint32_t piece_bound(const ccl_args_t *a)
{
    return 2 * tile_bound(a->cells.rows, CCL_TILE);
}

/* Returns how many bytes it took, from `totals` on. */
static uint64_t take_counters(sg_batch_t *batch, ccl_args_t *a)
{
    const uint64_t before = batch->scratch_used;
    a->totals = SG_TAKE(batch, ccl_totals_t, 1);
    a->events = SG_TAKE(batch, ccl_event_t, batch->n_events);
    a->event_reports = SG_TAKE(batch, uint32_t, batch->n_events);
    a->piece_reports = SG_TAKE(batch, uint32_t, piece_bound(a));
    a->counts = SG_TAKE(batch, uint32_t, SG_CAPACITY(a->cells.modules));
    a->cursors = SG_TAKE(batch, uint32_t, SG_CAPACITY(a->cells.modules));
    return batch->scratch_used - before;
}

#define TAKE_COLUMN(type, name, unit, help)                                    \
    SG_IF_##type((void)0, view->name = SG_TAKE(batch, SG_TYPE_##type, rows));

static void take_staging(sg_batch_t *batch, ccl_table_t *staging, uint32_t rows)
{
    {
        sg_measurements_t *view = &staging->measurements;
        SG_MEASUREMENTS(TAKE_COLUMN)
    }
    if (batch->tables[PORT_sizes]) {
        sg_cluster_sizes_t *view = &staging->sizes;
        SG_CLUSTER_SIZES(TAKE_COLUMN)
    }
    if (batch->tables[PORT_shapes]) {
        sg_cluster_shapes_t *view = &staging->shapes;
        SG_CLUSTER_SHAPES(TAKE_COLUMN)
    }
}

static void take_scratch(sg_batch_t *batch, ccl_args_t *a)
{
    const uint32_t n_cells = SG_CAPACITY(a->cells.rows);
    const uint32_t n_modules = SG_CAPACITY(a->cells.modules);
    const uint32_t n_pieces = piece_bound(a);
    a->firsts = SG_TAKE(batch, uint32_t, n_modules);
    a->spreads = SG_TAKE(batch, ccl_spread_t, n_modules);
    a->readouts = SG_TAKE(batch, ccl_readout_t, n_modules);
    a->pieces = SG_TAKE(batch, ccl_piece_t, n_pieces);
    a->large = SG_TAKE(batch, uint32_t, n_cells / CCL_ROOM);
    a->deferred = SG_TAKE(batch, ccl_deferred_t, n_pieces);
    a->regrouped = SG_TAKE(batch, uint32_t, n_cells);
    a->work = SG_TAKE(batch, uint32_t,
                      (uint64_t)n_cells * CCL_WORK_ARRAYS +
                          n_pieces * CCL_KEY_MARGIN);
    if (batch->tables[PORT_labels] && !batch->tables[PORT_clusters]) {
        a->clusters.measurement = SG_TAKE(batch, uint32_t, n_cells);
        a->clusters.cell = SG_TAKE(batch, uint32_t, n_cells);
    }
    a->room = reserve_outputs(batch, n_cells);
    take_staging(batch, &a->tables[CCL_STAGING], a->room);
}

static void launch(sg_batch_t *batch, ccl_args_t *a)
{
    const uint32_t n_survey = tile_bound(a->cells.rows, CCL_SURVEY_TILE);
    const uint32_t n_units = sg_max_u32(batch->device->compute_units, 1);
    a->n_module_tiles = tile_bound(a->cells.modules, CCL_MODULE_TILE);
    a->n_large_groups =
        sg_min_u32(SG_CAPACITY(a->cells.rows) / CCL_ROOM, 2 * n_units);
    a->n_settle_groups = sg_min_u32(piece_bound(a), 4 * n_units);

    SG_LAUNCH(batch, ccl_survey, a, a->n_module_tiles + n_survey, NULL);
    SG_LAUNCH(batch, ccl_cut, a, a->n_module_tiles, NULL);
    SG_LAUNCH(batch, ccl_regroup, a, n_survey, &a->totals->n_regroup_tiles);
    SG_LAUNCH(batch, ccl_cluster_large, a, a->n_large_groups,
              &a->totals->n_large);
    SG_LAUNCH(batch, ccl_cluster, a, piece_bound(a), &a->totals->n_pieces);
    SG_LAUNCH(batch, ccl_settle, a, a->n_settle_groups, NULL);
    if (batch->tables[PORT_labels]) {
        SG_LAUNCH(batch, ccl_label, a, n_survey, NULL);
    }
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    const settings_t *settings = self;
    const struct {
        SG_VIEWS(PORTS)
    } views = {SG_BIND(PORTS)};
    if (SG_CAPACITY(views.cells.rows) > MOST_CELLS) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "a batch has %u cells, expected at most %u",
                       SG_CAPACITY(views.cells.rows), MOST_CELLS);
    }
    ccl_args_t a = {
        .cells = views.cells,
        .detector = batch->conditions[PORT_modules]->device,
        .min_cell_charge = (float)settings->min_cell_charge,
        .min_cluster_charge = (float)settings->min_cluster_charge,
        .has_mask = sg_channel_masks(batch->conditions[PORT_modules]->host),
        .has_avx2 = batch->cpu_level > 0,
        .diameter_strategy = settings->diameter_strategy,
        .centroid_error = settings->errors == ERRORS_CENTROID
                              ? (float)settings->centroid_error
                              : 0,
        .tables[CCL_OUTPUT] = {views.measurements, views.sizes, views.shapes},
        .clusters = views.clusters,
        .labels = views.labels};
    const uint64_t counter_bytes = take_counters(batch, &a);
    take_scratch(batch, &a);
    batch->host->fill(batch, a.totals, 0, counter_bytes);
    launch(batch, &a);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "ccl",
          .help = "Joins touching cells into clusters and measures each.",
          SG_VTABLE(.run = run), SG_PORTS(ports), SG_PARAMS(settings_t, params),
          SG_FAULTS(faults));
