/* Helices around the beam, in single precision. A turn is the change of a
 * helix's azimuth over a path across the beam, and omega is that per mm. */
#ifndef FINDING_HELIX_H
#define FINDING_HELIX_H

#include <sagitta/kernel.h>

#include "finding.h"

#define TWO_PI (2 * SG_PI_F)
#define LEAST_OMEGA 1e-9f /* a straight line, but safe to divide by */

SG_FN float square(float x)
{
    return x * x;
}

SG_FN float with_sign(float size, float of)
{
    return of < 0 ? -size : size;
}

/* `x`, but no nearer to zero than `least`. */
SG_FN float off_zero(float x, float least)
{
    return with_sign(sg_maxf(sg_absf(x), least), x);
}

/* Of an angle within three half turns of zero. */
SG_FN float wrapped(float angle)
{
    return angle > SG_PI_F    ? angle - TWO_PI
           : angle < -SG_PI_F ? angle + TWO_PI
                              : angle;
}

/* atan2, to about 1e-7 of its value. */
SG_FN float angle_of(float y, float x)
{
    const float ax = sg_absf(x), ay = sg_absf(y);
    const float less = sg_minf(ax, ay), more = sg_maxf(ax, ay) + SG_TINY;
    const bool is_wide = less > 0.41421356f * more;
    const float t = sg_fast_divf(is_wide ? less - more : less,
                                 is_wide ? less + more : more);
    const float t2 = t * t;
    const float series =
        -1.0f / 3 +
        t2 * (0.2f + t2 * (-1.0f / 7 + t2 * (0.1106f - t2 * 0.0737f)));
    const float eighth = t + t * t2 * series + (is_wide ? SG_PI_F / 4 : 0);
    const float quarter = ay > ax ? SG_PI_F / 2 - eighth : eighth;
    return with_sign(x < 0 ? SG_PI_F - quarter : quarter, y);
}

/* sin(x) / x, for |x| up to 1.6. */
SG_FN float sinc(float x)
{
    const float x2 = x * x;
    return 1 - x2 * (1.0f / 6) *
                   (1 - x2 * (1.0f / 20) *
                            (1 - x2 * (1.0f / 42) * (1 - x2 * (1.0f / 72))));
}

/* The shorter arc over a chord, to 4e-6 of it: a polynomial in the versine of
 * half the turn. */
SG_FN float arc_over(float chord, float omega)
{
    const float sine2 = square(omega * chord * 0.5f);
    const float v = 1 - sg_fast_sqrtf(sg_maxf(1 - sine2, 0)), v2 = v * v;
    return chord *
           ((1 + v * (1.0f / 3)) +
            v2 * ((0.13449793f + v * 0.04602461f) +
                  v2 * (0.06254046f - v * 0.04249694f + v2 * 0.0368909f)));
}

/* Omega of the circle from `a` through `b` to `c`. */
SG_FN float omega_through(sg_vec_t a, sg_vec_t b, sg_vec_t c)
{
    const sg_vec_t ab = sg_sub(b, a), bc = sg_sub(c, b), ac = sg_sub(c, a);
    return 2 * (ab.x * bc.y - ab.y * bc.x) *
           sg_fast_rsqrtf(sg_dot_xy(ab, ab) * sg_dot_xy(bc, bc) *
                              sg_dot_xy(ac, ac) +
                          1e-12f);
}

SG_FN float distance_xy(sg_vec_t a, sg_vec_t b)
{
    const sg_vec_t between = sg_sub(b, a);
    return sg_fast_sqrtf(sg_dot_xy(between, between));
}

/* From one point to another, within a turn of a track from the beam line. */
SG_FN float path_between(const point_t *from, const point_t *to, float omega)
{
    const float turn = 2 * wrapped(to->phi - from->phi);
    const float chord =
        sg_fast_sqrtf(square(to->x - from->x) + square(to->y - from->y));
    return sg_absf(turn) > 0.2f
               ? sg_fast_divf(turn, omega)
               : with_sign(arc_over(chord, omega), to->r - from->r);
}

