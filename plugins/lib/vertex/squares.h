/* Linear least squares in up to four unknowns, and sums over a warp. */
#ifndef SAGITTA_VERTEX_SQUARES_H
#define SAGITTA_VERTEX_SQUARES_H

#include <sagitta/kernel.h>

#define MOST_UNKNOWNS 4

/* chi2(step) = chi2 - 2 pull . step + step . matrix . step */
typedef struct {
    double matrix[MOST_UNKNOWNS][MOST_UNKNOWNS];
    double pull[MOST_UNKNOWNS];
    double chi2;
} squares_t;

SG_FN squares_t no_squares(void)
{
    squares_t squares;
    memset(&squares, 0, sizeof squares);
    return squares;
}

/* Adds weight * (residual - slopes . step)^2. */
SG_FN void add_square(squares_t *squares, int n, const double *slopes,
                      double residual, double weight)
{
    for (int i = 0; i < n; i++) {
        squares->pull[i] += weight * slopes[i] * residual;
        for (int j = 0; j <= i; j++) {
            squares->matrix[i][j] += weight * slopes[i] * slopes[j];
        }
    }
    squares->chi2 += weight * residual * residual;
}

/* Gives the best step in `pull`, its covariance in `matrix` and the chi2 there.
 * Fails if the squares leave some direction open. */
SG_FN bool solve_squares(squares_t *squares, int n)
{
    double(*const m)[MOST_UNKNOWNS] = squares->matrix;
    double trace = 0, pull[MOST_UNKNOWNS];
    for (int i = 0; i < n; i++) {
        trace += m[i][i];
        pull[i] = squares->pull[i];
        for (int j = 0; j < i; j++) {
            m[j][i] = m[i][j];
        }
    }
    for (int k = 0; k < n; k++) { /* Gauss and Jordan, in place */
        if (!(m[k][k] > 1e-10 * trace)) {
            return false;
        }
        const double inverse = 1 / m[k][k];
        m[k][k] = 1;
        for (int j = 0; j < n; j++) {
            m[k][j] *= inverse;
        }
        for (int i = 0; i < n; i++) {
            const double factor = i == k ? 0 : m[i][k];
            m[i][k] -= factor;
            for (int j = 0; j < n; j++) {
                m[i][j] -= factor * m[k][j];
            }
        }
    }
    for (int i = 0; i < n; i++) {
        squares->pull[i] = 0;
        for (int j = 0; j < n; j++) {
            squares->pull[i] += m[i][j] * pull[j];
        }
        squares->chi2 -= squares->pull[i] * pull[i];
    }
    squares->chi2 = squares->chi2 > 0 ? squares->chi2 : 0;
    return true;
}

/* Every lane gets the same bits, in every run. */
SG_FN float warp_sumf(sg_ctx_t ctx, float value)
{
    for (uint32_t step = SG_WARP / 2; step; step /= 2) {
        value += sg_warp_read_float(ctx, value, sg_warp_lane(ctx) ^ step);
    }
    return value;
}

SG_FN double warp_sum(sg_ctx_t ctx, double value)
{
    for (uint32_t step = SG_WARP / 2; step; step /= 2) {
        uint32_t halves[2];
        double other;
        memcpy(halves, &value, sizeof value);
        halves[0] = sg_warp_read(ctx, halves[0], sg_warp_lane(ctx) ^ step);
        halves[1] = sg_warp_read(ctx, halves[1], sg_warp_lane(ctx) ^ step);
        memcpy(&other, halves, sizeof other);
        value += other;
    }
    return value;
}

SG_FN void warp_sum_squares(sg_ctx_t ctx, squares_t *squares, int n)
{
    for (int i = 0; i < n; i++) {
        squares->pull[i] = warp_sum(ctx, squares->pull[i]);
        for (int j = 0; j <= i; j++) {
            squares->matrix[i][j] = warp_sum(ctx, squares->matrix[i][j]);
        }
    }
    squares->chi2 = warp_sum(ctx, squares->chi2);
}

#endif
