/* The host side of a transport plugin: settings, memory and launches. */
#ifndef SAGITTA_TRANSPORT_STEP_H
#define SAGITTA_TRANSPORT_STEP_H

#include "args.h"
#include <sagitta/physics/beam.h>

/* Each plugin has these ports, in this order. The last may be left out. */
enum {
    PORT_GEOMETRY,
    PORT_TRACKS,
    PORT_RECORDS,
    PORT_TOTALS,
    PORT_BEAM,
    PORT_FIELD
};

#define LEAST_MASS 1e-6 /* GeV */

enum { STEPPER_RK, STEPPER_LINE };
enum { PRECISION_SINGLE, PRECISION_DOUBLE };
enum { SCHEDULE_UNSYNC, SCHEDULE_SYNC };
enum { DIRECTION_FORWARD, DIRECTION_BACKWARD };
enum { PARTICLE_OF_BEAM };
enum { COMPAT_NONE, COMPAT_DETRAY };

typedef struct {
    uint32_t stepper, record, precision, schedule, direction, particle, compat;
    double mass, path_limit, min_momentum, max_step;
    double step_tolerance;
    int64_t max_steps;
    bool covariance, material, sort;
} settings_t;

/* clang-format off */
#define TRANSPORT_PARAMS                                                       \
    SG_CHOICE(settings_t, precision, "single", "single|double",                \
              "of the arithmetic and of the real columns"),                    \
    SG_CHOICE(settings_t, schedule, "sync", "unsync|sync",                     \
              "whether a warp's tracks wait for each other before their "      \
              "actors run; the results are the same"),                         \
    SG_CHOICE(settings_t, direction, "forward", "forward|backward",            \
              "along the momentum or against it"),                             \
    SG_CHOICE(settings_t, particle, "beam",                                    \
              "beam|muon|electron|pion|kaon|proton",                           \
              "the hypothesis; `beam` is that step's, or without one a muon. " \
              "The charge is each track's own"),                               \
    SG_REAL(settings_t, mass, SG_UNSET, "GeV", LEAST_MASS, 1e6,                \
            "replaces the particle's mass"),                                   \
    SG_REAL(settings_t, path_limit, "5000", "mm", 0.1, 1e7,                    \
            "a track ends after this path"),                                   \
    SG_REAL(settings_t, min_momentum, "0", "GeV", 0, SG_ANY,                   \
            "a track ends once its momentum is below this"),                   \
    SG_REAL(settings_t, max_step, SG_UNSET, "mm", 0.1, 1e7,                    \
            "no step is longer than this"),                                    \
    SG_INT(settings_t, max_steps, "100000", 1, 100000000,                      \
           "a track ends after this many steps"),                              \
    SG_BOOL(settings_t, sort, "true",                                          \
            "take tracks of like direction together, for speed; the results "  \
            "and their order are the same")

#define STEPPER_PARAMS                                                         \
    SG_CHOICE(settings_t, stepper, "rk", "rk|line",                            \
              "adaptive Runge-Kutta-Nystrom, or straight lines"),              \
    SG_CHOICE(settings_t, record, "surfaces", "surfaces|steps|final",          \
              "a row for each surface, for each step, or for each track"),     \
    SG_REAL(settings_t, step_tolerance, "0.0001", "mm", 1e-12, 1e-3,           \
            "the error estimate that a Runge-Kutta step aims for")

#define TRACKS_PORT                                                            \
    SG_PORT(SG_INPUT, "tracks", sg_tracks_schema, "the starts")
#define BEAM_PORT SG_BEAM_PORT(SG_INPUT | SG_OPTIONAL)
#define SUMMARY_PORT(schema)                                                   \
    SG_PORT(SG_OUTPUT | SG_OPTIONAL, "summary", schema,                        \
            "how and where each track ended")
/* clang-format on */

typedef void launch_fn(sg_batch_t *batch, const transport_args_t *args,
                       uint32_t bound, const uint32_t *count);

/* A plugin's kernels, and the room that they need. */
typedef struct {
    launch_fn *single[SG_MOTIONS], *any_double;
    launch_fn *gather[2];       /* by precision */
    uint32_t record_reals;      /* without a covariance */
    uint32_t records_per_track; /* a first guess; at least CHUNK_RECORDS */
} plan_t;

/* For a view made with EITHER. */
#define BIND(view, name, table, settings)                                      \
    ((settings)->precision == PRECISION_DOUBLE                                 \
         ? (void)((view).columns = name##_f64_view(table))                     \
         : (void)((view).columnsf = name##_f32_view(table)))

/* The form of a port. `doubles` has the two outputs in double precision. */
const sg_port_t *transport_port(const settings_t *settings,
                                const sg_port_t *ports,
                                const sg_port_t *doubles, uint32_t index);
/* Given the views of the outputs in `args`, does the rest of `run`. */
void transport_run(const settings_t *settings, const plan_t *plan,
                   transport_args_t *args, sg_batch_t *batch);

#endif
