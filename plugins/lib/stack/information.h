/* A Kalman filter in its information form, for a line's offset from a
 * reference. It needs no start, and so keeps its digits in single precision. */
#ifndef SAGITTA_STACK_INFORMATION_H
#define SAGITTA_STACK_INFORMATION_H

#include "hits.h"

/* A symmetric matrix, by its lower triangle. */
#define N_PAIRS 15
#define N_FREE_PAIRS (N_FREE * (N_FREE + 1) / 2)
#define AT(i, j) packed_at(i, j)
/* Intel's compiler unrolls these by itself, and warns if it is asked to. */
#ifdef SYCL_LANGUAGE_VERSION
#define FOR_PARAMS(i, end) for (int i = 0; (i) < (end); (i)++)
#else
#define FOR_PARAMS(i, end)                                                     \
    SG_UNROLL_FULLY                                                            \
    for (int i = 0; (i) < (end); (i)++)
#endif

SG_FN int packed_at(int i, int j)
{
    return i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
}

/* Adds `factor` times row and column `from` to row and column `to`. */
SG_FN void shear(float m[N_PAIRS], int to, int from, float factor)
{
    m[AT(to, to)] +=
        factor * (2 * m[AT(to, from)] + factor * m[AT(from, from)]);
    FOR_PARAMS (k, N_FREE) {
        if (k != to) {
            m[AT(to, k)] += factor * m[AT(from, k)];
        }
    }
}

/* With g = m h, for an h that has only the entries `first` and the next. */
SG_FN void project(const float m[N_PAIRS], int first, const float h[2],
                   float g[N_PARAMS])
{
    FOR_PARAMS (k, N_FREE) {
        g[k] = h[0] * m[AT(first, k)] + h[1] * m[AT(first + 1, k)];
    }
}

/* g m h, for vectors that have only an x and a y. */
SG_FN float between(const float m[N_PAIRS], const float g[2], const float h[2])
{
    return g[0] * (h[0] * m[AT(X, X)] + h[1] * m[AT(X, Y)]) +
           g[1] * (h[0] * m[AT(X, Y)] + h[1] * m[AT(Y, Y)]);
}

SG_FN void subtract_outer(float m[N_PAIRS], const float g[N_PARAMS],
                          float factor)
{
    FOR_PARAMS (i, N_FREE) {
        FOR_PARAMS (j, i + 1) {
            m[AT(i, j)] -= factor * g[i] * g[j];
        }
    }
}

/* Inverts a positive matrix in place, and gives the root of its determinant; 0
 * if it is as good as singular. */
SG_FN float invert(float m[N_PAIRS])
{
    float root = 1, diagonal[N_PARAMS];
    FOR_PARAMS (k, N_FREE) {
        diagonal[k] = m[AT(k, k)];
    }
    /* Each sweep exchanges one variable, and all of them leave minus the
     * inverse.
     */
    FOR_PARAMS (k, N_FREE) {
        const bool is_sound = m[AT(k, k)] > 1e-6f * diagonal[k];
        const float pivot = is_sound ? m[AT(k, k)] : 1, per = sg_div(1, pivot);
        float g[N_PARAMS];
        root *= is_sound ? sg_root(pivot) : 0;
        FOR_PARAMS (i, N_FREE) {
            g[i] = m[AT(i, k)];
        }
        subtract_outer(m, g, per);
        FOR_PARAMS (i, N_FREE) {
            m[AT(i, k)] = i == k ? -per : g[i] * per;
        }
    }
    FOR_PARAMS (i, N_FREE_PAIRS) {
        m[i] = -m[i];
    }
    return root;
}

/* The chi2 of an offset d is  chi2 - 2 pull . d + d . weight d. */
typedef struct {
    float weight[N_PAIRS], pull[N_PARAMS], chi2;
} information_t;

/* Knows only that q/p is 0, with this weight. */
SG_FN information_t no_information(const line_t *reference, float qop_weight)
{
    information_t info = {{0}, {0}, 0};
    info.weight[AT(QOP, QOP)] = qop_weight;
    info.pull[QOP] = -qop_weight * reference->p[QOP];
    info.chi2 = qop_weight * square(reference->p[QOP]);
    return info;
}

SG_FN void carry_information(const model_t *m, information_t *info,
                             const step_t *step)
{
    FOR_PARAMS (axis, 2) {
        shear(info->weight, TX + axis, X + axis, -step->dz);
        info->pull[TX + axis] -= step->dz * info->pull[X + axis];
    }
    if (has_field(m)) {
        FOR_PARAMS (k, QOP) {
            shear(info->weight, QOP, k, -step->bend[k]);
            info->pull[QOP] -= step->bend[k] * info->pull[k];
        }
    }
}

SG_FN void blur(information_t *info, float tx, float ty, float variance)
{
    const float h[2] = {tx, ty};
    float g[N_PARAMS];
    project(info->weight, TX, h, g);
    const float factor =
        sg_div(variance, 1 + variance * (tx * g[TX] + ty * g[TY]));
    const float pull = tx * info->pull[TX] + ty * info->pull[TY];
    subtract_outer(info->weight, g, factor);
    FOR_PARAMS (k, N_FREE) {
        info->pull[k] -= factor * pull * g[k];
    }
    info->chi2 -= factor * pull * pull;
}

SG_FN void scatter_information(information_t *info, const line_t *reference,
                               float kick)
{
    float q[3];
    spread_of(reference, 1, q);
    const float lean = sg_div(q[1], q[0]);
    blur(info, 1, lean, kick * q[0]);
    blur(info, 0, 1, kick * (q[2] - lean * q[1]));
}

SG_FN void add_hit(information_t *info, const line_t *reference,
                   const plane_hit_t *hit)
{
    FOR_PARAMS (axis, 2) {
        float h[2];
        const float r = residual_of(reference, hit, axis, h);
        const float w =
            hit->variance[axis] > 0 ? sg_div(1, hit->variance[axis]) : 0;
        info->weight[AT(X, X)] += w * h[0] * h[0];
        info->weight[AT(X, Y)] += w * h[0] * h[1];
        info->weight[AT(Y, Y)] += w * h[1] * h[1];
        info->pull[X] += w * r * h[0];
        info->pull[Y] += w * r * h[1];
        info->chi2 += w * r * r;
    }
}

/* Moves the reference to the best line, and leaves its covariance in `weight`
 * and its chi2. False if the hits do not fix it. */
SG_FN bool solve(information_t *info, line_t *reference)
{
    if (!(invert(info->weight) > 0)) {
        return false;
    }
    FOR_PARAMS (i, N_FREE) {
        float offset = 0;
        FOR_PARAMS (k, N_FREE) {
            offset += info->weight[AT(i, k)] * info->pull[k];
        }
        reference->p[i] += offset;
        info->chi2 -= offset * info->pull[i];
    }
    info->chi2 = sg_max(info->chi2, 0);
    return slope2(reference) < MAX_SLOPE * MAX_SLOPE;
}

#endif
