/* The sensors, the layers that they lie in, and the bodies that move. */
#include "alignment.h"
#include "shapes/motion.h"

#include <sagitta/physics/sensor_id.h>

/* Neighbours in a telescope lie off each other by less than this share of
 * their size. */
#define OFF_CENTRE 0.25

static int by_id(const void *a, const void *b)
{
    return SG_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

sensor_t *sensor_with_id(const job_t *job, uint64_t id)
{
    return bsearch(&id, job->sensors, job->n_sensors, sizeof(sensor_t), by_id);
}

static void list_sensors(job_t *job, const sg_detector_t *nominal,
                         const sg_detector_t *aligned)
{
    for (uint32_t i = 0; i < aligned->n_surfaces; i++) {
        const sg_detector_surface_t *is = &sg_detector_surfaces(aligned)[i];
        const sg_placement_t *was = &sg_detector_surfaces(nominal)[i].placement;
        if (is->type == SG_SURFACE_SENSITIVE) {
            sensor_t *const sensor = &job->sensors[job->n_sensors++];
            sensor->start = constants_between(was, &is->placement);
            sensor->start.geometry_id = sg_sensor_id(is->source, is->volume, i);
            sensor->surface = i;
            sensor->frame = is->placement;
        }
    }
    qsort(job->sensors, job->n_sensors, sizeof(sensor_t), by_id);
}

static void list_layers(job_t *job)
{
    uint64_t last = 0;
    for (uint32_t i = 0; i < job->n_sensors; i++) {
        const uint64_t id = job->sensors[i].start.geometry_id;
        if (i == 0 || (id ^ last) & (SG_ID_VOLUME | SG_ID_LAYER)) {
            layer_t *const layer = &job->layers[job->n_layers++];
            layer->volume = sg_volume_of(id);
            layer->number = sg_layer_of(id);
            (void)snprintf(layer->name, sizeof layer->name,
                           "volume %u, layer %u", layer->volume, layer->number);
        }
        job->sensors[i].layer = job->n_layers - 1;
        last = id;
    }
}

static layer_t layer_of(const sg_plane_t *plane)
{
    layer_t layer = {.number = plane->number,
                     .is_under_test = plane->is_under_test};
    (void)snprintf(layer.name, sizeof layer.name, "plane %u", plane->number);
    for (int i = 0; i < 3; i++) {
        layer.frame.centre[i] = (double)plane->frame.centre[i];
        layer.frame.u[i] = (double)plane->frame.u[i];
        layer.frame.v[i] = (double)plane->frame.v[i];
        layer.frame.w[i] = (double)plane->frame.w[i];
    }
    double middle[2];
    for (int i = 0; i < 2; i++) {
        layer.size[i] = (double)(plane->high[i] - plane->low[i]);
        layer.measures[i] = plane_measures(plane, i);
        layer.pitch[i] = (double)plane->pitch[i];
        middle[i] = (double)(plane->high[i] + plane->low[i]) / 2;
    }
    layer.middle = to_global(&layer.frame, vec(middle[0], middle[1], 0));
    return layer;
}

static void list_planes(job_t *job, const sg_planes_t *planes)
{
    for (uint32_t p = 0; p < planes->n_planes; p++) {
        bool has_sensors = false;
        for (uint32_t i = 0; i < planes->n_sensors; i++) {
            const sg_plane_sensor_t *on = &sg_plane_sensors(planes)[i];
            sensor_t *const sensor =
                on->plane == p ? sensor_with_id(job, on->id) : NULL;
            if (sensor) {
                sensor->layer = job->n_layers;
                has_sensors = true;
            }
        }
        if (has_sensors) {
            job->layers[job->n_layers++] = layer_of(&sg_plane_list(planes)[p]);
        }
    }
}

/* Unlike a vertex locator's, most of its planes stand behind each other. */
static bool is_telescope(const job_t *job)
{
    uint32_t n_behind = 0;
    for (uint32_t i = 1; i < job->n_layers; i++) {
        const layer_t *a = &job->layers[i - 1], *b = &job->layers[i];
        const double size = greater(greater(a->size[0], a->size[1]),
                                    greater(b->size[0], b->size[1]));
        n_behind += vec_rho(vec_sub(a->middle, b->middle)) < OFF_CENTRE * size;
    }
    return 2 * n_behind + 1 >= job->n_layers;
}

static void group_sensors(job_t *job)
{
    const uint32_t level = job->settings->level;
    uint32_t volume = 0;
    for (uint32_t i = 0; i < job->n_sensors; i++) {
        sensor_t *const sensor = &job->sensors[i];
        volume +=
            i && (sensor->start.geometry_id ^ sensor[-1].start.geometry_id) &
                     SG_ID_VOLUME;
        sensor->body = level == BY_SENSOR  ? i
                       : level == BY_LAYER ? sensor->layer
                                           : volume;
        job->n_bodies = sg_max_u32(job->n_bodies, sensor->body + 2);
        body_t *const body = &job->bodies[sensor->body];
        body->layer = sensor->layer;
        body->pivot =
            vec_along(body->pivot, 1.0 / ++body->n_sensors,
                      vec_sub(vec_of(sensor->frame.centre), body->pivot));
    }
    body_t *const beam = &job->bodies[beam_body(job)];
    beam->pivot = vec_of(job->beam.position);
    for (int i = 0; i < N_MOVES; i++) {
        beam->states[i] = job->is_stack ? IS_FIXED : IS_FREE;
    }
}

static sg_status_t choose_frame(job_t *job, sg_error_t *error)
{
    bool has_tested = false;
    for (uint32_t i = 0; i < job->n_layers; i++) {
        has_tested |= job->layers[i].is_under_test;
    }
    const bool is_small = job->n_bodies <= MAX_REFERENCED + 1;
    job->is_telescope = job->is_stack && is_small && is_telescope(job);
    job->has_references = job->is_telescope || has_tested;
    if (job->n_bodies < 3) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "level: found one part to move, expected two or more");
    }
    return is_small || !has_tested
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_WORKFLOW,
                         "found %u sensors, expected at most %d beside a plane "
                         "under test; `level: layer` moves whole planes",
                         job->n_sensors, MAX_REFERENCED);
}

