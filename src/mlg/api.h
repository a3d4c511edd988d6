/* ==== Laplacian graph kernels ====================================================================

L is a graph's Laplacian, and U holds a row of features for each of its nodes.

    S = U' (L + eta I)^-1 U + gamma I
    FLG(X, Y) = |S_X|^(1/4) |S_Y|^(1/4) / |(S_X + S_Y)/2|^(1/2)

FLG depends on the features only through their dot products, so any kernel on nodes can stand in for
them. At level l of MLG, the kernel between two nodes is FLG between their neighbourhoods, under the
node kernel of level l - 1; a neighbourhood is the subgraph within l * radius hops. MLG between two
graphs is FLG under the last level's node kernel. With no levels it is FLG itself.

Values run from 0 to 1, a graph has 1 with itself, and Gram matrices are positive semidefinite.

Graphs are undirected, with no negative weight, and may be disconnected or empty. A loop changes
nothing. A node's features are its attributes or else its label, one-hot; a node that carries
nothing is labelled by its number of neighbours. Graphs that are compared carry the same kind. */
#ifndef GOSPA_MLG_API_H
#define GOSPA_MLG_API_H

#include "../core/api.h"

#define GOSPA_MLG_MAX_NODES 16384      /* in one graph */
#define GOSPA_MLG_MAX_EXACT_NODES 2048 /* in one graph, for the exact kernel */
#define GOSPA_MLG_MAX_LEVELS 16
#define GOSPA_MLG_MAX_SAMPLES 2048
#define GOSPA_MLG_MAX_FEATURES 512 /* dimensions, attributes, or labels in use, for a fit */

typedef struct gospa_mlg_options {
    int levels;   /* at least 0; 2 */
    int radius;   /* at least 1, if there are levels; 1 */
    double eta;   /* above 0; 0.1 */
    double gamma; /* above 0; 0.1 */

    int hop_weighting; /* divide a node's features by 1 + its hops from the centre; 0 */
    int doubling;      /* level l reaches radius * 2^(l - 1) hops; 0 */

    /* For a fit: how many neighbourhoods stand for a level, and how many features they give. */
    int samples;    /* at least 1; 100 */
    int dimensions; /* at least 1; 20 */
    uint64_t seed;  /* 0 */

    /* If given, the kernel between two labels, which must be positive semidefinite. For a kernel on
       data of your own, label each node by an index into it. It may be called from several threads
       at once, and a fitted object keeps it and `user`. */
    double (*label_kernel)(void *user, int x_label, int y_label);
    void *user;

    uint64_t reserved[8];
} gospa_mlg_options;

GOSPA_API gospa_mlg_options gospa_mlg_defaults(void);

/* The exact kernel between two graphs. Its time grows as the square of their nodes times the cube
   of a neighbourhood's. */
GOSPA_API gospa_status gospa_mlg_exact(const gospa_context *context, const gospa_graph *x,
                                       const gospa_graph *y, const gospa_mlg_options *options,
                                       double *value, gospa_error *error);

/* The row_count x column_count exact values between two arrays of graphs. If `columns` is null they
   are the rows again. */
GOSPA_API gospa_status gospa_mlg_exact_matrix(const gospa_context *context, const gospa_graph *rows,
                                              size_t row_count, const gospa_graph *columns,
                                              size_t column_count, const gospa_mlg_options *options,
                                              double *values, gospa_error *error);

/* The sampled kernel, fitted to a collection in time and memory linear in its nodes. Each level
   keeps the leading eigenvectors of the kernel between sampled neighbourhoods. With every node
   sampled and no dimension dropped, or with no levels and no label_kernel, it is exact. */
typedef struct gospa_mlg gospa_mlg;

GOSPA_API gospa_status gospa_mlg_fit(const gospa_context *context, const gospa_graph *graphs,
                                     size_t count, const gospa_mlg_options *options,
                                     gospa_mlg **mlg, gospa_error *error);
GOSPA_API void gospa_mlg_free(gospa_mlg *mlg);

/* The number of graphs in the collection. */
GOSPA_API size_t gospa_mlg_count(const gospa_mlg *mlg);

/* The count x count Gram matrix of the collection. */
GOSPA_API gospa_status gospa_mlg_gram(const gospa_context *context, const gospa_mlg *mlg,
                                      double *values, gospa_error *error);

/* A row of values with the whole collection for each query, which may have labels that the fit
   never saw. A query's row does not depend on the other queries. */
GOSPA_API gospa_status gospa_mlg_rows(const gospa_context *context, const gospa_mlg *mlg,
                                      const gospa_graph *queries, size_t query_count,
                                      double *values, gospa_error *error);

/* Returns the size of the file, which is the same on every platform and has a checksum. The file is
   in `buffer` if that size is at most `capacity`, so call it with a null buffer first. */
GOSPA_API size_t gospa_mlg_save(const gospa_mlg *mlg, void *buffer, size_t capacity);

/* A file cannot hold a function: if the fit had a label_kernel, give it again in `options`, with
   its `user`. Their other fields are ignored. */
GOSPA_API gospa_status gospa_mlg_load(const gospa_context *context, const void *bytes, size_t size,
                                      const gospa_mlg_options *options, gospa_mlg **mlg,
                                      gospa_error *error);

#endif /* GOSPA_MLG_API_H */
