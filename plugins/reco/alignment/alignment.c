/* The `alignment` sink: its parameters, its ports and its life. */
#include "alignment.h"

#include <sagitta/extensions.h>
#include <sagitta/given.h>
#include <sagitta/physics/geometry.h>

/* Where the estimates start: in mm and rad, and mm^2 of the beam. */
#define FIRST_SHIFT 0.2
#define FIRST_ROTATION 0.002
#define FIRST_BEAM 0.25

#define S settings_t
static const sg_param_t params[] = {
    SG_CHOICE(S, level, "sensor", "sensor|layer|volume",
              "what moves as one body; in a stack, a layer is a plane"),
    SG_TEXTS(S, fix, SG_UNSET,
             "what stays at its start: a parameter (dz), a plane (3), a "
             "VOLUME/LAYER/MODULE or its start (17/2), or both (3:rz)"),
    SG_CHOICE(S, charge, "auto", "auto|positive|negative",
              "of a beam with `beam.momentum`, for a telescope in a field"),
    SG_REAL(S, survey_shift, SG_UNSET, "mm", 1e-6, 100,
            "how far the bodies are off, as an rms; by default what the "
            "tracks find. Not for a telescope"),
    SG_REAL(S, survey_rotation, SG_UNSET, "rad", 1e-9, 0.3,
            "the same for their rotations"),
    SG_INT(S, max_rounds, "20", 2, MAX_ROUNDS,
           "the job fails if the constants have not settled by then"),
    SG_TEXT(S, title, "Alignment", "of the report"),
};

#define PORTS(X)                                                               \
    X(INPUT, hits, "measurements", sg_measurements, "all of them")             \
    X(INPUT, candidates, "candidates", sg_track_candidates, "the tracks")      \
    X(OPTIONAL_INPUT, depths, "depths", sg_depths, "of hits given as points")  \
    X(CONDITIONS, nominal, SG_NOMINAL_PORT(SG_INPUT))                          \
    X(CONDITIONS, detector, SG_DETECTOR_PORT(SG_INPUT))                        \
    X(CONDITIONS, geometry, SG_GEOMETRY_PORT(SG_INPUT))                        \
    X(CONDITIONS, planes, SG_PLANES_PORT(SG_INPUT | SG_OPTIONAL))              \
    X(CONDITIONS, field, SG_BFIELD_PORT(SG_INPUT))                             \
    X(CONDITIONS, beam, SG_BEAM_PORT(SG_INPUT | SG_OPTIONAL))                  \
    X(CONDITIONS, corrections, SG_CORRECTIONS_PORT(SG_OUTPUT))
SG_PORT_TABLE(ports, PORTS)

static sg_status_t check(const void *settings, sg_error_t *error)
{
    return check_fix(((const settings_t *)settings)->fix, error);
}

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *s = setup->settings;
    job_t *const job = *self = calloc(1, sizeof *job);
    SG_GOT(job);
    job->setup = setup;
    job->settings = s;
    job->stride = 1;
    job->scales[OF_HITS] = job->scales[OF_SCATTERING] = 1;
    job->scales[OF_BEAM] = FIRST_BEAM;
    job->survey[0] = s->survey_shift > 0 ? s->survey_shift : FIRST_SHIFT;
    job->survey[1] =
        s->survey_rotation > 0 ? s->survey_rotation : FIRST_ROTATION;
    return SG_OK;
}

static void destroy(void *self)
{
    job_t *const job = self;
    hit_maps_free(&job->maps);
    void *const all[] = {job->sensors,
                         job->constants,
                         job->layers,
                         job->bodies,
                         job->tracks.data,
                         job->rows.data,
                         job->noise.data,
                         job->traces,
                         job->tallies.data,
                         job->histories,
                         job};
    for (uint32_t i = 0; i < SG_COUNT(all); i++) {
        free(all[i]);
    }
}

