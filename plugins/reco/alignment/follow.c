/* Lays a reference track along a candidate, and fills its rows and their
 * covariance from scattering. */
#include "trace.h"

/* A point off the sensor's middle is taken there along the track. */
sg_hit_t hit_of(const work_t *w, const stop_t *stop, uint32_t row, sg_vec_t d)
{
    sg_hit_t hit = {{0, 0}, {SG_UNMEASURED, SG_UNMEASURED}};
    if (row == SG_NONE) {
        return hit;
    }
    const sg_measurements_const_t *hits = &w->event->hits;
    const sg_surface_t *s = surface_of(w, stop->sensor);
    const float depth = w->event->depths ? w->event->depths[row] : 0;
    const float path = depth == 0 ? 0 : depth / sg_dot(d, s->w);
    if (measures(hits, row, 0)) {
        hit.local[0] = hits->local0[row] - path * sg_dot(d, s->u);
        hit.variance[0] = hits->var_local0[row];
    }
    if (measures(hits, row, 1)) {
        hit.local[1] = hits->local1[row] - path * sg_dot(d, s->v);
        hit.variance[1] = hits->var_local1[row];
    }
    return hit;
}

/* Replaces a vector by the leg times it. */
static void carry(const sg_node_t *node, double *v, size_t stride)
{
    double to[N_TRACK] = {0};
    to[SG_Q_OVER_P] = (double)node->by_qop * v[SG_Q_OVER_P * stride];
    for (size_t i = 0; i < SG_Q_OVER_P; i++) {
        for (size_t j = 0; j < N_TRACK; j++) {
            to[i] += (double)node->leg[i][j] * v[j * stride];
        }
    }
    for (size_t i = 0; i < N_TRACK; i++) {
        v[i * stride] = to[i];
    }
}

/* What scattering has added: to the track's covariance, and to that between
 * the track and each earlier row. */
typedef struct {
    double own[N_TRACK][N_TRACK], with_rows[MAX_ROWS][N_TRACK];
} scattered_t;

static void pass_leg(const sg_node_t *node, stop_t *stop, uint32_t n_rows,
                     scattered_t *s)
{
    memcpy(stop->offset, stop[-1].offset, sizeof stop->offset);
    memcpy(stop->by_start, stop[-1].by_start, sizeof stop->by_start);
    for (int i = 0; i < SG_Q_OVER_P; i++) {
        stop->offset[i] -= (double)node->change[i];
    }
    carry(node, stop->offset, 1);
    for (int i = 0; i < N_TRACK; i++) {
        carry(node, &stop->by_start[0][0] + i, N_TRACK);
        carry(node, &s->own[0][0] + i, N_TRACK);
    }
    for (int i = 0; i < N_TRACK; i++) {
        carry(node, s->own[i], 1);
        for (int j = 0; j < N_TRACK; j++) {
            s->own[i][j] += (double)node->noise[sg_element_at(i, j)];
        }
    }
    for (uint32_t i = 0; i < n_rows; i++) {
        carry(node, s->with_rows[i], 1);
    }
}

void take_hit(const stop_t *stop, const sg_surface_t *surface, sg_hit_t hit,
              row_t rows[2])
{
    const sg_local_t off = sg_residual_of(surface, hit, stop->local);
    for (int k = 0; k < 2; k++) {
        const float scale = stop->frame.scale[k];
        if (hit.variance[k] < SG_UNMEASURED) {
            rows[k].residual += (double)(scale * (k ? off.l1 : off.l0));
            rows[k].variance = scale * scale * hit.variance[k];
            rows[k].kind =
                stop->measurement == SG_NONE ? ROW_UNDER_TEST : ROW_HIT;
        }
    }
}

static void add_rows(trace_t *t, const stop_t *stop, scattered_t *s)
{
    for (uint8_t k = 0; k < 2; k++) {
        const double scale = (double)stop->frame.scale[k];
        const uint32_t n = t->n_rows++;
        row_t *const row = &t->rows[n];
        *row = (row_t){.residual = -scale * stop->offset[k],
                       .body = stop->sensor->body,
                       .layer = stop->sensor->layer,
                       .kind = ROW_UNDER_TEST,
                       .axis = k};
        for (int j = 0; j < N_TRACK; j++) {
            row->by_track[j] = (float)(scale * stop->by_start[k][j]);
            s->with_rows[n][j] = scale * s->own[k][j];
        }
        for (uint32_t j = 0; j <= n; j++) {
            t->noise[n * (n + 1) / 2 + j] = scale * s->with_rows[j][k];
        }
    }
}

