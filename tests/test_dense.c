/* Dense algebra against plain loops, on every vector path and across the edges of tiles and blocks.
 */
#define GOSPA_STATIC
#define GOSPA_IMPLEMENTATION
#define GOSPA_THREADS
#include "host.h"

static const gospa_vectors paths[] = {GOSPA_VECTORS_PORTABLE, GOSPA_VECTORS_AVX2,
                                      GOSPA_VECTORS_BEST};
static const size_t orders[] = {1, 2, 7, 24, 25, 61, 192, 205};
static gospa_call call;
static gospa_algebra algebra;
static uint64_t seed = 1;

static void begin(gospa_vectors vectors, int threads) {
    gospa_context context = {0};
    context.vectors = vectors;
    context.threads = threads;
    gospa_begin(&call, &context, NULL);
    CHECK(gospa_begin_algebra(&call, &algebra));
}

static gospa_matrix random_matrix(size_t rows, size_t columns) {
    gospa_matrix matrix = gospa_new_matrix(&call, &call.scratch, rows, columns);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            gospa_row(matrix, i)[j] = random_unit(&seed) - 0.5;
    return matrix;
}

/* The NaNs above the diagonal would show if they were used. */
static gospa_matrix definite_matrix(size_t order) {
    gospa_matrix matrix = random_matrix(order, order);
    for (size_t i = 0; i < order; i++)
        for (size_t j = i; j < order; j++)
            gospa_row(matrix, i)[j] = i == j ? 1 + sqrt((double)order) : NAN;
    return matrix;
}

static gospa_matrix copy_of(gospa_matrix matrix) {
    gospa_matrix copy = gospa_new_matrix(&call, &call.scratch, matrix.rows, matrix.columns);
    gospa_copy_matrix(matrix, copy.at, copy.stride);
    return copy;
}

static double symmetric(gospa_matrix matrix, size_t i, size_t j) {
    return gospa_row(matrix, GOSPA_MAX(i, j))[GOSPA_MIN(i, j)];
}

static double plain_dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void exp_matches_libm(void) {
    double x[203], out[203];
    for (size_t i = 0; i < 203; i++)
        x[i] = (random_unit(&seed) - 0.5) * (i % 2 ? 2 : 290);
    x[0] = 0;
    x[1] = 1e308;
    for (size_t path = 0; path < 3; path++) {
        begin(paths[path], 1);
        gospa_exp_scaled(algebra.vectors, x, -2, out, 203);
        CHECK(out[0] == 1 && out[1] > 0 && out[1] < 1e-130);
        for (size_t i = 2; i < 203; i++)
            CHECK_NEAR(out[i] / exp(-2 * x[i]), 1, 1e-15);
        gospa_end(&call);
    }
}

static void check_product(size_t rows, size_t columns, size_t depth, gospa_product_shape shape) {
    gospa_matrix a = random_matrix(rows, depth), b = random_matrix(columns, depth);
    gospa_matrix before = random_matrix(rows, columns), c = copy_of(before);
    CHECK(gospa_multiply(&algebra, c, -1, a, b, shape));
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns && (j <= i || shape == GOSPA_PRODUCT_FULL); j++)
            CHECK_NEAR(gospa_row(before, i)[j] - gospa_row(c, i)[j],
                       plain_dot(gospa_row(a, i), gospa_row(b, j), depth), 1e-12);
}

static void products_match_plain_loops(void) {
    for (size_t path = 0; path < 3; path++) {
        begin(paths[path], 1);
        check_product(1, 1, 1, GOSPA_PRODUCT_FULL);
        check_product(19, 203, 389, GOSPA_PRODUCT_FULL);
        check_product(1201, 27, 3, GOSPA_PRODUCT_FULL);
        check_product(1403, 201, 2, GOSPA_PRODUCT_LOWER);
        gospa_end(&call);
    }
}

