/* ---- Eigenpairs of a positive semidefinite matrix, by the one-sided Jacobi method ----

A pivoted Cholesky factorisation gives K = G' G, with as many rows in G as K has rank. Rotating two
rows keeps that true, and once all are orthogonal they are the sqrt(lambda_i) u_i. Only whole rows
are touched, no eigenvector has to be accumulated, and small eigenvalues keep their digits. */
#ifndef GOSPA_MLG_JACOBI_H
#define GOSPA_MLG_JACOBI_H

#include "../core/sort.h"
#include "vectors.h"

#define GOSPA_MLG_NEGLIGIBLE 1e-13 /* of the largest entry: a pivot that is only rounding error */
#define GOSPA_MLG_INDEFINITE 1e-4  /* of the largest entry: a remainder that is not */
#define GOSPA_MLG_MOST_SWEEPS 60   /* about ten are needed */

typedef struct gospa_mlg_spectrum {
    int rank;
    size_t stride;  /* between rows */
    double *rows;   /* sqrt(lambda) u, of K divided by `scale` */
    double *values; /* each row's lambda, likewise */
    int *rising;    /* the rows, in order of lambda */
    double scale;
} gospa_mlg_spectrum;

GOSPA_PRIVATE int gospa_mlg_indefinite(gospa_call *call) {
    return gospa_fail(call, GOSPA_ERROR_NUMERIC, "the node kernel is not positive semidefinite");
}

GOSPA_PRIVATE double gospa_mlg_largest(const double *values, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = GOSPA_MAX(largest, fabs(values[i]));
    return largest;
}

/* Moves rank-one terms from the matrix into the spectrum's rows, until only noise is left. */
GOSPA_PRIVATE int gospa_mlg_take_rows(gospa_call *call, double *matrix, size_t n,
                                      gospa_mlg_spectrum *spectrum) {
    for (; (size_t)spectrum->rank < n; spectrum->rank++) {
        double *row = spectrum->rows + (size_t)spectrum->rank * spectrum->stride;
        double noise = GOSPA_MLG_NEGLIGIBLE, root;
        size_t pivot = 0;
        for (size_t i = 0; i < n; i++) {
            pivot = matrix[i * n + i] > matrix[pivot * n + pivot] ? i : pivot;
            noise = GOSPA_MAX(noise, -matrix[i * n + i]);
        }
        if (matrix[pivot * n + pivot] <= noise)
            break;
        root = sqrt(matrix[pivot * n + pivot]);
        for (size_t i = 0; i < n; i++)
            row[i] = matrix[pivot * n + i] / root;
        for (size_t i = 0; i < n; i++)
            if (row[i] != 0)
                for (size_t j = 0; j < n; j++)
                    matrix[i * n + j] -= row[i] * row[j];
        for (size_t i = 0; i < n; i++)
            matrix[pivot * n + i] = matrix[i * n + pivot] = 0;
        if (!gospa_mlg_next_row(call, spectrum->rank))
            return 0;
    }
    return gospa_mlg_largest(matrix, n * n) <= GOSPA_MLG_INDEFINITE || gospa_mlg_indefinite(call);
}

GOSPA_PRIVATE int gospa_mlg_orthogonalise(gospa_call *call, const gospa_mlg_spectrum *spectrum) {
    gospa_vectors vectors = gospa_call_vectors(call);
    size_t stride = spectrum->stride;
    int turned = 1;
    for (int sweep = 0; turned && sweep < GOSPA_MLG_MOST_SWEEPS; sweep++) {
        turned = 0;
        for (int i = 0; i < spectrum->rank; i++) {
            for (int j = i + 1; j < spectrum->rank; j++)
                turned |= GOSPA_PICK(vectors, gospa_mlg_rotate,
                                     f64)(spectrum->rows + (size_t)i * stride,
                                          spectrum->rows + (size_t)j * stride, stride);
            if (!gospa_mlg_next_row(call, i))
                return 0;
        }
    }
    return 1;
}

/* The spectrum, in scratch memory, of a finite matrix that is stored whole and is destroyed. */
GOSPA_PRIVATE int gospa_mlg_eigenpairs(gospa_call *call, double *matrix, int order,
                                       gospa_mlg_spectrum *spectrum) {
    size_t n = (size_t)order;
    int *spare = GOSPA_SCRATCH(call, int, n / 2);
    spectrum->rank = 0;
    spectrum->scale = GOSPA_MAX(gospa_mlg_largest(matrix, n * n), DBL_MIN);
    spectrum->stride = gospa_round_up(n, GOSPA_MLG_BLOCK);
    spectrum->rows = GOSPA_SCRATCH(call, double, n * spectrum->stride);
    spectrum->values = GOSPA_SCRATCH(call, double, n);
    spectrum->rising = GOSPA_SCRATCH(call, int, n);
    if (!spectrum->rising)
        return 0;
    for (size_t i = 0; i < n * n; i++)
        matrix[i] /= spectrum->scale;
    if (!gospa_mlg_take_rows(call, matrix, n, spectrum) || !gospa_mlg_orthogonalise(call, spectrum))
        return 0;
    for (int i = 0; i < spectrum->rank; i++) {
        const double *row = spectrum->rows + (size_t)i * spectrum->stride;
        spectrum->values[i] = gospa_mlg_dot(row, row, order);
    }
    gospa_sort_indices(spectrum->rising, (size_t)spectrum->rank, spare, gospa_by_value,
                       spectrum->values);
    return 1;
}

#endif /* GOSPA_MLG_JACOBI_H */
