/* A track near a vertex: a helix along z from its perigee, with its errors. */
#ifndef SAGITTA_VERTEX_HELIX_H
#define SAGITTA_VERTEX_HELIX_H

#include <sagitta/math.h>
#include <sagitta/physics/vertices.h>

enum { D0, Z0, PHI, THETA, QOP, N_PARAMETERS };

/* Beyond this, in mm and 1/GeV, squares would overflow single precision. */
#define LARGEST_PARAMETER 1e6
#define LEAST_VARIANCE 1e-16
#define LEAST_SINE 1e-6

typedef struct {
    double at[N_PARAMETERS];
    double covariance[N_PARAMETERS][N_PARAMETERS];
    double line[2]; /* from which d0 counts */
} helix_t;

/* Tracks that state no line count from `line`. */
SG_INLINE helix_t helix_of(const sg_perigees_const_t *in, uint32_t event,
                           uint32_t row, const double line[2])
{
    const float at[] = {in->d0[row], in->z0[row], in->phi[row], in->theta[row],
                        in->qop[row]};
    const float lower[] = {
        in->var_d0[row],       in->cov_d0_z0[row],     in->var_z0[row],
        in->cov_d0_phi[row],   in->cov_z0_phi[row],    in->var_phi[row],
        in->cov_d0_theta[row], in->cov_z0_theta[row],  in->cov_phi_theta[row],
        in->var_theta[row],    in->cov_d0_qop[row],    in->cov_z0_qop[row],
        in->cov_phi_qop[row],  in->cov_theta_qop[row], in->var_qop[row]};
    helix_t helix;
    for (int i = 0; i < N_PARAMETERS; i++) {
        helix.at[i] = (double)at[i];
        for (int j = 0; j <= i; j++) {
            helix.covariance[i][j] = helix.covariance[j][i] =
                (double)lower[i * (i + 1) / 2 + j];
        }
    }
    helix.line[0] = in->beam_x ? (double)in->beam_x[event] : line[0];
    helix.line[1] = in->beam_y ? (double)in->beam_y[event] : line[1];
    return helix;
}

/* Whether a track was fitted, with numbers in range and positive variances. */
SG_INLINE bool is_usable(const sg_perigees_const_t *in, uint32_t row,
                         const helix_t *helix)
{
    bool usable = !(in->status && in->status[row]) &&
                  helix->at[THETA] > LEAST_SINE &&
                  helix->at[THETA] < SG_PI - LEAST_SINE;
    for (int i = 0; i < N_PARAMETERS; i++) {
        const double variance = helix->covariance[i][i];
        usable = usable && sg_abs(helix->at[i]) < LARGEST_PARAMETER &&
                 variance >= (i <= Z0 ? LEAST_VARIANCE : 0) &&
                 variance < LARGEST_PARAMETER * LARGEST_PARAMETER;
        for (int j = 0; j < i; j++) {
            const double both = helix->covariance[i][j];
            usable = usable &&
                     both * both <= 1.001 * variance * helix->covariance[j][j];
        }
    }
    return usable;
}

/* Where a helix passes a point, as seen along z. */
typedef struct {
    double position[3];
    double cosine, sine, cot; /* of the direction's phi, and of its theta */
    double pt;
    /* How the track's place to the left of its direction, and its z, change
     * with the parameters; and the covariance of those two. */
    double slopes[2][N_PARAMETERS];
    double var_left, cov, var_z;
} passage_t;

SG_INLINE double spread_of(const helix_t *helix, const double *a,
                           const double *b)
{
    double sum = 0;
    for (int i = 0; i < N_PARAMETERS; i++) {
        for (int j = 0; j < N_PARAMETERS; j++) {
            sum += a[i] * helix->covariance[i][j] * b[j];
        }
    }
    return sum;
}

/* `bz` is in GeV / (e mm). The passage is within half a turn of the perigee. */
SG_INLINE passage_t pass(const helix_t *helix, double bz, double x, double y)
{
    double s, c, sin_theta, cos_theta;
    sg_sincos(helix->at[PHI], &s, &c);
    sg_sincos(helix->at[THETA], &sin_theta, &cos_theta);
    const double d0 = helix->at[D0], cot = cos_theta / sin_theta;
    const double k = -helix->at[QOP] * bz / sin_theta; /* d phi / d path */
    const double dx = x - helix->line[0], dy = y - helix->line[1];
    const double ahead = c * dx + s * dy,
                 inwards = 1 - k * (c * dy - s * dx - d0);
    const double size =
        sg_sqrt(k * k * ahead * ahead + inwards * inwards) + 1e-30;
    /* Of the turn: its sine over k, its sine and cosine, 1 - cos over k^2. */
    const double forth = ahead / size, sine = k * forth,
                 cosine = inwards / size;
    const double sag = forth * forth / (1 + cosine + 1e-30);
    const bool is_short = sg_abs(sine) < 0.01 && cosine > 0;
    const double lag = is_short ? k * forth * forth * forth / 6
                                : (sg_atan2(sine, cosine) - sine) / (k * k);
    const double path = forth + k * lag, aside = d0 + k * sag;
    const double k_by_theta = -k * cot, k_by_qop = -bz / sin_theta;
    passage_t out = {
        {helix->line[0] + c * forth - s * aside,
         helix->line[1] + s * forth + c * aside, helix->at[Z0] + cot * path},
        c * cosine - s * sine,
        s * cosine + c * sine,
        cot,
        sin_theta / (sg_abs(helix->at[QOP]) + 1e-30),
        {{cosine, 0, forth + d0 * sine, sag * k_by_theta, sag * k_by_qop},
         {-cot * sine, 1, -cot * (k * sag - d0 * cosine),
          -path / (sin_theta * sin_theta) - cot * lag * k_by_theta,
          -cot * lag * k_by_qop}},
        0,
        0,
        0};
    out.var_left = spread_of(helix, out.slopes[0], out.slopes[0]);
    out.cov = spread_of(helix, out.slopes[0], out.slopes[1]);
    out.var_z = spread_of(helix, out.slopes[1], out.slopes[1]);
    return out;
}

SG_INLINE double determinant_of(const passage_t *passage)
{
    return passage->var_left * passage->var_z - passage->cov * passage->cov;
}

SG_INLINE bool has_errors(const passage_t *passage)
{
    return passage->var_left > LEAST_VARIANCE &&
           passage->var_z > LEAST_VARIANCE &&
           determinant_of(passage) > 1e-6 * passage->var_left * passage->var_z;
}

#endif
