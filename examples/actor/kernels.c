/* A custom actor, which counts sensors and ends the track when it has enough.
 */
#include "sensor_count.h"

#include <sagitta/physics/transport.h>

/* A status beyond Sagitta's own. */
enum { HAS_ENOUGH = 100 };

struct sg_actors {
    const count_args_t *args;
    uint32_t n_sensors;
};

/* After each step. An actor that carries a Jacobian would do it here. */
SG_FN void sg_actors_follow(sg_actors_t *actors, uint32_t motion,
                            const sg_track_t *track, const sg_step_t *step)
{
    (void)actors;
    (void)motion;
    (void)track;
    (void)step;
}

SG_FN bool sg_actors_wanted(const sg_actors_t *actors,
                            const sg_transport_t *transport)
{
    const uint32_t surface = transport->navigator.surface;
    return surface != SG_NONE &&
           actors->args->config.geometry.surfaces[surface].flags &
               SG_IS_SENSITIVE;
}

SG_FN void sg_actors_run(sg_actors_t *actors, uint32_t motion,
                         sg_transport_t *transport)
{
    (void)motion;
    if (++actors->n_sensors == actors->args->enough) {
        transport->status = HAS_ENOUGH;
    }
}

typedef struct {
    uint32_t unused;
} shared_t;

/* The lanes of a warp propagate together, so those without a track take part.
 */
SG_FN void count_sensors(sg_ctx_t ctx, const count_args_t *a, shared_t *shared,
                         uint32_t group)
{
    (void)shared;
    const uint32_t end =
        sg_min_u32((group + 1) * LANES, SG_SIZE(a->tracks.rows));
    for (uint32_t first = group * LANES; first < end; first += ctx.lanes) {
        const uint32_t row =
            first + ctx.lane < end ? first + ctx.lane : SG_NONE;
        sg_actors_t actors = {a, 0};
        sg_transport_t transport;
        sg_transport_start(&a->config, a->config.motion, &a->tracks, row,
                           &transport);
        sg_propagate(ctx, &a->config, a->config.motion, &transport, &actors);
        if (row != SG_NONE) {
            a->counts.n_sensors[row] = actors.n_sensors;
            a->counts.path[row] = transport.track.path;
        }
    }
}
SG_GROUP_KERNEL(count_sensors, count_args_t, shared_t, LANES, 4)
