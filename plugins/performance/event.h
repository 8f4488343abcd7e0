/* One event as `performance` sees it. */
#ifndef PERFORMANCE_EVENT_H
#define PERFORMANCE_EVENT_H

#include "figures.h"
#include "shapes/vector.h"

#include <sagitta/physics/fitted_tracks.h>
#include <sagitta/physics/measurements.h>
#include <sagitta/physics/modules.h>
#include <sagitta/physics/seeds.h>
#include <sagitta/physics/truth.h>

#define PERFORMANCE_POINTS(X)                                                  \
    X(ROWS, rows, "", "one row per spacepoint")                                \
    X(INDEX, measurement, "?measurements", "its measurement")
SG_COLLECTION(performance_points, PERFORMANCE_POINTS)

#define PERFORMANCE_PARAMS(X)                                                  \
    X(ROWS, rows, "", "one row per seed")                                      \
    X(F32, theta, "rad", "polar angle")                                        \
    X(F32, qop, "1/GeV", "charge over momentum")
SG_COLLECTION(performance_params, PERFORMANCE_PARAMS)

#define ROWS_OF(view) ((view).rows.offsets ? SG_SIZE((view).rows) : 0)

typedef struct {
    uint32_t matched;         /* seeds or tracks that match it */
    uint32_t led;             /* those in which it has the majority */
    uint32_t best, best_hits; /* the match with most of its hits */
} found_t;

/* A particle that has hits. */
typedef struct {
    uint64_t id;
    uint32_t row; /* in `particles`, or SG_NONE */
    uint32_t n_hits, n_layers;
    uint32_t votes; /* 0 between two seeds or tracks */
    found_t found[N_FINDINGS];
} origin_t;

/* A row of the truth. */
typedef struct {
    uint32_t origin; /* SG_NONE for noise, and in volumes that do not count */
    bool scored;
} label_t;

typedef struct {
    const settings_t *settings;
    uint64_t number;
    sg_particles_const_t particles;
    sg_truth_const_t truth;
    sg_hit_ids_const_t ids;
    sg_measurements_const_t measurements;
    performance_points_const_t points;
    sg_seeds_const_t seeds;
    performance_params_const_t params;
    sg_fitted_tracks_const_t tracks;
    sg_track_states_const_t states;
    const sg_modules_t *modules; /* or NULL */
    double bz;                   /* at the origin, in GeV / (e mm) */

    origin_t *origins; /* by id */
    uint32_t n_origins;
    label_t *labels;
    bool *is_fake; /* by track */
} event_t;

typedef struct {
    uint32_t begin, end;
} range_t;

/* Makes the event's own arrays, which close_event frees after a failure too. */
sg_status_t open_event(event_t *event, sg_error_t *error);
void close_event(event_t *event);

/* The rows of the truth that are about a measurement. */
range_t truth_of(const event_t *event, uint32_t measurement);

typedef struct {
    uint32_t n_judged; /* measurements of known origin, in volumes that count */
    uint32_t leader;   /* the origin of most of those, or SG_NONE */
    uint32_t n_leading;
} verdict_t;

verdict_t judge(event_t *event, const uint32_t *measurements, uint32_t count);

/* Adds an event that has truth to the figures. */
sg_status_t count_event(figures_t *figures, event_t *event, sg_error_t *error);
sg_status_t add_residuals(figures_t *figures, const event_t *event,
                          const origin_t *origin, sg_error_t *error);

void draw_event(page_t *page, const event_t *event);

/* A sensor whose position is known, or NULL. */
SG_HOST_INLINE const sg_sensor_t *placed_sensor(const event_t *event,
                                                uint64_t id)
{
    const uint32_t found =
        event->modules ? sg_find_sensor(event->modules, id) : SG_NONE;
    return found != SG_NONE && sg_sensors(event->modules)[found].placed
               ? sg_sensors(event->modules) + found
               : NULL;
}

SG_HOST_INLINE vec_t vec_of_floats(float x, float y, float z)
{
    return (vec_t){(double)x, (double)y, (double)z};
}

#define VEC_OF(array) vec_of_floats((array)[0], (array)[1], (array)[2])

SG_HOST_INLINE double pt_of(float theta, float qop)
{
    return sg_abs(sg_sin((double)theta)) / greater(sg_abs((double)qop), 1e-9);
}

#endif
