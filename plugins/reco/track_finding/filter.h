/* A Kalman filter on helices. Its errors lie in the upright plane through the
 * track's point that faces it across the beam, where transport is cheap. */
#ifndef FINDING_FILTER_H
#define FINDING_FILTER_H

#include "priors.h"

#define MAX_TURN 1.0f /* of one step */

#define MAX_STEPS 32
/* Each mm through a field map adds this much to the relative variance of q/pT,
 * for what the helix leaves out. */
#define MAP_VARIANCE 8e-8f
/* A factor on the variance along a strip: those of a track are off alike. */
#define STRIP_DOUBT 6.0f
#define LOSS_ERROR 0.3f /* of an energy loss, whose particle is not known */

/* Loops over the parameters, which must unroll for the matrix to stay in
 * registers. */
#define EACH(i, from, to)                                                      \
    SG_UNROLL_FULLY                                                            \
    for (uint32_t i = (from); (i) < (to); (i)++)

typedef struct {
    helix_t h;
    float c[N_PARAMS][N_PARAMS]; /* the upper triangle */
    float bend;                  /* omega over q/pT, on the latest step */
    float path;
    float forwards;  /* 1 along the momentum, and -1 against it */
    float roughness; /* a factor on the variance of its scattering */
} filter_t;

SG_FN float covariance(const filter_t *f, uint32_t i, uint32_t j)
{
    return i < j ? f->c[i][j] : f->c[j][i];
}

SG_FN float omega_of(const filter_t *f)
{
    return off_zero(f->h.kappa * f->bend, LEAST_OMEGA);
}

/* The derivatives of a step. */
typedef struct {
    float s, cosine, omega, bend, slope;
    float ahead, aside,
        lag; /* the integrals of the cosine: once, twice, thrice */
} step_t;

SG_FN void carry(const step_t *j, float v[N_PARAMS])
{
    const float sine = j->omega * j->ahead, omega = j->bend * v[KAPPA];
    const float gained =
        sine * v[LEFT] + j->omega * (j->aside * v[PHI] + j->lag * omega);
    const float left =
        j->cosine * v[LEFT] + j->ahead * v[PHI] + j->aside * omega;
    v[PHI] = j->cosine * v[PHI] - j->omega * sine * v[LEFT] + j->ahead * omega;
    v[LEFT] = left;
    v[HEIGHT] += j->s * v[SLOPE] - j->slope * gained;
}

SG_FN void carry_covariance(filter_t *f, const step_t *j)
{
    float half[N_PARAMS][N_PARAMS];
    EACH (i, 0, N_PARAMS) {
        EACH (k, 0, N_PARAMS) {
            half[i][k] = covariance(f, i, k);
        }
        carry(j, half[i]);
    }
    EACH (i, 0, N_PARAMS) {
        float row[N_PARAMS];
        EACH (k, 0, N_PARAMS) {
            row[k] = half[k][i];
        }
        carry(j, row);
        EACH (k, i, N_PARAMS) {
            f->c[i][k] = row[k];
        }
    }
}

SG_FN void step(const finding_t *a, filter_t *f, float s)
{
    helix_t *h = &f->h;
    float lift = 0; /* q/pT times the field to the track's left */
    if (!a->is_uniform && sg_absf(s) * (1 + sg_absf(h->slope)) > 25) {
        helix_t half = *h;
        const float quarter = 0.25f * omega_of(f) * s;
        turn_by(&half, quarter, 1 - 0.5f * quarter * quarter);
        const sg_vec_t b = field_at(
            a, sg_along(h->at, 0.5f * s, sg_vec(half.tx, half.ty, h->slope)));
        turn_by(&half, quarter, 1 - 0.5f * quarter * quarter);
        f->bend = bend_in(b, &half);
        lift = h->kappa * (b.y * half.tx - b.x * half.ty);
        f->c[KAPPA][KAPPA] += MAP_VARIANCE * square(h->kappa) * sg_absf(s) *
                              (1 + sg_absf(h->slope));
    }
    const float omega = h->kappa * f->bend, turn = omega * s;
    step_t j;
    j.s = s;
    j.omega = omega;
    j.bend = f->bend;
    j.slope = h->slope;
    j.ahead = s * sinc(turn);
    j.aside = 0.5f * square(s * sinc(0.5f * turn));
    j.lag = s * s * s * (1.0f / 6) * (1 - turn * turn * 0.05f);
    j.cosine = 1 - omega * omega * j.aside;
    const float steeper = lift * s * (1 + h->slope * h->slope);
    h->at.x += j.ahead * h->tx - omega * j.aside * h->ty;
    h->at.y += j.ahead * h->ty + omega * j.aside * h->tx;
    h->at.z += s * (h->slope + 0.5f * steeper);
    turn_by(h, omega * j.ahead, j.cosine);
    h->kappa *= 1 + lift * s * h->slope;
    h->slope += steeper;
    f->path += s;
    carry_covariance(f, &j);
}

