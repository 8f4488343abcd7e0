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

enum { MEASUREMENTS, FOUND, CANDIDATES };
static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "measurements", counted_rows_schema,
            "what the candidates refer to"),
    SG_PORT(SG_INPUT, "found", sg_track_candidates_schema,
            "candidates that may share measurements"),
    SG_PORT(SG_OUTPUT, "candidates", sg_track_candidates_schema,
            "the survivors, in the same order"),
};

static const char *const faults[] = {
    [FAULT_MEMBERS] = "the candidate's members do not end where the next one's "
                      "begin, or name a measurement that the event lacks",
};

/* Returns the bytes that must start as zeros, from `uses` on. */
static uint64_t lay_out(sg_batch_t *batch, ambiguity_t *a)
{
    a->hits = counted_rows_const_view(batch->tables[MEASUREMENTS]).rows;
    a->in = sg_track_candidates_const_view(batch->tables[FOUND]);
    const uint32_t n_hits = SG_CAPACITY(a->hits), n = SG_CAPACITY(a->in.rows);
    sg_reserve(batch, CANDIDATES, "rows", n);
    sg_reserve(batch, CANDIDATES, "members", SG_CAPACITY(a->in.members));
    a->worst_share = SG_TAKE(batch, uint32_t, n_hits);
    a->worst_score = SG_TAKE(batch, uint32_t, n_hits);
    a->worst_row = SG_TAKE(batch, uint32_t, n_hits);
    const uint64_t before = batch->scratch_used;
    a->uses = SG_TAKE(batch, uint32_t, n_hits + 1);
    a->kept = SG_TAKE(batch, uint32_t, n + 1);
    a->n_kept_members = SG_TAKE(batch, uint32_t, n + 1);
    a->shares = SG_TAKE(batch, uint32_t, n);
    return batch->scratch_used - before;
}

static sg_status_t plan(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)self;
    (void)error;
    ambiguity_t a;
    lay_out(batch, &a);
    batch->host->plan_scan(batch, SG_CAPACITY(a.in.rows) + 1);
    return SG_OK;
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)error;
    const settings_t *s = self;
    ambiguity_t a = {.out = sg_track_candidates_view(batch->tables[CANDIDATES]),
                     .min_measurements = (uint32_t)s->min_meas_per_track,
                     .max_shared = (uint32_t)s->max_shared_meas,
                     .max_fraction = (float)s->max_shared_fraction};
    const uint64_t zeroed = lay_out(batch, &a);
    const uint32_t n = SG_CAPACITY(a.in.rows);
    batch->host->fill(batch, a.uses, 0, zeroed);
    SG_LAUNCH(batch, resolve_event, &a, batch->n_events, NULL);
    batch->host->scan(batch, a.kept, a.kept, n + 1);
    batch->host->scan(batch, a.n_kept_members, a.n_kept_members, n + 1);
    SG_LAUNCH(batch, copy_survivor, &a, sg_max_u32(n, batch->n_events + 1),
              NULL);
    return SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .plan = plan, .run = run};

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "ambiguity",
          .help = "Removes the track candidates that share most measurements.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params),
          SG_FAULTS(faults));
