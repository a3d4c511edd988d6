/* The fast solver beside HiGHS, on one thread and the same pairs, and on each vector path.

Pairs come in blocks of random queries against a small random library, and each block is timed by
every solver in turn, so that a change in the machine's speed meets them all. Our time includes
preparing the queries. Every distance is checked against HiGHS's. */
#include "../data/molecule_set.h"
#include "highs.h"

#define QUERIES 4
#define MEMBERS 8
#define SETS 4

enum {
    SIMPLEX,
    INTERIOR,
    FINE,
    COARSE,
    AVX2,
    PORTABLE,
    SOLVERS
};

static const char *const sets[SETS] = {"freesolv", "esol", "photoswitch", "lipophilicity"};

typedef struct pair_block {
    gospa_graph queries[QUERIES], members[MEMBERS];
    double exact[QUERIES * MEMBERS];
} pair_block;

static double time_highs(pair_block *block, const gospa_metric *metric, const char *method) {
    double seconds = 0;
    for (int k = 0; k < QUERIES * MEMBERS; k++) {
        highs_result result = highs_solve(&block->queries[k / MEMBERS],
                                          &block->members[k % MEMBERS], metric, method, HUGE_VAL);
        block->exact[k] = result.distance;
        seconds += result.seconds;
    }
    return seconds;
}

static double time_ours(const pair_block *block, gospa_metric metric, double tolerance,
                        gospa_vectors vectors) {
    gospa_context context = {.threads = 1, .vectors = vectors};
    gospa_library *library;
    double distances[QUERIES * MEMBERS], start, seconds;
    int rounds = 0;
    metric.tolerance = tolerance;
    CHECK(gospa_library_create(NULL, block->members, MEMBERS, &metric, &library, NULL) == GOSPA_OK);
    start = processor_seconds();
    do {
        CHECK(gospa_library_distances(&context, library, block->queries, QUERIES, distances,
                                      NULL) == GOSPA_OK);
        rounds++;
    } while ((seconds = processor_seconds() - start) < 0.01);
    for (int k = 0; k < QUERIES * MEMBERS; k++)
        CHECK_NEAR(distances[k], block->exact[k], 0.51 * tolerance * distances[k] + 1e-5);
    gospa_library_free(library);
    return seconds / rounds;
}

/* Fills in each solver's seconds for a pair. */
static void time_set(const char *name, const gospa_metric *metric, int blocks, double *seconds) {
    molecule_set set = read_molecule_set(name);
    uint64_t seed = 2026;
    for (int round = 0; round < blocks; round++) {
        pair_block block;
        for (int k = 0; k < QUERIES; k++)
            block.queries[k] = *random_member(&set, &seed);
        for (int k = 0; k < MEMBERS; k++)
            block.members[k] = *random_member(&set, &seed);
        seconds[INTERIOR] += time_highs(&block, metric, "ipm");
        seconds[SIMPLEX] += time_highs(&block, metric, "simplex");
        seconds[FINE] += time_ours(&block, *metric, 1e-3, GOSPA_VECTORS_BEST);
        seconds[COARSE] += time_ours(&block, *metric, 1e-2, GOSPA_VECTORS_BEST);
        seconds[AVX2] += time_ours(&block, *metric, 1e-3, GOSPA_VECTORS_AVX2);
        seconds[PORTABLE] += time_ours(&block, *metric, 1e-3, GOSPA_VECTORS_PORTABLE);
    }
    for (int solver = 0; solver < SOLVERS; solver++)
        seconds[solver] /= blocks * QUERIES * MEMBERS;
    free_molecule_set(&set);
}

static void compare(double epsilon, int blocks) {
    gospa_metric metric = gospa_metric_defaults();
    double means[SOLVERS] = {0};
    metric.epsilon = epsilon;
    printf("epsilon %.1f, %d pairs a set\n", epsilon, blocks * QUERIES * MEMBERS);
    printf("%-14s %9s %9s %7s %9s %7s %6s %9s\n", "", "HiGHS ms", "1e-3 us", "times", "1e-2 us",
           "times", "AVX2", "portable");
    for (int set = 0; set < SETS; set++) {
        double seconds[SOLVERS] = {0}, ratios[SOLVERS], highs;
        time_set(sets[set], &metric, blocks, seconds);
        highs = fmin(seconds[SIMPLEX], seconds[INTERIOR]);
        for (int solver = FINE; solver < SOLVERS; solver++) {
            ratios[solver] = (solver < AVX2 ? highs : seconds[FINE]) / seconds[solver];
            means[solver] += log(ratios[solver]) / SETS;
        }
        printf("%-14s %9.2f %9.1f %7.0f %9.1f %7.0f %6.2f %9.2f\n", sets[set], 1e3 * highs,
               1e6 * seconds[FINE], ratios[FINE], 1e6 * seconds[COARSE], ratios[COARSE],
               ratios[AVX2], ratios[PORTABLE]);
    }
    printf("%-34s %7.0f %17.0f %6.2f %9.2f\n", "geometric mean", exp(means[FINE]),
           exp(means[COARSE]), exp(means[AVX2]), exp(means[PORTABLE]));
    printf("%-34s %7d %17d %6.2f %9.2f\n\n", "target", 250, 700, 0.5, 1 / 6.0);
    fflush(stdout);
}

/* The arguments are pairs of an epsilon and a number of blocks. */
int main(int argc, char **argv) {
    for (int k = 1; k + 1 < argc; k += 2)
        compare(strtod(argv[k], NULL), (int)strtol(argv[k + 1], NULL, 10));
    return check_exit_status();
}
