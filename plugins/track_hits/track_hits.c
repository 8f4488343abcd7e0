/* The `track_hits` plugin. */
#include "track_hits.h"

#include <sagitta/plugin.h>

enum { STATES, IDS, OUT };

static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "track_states", track_hits_states_schema,
            "the measurements of each track"),
    SG_PORT(SG_INPUT, "hit_ids", sg_hit_ids_schema,
            "the hit of each measurement"),
    SG_PORT(SG_OUTPUT, "track_hits", sg_track_hits_schema,
            "a row for each state"),
};

static const char *const faults[] = {
    "the state's measurement has no row in the hit ids"};

static sg_status_t plan(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)self;
    (void)error;
    sg_reserve(
        batch, OUT, "rows",
        SG_CAPACITY(track_hits_states_const_view(batch->tables[STATES]).rows));
    return SG_OK;
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)self;
    (void)error;
    const track_hits_args_t a = {
        track_hits_states_const_view(batch->tables[STATES]),
        sg_hit_ids_const_view(batch->tables[IDS]),
        sg_track_hits_view(batch->tables[OUT])};
    SG_LAUNCH(batch, track_hits_name, &a,
              SG_CAPACITY(a.states.rows) + batch->n_events + 1, NULL);
    return SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .plan = plan, .run = run};

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "track_hits",
          .help = "Lists each track's hits by the input's own ids.",
          .vtable = &vtable, SG_PORTS(ports), SG_FAULTS(faults));
