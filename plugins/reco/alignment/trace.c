/* Turns each candidate into rows, with the hits of planes under test. */
#include "trace.h"

#define TRACKS_AT_ONCE 64
#define SOFTEST 0.15    /* GeV; outside a stack, softer tracks are left out */
#define TEST_SIGMAS 5.0 /* a plane under test is searched this far, */
#define TEST_MARGIN 0.3 /* and this many mm more */

/* Where a straight track meets a flat sensor. */
static sg_vec_t meeting(const sg_surface_t *s, sg_vec_t r, sg_vec_t d)
{
    return sg_along(r, sg_dot(sg_sub(s->centre, r), s->w) / sg_dot(d, s->w), d);
}

/* Adds the sensors under test that the track meets, in its order. */
static void add_tested(const work_t *w, trace_t *t, sg_vec_t r, sg_vec_t d)
{
    const job_t *job = w->job;
    for (uint32_t i = 0; i < job->n_sensors && t->n_stops < MAX_STOPS; i++) {
        sensor_t *const sensor = &job->sensors[i];
        const sg_surface_t *s = surface_of(w, sensor);
        if (!job->layers[sensor->layer].is_under_test ||
            !(sg_surface_excess(&w->ahead.transport.geometry, s,
                                meeting(s, r, d)) < 1 + 0.1f * s->bound0)) {
            continue;
        }
        uint32_t at = t->n_stops++;
        for (; at > 0 &&
               (t->stops[at - 1].sensor->layer > sensor->layer) == (d.z > 0);
             at--) {
            t->stops[at] = t->stops[at - 1];
        }
        t->stops[at] = (stop_t){.sensor = sensor, .measurement = SG_NONE};
    }
}

static float momentum_of(const job_t *job)
{
    return (float)(job->beam.momentum > 0 ? job->beam.momentum
                                          : SG_ASSUMED_MOMENTUM);
}

/* Lists the stops, and gives the track on the first. */
static sg_track_t set_out(const work_t *w, uint32_t row, trace_t *t)
{
    const sg_track_candidates_const_t *in = &w->event->candidates;
    t->n_stops = sg_min_u32(in->n_measurements[row], MAX_STOPS);
    for (uint32_t i = 0; i < t->n_stops; i++) {
        const uint32_t hit = in->measurement[in->first_member[row] + i];
        t->stops[i].sensor =
            sensor_with_id(w->job, w->event->hits.geometry_id[hit]);
        t->stops[i].measurement = hit;
    }
    const sg_vec_t d = sg_direction_of(in->phi[row], in->theta[row]);
    const sg_local_t local = {in->local0[row], in->local1[row]};
    sg_vec_t r = sg_global(surface_of(w, t->stops[0].sensor), local, d);
    if (w->job->has_references) {
        add_tested(w, t, r, d);
    }
    if (t->stops[0].measurement == SG_NONE) {
        r = meeting(surface_of(w, t->stops[0].sensor), r, d);
    }
    const float qop =
        w->job->has_field ? in->qop[row] : 1 / momentum_of(w->job);
    t->qop = sg_usable_qop(qop);
    return sg_track_at(&w->ahead, r, d, qop);
}

/* The derivatives are those of the fitted start, carried on with no kink. That
 * is independent of the residuals, so their noise does not bias the result. */
static void place_stop(const work_t *w, trace_t *t, uint32_t index)
{
    stop_t *const stop = &t->stops[index];
    const sg_frame_t *f = &stop->frame;
    double e[N_TRACK];
    for (int i = 0; i < N_TRACK; i++) {
        e[i] = stop->offset[i];
        for (int j = 0; j < N_TRACK; j++) {
            e[i] += stop->by_start[i][j] * t->fit.change[j];
        }
    }
    const vec_t d = stop->direction = vec_unit(
        vec_along(vec_along(stop->direction, e[SG_SIDEWAYS], widened(f->phi)),
                  e[SG_POLAR], widened(f->theta)));
    vec_t r = stop->position;
    for (int k = 0; k < 2; k++) {
        r = vec_along(r, e[k] * (double)f->scale[k], widened(f->axis[k]));
    }
    const vec_t normal = widened(f->normal);
    for (uint32_t k = 0; k < 2; k++) {
        row_t *const row = &t->rows[2 * index + k];
        const vec_t axis = widened(f->axis[k]);
        const double slope = vec_dot(axis, d) / vec_dot(normal, d);
        set_by_body(w->job, row, vec_along(axis, -slope, normal), r);
        row->incidence = (float)slope;
        const bool is_stack = w->job->is_stack;
        row->at[0] = is_stack ? stop->local.l0 : sg_phi_of(narrowed(r));
        row->at[1] = is_stack
                         ? stop->local.l1
                         : (float)(sg_abs(normal.z) < 0.7 ? r.z : vec_rho(r));
    }
}

