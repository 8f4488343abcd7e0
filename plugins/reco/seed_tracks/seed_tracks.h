/* What the host code and the kernels of `seed_tracks` share. */
#ifndef SEED_TRACKS_H
#define SEED_TRACKS_H

#include <sagitta/physics/params.h>
#include <sagitta/physics/points.h>
#include <sagitta/physics/seeds.h>
#include <sagitta/physics/tracks.h>
#include <sagitta/ports.h>

enum { SEED_TRACKS_FAULT_COUNT, SEED_TRACKS_FAULT_POINT };

#define PORTS(X)                                                               \
    X(INPUT, points, "spacepoints", sg_points, "the seeds' points")            \
    X(INPUT, seeds, "seeds", sg_seeds, "seeds")                                \
    X(INPUT, params, "params", sg_track_params, "one row per seed")            \
    X(OUTPUT, starts, "tracks", sg_tracks,                                     \
      "a start at the bottom point of each seed whose parameters were "        \
      "accepted; track_id is the seed's row")

typedef struct {
    SG_VIEWS(PORTS)
    /* By seed, and one beyond: 1 if it gives a track. After the scan, the
     * tracks before it. */
    uint32_t *places;
    double max_p;
} seed_tracks_args_t;

SG_KERNEL(seed_tracks_select, seed_tracks_args_t);
SG_KERNEL(seed_tracks_events, seed_tracks_args_t);
SG_KERNEL(seed_tracks_start, seed_tracks_args_t);

#endif
