/* Solves the fit about a reference. */
#ifndef FIT_SOLVE_H
#define FIT_SOLVE_H

#include <sagitta/kalman/smoother.h>
#include <sagitta/kalman/trace.h>

#include "output.h"

/* Beyond this change of q/p, the losses in material need a new reference. */
#define FAR_MOMENTUM 0.2f   /* relative */
#define FAR_CURVATURE 0.02f /* 1/GeV */
#define MOST_DOUBT 0.1f     /* 1/GeV; see scattering_qop */

/* After a drop; with less, any hit could be the bad one. */
#define LEAST_NDF 2
#define KINK_VARIANCE 25.0f /* of a hard scatter */

typedef struct {
    sg_information_t known; /* at the first node */
    float chi2, worst_chi2;
    uint32_t worst;
    int32_t ndf;
} outcome_t;

/* Without the measurement of member `skipped`, and with a hard scatter on the
 * ways to and from member `kinked`. Either may be SG_NONE. It gives up at a
 * chi2 of `most`. */
SG_FN outcome_t filter_inwards(const fit_t *a, members_t m, float noise_scale,
                               uint32_t skipped, uint32_t kinked, float most)
{
    outcome_t out = {sg_no_information(), 0, 0, m.begin,
                     a->has_field ? -SG_FITTED : 1 - SG_FITTED};
    for (uint32_t i = m.end; i-- > m.begin && !(out.chi2 >= most);) {
        sg_node_t node = a->nodes[i];
        SG_EACH (axis, 0, 2) {
            node.variance[axis] =
                i == skipped ? SG_UNMEASURED : node.variance[axis];
            out.ndf += node.variance[axis] < SG_UNMEASURED;
        }
        float chi2;
        out.known = sg_absorb(&out.known, node.residual, node.variance, &chi2);
        out.chi2 += chi2;
        out.worst = chi2 > out.worst_chi2 ? i : out.worst;
        out.worst_chi2 = sg_maxf(chi2, out.worst_chi2);
        if (i > m.begin) {
            const bool is_kinked = i == kinked || i - 1 == kinked;
            out.known =
                sg_step_back(&out.known, &node,
                             noise_scale * (is_kinked ? KINK_VARIANCE : 1));
        }
    }
    return out;
}

/* The size of the q/p that sets a fitted track's scattering. It is not far
 * under its own error, or a track that is fitted too stiff would get errors far
 * too small. */
SG_FN float scattering_qop(const fit_t *a, float qop, float variance)
{
    const float least = sg_minf(sg_fast_sqrtf(variance / 2), MOST_DOUBT);
    return sg_maxf(sg_absf(qop), a->has_field ? least : 0);
}

/* Solves the nodes, and again while the momentum that set the scattering proves
 * wrong. Returns the member that fits worst, if that may hide an outlier, or
 * else SG_NONE. */
SG_FN uint32_t solve(const fit_t *a, members_t m, solution_t *s)
{
    float assumed =
        sg_absf(a->max_iterations > 1 ? s->fitted.qop : s->start.qop);
    for (uint32_t fits = 1;; fits++) {
        s->noise_scale = sg_noise_scale(&a->world, s->start.qop, assumed);
        const outcome_t out =
            filter_inwards(a, m, s->noise_scale, SG_NONE, SG_NONE, INFINITY);
        const sg_estimate_t estimate = sg_estimate_from(&out.known);
        if (!sg_finitef(out.chi2 + sg_inner(estimate.e.at, estimate.e.at)) ||
            !is_finite_matrix(&estimate.covariance)) {
            s->status = SG_FIT_BROKEN;
            return SG_NONE;
        }
        s->fitted = moved(s->start, estimate.e);
        const float before = assumed;
        assumed = scattering_qop(
            a, s->fitted.qop, estimate.covariance.at[SG_Q_OVER_P][SG_Q_OVER_P]);
        if (fits >= a->max_iterations ||
            sg_absf(assumed - before) <= a->tolerance * before) {
            s->covariance = estimate.covariance;
            s->chi2 = out.chi2;
            s->ndf = out.ndf;
            const bool may_drop =
                s->n_outliers < a->max_outliers && out.ndf > LEAST_NDF;
            return may_drop && 2 * out.worst_chi2 > a->outlier_chi2 ? out.worst
                                                                    : SG_NONE;
        }
    }
}

/* A rough reference gets one more try, which is led less astray. Further ones
 * are for a start that is still far off. */
SG_FN bool needs_new_reference(const fit_t *a, const solution_t *s,
                               uint32_t n_traces)
{
    const sg_vec_t turn = sg_sub(s->fitted.d, s->start.d);
    const float size = sg_absf(s->start.qop);
    const float change = sg_absf(s->fitted.qop - s->start.qop);
    const bool has_moved = change > a->tolerance * size ||
                           sg_dot(turn, turn) > SG_START_ANGLE * SG_START_ANGLE;
    return s->status == SG_FIT_DONE && n_traces < a->max_iterations &&
           (change > FAR_MOMENTUM * size + FAR_CURVATURE ||
            (s->is_rough && (has_moved || n_traces == 1)));
}

#endif
