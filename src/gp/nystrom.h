/* ---- A kernel as dot products of features, through a few landmarks (Nystrom) ----

An item's features are L^-1 k, where k is its kernel with the landmarks and L L' is theirs with each
other, plus a ridge. Whatever the kernel, their dot products are positive semidefinite. */
#ifndef GOSPA_GP_NYSTROM_H
#define GOSPA_GP_NYSTROM_H

#include "../core/cholesky.h"

#define GOSPA_LEAST_RIDGE 1e-5 /* of the kernel's variance; well above a float's rounding */

GOSPA_PRIVATE int gospa_factor_with_ridge(const gospa_algebra *algebra, gospa_matrix kernel,
                                          double ridge, gospa_matrix factor) {
    for (size_t i = 0; i < kernel.rows; i++) {
        memcpy(gospa_row(factor, i), gospa_row(kernel, i), (i + 1) * sizeof(double));
        gospa_row(factor, i)[i] += ridge;
    }
    return gospa_cholesky(algebra, factor);
}

/* L, from the lower triangle of the landmarks' kernel. The ridge is at least twice the size of the
   most negative eigenvalue, so no direction is amplified beyond the kernel's own error. */
GOSPA_PRIVATE int gospa_factor_landmarks(const gospa_algebra *algebra, gospa_matrix kernel,
                                         gospa_matrix factor) {
    double own = 0, apart = 0, ridge;
    for (size_t i = 0; i < kernel.rows; i++) {
        const double *row = gospa_row(kernel, i);
        own += fabs(row[i]) / (double)kernel.rows;
        apart += fabs(row[i] - row[i / 2]) / (double)kernel.rows;
    }
    ridge = GOSPA_LEAST_RIDGE * (apart + 1e-3 * own) + 1e-30;
    for (int round = 0; round < 64 && !gospa_failed(algebra->call); round++) {
        if (gospa_factor_with_ridge(algebra, kernel, ridge, factor))
            return gospa_factor_with_ridge(algebra, kernel, 2 * ridge, factor);
        ridge *= 2;
    }
    return gospa_fail(algebra->call, GOSPA_ERROR_NUMERIC,
                      "the landmarks' kernel does not factorise");
}

/* Turns rows of the kernel with the landmarks into features, and copies them out as floats. */
GOSPA_PRIVATE int gospa_project(const gospa_algebra *algebra, gospa_matrix factor,
                                gospa_matrix rows, float *features, size_t stride) {
    if (!gospa_solve_rows(algebra, factor, rows))
        return 0;
    for (size_t i = 0; i < rows.rows; i++)
        for (size_t k = 0; k < rows.columns; k++)
            features[i * stride + k] = (float)gospa_row(rows, i)[k];
    return 1;
}

#endif /* GOSPA_GP_NYSTROM_H */