/* K x = b, for the x that the factor gives and for the x that the inverse gives. */
static void check_order(size_t order) {
    gospa_matrix matrix = definite_matrix(order), factor = copy_of(matrix), upper = copy_of(matrix);
    gospa_matrix sides = random_matrix(11, order), solved = copy_of(sides), x = copy_of(sides);
    CHECK(gospa_cholesky(&algebra, factor) && gospa_solve_rows(&algebra, factor, solved));
    for (size_t r = 0; r < sides.rows; r++)
        for (size_t i = 0; i < order; i++)
            CHECK_NEAR(plain_dot(gospa_row(factor, i), gospa_row(solved, r), i + 1),
                       gospa_row(sides, r)[i], 1e-12);
    gospa_solve_vector(algebra.vectors, factor, x.at);
    CHECK(gospa_invert_factor(&algebra, factor, upper) && gospa_inverse(&algebra, upper, factor));
    for (size_t i = 0; i < order; i++) {
        double back = 0, by_inverse = 0;
        for (size_t j = 0; j < order; j++) {
            back += symmetric(matrix, i, j) * x.at[j];
            by_inverse += symmetric(factor, i, j) * sides.at[j];
        }
        CHECK_NEAR(back, sides.at[i], 1e-12);
        CHECK_NEAR(by_inverse, x.at[i], 1e-12);
        CHECK_NEAR(gospa_inverse_diagonal(algebra.vectors, upper, i), symmetric(factor, i, i),
                   1e-14);
    }
}

static void factors_solve_and_invert(void) {
    for (size_t path = 0; path < 3; path++) {
        begin(paths[path], 1);
        for (size_t i = 0; i < GOSPA_COUNT_OF(orders); i++)
            check_order(orders[i]);
        gospa_end(&call);
    }
}

static void large_factors_solve_and_invert(void) {
    begin(GOSPA_VECTORS_BEST, 1);
    /* Only this size reaches every branch of the blocking, and only vectors make it quick. */
    check_order(algebra.vectors >= GOSPA_VECTORS_AVX2 ? 1543 : 397);
    gospa_end(&call);
}

static void an_indefinite_matrix_is_no_failure(void) {
    double small_matrix[] = {4, 0, 2, 10};
    begin(GOSPA_VECTORS_BEST, 1);
    CHECK(gospa_cholesky(&algebra, gospa_matrix_at(small_matrix, 2, 2)));
    CHECK_NEAR(gospa_log_determinant(gospa_matrix_at(small_matrix, 2, 2)), log(36), 1e-14);
    for (int fault = 0; fault < 2; fault++) {
        gospa_matrix matrix = definite_matrix(230);
        gospa_row(matrix, 220)[3] = fault ? NAN : 40;
        CHECK(!gospa_cholesky(&algebra, matrix));
    }
    CHECK(gospa_end(&call) == GOSPA_OK);
}

static uint64_t hash_of_inverse(int threads) {
    gospa_matrix matrix, upper;
    uint64_t hash = 0, bits;
    begin(GOSPA_VECTORS_BEST, threads);
    seed = 5;
    matrix = definite_matrix(801);
    upper = copy_of(matrix);
    CHECK(gospa_cholesky(&algebra, matrix) && gospa_invert_factor(&algebra, matrix, upper) &&
          gospa_inverse(&algebra, upper, matrix));
    for (size_t i = 0; i < matrix.rows; i++) {
        for (size_t j = 0; j <= i; j++) {
            memcpy(&bits, gospa_row(matrix, i) + j, sizeof bits);
            hash = gospa_hash(hash, bits);
        }
    }
    gospa_end(&call);
    return hash;
}

static void threads_change_no_bit(void) {
    CHECK(hash_of_inverse(1) == hash_of_inverse(3));
}

int main(void) {
    RUN(exp_matches_libm);
    RUN(products_match_plain_loops);
    RUN(factors_solve_and_invert);
    RUN(large_factors_solve_and_invert);
    RUN(an_indefinite_matrix_is_no_failure);
    RUN(threads_change_no_bit);
    return check_exit_status();
}