static sg_status_t set_up(job_t *job, const sg_batch_t *batch,
                          sg_error_t *error)
{
    const sg_conditions_t *const *given = batch->conditions;
    const sg_bfield_t *field = given[PORT_field]->host;
    job->beam = sg_beam_of(batch, PORT_beam);
    job->has_field = sg_bfield_bends(field);
    SG_TRY(make_bodies(
        job, given[PORT_nominal]->host, given[PORT_detector]->host,
        given[PORT_planes] ? given[PORT_planes]->host : NULL, error));
    if (job->is_telescope) {
        SG_GOT(job->histories = calloc(job->n_layers, sizeof *job->histories));
    }
    if (job->has_references) {
        SG_TRY(sg_overrules(job->setup->host, NULL,
                            "survey_shift|survey_rotation",
                            "a telescope is held by its end planes", error));
    }
    if (job->settings->charge != ANY_CHARGE &&
        !(job->has_references && job->has_field && job->beam.momentum > 0)) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "charge: has no effect without a telescope, a field "
                       "and `beam.momentum`");
    }
    return apply_fix(job, error);
}

/* The job has one set of constants, which must not replace several. */
static sg_status_t check_start(const job_t *job, const sg_detector_t *detector,
                               sg_error_t *error)
{
    for (uint32_t i = 0; i < job->n_sensors; i++) {
        const sg_placement_t *was = &job->sensors[i].frame;
        const sg_placement_t *is =
            &sg_detector_surfaces(detector)[job->sensors[i].surface].placement;
        for (int k = 0; k < 3; k++) {
            if (is->centre[k] != was->centre[k] || is->u[k] != was->u[k] ||
                is->v[k] != was->v[k]) {
                return SG_FAIL(
                    error, SG_ERROR_INPUT,
                    "found an alignment that differs from an earlier "
                    "run's, expected one start for the job; align "
                    "these runs apart");
            }
        }
    }
    return SG_OK;
}

static sg_status_t observe(void *self, sg_batch_t *batch, sg_error_t *error)
{
    job_t *const job = self;
    if (!job->sensors) {
        SG_TRY(set_up(job, batch, error));
    } else if (job->n_rounds == 0 && batch->events[0].run != job->run) {
        SG_TRY(check_start(job, batch->conditions[PORT_detector]->host, error));
    }
    if (job->rounds[job->n_rounds].n_events &&
        batch->events[0].run != job->run) {
        SG_TRY(close_run(job, error));
    }
    job->run = batch->events[0].run;
    const sg_depths_const_t depths =
        sg_depths_const_view(batch->tables[PORT_depths]);
    event_t event = {
        sg_measurements_const_view(batch->tables[PORT_hits]),
        sg_track_candidates_const_view(batch->tables[PORT_candidates]),
        NULL,
        batch->conditions[PORT_geometry],
        batch->conditions[PORT_field],
        batch->events[0]};
    if (depths.rows.offsets && event.hits.rows.offsets &&
        SG_SIZE(depths.rows) == SG_SIZE(event.hits.rows)) {
        event.depths = depths.depth;
    }
    if (job->n_rounds == 0 && job->is_stack) {
        SG_TRY(hit_maps_add(&job->maps, batch->conditions[PORT_planes]->host,
                            batch->tables[PORT_hits], error));
    }
    return observe_event(job, &event, error);
}

static sg_status_t conclude(void *self, bool *settled, sg_error_t *error)
{
    return ((job_t *)self)->sensors
               ? conclude_round(self, settled, error)
               : SG_FAIL(error, SG_ERROR_INPUT, "found no event to align with");
}

static sg_status_t provide(void *self, SG_UNUSED uint32_t port,
                           SG_UNUSED const sg_batch_t *batch,
                           sg_conditions_t *conditions,
                           SG_UNUSED sg_error_t *error)
{
    const job_t *job = self;
    conditions->host = job->n_rounds ? (const void *)job->constants : job;
    conditions->bytes =
        job->n_rounds ? job->n_sensors * sizeof *job->constants : 0;
    return SG_OK;
}

static sg_status_t finish(void *self, sg_error_t *error)
{
    return write_results(self, error);
}

static const void *extension(const char *name)
{
    static const sg_learning_t learning = {sizeof learning, observe, conclude};
    return strcmp(name, SG_LEARNING) == 0 ? &learning : NULL;
}

SG_MODULE(.kind = SG_KIND_SINK, .name = "alignment",
          .help = "Finds where the sensors are, in rounds of a global fit of "
                  "constants and tracks. Writes alignment.csv, which "
                  "`detector` takes, and a report.",
          SG_VTABLE(.check = check, .create = create, .destroy = destroy,
                    .provide = provide, .finish = finish,
                    .extension = extension),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
