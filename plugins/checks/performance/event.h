/* One event as `performance` sees it. */
#ifndef PERFORMANCE_EVENT_H
#define PERFORMANCE_EVENT_H

#include "figures.h"
#include "shapes/vector.h"

#include <sagitta/physics/beam.h>
#include <sagitta/physics/fitted_tracks.h>
#include <sagitta/physics/measurements.h>
#include <sagitta/physics/modules.h>
#include <sagitta/physics/seeds.h>
#include <sagitta/physics/truth.h>
#include <sagitta/physics/vertices.h>

#define PERFORMANCE_POINTS(X)                                                  \
    X(ROWS, rows, "", "one row per spacepoint")                                \
    X(INDEX, measurement, "?measurements", "its measurement")
SG_COLLECTION(performance_points, PERFORMANCE_POINTS)

#define PERFORMANCE_PARAMS(X)                                                  \
    X(ROWS, rows, "", "one row per seed")                                      \
    X(F32, theta, "rad", "polar angle")                                        \
    X(F32, qop, "1/GeV", "charge over momentum")
SG_COLLECTION(performance_params, PERFORMANCE_PARAMS)

/* The fit's track_measurements, which need no smoothing, have the first three.
 */
#define PERFORMANCE_STATES(X)                                                  \
    SG_TRACK_MEASUREMENTS(X)                                                   \
    X(F32, local0, "?mm", "position on the surface")                           \
    X(F32, local1, "?mm", "position on the surface")                           \
    X(F32, phi, "?rad", "azimuth of the direction")                            \
    X(F32, theta, "?rad", "polar angle of the direction")                      \
    X(F32, qop, "?1/GeV", "charge over momentum")                              \
    X(F32, var_local0, "?mm^2", "variance of local0")                          \
    X(F32, var_local1, "?mm^2", "variance of local1")                          \
    X(F32, var_phi, "?rad^2", "variance of phi")                               \
    X(F32, var_theta, "?rad^2", "variance of theta")                           \
    X(F32, var_qop, "?1/GeV^2", "variance of qop")
SG_COLLECTION(performance_states, PERFORMANCE_STATES)

#define PORTS(X)                                                               \
    X(INPUT, measurements, "measurements", sg_measurements,                    \
      "what seeds and tracks are made of")                                     \
    X(OPTIONAL_INPUT, ids, "hit_ids", sg_hit_ids,                              \
      "the hit of each measurement")                                           \
    X(OPTIONAL_INPUT, particles, "particles", sg_particles,                    \
      "the true particles")                                                    \
    X(OPTIONAL_INPUT, truth, "truth", sg_truth, "the particle of each hit")    \
    X(OPTIONAL_INPUT, points, "spacepoints", performance_points,               \
      "those of the seeds")                                                    \
    X(OPTIONAL_INPUT, seeds, "seeds", sg_seeds, "to be judged")                \
    X(OPTIONAL_INPUT, params, "params", performance_params,                    \
      "to bin the seeds' fake rate")                                           \
    X(OPTIONAL_INPUT, tracks, "tracks", sg_tracks_and_line, "to be judged")    \
    X(OPTIONAL_INPUT, states, "track_states", performance_states,              \
      "their measurements")                                                    \
    X(OPTIONAL_INPUT, vertices, "vertices", sg_vertices, "to be judged")       \
    X(OPTIONAL_INPUT, v0s, "v0s", sg_v0s, "for their masses")                  \
    X(CONDITIONS, modules, SG_MODULES_PORT(SG_OPTIONAL))                       \
    X(CONDITIONS, field, SG_BFIELD_PORT(SG_OPTIONAL))                          \
    X(CONDITIONS, beam, SG_BEAM_PORT(SG_OPTIONAL))                             \
    X(CONDITIONS, detector, SG_DETECTOR_PORT(SG_OPTIONAL))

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
    SG_VIEWS(PORTS)
    const sg_modules_t *modules;   /* or NULL */
    const sg_detector_t *detector; /* or NULL */
    double bz;                     /* at the origin, in GeV / (e mm) */
    sg_beam_t beam; /* on the line that the tracks state, if they do */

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

/* A place on each axis, or NaN where it is not known. */
typedef struct {
    double at[N_AXES];
} kinematics_t;

/* Adds an event that has truth to the figures. */
sg_status_t count_event(figures_t *figures, event_t *event, sg_error_t *error);
sg_status_t add_residuals(figures_t *figures, const event_t *event,
                          const origin_t *origin, sg_error_t *error);
/* `failed` has a bit for each axis on which the particle fails a cut. */
sg_status_t add_resolutions(figures_t *figures, const event_t *event,
                            const origin_t *origin, kinematics_t motion,
                            uint32_t failed, sg_error_t *error);
sg_status_t scan_material(material_t *material, const event_t *event,
                          sg_error_t *error);

bool is_findable(const event_t *event, const origin_t *origin);

sg_status_t count_vertices(vertex_figures_t *figures, const event_t *event,
                           sg_error_t *error);
sg_status_t count_v0s(vertex_figures_t *figures, const event_t *event,
                      sg_error_t *error);

void display_event(display_t *display, const event_t *event);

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
