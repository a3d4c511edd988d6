/* ---- The Cholesky factor L of a matrix, K = L L', and what follows from it ----

Only lower triangles are read, and what lies above a diagonal is left undefined. */
#ifndef GOSPA_CORE_CHOLESKY_H
#define GOSPA_CORE_CHOLESKY_H

#include "dense.h"

/* x <- L^-1 x */
GOSPA_PRIVATE void gospa_solve_forward(gospa_vectors vectors, gospa_matrix factor, double *x) {
    for (size_t i = 0; i < factor.rows; i++) {
        const double *row = gospa_row(factor, i);
        x[i] = (x[i] - gospa_dot(vectors, row, x, i)) / row[i];
    }
}

/* x <- L'^-1 x */
GOSPA_PRIVATE void gospa_solve_backward(gospa_vectors vectors, gospa_matrix factor, double *x) {
    for (size_t i = factor.rows; i-- > 0;) {
        const double *row = gospa_row(factor, i);
        x[i] /= row[i];
        gospa_add_scaled(vectors, -x[i], row, x, i);
    }
}

/* x <- K^-1 x */
GOSPA_PRIVATE void gospa_solve_vector(gospa_vectors vectors, gospa_matrix factor, double *x) {
    gospa_solve_forward(vectors, factor, x);
    gospa_solve_backward(vectors, factor, x);
}

/* log |K| */
GOSPA_PRIVATE double gospa_log_determinant(gospa_matrix factor) {
    double sum = 0;
    for (size_t i = 0; i < factor.rows; i++)
        sum += 2 * log(gospa_row(factor, i)[i]);
    return sum;
}

/* Each row of x <- L^-1 row, for a factor of at most a block. */
GOSPA_PRIVATE void gospa_solve_block(const gospa_tiling *tiling, gospa_bench *bench,
                                     gospa_matrix factor, gospa_matrix x) {
    size_t order = factor.rows, height = tiling->rows, width = tiling->columns;
    gospa_pack(tiling, factor, bench->packed);
    for (size_t j = 0; j < order; j++) {
        double *pivot = bench->packed + j / width * width * order + j * width + j % width;
        *pivot = 1 / *pivot;
    }
    for (size_t i = 0; i < x.rows; i += height) {
        for (size_t j = 0; j < order; j += width) {
            gospa_matrix done = gospa_tile_rows(tiling, bench, gospa_submatrix(x, i, 0, height, j));
            gospa_matrix part = gospa_submatrix(x, i, j, height, width);
            const double *panel = bench->packed + j * order;
            gospa_copy_matrix(part, bench->tile, width);
            tiling->tile(bench->tile, width, -1, done.at, done.stride, panel, j);
            tiling->substitute(part, bench->tile, panel + j * width);
        }
    }
}

typedef struct gospa_solve_job {
    const gospa_algebra *algebra;
    gospa_matrix factor, x;
    size_t rows; /* of one task */
    int upper;   /* x is zero below its diagonal, and `rows` is a multiple of the block */
} gospa_solve_job;

GOSPA_PRIVATE void gospa_solve_some_rows(void *data, size_t index, int worker) {
    const gospa_solve_job *job = (const gospa_solve_job *)data;
    const gospa_tiling *tiling = &job->algebra->tiling;
    gospa_bench *bench = &job->algebra->benches[worker];
    size_t row = index * job->rows, order = job->factor.rows;
    for (size_t k = job->upper ? row : 0; k < order; k += GOSPA_BLOCK) {
        size_t rows = job->upper ? GOSPA_MIN(job->rows, k + GOSPA_BLOCK - row) : job->rows;
        gospa_matrix solved = gospa_submatrix(job->x, row, k, rows, GOSPA_BLOCK);
        gospa_solve_block(tiling, bench,
                          gospa_submatrix(job->factor, k, k, GOSPA_BLOCK, GOSPA_BLOCK), solved);
        for (size_t j = k + GOSPA_BLOCK; j < order; j += GOSPA_BLOCK) {
            gospa_pack(tiling, gospa_submatrix(job->factor, j, k, GOSPA_BLOCK, GOSPA_BLOCK),
                       bench->packed);
            gospa_multiply_packed(tiling, bench, gospa_submatrix(job->x, row, j, rows, GOSPA_BLOCK),
                                  -1, solved, GOSPA_BLOCK);
        }
        if (!gospa_advance(job->algebra->call, 0))
            return;
    }
}

GOSPA_PRIVATE int gospa_run_solve(gospa_solve_job *job) {
    double order = (double)job->factor.rows;
    return gospa_share(job->algebra->call, (double)job->x.rows * order * order,
                       gospa_pieces(job->x.rows, job->rows), gospa_solve_some_rows, job);
}

