/* gospa_mlg.h: the Multiscale Laplacian Graph kernel. Public domain or MIT; see the end of the
file.

A similarity between graphs that sees their structure at several scales, for support vector
machines, Gaussian processes and any other kernel method. From Kondor and Pan, "The Multiscale
Laplacian Graph Kernel", NIPS 2016.

In one C or C++ file, define GOSPA_MLG_IMPLEMENTATION before including this header. Link with -lm.

    #define GOSPA_MLG_IMPLEMENTATION
    #include "gospa_mlg.h"
    #include <stdio.h>

    int main(void) {
        static const int edges[] = {0, 1, 1, 2, 2, 3, 3, 0, 0, 2}, labels[] = {6, 6, 6, 8};
        gospa_graph graphs[3] = {{0}};
        gospa_mlg *mlg;
        gospa_error error;
        double row[2];
        for (int i = 0; i < 3; i++) { // a path, a ring, and a ring with a chord
            graphs[i].node_count = 4;
            graphs[i].edge_count = 3 + i;
            graphs[i].edges = edges;
            graphs[i].labels = labels;
        }
        if (gospa_mlg_fit(NULL, graphs, 2, NULL, &mlg, &error) == GOSPA_OK &&
            gospa_mlg_rows(NULL, mlg, &graphs[2], 1, row, &error) == GOSPA_OK)
            printf("%.3f to the path, %.3f to the ring\n", row[0], row[1]);
        else
            printf("%s\n", error.message);
        gospa_mlg_free(mlg);
        return error.status != GOSPA_OK;
    }

To train, give gospa_mlg_gram's matrix to your learner as a precomputed kernel. To predict, give it
gospa_mlg_rows. For a few graphs, gospa_mlg_exact needs no fit. Set `levels` to 0 for the
feature-space Laplacian graph kernel, FLG.

Beside GOSPA_MLG_IMPLEMENTATION you may define:

    GOSPA_THREADS   use all cores, with POSIX threads (link with -pthread) or Windows threads
    GOSPA_NO_SIMD   leave out the AVX-512, AVX2 and NEON code that is otherwise chosen at run time
    GOSPA_STATIC    make every function static

This header needs no other. It also works beside gospa.h, in either order, whose molecules are
graphs that it takes and whose Gaussian process takes its matrices. To implement both in one file,
put these three definitions before the first. */
#ifndef GOSPA_MLG_H
#define GOSPA_MLG_H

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
