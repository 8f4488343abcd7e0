/* The `ccl` plugin: its ports and parameters, its memory and its launches. */
#include "ccl.h"

typedef struct {
    double min_cell_charge;
    double min_cluster_charge;
    uint32_t diameter_strategy;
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
};

enum { CELLS, MODULES, MEASUREMENTS, CLUSTERS, CLUSTER_SIZES, CELL_LABELS };

static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "cells", sg_cells_schema,
            "cells in any order, with or without repeats"),
    SG_MODULES_PORT(SG_INPUT),
    SG_PORT(SG_OUTPUT, "measurements", sg_measurements_schema,
            "one per cluster, by geometry id and then by first cell"),
    SG_PORT(SG_OUTPUT | SG_OPTIONAL, "clusters", sg_clusters_schema,
            "the cells of each measurement"),
    SG_PORT(SG_OUTPUT | SG_OPTIONAL, "cluster_sizes", sg_cluster_sizes_schema,
            "where each measurement's rows of `clusters` lie"),
    SG_PORT(SG_OUTPUT | SG_OPTIONAL, "cell_labels", sg_cell_labels_schema,
            "the measurement of each cell"),
};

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

static void reserve_outputs(sg_batch_t *batch, uint32_t n_cells)
{
    sg_estimate(batch, MEASUREMENTS, "rows", expected_clusters(n_cells));
    sg_estimate(batch, CLUSTER_SIZES, "rows", expected_clusters(n_cells));
    sg_reserve(batch, CLUSTERS, "rows", n_cells);
    sg_reserve(batch, CELL_LABELS, "rows", n_cells);
}

/* Returns how many bytes, from `totals` on, must start as zeros. */
static uint64_t take_scratch(sg_batch_t *batch, ccl_args_t *a)
{
    const uint32_t n_cells = SG_CAPACITY(a->cells.rows);
    const uint32_t n_modules = SG_CAPACITY(a->cells.modules);
    const uint32_t n_tiles = tile_bound(a->cells.rows, CCL_TILE);

    const uint64_t before = batch->scratch_used;
    a->totals = SG_TAKE(batch, ccl_totals_t, 1);
    a->events = SG_TAKE(batch, ccl_event_t, batch->n_events);
    a->cursors = SG_TAKE(batch, uint32_t, n_modules);
    const uint64_t zeroed = batch->scratch_used - before;

    a->modules = SG_TAKE(batch, ccl_module_t, n_modules);
    a->readouts = SG_TAKE(batch, ccl_readout_t, n_modules);
    a->kinds = SG_TAKE(batch, uint8_t, n_modules);
    a->n_lookup_tiles = sg_pieces(n_modules, CCL_LOOKUP_TILE);
    a->tiles = SG_TAKE(batch, ccl_tile_t, n_tiles);
    a->n_kept = SG_TAKE(batch, uint32_t, n_tiles);
    a->large_tiles = SG_TAKE(batch, uint32_t, n_cells / CCL_ROOM);
    a->regrouped = SG_TAKE(batch, uint32_t, n_cells);
    a->work =
        SG_TAKE(batch, uint32_t,
                (uint64_t)n_cells * CCL_WORK_ARRAYS + n_tiles * CCL_KEY_MARGIN);
    if (batch->tables[CELL_LABELS] && !batch->tables[CLUSTERS]) {
        a->members = SG_TAKE(batch, uint32_t, n_cells);
    }

    a->staged =
        sg_estimate_scratch(batch, "clusters", expected_clusters(n_cells));
    a->positions = SG_TAKE(batch, ccl_position_t, a->staged.capacity);
    a->summaries = SG_TAKE(batch, ccl_summary_t, a->staged.capacity);
    a->ends = SG_TAKE(batch, uint32_t, a->staged.capacity);
    return zeroed;
}

static sg_status_t plan(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)self;
    ccl_args_t a = {.cells = sg_cells_const_view(batch->tables[CELLS])};
    const uint32_t n_cells = SG_CAPACITY(a.cells.rows);
    if (n_cells > INT32_MAX / 2) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "a batch has %u cells, expected at most %d", n_cells,
                       INT32_MAX / 2);
    }
    reserve_outputs(batch, n_cells);
    take_scratch(batch, &a);
    return SG_OK;
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)error;
    const settings_t *settings = self;
    ccl_args_t a = {
        .cells = sg_cells_const_view(batch->tables[CELLS]),
        .detector = batch->conditions[MODULES]->device,
        .min_cell_charge = (float)settings->min_cell_charge,
        .min_cluster_charge = (float)settings->min_cluster_charge,
        .diameter_strategy = settings->diameter_strategy,
        .measurements = sg_measurements_view(batch->tables[MEASUREMENTS]),
        .clusters = sg_clusters_view(batch->tables[CLUSTERS]),
        .sizes = sg_cluster_sizes_view(batch->tables[CLUSTER_SIZES]),
        .labels = sg_cell_labels_view(batch->tables[CELL_LABELS])};
    a.members = a.clusters.cell;
    const uint64_t zeroed = take_scratch(batch, &a);
    const uint32_t n_survey = tile_bound(a.cells.rows, CCL_SURVEY_TILE);
    const uint32_t n_tiles = tile_bound(a.cells.rows, CCL_TILE);

    batch->host->fill(batch, a.totals, 0, zeroed);
    SG_LAUNCH(batch, ccl_survey, &a, a.n_lookup_tiles + n_survey, NULL);
    SG_LAUNCH(batch, ccl_cut, &a, batch->n_events, NULL);
    SG_LAUNCH(batch, ccl_regroup, &a, n_survey, &a.totals->n_regroup_tiles);
    SG_LAUNCH(batch, ccl_cluster, &a, n_tiles, &a.totals->n_tiles);
    SG_LAUNCH(batch, ccl_cluster_large, &a,
              SG_CAPACITY(a.cells.rows) / CCL_ROOM, &a.totals->n_large_tiles);
    SG_LAUNCH(batch, ccl_emit, &a, n_tiles, &a.totals->n_tiles);
    return SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .plan = plan, .run = run};

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "ccl",
          .help = "Joins touching cells into clusters and measures each.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params),
          SG_FAULTS(faults));
