/* What the host code and the kernels of `seed_tracks` share. */
#ifndef SEED_TRACKS_H
#define SEED_TRACKS_H

#include <sagitta/host.h>
#include <sagitta/physics/params.h>
#include <sagitta/physics/points.h>
#include <sagitta/physics/seeds.h>
#include <sagitta/physics/tracks.h>

enum { SEED_TRACKS_FAULT_COUNT, SEED_TRACKS_FAULT_POINT };

typedef struct {
    sg_points_const_t points;
    sg_seeds_const_t seeds;
    sg_track_params_const_t params;
    sg_tracks_t tracks;
    /* By seed, and one beyond: 1 if it gives a track. After the scan, the
     * tracks before it. */
    uint32_t *places;
    double max_p;
} seed_tracks_args_t;

SG_KERNEL(seed_tracks_select, seed_tracks_args_t);
SG_KERNEL(seed_tracks_events, seed_tracks_args_t);
SG_KERNEL(seed_tracks_start, seed_tracks_args_t);

#endif
