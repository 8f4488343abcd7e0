/* The `measurements` plugin, which lets one workflow start from cells or from
 * measurements. */
#include "measurements.h"

#include <sagitta/plugin.h>

enum {
    CLUSTERED,
    CELLS,
    CLUSTERS,
    SIZES,
    CELL_HITS,
    GIVEN,
    GIVEN_IDS,
    OUT,
    IDS
};

#define MAYBE (SG_INPUT | SG_OPTIONAL)
static const sg_port_t ports[] = {
    SG_PORT(MAYBE, "cluster_measurements", sg_measurements_schema,
            "the measurements of `ccl`, under this name"),
    SG_PORT(MAYBE, "cells", sg_cells_schema, "what was clustered"),
    SG_PORT(MAYBE, "clusters", sg_clusters_schema, "the cells of each cluster"),
    SG_PORT(MAYBE, "cluster_sizes", sg_cluster_sizes_schema,
            "where each cluster's cells lie"),
    SG_PORT(MAYBE, "cell_hits", sg_hit_ids_schema, "the hit of each cell"),
    SG_PORT(MAYBE, "given_measurements", sg_measurements_schema,
            "those of a file or a simulation"),
    SG_PORT(MAYBE, "given_hit_ids", sg_hit_ids_schema, "their ids"),
    SG_PORT(SG_OUTPUT, "measurements", sg_measurements_schema,
            "an event's clustered or given measurements, whichever it has"),
    SG_PORT(SG_OUTPUT | SG_OPTIONAL, "hit_ids", sg_hit_ids_schema,
            "for a cluster, the hit that gave most charge; a measurement's "
            "row if the input names no hits"),
};

static const char *const faults[] = {
    "the event has both clustered and given measurements",
    "the hit ids do not have a row for each cell or given measurement"};

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    (void)self;
    return setup->connected[CLUSTERED] || setup->connected[GIVEN]
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_WORKFLOW,
                         "expected a step that produces 'cluster_measurements' "
                         "or 'given_measurements', found none");
}

static measurements_args_t lay_out(sg_batch_t *batch)
{
    const sg_table_t *const *tables = batch->tables;
    measurements_args_t a = {
        .n_events = batch->n_events,
        .clustered = sg_measurements_const_view(tables[CLUSTERED]),
        .given = sg_measurements_const_view(tables[GIVEN]),
        .cells = sg_cells_const_view(tables[CELLS]),
        .clusters = sg_clusters_const_view(tables[CLUSTERS]),
        .sizes = sg_cluster_sizes_const_view(tables[SIZES]),
        .cell_hits = sg_hit_ids_const_view(tables[CELL_HITS]),
        .given_ids = sg_hit_ids_const_view(tables[GIVEN_IDS])};
    const uint64_t rows =
        (uint64_t)SG_CAPACITY(a.clustered.rows) + SG_CAPACITY(a.given.rows);
    sg_reserve(batch, OUT, "rows", rows);
    sg_reserve(batch, IDS, "rows", rows);
    a.shares = SG_TAKE(batch, measurements_share_t,
                       tables[IDS] ? 2ull * SG_CAPACITY(a.clusters.rows) : 0);
    return a;
}

static sg_status_t plan(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)self;
    (void)error;
    lay_out(batch);
    return SG_OK;
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)self;
    (void)error;
    measurements_args_t a = lay_out(batch);
    a.out = sg_measurements_view(batch->tables[OUT]);
    a.ids = sg_hit_ids_view(batch->tables[IDS]);
    SG_LAUNCH(batch, measurements_join, &a,
              SG_CAPACITY(a.out.rows) + a.n_events + 1, NULL);
    return SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .create = create, .plan = plan, .run = run};

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "measurements",
          .help = "Takes measurements from clusters or from the input, and "
                  "names the hit behind each.",
          .vtable = &vtable, SG_PORTS(ports), SG_FAULTS(faults));
