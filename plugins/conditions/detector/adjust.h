/* Keeps a detector's blocks at the alignment and mask of the event in hand. */
#ifndef SAGITTA_DETECTOR_ADJUST_H
#define SAGITTA_DETECTOR_ADJUST_H

#include "by_run.h"

typedef struct {
    by_run_t alignment, mask;
    /* Of the blocks as they are, and as they are wanted. */
    sg_buffer_t constants[2], channels[2];
    bool is_spoilt; /* by a failure halfway */
} adjuster_t;

sg_status_t check_misalignment(const settings_t *settings, sg_error_t *error);

/* Reads the files, or draws a misalignment. */
sg_status_t adjuster_open(adjuster_t *self, const blocks_t *blocks,
                          const sg_setup_t *setup, sg_error_t *error);

/* What steps have learnt; either may be NULL. */
typedef struct {
    const sg_conditions_t *corrections, *hot_channels;
} learnt_t;

/* Narrows `conditions` to the runs for which the blocks then hold. */
sg_status_t adjust(adjuster_t *self, blocks_t *blocks, uint64_t run,
                   learnt_t learnt, sg_conditions_t *conditions,
                   sg_error_t *error);

/* Writes the constants that were drawn, if any were. */
sg_status_t write_misalignment(const adjuster_t *self, const sg_setup_t *setup,
                               sg_error_t *error);
void adjuster_free(adjuster_t *self);

#endif
