/* Vectors and matrices over the five track parameters. Every loop unrolls, so
 * that they live in registers. */
#ifndef SAGITTA_KALMAN_MATRIX_H
#define SAGITTA_KALMAN_MATRIX_H

#include <sagitta/kernel.h>

/* A CPU compiler too has to unroll these loops and those of the transport
 * headers, or it keeps the track in memory. So this header comes before them.
 */
#if !SG_GPU
#undef SG_UNROLL
#define SG_UNROLL _Pragma("GCC unroll 6")
#endif

#include <sagitta/kalman/types.h>

#define SG_EACH(i, begin, end)                                                 \
    SG_UNROLL                                                                  \
    for (int i = (begin); i < (end); i++)

SG_FN sg_matrix5_t sg_diagonal_matrix(sg_vector5_t diagonal)
{
    sg_matrix5_t m;
    SG_EACH (i, 0, SG_FITTED) {
        SG_EACH (j, 0, SG_FITTED) {
            m.at[i][j] = i == j ? diagonal.at[i] : 0;
        }
    }
    return m;
}

SG_FN sg_vector5_t sg_filled_vector(float value)
{
    const sg_vector5_t v = {{value, value, value, value, value}};
    return v;
}

SG_FN float sg_inner(const float *a, const float *b)
{
    return (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3]) +
           a[4] * b[4];
}

/* a + factor b */
SG_FN sg_vector5_t sg_combine(sg_vector5_t a, float factor, sg_vector5_t b)
{
    SG_EACH (i, 0, SG_FITTED) {
        a.at[i] += factor * b.at[i];
    }
    return a;
}

SG_FN sg_vector5_t sg_apply(const sg_matrix5_t *m, sg_vector5_t v)
{
    sg_vector5_t result;
    SG_EACH (i, 0, SG_FITTED) {
        result.at[i] = sg_inner(m->at[i], v.at);
    }
    return result;
}

SG_FN sg_matrix5_t sg_transpose(const sg_matrix5_t *m)
{
    sg_matrix5_t result;
    SG_EACH (i, 0, SG_FITTED) {
        SG_EACH (j, 0, SG_FITTED) {
            result.at[i][j] = m->at[j][i];
        }
    }
    return result;
}

SG_FN sg_matrix5_t sg_product(const sg_matrix5_t *a, const sg_matrix5_t *b)
{
    sg_matrix5_t result;
    SG_EACH (i, 0, SG_FITTED) {
        SG_EACH (j, 0, SG_FITTED) {
            result.at[i][j] = a->at[i][0] * b->at[0][j];
        }
        SG_EACH (k, 1, SG_FITTED) {
            SG_EACH (j, 0, SG_FITTED) {
                result.at[i][j] += a->at[i][k] * b->at[k][j];
            }
        }
    }
    return result;
}

/* The same for an upper triangular A. */
SG_FN sg_matrix5_t sg_upper_product(const sg_matrix5_t *a,
                                    const sg_matrix5_t *b)
{
    sg_matrix5_t result;
    SG_EACH (i, 0, SG_FITTED) {
        SG_EACH (j, 0, SG_FITTED) {
            result.at[i][j] = a->at[i][i] * b->at[i][j];
            SG_EACH (k, i + 1, SG_FITTED) {
                result.at[i][j] += a->at[i][k] * b->at[k][j];
            }
        }
    }
    return result;
}

SG_FN sg_matrix5_t sg_invert_upper(const sg_matrix5_t *upper)
{
    sg_matrix5_t inverse = sg_diagonal_matrix(sg_filled_vector(0));
    SG_EACH (back, 0, SG_FITTED) {
        const int i = SG_FITTED - 1 - back;
        const float scale = sg_fast_divf(1.0f, upper->at[i][i]);
        inverse.at[i][i] = scale;
        SG_EACH (j, i + 1, SG_FITTED) {
            SG_EACH (k, i + 1, j + 1) {
                inverse.at[i][j] -= scale * upper->at[i][k] * inverse.at[k][j];
            }
        }
    }
    return inverse;
}

/* A B^T, where that is known to be symmetric. */
SG_FN sg_matrix5_t sg_symmetric_product(const sg_matrix5_t *a,
                                        const sg_matrix5_t *b)
{
    sg_matrix5_t result;
    SG_EACH (i, 0, SG_FITTED) {
        SG_EACH (j, 0, i + 1) {
            result.at[i][j] = result.at[j][i] = sg_inner(a->at[i], b->at[j]);
        }
    }
    return result;
}

/* A C A^T, for a symmetric C. */
SG_FN sg_matrix5_t sg_sandwich(const sg_matrix5_t *a, const sg_matrix5_t *c)
{
    const sg_matrix5_t left = sg_product(a, c);
    return sg_symmetric_product(&left, a);
}

SG_FN sg_matrix5_t sg_matrix_sum(sg_matrix5_t a, const sg_matrix5_t *b)
{
    SG_EACH (i, 0, SG_FITTED) {
        SG_EACH (j, 0, SG_FITTED) {
            a.at[i][j] += b->at[i][j];
        }
    }
    return a;
}

#endif
