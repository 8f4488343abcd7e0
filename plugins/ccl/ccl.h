/* What the host side of `ccl` and its kernels share.
 *
 * An event's cells, put in order of their modules, are cut between modules into
 * pieces. One group takes a piece from cells to measurements:
 *
 *   ccl_survey   counts each module's cells and finds its sensor
 *   ccl_cut      turns the counts into places, and cuts the pieces
 *   ccl_regroup  lists the cells by module, in events that need it
 *   ccl_cluster  sorts, labels and measures a piece, into a staging area
 *   ccl_cluster_large  the same for modules that shared memory cannot hold
 *   ccl_emit     moves the measurements to their rows, which are now known */
#ifndef CCL_CCL_H
#define CCL_CCL_H

#include <sagitta/physics/cells.h>
#include <sagitta/physics/measurements.h>
#include <sagitta/physics/modules.h>

#include "tiles.h"

#ifndef CCL_TILE
#define CCL_TILE 1536u /* cells per group, on average */
#endif
#ifndef CCL_ROOM
#define CCL_ROOM 2016u /* a larger module is handled in device memory */
#endif
#define CCL_SURVEY_TILE 4096u
#define CCL_LOOKUP_TILE 256u /* modules per group of the survey */
#define CCL_WORK_ARRAYS 7u
#define CCL_KEY_MARGIN 12u

/* Keys ascend by channel1, then by channel0. */
#define CCL_KEY_ROW SG_MAX_CHANNELS

SG_INLINE uint32_t make_key(uint32_t channel0, uint32_t channel1)
{
    return channel1 * CCL_KEY_ROW + channel0;
}

SG_INLINE uint32_t key_channel(uint32_t key, uint32_t axis)
{
    return axis == 0 ? key % CCL_KEY_ROW : key / CCL_KEY_ROW;
}

enum {
    CCL_FAULT_MODULE_INDEX,
    CCL_FAULT_MODULE_ORDER,
    CCL_FAULT_UNKNOWN_MODULE,
    CCL_FAULT_CHANNEL,
    CCL_FAULT_CHARGE
};

enum {
    CCL_DIAMETER_CHANNEL0,
    CCL_DIAMETER_CHANNEL1,
    CCL_DIAMETER_MAXIMUM,
    CCL_DIAMETER_DIAGONAL
};

/* A place is a cell's number within its event, once cells ascend by module. */
typedef struct __attribute__((aligned(16))) {
    uint32_t first; /* place */
    uint32_t n_cells;
    uint32_t bins0;
    float per_channel; /* 1 / (bins0 * bins1) */
} ccl_module_t;

/* All that the common cluster needs of its sensor, in two loads. */
typedef struct __attribute__((aligned(16))) {
    float low[2], pitch[2], shift[2];
    uint32_t last_key; /* the highest channels, packed as in a cell's key */
    uint32_t sensor;
} ccl_readout_t;

/* The modules that start within CCL_TILE places. They form one piece, or two if
 * the last of them would overfill the first. */
typedef struct __attribute__((aligned(16))) {
    uint32_t cuts[3]; /* places: piece k reaches from cut k to cut k + 1 */
    uint32_t event;
    /* Of the event, copied so that a group starts after one load. */
    uint32_t first_row, first_module, scattered, full_width;
    uint32_t first_staged[2], n_staged[2];
} ccl_tile_t;

typedef struct {
    uint32_t scattered;  /* 1 unless the cells ascend by module */
    uint32_t full_width; /* 1 if a module has all possible channels in a row */
    uint32_t n_measurements;
} ccl_event_t;

typedef struct {
    uint32_t n_tiles;
    uint32_t n_regroup_tiles; /* 0 if no event is scattered */
    uint32_t n_large_tiles;
    uint32_t n_staged;
} ccl_totals_t;

/* A staged cluster is one of each of these, and the place where it ends. */
typedef struct __attribute__((aligned(16))) {
    float local[2], variance[2];
} ccl_position_t;

typedef struct __attribute__((aligned(16))) {
    float charge, diameter;
    uint32_t n_cells; /* 0 if a threshold drops it */
    uint32_t module;  /* counted from the start of the batch */
} ccl_summary_t;

typedef struct {
    sg_cells_const_t cells;
    const sg_modules_t *detector;
    float min_cell_charge, min_cluster_charge; /* 0 for no threshold */
    uint32_t diameter_strategy;

    sg_measurements_t measurements;
    sg_clusters_t clusters;
    sg_cluster_sizes_t sizes;
    sg_cell_labels_t labels;
    uint32_t *members; /* `clusters.cell`, scratch, or NULL if nobody asks */

    /* These three start as zeros. */
    ccl_totals_t *totals;
    ccl_event_t *events;
    uint32_t *cursors; /* by module: first its count, then its next place */

    ccl_module_t *modules;
    ccl_readout_t *readouts;
    uint8_t *kinds; /* by module: 2 * dimensions + subspace */
    uint32_t n_lookup_tiles;
    ccl_tile_t *tiles;
    uint32_t *n_kept;      /* by tile: its measurements */
    uint32_t *large_tiles; /* those that end in a module beyond CCL_ROOM */
    uint32_t *regrouped;   /* by place, in scattered events: the cell */
    uint32_t *work; /* CCL_WORK_ARRAYS words per cell, and a margin per tile */

    sg_extent_t staged;
    ccl_position_t *positions;
    ccl_summary_t *summaries;
    uint32_t *ends;
} ccl_args_t;

SG_KERNEL(ccl_survey, ccl_args_t);
SG_KERNEL(ccl_cut, ccl_args_t);
SG_KERNEL(ccl_regroup, ccl_args_t);
SG_KERNEL(ccl_cluster, ccl_args_t);
SG_KERNEL(ccl_cluster_large, ccl_args_t);
SG_KERNEL(ccl_emit, ccl_args_t);

#endif
