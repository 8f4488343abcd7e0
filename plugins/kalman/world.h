/* The settings that the finder and the fit share. */
#ifndef KALMAN_WORLD_H
#define KALMAN_WORLD_H

#include "kalman/types.h"

#define WORLD_SETTINGS                                                         \
    double mass, max_step;                                                     \
    sg_reals_t beam_pos;

#define WORLD_PARAMS(S)                                                        \
    SG_REAL(S, mass, "0.13957039", "GeV", 1e-4, 1e3,                           \
            "of the particles, for scattering and energy loss; a pion's"),     \
        SG_REAL(S, max_step, "1000", "mm", 1, 1e5,                             \
                "longest step; in a field map also at most 16 of its cells"),  \
        SG_REALS(S, beam_pos, 2, "[0, 0]", "mm", -1e6, 1e6,                    \
                 "x and y of the beam line")

/* `sign` is 1 to go along the momentum, and -1 to go against it. */
SG_HOST_INLINE world_t make_world(const sg_conditions_t *geometry,
                                  const sg_conditions_t *field, double mass,
                                  double max_step, sg_reals_t beam, double sign)
{
    world_t world;
    world.transport = sg_transport_config(geometry, field, false);
    world.transport.mass = sg_number(mass);
    world.transport.is_electron = mass < 2 * SG_ELECTRON_MASS;
    world.transport.frozen_time = true;
    world.transport.sign = sg_number(sign);
    const double in_map =
        16 * world.transport.map_reach.value / SG_CELLS_PER_STEP;
    const bool is_bound =
        world.transport.motion == SG_MAPPED && in_map < max_step;
    world.longest_step = (float)(is_bound ? in_map : max_step);
    world.beam_x = (float)beam.items[0];
    world.beam_y = (float)beam.items[1];
    return world;
}

#endif
