/* ---- A caller's graph, checked and turned into a sparse matrix ---- */
#ifndef GOSPA_CORE_GRAPH_H
#define GOSPA_CORE_GRAPH_H

#include "call.h"

/* A square matrix by rows: row i holds entries start[i] ... start[i + 1] - 1, in rising order of
   column and none of them zero. */
typedef struct gospa_sparse {
    int order;
    int *start;
    int *column;
    double *value;
} gospa_sparse;

GOSPA_PRIVATE int gospa_sparse_new(gospa_call *call, gospa_arena *arena, int order, size_t entries,
                                   gospa_sparse *matrix) {
    size_t starts = (size_t)order + 2; /* one spare, for filling by counts */
    if (entries > INT_MAX / 4)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "the graph has too many edges");
    matrix->order = order;
    matrix->value = GOSPA_NEW(call, arena, double, entries + (entries + starts + 1) / 2);
    if (!matrix->value)
        return 0;
    matrix->column = (int *)(void *)(matrix->value + entries);
    matrix->start = matrix->column + entries;
    return 1;
}

/* Filling by counts: count each entry of a row, open the matrix, then put the same entries. */
GOSPA_INLINE void gospa_sparse_count(gospa_sparse *matrix, int row) {
    matrix->start[row + 2]++;
}

GOSPA_INLINE void gospa_sparse_open(gospa_sparse *matrix) {
    for (int row = 0; row < matrix->order; row++)
        matrix->start[row + 2] += matrix->start[row + 1];
}

GOSPA_INLINE void gospa_sparse_put(gospa_sparse *matrix, int row, int column, double value) {
    int at = matrix->start[row + 1]++;
    matrix->column[at] = column;
    matrix->value[at] = value;
}

/* The result's rows are in order of column even if the input's are not. */
GOSPA_PRIVATE int gospa_sparse_transpose(gospa_call *call, gospa_arena *arena,
                                         const gospa_sparse *matrix, gospa_sparse *transposed) {
    int entries = matrix->start[matrix->order];
    if (!gospa_sparse_new(call, arena, matrix->order, (size_t)entries, transposed))
        return 0;
    for (int at = 0; at < entries; at++)
        gospa_sparse_count(transposed, matrix->column[at]);
    gospa_sparse_open(transposed);
    for (int row = 0; row < matrix->order; row++)
        for (int at = matrix->start[row]; at < matrix->start[row + 1]; at++)
            gospa_sparse_put(transposed, matrix->column[at], row, matrix->value[at]);
    return 1;
}

GOSPA_PRIVATE int gospa_check_graph(gospa_call *call, const gospa_graph *graph, int most_nodes) {
    const char *fault = NULL;
    if (!graph)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the graph is null");
    if (graph->node_count > most_nodes)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "the graph has %d nodes, and the limit is %d",
                          graph->node_count, most_nodes);
    if (graph->node_count < 0 || graph->edge_count < 0 || graph->attribute_count < 0)
        fault = "a negative count";
    else if (graph->edge_count > 0 && !graph->edges)
        fault = "an edge count but no edges";
    else if (graph->edge_count > 0 && graph->adjacency)
        fault = "both an edge list and an adjacency matrix";
    else if (graph->node_count > 0 && !graph->attributes != !graph->attribute_count)
        fault = "only one of attributes and attribute_count";
    else if (graph->labels && graph->attributes)
        fault = "both labels and attributes";
    else if (graph->attributes &&
             !gospa_all_finite(graph->attributes,
                               (size_t)graph->node_count * (size_t)graph->attribute_count))
        fault = "an attribute that is NaN or infinite";
    else if (graph->weights && !gospa_all_finite(graph->weights, (size_t)graph->edge_count))
        fault = "a weight that is NaN or infinite";
    return fault ? gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the graph has %s", fault) : 1;
}

