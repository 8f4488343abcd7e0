/* What the host side of `plane_fit` and its kernels share. */
#ifndef PLANE_FIT_H
#define PLANE_FIT_H

#include "stack/model.h"

#include <sagitta/physics/candidates.h>
#include <sagitta/physics/measurements.h>
#include <sagitta/physics/plane_tracks.h>
#include <sagitta/physics/truth.h>

#define PORTS(X)                                                               \
    X(INPUT, input, "measurements", sg_hit_input,                              \
      "pixel and strip measurements")                                          \
    X(OPTIONAL_INPUT, depths, "depths", sg_depths,                             \
      "of hits that are off their planes")                                     \
    X(OPTIONAL_INPUT, ids, "hit_ids", sg_hit_ids,                              \
      "the hit of each measurement")                                           \
    X(INPUT, candidates, "candidates", sg_track_candidates, "what to fit")     \
    X(CONDITIONS, planes, SG_PLANES_PORT(SG_INPUT))                            \
    X(CONDITIONS, field, SG_BFIELD_PORT(SG_INPUT | SG_OPTIONAL))               \
    X(CONDITIONS, beam, SG_BEAM_PORT(SG_INPUT | SG_OPTIONAL))                  \
    X(OUTPUT, tracks, "tracks", sg_plane_tracks, "each at its first hit")      \
    X(OUTPUT, hits, "track_hits", sg_plane_hits,                               \
      "their hits, in the order of flight")                                    \
    X(OPTIONAL_OUTPUT, residuals, "residuals", sg_plane_residuals,             \
      "unbiased, on every plane")

enum { FAULT_MEMBER = SG_HIT_FAULTS, FAULT_IDS };

/* A track on one plane. */
typedef struct {
    float weight[15], pull[5]; /* what the planes below tell */
    float local[2], variance[2], residual[2];
    plane_hit_t own;
    float kick;       /* 0 if the track passes by */
    uint32_t hit;     /* the track's own, as a row of the batch, or SG_NONE */
    uint32_t nearest; /* that, or else the nearest of the plane */
    uint32_t is_met;
} node_t;

/* The rows of an event's measurements on a plane lie in this range. */
typedef struct {
    uint32_t not_begin, end; /* the first as its complement */
} span_t;

typedef struct {
    SG_VIEWS(PORTS)
    model_t model;
    float *softness;  /* by track */
    node_t *nodes;    /* by track and plane */
    span_t *spans;    /* by event and plane */
    uint32_t *before; /* by track: the rows of residuals */
} plane_fit_t;

SG_KERNEL(fit_straight, plane_fit_t);
SG_KERNEL(fit_bent, plane_fit_t);
SG_KERNEL(span_plane, plane_fit_t);
SG_KERNEL(cross_straight, plane_fit_t);
SG_KERNEL(cross_bent, plane_fit_t);
SG_KERNEL(write_residuals, plane_fit_t);

#endif
