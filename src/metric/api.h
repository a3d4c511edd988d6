/* ==== Distances ==================================================================================

Graph X has n nodes and adjacency matrix A; Y has m nodes and B. W is an n x m matrix, W >= 0, whose
rows and columns each sum to at most 1: how far each node of X is assigned to each node of Y.

    node   = sum_ij d(x_i, y_j)^p W_ij
    missed = c^p/2 (n - sum W)             false = c^p/2 (m - sum W)
    edge   = epsilon^p/2 |A W - W B|_1     (if either is directed: its mean with the transposes')

    distance = (min over W of node + missed + false + edge)^(1/p)

d is Euclidean between attributes; between labels it is 0 if they are equal and otherwise c. Nodes
that carry nothing all have label 0. With W real the distance is "relaxed", and a pseudometric: it
is 0 between graphs that colour refinement cannot tell apart. With W in {0, 1} it is a metric. */
#ifndef GOSPA_METRIC_API_H
#define GOSPA_METRIC_API_H

#include "../core/api.h"

#define GOSPA_MAX_NODES 2048 /* in one graph */

typedef enum gospa_solver {
    GOSPA_SOLVER_FAST = 0,   /* the relaxed distance, to the tolerance */
    GOSPA_SOLVER_EXACT = 1,  /* the relaxed distance, by the simplex method */
    GOSPA_SOLVER_INTEGER = 2 /* the integer distance, by branch and bound */
} gospa_solver;

typedef struct gospa_metric {
    double c;       /* above 0: an unassigned node costs c^p/2; 3 */
    double p;       /* at least 1; 2 */
    double epsilon; /* at least 0: a missing edge of weight 1 costs epsilon^p; 1.4 */

    gospa_solver solver; /* GOSPA_SOLVER_FAST */
    double tolerance;    /* the fast solver stops at upper - lower <= tolerance * upper; 1e-3 */
    double effort;       /* scales the work limit for a pair, which counts steps, not time; 1 */

    /* If given, d between a label of X and a label of Y: finite and at least 0. For a matrix of
       costs, label the nodes by their indices. It may be called from several threads at once. */
    double (*label_distance)(void *user, int x_label, int y_label);
    void *user;

    uint64_t reserved[8];
} gospa_metric;

GOSPA_API gospa_metric gospa_metric_defaults(void);

/* lower <= the true distance <= upper, rounding errors included. */
typedef struct gospa_interval {
    double distance; /* the midpoint; from the integer solver, that of its best mapping */
    double lower;
    double upper;
    uint64_t reserved[2];
} gospa_interval;

/* The distance between two graphs. At the work limit it returns GOSPA_UNFINISHED with the interval
   that it has reached. */
GOSPA_API gospa_status gospa_distance(const gospa_context *context, const gospa_graph *x,
                                      const gospa_graph *y, const gospa_metric *metric,
                                      gospa_interval *result, gospa_error *error);

/* The row_count x column_count distances between two arrays of graphs, on all threads. If `columns`
   is null they are the rows again, and each pair is solved once. A pair gives the same bits in any
   matrix, so parts of the two arrays give any block of a larger one. GOSPA_UNFINISHED means that
   every distance is there, but some come from an interval wider than was asked for. */
GOSPA_API gospa_status gospa_distance_matrix(const gospa_context *context, const gospa_graph *rows,
                                             size_t row_count, const gospa_graph *columns,
                                             size_t column_count, const gospa_metric *metric,
                                             double *distances, gospa_error *error);

/* Graphs prepared once, to be compared with many queries under one metric. */
typedef struct gospa_library gospa_library;

typedef struct gospa_neighbour {
    size_t index; /* in the library */
    double distance;
    uint64_t reserved[2];
} gospa_neighbour;

GOSPA_API gospa_status gospa_library_create(const gospa_context *context, const gospa_graph *graphs,
                                            size_t count, const gospa_metric *metric,
                                            gospa_library **library, gospa_error *error);
GOSPA_API void gospa_library_free(gospa_library *library);

/* A row of distances to the whole library for each query. */
GOSPA_API gospa_status gospa_library_distances(const gospa_context *context,
                                               const gospa_library *library,
                                               const gospa_graph *queries, size_t query_count,
                                               double *distances, gospa_error *error);

/* The `most` nearest graphs among those at most `within` away (HUGE_VAL for any), in order of
   distance and then of index. They are those of a full scan, found with far less work. */
GOSPA_API gospa_status gospa_library_search(const gospa_context *context,
                                            const gospa_library *library, const gospa_graph *query,
                                            size_t most, double within, gospa_neighbour *neighbours,
                                            size_t *found, gospa_error *error);

#endif /* GOSPA_METRIC_API_H */
