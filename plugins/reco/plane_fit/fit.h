/* Fits each candidate from its last hit to its first, and lists its hits. */
#ifndef PLANE_FIT_FIT_H
#define PLANE_FIT_FIT_H

#include "track.h"

#include <sagitta/physics/fitted_tracks.h>

#define MAX_ITERATIONS 6 /* in a field */

/* From the last hit to the first, along the reference `l`, which is at the
 * first. Leaves the result in both. */
SG_FN bool filter(const plane_fit_t *a, const track_t *t, float softness,
                  line_t *l, information_t *info)
{
    const model_t *m = &a->model;
    line_t at = *l;
    uint32_t plane = SG_NONE;
    *info = open_fit(m, l);
    for (uint32_t i = t->end; i-- > t->begin;) {
        const plane_hit_t hit = hit_at(a, t->event, row_of(a, t, i));
        const uint32_t goal = hit.sensor->plane;
        plane = plane == SG_NONE ? goal : plane;
        step_t step = no_step();
        for (bool is_there = false; !is_there;) {
            plane += plane < goal ? 1 : plane > goal ? SG_NONE : 0;
            const sg_plane_t *about = &m->planes[plane];
            is_there = plane == goal;
            advance(m, &at, is_there ? hit.z : about->frame.centre[2], &step);
            if (is_there || is_on(about, &at)) {
                carry_information(m, info, &step);
                scatter_information(info, &at, kick_of(about) * softness);
                step = no_step();
            }
        }
        add_hit(info, &at, &hit);
    }
    *l = at;
    return solve(info, l);
}

SG_FN line_t start_of(const plane_fit_t *a, uint32_t index,
                      const sg_plane_frame_t *f, float *way)
{
    const sg_track_candidates_const_t *c = &a->candidates;
    const float u = c->local0[index], v = c->local1[index];
    float sin_phi, cos_phi, sin_theta, cos_theta;
    sg_sincosf(c->phi[index], &sin_phi, &cos_phi);
    sg_sincosf(c->theta[index], &sin_theta, &cos_theta);
    *way = cos_theta < 0 ? -1 : 1;
    const float slope =
        *way * sg_div(sin_theta, sg_max(sg_absf(cos_theta), 1 / MAX_SLOPE));
    const line_t l = {{f->centre[0] + u * f->u[0] + v * f->v[0],
                       f->centre[1] + u * f->u[1] + v * f->v[1],
                       slope * cos_phi, slope * sin_phi,
                       has_field(&a->model) ? *way * c->qop[index] : 0},
                      f->centre[2] + u * f->u[2] + v * f->v[2]};
    return l;
}

/* Scattering follows from the beam's momentum, or else from the track's own
 * where the field tells it. */
SG_FN bool fit(const plane_fit_t *a, const track_t *t, line_t *l,
               information_t *info, float *softness)
{
    const model_t *m = &a->model;
    *softness = usual_softness(m, slope2(l));
    for (int i = 0; i < MAX_ITERATIONS; i++) {
        const float qop = l->p[QOP], usual = usual_per_momentum2(m, slope2(l));
        if (!filter(a, t, *softness, l, info)) {
            return false;
        }
        const float variance = info->weight[AT(QOP, QOP)];
        if (!has_field(m) ||
            (i > 0 && square(l->p[QOP] - qop) < 0.01f * variance)) {
            break;
        }
        if (!m->has_momentum &&
            variance < sg_max(usual, square(l->p[QOP])) / 4) {
            *softness = softness_of(m, square(l->p[QOP]) + variance);
        }
    }
    return true;
}

/* False after a fault. */
SG_FN bool list_hits(sg_ctx_t ctx, const plane_fit_t *a, uint32_t index,
                     const track_t *t, int32_t *n_measured)
{
    const uint32_t id = index - a->candidates.rows.offsets[t->event];
    const uint32_t n_rows = SG_EVENT_SIZE(a->input.rows, t->event);
    if (a->ids.hit_id && SG_EVENT_SIZE(a->ids.rows, t->event) != n_rows) {
        sg_fault(ctx, t->event, SG_NONE, FAULT_IDS);
        return false;
    }
    for (uint32_t i = t->begin; i < t->end; i++) {
        const uint32_t own = a->candidates.measurement[i];
        if (own >= n_rows) {
            sg_fault(ctx, t->event, id, FAULT_MEMBER);
            return false;
        }
        const plane_hit_t hit = hit_at(a, t->event, t->first_row + own);
        const bool is_known =
            hit.sensor->id == a->input.geometry_id[t->first_row + own];
        if (!is_known || !is_sound(&hit, &a->input, t->first_row + own)) {
            sg_fault(ctx, t->event, own,
                     is_known ? SG_FAULT_BAD_HIT : SG_FAULT_UNKNOWN_SURFACE);
            return false;
        }
        *n_measured += (int32_t)n_measured_by(hit.variance);
        a->hits.track_id[i] = id;
        a->hits.hit_id[i] =
            a->ids.hit_id ? a->ids.hit_id[a->ids.rows.offsets[t->event] + own]
                          : own;
        a->hits.plane[i] = a->model.planes[hit.sensor->plane].number;
        a->hits.x[i] = hit.x;
        a->hits.y[i] = hit.y;
        a->hits.z[i] = hit.z;
        a->hits.measurement[i] = own;
    }
    return true;
}

