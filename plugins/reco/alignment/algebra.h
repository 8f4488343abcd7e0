/* The linear algebra of the alignment, which Eigen does. Matrices are stored
 * row by row. Any call fails if memory runs out. */
#ifndef ALIGNMENT_ALGEBRA_H
#define ALIGNMENT_ALGEBRA_H

#include <sagitta/base.h>

#define MAX_ROWS 64 /* of a track */

enum { DX, DY, DZ, RX, RY, RZ, N_MOVES };

typedef struct {
    uint32_t row, column; /* row <= column */
    double at[N_MOVES][N_MOVES];
} block_t;

/* A symmetric matrix. Block i is the diagonal's, for i < n_rows. */
typedef struct {
    block_t *blocks;
    size_t n_blocks;
    uint32_t n_rows;
} sparse_t;

/* In place. The first takes a positive definite matrix of up to MAX_ROWS. */
SG_EXTERN bool invert_positive(double *matrix, uint32_t n);
SG_EXTERN bool invert_any(double *matrix, uint32_t n);

/* In place: the lower L for which L L^T is the matrix. */
SG_EXTERN bool take_root(double *matrix, uint32_t n);

/* Scales a positive definite matrix so that its diagonal blocks are 1, and
 * stores the factors in their place. */
SG_EXTERN bool precondition(sparse_t *matrix);

/* After that: conjugate gradients, from the right side to the solution in
 * place. False unless they reach the relative `tolerance`. For any thread. */
SG_EXTERN bool solve_sparse(const sparse_t *matrix, double *vector,
                            double tolerance);

#endif