SG_FN void advance(const finding_t *a, filter_t *f, float s)
{
    const float per_path = sg_maxf(
        sg_absf(omega_of(f)) * (1 / MAX_TURN),
        a->is_uniform ? 0 : (1 + sg_absf(f->h.slope)) * a->cuts.per_step);
    const uint32_t n = sg_bin_of(sg_absf(s) * per_path, MAX_STEPS) + 1;
    for (uint32_t i = 0; i < n; i++) {
        step(a, f, n > 1 ? sg_fast_divf(s, (float)n) : s);
    }
}

SG_FN sg_vec_t direction_of(const helix_t *h)
{
    return sg_vec(h->tx, h->ty, h->slope);
}

/* `facing` is the direction's part along the normal of the material. A track
 * scatters as the softest that its q/pT allows, which matters in weak fields.
 */
SG_FN void cross_matter(const finding_t *a, filter_t *f, sg_matter_t matter,
                        float facing)
{
    helix_t *h = &f->h;
    const float g = 1 + h->slope * h->slope;
    const float slant =
        sg_minf(sg_fast_divf(sg_fast_sqrtf(g), sg_absf(facing) + 1e-6f), 50);
    const float kappa2 =
        sg_minf(square(h->kappa) + f->c[KAPPA][KAPPA],
                sg_maxf(square(h->kappa), square(a->pass.max_kappa)));
    const float kick = HIGHLAND * a->cuts.scattering_scale * f->roughness *
                       matter.x0 * slant * softness(a, kappa2, h->slope);
    const float lean = h->kappa * h->slope;
    f->c[PHI][PHI] += kick * g;
    f->c[SLOPE][SLOPE] += kick * g * g;
    f->c[KAPPA][SLOPE] += kick * g * lean;

    /* Bethe's bracket is about 13 + 7 beta^2 in what trackers are made of. */
    const float qop2 = sg_fast_divf(square(h->kappa), g);
    const float per_beta2 = 1 + a->cuts.mass2 * qop2;
    const float part = sg_minf(matter.loss * slant * (13 * per_beta2 + 7) *
                                   sg_fast_sqrtf(qop2 * per_beta2),
                               0.5f);
    f->c[KAPPA][KAPPA] += kick * lean * lean +
                          square(LOSS_ERROR * part * h->kappa) * f->roughness;
    h->kappa *= 1 + f->forwards * part;
}

/* A track against a hit's plane. */
typedef struct {
    float s;           /* the path to it */
    float facing;      /* the direction along its normal */
    float residual[2]; /* along a and b, as are the derivatives */
    float by_left[2], by_height[2];
    sg_vec_t direction;
} meeting_t;

/* The axis that a hit measures best. */
SG_FN sg_vec_t axis_of(const hit_t *hit, sg_vec_t direction)
{
    return hit->flags & IS_WIRE ? sg_unit(sg_cross(hit->b, direction)) : hit->a;
}

/* For a hit that is near, as one on the layer at which the track stands. */
SG_FN float path_to_hit(const filter_t *f, const hit_t *hit)
{
    const sg_vec_t d = direction_of(&f->h), left = sg_vec(-d.y, d.x, 0);
    const sg_vec_t to_hit = sg_sub(hit->at, f->h.at);
    const float omega = omega_of(f);
    if (hit->flags & (IS_STRIP | IS_WIRE)) { /* where it meets the plane */
        const sg_vec_t normal = sg_cross(axis_of(hit, d), hit->b);
        const float rate = sg_fast_divf(1, off_zero(sg_dot(normal, d), 1e-2f));
        const float straight = sg_dot(normal, to_hit) * rate;
        const float bent =
            0.5f * omega * straight * sg_dot_xy(normal, left) * rate;
        return straight * (1 - sg_clamp(bent, -0.4f, 0.4f));
    }
    /* Where it passes the point, which holds at any angle. */
    const float chord = sg_fast_divf(
        sg_dot(to_hit, d),
        sg_dot(d, d) * sg_maxf(1 - omega * sg_dot_xy(to_hit, left), 0.5f));
    return chord * (1 - sg_minf(square(omega * chord), 1) * (1.0f / 3));
}

