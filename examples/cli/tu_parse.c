#include "tu_parse.h"

#include "alloc.h"
#include "tu_numbers.h"

#include <string.h>

static int check_row_count(TuLines lines, size_t rows, size_t expected, const char *thing) {
    if (rows == expected)
        return 1;
    lines = at_tu_row(lines, expected);
    return refuse_tu(&lines, "the file has %zu line%s, and the graph indicator has %zu %s%s", rows,
                     plural(rows), expected, thing, plural(expected));
}

/* Counts the graphs. One that no node names is empty. */
static int check_indicator(TuLines lines, const TuNumbers *numbers) {
    const TuNumbers *indicator = &numbers[TU_INDICATOR];
    size_t most = indicator->rows + numbers[TU_CLASSES].rows;
    if (indicator->rows == 0)
        return refuse_tu(&lines, "the file names no node");
    for (size_t node = 0; node < indicator->rows; node++) {
        double graph = indicator->values[node];
        if (graph < 1 || graph > (double)most) {
            lines = at_tu_row(lines, node);
            return refuse_tu(&lines, "there is no graph %.0f: graphs are numbered in turn from 1",
                             graph);
        }
        if ((size_t)graph > lines.set->count)
            lines.set->count = (size_t)graph;
    }
    return 1;
}

static size_t graph_of(const TuNumbers *numbers, size_t node) {
    return (size_t)numbers[TU_INDICATOR].values[node] - 1;
}

static int check_edges(TuLines lines, const TuNumbers *numbers) {
    size_t nodes = numbers[TU_INDICATOR].rows;
    for (size_t edge = 0; edge < numbers[TU_EDGES].rows; edge++) {
        const double *ends = numbers[TU_EDGES].values + 2 * edge;
        size_t graphs[2];
        for (int i = 0; i < 2; i++) {
            if (ends[i] < 1 || ends[i] > (double)nodes) {
                lines = at_tu_row(lines, edge);
                return refuse_tu(&lines, "there is no node %.0f: the graph indicator has 1 to %zu",
                                 ends[i], nodes);
            }
            graphs[i] = graph_of(numbers, (size_t)ends[i] - 1);
        }
        if (graphs[0] != graphs[1]) {
            lines = at_tu_row(lines, edge);
            return refuse_tu(&lines,
                             "the edge joins node %.0f of graph %zu to node %.0f of graph %zu",
                             ends[0], graphs[0] + 1, ends[1], graphs[1] + 1);
        }
    }
    return 1;
}

/* Where a graph's share of the storage starts, and then where its next edge goes. */
typedef struct Share {
    size_t node, edge;
} Share;

/* Gathers each graph's nodes and edges, which the files need not keep together. */
static void build_graphs(TuSet *set, const TuNumbers *numbers, int attributes) {
    const TuNumbers *carried = &numbers[TU_NODES];
    const double *ends = numbers[TU_EDGES].values;
    size_t nodes = numbers[TU_INDICATOR].rows, end_count = 2 * numbers[TU_EDGES].rows;
    size_t width = attributes ? carried->columns : 0;
    int *place = allocate(nodes, sizeof *place);
    Share *shares = allocate(set->count + 1, sizeof *shares);
    double *vectors = allocate(nodes * width + (nodes + end_count + 1) / 2, sizeof *vectors);
    int *labels = (int *)(void *)(vectors + nodes * width), *edges = labels + nodes;
    set->storage = vectors;
    set->graphs = allocate(set->count, sizeof *set->graphs);
    for (size_t node = 0; node < nodes; node++)
        place[node] = set->graphs[graph_of(numbers, node)].node_count++;
    for (size_t end = 0; end < end_count; end += 2)
        set->graphs[graph_of(numbers, (size_t)ends[end] - 1)].edge_count++;
    for (size_t i = 0; i < set->count; i++) {
        gospa_graph *graph = &set->graphs[i];
        graph->edges = edges + shares[i].edge;
        graph->labels = carried->rows && !width ? labels + shares[i].node : NULL;
        graph->attributes = width ? vectors + shares[i].node * width : NULL;
        graph->attribute_count = (int)width;
        shares[i + 1].node = shares[i].node + (size_t)graph->node_count;
        shares[i + 1].edge = shares[i].edge + 2 * (size_t)graph->edge_count;
    }
    for (size_t node = 0; node < carried->rows; node++) {
        size_t at = shares[graph_of(numbers, node)].node + (size_t)place[node];
        if (width)
            memcpy(vectors + at * width, carried->values + node * width, width * sizeof *vectors);
        else
            labels[at] = (int)carried->values[node];
    }
    for (size_t end = 0; end < end_count; end++) {
        size_t node = (size_t)ends[end] - 1;
        edges[shares[graph_of(numbers, node)].edge++] = place[node];
    }
    free(shares);
    free(place);
}

/* Counts come before edges, since a line that the indicator lacks shifts every node after it. */
static int read_files(TuSet *set, const TuText *texts, int attributes, TuNumbers *numbers) {
    const size_t columns[TU_FILE_COUNT] = {1, 2, 1, !attributes};
    for (int file = 0; file < TU_FILE_COUNT; file++)
        if (texts[file].bytes && !read_tu_numbers(open_tu_lines(set, texts, (TuFile)file),
                                                  columns[file], &numbers[file]))
            return 0;
    return check_indicator(open_tu_lines(set, texts, TU_INDICATOR), numbers) &&
           (!texts[TU_CLASSES].bytes ||
            check_row_count(open_tu_lines(set, texts, TU_CLASSES), numbers[TU_CLASSES].rows,
                            set->count, "graph")) &&
           (!texts[TU_NODES].bytes ||
            check_row_count(open_tu_lines(set, texts, TU_NODES), numbers[TU_NODES].rows,
                            numbers[TU_INDICATOR].rows, "node")) &&
           check_edges(open_tu_lines(set, texts, TU_EDGES), numbers);
}

TuSet parse_tu(const TuText texts[TU_FILE_COUNT], int attributes) {
    TuSet set = {0};
    TuNumbers numbers[TU_FILE_COUNT] = {{0}};
    if (read_files(&set, texts, attributes, numbers)) {
        build_graphs(&set, numbers, attributes);
        set.classes = texts[TU_CLASSES].bytes ? allocate(set.count, sizeof *set.classes) : NULL;
        for (size_t i = 0; set.classes && i < numbers[TU_CLASSES].rows; i++)
            set.classes[i] = (int)numbers[TU_CLASSES].values[i];
    } else {
        set.count = 0;
    }
    for (int file = 0; file < TU_FILE_COUNT; file++)
        free(numbers[file].values);
    return set;
}

void free_tu_set(TuSet *set) {
    free(set->graphs);
    free(set->classes);
    free(set->storage);
}
