/* ---- Colour refinement on summed weights ----

Nodes start in classes by what they carry. A class is split until, for every class, all its nodes
have the same summed weight to that class, and from it. Classes are numbered by sorting, so the
numbers do not depend on the order of the nodes. */
#ifndef GOSPA_METRIC_REFINE_H
#define GOSPA_METRIC_REFINE_H

#include "../core/graph.h"
#include "../core/sort.h"

typedef struct gospa_refinement {
    const gospa_graph *graph;
    int sides;             /* 1, or 2 if the graph differs from its transpose */
    gospa_sparse edges[2]; /* out of each node, and into it */
    gospa_sparse sums[2];  /* likewise, summed by class: a row for a node, a column for a class */
    int classes;
    int *class_of;
    int *order; /* the nodes, by class */
    int *next_class, *entries, *spare;
} gospa_refinement;

GOSPA_PRIVATE int gospa_by_content(const void *data, int a, int b) {
    const gospa_graph *graph = ((const gospa_refinement *)data)->graph;
    size_t count = (size_t)graph->attribute_count;
    if (graph->labels)
        return GOSPA_COMPARE(graph->labels[a], graph->labels[b]);
    for (size_t k = 0; k < count; k++) {
        double left = graph->attributes[(size_t)a * count + k];
        double right = graph->attributes[(size_t)b * count + k];
        if (left != right)
            return GOSPA_COMPARE(left, right);
    }
    return 0;
}

GOSPA_PRIVATE int gospa_compare_rows(const gospa_sparse *first, int a, const gospa_sparse *second,
                                     int b) {
    int left = first->start[a], right = second->start[b];
    int length = first->start[a + 1] - left, other_length = second->start[b + 1] - right;
    if (length != other_length)
        return GOSPA_COMPARE(length, other_length);
    for (; length > 0; length--, left++, right++) {
        if (first->column[left] != second->column[right])
            return GOSPA_COMPARE(first->column[left], second->column[right]);
        if (first->value[left] != second->value[right])
            return GOSPA_COMPARE(first->value[left], second->value[right]);
    }
    return 0;
}

GOSPA_PRIVATE int gospa_by_class_and_sums(const void *data, int a, int b) {
    const gospa_refinement *refinement = (const gospa_refinement *)data;
    int order = GOSPA_COMPARE(refinement->class_of[a], refinement->class_of[b]);
    for (int side = 0; !order && side < refinement->sides; side++)
        order = gospa_compare_rows(&refinement->sums[side], a, &refinement->sums[side], b);
    return order;
}

typedef struct gospa_classed_edges {
    const gospa_sparse *edges;
    const int *class_of;
} gospa_classed_edges;

GOSPA_PRIVATE int gospa_by_class_and_weight(const void *data, int a, int b) {
    const gospa_classed_edges *classed = (const gospa_classed_edges *)data;
    const gospa_sparse *edges = classed->edges;
    int left = classed->class_of[edges->column[a]], right = classed->class_of[edges->column[b]];
    return left != right ? GOSPA_COMPARE(left, right) : gospa_by_value(edges->value, a, b);
}

/* Appends to row `row` of `sums` a node's weights, summed by class. They are added in rising order,
   so that the rounding does not depend on the order of the nodes either. */
GOSPA_PRIVATE void gospa_sum_by_class(const gospa_refinement *refinement, int side, int node,
                                      gospa_sparse *sums, int row) {
    const gospa_sparse *edges = &refinement->edges[side];
    gospa_classed_edges classed = {edges, refinement->class_of};
    int *entries = refinement->entries, count = edges->start[node + 1] - edges->start[node];
    double sum = 0;
    for (int k = 0; k < count; k++)
        entries[k] = edges->start[node] + k;
    gospa_sort(entries, (size_t)count, refinement->spare, gospa_by_class_and_weight, &classed);
    sums->start[row + 1] = sums->start[row];
    for (int k = 0; k < count; k++) {
        int target = refinement->class_of[edges->column[entries[k]]];
        sum += edges->value[entries[k]];
        if (k + 1 < count && refinement->class_of[edges->column[entries[k + 1]]] == target)
            continue;
        if (sum != 0)
            gospa_sparse_put(sums, row, target, sum);
        sum = 0;
    }
}

/* Makes a class of each run of nodes that `order` ties. Returns whether there are more classes. */
GOSPA_PRIVATE int gospa_split_classes(gospa_refinement *refinement, gospa_order *order) {
    int count = refinement->graph->node_count, before = refinement->classes;
    int *nodes = refinement->order;
    gospa_sort(nodes, (size_t)count, refinement->spare, order, refinement);
    refinement->classes = 0;
    for (int k = 0; k < count; k++) {
        refinement->classes += k == 0 || order(refinement, nodes[k - 1], nodes[k]) != 0;
        refinement->next_class[nodes[k]] = refinement->classes - 1;
    }
    memcpy(refinement->class_of, refinement->next_class, (size_t)count * sizeof(int));
    return refinement->classes > before;
}

/* Checks a graph and readies its refinement, in the arena. */
GOSPA_PRIVATE int gospa_refinement_new(gospa_call *call, gospa_arena *arena,
                                       const gospa_graph *graph, int most_nodes,
                                       gospa_refinement *refinement) {
    gospa_sparse *edges = refinement->edges;
    size_t nodes;
    memset(refinement, 0, sizeof *refinement);
    refinement->graph = graph;
    refinement->sides = 1;
    if (!gospa_read_graph(call, arena, graph, most_nodes, &edges[0]) ||
        (graph->directed && !gospa_sparse_transpose(call, arena, &edges[0], &edges[1])))
        return 0;
    nodes = (size_t)graph->node_count;
    for (int node = 0; graph->directed && node < graph->node_count; node++)
        if (gospa_compare_rows(&edges[0], node, &edges[1], node) != 0)
            refinement->sides = 2;
    for (int side = 0; side < refinement->sides; side++)
        if (!gospa_sparse_new(call, arena, graph->node_count, (size_t)edges[0].start[nodes],
                              &refinement->sums[side]))
            return 0;
    if ((refinement->class_of = GOSPA_NEW(call, arena, int, 5 * nodes)) == NULL)
        return 0;
    refinement->order = refinement->class_of + nodes;
    refinement->next_class = refinement->order + nodes;
    refinement->entries = refinement->next_class + nodes;
    refinement->spare = refinement->entries + nodes;
    for (int node = 0; node < graph->node_count; node++)
        refinement->order[node] = node;
    return 1;
}

/* On return `sums` is by the final classes. */
GOSPA_PRIVATE int gospa_refine(gospa_call *call, gospa_refinement *refinement) {
    gospa_split_classes(refinement, gospa_by_content);
    do {
        for (int side = 0; side < refinement->sides; side++)
            for (int node = 0; node < refinement->graph->node_count; node++) {
                gospa_sum_by_class(refinement, side, node, &refinement->sums[side], node);
                if (node % 128 == 127 && !gospa_advance(call, 0))
                    return 0;
            }
    } while (gospa_split_classes(refinement, gospa_by_class_and_sums));
    return 1;
}

#endif /* GOSPA_METRIC_REFINE_H */
