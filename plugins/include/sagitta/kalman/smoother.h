/* A square-root information filter over a track's nodes, and its smoother.
 *
 *     beyond = sg_no_information();
 *     for each node, from the last:
 *         known[i] = sg_absorb(&beyond, node->residual, node->variance, &chi2);
 *         beyond = sg_step_back(&known[i], node, 1);
 *     estimate = sg_estimate_from(&known[0]);
 *     for each node, from the second:
 *         sg_step_on(&estimate, &known[i], node, 1);
 *
 * The filter starts from no knowledge, so the start does not bias the result.
 * It works with reflections and with roots of the information, which span half
 * as many digits as a covariance. The smoother only ever adds covariances.
 * Hence no variance can turn negative, and single precision is enough. */
#ifndef SAGITTA_KALMAN_SMOOTHER_H
#define SAGITTA_KALMAN_SMOOTHER_H

#include <sagitta/kalman/matrix.h>

/* All that is assumed, so that what no hit fixes stays finite: the inverse
 * standard deviations, in mm, rad and 1/GeV, about the last node. */
SG_FN sg_information_t sg_no_information(void)
{
    const sg_vector5_t loose = {{1e-3f, 1e-3f, 0.5f, 0.5f, 1e-2f}};
    const sg_information_t none = {sg_diagonal_matrix(loose),
                                   sg_filled_vector(0)};
    return none;
}

/* Joins a measurement to the equations, and makes their root upper triangular.
 * What is left of the right sides is the measurement's `chi2`. */
SG_FN sg_information_t sg_absorb(const sg_information_t *beyond,
                                 const float residual[2],
                                 const float variance[2], float *chi2)
{
    sg_matrix5_t columns = sg_transpose(&beyond->root);
    sg_vector5_t left = beyond->target;
    sg_information_t known = {sg_diagonal_matrix(sg_filled_vector(0)),
                              sg_filled_vector(0)};
    SG_EACH (j, 0, SG_FITTED) {
        const float *column = columns.at[j];
        const bool is_measured = j < 2 && variance[j % 2] < SG_UNMEASURED;
        const float weight = is_measured ? sg_fast_rsqrtf(variance[j % 2]) : 0;
        const float own = is_measured ? weight * residual[j % 2] : 0;
        const float square = weight * weight + sg_inner(column, column);
        const float scale = sg_fast_rsqrtf(square + SG_TINY);
        known.root.at[j][j] = square * scale;
        const float mirror =
            j < 2 ? sg_fast_divf(1.0f, square * scale + weight + SG_TINY)
                  : scale;
        SG_EACH (k, j + 1, SG_FITTED) {
            known.root.at[j][k] = scale * sg_inner(column, columns.at[k]);
            SG_EACH (i, 0, SG_FITTED) {
                columns.at[k][i] -= mirror * known.root.at[j][k] * column[i];
            }
        }
        known.target.at[j] = scale * (weight * own + sg_inner(column, left.at));
        SG_EACH (i, 0, SG_FITTED) {
            left.at[i] -= mirror * (known.target.at[j] + own) * column[i];
        }
    }
    *chi2 = sg_inner(left.at, left.at);
    return known;
}

SG_FN sg_matrix5_t sg_leg_of(const sg_node_t *node)
{
    sg_matrix5_t leg = sg_diagonal_matrix(sg_filled_vector(node->by_qop));
    SG_EACH (i, 0, SG_Q_OVER_P) {
        SG_EACH (j, 0, SG_FITTED) {
            leg.at[i][j] = node->leg[i][j];
        }
    }
    return leg;
}

SG_FN sg_matrix5_t sg_noise_of(const sg_node_t *node, float scale)
{
    sg_matrix5_t noise;
    SG_EACH (i, 0, SG_FITTED) {
        SG_EACH (j, 0, i + 1) {
            noise.at[i][j] = noise.at[j][i] =
                scale * node->noise[i * (i + 1) / 2 + j];
        }
    }
    return noise;
}

SG_FN sg_vector5_t sg_change_of(const sg_node_t *node)
{
    const float *c = node->change;
    const sg_vector5_t change = {{c[0], c[1], c[2], c[3], 0}};
    return change;
}

