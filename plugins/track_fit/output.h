/* Turns the filters' parameters into phi and theta, and writes the rows. */
#ifndef FIT_OUTPUT_H
#define FIT_OUTPUT_H

#include "fit.h"
#include "kalman/update.h"

/* A covariance of the direction along `sideways` and across it becomes one of
 * phi and theta. */
SG_FN matrix_t in_angles(matrix_t c, sg_vec_t d, sg_vec_t sideways)
{
    const sg_frame_t frame = sg_curvilinear_frame(d);
    const float cosine = sg_dot(frame.phi, sideways);
    const float sine = sg_dot(frame.theta, sideways);
    const float per_sin = sg_fast_divf(1.0f, frame.sin_theta);
    EACH (side, 0, 2) {
        EACH (i, 0, N_PARAMS) {
            const float along = c.at[SIDEWAYS][i], across = c.at[POLAR][i];
            c.at[SIDEWAYS][i] = per_sin * (cosine * along - sine * across);
            c.at[POLAR][i] = sine * along + cosine * across;
        }
        c = transpose(&c);
    }
    return c;
}

SG_FN bool is_finite_matrix(const matrix_t *m)
{
    float sum = 0;
    EACH (i, 0, N_PARAMS) {
        sum += m->at[i][i];
    }
    return sg_finitef(sum);
}

/* The parameters and their covariance, as they are written. */
typedef struct {
    float local[2], phi, theta, qop;
    matrix_t covariance;
} result_t;

SG_FN void write_state(const sg_track_states_t *out, uint32_t row,
                       const result_t *r)
{
    const matrix_t *c = &r->covariance;
    out->local0[row] = r->local[0];
    out->local1[row] = r->local[1];
    out->phi[row] = r->phi;
    out->theta[row] = r->theta;
    out->qop[row] = r->qop;
    out->var_local0[row] = c->at[0][0];
    out->var_local1[row] = c->at[1][1];
    out->var_phi[row] = c->at[2][2];
    out->var_theta[row] = c->at[3][3];
    out->var_qop[row] = c->at[4][4];
}

SG_FN void write_perigee(const sg_fitted_tracks_t *out, uint32_t row,
                         const result_t *r)
{
    const matrix_t *c = &r->covariance;
    out->d0[row] = r->local[0];
    out->z0[row] = r->local[1];
    out->phi[row] = r->phi;
    out->theta[row] = r->theta;
    out->qop[row] = r->qop;
    out->var_d0[row] = c->at[0][0];
    out->cov_d0_z0[row] = c->at[1][0];
    out->var_z0[row] = c->at[1][1];
    out->cov_d0_phi[row] = c->at[2][0];
    out->cov_z0_phi[row] = c->at[2][1];
    out->var_phi[row] = c->at[2][2];
    out->cov_d0_theta[row] = c->at[3][0];
    out->cov_z0_theta[row] = c->at[3][1];
    out->cov_phi_theta[row] = c->at[3][2];
    out->var_theta[row] = c->at[3][3];
    out->cov_d0_qop[row] = c->at[4][0];
    out->cov_z0_qop[row] = c->at[4][1];
    out->cov_phi_qop[row] = c->at[4][2];
    out->cov_theta_qop[row] = c->at[4][3];
    out->var_qop[row] = c->at[4][4];
}

#endif
