/* Carries the covariance of (l0, l1, phi, theta, q/p, t) from stop to stop.
 *
 *     sg_jacobian_reset     at a stop, after any change to the track
 *     sg_jacobian_follow    after each step
 *     sg_bound_jacobian     at the next stop
 *     sg_transport_covariance
 *
 * Only the derivatives by the first five parameters are carried, and of these
 * only the parts that can change. */
#ifndef SAGITTA_PHYSICS_COVARIANCE_H
#define SAGITTA_PHYSICS_COVARIANCE_H

#include <sagitta/physics/stepper.h>
#include <sagitta/physics/tracks.h>

enum { SG_L0, SG_L1, SG_PHI, SG_THETA, SG_QOP, SG_TIME, SG_BOUND };

/* The azimuth is undefined along z; this bounds its derivatives there. */
#define SG_LEAST_SINE SG_R(1e-6)

typedef struct {
    sg_real_t at[SG_COVARIANCE_SIZE];
} sg_covariance_t;

SG_FN int sg_element_at(int i, int j)
{
    return i > j ? SG_COVARIANCE_AT(i, j) : SG_COVARIANCE_AT(j, i);
}

/* Element (i, j), in either order. */
#define SG_ELEMENT(covariance, i, j) ((covariance).at[sg_element_at(i, j)])

/* How the bound parameters are laid out around a track at a stop. */
typedef struct {
    sg_vec_t axis[2];   /* unit vectors along l0 and l1 */
    sg_real_t scale[2]; /* mm per unit of each */
    /* The stop is where normal . dr + offset . dd = 0. The offset is from a
     * wire to the track, and zero otherwise. */
    sg_vec_t normal, offset;
    sg_vec_t phi, theta; /* unit vectors along the two angles */
    sg_real_t sin_theta;
} sg_frame_t;

/* Off any surface: l0 and l1 lie across the direction. */
SG_FN sg_frame_t sg_curvilinear_frame(sg_vec_t d)
{
    const sg_real_t square = sg_dot_xy(d, d);
    const bool along_z = square < SG_LEAST_SINE * SG_LEAST_SINE;
    const sg_real_t inverse = sg_inverse_root(square + SG_TINY);
    const sg_real_t cosine = square > SG_R(1e-20) ? d.x * inverse : 1;
    const sg_real_t sine = square > SG_R(1e-20) ? d.y * inverse : 0;
    sg_frame_t frame;
    frame.sin_theta = along_z ? SG_LEAST_SINE : square * inverse;
    frame.phi = sg_vec(-sine, cosine, 0);
    frame.theta = sg_vec(d.z * cosine, d.z * sine, -square * inverse);
    frame.axis[0] = frame.phi;
    frame.axis[1] = sg_scale(-1, frame.theta);
    frame.scale[0] = frame.scale[1] = 1;
    frame.normal = d;
    frame.offset = sg_vec(0, 0, 0);
    return frame;
}

SG_FN sg_frame_t sg_surface_frame(const sg_surface_t *surface, sg_vec_t r,
                                  sg_vec_t d)
{
    const uint32_t flags = surface->flags;
    const sg_vec_t w = surface->w;
    sg_frame_t frame = sg_curvilinear_frame(d);
    frame.axis[0] = surface->u;
    frame.axis[1] = surface->v;
    frame.normal = w;
    if (!(flags & (SG_IS_WIRE | SG_IS_CYLINDER | SG_IS_ROUND))) {
        return frame;
    }
    const sg_vec_t out = sg_across(sg_sub(r, surface->centre), w);
    if (flags & SG_IS_WIRE) {
        frame.axis[0] = sg_unit(sg_cross(w, d));
        frame.axis[1] = w;
        frame.normal = sg_across(d, w);
        frame.offset = out;
        return frame;
    }
    const bool at_centre = sg_dot(out, out) < SG_LEAST_SINE * SG_LEAST_SINE;
    const sg_vec_t radial = at_centre ? surface->u : sg_unit(out);
    const sg_vec_t round = sg_cross(w, radial);
    if (flags & SG_IS_CYLINDER) {
        frame.axis[0] = round;
        frame.axis[1] = w;
        frame.scale[0] = flags & SG_IS_CONCENTRIC ? surface->bound0 : 1;
        frame.normal = radial;
    } else {
        frame.axis[0] = radial;
        frame.axis[1] = round;
        frame.scale[1] = sg_max(sg_dot(out, radial), SG_LEAST_SINE);
    }
    return frame;
}