/* The noise widens the equations' errors to 1 + root noise root^T = L L^T.
 * Returns them times the inverse of L, which makes the errors 1 again. */
SG_FN sg_information_t sg_whiten(sg_information_t equations,
                                 const sg_matrix5_t *root,
                                 const sg_matrix5_t *noise)
{
    const sg_matrix5_t half = sg_upper_product(root, noise);
    const sg_matrix5_t turned = sg_transpose(&half);
    sg_matrix5_t l = sg_upper_product(root, &turned);
    SG_EACH (j, 0, SG_FITTED) {
        const float scale = sg_fast_rsqrtf(1 + sg_maxf(l.at[j][j], 0));
        equations.target.at[j] *= scale;
        SG_EACH (k, 0, SG_FITTED) {
            equations.root.at[j][k] *= scale;
        }
        SG_EACH (i, j + 1, SG_FITTED) {
            l.at[i][j] *= scale;
            SG_EACH (k, j + 1, i + 1) {
                l.at[i][k] -= l.at[i][j] * l.at[k][j];
            }
            equations.target.at[i] -= l.at[i][j] * equations.target.at[j];
            SG_EACH (k, 0, SG_FITTED) {
                equations.root.at[i][k] -= l.at[i][j] * equations.root.at[j][k];
            }
        }
    }
    return equations;
}

/* What is known at `node` says this about the node before it. The noise between
 * them is multiplied by `scale`. */
SG_FN sg_information_t sg_step_back(const sg_information_t *known,
                                    const sg_node_t *node, float scale)
{
    const sg_matrix5_t leg = sg_leg_of(node), noise = sg_noise_of(node, scale);
    sg_information_t before;
    before.root = sg_upper_product(&known->root, &leg);
    before.target = sg_combine(known->target, 1,
                               sg_apply(&before.root, sg_change_of(node)));
    return sg_whiten(before, &known->root, &noise);
}

/* The fitted track's difference from a node. */
typedef struct {
    sg_vector5_t e;
    sg_matrix5_t covariance;
} sg_estimate_t;

SG_FN sg_estimate_t sg_estimate_from(const sg_information_t *known)
{
    const sg_matrix5_t inverse = sg_invert_upper(&known->root);
    const sg_estimate_t estimate = {sg_apply(&inverse, known->target),
                                    sg_symmetric_product(&inverse, &inverse)};
    return estimate;
}

/* Carries the estimate on to `node`. What is `known` there tells which part of
 * the noise came about, as a Kalman update in Joseph's form. */
SG_FN void sg_step_on(sg_estimate_t *s, const sg_information_t *known,
                      const sg_node_t *node, float scale)
{
    const sg_matrix5_t leg = sg_leg_of(node), noise = sg_noise_of(node, scale);
    const sg_information_t unit = {sg_diagonal_matrix(sg_filled_vector(1)),
                                   sg_filled_vector(0)};
    const sg_matrix5_t white = sg_whiten(unit, &known->root, &noise).root;
    const sg_matrix5_t root = sg_product(&white, &known->root);
    const sg_matrix5_t pulled = sg_product(&root, &noise);
    const sg_matrix5_t half = sg_transpose(&pulled);
    const sg_matrix5_t gain = sg_product(&half, &white);
    sg_matrix5_t keep = sg_product(&half, &root);
    SG_EACH (i, 0, SG_FITTED) {
        SG_EACH (j, 0, SG_FITTED) {
            keep.at[i][j] = unit.root.at[i][j] - keep.at[i][j];
        }
    }
    const sg_vector5_t predicted =
        sg_apply(&leg, sg_combine(s->e, -1, sg_change_of(node)));
    const sg_vector5_t miss =
        sg_combine(known->target, -1, sg_apply(&known->root, predicted));
    s->e = sg_combine(predicted, 1, sg_apply(&gain, miss));
    const sg_matrix5_t wide =
        sg_matrix_sum(sg_sandwich(&leg, &s->covariance), &noise);
    const sg_matrix5_t from_hits = sg_symmetric_product(&gain, &gain);
    s->covariance = sg_matrix_sum(sg_sandwich(&keep, &wide), &from_hits);
}

#endif
