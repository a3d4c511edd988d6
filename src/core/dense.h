/* ---- Dense vectors and matrix products ----

Each entry of a result is summed in an order that depends only on the depth of the sum, so its bits
depend neither on the number of threads nor on the other rows of its matrix. */
#ifndef GOSPA_CORE_DENSE_H
#define GOSPA_CORE_DENSE_H

#include "jobs.h"
#include "lanes.h"

/* The side of a packed block, which stays in the second-level cache; a multiple of every panel. */
#define GOSPA_BLOCK ((size_t)192)
#define GOSPA_TILE_MOST_ROWS ((size_t)8)
#define GOSPA_TILE_MOST_COLUMNS ((size_t)24)
#define GOSPA_EXP_RANGE 300.0 /* so that a product of two results is never subnormal, and slow */

#if defined(__GNUC__) || defined(__clang__)
#define GOSPA_PREFETCH(at) __builtin_prefetch(at)
#else
#define GOSPA_PREFETCH(at) (void)(at)
#endif

/* A view of memory that belongs to another. */
typedef struct gospa_matrix {
    double *at;
    size_t rows, columns, stride;
} gospa_matrix;

typedef struct gospa_tiling {
    size_t rows, columns;
    void (*tile)(double *c, size_t c_stride, double sign, const double *a, size_t a_stride,
                 const double *b, size_t depth);
    void (*substitute)(gospa_matrix x, double *tile, const double *triangle);
} gospa_tiling;

/* 1/13! down to 1/0! */
static const double gospa_exp_series[] = {1 / 6227020800.0,
                                          1 / 479001600.0,
                                          1 / 39916800.0,
                                          1 / 3628800.0,
                                          1 / 362880.0,
                                          1 / 40320.0,
                                          1 / 5040.0,
                                          1 / 720.0,
                                          1 / 120.0,
                                          1 / 24.0,
                                          1 / 6.0,
                                          1 / 2.0,
                                          1.0,
                                          1.0};

#define GOSPA_LANES portable_f64
#include "dense.inc"
#ifdef GOSPA_HAS_NARROW
#define GOSPA_LANES narrow_f64
#include "dense.inc"
#endif
#ifdef GOSPA_HAS_WIDE
#define GOSPA_LANES wide_f64
#include "dense.inc"
#endif

GOSPA_PRIVATE double gospa_dot(gospa_vectors vectors, const double *a, const double *b,
                               size_t count) {
    return GOSPA_PICK(vectors, gospa_dot, f64)(a, b, count);
}

/* y += scale x */
GOSPA_PRIVATE void gospa_add_scaled(gospa_vectors vectors, double scale, const double *x, double *y,
                                    size_t count) {
    GOSPA_PICK(vectors, gospa_add_scaled, f64)(scale, x, y, count);
}

/* out = exp(scale x), the exponent held within GOSPA_EXP_RANGE. `out` may be x. */
GOSPA_PRIVATE void gospa_exp_scaled(gospa_vectors vectors, const double *x, double scale,
                                    double *out, size_t count) {
    GOSPA_PICK(vectors, gospa_exp_scaled, f64)(x, scale, out, count);
}

GOSPA_INLINE gospa_matrix gospa_matrix_at(double *at, size_t rows, size_t columns) {
    gospa_matrix matrix = {at, rows, columns, columns};
    return matrix;
}

/* All zeros; `at` is null on failure. */
GOSPA_PRIVATE gospa_matrix gospa_new_matrix(gospa_call *call, gospa_arena *arena, size_t rows,
                                            size_t columns) {
    gospa_matrix matrix = {NULL, rows, columns, gospa_round_up(columns, 8)};
    if (matrix.stride % 128 == 0) /* or the rows of a tile would compete for the same cache sets */
        matrix.stride += 8;
    matrix.at = GOSPA_NEW(call, arena, double, gospa_product(rows, matrix.stride));
    return matrix;
}

GOSPA_INLINE double *gospa_row(gospa_matrix matrix, size_t row) {
    return matrix.at + row * matrix.stride;
}

