/* What the validations of navigation and material share: running the scan on
 * all tracks, and the margin that rounding is allowed. */
#ifndef SAGITTA_VALIDATE_TRIAL_H
#define SAGITTA_VALIDATE_TRIAL_H

#include "findings.h"
#include "records.h"

#include "scan/scan.h"

/* A transport is right if it is exact for a track that is displaced by no more
 * than the allowance. That has three parts: the distance at which a track is on
 * a surface; ROUNDINGS roundings of the position and the path; and, for each
 * step so far, its error and one rounding of the direction times the path. */
#define ROUNDINGS 16

#define TOLERANCE_PARAM(settings_t)                                            \
    SG_REAL(settings_t, tolerance, "0.001", "mm", 1e-9, 0.1,                   \
            "the distance within which a track is on a surface")

typedef struct {
    double fixed;
    double rounding;
    double steps_per_mm, step_error;
} allowance_t;

SG_HOST_INLINE double allowed_shift(allowance_t allowance, const point_t *point)
{
    const double path = sg_abs(point->path);
    return allowance.fixed +
           ROUNDINGS * allowance.rounding * (vec_norm(point->position) + path) +
           allowance.steps_per_mm * path *
               (allowance.step_error + allowance.rounding * path);
}

/* How far that shift can move a hit on its surface. */
SG_HOST_INLINE double hit_slack(allowance_t allowance, const hit_t *hit)
{
    return allowed_shift(allowance, &hit->point) /
           greater(hit->incidence, 1e-12);
}

/* Whether every track within the allowance has the hit. It may be lost over an
 * edge, behind the start, or by passing a curved surface or its own turning
 * point on the other side. */
bool hit_is_certain(const sg_detector_t *detector, const curve_t *curve,
                    allowance_t allowance, const hit_t *hit);

/* What is gathered for some consecutive tracks, by one thread. */
typedef struct {
    findings_t findings;
    page_t page;
    uint64_t compared;
    double worst;
    sg_buffer_t hits; /* room for the scan of one track */
} tally_t;

typedef void trial_fn(const void *data, uint32_t track, tally_t *tally);

/* Calls `try_track` on the job's threads, and adds to `total` in track order.
 */
sg_status_t try_tracks(const sg_host_t *host, uint32_t count,
                       trial_fn *try_track, const void *data, tally_t *total,
                       sg_error_t *error);
void tally_free(tally_t *tally);

#endif
