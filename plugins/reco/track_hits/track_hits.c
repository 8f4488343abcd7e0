/* The `track_hits` plugin. */
#include "track_hits.h"

#include <sagitta/plugin.h>

SG_PORT_TABLE(ports, PORTS)

static const char *const faults[] = {
    "the state's measurement has no row in the hit ids"};

static sg_status_t run(SG_UNUSED const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    track_hits_args_t a = {SG_BIND(PORTS)};
    const uint32_t n = SG_CAPACITY(a.states.rows);
    SG_RESERVE(batch, a, out, rows, n);
    SG_LAUNCH(batch, track_hits_name, &a, n + batch->n_events + 1, NULL);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "track_hits",
          .help = "Lists each track's hits by the input's own ids.",
          SG_VTABLE(.run = run), SG_PORTS(ports), SG_FAULTS(faults));
