#include "kernel_matrices.h"

#include "alloc.h"

#include <math.h>

Matrices new_matrices(int is_distance, int count, size_t rows, size_t columns) {
    Matrices matrices = {is_distance, count, rows, columns, {0}, {0}};
    for (int t = 0; t < count; t++) {
        matrices.values[t] = allocate_matrix(rows, columns);
        matrices.selves[t] = allocate_matrix(rows, 1);
    }
    return matrices;
}

void free_matrices(Matrices *matrices) {
    for (int t = 0; t < matrices->count; t++) {
        free(matrices->values[t]);
        free(matrices->selves[t]);
    }
}

Matrices matrices_in_use(Matrices matrices, int setting) {
    if (matrices.is_distance) {
        matrices.values[0] = matrices.values[setting];
        matrices.count = 1;
    }
    return matrices;
}

Matrices select_block(const Matrices *whole, const size_t *rows, size_t row_count,
                      const size_t *columns, size_t column_count) {
    Matrices block = new_matrices(whole->is_distance, whole->count, row_count, column_count);
    for (int t = 0; t < whole->count; t++)
        for (size_t i = 0; i < row_count; i++) {
            block.selves[t][i] = whole->selves[t][rows[i]];
            for (size_t j = 0; j < column_count; j++)
                block.values[t][i * column_count + j] =
                    whole->values[t][rows[i] * whole->columns + columns[j]];
        }
    return block;
}

void raise_distances(Matrices *matrices, double power) {
    for (int t = 0; matrices->is_distance && power != 1 && t < matrices->count; t++)
        for (size_t i = 0; i < matrices->rows * matrices->columns; i++)
            matrices->values[t][i] = pow(matrices->values[t][i], power);
}
