/* The ambiguity plugin: its parameters, its memory and its launches. */
#include "ambiguity.h"
#include <sagitta/math.h>
#include <sagitta/plugin.h>

typedef struct {
    int64_t min_meas_per_track, max_shared_meas;
    double max_shared_fraction;
} settings_t;

#define S settings_t
static const sg_param_t params[] = {
    SG_INT(S, min_meas_per_track, "3", 1, 1e6,
           "candidates with fewer measurements go first"),
    SG_INT(S, max_shared_meas, "1", 1, 1e6,
           "no survivor shares this many measurements; 1 leaves no sharing"),
    SG_REAL(S, max_shared_fraction, "1", "", 0, 1,
            "no survivor shares more than this part of its measurements"),
};

SG_PORT_TABLE(ports, PORTS)

static const char *const faults[] = {
    [FAULT_MEMBERS] = "the candidate's members do not end where the next one's "
                      "begin, or name a measurement that the event lacks",
};

static sg_status_t run(const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    const settings_t *s = self;
    ambiguity_t a = {.min_measurements = (uint32_t)s->min_meas_per_track,
                     .max_shared = (uint32_t)s->max_shared_meas,
                     .max_fraction = (float)s->max_shared_fraction,
                     SG_BIND(PORTS)};
    const uint32_t n_hits = SG_CAPACITY(a.hits.rows),
                   n = SG_CAPACITY(a.in.rows);
    SG_RESERVE(batch, a, out, rows, n);
    SG_RESERVE(batch, a, out, members, SG_CAPACITY(a.in.members));
    a.worst_share = SG_TAKE(batch, uint32_t, n_hits);
    a.worst_score = SG_TAKE(batch, uint32_t, n_hits);
    a.worst_row = SG_TAKE(batch, uint32_t, n_hits);
    const uint64_t zeros_from = batch->scratch_used;
    a.uses = SG_TAKE(batch, uint32_t, n_hits + 1);
    a.kept = SG_TAKE(batch, uint32_t, n + 1);
    a.n_kept_members = SG_TAKE(batch, uint32_t, n + 1);
    a.shares = SG_TAKE(batch, uint32_t, n);
    batch->host->fill(batch, a.uses, 0, batch->scratch_used - zeros_from);
    SG_LAUNCH(batch, resolve_event, &a, batch->n_events, NULL);
    batch->host->scan(batch, a.kept, a.kept, n + 1);
    batch->host->scan(batch, a.n_kept_members, a.n_kept_members, n + 1);
    SG_LAUNCH(batch, copy_survivor, &a, sg_max_u32(n, batch->n_events + 1),
              NULL);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "ambiguity",
          .help = "Removes the track candidates that share most measurements.",
          SG_VTABLE(.run = run), SG_PORTS(ports), SG_PARAMS(settings_t, params),
          SG_FAULTS(faults));
