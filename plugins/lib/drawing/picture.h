/* Pictures of a detector in x-y and r-z, with tracks and findings. */
#ifndef SAGITTA_DRAWING_PICTURE_H
#define SAGITTA_DRAWING_PICTURE_H

#include "page.h"
#include "scan/curve.h"

/* A point of a track. A new track begins where `first` is set. */
typedef struct {
    point_t point;
    uint64_t track_id;
    uint32_t surface; /* that is crossed here, or SG_NONE */
    bool first;
} waypoint_t;

/* Something to point out. */
typedef struct {
    uint32_t surface; /* or SG_NONE */
    bool has_position;
    vec_t position;
} mark_t;

/* All but the detector may be zero. */
typedef struct {
    const sg_detector_t *detector;
    sg_buffer_t waypoints, marks;
    double r_max;       /* what to show; 0 for all */
    sg_reals_t z_range; /* likewise, if it is empty */
} picture_t;

/* Writes eventNNNNNNNNN-NAME-xy.svg and -rz.svg. */
sg_status_t picture_write(const picture_t *picture, const sg_batch_t *batch,
                          const char *name, sg_error_t *error);
void picture_free(picture_t *picture);

#endif