/* Derivatives of position and direction by l0, l1, phi, theta and ln|q/p| at
 * the last stop. In a uniform field they are brought up to date only at the
 * next one, in a single go. */
typedef struct {
    sg_vec_t r[5], d[5];
    sg_real_t length; /* of the steps since */
} sg_jacobian_t;

SG_FN void sg_jacobian_reset(sg_jacobian_t *jacobian, const sg_frame_t *frame)
{
    const sg_vec_t zero = sg_vec(0, 0, 0);
    const sg_real_t swing =
        sg_div(SG_R(-1), sg_dot(frame->normal, frame->normal) + SG_TINY);
    jacobian->d[SG_PHI] = sg_scale(frame->sin_theta, frame->phi);
    jacobian->d[SG_THETA] = frame->theta;
    SG_UNROLL_FULLY
    for (int i = 0; i < 2; i++) {
        jacobian->r[i] = sg_scale(frame->scale[i], frame->axis[i]);
        jacobian->d[i] = zero;
        jacobian->r[SG_PHI + i] =
            sg_scale(swing * sg_dot(frame->offset, jacobian->d[SG_PHI + i]),
                     frame->normal);
    }
    jacobian->r[SG_QOP] = jacobian->d[SG_QOP] = zero;
    jacobian->length = 0;
}

/* In a map this is the derivative of the step's formulas, with the field's
 * gradient taken at its middle. */
SG_FN void sg_jacobian_follow(const sg_transport_config_t *config,
                              uint32_t motion, sg_jacobian_t *jacobian,
                              const sg_track_t *track, const sg_step_t *step)
{
    const sg_real_t h = step->h;
    jacobian->length += h;
    if (motion != SG_MAPPED) {
        return;
    }
    const sg_real_t middle[3] = {step->middle.x, step->middle.y,
                                 step->middle.z};
    sg_real_t b[3], g[9];
    SG_REAL_NAME(sg_bfield_gradient)(config->map, middle, b, g);
    const sg_vec_t current =
        sg_scale(sg_bending(track), sg_along(step->d, h / 2, step->k[1]));
    SG_UNROLL_FULLY
    for (int i = 0; i < 5; i++) {
        const sg_vec_t d = jacobian->d[i];
        const sg_vec_t shift = sg_along(jacobian->r[i], h / 2, d);
        const sg_vec_t push =
            sg_cross(current, sg_vec(sg_dot(sg_vec(g[0], g[1], g[2]), shift),
                                     sg_dot(sg_vec(g[3], g[4], g[5]), shift),
                                     sg_dot(sg_vec(g[6], g[7], g[8]), shift)));
        sg_vec_t k[4];
        SG_UNROLL_FULLY
        for (int stage = 0; stage < 4; stage++) {
            const sg_vec_t ahead =
                stage ? sg_along(d, stage == 3 ? h : h / 2, k[stage - 1]) : d;
            k[stage] =
                sg_add(sg_cross(ahead, step->w[(stage + 1) / 2]),
                       i == SG_QOP ? sg_add(push, step->k[stage]) : push);
        }
        sg_sum_stages(h, k, &jacobian->r[i], &jacobian->d[i]);
    }
}

/* For a turn of w s: sin / w, (1 - cos) / w^2 and (w s - sin) / w^3. */
typedef struct {
    sg_real_t first, second, third;
} sg_turning_t;

/* A series, which holds to single precision for up to a radian. */
SG_FN sg_turning_t sg_small_turning(sg_real_t w2, sg_real_t s)
{
    const sg_real_t a = w2 * s * s;
    sg_turning_t t;
    t.third =
        s * s * s *
        (SG_R(1.0 / 6) - a * (SG_R(1.0 / 120) -
                              a * (SG_R(1.0 / 5040) - a * SG_R(1.0 / 362880))));
    t.second =
        s * s *
        (SG_R(0.5) -
         a * (SG_R(1.0 / 24) - a * (SG_R(1.0 / 720) - a * SG_R(1.0 / 40320))));
    t.first = s - w2 * t.third;
    return t;
}

