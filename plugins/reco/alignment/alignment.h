/* What the parts of the `alignment` sink share.
 *
 *     bodies.c     what moves, and the sensors' constants that follow
 *     prealign.c   a telescope's first constants, without tracks
 *     trace.c      turns the candidates of a round into linear equations
 *     vertices.c   adds those of their collisions
 *     track.c      eliminates a track's own parameters from them
 *     reference.c  solves them for a telescope, against its end planes
 *     bending.c    adds what a beam's momentum tells of it, in a field
 *     survey.c     solves them for any other detector, against its survey
 *     runs.c       checks that the result suits all runs
 *     rounds.c     decides what each round does, and when to stop */
#ifndef ALIGNMENT_ALIGNMENT_H
#define ALIGNMENT_ALIGNMENT_H

#include "algebra.h"
#include "hit_maps/history.h"
#include "hit_maps/hit_maps.h"
#include "shapes/vector.h"

#include <sagitta/physics/alignment.h>
#include <sagitta/physics/beam.h>
#include <sagitta/physics/candidates.h>
#include <sagitta/physics/field.h>
#include <sagitta/physics/measurements.h>
#include <sagitta/text/buffer.h>

#define MAX_ROUNDS 100
#define MAX_MODES 20
#define LEAST_HITS 10      /* that tell where a plane is */
#define MAX_REFERENCED 300 /* bodies that reference.c takes */
#define N_TRACK 5          /* parameters */

enum { BY_SENSOR, BY_LAYER, BY_VOLUME };
enum { ANY_CHARGE, POSITIVE, NEGATIVE };

typedef struct {
    uint32_t level, charge;
    sg_texts_t fix;
    double survey_shift, survey_rotation;
    int64_t max_rounds;
    const char *title;
} settings_t;

typedef struct {
    sg_constants_t start; /* first, so that ids can be searched */
    sg_placement_t frame; /* at the start */
    uint32_t surface, body, layer;
    uint32_t n_measurements, n_hits; /* in this round; on its tracks */
} sensor_t;

enum { LINK_UNTRIED, LINK_FOUND, LINK_NONE, LINK_MIRRORED, LINK_SWAPPED };

/* A plane of a stack, or a layer of any other detector. */
typedef struct {
    char name[40];
    uint32_t volume, number;
    bool is_under_test;
    sg_placement_t frame; /* of a plane, at the start */
    double size[2], pitch[2];
    vec_t middle;
    uint64_t n_measurements, n_hits; /* in this round; on its tracks */
    /* What prealign.c found, by local axis. */
    bool measures[2];
    uint8_t link[2];
    double n_correlated;
    sg_buffer_t spots; /* borrowed from the hit maps */
} layer_t;

enum {
    IS_FREE,
    IS_FIXED,     /* by the user */
    IS_REFERENCE, /* held, as it defines the frame */
    IS_UNMEASURED /* held, as the tracks say too little of it */
};

/* What moves as one, about its pivot, and how far it has since the start. */
typedef struct {
    vec_t pivot;
    uint32_t layer, n_sensors, n_hits;
    uint8_t states[N_MOVES];
    double moved[N_MOVES], covariance[N_MOVES][N_MOVES];
} body_t;

/* The first three are fitted. The last is a vertex's, until it has one. */
enum { ROW_HIT, ROW_BEAM, ROW_VERTEX, ROW_UNDER_TEST, ROW_IDLE };

/* One measured coordinate, in mm. Its residual is by_track times the track's
 * parameters, plus noise, and grows by by_body times its body's move. */
typedef struct {
    double residual;
    float variance, by_track[N_TRACK], by_body[N_MOVES];
    float at[2];     /* where the report draws it */
    float incidence; /* tangent of the track's angle to the normal */
    uint32_t body, layer;
    uint8_t kind, axis;
} row_t;

/* Its `noise` is the lower triangle of the rows' covariance from scattering. */
typedef struct {
    size_t first_row, first_noise;
    uint32_t n_rows, n_layers; /* of the latter, those with hits in its fit */
    float slopes[2];           /* dx/dz and dy/dz, in a stack */
    float qop;                 /* of the reference that its rows count from */
} track_t;