/* Gives a stop under test the nearest hit, if that is near enough. */
static void attach(const work_t *w, trace_t *t, uint32_t index)
{
    const stop_t *stop = &t->stops[index];
    const sg_measurements_const_t *hits = &w->event->hits;
    const sg_vec_t d = narrowed(stop->direction);
    const miss_t misses[2] = {miss_of(w->job, &t->fit, 2 * index),
                              miss_of(w->job, &t->fit, 2 * index + 1)};
    uint32_t nearest = SG_NONE;
    double least = 1;
    for (uint32_t row = 0; row < SG_SIZE(hits->rows); row++) {
        if (hits->geometry_id[row] != stop->sensor->start.geometry_id) {
            continue;
        }
        const sg_hit_t hit = hit_of(w, stop, row, d);
        double distance = 0;
        for (int k = 0; k < 2; k++) {
            const float from = k ? stop->local.l1 : stop->local.l0;
            const double off =
                misses[k].residual + (double)(hit.local[k] - from);
            const double reach =
                TEST_MARGIN + TEST_SIGMAS * sg_sqrt(misses[k].variance +
                                                    (double)hit.variance[k]);
            distance += off * off / (reach * reach);
        }
        nearest = distance < least ? row : nearest;
        least = lesser(distance, least);
    }
    take_hit(stop, surface_of(w, stop->sensor), hit_of(w, stop, nearest, d),
             &t->rows[2 * (size_t)index]);
}

/* To that of the beam's momentum, or else of the fitted one. */
static bool scale_noise(const work_t *w, trace_t *t)
{
    const job_t *job = w->job;
    const float qop =
        job->is_stack && (job->beam.momentum > 0 || !job->has_field)
            ? 1 / momentum_of(job)
            : t->qop + (float)t->fit.change[SG_Q_OVER_P];
    const double scale = (double)sg_noise_scale(&w->ahead, t->qop,
                                                job->has_field ? qop : t->qop);
    for (uint32_t i = 0; i < t->n_rows * (t->n_rows + 1) / 2; i++) {
        t->noise[i] *= scale;
    }
    return job->is_stack || (double)sg_absf(qop) * SOFTEST < 1;
}

static bool trace(const work_t *w, uint32_t row, trace_t *t)
{
    if (w->event->candidates.n_measurements[row] == 0) {
        return false;
    }
    const sg_track_t start = set_out(w, row, t);
    follow(w, start, t);
    if (!w->job->is_stack) {
        add_beam(w, start, t);
    }
    if (!fit_rows(w->job, t->rows, t->n_rows, t->noise, &t->fit) ||
        !scale_noise(w, t)) {
        return false;
    }
    for (uint32_t i = 0; i < t->n_stops; i++) {
        place_stop(w, t, i);
        if (t->stops[i].measurement == SG_NONE) {
            attach(w, t, i);
        }
    }
    return true;
}

static void trace_range(void *data, uint32_t begin, uint32_t end)
{
    const work_t *w = data;
    for (uint32_t i = begin; i < end; i++) {
        w->traces[i].is_good = trace(w, w->first + i, &w->traces[i]);
    }
}

static bool is_measured(const row_t *row)
{
    return row->kind != ROW_UNDER_TEST || row->variance > 0;
}

static sg_status_t keep(job_t *job, const trace_t *t, sg_error_t *error)
{
    const vec_t d = t->stops[0].direction;
    track_t track = {SG_BUFFER_COUNT(job->rows, row_t),
                     SG_BUFFER_COUNT(job->noise, double),
                     0,
                     0,
                     {(float)(d.x / d.z), (float)(d.y / d.z)},
                     t->qop};
    for (uint32_t i = 0; i < t->n_rows; i++) {
        if (!is_measured(&t->rows[i])) {
            continue;
        }
        track.n_rows++;
        SG_TRY(sg_buffer_add(&job->rows, &t->rows[i], sizeof(row_t), error));
        for (uint32_t j = 0; j <= i; j++) {
            if (is_measured(&t->rows[j])) {
                SG_TRY(sg_buffer_add(&job->noise,
                                     &t->noise[i * (i + 1) / 2 + j],
                                     sizeof(double), error));
            }
        }
    }
    for (size_t i = 0; i < t->n_stops; i++) {
        if (is_measured(&t->rows[2 * i]) || is_measured(&t->rows[2 * i + 1])) {
            const stop_t *stop = &t->stops[i];
            track.n_layers +=
                stop->measurement != SG_NONE &&
                (i == 0 || stop[-1].sensor->layer != stop->sensor->layer);
            t->stops[i].sensor->n_hits++;
            job->bodies[t->stops[i].sensor->body].n_hits++;
            job->layers[t->stops[i].sensor->layer].n_hits++;
        }
    }
    return sg_buffer_add(&job->tracks, &track, sizeof track, error);
}

static sg_world_t world_of(const job_t *job, const event_t *event, double sign)
{
    sg_conditions_t geometry = *event->geometry, field = *event->field;
    geometry.device = geometry.host;
    field.device = field.host;
    return sg_make_world(&geometry, &field, greater(job->beam.mass, 1e-4), 1000,
                         sign);
}

sg_status_t trace_event(job_t *job, const event_t *event, sg_error_t *error)
{
    const uint32_t count = SG_SIZE(event->candidates.rows);
    if (!job->traces) {
        SG_GOT(job->traces = calloc(TRACKS_AT_ONCE, sizeof(trace_t)));
    }
    work_t w = {
        job, event,      world_of(job, event, 1), world_of(job, event, -1),
        0,   job->traces};
    const sg_host_t *host = job->setup->host;
    for (; w.first < count; w.first += TRACKS_AT_ONCE) {
        const uint32_t n = sg_min_u32(count - w.first, TRACKS_AT_ONCE);
        host->parallel_for(host, n, 16, trace_range, &w);
        for (uint32_t i = 0; i < n; i++) {
            if (w.traces[i].is_good) {
                SG_TRY(keep(job, &w.traces[i], error));
            }
        }
    }
    return SG_OK;
}
