/* What the host code and the kernels of track_finding share.
 *
 * Hits are sorted once, into a grid on each layer (hit_kernels.c). Then each
 * pass works on the hits that no track has taken:
 *
 *   free_kernels.c     lists those hits, and measures their density
 *   gate_kernels.c     lists the links between layers that it may use
 *   pair_kernels.c     pairs each hit with those further out
 *   triplet_kernels.c  adds third hits, and keeps the best triplets as seeds
 *   pack_kernels.c     does the same with a CPU's vectors
 *   follow_kernels.c   follows the triplets outwards, and the good ones back
 *   contest_kernels.c  lets the candidates bid for their hits
 *
 * A score is the log of the odds that a particle made some hits, against their
 * lining up by accident. Positions count from the beam line. Queues fill in any
 * order, so whatever breaks a tie is a number that follows from the hits. */
#ifndef TRACK_FINDING_H
#define TRACK_FINDING_H

#include "ports.h"
#include "reco/spread.h"

#define MAX_MEASUREMENTS 160
#define MAX_BRANCHES 8
#define MAX_PASSES 12
#define MAX_ROUNDS 7
#define VOLUME_WORDS 8       /* a bit for each volume of a geometry id */
#define MASKED (SG_NONE - 1) /* owns the hits of a masked sensor */
#define HIT_BITS 24          /* number the hits of an event */
#define ORIGIN_BINS 8192u    /* over ten standard deviations of the beam */
#define STRETCH_BINS 16u
#define FOLLOW_GROUPS 8     /* on a compute unit */
#define POOL_LANES 128u     /* of a group that searches for seeds */
#define FULL_CELL 256u      /* hits; a cell with more is worth sorting */
#define TRAY_HITS 128u      /* that a group puts in their places */
#define SEED_KINDS 512u     /* by which an event's seeds are sorted */
#define LENGTH_UNIT 1024.0f /* for each mm of a cluster */
#define FINE_BITS 10        /* of a hit's key, which order it within its cell */
/* A sensor is noisy with this many hits, if they are also this many times as
 * dense as on its layer. */
#define NOISY_HITS 2000
#define NOISY_RATIO 8

/* A measurement as a point with an axis for each of its errors. */
enum { IS_STRIP = 1, IS_WIRE = 2, IS_SWAPPED = 4 };
typedef struct __attribute__((aligned(16))) {
    sg_vec_t at;
    float var_a;
    sg_vec_t a; /* the axis that a strip measures; of a wire, x is the drift */
    float var_b;
    sg_vec_t b;
    uint32_t sensor;
    sg_matter_t matter;
    uint16_t length[2]; /* of its cluster along a and b, or 0 */
    uint16_t layer, flags;
} hit_t;

/* What seeding needs of a hit, apart from its place. */
typedef struct __attribute__((aligned(16))) {
    float var_across, var_r, var_z; /* the first along the azimuth */
    float density;                  /* of free hits around it, per mm^2 */
} haze_t;

typedef struct __attribute__((aligned(8))) {
    uint32_t event;
    uint16_t layer;
    bool is_noisy, is_in_crowd;
} tag_t;

/* A free hit, as windows are searched for it. */
typedef struct __attribute__((aligned(16))) {
    float phi, r, z;
    uint32_t hit;
    float x, y;
    float slope_low, slope_high; /* the |dz/ds| that its cluster allows */
} point_t;

/* A cluster's length along an axis is about base + depth |tan incidence|. */
typedef struct {
    float base, depth, variance;
    float bonus; /* the odds for a cluster of that length; 0 if unknown */
} shape_law_t;

/* One layer of one event. Its cells are rows in azimuth, each cut along. */
typedef struct {
    uint32_t n_hits;
    uint32_t reach_across, reach_along; /* floats: the most that a hit is off */
    uint32_t first_cell, n_rows, n_columns;
    float at, depth, low, high; /* the layer's, as seen from the beam */
    float per_phi, per_along;   /* rows and columns */
    shape_law_t laws[2];
} grid_t;

/* A free hit as the middle of seeds. */
typedef struct __attribute__((aligned(16))) {
    haze_t haze;
    sg_vec_t normal;
    float x0, field, max_omega;
    float crowd, n_tracks; /* see priors.h */
    uint32_t event, on_disc;
    uint32_t first_way, end_way; /* inwards */
} hub_t;

typedef struct {
    float low, high;
} range_t;

