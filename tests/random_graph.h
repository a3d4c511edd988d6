/* Seeded graphs of every kind, for property tests. */
#ifndef RANDOM_GRAPH_H
#define RANDOM_GRAPH_H

#include "check.h"
#include "gospa.h"

#include <stdlib.h>
#include <string.h>

enum {
    WITH_WEIGHTS = 1,
    WITH_DIRECTIONS = 2,
    WITH_ATTRIBUTES = 4,
    GRAPH_KINDS = 8
};

/* One block holds the arrays, so free_graph frees only that. */
static inline gospa_graph blank_graph(int nodes, int kind) {
    size_t n = (size_t)nodes;
    double *block = (double *)calloc(n * n + 2 * n + 1, sizeof(double));
    gospa_graph graph;
    memset(&graph, 0, sizeof graph);
    graph.node_count = nodes;
    graph.directed = (kind & WITH_DIRECTIONS) != 0;
    graph.adjacency = block;
    graph.attribute_count = kind & WITH_ATTRIBUTES ? 2 : 0;
    if (kind & WITH_ATTRIBUTES)
        graph.attributes = block + n * n;
    else
        graph.labels = (const int *)(const void *)(block + n * n);
    return graph;
}

static inline void free_graph(gospa_graph graph) {
    free((void *)graph.adjacency);
}

static inline void set_edge(const gospa_graph *graph, int from, int to, double weight) {
    ((double *)graph->adjacency)[from * graph->node_count + to] = weight;
    if (!graph->directed)
        ((double *)graph->adjacency)[to * graph->node_count + from] = weight;
}

/* About `degree` edges at a node. Weighted graphs have loops and negative weights too. */
static inline gospa_graph random_graph(uint64_t *seed, int nodes, double degree, int kind) {
    gospa_graph graph = blank_graph(nodes, kind);
    for (int i = 0; i < nodes; i++) {
        if (graph.labels)
            ((int *)graph.labels)[i] = random_int(seed, 0, 2);
        for (int k = 0; k < graph.attribute_count; k++)
            ((double *)graph.attributes)[2 * i + k] = 4 * random_unit(seed);
        for (int j = graph.directed ? 0 : i; j < nodes; j++)
            if ((i != j || kind & WITH_WEIGHTS) && random_unit(seed) * nodes < degree)
                set_edge(&graph, i, j, kind & WITH_WEIGHTS ? 2.5 * random_unit(seed) - 0.5 : 1);
    }
    return graph;
}

/* The same graph with its nodes in another order. */
static inline gospa_graph shuffled_graph(uint64_t *seed, const gospa_graph *graph) {
    int n = graph->node_count, *place = (int *)calloc((size_t)n + 1, sizeof(int));
    gospa_graph copy = blank_graph(n, (graph->directed ? WITH_DIRECTIONS : 0) |
                                          (graph->attributes ? WITH_ATTRIBUTES : 0));
    for (int i = 0; i < n; i++) {
        int other = random_int(seed, 0, i);
        place[i] = place[other];
        place[other] = i;
    }
    for (int i = 0; i < n; i++) {
        if (graph->labels)
            ((int *)copy.labels)[place[i]] = graph->labels[i];
        for (int k = 0; k < graph->attribute_count; k++)
            ((double *)copy.attributes)[2 * place[i] + k] = graph->attributes[2 * i + k];
        for (int j = 0; j < n; j++)
            set_edge(&copy, place[i], place[j], graph->adjacency[i * n + j]);
    }
    free(place);
    return copy;
}

#endif
