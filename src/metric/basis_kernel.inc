/* Subtracts factor[row] * vector from each row of a matrix, and first sets product[row] to the
   row's dot product with the vector. `length` is a multiple of 16. */
GOSPA_TARGET GOSPA_PRIVATE void
GOSPA_KERNEL(gospa_eliminate)(double *matrix, size_t stride, int rows, int length,
                              const double *vector, const double *factor, double *product) {
    for (int row = 0; row < rows; row++, matrix += stride) {
        gospa_vec even = gospa_vset(0), odd = even, times = gospa_vset(factor[row]);
        int changes = factor[row] != 0;
        for (int at = 0; at < length; at += 2 * GOSPA_WIDTH) {
            gospa_vec a = gospa_vload(matrix + at), b = gospa_vload(matrix + at + GOSPA_WIDTH);
            gospa_vec c = gospa_vload(vector + at), d = gospa_vload(vector + at + GOSPA_WIDTH);
            even = gospa_vfma(a, c, even);
            odd = gospa_vfma(b, d, odd);
            if (changes) {
                gospa_vstore(matrix + at, gospa_vfnma(times, c, a));
                gospa_vstore(matrix + at + GOSPA_WIDTH, gospa_vfnma(times, d, b));
            }
        }
        product[row] = gospa_vsum(gospa_vadd(even, odd));
    }
}

/* sum += factor * row, over a multiple of 16. */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_add_row)(double *sum, double factor,
                                                            const double *row, int length) {
    gospa_vec times = gospa_vset(factor);
    for (int at = 0; at < length; at += GOSPA_WIDTH)
        gospa_vstore(sum + at, gospa_vfma(times, gospa_vload(row + at), gospa_vload(sum + at)));
}
#undef GOSPA_LANES
