/* ---- Cholesky factors of small dense matrices and of large sparse ones ---- */
#ifndef GOSPA_MLG_CHOLESKY_H
#define GOSPA_MLG_CHOLESKY_H

#include "../core/call.h"

/* A pivot below this share of its diagonal entry has kept fewer than four digits. */
#define GOSPA_MLG_LEAST_PIVOT 1e-12
#define GOSPA_MLG_ROWS_PER_REPORT 32

/* The lower triangle of a symmetric matrix, by rows. Row i is stored from column first[i] on; the
   factor has no entries further left either. A packed matrix has whole rows, and no arrays. */
typedef struct gospa_mlg_triangle {
    int order;
    double *value;
    const int *first;
    const int *offset; /* where column 0 of the row would be */
} gospa_mlg_triangle;

/* The entries in a packed triangle, which is also where row `order` starts in a larger one. */
GOSPA_INLINE size_t gospa_mlg_packed_size(int order) {
    return (size_t)order * ((size_t)order + 1) / 2;
}

GOSPA_INLINE gospa_mlg_triangle gospa_mlg_packed(double *value, int order) {
    gospa_mlg_triangle matrix = {order, value, NULL, NULL};
    return matrix;
}

GOSPA_INLINE int gospa_mlg_first(const gospa_mlg_triangle *matrix, int i) {
    return matrix->first ? matrix->first[i] : 0;
}

GOSPA_INLINE double *gospa_mlg_row(const gospa_mlg_triangle *matrix, int i) {
    return matrix->value + (matrix->first ? (size_t)matrix->offset[i] : gospa_mlg_packed_size(i));
}

GOSPA_INLINE double gospa_mlg_dot(const double *a, const double *b, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Lets the host cancel a long loop over rows, and costs a short one nothing. */
GOSPA_INLINE int gospa_mlg_next_row(gospa_call *call, int row) {
    return (row + 1) % GOSPA_MLG_ROWS_PER_REPORT != 0 || gospa_advance(call, 0);
}

GOSPA_PRIVATE int gospa_mlg_lost_precision(gospa_call *call) {
    return gospa_fail(call, GOSPA_ERROR_NUMERIC,
                      "eta and gamma are too far in scale from the weights and the nodes' features "
                      "or kernel: rescale those, or raise eta and gamma");
}

/* Replaces A by R, where A = R R', but with 1 / R_ii on the diagonal. */
GOSPA_PRIVATE int gospa_mlg_factorise(gospa_call *call, const gospa_mlg_triangle *matrix) {
    for (int i = 0; i < matrix->order; i++) {
        double *row = gospa_mlg_row(matrix, i), pivot = row[i];
        int first = gospa_mlg_first(matrix, i);
        for (int j = first; j < i; j++) {
            const double *above = gospa_mlg_row(matrix, j);
            int from = GOSPA_MAX(first, gospa_mlg_first(matrix, j));
            row[j] = (row[j] - gospa_mlg_dot(row + from, above + from, j - from)) * above[j];
            pivot -= row[j] * row[j];
        }
        if (!gospa_is_finite(pivot) || pivot <= GOSPA_MLG_LEAST_PIVOT * fabs(row[i]))
            return gospa_mlg_lost_precision(call);
        row[i] = 1 / sqrt(pivot);
        if (!gospa_mlg_next_row(call, i))
            return 0;
    }
    return 1;
}

/* log |A| from the factor, with one logarithm for many pivots. */
GOSPA_PRIVATE double gospa_mlg_log_determinant(const gospa_mlg_triangle *factor) {
    double sum = 0, product = 1;
    for (int i = 0; i < factor->order; i++) {
        product *= gospa_mlg_row(factor, i)[i];
        if (product < 1e-100 || product > 1e100) {
            sum += log(product);
            product = 1;
        }
    }
    return -2 * (sum + log(product));
}

/* Gives U' A^-1 U, packed, from A's factor. U has `width` columns, and becomes R^-1 U. */
GOSPA_PRIVATE int gospa_mlg_inverse_form(gospa_call *call, const gospa_mlg_triangle *factor,
                                         double *u, int width, double *form) {
    memset(form, 0, gospa_mlg_packed_size(width) * sizeof *form);
    for (int i = 0; i < factor->order; i++) {
        const double *row = gospa_mlg_row(factor, i);
        double *solved = u + (size_t)i * (size_t)width, *entry = form;
        for (int j = gospa_mlg_first(factor, i); j < i; j++) {
            const double *above = u + (size_t)j * (size_t)width, weight = row[j];
            if (weight != 0)
                for (int a = 0; a < width; a++)
                    solved[a] -= weight * above[a];
        }
        for (int a = 0; a < width; entry += ++a) {
            double weight = solved[a] *= row[i];
            if (weight != 0)
                for (int b = 0; b <= a; b++)
                    entry[b] += weight * solved[b];
        }
        if (!gospa_mlg_next_row(call, i))
            return 0;
    }
    return 1;
}

#endif /* GOSPA_MLG_CHOLESKY_H */