/* A link that is open in this pass. */
typedef struct __attribute__((aligned(16))) {
    range_t axis;
    uint32_t link;
    uint16_t layer;
    /* Its own or, inwards, the most that the outer link may have. */
    uint8_t skips;
} way_t;

/* The open links of a step of a layer. They begin where all its links do. */
typedef struct __attribute__((aligned(16))) {
    range_t axes[2]; /* of the inward ones, by the outer one's skips */
    uint32_t first_way[2];
    uint16_t n_ways[2];
    /* The layers that a seed from the beam's middle leaves inside. */
    uint32_t rank;
} gate_t;

typedef struct {
    uint32_t middle, outer; /* points */
    uint32_t way;
} pair_t;

typedef struct {
    uint32_t hits[3]; /* from the inside; a pair lacks the last */
    uint32_t id;      /* no other of its event and pass has it */
    uint32_t event;
    float score;
    uint32_t is_spent;
} seed_t;

/* A seed that is to be followed. */
typedef struct {
    uint32_t seed, kind, rank; /* the last among those of its kind */
} pick_t;

typedef struct {
    uint32_t seed, banned, number;
} branch_t;

/* A point on a helix. Paths are measured across the beam. */
typedef struct {
    sg_vec_t at;
    float tx, ty; /* the direction across the beam */
    float slope;  /* dz/ds */
    float kappa;  /* q / pT */
} helix_t;

/* The errors of a helix: to its left, of its azimuth, and so on. */
enum { LEFT, PHI, KAPPA, HEIGHT, SLOPE, N_PARAMS };

/* A track up to and with some hit. */
typedef struct {
    helix_t helix;
    float variances[N_PARAMS];
    float score, chi2;
    uint32_t n_hits, n_holes;
} stage_t;

typedef struct {
    /* Where it is to turn back or, once it has, its first hit. */
    stage_t stage;
    float score, chi2;
    uint32_t n_hits, n_holes, first_member;
    uint32_t is_competing, id, event;
} candidate_t;

typedef struct {
    helix_t helix; /* at its first hit */
    float score, chi2;
    uint32_t n_hits, n_holes, seed;
} track_t;

enum { IN_CROWDS = 1, ELSEWHERE = 2 };
typedef struct {
    uint32_t kind;     /* SG_PASS_ */
    uint32_t crowding; /* where its middle hits may be */
    uint32_t max_rank; /* layers that may lie inside a seed */
    uint32_t max_skips;
    uint32_t cuts_on_shapes;
    /* Rounds for the best seeds, and then 0 or 1 for all that are left. */
    uint32_t n_choosy_rounds, n_full_rounds;
    uint32_t max_free_hits;
    /* For one middle hit and link; the stiffest are tried. */
    uint32_t max_pairs;
    float max_kappa, impact_max, z_low, z_high;
    float scatter; /* a factor on the variance that seeds allow for */
    float min_seed_odds, min_seed_score, min_score;
} pass_t;

typedef struct {
    uint64_t max_work; /* pairs of one event */
    float chi2_max, max_kappa, scattering_scale, mass2;
    float efficiency, end_score;
    float least_fork; /* the ratio of odds that earns a branch */
    float r_max, delta_r_max, looper_reach;
    float max_slope;
    float per_step;   /* steps for each mm of a field map */
    float seed_field; /* or 0 for the field's own */
    uint32_t seeds_per_middle, max_branches;
    uint32_t max_holes, max_consecutive_holes;
    uint32_t min_measurements, max_measurements;
} cuts_t;

typedef struct {
    float x, y, z, x_tilt, y_tilt;
    float var_across, var_z;
    float per_bin; /* of ORIGIN_BINS */
} beam_t;

/* Of one pass over one event, as in sg_passes. */
typedef struct {
    uint32_t n_free_hits, n_seeds, n_candidates, n_tracks, n_track_hits;
    uint32_t n_dropped_seeds, n_dropped_branches, n_crowded;
} tally_t;

typedef struct {
    uint64_t work;
    uint32_t has_crowd;
    /* Votes for z0 by stretches of bins, and the most that one has. */
    uint32_t stretches[ORIGIN_BINS / STRETCH_BINS], most_votes;
    uint32_t read_volumes[VOLUME_WORDS]; /* those that have any measurement */
    tally_t tallies[MAX_PASSES];
} event_t;

/* What a pass has to go through: nothing, unless some event takes part. */
typedef struct {
    uint32_t n_cells, n_points, n_tiles, n_gates;
} load_t;

