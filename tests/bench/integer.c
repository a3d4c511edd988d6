/* The integer distance and the quick mapping on random pairs, and HiGHS's MILP on the first few. */
#include "../data/molecule_set.h"
#include "highs.h"

#define PEER_SECONDS 2

typedef struct tally {
    int proved, both_finished;
    double ours, theirs;            /* seconds, on the pairs that both finish */
    double excess, mapping_seconds; /* of the quick mapping, summed over the proved pairs */
} tally;

static void time_pair(const gospa_graph *x, const gospa_graph *y, int with_peer, tally *sums) {
    gospa_metric metric = gospa_metric_defaults();
    gospa_explanation *quick;
    gospa_interval whole;
    double seconds = -processor_seconds();
    metric.solver = GOSPA_SOLVER_INTEGER;
    gospa_status status = gospa_distance(NULL, x, y, &metric, &whole, NULL);
    seconds += processor_seconds();
    if (!CHECK(status <= GOSPA_UNFINISHED) || status != GOSPA_OK)
        return;
    if (with_peer) {
        highs_result peer = highs_integer(x, y, &metric, PEER_SECONDS);
        if (peer.finished && CHECK_NEAR(whole.distance, peer.distance, 1e-3)) {
            sums->both_finished++;
            sums->ours += seconds;
            sums->theirs += peer.seconds;
        }
    }
    if (seconds > 1)
        return;
    sums->proved++;
    sums->mapping_seconds -= processor_seconds();
    if (CHECK(gospa_map(NULL, x, y, &metric, &quick, NULL) == GOSPA_OK) && whole.distance > 0)
        sums->excess += pow(quick->mapping_distance / whole.distance, metric.p) - 1;
    sums->mapping_seconds += processor_seconds();
    gospa_explanation_free(quick);
}

static void time_set(const char *name, int pairs, int with_peer, const char *target) {
    molecule_set set = read_molecule_set(name);
    tally sums = {0};
    uint64_t seed = 2024;
    for (int pair = 0; pair < pairs; pair++) {
        const gospa_graph *x = random_member(&set, &seed), *y = random_member(&set, &seed);
        time_pair(x, y, pair < with_peer, &sums);
    }
    printf("%s, %d pairs\n", name, pairs);
    printf("  proved within a second: %.1f%%%s\n", 100.0 * sums.proved / pairs, target);
    if (sums.both_finished > 0)
        printf(
            "  on the %d of the first %d that HiGHS proves within %d s: %.2f ms against %.0f ms, "
            "%.0f times faster (target 10)\n",
            sums.both_finished, with_peer, PEER_SECONDS, 1e3 * sums.ours / sums.both_finished,
            1e3 * sums.theirs / sums.both_finished, sums.theirs / sums.ours);
    printf("  the quick mapping takes %.2f ms and costs %.3f%% more (target: at most 1%%)\n",
           1e3 * sums.mapping_seconds / sums.proved, 100 * sums.excess / sums.proved);
    fflush(stdout);
    free_molecule_set(&set);
}

int main(void) {
    printf("The integer distance beside HiGHS %s, one thread each\n", Highs_version());
    time_set("freesolv", 1000, 30, " (target 95%)");
    time_set("esol", 500, 15, "");
    time_set("lipophilicity", 30, 0, "");
    return check_exit_status();
}
