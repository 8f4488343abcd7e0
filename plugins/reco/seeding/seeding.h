/* What the host code and the kernels of the seeding share.
 *
 * The points are sorted into a grid of (event, phi bin, radial band, z cell),
 * z running fastest. The phi bins are a cut; bands and z cells only narrow the
 * search, and no result depends on them or on the order within a cell. A
 * point's `place` is its position in the sorted arrays, and its `row` is the
 * one that it has in the batch's input. Its x and y count from the beam line,
 * and so do all cuts. */
#ifndef SEEDING_H
#define SEEDING_H

#include <sagitta/physics/points.h>
#include <sagitta/physics/seeds.h>
#include <sagitta/ports.h>

#define MAX_CONFIRMATIONS 64u
#define MIDDLES_PER_GROUP 32u
#define GROUPS_PER_UNIT 8
/* A relative margin that rounding cannot use up. */
#define SLACK 1e-5f
/* Places that may be read beyond the last point, or beyond the last top. */
#define OVERREAD 16u

enum { FAULT_POSITION, FAULT_VARIANCE };

typedef struct {
    float z_min, z_max, phi_min, phi_max;
    float beam_x, beam_y, tilt_x, tilt_y; /* the beam line, at z = 0 */
    uint32_t phi_bins, z_bins;
    uint32_t scope_below, scope_above;
    uint32_t phi_visits; /* the bins of a neighbourhood, each taken once */
    float per_visit;     /* 1 / phi_visits */
    bool z_bins_cut;     /* whether a doublet can span too many z bins */

    float radius_limit; /* points take part within it */
    uint32_t bands, z_cells;
    float band_reach; /* a little more than half a band */
    float band_width, bands_per_mm, z_origin, z_cells_per_mm;
} grid_t;

typedef struct {
    float delta_r_min, delta_r_max, delta_z_max, cot_theta_max;
    float collision_min, collision_max, impact_max;
    float helix_curvature; /* 1 / diameter, for the least pT */
    float helix_margin;    /* see passes_helix_test */
    float helix_diameter;
    float scattering2; /* the squared kink allowed at the least pT */
    float stiff_share; /* the share of it that is left at the highest */
} cuts_t;

typedef struct {
    float impact_factor, curvature_window, delta_r_min, confirmation;
    float outer_bottom_radius, outer_bottom_bonus, outer_bottom_min_weight;
    float inner_top_radius, inner_top_bonus;
    float extra_min_weight, extra_min_radius; /* for all but a middle's best */
    uint32_t max_confirmations, max_seeds;
} filter_t;

typedef struct __attribute__((aligned(16))) {
    float x, y, z, r;
} point_t;

typedef struct __attribute__((aligned(16))) {
    uint32_t row;
    uint32_t sector; /* event * phi_bins + phi bin */
    float var_r, var_z;
} origin_t;

typedef struct {
    uint32_t cell, rank;
} ticket_t;

/* A weighed triplet of some middle; `bottom` and `top` are places. */
typedef struct {
    float weight;
    uint32_t bottom, top;
} triplet_t;

/* The search's work. A middle is crowded if its tops or seeds do not fit a
 * warp's share of shared memory. */
typedef struct {
    uint32_t groups;
    uint32_t crowded, most_tops;
} work_t;

/* Words of scratch for each top of a crowded middle; see tops_t. */
#define TOP_WORDS 9u

#define PORTS(X)                                                               \
    X(INPUT, input, "spacepoints", sg_points, "points in any order")           \
    X(CONDITIONS, field, SG_BFIELD_PORT(SG_INPUT | SG_OPTIONAL))               \
    X(CONDITIONS, beam, SG_BEAM_PORT(SG_INPUT | SG_OPTIONAL))                  \
    X(OUTPUT, seeds, "seeds", sg_seeds,                                        \
      "seeds by ascending middle point, then by falling weight")

typedef struct {
    SG_VIEWS(PORTS)
    grid_t grid;
    cuts_t cuts;
    filter_t filter;

    /* These three lie end to end, and start as zeros. */
    uint32_t *cell_counts;
    uint32_t *has_variances; /* by event */
    work_t *work;

    uint32_t n_cells;
    uint32_t *cell_starts; /* n_cells + 1 places */
    ticket_t *tickets;     /* by row */
    float *points;         /* by place; see load_point */
    uint32_t points_pitch;
    origin_t *origins; /* by place */

    uint32_t *crowded; /* the places of the crowded middles */
    uint32_t workers;  /* groups that work through them */
    sg_extent_t spilled_tops;
    uint32_t *spill;
    triplet_t *spilled_ranks;

    uint32_t *seed_counts, *seed_starts; /* by the middle's row */
    triplet_t *chosen;                   /* `chosen_pitch` for each row */
    uint32_t chosen_pitch;
    sg_extent_t chosen_extent;
} seeding_args_t;

SG_KERNEL(count_points, seeding_args_t);
SG_KERNEL(place_points, seeding_args_t);
SG_KERNEL(find_seeds, seeding_args_t);
SG_KERNEL(find_crowded_seeds, seeding_args_t);
SG_KERNEL(gather_seeds, seeding_args_t);

/* The triplets that a worker of find_crowded_seeds needs for its rankings. */
SG_EXTERN uint32_t worker_ranks(uint32_t max_seeds);

#endif