/* A small part of the turn, doubled as often as needed. */
SG_FN sg_turning_t sg_turning(sg_real_t w2, sg_real_t s)
{
    uint32_t doublings = 0;
    for (; w2 * s * s > SG_R(0.04) && doublings < 64; doublings++) {
        s /= 2;
    }
    sg_turning_t t = sg_small_turning(w2, s);
    for (; doublings > 0; doublings--) {
        const sg_turning_t half = t;
        t.first = 2 * half.first * (1 - w2 * half.second);
        t.second = 2 * half.first * half.first;
        t.third = 2 * (half.third + half.first * half.second);
    }
    return t;
}

/* All steps since the last stop, as one helix that makes the turn `t` and ends
 * with direction `d`. */
SG_FN void sg_jacobian_turn_by(sg_jacobian_t *jacobian, sg_vec_t w, sg_vec_t d,
                               sg_turning_t t)
{
    const sg_real_t s = jacobian->length;
    SG_UNROLL_FULLY
    for (int i = SG_PHI; i <= SG_THETA; i++) {
        const sg_vec_t k = sg_cross(jacobian->d[i], w), j = sg_cross(k, w);
        jacobian->r[i] =
            sg_along(sg_along(jacobian->r[i], t.second, k), t.third, j);
        jacobian->r[i] = sg_along(jacobian->r[i], s, jacobian->d[i]);
        jacobian->d[i] =
            sg_along(sg_along(jacobian->d[i], t.first, k), t.second, j);
    }
    const sg_vec_t k = sg_cross(d, w);
    jacobian->r[SG_QOP] =
        sg_along(sg_scale(t.second, k), -t.third, sg_cross(k, w));
    jacobian->d[SG_QOP] = sg_scale(s, k);
}

SG_FN void sg_jacobian_turn(sg_jacobian_t *jacobian, sg_vec_t w, sg_vec_t d)
{
    sg_jacobian_turn_by(jacobian, w, d,
                        sg_turning(sg_dot(w, w), jacobian->length));
}

/* Derivatives of the bound parameters at a stop by those at the one before.
 * The column of t and the row of q/p are those of the identity. */
typedef struct {
    sg_real_t at[SG_BOUND][5];
} sg_bound_jacobian_t;

/* From a Jacobian that has been brought up to date. */
SG_FN sg_bound_jacobian_t sg_bind_jacobian(const sg_transport_config_t *config,
                                           uint32_t motion,
                                           sg_jacobian_t jacobian,
                                           const sg_track_t *track,
                                           const sg_frame_t *frame)
{
    const sg_real_t s = jacobian.length;
    const sg_vec_t k = sg_curvature(config, motion, track);
    const sg_real_t slope =
        sg_dot(frame->normal, track->d) + sg_dot(frame->offset, k);
    const sg_real_t to_path = sg_div(
        SG_R(-1), sg_size(slope) > SG_LEAST_SINE ? slope : SG_LEAST_SINE);
    const sg_vec_t l0 =
        sg_scale(sg_div(SG_R(1), frame->scale[0]), frame->axis[0]);
    const sg_vec_t l1 =
        sg_scale(sg_div(SG_R(1), frame->scale[1]), frame->axis[1]);
    const sg_vec_t phi =
        sg_scale(sg_div(SG_R(1), frame->sin_theta), frame->phi);
    const bool at_wire = sg_dot(frame->offset, frame->offset) > 0;
    sg_bound_jacobian_t bound;
    SG_UNROLL_FULLY
    for (int i = 0; i < 5; i++) {
        /* Without a gradient, a shift of the start does not turn the track. */
        const bool turns = motion == SG_MAPPED || i >= SG_PHI;
        sg_real_t path = sg_dot(frame->normal, jacobian.r[i]);
        if (turns && at_wire) {
            path += sg_dot(frame->offset, jacobian.d[i]);
        }
        path *= to_path;
        const sg_vec_t r = sg_along(jacobian.r[i], path, track->d);
        const sg_vec_t d =
            turns ? sg_along(jacobian.d[i], path, k) : sg_scale(path, k);
        bound.at[SG_L0][i] = sg_dot(l0, r);
        bound.at[SG_L1][i] = sg_dot(l1, r);
        bound.at[SG_PHI][i] = sg_dot_xy(phi, d);
        bound.at[SG_THETA][i] = sg_dot(frame->theta, d);
        bound.at[SG_QOP][i] = i == SG_QOP ? 1 : 0;
        bound.at[SG_TIME][i] = path * track->clock;
    }
    if (!config->frozen_time) {
        const sg_real_t ratio =
            sg_div(SG_NUMBER(config->mass), sg_momentum(track));
        bound.at[SG_TIME][SG_QOP] += sg_div(s * ratio * ratio, track->clock);
    }
    const sg_real_t per_qop = sg_div(SG_R(1), track->qop);
    SG_UNROLL_FULLY
    for (int i = 0; i < SG_BOUND; i++) {
        bound.at[i][SG_QOP] *= i == SG_QOP ? 1 : per_qop;
    }
    return bound;
}

