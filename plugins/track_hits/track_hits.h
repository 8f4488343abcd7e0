/* What the host side of `track_hits` and its kernel share. */
#ifndef TRACK_HITS_TRACK_HITS_H
#define TRACK_HITS_TRACK_HITS_H

#include <sagitta/host.h>
#include <sagitta/physics/truth.h>

/* The columns of sagitta/physics/fitted_tracks.h that are needed. */
#define TRACK_HITS_STATES(X)                                                   \
    X(ROWS, rows, "", "one row per measurement on a track")                    \
    X(U32, track_id, "", "the track's row in its event")                       \
    X(INDEX, measurement, "measurements", "the measurement")
SG_COLLECTION(track_hits_states, TRACK_HITS_STATES)

typedef struct {
    track_hits_states_const_t states;
    sg_hit_ids_const_t ids;
    sg_track_hits_t out;
} track_hits_args_t;

SG_KERNEL(track_hits_name, track_hits_args_t);

#endif
