/* What the host side of `track_hits` and its kernel share. */
#ifndef TRACK_HITS_TRACK_HITS_H
#define TRACK_HITS_TRACK_HITS_H

#include <sagitta/physics/truth.h>
#include <sagitta/ports.h>

/* The columns of sagitta/physics/fitted_tracks.h that are needed. */
#define TRACK_HITS_STATES(X)                                                   \
    X(ROWS, rows, "", "one row per measurement on a track")                    \
    X(U32, track_id, "", "the track's row in its event")                       \
    X(INDEX, measurement, "measurements", "the measurement")
SG_COLLECTION(track_hits_states, TRACK_HITS_STATES)

#define PORTS(X)                                                               \
    X(INPUT, states, "track_states", track_hits_states,                        \
      "the measurements of each track")                                        \
    X(INPUT, ids, "hit_ids", sg_hit_ids, "the hit of each measurement")        \
    X(OUTPUT, out, "track_hits", sg_track_hits, "a row for each state")

typedef struct {
    SG_VIEWS(PORTS)
} track_hits_args_t;

SG_KERNEL(track_hits_name, track_hits_args_t);

#endif
