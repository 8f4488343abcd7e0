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

SG_PORT_TABLE(ports, PORTS)

static sg_status_t run(const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    count_args_t args = {
        .config = sg_transport_config(batch->conditions[PORT_geometry],
                                      batch->conditions[PORT_field], false),
        .enough = (uint32_t)((const settings_t *)self)->enough,
        SG_BIND(PORTS)};
    SG_RESERVE(batch, args, counts, rows, SG_CAPACITY(args.tracks.rows));
    batch->host->copy(batch, args.counts.rows.offsets, args.tracks.rows.offsets,
                      (batch->n_events + 1) * sizeof(uint32_t));
    SG_LAUNCH(batch, count_sensors, &args,
              sg_pieces(SG_CAPACITY(args.tracks.rows), LANES), NULL);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "sensor_count",
          .help = "Follows tracks until they have crossed enough sensors.",
          SG_VTABLE(.run = run), SG_PORTS(ports),
          SG_PARAMS(settings_t, params));
