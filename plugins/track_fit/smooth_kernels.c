/* The fit proper: a square-root information filter and its smoother.
 *
 * The filter starts from no knowledge, so the seed does not bias the result. It
 * works with rotations and with roots of the information, which span half as
 * many digits as a covariance. The smoother only ever adds covariances. Hence
 * no variance can turn negative, and single precision is enough. */
#define SG_CPU_VECTORS
#include "output.h"

/* All that is assumed, so that what no hit fixes stays finite: the inverse
 * standard deviations, in mm, rad and 1/GeV, about the trace's last state. */
#define LOOSE_POSITION 1e-3f
#define LOOSE_ANGLE 0.5f
#define LOOSE_QOP 1e-2f

/* The equations root e = target, each with an error of 1. */
typedef struct {
    matrix_t root;
    vector_t target;
} information_t;

/* Rotates one more equation into the triangle. Returns what is left of its
 * right side, whose square adds to chi2. */
SG_FN float absorb(information_t *known, vector_t row, float target)
{
    EACH (i, 0, N_PARAMS) {
        const float pivot = known->root.at[i][i];
        const float square = pivot * pivot + row.at[i] * row.at[i];
        const float scale = sg_fast_rsqrtf(square + SG_TINY);
        const bool turns = square > 1e6f * SG_TINY;
        const float c = turns ? pivot * scale : 1;
        const float s = turns ? row.at[i] * scale : 0;
        EACH (j, i, N_PARAMS) {
            const float upper = known->root.at[i][j];
            known->root.at[i][j] = c * upper + s * row.at[j];
            row.at[j] = c * row.at[j] - s * upper;
        }
        const float upper = known->target.at[i];
        known->target.at[i] = c * upper + s * target;
        target = c * target - s * upper;
    }
    return target;
}

/* The noise widens the equations' errors to 1 + root noise root^T = L L^T.
 * Returns the inverse of L, which makes them 1 again. */
SG_FN matrix_t whitening(const matrix_t *root, const matrix_t *noise)
{
    matrix_t l = sandwich(root, noise);
    matrix_t inverse = diagonal_matrix(filled_vector(1));
    EACH (j, 0, N_PARAMS) {
        const float scale = sg_fast_rsqrtf(1 + sg_maxf(l.at[j][j], 0));
        EACH (k, 0, j + 1) {
            inverse.at[j][k] *= scale;
        }
        EACH (i, j + 1, N_PARAMS) {
            l.at[i][j] *= scale;
            EACH (k, j + 1, i + 1) {
                l.at[i][k] -= l.at[i][j] * l.at[k][j];
            }
            EACH (k, 0, j + 1) {
                inverse.at[i][k] -= l.at[i][j] * inverse.at[j][k];
            }
        }
    }
    return inverse;
}

/* What the equations at `next` say about the node before it. */
SG_FN information_t step_back(const information_t *known, const node_t *next,
                              vector_t change)
{
    const matrix_t white = whitening(&known->root, &next->noise);
    const matrix_t root = product(&white, &known->root);
    information_t before;
    before.root = product(&root, &next->leg);
    before.target =
        combine(apply(&white, known->target), 1, apply(&before.root, change));
    return before;
}

/* Leaves in each node what it and those beyond it tell. */
SG_FN void filter_inwards(const fit_t *a, members_t m, solution_t *solution)
{
    const vector_t loose = {
        {LOOSE_POSITION, LOOSE_POSITION, LOOSE_ANGLE, LOOSE_ANGLE, LOOSE_QOP}};
    information_t beyond = {diagonal_matrix(loose), filled_vector(0)};
    solution->chi2 = 0;
    solution->ndf = a->has_field ? -N_PARAMS : 1 - N_PARAMS;
    for (uint32_t i = m.end; i-- > m.begin;) {
        node_t *node = &a->nodes[i];
        information_t known = {diagonal_matrix(filled_vector(0)),
                               filled_vector(0)};
        EACH (axis, 0, 2) {
            const bool measured = node->variance[axis] < UNMEASURED;
            const float weight =
                measured ? sg_fast_rsqrtf(node->variance[axis]) : 0;
            known.root.at[axis][axis] = weight;
            known.target.at[axis] = weight * node->residual[axis];
            solution->ndf += measured;
        }
        float chi2 = 0;
        EACH (k, 0, N_PARAMS) {
            const float *r = beyond.root.at[k];
            const vector_t row = {{r[0], r[1], r[2], r[3], r[4]}};
            const float left = absorb(&known, row, beyond.target.at[k]);
            chi2 += left * left;
        }
        node->root = known.root;
        node->target = known.target;
        a->states.chi2[i] = chi2;
        solution->chi2 += chi2;
        if (i > m.begin) {
            beyond = step_back(&known, node, a->nodes[i - 1].change);
        }
    }
}

