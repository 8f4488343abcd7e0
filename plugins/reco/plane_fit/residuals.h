/* Where each track meets each plane, by its hits on all the others: one filter
 * runs up through the planes and one down, and their sum leaves a plane out. */
#ifndef PLANE_FIT_RESIDUALS_H
#define PLANE_FIT_RESIDUALS_H

#include "track.h"

/* The residuals in the plane's frame, and the square of their length. */
SG_FN float residuals_on(const sg_plane_frame_t *f, const line_t *l,
                         const plane_hit_t *hit, float residual[2])
{
    float own[2], h[2];
    FOR_PARAMS (axis, 2) {
        own[axis] = hit->variance[axis] > 0 ? residual_of(l, hit, axis, h) : 0;
    }
    const sg_plane_frame_t *s = &hit->sensor->frame;
    FOR_PARAMS (axis, 2) {
        const float *to = axis ? f->v : f->u;
        residual[axis] = s->u[0] == f->u[0] && s->u[1] == f->u[1]
                             ? own[axis]
                             : own[0] * dot(s->u, to) + own[1] * dot(s->v, to);
    }
    return square(own[0]) + square(own[1]);
}

SG_FN void find_nearest(const plane_fit_t *a, uint32_t event, uint32_t plane,
                        const line_t *l, node_t *node)
{
    const sg_plane_frame_t *f = &a->model.planes[plane].frame;
    node->nearest = node->hit;
    if (node->hit != SG_NONE) {
        (void)residuals_on(f, l, &node->own, node->residual);
        return;
    }
    const span_t span = a->spans[event * a->model.n_planes + plane];
    float least = SG_FAR;
    node->residual[0] = node->residual[1] = 0;
    for (uint32_t row = ~span.not_begin; row < span.end; row++) {
        const plane_hit_t hit = hit_at(a, event, row);
        float r[2];
        const float distance = residuals_on(f, l, &hit, r);
        if (hit.sensor->plane == plane && distance < least) {
            least = distance;
            node->nearest = row;
            node->residual[0] = r[0];
            node->residual[1] = r[1];
        }
    }
}

/* `above` and the node's own part are both about the reference `l`. */
SG_FN bool predict(const plane_fit_t *a, uint32_t event, uint32_t plane,
                   information_t above, line_t l, node_t *node)
{
    const sg_plane_t *about = &a->model.planes[plane];
    const sg_plane_frame_t *f = &about->frame;
    FOR_PARAMS (i, N_FREE_PAIRS) {
        above.weight[i] += node->weight[i];
    }
    FOR_PARAMS (i, N_FREE) {
        above.pull[i] += node->pull[i];
    }
    if (!solve(&above, &l)) {
        return false;
    }
    step_t step = no_step();
    advance(&a->model, &l, z_on(&l, f), &step);
    if (node->hit == SG_NONE && !is_on(about, &l)) {
        return false;
    }
    FOR_PARAMS (axis, 2) {
        float h[2];
        seen_along(&l, f, axis ? f->v : f->u, h);
        node->local[axis] = in_frame(&l, f, axis ? f->v : f->u);
        node->variance[axis] = between(above.weight, h, h);
    }
    find_nearest(a, event, plane, &l, node);
    return true;
}

SG_FN void carry_to(const model_t *m, information_t *info, line_t *l,
                    const sg_plane_t *plane)
{
    step_t step = no_step();
    advance_to_plane(m, l, &plane->frame, &step);
    carry_information(m, info, &step);
}

SG_FN void add_own(information_t *info, const line_t *l, const node_t *node)
{
    if (node->hit != SG_NONE) {
        add_hit(info, l, &node->own);
    }
}

SG_FN uint32_t cross(const plane_fit_t *a, uint32_t index, node_t *nodes)
{
    const model_t *m = &a->model;
    const sg_plane_tracks_t *fitted = &a->tracks;
    const track_t t = track_at(a, index);
    const int way = (int)fitted->way[index];
    for (uint32_t i = t.begin; i < t.end; i++) {
        const uint32_t row = row_of(a, &t, i);
        const plane_hit_t hit = hit_at(a, t.event, row);
        nodes[hit.sensor->plane].hit = row;
        nodes[hit.sensor->plane].own = hit;
    }
    line_t l = {{fitted->x[index], fitted->y[index], fitted->tx[index],
                 fitted->ty[index], (float)way * fitted->qop[index]},
                fitted->z[index]};
    information_t info = open_fit(m, &l);
    for (uint32_t plane = 0; plane < m->n_planes; plane++) {
        const sg_plane_t *about = &m->planes[plane];
        node_t *node = &nodes[plane];
        carry_to(m, &info, &l, about);
        FOR_PARAMS (k, N_FREE_PAIRS) {
            node->weight[k] = info.weight[k];
        }
        FOR_PARAMS (k, N_FREE) {
            node->pull[k] = info.pull[k];
        }
        node->kick = node->hit != SG_NONE || is_on(about, &l)
                         ? kick_of(about) * a->softness[index]
                         : 0;
        if (plane + 1 < m->n_planes) {
            scatter_information(&info, &l, node->kick);
            add_own(&info, &l, node);
        }
    }
    uint32_t count = 0;
    info = open_fit(m, &l);
    for (uint32_t plane = m->n_planes; plane-- > 0;) {
        const sg_plane_t *about = &m->planes[plane];
        node_t *node = &nodes[plane];
        if (plane + 1 < m->n_planes) {
            carry_to(m, &info, &l, about);
            scatter_information(&info, &l, node->kick);
        }
        if (about->kind != SG_PLANE_PASSIVE &&
            (node->hit != SG_NONE || way_of(m, &l) == way)) {
            node->is_met = predict(a, t.event, plane, info, l, node);
            count += node->is_met;
        }
        add_own(&info, &l, node);
    }
    return count;
}

SG_FN void FOR_FIELD(cross)(sg_ctx_t ctx, const plane_fit_t *a, uint32_t index)
{
    (void)ctx;
    a->before[index] = 0;
    if (index >= SG_SIZE(a->candidates.rows)) {
        return;
    }
    node_t *nodes = a->nodes + (uint64_t)index * a->model.n_planes;
    for (uint32_t plane = 0; plane < a->model.n_planes; plane++) {
        nodes[plane].hit = SG_NONE;
        nodes[plane].is_met = false;
    }
    if (a->tracks.status[index] == 0) {
        a->before[index] = cross(a, index, nodes);
    }
}

#endif
