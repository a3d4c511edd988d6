/* Seeded pairs of graphs, with a metric, of the kinds that trouble a solver. */
#ifndef HARD_PAIRS_H
#define HARD_PAIRS_H

#include "random_graph.h"

/* For a longer hunt, build with -DROUNDS=100. */
#ifndef ROUNDS
#define ROUNDS 1
#endif

typedef enum pair_family {
    ORDINARY_PAIRS,
    TIED_PAIRS,     /* every cost is a small multiple of a half */
    COMPLETE_PAIRS, /* or nearly */
    ALIKE_PAIRS,    /* one edge apart, so that the cost is tiny beside the penalty */
    EXTREME_PAIRS,  /* the penalty, the edge cost and the node costs each from 1e-6 to 1e6 */
    RAGGED_PAIRS,   /* and so is each weight, against the others */
    PAIR_FAMILIES
} pair_family;

typedef struct hard_pair {
    gospa_graph x, y;
    gospa_metric metric;
    pair_family family;
} hard_pair;

static inline double random_magnitude(uint64_t *seed) {
    return pow(10, 12 * random_unit(seed) - 6);
}

static inline double label_gap(void *user, int a, int b) {
    (void)user;
    return abs(a - b);
}

static inline gospa_graph hard_graph(uint64_t *seed, int nodes, int kind, pair_family family,
                                     double spread) {
    double degree = family == COMPLETE_PAIRS ? nodes - random_int(seed, 0, 1) * 0.3 : 2.5;
    gospa_graph graph = random_graph(seed, nodes, degree, kind);
    int alike = family == TIED_PAIRS || family == COMPLETE_PAIRS, labels = random_int(seed, 1, 2);
    for (int i = 0; i < nodes; i++) {
        if (graph.labels && alike)
            ((int *)graph.labels)[i] %= labels;
        for (int k = 2 * i; graph.attributes && k < 2 * i + 2; k++)
            ((double *)graph.attributes)[k] =
                alike ? (k % 2) * floor(graph.attributes[k]) : spread * graph.attributes[k];
        for (int j = graph.directed ? 0 : i; j < nodes; j++) {
            double weight = graph.adjacency[i * nodes + j];
            if (alike || family == RAGGED_PAIRS)
                set_edge(&graph, i, j, alike ? ceil(weight) : weight * random_magnitude(seed));
        }
    }
    return graph;
}

static inline hard_pair random_pair(uint64_t *seed, int least, int most, pair_family family) {
    static const double powers[] = {1, 2, 2, 1.5, 3};
    int kind = random_int(seed, 0, GRAPH_KINDS - 1), nodes = random_int(seed, least, most);
    double spread = 1;
    hard_pair pair;
    pair.family = family;
    pair.metric = gospa_metric_defaults();
    pair.metric.p = powers[random_int(seed, 0, 4)];
    pair.metric.c = 0.5 + 4 * random_unit(seed);
    pair.metric.epsilon = random_int(seed, 0, 9) ? 3 * random_unit(seed) : 0;
    pair.metric.label_distance = random_int(seed, 0, 3) ? NULL : label_gap;
    if (family == TIED_PAIRS || family == COMPLETE_PAIRS) {
        pair.metric.p = 1;
        pair.metric.c = random_int(seed, 1, 4);
        pair.metric.epsilon = random_int(seed, 0, 7) ? random_int(seed, 1, 2) : 0;
    } else if (family != ORDINARY_PAIRS) {
        pair.metric.c = pow(random_magnitude(seed), 1 / pair.metric.p);
        pair.metric.epsilon = pow(random_magnitude(seed), 1 / pair.metric.p);
        spread = pow(random_magnitude(seed), 1 / pair.metric.p);
    }
    pair.x = hard_graph(seed, nodes, kind, family, spread);
    if (family == ALIKE_PAIRS && nodes > 0) {
        int from = random_int(seed, 0, nodes - 1), to = random_int(seed, 0, nodes - 1);
        pair.y = shuffled_graph(seed, &pair.x);
        set_edge(&pair.y, from, to, pair.y.adjacency[from * nodes + to] + 1);
        return pair;
    }
    kind ^= random_int(seed, 0, 7) ? 0 : WITH_DIRECTIONS;
    pair.y = hard_graph(seed, random_int(seed, least, most), kind, family, spread);
    return pair;
}

static inline void free_pair(hard_pair pair) {
    free_graph(pair.x);
    free_graph(pair.y);
}

/* Sparse graphs under the default metric. */
static inline hard_pair sparse_pair(int n, int m, int kind, gospa_solver solver) {
    uint64_t seed = 7;
    hard_pair pair;
    pair.x = random_graph(&seed, n, 3, kind);
    pair.y = random_graph(&seed, m, 3, kind);
    pair.metric = gospa_metric_defaults();
    pair.metric.solver = solver;
    pair.family = ORDINARY_PAIRS;
    return pair;
}

/* Calls `check` on so many pairs of each family, and names the round of any that fails. */
static inline void check_pairs(int count, int least, int most, void (*check)(hard_pair)) {
    for (int round = 0; round < count * ROUNDS * PAIR_FAMILIES; round++) {
        uint64_t seed = UINT64_C(0x9e3779b97f4a7c15) * (uint64_t)(round + 1);
        hard_pair pair = random_pair(&seed, least, most, (pair_family)(round % PAIR_FAMILIES));
        int before = check_failures;
        check(pair);
        if (check_failures > before && before < 50)
            printf("    in round %d, of family %d\n", round, round % PAIR_FAMILIES);
        free_pair(pair);
    }
}

#endif
