/* The files of alignment and mask: rows about sensors, which may change from
 * run to run. */
#ifndef SAGITTA_DETECTOR_BY_RUN_H
#define SAGITTA_DETECTOR_BY_RUN_H

#include "detector/blocks.h"

typedef struct {
    uint64_t run;
    size_t first; /* the byte at which its items start */
} period_t;

/* A zeroed one has no items, in every run. */
typedef struct {
    const char *path;
    sg_buffer_t items;   /* by run, then by sensor */
    sg_buffer_t periods; /* by run */
} by_run_t;

/* The items are sg_channel_t of a mask, or else sg_constants_t. `blocks` has
 * the nominal modules and planes. `path` may be unset. */
sg_status_t read_by_run(const char *path, bool is_mask, const blocks_t *blocks,
                        by_run_t *file, sg_error_t *error);

/* Appends the items that hold in a run, and narrows `conditions` to the runs in
 * which they do. */
sg_status_t items_in_run(const by_run_t *file, uint64_t run, sg_buffer_t *items,
                         sg_conditions_t *conditions, sg_error_t *error);

/* Appends zero constants for each sensor, by ascending id. */
sg_status_t list_sensors(const sg_detector_t *detector, sg_buffer_t *constants,
                         sg_error_t *error);
/* For qsort and bsearch, of anything that opens with a geometry id. */
int by_geometry_id(const void *first, const void *second);

#endif