SG_FN sg_bound_jacobian_t sg_bound_jacobian(const sg_transport_config_t *config,
                                            uint32_t motion,
                                            sg_jacobian_t jacobian,
                                            const sg_track_t *track,
                                            const sg_frame_t *frame)
{
    const sg_real_t s = jacobian.length;
    if (motion == SG_UNIFORM) {
        sg_jacobian_turn(&jacobian, sg_rotation(config, motion, track),
                         track->d);
    } else if (motion == SG_STRAIGHT) {
        jacobian.r[SG_PHI] =
            sg_along(jacobian.r[SG_PHI], s, jacobian.d[SG_PHI]);
        jacobian.r[SG_THETA] =
            sg_along(jacobian.r[SG_THETA], s, jacobian.d[SG_THETA]);
    }
    return sg_bind_jacobian(config, motion, jacobian, track, frame);
}

/* Rows are padded to fill a CPU's vector. A device drops the padding. */
enum { SG_PADDED = 8 };
typedef struct __attribute__((aligned(32))) {
    sg_real_t at[SG_BOUND][SG_PADDED];
} sg_matrix_t;

/* J M */
SG_FN void sg_jacobian_times(const sg_bound_jacobian_t *jacobian,
                             const sg_matrix_t *m, sg_matrix_t *product)
{
    SG_UNROLL_FULLY
    for (int i = 0; i < SG_BOUND; i++) {
        const sg_real_t *row = jacobian->at[i];
        SG_VECTOR_LOOP
        for (int j = 0; j < SG_PADDED; j++) {
            const sg_real_t sum = row[0] * m->at[0][j] + row[1] * m->at[1][j] +
                                  row[2] * m->at[2][j] + row[3] * m->at[3][j] +
                                  row[4] * m->at[4][j];
            product->at[i][j] = i == SG_QOP    ? m->at[i][j]
                                : i == SG_TIME ? sum + m->at[i][j]
                                               : sum;
        }
    }
}

/* J C J^T, as J (J C)^T. */
SG_FN sg_covariance_t sg_transport_covariance(
    const sg_bound_jacobian_t *jacobian, const sg_covariance_t *covariance)
{
    sg_matrix_t m, product;
    SG_UNROLL_FULLY
    for (int i = 0; i < SG_BOUND; i++) {
        SG_UNROLL_FULLY
        for (int j = 0; j < SG_PADDED; j++) {
            m.at[i][j] = j < SG_BOUND ? SG_ELEMENT(*covariance, i, j) : 0;
        }
    }
    sg_jacobian_times(jacobian, &m, &product);
    SG_UNROLL_FULLY
    for (int i = 0; i < SG_BOUND; i++) {
        SG_UNROLL_FULLY
        for (int j = 0; j < SG_BOUND; j++) {
            m.at[i][j] = product.at[j][i];
        }
    }
    sg_jacobian_times(jacobian, &m, &product);
    sg_covariance_t result;
    SG_UNROLL_FULLY
    for (int i = 0; i < SG_BOUND; i++) {
        SG_UNROLL_FULLY
        for (int j = 0; j <= i; j++) {
            result.at[SG_COVARIANCE_AT(i, j)] = product.at[i][j];
        }
    }
    return result;
}

#endif
