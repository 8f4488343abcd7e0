/* What the host code and the kernel of sensor_count share. */
#ifndef SENSOR_COUNT_H
#define SENSOR_COUNT_H

#include <sagitta/physics/tracks.h>
#include <sagitta/physics/transport_config.h>

#define COUNTS(X)                                                              \
    X(ROWS, rows, "", "one row per track")                                     \
    X(U32, n_sensors, "", "sensors crossed")                                   \
    X(F32, path, "mm", "path length at the end")
SG_COLLECTION(counts, COUNTS)

enum { LANES = 128 };

typedef struct {
    sg_transport_config_t config;
    sg_tracks_const_t tracks;
    counts_t counts;
    uint32_t enough;
} count_args_t;

SG_KERNEL(count_sensors, count_args_t);

#endif
