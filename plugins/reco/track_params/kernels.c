/* The helix through the three points of a seed. */
#include "track_params.h"
#include <sagitta/kernel.h>

typedef struct {
    float phi, theta, qop, var_qop;
} estimate_t;

SG_FN sg_vec_t between(const bound_points_const_t *p, uint32_t from,
                       uint32_t to)
{
    return sg_vec(p->x[to] - p->x[from], p->y[to] - p->y[from],
                  p->z[to] - p->z[from]);
}

/* `middle` and `top` are measured from the bottom point. The frame has Z along
 * the field and the middle at Y = 0; there the circle through the origin is
 * the line v = slope u + offset in (u, v) = (X, Y) / (X^2 + Y^2). */
SG_FN estimate_t fit_helix(const estimate_args_t *a, sg_vec_t middle,
                           sg_vec_t top)
{
    const sg_vec_t ez = a->along, normal = sg_cross(ez, middle);
    const float u1 = 1 / sg_sqrtf(sg_dot(normal, normal));
    const sg_vec_t ey = sg_scale(u1, normal);
    const sg_vec_t ex = sg_cross(ey, ez);

    const float x = sg_dot(top, ex), y = sg_dot(top, ey),
                chord2 = x * x + y * y;
    const float u2 = x / chord2, v2 = y / chord2;
    const float slope = v2 / (u2 - u1), offset = v2 - slope * u2;
    const float secant = sg_sqrtf(1 + slope * slope);
    const float curvature = -2 * offset / secant;

    const float chord = sg_sqrtf(chord2);
    const float sine = sg_minf(1, sg_absf(0.5f * chord * curvature));
    const float arc = sine > 1e-4f ? chord * sg_asinf(sine) / sine : chord;
    const float rise = sg_dot(top, ez) / arc, up = rise * secant;
    const sg_vec_t d = sg_along(sg_along(ex, slope, ey), up, ez);

    const float across2 = sg_dot_xy(d, d);
    estimate_t e;
    e.phi = sg_atan2f(d.y, d.x);
    e.theta = sg_atan2f(sg_sqrtf(across2), d.z);
    /* Adding 0 turns the -0 of a straight line into 0. */
    e.qop = curvature / (a->field * sg_sqrtf(1 + rise * rise)) + 0.0f;
    const float from_theta =
        a->qop_inflation * a->variance[THETA] * d.z * d.z / across2;
    e.var_qop = a->variance[QOP] + a->var_qopt * across2 / sg_dot(d, d) +
                (a->var_pt_rel + from_theta) * e.qop * e.qop;
    return e;
}

SG_FN void write_estimate(const estimate_args_t *a, uint32_t row, estimate_t e,
                          uint8_t rejected)
{
    const sg_track_params_t *out = &a->params;
    out->rejected[row] = rejected;
    out->phi[row] = rejected ? 0 : e.phi;
    out->theta[row] = rejected ? 0 : e.theta;
    out->qop[row] = rejected ? 0 : e.qop;
    out->time[row] = 0;
    out->var_local0[row] = rejected ? 0 : a->variance[LOCAL0];
    out->var_local1[row] = rejected ? 0 : a->variance[LOCAL1];
    out->var_phi[row] = rejected ? 0 : a->variance[PHI];
    out->var_theta[row] = rejected ? 0 : a->variance[THETA];
    out->var_qop[row] = rejected ? 0 : e.var_qop;
    out->var_time[row] = rejected ? 0 : a->variance[TIME];
}

SG_FN void estimate_params(sg_ctx_t ctx, const estimate_args_t *a, uint32_t row)
{
    const bound_points_const_t *points = &a->points;
    const triples_const_t *seeds = &a->seeds;
    if (row <= seeds->rows.n_events) {
        a->params.rows.offsets[row] = seeds->rows.offsets[row];
    }
    if (row >= SG_SIZE(seeds->rows)) {
        return;
    }
    const uint32_t event = SG_EVENT_OF(seeds->rows, row);
    const uint32_t b = seeds->bottom[row], m = seeds->middle[row],
                   t = seeds->top[row];
    if (sg_max_u32(b, sg_max_u32(m, t)) >= SG_EVENT_SIZE(points->rows, event)) {
        sg_fault(ctx, event, row - seeds->rows.offsets[event], FAULT_INDEX);
        return;
    }
    const uint32_t first = points->rows.offsets[event], at = first + b;
    a->params.geometry_id[row] =
        points->geometry_id ? points->geometry_id[at] : 0;
    a->params.local0[row] = points->local0 ? points->local0[at] : 0;
    a->params.local1[row] = points->local1 ? points->local1[at] : 0;

    const estimate_t e = fit_helix(a, between(points, at, first + m),
                                   between(points, at, first + t));
    /* Rounding can hide that the last two points coincide across the field. */
    const sg_vec_t apart =
        sg_cross(a->along, between(points, first + m, first + t));
    const bool fixed = sg_dot(apart, apart) > 0 &&
                       sg_finitef(e.phi + e.theta + e.qop + e.var_qop);
    write_estimate(a, row, e,
                   a->field == 0 ? (uint8_t)SG_PARAMS_NO_FIELD
                   : fixed       ? (uint8_t)SG_PARAMS_ACCEPTED
                                 : (uint8_t)SG_PARAMS_NO_HELIX);
}
SG_ITEM_KERNEL(estimate_params, estimate_args_t, 256, 4)