sg_status_t make_bodies(job_t *job, const sg_detector_t *nominal,
                        const sg_detector_t *aligned, const sg_planes_t *planes,
                        sg_error_t *error)
{
    if (nominal->n_surfaces != aligned->n_surfaces) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "'nominal_detector' is not that of 'detector'");
    }
    const size_t most = aligned->n_surfaces + 2ull;
    SG_GOT(job->sensors = calloc(most, sizeof *job->sensors));
    SG_GOT(job->constants = calloc(most, sizeof *job->constants));
    SG_GOT(job->layers = calloc(most, sizeof *job->layers));
    SG_GOT(job->bodies = calloc(most, sizeof *job->bodies));
    list_sensors(job, nominal, aligned);
    if (job->n_sensors == 0) {
        return SG_FAIL(error, SG_ERROR_INPUT, "the detector has no sensor");
    }
    job->is_stack = planes && planes->n_planes > 0;
    if (job->is_stack) {
        list_planes(job, planes);
    } else {
        list_layers(job);
    }
    group_sensors(job);
    return choose_frame(job, error);
}

void update_constants(job_t *job)
{
    for (uint32_t i = 0; i < job->n_sensors; i++) {
        const sensor_t *sensor = &job->sensors[i];
        const body_t *body = &job->bodies[sensor->body];
        sg_constants_t turn = {0};
        memcpy(turn.rotation, body->moved + RX, sizeof turn.rotation);
        const sg_placement_t axes = placement_at(0);
        const sg_placement_t turned = placement_moved(&axes, &turn);
        const vec_t lever = vec_sub(vec_of(sensor->frame.centre), body->pivot);
        double swung[3];
        vec_store(vec_sub(to_global(&turned, lever), lever), swung);
        job->constants[i] = sensor->start;
        for (int k = 0; k < 3; k++) {
            job->constants[i].shift[k] += body->moved[DX + k] + swung[k];
            job->constants[i].rotation[k] += body->moved[RX + k];
        }
    }
}

void derive_by_moves(vec_t across, vec_t lever, double by_moves[N_MOVES])
{
    vec_store(across, by_moves + DX);
    vec_store(vec_cross(lever, across), by_moves + RX);
}

void errors_of(const job_t *job, const sensor_t *sensor, double errors[N_MOVES])
{
    const body_t *body = &job->bodies[sensor->body];
    for (int k = 0; k < N_MOVES; k++) {
        double by[N_MOVES], variance = 0;
        derive_by_moves(vec(k == DX, k == DY, k == DZ),
                        vec_sub(vec_of(sensor->frame.centre), body->pivot), by);
        by[k] = 1;
        for (int i = 0; i < N_MOVES; i++) {
            for (int j = 0; j < N_MOVES; j++) {
                variance += by[i] * body->covariance[i][j] * by[j];
            }
        }
        errors[k] = sg_sqrt(greater(variance, 0));
    }
}
