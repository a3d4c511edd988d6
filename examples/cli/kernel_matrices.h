/* A kernel's values between two sets of records, under each of its settings. */
#ifndef KERNEL_MATRICES_H
#define KERNEL_MATRICES_H

#include "kernel.h"

typedef struct Matrices {
    int is_distance, count;
    size_t rows, columns;
    double *values[MOST_SETTINGS];
    double *selves[MOST_SETTINGS]; /* each row's value with itself */
} Matrices;

Matrices new_matrices(int is_distance, int count, size_t rows, size_t columns);
void free_matrices(Matrices *matrices);

/* The same memory, but only one setting of a distance; all of a kernel. */
Matrices matrices_in_use(Matrices matrices, int setting);

/* A copy of some rows and columns. */
Matrices select_block(const Matrices *whole, const size_t *rows, size_t row_count,
                      const size_t *columns, size_t column_count);

/* Leaves a kernel's values alone. */
void raise_distances(Matrices *matrices, double power);

#endif
