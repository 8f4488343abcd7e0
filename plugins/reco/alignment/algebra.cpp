#include "algebra.h"

/* With these the order of every sum is the same on every machine. */
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_DONT_VECTORIZE
#define EIGEN_NO_CPUID
#define EIGEN_MPL2_ONLY
#define EIGEN_NO_DEBUG

#include <Eigen/Cholesky>
#include <Eigen/IterativeLinearSolvers>
#include <Eigen/LU>

namespace
{
struct Scaled;
}

template <>
struct Eigen::internal::traits<Scaled>
    : Eigen::internal::traits<Eigen::SparseMatrix<double>> {
};

namespace
{

constexpr int MOST_ITERATIONS = 20000;

using Dense = Eigen::Map<Eigen::MatrixXd>; /* the transpose of the caller's */
using Small = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, MAX_ROWS,
                            MAX_ROWS>;
using Moves = Eigen::Matrix<double, N_MOVES, 1>;
using Block = Eigen::Matrix<double, N_MOVES, N_MOVES, Eigen::RowMajor>;

Eigen::Map<Block> view(block_t &block)
{
    return Eigen::Map<Block>(&block.at[0][0]);
}

template <class Vector> auto part(Vector &vector, uint32_t row)
{
    return vector.template segment<N_MOVES>(Eigen::Index{row} * N_MOVES);
}

/* A preconditioned matrix, as Eigen's iterative solvers take it. */
struct Scaled : Eigen::EigenBase<Scaled> {
    using Scalar = double;
    using RealScalar = double;
    using StorageIndex = int;
    enum {
        ColsAtCompileTime = Eigen::Dynamic,
        MaxColsAtCompileTime = Eigen::Dynamic,
        IsRowMajor = false
    };
    const sparse_t *matrix;

    Eigen::Index rows() const
    {
        return Eigen::Index{matrix->n_rows} * N_MOVES;
    }
    Eigen::Index cols() const
    {
        return rows();
    }
    template <class Vector> Eigen::VectorXd operator*(const Vector &x) const
    {
        Eigen::VectorXd y = x;
        for (size_t i = matrix->n_rows; i < matrix->n_blocks; i++) {
            block_t &b = matrix->blocks[i];
            const Moves of_row = part(x, b.row), of_column = part(x, b.column);
            Moves to_row, to_column = Moves::Zero();
            for (int k = 0; k < N_MOVES; k++) {
                to_row[k] = view(b).row(k).dot(of_column);
                to_column += of_row[k] * view(b).row(k).transpose();
            }
            part(y, b.row) += to_row;
            part(y, b.column) += to_column;
        }
        return y;
    }
};

template <class Work> bool guarded(Work work)
{
    try {
        return work();
    } catch (const std::bad_alloc &) {
        return false;
    }
}

} // namespace

bool invert_positive(double *matrix, uint32_t n)
{
    Dense a(matrix, n, n);
    const Eigen::LLT<Small> factors(a);
    a.setIdentity();
    /* For so few rows, this beats the blocked solver. */
    for (Eigen::Index i = 0; i < a.cols(); i++) {
        factors.solveInPlace(a.col(i));
    }
    return factors.info() == Eigen::Success && a.allFinite();
}

bool invert_any(double *matrix, uint32_t n)
{
    return guarded([&] {
        Dense a(matrix, n, n);
        a = Eigen::PartialPivLU<Eigen::MatrixXd>(a).inverse();
        return a.allFinite();
    });
}

bool take_root(double *matrix, uint32_t n)
{
    return guarded([&] {
        Dense a(matrix, n, n);
        const Eigen::LLT<Eigen::MatrixXd> factors(a);
        a = factors.matrixU();
        return factors.info() == Eigen::Success;
    });
}

bool precondition(sparse_t *matrix)
{
    block_t *const blocks = matrix->blocks;
    for (uint32_t i = 0; i < matrix->n_rows; i++) {
        double *const diagonal = &blocks[i].at[0][0];
        if (!take_root(diagonal, N_MOVES) || !invert_any(diagonal, N_MOVES)) {
            return false;
        }
    }
    for (size_t i = matrix->n_rows; i < matrix->n_blocks; i++) {
        block_t &b = blocks[i];
        view(b) =
            view(blocks[b.row]) * view(b) * view(blocks[b.column]).transpose();
    }
    return true;
}

bool solve_sparse(const sparse_t *matrix, double *vector, double tolerance)
{
    return guarded([&] {
        const Scaled scaled{{}, matrix};
        Eigen::Map<Eigen::VectorXd> both(vector, scaled.rows());
        Eigen::VectorXd side(scaled.rows());
        for (uint32_t i = 0; i < matrix->n_rows; i++) {
            part(side, i) = view(matrix->blocks[i]) * part(both, i);
        }
        Eigen::ConjugateGradient<Scaled, Eigen::Lower | Eigen::Upper,
                                 Eigen::IdentityPreconditioner>
            solver(scaled);
        solver.setTolerance(tolerance).setMaxIterations(MOST_ITERATIONS);
        const Eigen::VectorXd x = solver.solve(side);
        for (uint32_t i = 0; i < matrix->n_rows; i++) {
            part(both, i) = view(matrix->blocks[i]).transpose() * part(x, i);
        }
        return solver.info() == Eigen::Success;
    });
}
