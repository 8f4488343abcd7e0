#include "third_sensor.h"

enum { GEOMETRY, FIELD, TRACKS, OUTPUT };

static const sg_port_t ports[] = {
    SG_GEOMETRY_PORT(SG_INPUT), SG_BFIELD_PORT(SG_INPUT),
    SG_PORT(SG_INPUT, "tracks", sg_tracks_schema, "where the tracks start"),
    SG_PORT(SG_OUTPUT, "ends", ends_schema, "where they end")};

static sg_status_t run(const void *self SG_UNUSED, sg_batch_t *batch,
                       sg_error_t *error SG_UNUSED)
{
    const args_t args = {sg_transport_config(batch->conditions[GEOMETRY],
                                             batch->conditions[FIELD], false),
                         sg_tracks_const_view(batch->tables[TRACKS]),
                         ends_view(batch->tables[OUTPUT])};
    sg_reserve(batch, OUTPUT, "rows", SG_CAPACITY(args.tracks.rows));
    batch->host->copy(batch, args.ends.rows.offsets, args.tracks.rows.offsets,
                      (batch->n_events + 1) * sizeof(uint32_t));
    SG_LAUNCH(batch, follow, &args,
              sg_pieces(SG_CAPACITY(args.tracks.rows), LANES), NULL);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "third_sensor",
          .help = "ends each track at its third sensor", SG_VTABLE(.run = run),
          SG_PORTS(ports));
