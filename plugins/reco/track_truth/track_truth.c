/* The `track_truth` plugin. */
#include "track_truth.h"

#include <sagitta/plugin.h>

SG_PORT_TABLE(ports, PORTS)

static const char *const faults[] = {
    "the track has hits beyond the rows of `track_hits`"};

static sg_status_t run(SG_UNUSED const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    track_truth_args_t a = {SG_BIND(PORTS)};
    const uint32_t n = SG_CAPACITY(a.tracks.rows);
    SG_RESERVE(batch, a, out, rows, n);
    SG_LAUNCH(batch, track_truth_match, &a, n + batch->n_events + 1, NULL);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "track_truth",
          .help = "Names the particle behind each track, and its purity.",
          SG_VTABLE(.run = run), SG_PORTS(ports), SG_FAULTS(faults));