/* Factors on the hits' variances and on the scattering, and what the beam's
 * variance has beyond the stated one. */
enum { OF_HITS, OF_SCATTERING, OF_BEAM, N_SCALES };

typedef struct {
    uint64_t n_events, n_found, n_used, n_members, n_holes;
    double hit_scale; /* the factor on the hits' errors that they call for */
    double change;    /* of the constants, in their errors, as an rms */
    bool is_correlation;
} round_t;

/* A deformation that tracks hardly see. */
typedef struct {
    const char *name;
    double error; /* mm, of the sensors' rms move; 0 if a reference holds it */
} weak_mode_t;

typedef struct {
    const sg_setup_t *setup;
    const settings_t *settings;

    sensor_t *sensors; /* by ascending id */
    sg_constants_t *constants;
    layer_t *layers; /* of a stack, by ascending z */
    body_t *bodies;  /* the last is the beam line */
    uint32_t n_sensors, n_layers, n_bodies;
    bool is_stack, is_telescope, has_references, has_field;
    bool wants_complete; /* tracks: those on all planes */
    sg_beam_t beam;
    bool is_beam_judged, is_beam_held[N_MOVES];
    uint64_t run; /* of the latest event */

    sg_buffer_t tracks, rows, noise; /* of this round */
    sg_buffer_t tallies;             /* of runs.c */
    history_t *histories; /* of a telescope's planes, in this round */
    void *traces;         /* scratch of trace.c */
    uint64_t n_kept;      /* members of its candidates */
    uint64_t stride;      /* events to one that is used */
    hit_maps_t maps;      /* of a stack, in the first round */
    double scales[N_SCALES], typical_chi2;
    double worth;           /* of a track, as one of independent tracks */
    double survey[2];       /* mm and rad */
    double n_dof, n_fitted; /* of all tracks; what the constants take of it */
    /* The share by which q/p may be off, if too much, and for which plane. */
    double bias;
    uint32_t bent_layer;

    round_t rounds[MAX_ROUNDS];
    uint32_t n_rounds; /* that have been concluded */
    weak_mode_t modes[MAX_MODES];
    uint32_t n_modes;
    char failure[640]; /* empty if there are constants to write */
} job_t;

#define GIVE_UP(job, ...)                                                      \
    ((void)snprintf((job)->failure, sizeof(job)->failure, __VA_ARGS__))

/* One event. `depths` may be NULL. */
typedef struct {
    sg_measurements_const_t hits;
    sg_track_candidates_const_t candidates;
    const float *depths;
    const sg_conditions_t *geometry, *field;
    sg_event_id_t id;
} event_t;

/* bodies.c. `planes` may be NULL. */
extern const char *const move_names[N_MOVES];
sg_status_t check_fix(sg_texts_t items, sg_error_t *error);
sg_status_t make_bodies(job_t *job, const sg_detector_t *nominal,
                        const sg_detector_t *aligned, const sg_planes_t *planes,
                        sg_error_t *error);
sg_status_t apply_fix(job_t *job, sg_error_t *error);
sensor_t *sensor_with_id(const job_t *job, uint64_t id);
void update_constants(job_t *job);
void errors_of(const job_t *job, const sensor_t *sensor,
               double errors[N_MOVES]);
/* How a measurement along `across`, at `lever` from the pivot, sees a move. */
void derive_by_moves(vec_t across, vec_t lever, double by_moves[N_MOVES]);

/* prealign.c. Moves the planes, unless the first round's tracks show that there
 * is no need. */
sg_status_t prealign(job_t *job, bool *has_moved, sg_error_t *error);

/* runs.c. The first ends a run's events in a round. The second fails the job
 * if a telescope's constants suit only some of its runs. */
sg_status_t close_run(job_t *job, sg_error_t *error);
void judge_runs(job_t *job);
/* Adds an event, with its tracks from `first` on, to the planes' histories. */
void note_event(job_t *job, sg_event_id_t id, size_t first);