/* A track that misses a surface keeps the stops before it. */
void follow(const work_t *w, sg_track_t start, trace_t *t)
{
    sg_tracer_t tracer = sg_start_tracer(
        &w->ahead, start, t->stops[0].sensor->surface, SG_START_ANGLE);
    const sg_track_t *track = &tracer.t.track;
    scattered_t scattered = {0};
    t->n_rows = 0;
    for (uint32_t i = 0; i < t->n_stops; i++) {
        stop_t *const stop = &t->stops[i];
        const sg_surface_t *surface = surface_of(w, stop->sensor);
        const sg_hit_t hit = hit_of(w, stop, stop->measurement, track->d);
        if (i > 0 &&
            !sg_go_to(&w->ahead, &tracer, stop->sensor->surface, hit)) {
            t->n_stops = i;
            return;
        }
        stop->frame = tracer.t.frame;
        stop->local = sg_local(surface, track->r, track->d);
        stop->position = widened(track->r);
        stop->direction = widened(track->d);
        const sg_node_t node = sg_visit(&w->ahead, &tracer, hit);
        if (i > 0) {
            pass_leg(&node, stop, t->n_rows, &scattered);
        }
        for (int j = 0; i == 0 && j < N_TRACK * N_TRACK; j++) {
            stop->offset[j / N_TRACK] = 0;
            stop->by_start[j / N_TRACK][j % N_TRACK] = j % (N_TRACK + 1) == 0;
        }
        add_rows(t, stop, &scattered);
        take_hit(stop, surface, hit, &t->rows[t->n_rows - 2]);
    }
}

void set_by_body(const job_t *job, row_t *row, vec_t across, vec_t at)
{
    const body_t *body = &job->bodies[row->body];
    double by_moves[N_MOVES];
    derive_by_moves(across,
                    vec_sub(at, vec_add(body->pivot, vec_of(body->moved))),
                    by_moves);
    for (int i = 0; i < N_MOVES; i++) {
        row->by_body[i] = (float)by_moves[i];
    }
}

/* The beam line measures the track's d0 as 0, and a vertex may measure its z0.
 */
void add_beam(const work_t *w, sg_track_t start, trace_t *t)
{
    const job_t *job = w->job;
    const body_t *body = &job->bodies[beam_body(job)];
    const uint32_t first = t->stops[0].sensor->surface;
    sg_surface_t line = {
        .centre = narrowed(vec_add(body->pivot, vec_of(body->moved))),
        .w = sg_unit(narrowed(vec(job->beam.tilt[0] + body->moved[RY],
                                  job->beam.tilt[1] - body->moved[RX], 1))),
        .flags = SG_IS_WIRE | SG_IS_ROUND};
    line.u = sg_unit(sg_across(sg_vec(1, 0, 0), line.w));
    line.v = sg_cross(line.w, line.u);
    sg_traveller_t back = sg_start_on(&w->back, start, first);
    if (!sg_travel(&w->back, &back, first, SG_NONE, &line, 0,
                   sg_path_limit(start.r, line.centre, true))) {
        return;
    }
    const sg_local_t local = sg_local(&line, back.track.r, back.track.d);
    const vec_t d = widened(back.track.d), normal = widened(back.frame.normal);
    const uint32_t first_row = t->n_rows;
    for (int k = 1; k >= 0; k--) {
        const vec_t axis = widened(back.frame.axis[k]);
        const vec_t across =
            vec_along(axis, -vec_dot(axis, d) / vec_dot(normal, d), normal);
        const vec_t width = {across.x * job->beam.sigma[0],
                             across.y * job->beam.sigma[1], 0};
        const double variance = vec_dot(width, width);
        const uint32_t n = t->n_rows++;
        row_t *const row = &t->rows[n];
        *row = (row_t){.residual = -(double)(k ? local.l1 : local.l0),
                       .variance =
                           (float)(k ? (variance + vec_dot_xy(across, across) *
                                                       job->scales[OF_BEAM]) /
                                           job->scales[OF_HITS]
                                     : variance),
                       .body = beam_body(job),
                       .kind = k ? ROW_IDLE : ROW_BEAM};
        memcpy(row->by_track, back.leg.at[k], sizeof row->by_track);
        set_by_body(job, row, across, widened(back.track.r));
        for (uint32_t j = 0; j <= n; j++) {
            t->noise[n * (n + 1) / 2 + j] =
                j < first_row ? 0 : (double)back.noise.at[k][j == first_row];
        }
    }
}