SG_FN matrix_t invert_triangle(const matrix_t *upper)
{
    matrix_t inverse = diagonal_matrix(filled_vector(0));
    EACH (back, 0, N_PARAMS) {
        const int i = N_PARAMS - 1 - back;
        const float scale = sg_fast_divf(1.0f, upper->at[i][i]);
        inverse.at[i][i] = scale;
        EACH (j, i + 1, N_PARAMS) {
            EACH (k, i + 1, j + 1) {
                inverse.at[i][j] -= scale * upper->at[i][k] * inverse.at[k][j];
            }
        }
    }
    return inverse;
}

/* The fitted track's difference from a node. */
typedef struct {
    vector_t e;
    matrix_t covariance;
} estimate_t;

/* Carries the estimate on to `node`. The hits from there on tell which part of
 * the noise came about, as a Kalman update in Joseph's form. */
SG_FN void step_on(estimate_t *s, vector_t change, const node_t *node)
{
    const matrix_t white = whitening(&node->root, &node->noise);
    const matrix_t root = product(&white, &node->root);
    const matrix_t pulled = product(&root, &node->noise);
    const matrix_t half = transpose(&pulled);
    const matrix_t gain = product(&half, &white);
    matrix_t keep = product(&half, &root);
    EACH (i, 0, N_PARAMS) {
        EACH (j, 0, N_PARAMS) {
            keep.at[i][j] = (i == j ? 1.0f : 0.0f) - keep.at[i][j];
        }
    }
    const vector_t predicted = apply(&node->leg, combine(s->e, -1, change));
    const vector_t miss =
        combine(node->target, -1, apply(&node->root, predicted));
    s->e = combine(predicted, 1, apply(&gain, miss));
    const matrix_t wide =
        matrix_sum(sandwich(&node->leg, &s->covariance), &node->noise);
    const matrix_t from_hits = symmetric_product(&gain, &gain);
    s->covariance = matrix_sum(sandwich(&keep, &wide), &from_hits);
}

/* Writes a node's state, and returns it but for the position. */
SG_FN solution_t emit_state(const fit_t *a, uint32_t member,
                            const estimate_t *s, solution_t state)
{
    const node_t *node = &a->nodes[member];
    const float *e = s->e.at;
    state.d = sg_unit(sg_along(sg_along(node->d, e[SIDEWAYS], node->sideways),
                               e[POLAR], sg_cross(node->sideways, node->d)));
    state.sideways = sg_unit(sg_across(node->sideways, state.d));
    state.qop = node->qop + e[QOP];
    state.covariance = s->covariance;
    const result_t result = {
        {node->local[0] + e[LOCAL0], node->local[1] + e[LOCAL1]},
        phi_of(state.d),
        theta_of(state.d),
        state.qop,
        in_angles(s->covariance, state.d, state.sideways)};
    write_state(&a->states, member, &result);
    a->states.residual0[member] =
        node->variance[0] < UNMEASURED ? node->residual[0] - e[LOCAL0] : 0;
    a->states.residual1[member] =
        node->variance[1] < UNMEASURED ? node->residual[1] - e[LOCAL1] : 0;
    return state;
}

SG_FN void smooth(sg_ctx_t ctx, const fit_t *a, uint32_t row)
{
    (void)ctx;
    solution_t solution = a->solutions[row];
    if (solution.settled) {
        return;
    }
    const members_t m = members_of(a, row);
    const node_t *first = &a->nodes[m.begin];
    filter_inwards(a, m, &solution);
    const matrix_t inverse = invert_triangle(&first->root);
    estimate_t s = {apply(&inverse, first->target),
                    symmetric_product(&inverse, &inverse)};
    const vector_t e = s.e;
    for (uint32_t i = m.begin; i < m.end; i++) {
        if (i > m.begin) {
            step_on(&s, a->nodes[i - 1].change, &a->nodes[i]);
        }
        const solution_t state = emit_state(a, i, &s, solution);
        solution = i == m.begin ? state : solution;
    }
    if (!sg_finitef(solution.chi2 + inner(e.at, e.at) +
                    inner(s.e.at, s.e.at)) ||
        !is_finite_matrix(&s.covariance)) {
        a->solutions[row].status = SG_FIT_BROKEN;
        a->solutions[row].settled = true;
        return;
    }
    const sg_local_t local = {first->local[0] + e.at[LOCAL0],
                              first->local[1] + e.at[LOCAL1]};
    const uint32_t surface = a->surfaces[hit_of(a, m, m.begin)];
    solution.r = sg_global(&a->world.transport.geometry.surfaces[surface],
                           local, solution.d);
    solution.settled =
        sg_absf(e.at[QOP]) <= a->tolerance * sg_absf(first->qop) &&
        sg_absf(e.at[SIDEWAYS]) + sg_absf(e.at[POLAR]) <= a->tolerance / 10;
    a->solutions[row] = solution;
}
SG_ITEM_KERNEL(smooth, fit_t, 64, 4)
