/* A plugin with an actor of its own, made from the installed headers alone. */
#ifndef THIRD_SENSOR_H
#define THIRD_SENSOR_H

#include <sagitta/physics/tracks.h>
#include <sagitta/physics/transport_config.h>

#define ENDS(X)                                                                \
    X(ROWS, rows, "", "one row per track")                                     \
    X(U32, status, "", "why it ended")                                         \
    X(U32, surface, "", "where it ended")
SG_COLLECTION(ends, ENDS)

#define LANES 64u

typedef struct {
    sg_transport_config_t config;
    sg_tracks_const_t tracks;
    ends_t ends;
} args_t;

SG_KERNEL(follow, args_t);

#endif
