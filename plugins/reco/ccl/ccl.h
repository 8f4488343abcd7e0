/* What the host side of `ccl` and its kernels share.
 *
 * An event's cells, put in order of their modules, are cut between modules into
 * pieces. One group takes a piece from cells to measurements:
 *
 *   ccl_survey         counts each module's cells and finds its sensor
 *   ccl_cut            turns the counts into places, and cuts the pieces
 *   ccl_regroup        lists the cells by module, in events that need it
 *   ccl_cluster_large  sorts, labels and measures a module that is too large
 *                      for shared memory
 *   ccl_cluster        does the same for all other pieces
 *   ccl_settle         moves staged measurements to their rows; see rows.h
 *   ccl_label          turns the lists of cells into a label per cell */
#ifndef CCL_CCL_H
#define CCL_CCL_H

#include <sagitta/physics/cells.h>
#include <sagitta/physics/measurements.h>
#include <sagitta/physics/modules.h>

#include "reco/tiles.h"

#define CCL_TILE 1536u /* cells per group, on average */
#define CCL_ROOM 2016u /* a larger module is handled in device memory */
#define CCL_SURVEY_TILE 4096u
#define CCL_MODULE_TILE 256u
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

/* What sorting needs of a module. */
typedef struct __attribute__((aligned(16))) {
    uint32_t n_cells, bins0;
    float per_channel; /* 1 / (bins0 * bins1) */
} ccl_spread_t;

/* All that the common cluster needs of its module. */
typedef struct __attribute__((aligned(16))) {
    float low[2], pitch[2], shift[2];
    uint32_t last_key; /* the highest channels */
    uint32_t sensor;
    uint64_t geometry_id;
    uint32_t dimensions, subspace;
} ccl_readout_t;

/* The event of a piece, copied so that a group starts after one load. */
typedef struct {
    uint32_t event;
    uint32_t first_row, first_module, first_piece; /* in the batch */
    uint32_t scattered, full_width;                /* see ccl_event_t */
} ccl_owner_t;

/* A place is a cell's number within its event, once cells ascend by module.
 * The modules that start within a tile of places form one piece. A second, most
 * often empty, takes the last of them if that would overfill the first. */
typedef struct __attribute__((aligned(16))) {
    uint32_t begin, end; /* places */
    ccl_owner_t owner;
} ccl_piece_t;

typedef struct {
    uint32_t scattered;  /* 1 unless the cells ascend by module */
    uint32_t full_width; /* 1 if a module has all possible channels in a row */
    uint32_t start;      /* on a CPU, as a report: the measurements before it */
    uint64_t progress;   /* cells counted << 32 | their measurements */
} ccl_event_t;

typedef struct {
    uint32_t n_pieces, n_large, n_deferred;
    uint32_t n_regroup_tiles; /* 0 if no event is scattered */
    uint32_t n_staged;
} ccl_totals_t;

/* A piece whose measurements wait in the staging area. */
typedef struct {
    uint32_t piece, first_staged;
} ccl_deferred_t;

/* The outputs with a row per measurement, or their staging area. */
typedef struct {
    sg_measurements_t measurements;
    sg_cluster_sizes_t sizes;   /* NULL columns if nobody asks */
    sg_cluster_shapes_t shapes; /* likewise */
} ccl_table_t;

enum { CCL_OUTPUT, CCL_STAGING };

typedef struct {
    sg_cells_const_t cells;
    const sg_modules_t *detector;
    float min_cell_charge, min_cluster_charge; /* 0 for no threshold */
    bool has_mask, has_avx2;
    uint32_t diameter_strategy;
    float centroid_error; /* in pitches; 0 for variances from the spread */

    ccl_table_t tables[2];
    uint32_t room;          /* rows that all their columns have */
    sg_clusters_t clusters; /* in scratch if only the labels are asked for */
    sg_cell_labels_t labels;

    /* These start as zeros. */
    ccl_totals_t *totals;
    ccl_event_t *events;
    uint32_t *event_reports, *piece_reports; /* see rows.h */
    uint32_t *counts, *cursors;              /* of cells, by module */

    uint32_t *firsts; /* by module: its first place */
    ccl_spread_t *spreads;
    ccl_readout_t *readouts;
    ccl_piece_t *pieces;
    uint32_t *large; /* the pieces beyond CCL_ROOM */
    ccl_deferred_t *deferred;
    uint32_t *regrouped; /* by place, in scattered events: the cell */
    uint32_t *work; /* CCL_WORK_ARRAYS words per cell, and a margin per piece */

    uint32_t n_module_tiles;
    /* The groups that share out `large` and `deferred`. Those are mostly empty,
     * and a group for every possible entry would take long to find that out. */
    uint32_t n_large_groups, n_settle_groups;
} ccl_args_t;

SG_KERNEL(ccl_survey, ccl_args_t);
SG_KERNEL(ccl_cut, ccl_args_t);
SG_KERNEL(ccl_regroup, ccl_args_t);
SG_KERNEL(ccl_cluster_large, ccl_args_t);
SG_KERNEL(ccl_cluster, ccl_args_t);
SG_KERNEL(ccl_settle, ccl_args_t);
SG_KERNEL(ccl_label, ccl_args_t);

#endif
