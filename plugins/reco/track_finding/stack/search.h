/* The search in a stack of planes, where events are too many and too small for
 * the grids and passes of barrels and discs. Each of its passes works on the
 * hits that no track has taken:
 *
 *   point_kernels.c   sorts them on each plane
 *   seed_kernels.c    finds each hit's likeliest triplet
 *   strip_kernels.c   does that for a stack of strips
 *   sweep.h           follows those, and lets the candidates bid for their hits
 *   track_kernels.c   gives the hits to the winners
 *
 * Scores are as in ../finding.h. Bins and queues fill in any order, so ties are
 * broken by the measurements' rows, and no result depends on the bins. */
#ifndef TRACK_FINDING_STACK_SEARCH_H
#define TRACK_FINDING_STACK_SEARCH_H

#include "../ports.h"
#include "stack/model.h"

#define MAX_REACH 4 /* planes on either side in which a seed goes on */
#define MAX_SEED 5  /* hits; as many strips fix a bent line */
#define ROW_BITS 24 /* number the hits of an event */
#define SEED_LANES 128u
#define LINE_LANES 64u
#define ORDERED 1024u /* seeds that are put in order together */
#define TURN 4.0f     /* the range of a key, which wraps around */

typedef struct {
    float low[2], high[2];
} extent_t;

SG_INLINE extent_t box_of(const sg_plane_t *plane)
{
    const sg_plane_frame_t *f = &plane->frame;
    extent_t box;
    for (int i = 0; i < 2; i++) {
        const float u[2] = {plane->low[0] * f->u[i], plane->high[0] * f->u[i]};
        const float v[2] = {plane->low[1] * f->v[i], plane->high[1] * f->v[i]};
        box.low[i] = f->centre[i] + sg_min(u[0], u[1]) + sg_min(v[0], v[1]);
        box.high[i] = f->centre[i] + sg_max(u[0], u[1]) + sg_max(v[0], v[1]);
    }
    return box;
}

/* A plane, as the search needs it. */
typedef struct __attribute__((aligned(16))) {
    extent_t box; /* in x and y */
    /* The part of it in which the other side's plane may have the hit, where
     * planes stand by turns on two sides. */
    extent_t shared;
    float z, kick, area, width;
    float depth;    /* how far from `z` its tilt takes it */
    float variance; /* of its hits along their coarser axis */
    float bend[2];  /* of a line along z, from the first plane, at a q/p of 1 */
    /* The next planes of pixels down and up, ending with NO_PLANE. */
    uint16_t links[2][MAX_REACH];
    uint16_t is_tracking, is_tilted;
} station_t;

#define NO_PLANE 0xffffu

typedef struct __attribute__((aligned(16))) {
    float x, y, z;
    float key; /* grows with the azimuth around collisions, or else with x */
    float variance[2];
    uint32_t row, sensor;
} spot_t;

typedef struct {
    uint32_t hits[MAX_SEED]; /* spots, in the order of flight, or SG_NONE */
    uint32_t event, row;     /* of the hit whose seed it is */
} origin_t;

typedef struct {
    float p[5], z; /* at the first hit */
    float score, chi2;
    uint16_t n_hits, n_holes;
} found_t;

typedef struct {
    uint32_t nearness; /* the hits' least radius: the complement of its square's
                          bits */
    uint32_t farthest; /* the bits of the square of their greatest */
    uint32_t deepest;  /* the bits of how far one lies off its sensor */
    uint32_t is_refused;
    uint32_t n_passes; /* up to the last that had a seed */
} state_t;

typedef struct {
    uint32_t reach;       /* up to MAX_REACH */
    uint32_t follows_all; /* or only the last of a chain of seeds */
    uint32_t is_repeat;   /* for events in which the pass before had seeds */
    float partners;       /* how many hits a window holds by chance */
    float sigmas;         /* the window of a third hit */
    float min_pair_odds, min_seed_odds, min_score;
} sweep_pass_t;

typedef struct {
    sg_hit_input_const_t input;
    sg_depths_const_t depths;
    sg_track_candidates_t out;
    model_t model;
    sweep_pass_t pass;
    uint32_t pass_index, n_bins, n_cells, max_hits;
    uint32_t min_hits, max_holes, max_consecutive_holes;
    uint32_t seeds_on_strips;
    float chi2_max, scattering_scale, hole_odds, hole_score, end_score;
    float qop_variance;
    float x_low, key_per_x; /* of the whole stack */

    station_t *stations;
    state_t *events;
    /* By measurement. */
    spot_t *all;
    uint32_t *cells, *slots, *owners;
    uint64_t *bids;
    uint16_t *places;
    found_t *tracks;
    uint32_t *tracks_before, *members_before;
    /* The free hits by event, plane and bin. */
    uint32_t *first_spots;
    spot_t *spots;
    float *rooms; /* 1 over the density of free hits there, in mm^2 or mm */
    /* The best around each: its odds, and the rows of the upper and the lower
     * hit in their event. 0 for none. */
    uint64_t *triplets;
    /* By candidate. */
    sg_extent_t room;
    uint32_t *n_candidates;
    origin_t *origins;
    uint32_t *order; /* on a GPU: neighbours have about as far to go */
    found_t *candidates;
    uint32_t *members; /* `max_hits` rows each, from the last hit on */
} search_t;

SG_KERNEL(lay_station, search_t);
SG_KERNEL(place_spot, search_t);
SG_KERNEL(count_spot, search_t);
SG_KERNEL(sort_spot, search_t);
SG_KERNEL(weigh_spot, search_t);
SG_KERNEL(seed_spots, search_t);
SG_KERNEL(pick_triplet, search_t);
SG_KERNEL(order_lines, search_t);
SG_KERNEL(seed_strips, search_t);
SG_KERNEL(follow_straight, search_t);
SG_KERNEL(follow_bent, search_t);
SG_KERNEL(settle_line, search_t);
SG_KERNEL(count_line, search_t);
SG_KERNEL(write_line, search_t);

#endif