/* bending.c. Fails the job if the constants may bias the momenta. */
void judge_bending(job_t *job);

/* trace.c */
sg_status_t trace_event(job_t *job, const event_t *event, sg_error_t *error);

/* vertices.c. For one event's tracks, from `first` on. */
sg_status_t tie_to_vertices(job_t *job, size_t first, sg_error_t *error);

/* track.c */
typedef struct {
    const row_t *rows; /* all of the track's */
    const double *noise;
    uint32_t n_rows, n;
    uint8_t used[MAX_ROWS];              /* the n rows that are fitted */
    double weights[MAX_ROWS * MAX_ROWS]; /* of those, the track eliminated */
    double weighted[MAX_ROWS];           /* that times their residuals */
    double gain[N_TRACK][MAX_ROWS];      /* the parameters, from residuals */
    double change[N_TRACK], covariance[N_TRACK][N_TRACK];
    double chi2, ndf;
    double trust; /* 1, or less for an outlier */
} fit_t;

/* A row that is not fitted, against the track. */
typedef struct {
    double residual, variance;
    double gain[MAX_ROWS]; /* the prediction, from the fitted residuals */
} miss_t;

bool fit_rows(const job_t *job, const row_t *rows, uint32_t n_rows,
              const double *noise, fit_t *fit);
bool fit_track(const job_t *job, size_t track, fit_t *fit);
void fill_covariance(const job_t *job, const fit_t *fit, double *covariance);
miss_t miss_of(const job_t *job, const fit_t *fit, uint32_t row);
/* Fits the scales to the residuals. */
void calibrate(job_t *job);
double median_of(double *values, size_t count);

/* Each finds a step for all bodies. The first also gives their covariances and
 * the weak modes, for which the second has a call of its own. */
sg_status_t step_by_references(job_t *job, double *step, sg_error_t *error);
sg_status_t step_by_survey(job_t *job, double *step, sg_error_t *error);
sg_status_t errors_by_survey(job_t *job, sg_error_t *error);
/* Holds the beam where it is stated to be, if the tracks allow that. */
sg_status_t hold_beam(job_t *job, sg_error_t *error);
void name_weak_modes(job_t *job, const double *spread, uint32_t n_columns);
double survey_of(const job_t *job, uint32_t body, int move);

/* rounds.c */
sg_status_t observe_event(job_t *job, const event_t *event, sg_error_t *error);
sg_status_t conclude_round(job_t *job, bool *settled, sg_error_t *error);
/* Whether the user has fixed all of it. */
bool is_left_alone(const job_t *job, uint32_t layer);

/* output.c */
sg_status_t write_results(const job_t *job, sg_error_t *error);

#define TRACKS(job) SG_BUFFER_ITEMS((job)->tracks, track_t)
#define N_TRACKS(job) SG_BUFFER_COUNT((job)->tracks, track_t)

SG_HOST_INLINE uint32_t beam_body(const job_t *job)
{
    return job->n_bodies - 1;
}

/* It has hits, but the tracks hardly take them. */
SG_HOST_INLINE bool is_missed(const sensor_t *sensor)
{
    return sensor->n_measurements >= 2 * LEAST_HITS &&
           5ull * sensor->n_hits < sensor->n_measurements;
}

SG_HOST_INLINE sg_status_t unsolved(sg_error_t *error)
{
    return SG_FAIL(error, SG_ERROR_INPUT,
                   "the equations of the alignment could not be solved");
}

SG_HOST_INLINE bool measures(const sg_measurements_const_t *hits, uint32_t row,
                             uint32_t axis)
{
    return hits->dimensions[row] != 1 || axis == (hits->subspace[row] != 0);
}

SG_HOST_INLINE double by_move(const row_t *row, const double move[N_MOVES])
{
    double sum = 0;
    for (int i = 0; i < N_MOVES; i++) {
        sum += (double)row->by_body[i] * move[i];
    }
    return sum;
}

#endif