SG_FN void turn_by(helix_t *h, float sine, float cosine)
{
    const float tx = h->tx * cosine - h->ty * sine;
    h->ty = h->tx * sine + h->ty * cosine;
    h->tx = tx;
}

/* Points a helix along the circle that leads to `target` within half a turn. */
SG_FN void aim(helix_t *h, sg_vec_t target, float omega)
{
    const float chord = distance_xy(h->at, target) + 1e-6f;
    const float sine = sg_clamp(-0.5f * omega * chord, -1, 1);
    h->tx = sg_fast_divf(target.x - h->at.x, chord);
    h->ty = sg_fast_divf(target.y - h->at.y, chord);
    turn_by(h, sine, sg_fast_sqrtf(1 - sine * sine));
}

/* The helix at another point on it: its direction mirrors in the chord. */
SG_FN helix_t moved_to(helix_t h, sg_vec_t at)
{
    const sg_vec_t chord = sg_sub(at, h.at);
    const float length2 = sg_dot_xy(chord, chord);
    if (length2 > 1) {
        const float twice =
            sg_fast_divf(2 * (chord.x * h.tx + chord.y * h.ty), length2);
        h.tx = twice * chord.x - h.tx;
        h.ty = twice * chord.y - h.ty;
    }
    h.at = at;
    return h;
}

SG_FN helix_t reversed(helix_t h)
{
    const helix_t back = {h.at, -h.tx, -h.ty, -h.slope, -h.kappa};
    return back;
}

/* A helix as the beam line sees it. */
typedef struct {
    float r2;
    float outwards; /* its position along its direction */
    float left;     /* and to the left of that */
} bearing_t;

SG_FN bearing_t bearing_of(const helix_t *h)
{
    const bearing_t bearing = {sg_dot_xy(h->at, h->at),
                               h->at.x * h->tx + h->at.y * h->ty,
                               h->at.y * h->tx - h->at.x * h->ty};
    return bearing;
}

/* The path to a radius, before the helix next turns round; or SG_FAR. It is
 * negative for one just passed. With h = 2 tan(turn / 2) / omega, the radius is
 * a quadratic in h. */
SG_FN float path_to_radius(bearing_t b, float omega, float radius,
                           bool outwards)
{
    const float gap = radius * radius - b.r2;
    const float root2 =
        square(b.outwards) + gap * (1 + omega * (b.left - 0.25f * omega * gap));
    const float root = sg_fast_sqrtf(sg_maxf(root2, 0));
    const float below = outwards ? b.outwards + root : root - b.outwards;
    const float turn = 2 * angle_of(0.5f * omega * (outwards ? gap : -gap),
                                    sg_maxf(below, 1e-3f));
    return root2 < 0 ? SG_FAR : sg_fast_divf(turn, omega);
}

/* The path to the nearest point to the beam line, within half a turn either
 * way. The farthest lies half a turn from it. */
SG_FN float path_to_perigee(bearing_t b, float omega)
{
    return sg_fast_divf(angle_of(-omega * b.outwards, 1 + omega * b.left),
                        omega);
}

/* How far to the left of the beam line the helix passes. */
SG_FN float impact_of(bearing_t b, float omega)
{
    const float twice = 2 * b.left + omega * b.r2;
    return sg_fast_divf(twice,
                        1 + sg_fast_sqrtf(sg_maxf(1 + omega * twice, 0)));
}

SG_FN sg_vec_t field_at(const finding_t *a, sg_vec_t at)
{
    if (a->is_uniform) {
        return sg_vec(0, 0, a->field.constantf[2]);
    }
    const float position[3] = {at.x + a->beam.x, at.y + a->beam.y, at.z};
    float b[3];
    sg_bfield_lookupf(&a->field, a->field_nodes, position, b, NULL);
    return sg_vec(b[0], b[1], b[2]);
}

/* Omega over q/pT. */
SG_FN float bend_in(sg_vec_t field, const helix_t *h)
{
    return h->slope * (field.x * h->tx + field.y * h->ty) - field.z;
}

#endif
