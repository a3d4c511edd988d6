/* The library, compiled once for the tests, the checks and the benchmarks. */
#define GOSPA_IMPLEMENTATION
#define GOSPA_THREADS
#include "gospa.h"
