/* The `measurements` plugin, which lets one workflow start from cells or from
 * measurements. */
#include "measurements.h"

#include <sagitta/plugin.h>

SG_PORT_TABLE(ports, PORTS)

static const char *const faults[] = {
    "the event has both clustered and given measurements",
    "the hit ids do not have a row for each cell or given measurement"};

static sg_status_t create(const sg_setup_t *setup, SG_UNUSED void **self,
                          sg_error_t *error)
{
    return setup->connected[PORT_clustered] || setup->connected[PORT_given]
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_WORKFLOW,
                         "expected a step that produces 'cluster_measurements' "
                         "or 'given_measurements', found none");
}

static sg_status_t run(SG_UNUSED const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    measurements_args_t a = {.n_events = batch->n_events, SG_BIND(PORTS)};
    const uint64_t n =
        (uint64_t)SG_CAPACITY(a.clustered.rows) + SG_CAPACITY(a.given.rows);
    SG_RESERVE(batch, a, out, rows, n);
    SG_RESERVE(batch, a, ids, rows, n);
    a.shares = SG_TAKE(
        batch, measurements_share_t,
        batch->tables[PORT_ids] ? 2ull * SG_CAPACITY(a.clusters.rows) : 0);
    SG_LAUNCH(batch, measurements_join, &a,
              SG_CAPACITY(a.out.rows) + a.n_events + 1, NULL);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "measurements",
          .help = "Takes measurements from clusters or from the input, and "
                  "names the hit behind each.",
          SG_VTABLE(.create = create, .run = run), SG_PORTS(ports),
          SG_FAULTS(faults));
