/* Time by the clock, for benchmarks on several threads. Include it before any other header. */
#ifndef CLOCK_H
#define CLOCK_H

#define _POSIX_C_SOURCE 200809L
#include <time.h>

static inline double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