/* The part that starts at a row and a column, cut off at the matrix's edges. */
GOSPA_INLINE gospa_matrix gospa_submatrix(gospa_matrix matrix, size_t row, size_t column,
                                          size_t rows, size_t columns) {
    gospa_matrix part = {gospa_row(matrix, row) + column, GOSPA_MIN(rows, matrix.rows - row),
                         GOSPA_MIN(columns, matrix.columns - column), matrix.stride};
    return part;
}

GOSPA_PRIVATE void gospa_copy_matrix(gospa_matrix from, double *to, size_t stride) {
    for (size_t i = 0; i < from.rows; i++)
        memcpy(to + i * stride, gospa_row(from, i), from.columns * sizeof *to);
}

GOSPA_INLINE size_t gospa_pieces(size_t count, size_t each) {
    return (count + each - 1) / each;
}

/* One worker's memory. Tiles at the edge of a matrix work on copies, padded with any old values. */
typedef struct gospa_bench {
    double packed[GOSPA_BLOCK * GOSPA_BLOCK];
    double rows[GOSPA_TILE_MOST_ROWS * GOSPA_BLOCK];
    double tile[GOSPA_TILE_MOST_ROWS * GOSPA_TILE_MOST_COLUMNS];
} gospa_bench;

/* What the matrix routines need, made once for a run of them. */
typedef struct gospa_algebra {
    gospa_call *call;
    gospa_vectors vectors;
    gospa_tiling tiling;
    size_t workers;
    gospa_bench *benches;
} gospa_algebra;

GOSPA_PRIVATE int gospa_begin_algebra(gospa_call *call, gospa_algebra *algebra) {
    algebra->call = call;
    algebra->vectors = gospa_call_vectors(call);
    algebra->tiling = GOSPA_PICK(algebra->vectors, gospa_tiling, f64);
    algebra->workers = (size_t)gospa_workers(call, GOSPA_MOST_THREADS);
    algebra->benches = GOSPA_SCRATCH(call, gospa_bench, algebra->workers);
    return algebra->benches != NULL;
}

/* gospa_parallel, on this thread alone if there are too few multiplications to pay for another. */
GOSPA_PRIVATE int gospa_share(gospa_call *call, double multiplications, size_t count,
                              gospa_task *task, void *data) {
    if (multiplications > 2e7)
        return gospa_parallel(call, count, task, data);
    for (size_t i = 0; i < count && !gospa_failed(call); i++)
        task(data, i, 0);
    return !gospa_failed(call);
}

/* Packs b', at most a block, as panels of the tile's width, each stored by rows. */
GOSPA_PRIVATE void gospa_pack(const gospa_tiling *tiling, gospa_matrix b, double *packed) {
    size_t width = tiling->columns;
    for (size_t first = 0; first < b.rows; first += width) {
        size_t used = GOSPA_MIN(width, b.rows - first);
        for (size_t k = 0; k < b.columns; k++, packed += width) {
            const double *column = gospa_row(b, first) + k;
            for (size_t j = 0; j < used; j++)
                packed[j] = column[j * b.stride];
            for (size_t j = used; j < width; j++)
                packed[j] = 0;
        }
    }
}

/* `a` itself if it has a whole tile's rows, or else a padded copy. */
GOSPA_PRIVATE gospa_matrix gospa_tile_rows(const gospa_tiling *tiling, gospa_bench *bench,
                                           gospa_matrix a) {
    if (a.rows < tiling->rows) {
        gospa_copy_matrix(a, bench->rows, GOSPA_BLOCK);
        a.at = bench->rows;
        a.stride = GOSPA_BLOCK;
    }
    return a;
}

/* c += sign a b', where b is packed on the bench. Only the first `reach` + i columns of row i are
   needed, though some beyond them may change too. */
