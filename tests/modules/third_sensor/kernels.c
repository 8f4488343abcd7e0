#include "third_sensor.h"
#include <sagitta/physics/transport.h>

struct sg_actors {
    uint32_t sensors;
};

SG_FN void sg_actors_follow(sg_actors_t *actors SG_UNUSED,
                            uint32_t motion SG_UNUSED,
                            const sg_track_t *track SG_UNUSED,
                            const sg_step_t *step SG_UNUSED)
{
}

SG_FN bool sg_actors_wanted(const sg_actors_t *actors SG_UNUSED,
                            const sg_transport_t *transport)
{
    return transport->navigator.flags & SG_IS_SENSITIVE;
}

SG_FN void sg_actors_run(sg_actors_t *actors, uint32_t motion SG_UNUSED,
                         sg_transport_t *transport)
{
    if (++actors->sensors == 3) {
        transport->status = SG_TRACK_BY_ACTOR;
    }
}

SG_FN void follow(sg_ctx_t ctx, const args_t *args, char *shared SG_UNUSED,
                  uint32_t group)
{
    const uint32_t motion = args->config.motion;
    for (uint32_t i = 0; i < LANES; i += ctx.lanes) {
        const uint32_t row = group * LANES + i + ctx.lane;
        const bool has_track = row < SG_SIZE(args->tracks.rows);
        sg_actors_t actors = {0};
        sg_transport_t transport;
        sg_transport_start(&args->config, motion, &args->tracks,
                           has_track ? row : SG_NONE, &transport);
        sg_propagate(ctx, &args->config, motion, &transport, &actors);
        if (has_track) {
            args->ends.status[row] = transport.status;
            args->ends.surface[row] = transport.navigator.surface;
        }
    }
}
SG_GROUP_KERNEL(follow, args_t, char, LANES, 1)
