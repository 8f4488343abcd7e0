/* A candidate on its way to becoming rows. */
#ifndef ALIGNMENT_TRACE_H
#define ALIGNMENT_TRACE_H

#include "alignment.h"

#include <sagitta/kalman/trace.h>

#define MAX_STOPS ((MAX_ROWS - 2) / 2)

typedef struct {
    sensor_t *sensor;
    uint32_t measurement; /* SG_NONE on a plane under test, until attached */
    /* The reference, and how the fit changes it before any scattering. */
    sg_frame_t frame;
    sg_local_t local;
    vec_t position, direction;
    double offset[N_TRACK], by_start[N_TRACK][N_TRACK];
} stop_t;

/* Rows 2 i and 2 i + 1 are those of stop i, and those of the vertex and the
 * beam come last. Until a row is known to be measured, its kind is
 * ROW_UNDER_TEST and its variance 0.
 */
typedef struct {
    stop_t stops[MAX_STOPS];
    uint32_t n_stops, n_rows;
    row_t rows[MAX_ROWS];
    double noise[MAX_ROWS * (MAX_ROWS + 1) / 2];
    float qop;
    fit_t fit;
    bool is_good;
} trace_t;

typedef struct {
    const job_t *job;
    const event_t *event;
    sg_world_t ahead, back;
    uint32_t first;
    trace_t *traces;
} work_t;

SG_HOST_INLINE vec_t widened(sg_vec_t v)
{
    return vec((double)v.x, (double)v.y, (double)v.z);
}

SG_HOST_INLINE sg_vec_t narrowed(vec_t v)
{
    return sg_vec((float)v.x, (float)v.y, (float)v.z);
}

SG_HOST_INLINE const sg_surface_t *surface_of(const work_t *w,
                                              const sensor_t *sensor)
{
    return &w->ahead.transport.geometry.surfaces[sensor->surface];
}

/* follow.c. `row` is a measurement's, or SG_NONE. */
sg_hit_t hit_of(const work_t *w, const stop_t *stop, uint32_t row, sg_vec_t d);
void take_hit(const stop_t *stop, const sg_surface_t *surface, sg_hit_t hit,
              row_t rows[2]);
void set_by_body(const job_t *job, row_t *row, vec_t across, vec_t at);
void follow(const work_t *w, sg_track_t start, trace_t *t);
void add_beam(const work_t *w, sg_track_t start, trace_t *t);

#endif
