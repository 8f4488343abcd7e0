/* Vectors and matrices over the five track parameters. Every loop unrolls, so
 * that they live in registers. */
#ifndef KALMAN_MATRIX_H
#define KALMAN_MATRIX_H

#include <sagitta/kernel.h>

/* A CPU compiler too has to unroll these loops and those of the transport
 * headers, or it keeps the track in memory. So this header comes before them.
 */
#if !SG_GPU
#undef SG_UNROLL
#define SG_UNROLL _Pragma("GCC unroll 6")
#endif

#include "kalman/types.h"

#define EACH(i, begin, end)                                                    \
    SG_UNROLL                                                                  \
    for (int i = (begin); i < (end); i++)

SG_FN matrix_t diagonal_matrix(vector_t diagonal)
{
    matrix_t m;
    EACH (i, 0, N_PARAMS) {
        EACH (j, 0, N_PARAMS) {
            m.at[i][j] = i == j ? diagonal.at[i] : 0;
        }
    }
    return m;
}

SG_FN vector_t filled_vector(float value)
{
    const vector_t v = {{value, value, value, value, value}};
    return v;
}

SG_FN float inner(const float *a, const float *b)
{
    return (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3]) +
           a[4] * b[4];
}

/* a + factor b */
SG_FN vector_t combine(vector_t a, float factor, vector_t b)
{
    EACH (i, 0, N_PARAMS) {
        a.at[i] += factor * b.at[i];
    }
    return a;
}

SG_FN vector_t apply(const matrix_t *m, vector_t v)
{
    vector_t result;
    EACH (i, 0, N_PARAMS) {
        result.at[i] = inner(m->at[i], v.at);
    }
    return result;
}

SG_FN matrix_t transpose(const matrix_t *m)
{
    matrix_t result;
    EACH (i, 0, N_PARAMS) {
        EACH (j, 0, N_PARAMS) {
            result.at[i][j] = m->at[j][i];
        }
    }
    return result;
}

SG_FN matrix_t product(const matrix_t *a, const matrix_t *b)
{
    matrix_t result;
    EACH (i, 0, N_PARAMS) {
        EACH (j, 0, N_PARAMS) {
            result.at[i][j] = a->at[i][0] * b->at[0][j];
        }
        EACH (k, 1, N_PARAMS) {
            EACH (j, 0, N_PARAMS) {
                result.at[i][j] += a->at[i][k] * b->at[k][j];
            }
        }
    }
    return result;
}

/* A B^T, where that is known to be symmetric. */
SG_FN matrix_t symmetric_product(const matrix_t *a, const matrix_t *b)
{
    matrix_t result;
    EACH (i, 0, N_PARAMS) {
        EACH (j, 0, i + 1) {
            result.at[i][j] = result.at[j][i] = inner(a->at[i], b->at[j]);
        }
    }
    return result;
}

/* A C A^T, for a symmetric C. */
SG_FN matrix_t sandwich(const matrix_t *a, const matrix_t *c)
{
    const matrix_t left = product(a, c);
    return symmetric_product(&left, a);
}

SG_FN matrix_t matrix_sum(matrix_t a, const matrix_t *b)
{
    EACH (i, 0, N_PARAMS) {
        EACH (j, 0, N_PARAMS) {
            a.at[i][j] += b->at[i][j];
        }
    }
    return a;
}

#endif