/* Each row of x <- L^-1 row. */
GOSPA_PRIVATE int gospa_solve_rows(const gospa_algebra *algebra, gospa_matrix factor,
                                   gospa_matrix x) {
    /* Every task packs all of the factor, so there are few; the same number for each worker. */
    size_t tasks = gospa_round_up(x.rows / (4 * GOSPA_BLOCK) + 1, algebra->workers);
    size_t rows = gospa_round_up(x.rows / tasks + 1, GOSPA_TILE_MOST_ROWS);
    gospa_solve_job job = {algebra, factor, x, rows, 0};
    return gospa_run_solve(&job);
}

/* Sets `upper` to the transpose of L^-1, in the blocks on and above its diagonal. */
GOSPA_PRIVATE int gospa_invert_factor(const gospa_algebra *algebra, gospa_matrix factor,
                                      gospa_matrix upper) {
    size_t blocks = factor.rows > 8 * GOSPA_BLOCK * algebra->workers ? 3 : 1;
    gospa_solve_job job = {algebra, factor, upper, blocks * GOSPA_BLOCK, 1};
    for (size_t i = 0; i < upper.rows; i++) {
        size_t first = i / GOSPA_BLOCK * GOSPA_BLOCK;
        memset(gospa_row(upper, i) + first, 0, (upper.columns - first) * sizeof(double));
        gospa_row(upper, i)[i] = 1;
    }
    return gospa_run_solve(&job);
}

/* Entry i of the diagonal of K^-1, from gospa_invert_factor's result. */
GOSPA_PRIVATE double gospa_inverse_diagonal(gospa_vectors vectors, gospa_matrix upper, size_t i) {
    const double *row = gospa_row(upper, i) + i;
    return gospa_dot(vectors, row, row, upper.columns - i);
}

/* The lower triangle of K^-1, likewise. It may take the place of the factor. */
GOSPA_PRIVATE int gospa_inverse(const gospa_algebra *algebra, gospa_matrix upper,
                                gospa_matrix inverse) {
    for (size_t i = 0; i < inverse.rows; i++)
        memset(gospa_row(inverse, i), 0, (i + 1) * sizeof(double));
    return gospa_multiply(algebra, inverse, 1, upper, upper, GOSPA_PRODUCT_LOWER_OF_UPPER);
}

GOSPA_PRIVATE int gospa_cholesky_by_rows(gospa_vectors vectors, gospa_matrix matrix) {
    for (size_t i = 0; i < matrix.rows; i++) {
        double *row = gospa_row(matrix, i), pivot;
        gospa_solve_forward(vectors, gospa_submatrix(matrix, 0, 0, i, i), row);
        pivot = row[i] - gospa_dot(vectors, row, row, i);
        if (!gospa_is_finite(pivot) || pivot <= 0)
            return 0;
        row[i] = sqrt(pivot);
    }
    return 1;
}

/* Given the factor of the first `done` rows, turns the rows below into their rows of the factor
   and, beside those, the matrix that is left to factorise. */
GOSPA_PRIVATE int gospa_eliminate(const gospa_algebra *algebra, gospa_matrix matrix, size_t done) {
    size_t rest = matrix.rows - done;
    gospa_matrix below;
    if (rest == 0)
        return 1;
    below = gospa_submatrix(matrix, done, 0, rest, done);
    return gospa_solve_rows(algebra, gospa_submatrix(matrix, 0, 0, done, done), below) &&
           gospa_multiply(algebra, gospa_submatrix(matrix, done, done, rest, rest), -1, below,
                          below, GOSPA_PRODUCT_LOWER);
}

/* Factorises in place. Returns 0 if the call fails or, with no failure, if the matrix is not
   positive definite. It recurses twice: to a block, and to a panel. */
GOSPA_PRIVATE int gospa_cholesky(const gospa_algebra *algebra, gospa_matrix matrix) {
    size_t order = matrix.rows, step = order > GOSPA_BLOCK ? GOSPA_BLOCK : GOSPA_TILE_MOST_COLUMNS;
    if (order <= step)
        return gospa_cholesky_by_rows(algebra->vectors, matrix);
    for (size_t k = 0; k < order; k += step) {
        gospa_matrix corner = gospa_submatrix(matrix, k, k, step, step);
        if (!gospa_cholesky(algebra, corner) ||
            !gospa_eliminate(algebra, gospa_submatrix(matrix, k, k, order, order), corner.rows))
            return 0;
    }
    return 1;
}

#endif /* GOSPA_CORE_CHOLESKY_H */
