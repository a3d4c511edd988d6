/* The test harness. A suite is a program that RUNs its tests and returns check_exit_status(). */
#ifndef CHECK_H
#define CHECK_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __MINGW32__ /* its own macros warn under -Wconversion */
#undef isfinite
#undef isnan
#define isfinite __builtin_isfinite
#define isnan __builtin_isnan
#endif

static int check_failures;

static inline int check_that(int holds, const char *what, const char *file, int line) {
    if (!holds && check_failures++ < 50)
        printf("    %s:%d: %s\n", file, line, what);
    return holds;
}

static inline int check_near(double got, double expected, double within, const char *what,
                             const char *file, int line) {
    char text[300];
    if (fabs(got - expected) <= within)
        return 1;
    snprintf(text, sizeof text, "%s is %.15g, not %.15g", what, got, expected);
    return check_that(0, text, file, line);
}

static inline void check_run(void (*test)(void), const char *name) {
    int before = check_failures;
    test();
    printf("%s %s\n", check_failures == before ? "ok" : "FAIL", name);
    fflush(stdout);
}

static inline int check_exit_status(void) {
    return check_failures != 0;
}

#define CHECK(condition) check_that((condition) ? 1 : 0, #condition, __FILE__, __LINE__)
#define CHECK_NEAR(got, expected, within)                                                          \
    check_near(got, expected, within, #got, __FILE__, __LINE__)
#define RUN(test) check_run(test, #test)

/* Seeded numbers for property tests: uniform on [0, 1), and whole from least to most. */
static inline double random_unit(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(*state >> 11) / 9007199254740992.0;
}

static inline int random_int(uint64_t *state, int least, int most) {
    return least + (int)(random_unit(state) * (most - least + 1));
}

#endif
