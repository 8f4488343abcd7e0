#include "probe.h"

enum { TRACKS, FIELD, OUTPUT };

static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "tracks", sg_tracks_schema, "the places"),
    SG_BFIELD_PORT(SG_INPUT),
    SG_PORT(SG_OUTPUT, "probes", probes_schema, "the field and its gradient")};

static sg_status_t run(SG_UNUSED const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    const probe_args_t a = {sg_tracks_const_view(batch->tables[TRACKS]),
                            batch->conditions[FIELD]->device,
                            probes_view(batch->tables[OUTPUT])};
    sg_reserve(batch, OUTPUT, "rows",
               (uint64_t)PROBE_VALUES * SG_CAPACITY(a.tracks.rows));
    SG_LAUNCH(batch, probe_field, &a,
              SG_CAPACITY(a.tracks.rows) + batch->n_events + 1, NULL);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "field_probe",
          .help = "Looks the field up.", SG_VTABLE(.run = run),
          SG_PORTS(ports));