SG_FN meeting_t meet(const filter_t *f, const hit_t *hit)
{
    const helix_t *h = &f->h;
    const sg_vec_t d = direction_of(h), axis = axis_of(hit, d);
    const sg_vec_t normal = sg_cross(axis, hit->b);
    sg_vec_t left = sg_vec(-h->ty, h->tx, 0), to_hit = sg_sub(hit->at, h->at);
    const float omega = omega_of(f);
    meeting_t m;
    m.s = path_to_hit(f, hit);
    const float turn = sg_clamp(omega * m.s, -1, 1), turn2 = turn * turn;
    const float sine = 1 - turn2 * (1.0f / 6),
                versine = 0.5f - turn2 * (1.0f / 24);
    to_hit = sg_along(to_hit, -m.s, sg_vec(d.x * sine, d.y * sine, d.z));
    to_hit = sg_along(to_hit, -versine * turn * m.s, left);
    helix_t there = *h;
    turn_by(&there, turn * sine, 1 - turn2 * versine);
    m.direction = direction_of(&there);
    left = sg_vec(-there.ty, there.tx, 0);
    const float leaning = sg_dot_xy(normal, left);
    m.facing = off_zero(sg_dot(normal, m.direction), 1e-2f);
    const float per_facing = sg_fast_divf(1, m.facing);
    to_hit =
        sg_along(to_hit, -sg_dot(normal, to_hit) * per_facing, m.direction);
    EACH (i, 0, 2) {
        const sg_vec_t e = i ? hit->b : axis;
        const float slide = sg_dot(e, m.direction) * per_facing;
        m.residual[i] = sg_dot(e, to_hit);
        m.by_left[i] = sg_dot_xy(e, left) - slide * leaning;
        m.by_height[i] = e.z - slide * normal.z;
    }
    if (hit->flags & IS_WIRE) {
        m.residual[0] -= with_sign(hit->a.x, m.residual[0]);
    }
    return m;
}

typedef struct {
    float chi2;
    float density; /* of the track on the hit, per mm^2 of its plane */
} match_t;

SG_FN match_t match(const filter_t *f, const hit_t *hit, const meeting_t *m)
{
    const float s = m->s;
    const float ll =
        f->c[LEFT][LEFT] + s * (2 * f->c[LEFT][PHI] + s * f->c[PHI][PHI]);
    const float hh = f->c[HEIGHT][HEIGHT] +
                     s * (2 * f->c[HEIGHT][SLOPE] + s * f->c[SLOPE][SLOPE]);
    const float lh =
        f->c[LEFT][HEIGHT] + s * (f->c[LEFT][SLOPE] + f->c[PHI][HEIGHT]);
    const float l = ll * m->by_left[0] + lh * m->by_height[0];
    const float h = lh * m->by_left[0] + hh * m->by_height[0];
    const float s00 =
        sg_maxf(l * m->by_left[0] + h * m->by_height[0], 0) + hit->var_a;
    const float s01 = l * m->by_left[1] + h * m->by_height[1];
    const float per_s00 = sg_fast_divf(1, s00);
    const float open = sg_maxf(
        ll * square(m->by_left[1]) + hh * square(m->by_height[1]) +
            2 * lh * m->by_left[1] * m->by_height[1] - s01 * s01 * per_s00,
        0);
    const float s11 = open + hit->var_b;
    const float second = m->residual[1] - s01 * per_s00 * m->residual[0];
    float beyond2 = second * second, variance = s11;
    if (hit->flags & IS_STRIP) { /* anywhere along it is as good */
        beyond2 =
            square(sg_maxf(sg_absf(second) - sg_fast_sqrtf(3 * hit->var_b), 0));
        variance = open + 1e-3f * hit->var_b;
    }
    match_t result;
    result.chi2 =
        square(m->residual[0]) * per_s00 + sg_fast_divf(beyond2, variance);
    result.density = falloff(result.chi2) * sg_fast_rsqrtf(s00 * s11) *
                     (hit->flags & IS_STRIP ? 0.72f / TWO_PI : 1 / TWO_PI);
    return result;
}

/* For a track that stands on the hit's plane. A little less than the whole gain
 * is taken off the covariance, so that rounding leaves it positive. */
SG_FN void update(filter_t *f, const hit_t *hit, const meeting_t *m)
{
    float shift[N_PARAMS] = {0, 0, 0, 0, 0};
    EACH (axis, 0, 2) {
        const float by_left = m->by_left[axis], by_height = m->by_height[axis];
        float gain[N_PARAMS];
        EACH (i, 0, N_PARAMS) {
            gain[i] = covariance(f, i, LEFT) * by_left +
                      covariance(f, i, HEIGHT) * by_height;
        }
        const float own =
            sg_maxf(gain[LEFT] * by_left + gain[HEIGHT] * by_height, 0);
        const float weight = sg_fast_divf(
            1,
            own * (1 + 1e-5f) +
                (axis ? hit->var_b * (hit->flags & IS_STRIP ? STRIP_DOUBT : 1)
                      : hit->var_a));
        const float pull = weight * (m->residual[axis] - shift[LEFT] * by_left -
                                     shift[HEIGHT] * by_height);
        EACH (i, 0, N_PARAMS) {
            shift[i] += gain[i] * pull;
            EACH (k, i, N_PARAMS) {
                f->c[i][k] -= gain[i] * weight * gain[k];
            }
        }
    }
    helix_t *h = &f->h;
    h->at = sg_add(h->at, sg_vec(-h->ty * shift[LEFT], h->tx * shift[LEFT],
                                 shift[HEIGHT]));
    const float cosine = sg_fast_rsqrtf(1 + square(shift[PHI]));
    turn_by(h, shift[PHI] * cosine, cosine);
    h->kappa += shift[KAPPA];
    h->slope += shift[SLOPE];
}

#endif
