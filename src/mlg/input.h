/* ---- The caller's options and graphs, checked ---- */
#ifndef GOSPA_MLG_INPUT_H
#define GOSPA_MLG_INPUT_H

#include "../core/graph.h"
#include "api.h"

/* What the nodes of a collection carry: one of these, or the number of their attributes. */
#define GOSPA_MLG_UNDECIDED (-2) /* there has been no node yet */
#define GOSPA_MLG_DEGREES (-1)
#define GOSPA_MLG_LABELS 0

typedef struct gospa_mlg_graph {
    gospa_sparse adjacency;
    const int *labels;
    const double *attributes;
} gospa_mlg_graph;

GOSPA_API gospa_mlg_options gospa_mlg_defaults(void) {
    gospa_mlg_options options;
    memset(&options, 0, sizeof options);
    options.levels = 2;
    options.radius = 1;
    options.eta = 0.1;
    options.gamma = 0.1;
    options.samples = 100;
    options.dimensions = 20;
    return options;
}

GOSPA_PRIVATE int gospa_mlg_check_range(gospa_call *call, const char *name, int value, int least,
                                        int most) {
    if (value < least)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "%s must be at least %d", name, least);
    if (value > most)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "%s must be at most %d", name, most);
    return 1;
}

GOSPA_PRIVATE int gospa_mlg_check_positive(gospa_call *call, const char *name, double value) {
    if (!gospa_is_finite(value) || value <= 0)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "%s must be above 0, and finite", name);
    return 1;
}

GOSPA_PRIVATE int gospa_mlg_read_options(gospa_call *call, const gospa_mlg_options *given,
                                         gospa_mlg_options *options) {
    *options = given ? *given : gospa_mlg_defaults();
    return gospa_mlg_check_range(call, "levels", options->levels, 0, GOSPA_MLG_MAX_LEVELS) &&
           gospa_mlg_check_range(call, "radius", options->radius, options->levels > 0, INT_MAX) &&
           gospa_mlg_check_positive(call, "eta", options->eta) &&
           gospa_mlg_check_positive(call, "gamma", options->gamma);
}

GOSPA_PRIVATE const char *gospa_mlg_kind_name(int kind) {
    return kind == GOSPA_MLG_DEGREES  ? "nothing"
           : kind == GOSPA_MLG_LABELS ? "labels"
                                      : "attributes";
}

GOSPA_PRIVATE int gospa_mlg_check_kind(gospa_call *call, const gospa_graph *graph,
                                       const gospa_mlg_options *options, int *kind) {
    int own = graph->labels       ? GOSPA_MLG_LABELS
              : graph->attributes ? graph->attribute_count
                                  : GOSPA_MLG_DEGREES;
    if (graph->node_count == 0)
        return 1;
    if (*kind == GOSPA_MLG_UNDECIDED)
        *kind = own;
    if (own > 0 && options->label_kernel)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                          "a label_kernel needs labels, and the graph has attributes");
    if (own != *kind && own > 0 && *kind > 0)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                          "the graph's nodes have %d attributes, and those of the others have %d",
                          own, *kind);
    if (own != *kind)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                          "the graph's nodes carry %s, and those of the others carry %s",
                          gospa_mlg_kind_name(own), gospa_mlg_kind_name(*kind));
    return 1;
}

GOSPA_PRIVATE const int *gospa_mlg_degrees(gospa_call *call, const gospa_sparse *adjacency) {
    int *degrees = GOSPA_SCRATCH(call, int, adjacency->order);
    for (int node = 0; degrees && node < adjacency->order; node++)
        for (int at = adjacency->start[node]; at < adjacency->start[node + 1]; at++)
            degrees[node] += adjacency->column[at] != node;
    return degrees;
}

GOSPA_PRIVATE int gospa_mlg_read_graph(gospa_call *call, const gospa_graph *given, int most_nodes,
                                       gospa_mlg_graph *graph) {
    const gospa_sparse *adjacency = &graph->adjacency;
    if (!gospa_read_graph(call, &call->scratch, given, most_nodes, &graph->adjacency))
        return 0;
    if (given->directed)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                          "the graph is directed, and a Laplacian kernel needs undirected ones");
    for (int at = 0; at < adjacency->start[adjacency->order]; at++)
        if (adjacency->value[at] < 0)
            return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the graph has a negative weight");
    graph->labels = given->labels;
    graph->attributes = given->attributes;
    if (!given->labels && !given->attributes)
        graph->labels = gospa_mlg_degrees(call, adjacency);
    return !gospa_failed(call);
}

/* The graphs in scratch memory, or null. They must be of `kind`, or else they decide it. */
GOSPA_PRIVATE gospa_mlg_graph *gospa_mlg_read_graphs(gospa_call *call, const gospa_graph *given,
                                                     size_t count, int most_nodes,
                                                     const gospa_mlg_options *options, int *kind) {
    gospa_mlg_graph *graphs;
    if (count > 0 && !given)
        gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the graphs are null");
    graphs = GOSPA_SCRATCH(call, gospa_mlg_graph, count);
    for (size_t i = 0; given && graphs && i < count; i++)
        if (!gospa_mlg_read_graph(call, &given[i], most_nodes, &graphs[i]) ||
            !gospa_mlg_check_kind(call, &given[i], options, kind)) {
            gospa_blame(call, i);
            return NULL;
        }
    return graphs;
}

/* The caller's kernel between two labels, always asked in one order so that it is symmetric. */
GOSPA_PRIVATE double gospa_mlg_label_kernel(gospa_call *call, const gospa_mlg_options *options,
                                            int x, int y) {
    double value = options->label_kernel(options->user, GOSPA_MIN(x, y), GOSPA_MAX(x, y));
    if (gospa_is_finite(value))
        return value;
    return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                      "the label_kernel is NaN or infinite between labels %d and %d", x, y);
}

#endif /* GOSPA_MLG_INPUT_H */
