/* The host side of sensor_count. */
#include "sensor_count.h"

#include <sagitta/math.h>
#include <sagitta/plugin.h>

typedef struct {
    int64_t enough;
} settings_t;

static const sg_param_t params[] = {
    SG_INT(settings_t, enough, "3", 1, 1e6, "end a track at this many sensors"),
};

enum { TRACKS, GEOMETRY, FIELD, RESULT };

static const sg_port_t ports[] = {
    [TRACKS] = SG_PORT(SG_INPUT, "tracks", sg_tracks_schema, "their starts"),
    [GEOMETRY] = SG_GEOMETRY_PORT(SG_INPUT),
    [FIELD] = SG_BFIELD_PORT(SG_OPTIONAL),
    [RESULT] = SG_PORT(SG_OUTPUT, "counts", counts_schema, "what each crossed"),
};

static sg_status_t plan(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)self;
    (void)error;
    const sg_tracks_const_t tracks =
        sg_tracks_const_view(batch->tables[TRACKS]);
    sg_reserve(batch, RESULT, "rows", SG_CAPACITY(tracks.rows));
    return SG_OK;
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)error;
    const count_args_t args = {
        .config = sg_transport_config(batch->conditions[GEOMETRY],
                                      batch->conditions[FIELD], false),
        .tracks = sg_tracks_const_view(batch->tables[TRACKS]),
        .counts = counts_view(batch->tables[RESULT]),
        .enough = (uint32_t)((const settings_t *)self)->enough};
    batch->host->copy(batch, args.counts.rows.offsets, args.tracks.rows.offsets,
                      (batch->n_events + 1) * sizeof(uint32_t));
    SG_LAUNCH(batch, count_sensors, &args,
              sg_pieces(SG_CAPACITY(args.tracks.rows), LANES), NULL);
    return SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .plan = plan, .run = run};

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "sensor_count",
          .help = "Follows tracks until they have crossed enough sensors.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params));
