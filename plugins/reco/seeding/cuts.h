/* The cuts on doublets and triplets. They are free of branches and divisions,
 * so that a CPU's compiler turns loops over them into vector code. */
#ifndef SEEDING_CUTS_H
#define SEEDING_CUTS_H

#include "middle.h"

/* A point as its middle sees it. In the conformal coordinates (u, v), a circle
 * through the middle is a straight line. */
typedef struct {
    float cot; /* of theta, from the inner point to the outer */
    float u, v;
    float var_cot;
} doublet_t;

/* A point in the frame at the middle whose x axis points away from the beam. */
typedef struct {
    float x, y, chord2;
} offset_t;

SG_FN offset_t offset_of(const middle_t *m, point_t p)
{
    const float dx = p.x - m->p.x, dy = p.y - m->p.y;
    const offset_t o = {mul_add(dx, m->cos_phi, dy * m->sin_phi),
                        mul_add(dy, m->cos_phi, -dx * m->sin_phi),
                        mul_add(dx, dx, dy * dy)};
    return o;
}

/* Both circles of the least radius R through the points M and N must have
 * their centres beyond R - impact_max. For a chord L, the nearer centre's
 * squared distance is R^2 + M.N - |M x N| sqrt(4 R^2 / L^2 - 1); the margin is
 * (R^2 - (R - impact_max)^2) / 2R. Chords beyond 2R pass. */
SG_FN bool passes_helix_test(const cuts_t *c, float r, offset_t o)
{
    const float k = c->helix_curvature, cross = r * o.y;
    const float room = mul_add(r * k, r + o.x, c->helix_margin);
    const float cosine2 = mul_add(-k * k, o.chord2, 1);
    return (room * sg_absf(room) * o.chord2 > cosine2 * cross * cross) |
           (cosine2 < 0);
}

SG_FN float radial_step(const middle_t *m, side_t side, point_t p)
{
    return side == TOPS ? p.r - m->p.r : m->p.r - p.r;
}

SG_FN bool in_radial_reach(const cuts_t *c, float dr)
{
    return (dr > c->delta_r_min) & (dr < c->delta_r_max);
}

SG_FN bool is_doublet(const cuts_t *c, const middle_t *m, side_t side,
                      point_t p)
{
    const float dr = radial_step(m, side, p);
    const float dz = side == TOPS ? p.z - m->p.z : m->p.z - p.z;
    const float origin = mul_add(m->p.z, dr, -m->p.r * dz);
    return in_radial_reach(c, dr) &
           (sg_absf(dz) < sg_minf(c->cot_theta_max * dr, c->delta_z_max)) &
           (origin > c->collision_min * dr) & (origin < c->collision_max * dr) &
           passes_helix_test(c, m->p.r, offset_of(m, p));
}

SG_FN bool in_z_neighbourhood(const grid_t *g, const middle_t *m, float z)
{
    return !g->z_bins_cut ||
           z_bin_of(g, z) + g->scope_below - z_bin_of(g, m->p.z) <=
               g->scope_below + g->scope_above;
}

SG_FN doublet_t make_doublet(const middle_t *m, side_t side, point_t p,
                             float var_r, float var_z)
{
    const offset_t o = offset_of(m, p);
    const float w = sg_fast_rsqrtf(o.chord2), w2 = w * w;
    const float cot = sg_mulf(side == TOPS ? p.z - m->p.z : m->p.z - p.z, w);
    const doublet_t d = {
        cot, sg_mulf(o.x, w2), sg_mulf(o.y, w2),
        sg_mulf(mul_add(cot * cot, m->var_r + var_r, m->var_z + var_z), w2)};
    return d;
}

SG_FN doublet_t load_doublet(const seeding_args_t *a, const middle_t *m,
                             side_t side, uint32_t place, point_t p,
                             bool with_variances)
{
    if (with_variances) {
        const origin_t origin = a->origins[place];
        return make_doublet(m, side, p, origin.var_r, origin.var_z);
    }
    doublet_t d = make_doublet(m, side, p, 0, 0);
    d.var_cot = 0;
    return d;
}

/* The largest squared kink in cot theta that scattering explains. */
SG_FN float kink2_limit(const cuts_t *c, doublet_t bottom)
{
    return mul_add(bottom.cot, bottom.cot, 1) * c->scattering2;
}

/* The uncertainty of the difference in cot theta. */
SG_FN float kink_error(const middle_t *m, doublet_t b, doublet_t t)
{
    const float weights = sg_fast_sqrtf(mul_add(b.u, b.u, b.v * b.v) *
                                        mul_add(t.u, t.u, t.v * t.v));
    const float shared = mul_add(b.cot * t.cot, m->var_r, m->var_z);
    return sg_fast_sqrtf(
        sg_maxf(mul_add(2 * shared, weights, b.var_cot + t.var_cot), 0));
}

/* The line v = (dv u + intercept) / du through a bottom and a top. */
typedef struct {
    float du, dv, intercept;
} line_t;

SG_FN line_t line_through(doublet_t b, float top_u, float top_v)
{
    const float du = top_u - b.u, dv = top_v - b.v;
    const line_t line = {du, dv, mul_add(b.v, du, -b.u * dv)};
    return line;
}

/* To first order. */
SG_FN float impact_of(const middle_t *m, line_t line)
{
    return sg_fast_divf(sg_absf(mul_add(-line.intercept, m->p.r, line.dv)) *
                            m->p.r,
                        sg_absf(line.du));
}

/* The signed inverse of the circle's diameter. */
SG_FN float curvature_of(line_t line)
{
    return sg_mulf(
        line.du < 0 ? -line.intercept : line.intercept,
        sg_fast_rsqrtf(mul_add(line.du, line.du, line.dv * line.dv)));
}

/* `turn` is the line's intercept in units of the least diameter, so that
 * bend / norm is (min_pt / pT)^2, which also scales the scattering. */
SG_FN bool is_triplet(const cuts_t *c, const middle_t *m, doublet_t b,
                      doublet_t t, float impact_max, bool with_variances)
{
    float kink = sg_absf(b.cot - t.cot);
    if (with_variances) {
        kink = sg_maxf(kink - kink_error(m, b, t), 0);
    }
    const float du = t.u - b.u, dv = t.v - b.v;
    const float turn =
        mul_add(b.v * c->helix_diameter, du, -(b.u * c->helix_diameter) * dv);
    const float bend = turn * turn, norm = mul_add(du, du, dv * dv);
    const float miss = mul_add(-turn, m->p.r * c->helix_curvature, dv);
    return (bend <= norm) &
           (sg_absf(miss) <= impact_max * m->per_r * sg_absf(du)) &
           (kink * kink * norm <=
            kink2_limit(c, b) * sg_maxf(bend, c->stiff_share * norm));
}

#endif
