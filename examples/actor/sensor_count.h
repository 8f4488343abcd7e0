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

#define PORTS(X)                                                               \
    X(INPUT, tracks, "tracks", sg_tracks, "their starts")                      \
    X(CONDITIONS, geometry, SG_GEOMETRY_PORT(SG_INPUT))                        \
    X(CONDITIONS, field, SG_BFIELD_PORT(SG_OPTIONAL))                          \
    X(OUTPUT, counts, "counts", counts, "what each crossed")

typedef struct {
    sg_transport_config_t config;
    SG_VIEWS(PORTS)
    uint32_t enough;
} count_args_t;

SG_KERNEL(count_sensors, count_args_t);

#endif
