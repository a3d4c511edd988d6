/* The MLG kernel alone: fit it to some graphs, then compare new ones with them.
   cc -O2 -I. examples/mlg.c -lm

   docs/mlg.md goes on to train a classifier on the same two matrices. */
#define GOSPA_MLG_IMPLEMENTATION
#include "gospa_mlg.h"

#include <stdio.h>

enum {
    KNOWN = 4,
    NEW = 2,
    MOST_NODES = 10
};

typedef struct Shape {
    const char *name;
    int nodes, is_ring;
    int labels[MOST_NODES], edges[2 * MOST_NODES];
} Shape;

/* The graph points into the shape. A label is any int; here the first node has one of its own. */
static gospa_graph graph_of(Shape *shape) {
    gospa_graph graph = {0};
    for (int end = 0; end < 2 * shape->nodes; end++)
        shape->edges[end] = (end + 1) / 2 % shape->nodes; /* 0 1, 1 2, ... and back to 0 */
    shape->labels[0] = 1;
    graph.node_count = shape->nodes;
    graph.edge_count = shape->is_ring ? shape->nodes : shape->nodes - 1;
    graph.edges = shape->edges;
    graph.labels = shape->labels;
    return graph;
}

static void print_rows(const Shape *shapes, int count, const double *values) {
    for (int i = 0; i < count; i++) {
        printf("%-5s of %d:", shapes[i].name, shapes[i].nodes);
        for (int j = 0; j < KNOWN; j++)
            printf(" %.3f", *values++);
        printf("\n");
    }
}

int main(void) {
    Shape shapes[KNOWN + NEW] = {{"chain", 5, 0, {0}, {0}}, {"chain", 7, 0, {0}, {0}},
                                 {"ring", 5, 1, {0}, {0}},  {"ring", 7, 1, {0}, {0}},
                                 {"chain", 9, 0, {0}, {0}}, {"ring", 9, 1, {0}, {0}}};
    gospa_graph graphs[KNOWN + NEW];
    for (int i = 0; i < KNOWN + NEW; i++)
        graphs[i] = graph_of(&shapes[i]);

    gospa_mlg_options options = gospa_mlg_defaults();
    options.levels = 1; /* each node with its neighbours, and then the whole graph */

    gospa_mlg *mlg;
    gospa_error error;
    double gram[KNOWN * KNOWN], rows[NEW * KNOWN];
    int ok = gospa_mlg_fit(NULL, graphs, KNOWN, &options, &mlg, &error) == GOSPA_OK &&
             gospa_mlg_gram(NULL, mlg, gram, &error) == GOSPA_OK &&
             gospa_mlg_rows(NULL, mlg, graphs + KNOWN, NEW, rows, &error) == GOSPA_OK;
    gospa_mlg_free(mlg);
    if (!ok) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("The Gram matrix, to train on:\n");
    print_rows(shapes, KNOWN, gram);
    printf("New graphs against those, to predict from:\n");
    print_rows(shapes + KNOWN, NEW, rows);
    return 0;
}