GOSPA_PRIVATE void gospa_multiply_packed(const gospa_tiling *tiling, gospa_bench *bench,
                                         gospa_matrix c, double sign, gospa_matrix a,
                                         size_t reach) {
    size_t depth = a.columns, height = tiling->rows, width = tiling->columns;
    for (size_t i = 0; i < c.rows; i += height) {
        gospa_matrix rows = gospa_tile_rows(tiling, bench, gospa_submatrix(a, i, 0, height, depth));
        for (size_t j = 0; j < GOSPA_MIN(c.columns, reach + i + height - 1); j += width) {
            gospa_matrix part = gospa_submatrix(c, i, j, height, width);
            gospa_matrix tile = {bench->tile, part.rows, part.columns, width};
            const double *panel = bench->packed + j * depth;
            if (part.rows == height && part.columns == width) {
                tiling->tile(part.at, c.stride, sign, rows.at, rows.stride, panel, depth);
                continue;
            }
            gospa_copy_matrix(part, tile.at, width);
            tiling->tile(tile.at, width, sign, rows.at, rows.stride, panel, depth);
            gospa_copy_matrix(tile, part.at, c.stride);
        }
    }
}

typedef enum gospa_product_shape {
    GOSPA_PRODUCT_FULL,
    GOSPA_PRODUCT_LOWER,         /* only c's lower triangle is wanted; the rest is left undefined */
    GOSPA_PRODUCT_LOWER_OF_UPPER /* likewise, and a and b are zero below their diagonals */
} gospa_product_shape;

#define GOSPA_STRIP_ROWS (6 * GOSPA_BLOCK)

typedef struct gospa_product_job {
    const gospa_algebra *algebra;
    gospa_matrix c, a, b;
    double sign;
    gospa_product_shape shape;
} gospa_product_job;

/* One strip of c, a block wide. */
GOSPA_PRIVATE void gospa_multiply_strip(void *data, size_t index, int worker) {
    const gospa_product_job *job = (const gospa_product_job *)data;
    const gospa_tiling *tiling = &job->algebra->tiling;
    gospa_bench *bench = &job->algebra->benches[worker];
    size_t strips = gospa_pieces(job->c.rows, GOSPA_STRIP_ROWS);
    size_t column = index / strips * GOSPA_BLOCK, row = index % strips * GOSPA_STRIP_ROWS;
    size_t reach = job->shape == GOSPA_PRODUCT_FULL ? GOSPA_BLOCK : row + 1;
    int upper = job->shape == GOSPA_PRODUCT_LOWER_OF_UPPER;
    if (job->shape != GOSPA_PRODUCT_FULL)
        row += column;
    if (row >= job->c.rows)
        return;
    for (size_t k = upper ? row : 0; k < job->a.columns; k += GOSPA_BLOCK) {
        size_t rows = upper ? GOSPA_MIN(GOSPA_STRIP_ROWS, k + GOSPA_BLOCK - row) : GOSPA_STRIP_ROWS;
        gospa_pack(tiling, gospa_submatrix(job->b, column, k, GOSPA_BLOCK, GOSPA_BLOCK),
                   bench->packed);
        gospa_multiply_packed(tiling, bench,
                              gospa_submatrix(job->c, row, column, rows, GOSPA_BLOCK), job->sign,
                              gospa_submatrix(job->a, row, k, rows, GOSPA_BLOCK), reach);
        if (!gospa_advance(job->algebra->call, 0))
            return;
    }
}

/* c += sign a b' */
GOSPA_PRIVATE int gospa_multiply(const gospa_algebra *algebra, gospa_matrix c, double sign,
                                 gospa_matrix a, gospa_matrix b, gospa_product_shape shape) {
    gospa_product_job job = {algebra, c, a, b, sign, shape};
    size_t strips = gospa_pieces(c.rows, GOSPA_STRIP_ROWS) * gospa_pieces(c.columns, GOSPA_BLOCK);
    return gospa_share(algebra->call, (double)c.rows * (double)c.columns * (double)a.columns,
                       strips, gospa_multiply_strip, &job);
}

#endif /* GOSPA_CORE_DENSE_H */
