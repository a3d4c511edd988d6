/* ==== Why two graphs differ ======================================================================

Many W may be optimal. The tie rule takes those with the largest sum W, and among them one with the
smallest edge cost. The four parts are then unique, and do not depend on the order of the nodes; W,
the shares and the mapping are still one answer among several. */
#ifndef GOSPA_METRIC_EXPLAIN_API_H
#define GOSPA_METRIC_EXPLAIN_API_H

#include "api.h"

/* They sum to distance^p. */
typedef struct gospa_parts {
    double node_cost;
    double missed_cost; /* of the nodes of X left unassigned */
    double false_cost;  /* of those of Y */
    double edge_cost;
    uint64_t reserved[2];
} gospa_parts;

/* An edge that a mapping pays for: an edge of X beside what it is mapped to, or an edge of Y that
   no edge of X is mapped to. If both graphs are symmetric an edge is listed once, else each way.
   An edge with one end unassigned costs half, and one with both unassigned is free and not here. */
typedef struct gospa_mismatch {
    int x_from, x_to;          /* nodes of X; -1 opposite an unassigned node of Y */
    int y_from, y_to;          /* their partners in Y; -1 opposite an unassigned node of X */
    double x_weight, y_weight; /* 0 where there is no edge */
    double cost;               /* these sum to the mapping's edge cost */
    uint64_t reserved[2];
} gospa_mismatch;

/* The library makes it and owns its arrays. Nodes are in the caller's numbering. */
typedef struct gospa_explanation {
    int x_count, y_count; /* nodes */

    /* The distance that is explained, and a W that has that cost. A node's share is half of the
       node and edge cost in its row or column, plus its unassigned cost. */
    gospa_interval interval;
    gospa_parts parts;
    const double *w;                   /* x_count x y_count */
    const double *x_shares, *y_shares; /* together they sum to distance^p */

    /* A mapping of whole nodes, and its cost beside the relaxed one, which is never greater. */
    const int *x_to_y, *y_to_x; /* each node's partner, or -1 */
    double mapping_distance;
    gospa_interval relaxed;
    gospa_parts mapping_parts;
    const gospa_mismatch *mismatches;
    size_t mismatch_count;

    uint64_t reserved[8];
} gospa_explanation;

/* Explains the relaxed distance, always by the exact solver, and rounds its W to a good mapping.
   With GOSPA_SOLVER_INTEGER it explains the integer distance, and W is the best mapping. At the
   work limit it returns GOSPA_UNFINISHED, and still makes the explanation of the best W so far.

   The exact solver takes graphs with up to 16384 pairs of nodes, such as 128 by 128; nodes that
   colour refinement cannot tell apart count once. The integer solver takes up to 256 nodes in a
   graph and a million pairs of edges. Beyond that they return GOSPA_ERROR_LIMIT. */
GOSPA_API gospa_status gospa_explain(const gospa_context *context, const gospa_graph *x,
                                     const gospa_graph *y, const gospa_metric *metric,
                                     gospa_explanation **explanation, gospa_error *error);

/* A good mapping, quickly and for graphs of any size, from the fast solver whichever the metric
   names. W is that mapping, and `interval` runs from the relaxed lower bound to its distance. */
GOSPA_API gospa_status gospa_map(const gospa_context *context, const gospa_graph *x,
                                 const gospa_graph *y, const gospa_metric *metric,
                                 gospa_explanation **explanation, gospa_error *error);

GOSPA_API void gospa_explanation_free(gospa_explanation *explanation);

/* exp(-distance^p / length), and the three factors whose product it is. */
typedef struct gospa_similarity {
    double whole;
    double node, unassigned, edge;
    uint64_t reserved[2];
} gospa_similarity;

GOSPA_API gospa_status gospa_parts_similarity(const gospa_parts *parts, double length,
                                              gospa_similarity *similarity, gospa_error *error);

typedef enum gospa_part {
    GOSPA_PART_NODE = 0,
    GOSPA_PART_UNASSIGNED = 1, /* missed + false */
    GOSPA_PART_EDGE = 2
} gospa_part;

/* Like gospa_distance_matrix, but each entry is the cost of one part, as gospa_explain gives it.
   That factor of the similarity is exp(-cost / length). */
GOSPA_API gospa_status gospa_part_matrix(const gospa_context *context, const gospa_graph *rows,
                                         size_t row_count, const gospa_graph *columns,
                                         size_t column_count, const gospa_metric *metric,
                                         gospa_part part, double *costs, gospa_error *error);

#endif /* GOSPA_METRIC_EXPLAIN_API_H */
