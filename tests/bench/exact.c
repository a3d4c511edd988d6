/* The exact distance beside HiGHS, on random pairs of each set, one thread each. */
#include "../data/molecule_set.h"
#include "highs.h"

static void time_set(const char *name, int pairs) {
    molecule_set set = read_molecule_set(name);
    gospa_metric metric = gospa_metric_defaults();
    double ours = 0, theirs = 0, explained = 0;
    uint64_t seed = 2024;
    metric.solver = GOSPA_SOLVER_EXACT;
    for (int pair = 0; pair < pairs; pair++) {
        const gospa_graph *x = random_member(&set, &seed), *y = random_member(&set, &seed);
        highs_result peer = highs_relaxed(x, y, &metric);
        gospa_explanation *explanation;
        gospa_interval interval;
        theirs += peer.seconds;
        ours -= processor_seconds();
        CHECK(gospa_distance(NULL, x, y, &metric, &interval, NULL) == GOSPA_OK);
        ours += processor_seconds();
        explained -= processor_seconds();
        CHECK(gospa_explain(NULL, x, y, &metric, &explanation, NULL) == GOSPA_OK);
        explained += processor_seconds();
        CHECK(peer.finished);
        CHECK_NEAR(pow(interval.distance, metric.p), pow(peer.distance, metric.p), 1e-5);
        gospa_explanation_free(explanation);
    }
    printf("  %-13s %5d %9.3f %9.3f %8.1f %10.3f\n", name, pairs, 1e3 * ours / pairs,
           1e3 * theirs / pairs, theirs / ours, 1e3 * explained / pairs);
    free_molecule_set(&set);
}

int main(void) {
    printf("The exact distance beside HiGHS %s, in ms a pair (target: twice as fast on each set)\n",
           Highs_version());
    printf("  %-13s %5s %9s %9s %8s %10s\n", "set", "pairs", "gospa", "HiGHS", "ratio",
           "explained");
    time_set("freesolv", 300);
    time_set("esol", 200);
    time_set("photoswitch", 100);
    time_set("lipophilicity", 100);
    return check_exit_status();
}