GOSPA_PRIVATE int gospa_read_adjacency(gospa_call *call, gospa_arena *arena,
                                       const gospa_graph *graph, gospa_sparse *matrix) {
    size_t n = (size_t)graph->node_count, entries = 0;
    const double *dense = graph->adjacency;
    if (!gospa_all_finite(dense, n * n))
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the adjacency matrix has a NaN or infinity");
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            if (!graph->directed && dense[i * n + j] != dense[j * n + i])
                return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                                  "the adjacency matrix of an undirected graph is not symmetric "
                                  "at nodes %d and %d",
                                  (int)i, (int)j);
            entries += dense[i * n + j] != 0;
        }
    if (!gospa_sparse_new(call, arena, graph->node_count, entries, matrix))
        return 0;
    for (size_t i = 0; i < n; i++) {
        matrix->start[i + 1] = matrix->start[i];
        for (size_t j = 0; j < n; j++)
            if (dense[i * n + j] != 0)
                gospa_sparse_put(matrix, (int)i, (int)j, dense[i * n + j]);
    }
    return 1;
}

/* Removes zeros and repeats from rows that are in order of column. */
GOSPA_PRIVATE int gospa_merge_repeated_edges(gospa_call *call, gospa_sparse *matrix) {
    int kept = 0, at = 0;
    for (int row = 0; row < matrix->order; row++) {
        for (int end = matrix->start[row + 1]; at < end; at++) {
            int repeats = at + 1 < end && matrix->column[at + 1] == matrix->column[at];
            if (repeats && matrix->value[at + 1] != matrix->value[at])
                return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                                  "the edge between nodes %d and %d is listed with two weights",
                                  row, matrix->column[at]);
            if (repeats || matrix->value[at] == 0)
                continue;
            matrix->column[kept] = matrix->column[at];
            matrix->value[kept++] = matrix->value[at];
        }
        matrix->start[row + 1] = kept;
    }
    return 1;
}

/* The transpose of the listed edges, in no order within a row. */
GOSPA_PRIVATE int gospa_list_reversed_edges(gospa_call *call, gospa_arena *arena,
                                            const gospa_graph *graph, gospa_sparse *reversed) {
    size_t count = (size_t)graph->edge_count;
    if (!gospa_sparse_new(call, arena, graph->node_count, count * (graph->directed ? 1 : 2),
                          reversed))
        return 0;
    for (size_t end = 0; end < 2 * count; end++) {
        int node = graph->edges[end];
        if (node < 0 || node >= graph->node_count)
            return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "edge %d names node %d of %d nodes",
                              (int)(end / 2), node, graph->node_count);
        if (end % 2 || !graph->directed)
            gospa_sparse_count(reversed, node);
    }
    gospa_sparse_open(reversed);
    for (size_t end = 0; end < 2 * count; end++)
        if (end % 2 || !graph->directed)
            gospa_sparse_put(reversed, graph->edges[end], graph->edges[end ^ 1],
                             graph->weights ? graph->weights[end / 2] : 1.0);
    return 1;
}

/* Checks everything about a graph, and gives its adjacency matrix. */
GOSPA_PRIVATE int gospa_read_graph(gospa_call *call, gospa_arena *arena, const gospa_graph *graph,
                                   int most_nodes, gospa_sparse *adjacency) {
    gospa_arena temporary = {NULL, NULL, NULL};
    gospa_sparse reversed;
    int read;
    if (!gospa_check_graph(call, graph, most_nodes))
        return 0;
    if (graph->adjacency)
        return gospa_read_adjacency(call, arena, graph, adjacency);
    read = gospa_list_reversed_edges(call, &temporary, graph, &reversed) &&
           gospa_sparse_transpose(call, arena, &reversed, adjacency) &&
           gospa_merge_repeated_edges(call, adjacency);
    gospa_rewind(call, &temporary, NULL);
    return read;
}

#endif /* GOSPA_CORE_GRAPH_H */
