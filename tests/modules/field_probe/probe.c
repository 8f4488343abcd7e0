#include "probe.h"

enum { TRACKS, FIELD, OUTPUT };

static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "tracks", sg_tracks_schema, "the places"),
    SG_BFIELD_PORT(SG_INPUT),
    SG_PORT(SG_OUTPUT, "probes", probes_schema, "the field and its gradient")};

static sg_status_t plan(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)self;
    (void)error;
    const sg_tracks_const_t tracks =
        sg_tracks_const_view(batch->tables[TRACKS]);
    sg_reserve(batch, OUTPUT, "rows",
               (uint64_t)PROBE_VALUES * SG_CAPACITY(tracks.rows));
    return SG_OK;
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    SG_TRY(plan(self, batch, error));
    const probe_args_t a = {sg_tracks_const_view(batch->tables[TRACKS]),
                            batch->conditions[FIELD]->device,
                            probes_view(batch->tables[OUTPUT])};
    SG_LAUNCH(batch, probe_field, &a,
              SG_CAPACITY(a.tracks.rows) + batch->n_events + 1, NULL);
    return SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .plan = plan, .run = run};

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "field_probe",
          .help = "Looks the field up.", .vtable = &vtable, SG_PORTS(ports));
