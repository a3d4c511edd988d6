/* Tells rings from chains with the MLG kernel, by the most similar known graph.
   cc -O2 -I. examples/mlg.c -lm */
#define GOSPA_MLG_IMPLEMENTATION
#include "gospa_mlg.h"

#include <stdio.h>

enum {
    KNOWN = 8,
    COUNT = 12,
    MOST_NODES = 16
};

int main(void) {
    static const char *const names[] = {"chain", "ring"};
    int edges[COUNT][MOST_NODES][2];
    gospa_graph graphs[COUNT] = {{0}};
    for (int g = 0; g < COUNT; g++) {
        int nodes = 5 + g;
        for (int i = 0; i < nodes; i++) {
            edges[g][i][0] = i;
            edges[g][i][1] = (i + 1) % nodes;
        }
        graphs[g].node_count = nodes; /* with no labels, the nodes' degrees are used */
        graphs[g].edge_count = g % 2 ? nodes : nodes - 1;
        graphs[g].edges = &edges[g][0][0];
    }

    gospa_mlg *mlg;
    gospa_error error;
    double rows[COUNT - KNOWN][KNOWN];
    if (gospa_mlg_fit(NULL, graphs, KNOWN, NULL, &mlg, &error) == GOSPA_OK)
        gospa_mlg_rows(NULL, mlg, graphs + KNOWN, COUNT - KNOWN, &rows[0][0], &error);
    gospa_mlg_free(mlg);
    if (error.status != GOSPA_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    for (int g = KNOWN; g < COUNT; g++) {
        const double *row = rows[g - KNOWN];
        int best = 0;
        for (int known = 1; known < KNOWN; known++)
            best = row[known] > row[best] ? known : best;
        printf("a %s of %d is most like the %s of %d: %.3f\n", names[g % 2], graphs[g].node_count,
               names[best % 2], graphs[best].node_count, row[best]);
    }
    return 0;
}