SG_FN void slide_along_strips(const plane_fit_t *a, const track_t *t, line_t l)
{
    for (uint32_t i = t->begin; i < t->end; i++) {
        const plane_hit_t hit = hit_at(a, t->event, row_of(a, t, i));
        const sg_plane_frame_t *f = &hit.sensor->frame;
        if (hit.variance[0] == 0 || hit.variance[1] == 0) {
            const float *strip = hit.variance[0] == 0 ? f->u : f->v;
            step_t step = no_step();
            advance_to_plane(&a->model, &l, f, &step);
            const float along = in_frame(&l, f, strip);
            a->hits.x[i] += along * strip[0];
            a->hits.y[i] += along * strip[1];
            a->hits.z[i] += along * strip[2];
        }
    }
}

SG_FN void FOR_FIELD(fit)(sg_ctx_t ctx, const plane_fit_t *a, uint32_t index)
{
    const sg_track_candidates_const_t *c = &a->candidates;
    const sg_plane_tracks_t *out = &a->tracks;
    if (index <= c->rows.n_events) {
        out->rows.offsets[index] = c->rows.offsets[index];
        a->hits.rows.offsets[index] = c->members.offsets[index];
    }
    if (index >= SG_SIZE(c->rows)) {
        return;
    }
    const track_t t = track_at(a, index);
    int32_t n_measured = 0;
    if (!list_hits(ctx, a, index, &t, &n_measured)) {
        return;
    }
    line_t l = {{0, 0, 0, 0, 0}, 0};
    information_t info = {{0}, {0}, 0};
    float way = 1;
    bool is_fitted = t.begin < t.end;
    if (is_fitted) {
        const plane_hit_t first = hit_at(a, t.event, row_of(a, &t, t.begin));
        const line_t start = l = start_of(a, index, &first.sensor->frame, &way);
        is_fitted = fit(a, &t, &l, &info, &a->softness[index]);
        l = is_fitted ? l : start;
    }
    if (is_fitted && n_measured < 2 * (int32_t)(t.end - t.begin)) {
        slide_along_strips(a, &t, l);
    }
    FOR_PARAMS (i, N_FREE_PAIRS) {
        info.weight[i] = is_fitted ? info.weight[i] : 0;
    }
    /* A field that hardly bends the track fits no parameter. */
    const float var_qop = has_field(&a->model) ? info.weight[AT(QOP, QOP)] : 0;
    const bool is_bent =
        var_qop > 0 &&
        var_qop * open_fit(&a->model, &l).weight[AT(QOP, QOP)] < 0.5f;
    out->track_id[index] = index - c->rows.offsets[t.event];
    out->x[index] = l.p[X];
    out->y[index] = l.p[Y];
    out->z[index] = l.z;
    out->tx[index] = l.p[TX];
    out->ty[index] = l.p[TY];
    out->qop[index] = has_field(&a->model) ? way * l.p[QOP] : 0;
    out->way[index] = (int8_t)way;
    out->var_x[index] = info.weight[AT(X, X)];
    out->var_y[index] = info.weight[AT(Y, Y)];
    out->var_tx[index] = info.weight[AT(TX, TX)];
    out->var_ty[index] = info.weight[AT(TY, TY)];
    out->var_qop[index] = var_qop;
    out->cov_x_tx[index] = info.weight[AT(X, TX)];
    out->cov_y_ty[index] = info.weight[AT(Y, TY)];
    out->chi2[index] = is_fitted ? info.chi2 : 0;
    out->ndf[index] = n_measured - 4 - is_bent;
    out->n_measurements[index] = t.end - t.begin;
    out->n_holes[index] = c->n_holes[index];
    out->status[index] = is_fitted ? SG_FIT_DONE : SG_FIT_BROKEN;
}

#endif
