/* The Cholesky factor and the inverse beside OpenBLAS, on one thread, in processor time. */
#define GOSPA_STATIC
#define GOSPA_IMPLEMENTATION
#include "../check.h"
#include "gospa.h"

#include <time.h>

#define ORDER 4000
#define ROUNDS 5

void dpotrf_(const char *triangle, const int *order, double *matrix, const int *stride, int *info);
void dpotri_(const char *triangle, const int *order, double *matrix, const int *stride, int *info);
char *openblas_get_corename(void);

static double seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static void fill(gospa_matrix matrix) {
    uint64_t seed = 1;
    for (size_t i = 0; i < ORDER; i++)
        for (size_t j = 0; j <= i; j++)
            gospa_row(matrix, i)[j] = gospa_row(matrix, j)[i] = i == j ? 60 : random_unit(&seed);
}

/* Each lowers best[0] to the time of the factor, and best[1] to that of the inverse from it. */
static void time_ours(const gospa_algebra *algebra, gospa_matrix matrix, gospa_matrix upper,
                      double *best) {
    double start = (fill(matrix), seconds());
    CHECK(gospa_cholesky(algebra, matrix));
    best[0] = fmin(best[0], seconds() - start);
    start = seconds();
    CHECK(gospa_invert_factor(algebra, matrix, upper) && gospa_inverse(algebra, upper, matrix));
    best[1] = fmin(best[1], seconds() - start);
}

static void time_theirs(const char *triangle, gospa_matrix matrix, double *best) {
    int order = ORDER, stride = (int)matrix.stride, info;
    double start = (fill(matrix), seconds());
    dpotrf_(triangle, &order, matrix.at, &stride, &info);
    best[0] = fmin(best[0], seconds() - start);
    start = seconds();
    dpotri_(triangle, &order, matrix.at, &stride, &info);
    best[1] = fmin(best[1], seconds() - start);
    CHECK(info == 0);
}

int main(void) {
    double ours[2] = {HUGE_VAL, HUGE_VAL}, theirs[2] = {HUGE_VAL, HUGE_VAL};
    double gigaflops = 1e-9 * ORDER * ORDER * ORDER / 3;
    gospa_call call;
    gospa_algebra algebra;
    gospa_matrix matrix, upper;
    gospa_begin(&call, NULL, NULL);
    matrix = gospa_new_matrix(&call, &call.scratch, ORDER, ORDER);
    upper = gospa_new_matrix(&call, &call.scratch, ORDER, ORDER);
    if (!gospa_begin_algebra(&call, &algebra))
        return 1;
    for (int round = 0; round < ROUNDS; round++) {
        double entry;
        time_theirs(round % 2 ? "L" : "U", matrix, theirs); /* the faster of its two layouts */
        entry = gospa_row(matrix, 7)[7];
        time_ours(&algebra, matrix, upper, ours);
        CHECK_NEAR(gospa_row(matrix, 7)[7], entry, 1e-12);
    }
    printf("Order %d, one thread, beside OpenBLAS's %s kernels\n", ORDER, openblas_get_corename());
    printf("  Cholesky %.3f s, %.0f GFLOP/s: %.0f%% of OpenBLAS's speed (target 60%%)\n", ours[0],
           gigaflops / ours[0], 100 * theirs[0] / ours[0]);
    printf("  inverse  %.3f s, %.0f GFLOP/s: %.0f%%\n", ours[1], 2 * gigaflops / ours[1],
           100 * theirs[1] / ours[1]);
    gospa_end(&call);
    return check_exit_status();
}
