/* Turns the filters' parameters into phi and theta, and writes the rows. */
#ifndef FIT_OUTPUT_H
#define FIT_OUTPUT_H

#include <sagitta/kalman/travel.h>

#include "fit.h"

SG_FN sg_track_t track_on(const fit_t *a, uint32_t surface,
                          const place_t *place)
{
    const sg_local_t local = {place->local[0], place->local[1]};
    const sg_vec_t r = sg_global(&a->world.transport.geometry.surfaces[surface],
                                 local, place->d);
    return sg_track_at(&a->world, r, place->d, place->qop);
}

SG_FN place_t place_of(const sg_surface_t *surface, const sg_traveller_t *t)
{
    const sg_local_t local = sg_local(surface, t->track.r, t->track.d);
    const place_t place = {
        {local.l0, local.l1}, t->track.d, t->frame.phi, t->track.qop};
    return place;
}

/* The axes of the direction's errors turn with it. */
SG_FN place_t moved(place_t place, sg_vector5_t e)
{
    place.local[0] += e.at[SG_LOCAL0];
    place.local[1] += e.at[SG_LOCAL1];
    place.d =
        sg_unit(sg_along(sg_along(place.d, e.at[SG_SIDEWAYS], place.sideways),
                         e.at[SG_POLAR], sg_cross(place.sideways, place.d)));
    place.sideways = sg_unit(sg_across(place.sideways, place.d));
    place.qop += e.at[SG_Q_OVER_P];
    return place;
}

/* A covariance of the direction along `sideways` and across it becomes one of
 * phi and theta. */
SG_FN sg_matrix5_t in_angles(sg_matrix5_t c, sg_vec_t d, sg_vec_t sideways)
{
    const sg_frame_t frame = sg_curvilinear_frame(d);
    const float cosine = sg_dot(frame.phi, sideways);
    const float sine = sg_dot(frame.theta, sideways);
    const float per_sin = sg_fast_divf(1.0f, frame.sin_theta);
    SG_EACH (side, 0, 2) {
        SG_EACH (i, 0, SG_FITTED) {
            const float along = c.at[SG_SIDEWAYS][i],
                        across = c.at[SG_POLAR][i];
            c.at[SG_SIDEWAYS][i] = per_sin * (cosine * along - sine * across);
            c.at[SG_POLAR][i] = sine * along + cosine * across;
        }
        c = sg_transpose(&c);
    }
    return c;
}

SG_FN bool is_finite_matrix(const sg_matrix5_t *m)
{
    float sum = 0;
    SG_EACH (i, 0, SG_FITTED) {
        sum += m->at[i][i];
    }
    return sg_finitef(sum);
}

/* The parameters and their covariance, as they are written. */
typedef struct {
    float local[2], phi, theta, qop;
    sg_matrix5_t covariance;
} result_t;

SG_FN result_t result_at(const place_t *place, sg_matrix5_t covariance)
{
    const result_t result = {{place->local[0], place->local[1]},
                             sg_phi_of(place->d),
                             sg_theta_of(place->d),
                             place->qop,
                             in_angles(covariance, place->d, place->sideways)};
    return result;
}

/* Of a fit that failed. */
SG_FN result_t blank_result(const solution_t *solution)
{
    const place_t *best = &solution->fitted;
    const result_t result = {{0, 0},
                             sg_phi_of(best->d),
                             sg_theta_of(best->d),
                             best->qop,
                             sg_diagonal_matrix(sg_filled_vector(0))};
    return result;
}

SG_FN void write_state(const sg_track_states_t *out, uint32_t row,
                       const result_t *r)
{
    const sg_matrix5_t *c = &r->covariance;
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

SG_FN void write_kinematics(const fit_output_t *out, uint32_t row,
                            const result_t *r)
{
    float sine, cosine;
    sg_sincosf(r->theta, &sine, &cosine);
    sine = sg_maxf(sg_absf(sine), 1e-18f);
    const float eta = sg_logf((1 + sg_absf(cosine)) / sine);
    out->pt[row] = r->qop != 0 ? sine / sg_absf(r->qop) : 0;
    out->eta[row] = cosine < 0 ? -eta : eta;
    out->charge[row] = (int8_t)((r->qop > 0) - (r->qop < 0));
}

SG_FN void write_perigee(const fit_output_t *out, uint32_t row,
                         const result_t *r)
{
    const sg_matrix5_t *c = &r->covariance;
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
