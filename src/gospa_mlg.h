/* gospa_mlg.h 1.0.0: the Multiscale Laplacian Graph kernel, a similarity between graphs that sees
   their structure at several scales. MIT or public domain; see the end of the file.

It serves support vector machines, Gaussian processes and any other kernel method. From Kondor and
Pan, "The Multiscale Laplacian Graph Kernel", NIPS 2016.

In one C or C++ file, define GOSPA_MLG_IMPLEMENTATION before you include this. Link with -lm.

    #define GOSPA_MLG_IMPLEMENTATION
    #include "gospa_mlg.h"
    #include <stdio.h>

    int main(void) {
        static const int edges[] = {0, 1, 1, 2, 2, 3, 3, 0, 0, 2}, labels[] = {6, 6, 6, 8};
        gospa_graph graphs[3] = {{0}};
        gospa_mlg *mlg;
        gospa_error error;
        double gram[2 * 2], row[2];
        for (int i = 0; i < 3; i++) { // a path and a ring to fit, and a new ring with a chord
            graphs[i].node_count = 4;
            graphs[i].edge_count = 3 + i;
            graphs[i].edges = edges;
            graphs[i].labels = labels;
        }
        if (gospa_mlg_fit(NULL, graphs, 2, NULL, &mlg, &error) == GOSPA_OK &&
            gospa_mlg_gram(NULL, mlg, gram, &error) == GOSPA_OK &&
            gospa_mlg_rows(NULL, mlg, &graphs[2], 1, row, &error) == GOSPA_OK)
            printf("path to ring %.3f; new to each %.3f, %.3f\n", gram[1], row[0], row[1]);
        else
            printf("%s\n", error.message);
        gospa_mlg_free(mlg);
        return error.status != GOSPA_OK;
    }

A learner trains on the Gram matrix, as a precomputed kernel, and predicts from the rows. To
classify with the Gaussian process of gospa.h, where classes[i] is 0 or 1 for each of the `count`
graphs:

    gospa_gp_options options = gospa_gp_defaults();
    gospa_gp_term term = {0};
    options.class_count = 2;
    term.matrix = gram;
    gospa_gp_fit(NULL, &term, 1, classes, count, &options, &gp, &error);
    term.matrix = rows;
    gospa_gp_classify(NULL, gp, &term, 1, query_count, probabilities, &error);

For a few graphs, gospa_mlg_exact needs no fit. Set `levels` to 0 for the feature-space Laplacian
graph kernel, FLG.

Beside the implementation you may define:

    GOSPA_THREADS   use all cores, on POSIX (link with -pthread) or Windows threads
    GOSPA_NO_SIMD   no vector instructions; otherwise the best are chosen at run time
    GOSPA_STATIC    export no symbol
    GOSPA_API       what stands before each function, such as __declspec(dllexport)

This header needs no other. It also works beside gospa.h, in either order, and takes the graphs that
gospa_molecule_graph gives. To implement both in one file, put these definitions before the first.

The declarations follow with their contracts. Nothing after them is public. This file is joined from
the project's src/ folder, which is the place to change it. */
#ifndef GOSPA_MLG_H
#define GOSPA_MLG_H

#define GOSPA_MLG_VERSION_MAJOR 1
#define GOSPA_MLG_VERSION_MINOR 0
#define GOSPA_MLG_VERSION_PATCH 0

#include "core/api.h"

#include "mlg/api.h"

#endif /* GOSPA_MLG_H */

#if defined(GOSPA_MLG_IMPLEMENTATION) && !defined(GOSPA_MLG_IMPLEMENTED)
#define GOSPA_MLG_IMPLEMENTED

#include "core/base.h"

#include "core/call.h"

#include "core/jobs.h"

#include "core/lanes.h"

#include "core/sort.h"

#include "core/random.h"

#include "core/graph.h"

#include "core/container.h"

#include "mlg/module.h"

#endif /* GOSPA_MLG_IMPLEMENTATION */