/* The lengths of the queues. */
typedef struct {
    uint32_t n_pairs, n_seeds, n_picked, n_branches, n_candidates, n_members;
} queues_t;

enum { SEEDS, BRANCHES, BACK }; /* what is followed */

/* Hits are numbered in their sorted order, which keeps each event's range. */
typedef struct {
    SG_VIEWS(PORTS)
    sg_layers_t layers;
    sg_bfield_t field;
    const sg_bfield_node_t *field_nodes;
    uint32_t is_uniform;
    beam_t beam;
    cuts_t cuts;
    pass_t pass;
    uint32_t pass_index, n_passes, round, leg;
    spread_t spread;          /* of the tracks that are followed */
    uint32_t n_groups;        /* that go round the pairs */
    uint32_t slice, n_slices; /* of the middle hits */
    uint32_t epoch;           /* of the bids; later ones outbid earlier ones */
    uint32_t is_last;         /* of the rounds of seeds, or of bids, in hand */

    event_t *events;
    load_t *loads; /* by pass */
    /* By event and bin: votes for z0, and their sums when the pass began. */
    uint32_t *origins, *origins_before;
    grid_t *grids; /* by event and layer */
    /* By event and sensor: its hits, and then the noisy sensors before it. */
    uint32_t *by_sensor;
    uint32_t *sensors; /* by measurement, as are the next two */
    uint32_t *hit_of;  /* at first, its place in `filed` within its cell */
    uint64_t *keys;
    uint64_t *filed;                     /* by cell: what orders its hits */
    uint32_t *full_cells, *n_full_cells; /* a measurement of each */

    hit_t *hits; /* by hit, as are the next seven */
    uint32_t *measurements;
    point_t *all_points;
    haze_t *hazes;
    tag_t *tags;
    uint64_t *bids;
    uint32_t *owners; /* the first hit of its track, SG_NONE or MASKED */
    uint8_t *places;  /* on that track */
    track_t *tracks;  /* by their first hits */

    uint32_t *is_free, *free_before; /* by hit; the second is their sum */
    point_t *points;
    hub_t *hubs;
    uint64_t *triplets; /* the best of each point: odds, inner and outer hit */
    uint32_t *first_hits, *first_points; /* by cell */
    uint32_t n_cells;

    gate_t *gates;
    way_t *ways;

    queues_t *queues;
    pair_t *pairs;
    branch_t *branches;
    seed_t *seeds;
    pick_t *picks;
    /* The picks by event and kind, and their sum. */
    uint32_t *kinds, *kinds_before;
    uint32_t *picked; /* the seeds of this round, in order */
    candidate_t *candidates;
    uint32_t *members; /* the hits of the candidates */
    uint8_t *gains;    /* what each adds to the score, if anything, rounded */
    sg_extent_t pair_room, seed_room, branch_room, candidate_room, member_room;

    uint32_t *tracks_before, *members_before; /* by hit */
} finding_t;

SG_KERNEL(count_hit, finding_t);
SG_KERNEL(count_sensor, finding_t);
SG_KERNEL(lay_grid, finding_t);
SG_KERNEL(key_hit, finding_t);
SG_KERNEL(file_hit, finding_t);
SG_KERNEL(sort_cell, finding_t);
SG_KERNEL(mark_noisy, finding_t);
SG_KERNEL(place_hits, finding_t);

SG_KERNEL(open_pass, finding_t);
SG_KERNEL(list_free, finding_t);
SG_KERNEL(weigh_point, finding_t);
SG_KERNEL(learn_shapes, finding_t);

SG_KERNEL(open_gate, finding_t);
SG_KERNEL(pair_middles, finding_t);
SG_KERNEL(extend_pairs, finding_t);
SG_KERNEL(extend_packs, finding_t); /* the same, faster on a CPU */
SG_KERNEL(seed_triplets, finding_t);
SG_KERNEL(seed_pairs, finding_t);
SG_KERNEL(seed_given, finding_t);

SG_KERNEL(follow, finding_t);

SG_KERNEL(bid_seed, finding_t);
SG_KERNEL(pick_seed, finding_t);
SG_KERNEL(order_seed, finding_t);
SG_KERNEL(bid, finding_t);
SG_KERNEL(settle, finding_t);

SG_KERNEL(count_track, finding_t);
SG_KERNEL(write_track, finding_t);
SG_KERNEL(write_noisy, finding_t);
SG_KERNEL(write_passes, finding_t);

#endif
