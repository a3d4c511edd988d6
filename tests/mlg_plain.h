/* MLG between two small graphs given as matrices, by the paper's definitions written out plainly.
 */
#ifndef MLG_PLAIN_H
#define MLG_PLAIN_H

#include "gospa_mlg.h"

#include <math.h>
#include <string.h>

#define NODES 9 /* at most, in a graph */
#define JOINT (2 * NODES)

typedef double Square[JOINT][JOINT];

/* Inverts in place by Gauss-Jordan elimination, and returns the determinant. */
static inline double invert(Square a, int n) {
    double determinant = 1;
    for (int p = 0; p < n; p++) {
        double pivot = a[p][p];
        determinant *= pivot;
        a[p][p] = 1;
        for (int j = 0; j < n; j++)
            a[p][j] /= pivot;
        for (int i = 0; i < n; i++) {
            double factor = i == p ? 0 : a[i][p];
            a[i][p] -= factor;
            for (int j = 0; j < n; j++)
                a[i][j] -= factor * a[p][j];
        }
    }
    return determinant;
}

/* Features whose dot products are the kernel, by elimination. */
static inline void plain_features(Square kernel, int n, Square features) {
    Square rest;
    memcpy(rest, kernel, sizeof rest);
    for (int a = 0; a < n; a++) {
        int p = 0;
        for (int i = 0; i < n; i++)
            p = rest[i][i] > rest[p][p] ? i : p;
        for (int i = 0; i < n; i++)
            features[i][a] = rest[p][p] > 1e-13 ? rest[i][p] / sqrt(rest[p][p]) : 0;
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                rest[i][j] -= features[i][a] * features[j][a];
    }
}

/* S for the nodes whose `scale` is not 0. */
static inline void plain_covariance(Square edges, int n, const double *scale, Square features,
                                    const gospa_mlg_options *options, Square s) {
    Square laplacian = {{0}};
    for (int i = 0; i < n; i++) {
        laplacian[i][i] = options->eta;
        for (int j = 0; j < n; j++)
            if (scale[i] != 0 && scale[j] != 0) {
                laplacian[i][i] += edges[i][j];
                laplacian[i][j] -= edges[i][j];
            }
    }
    invert(laplacian, n);
    for (int a = 0; a < n; a++)
        for (int b = 0; b < n; b++) {
            s[a][b] = a == b ? options->gamma : 0;
            for (int i = 0; i < n; i++)
                for (int j = 0; scale[i] != 0 && j < n; j++)
                    s[a][b] +=
                        features[i][a] * scale[i] * laplacian[i][j] * scale[j] * features[j][b];
        }
}

/* The paper's own form: |(S1^-1 / 2 + S2^-1 / 2)^-1|^(1/2) / (|S1| |S2|)^(1/4). */
static inline double plain_flg(Square x, Square y, int n) {
    Square a, b;
    memcpy(a, x, sizeof a);
    memcpy(b, y, sizeof b);
    double both = invert(a, n) * invert(b, n);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            a[i][j] = (a[i][j] + b[i][j]) / 2;
    return 1 / sqrt(invert(a, n) * sqrt(both));
}

static inline void plain_neighbourhood(Square edges, int n, int centre, int level,
                                       const gospa_mlg_options *options, double *scale) {
    int reach = options->radius * (options->doubling ? 1 << (level - 1) : level), hops[JOINT];
    for (int i = 0; i < n; i++)
        hops[i] = i == centre ? 0 : -1;
    for (int hop = 1; hop <= reach; hop++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                if (hops[i] == hop - 1 && hops[j] < 0 && edges[i][j] != 0)
                    hops[j] = hop;
    for (int i = 0; i < n; i++)
        scale[i] = hops[i] < 0 ? 0 : 1.0 / (options->hop_weighting ? 1 + hops[i] : 1);
}

static inline int plain_label(const gospa_graph *graph, int node) {
    int degree = 0;
    for (int j = 0; j < graph->node_count; j++)
        degree += j != node && graph->adjacency[node * graph->node_count + j] != 0;
    return graph->labels ? graph->labels[node] : degree;
}

static inline double plain_base(const gospa_graph *x, int i, const gospa_graph *y, int j,
                                const gospa_mlg_options *options) {
    double sum = 0;
    if (options->label_kernel)
        return options->label_kernel(options->user, plain_label(x, i), plain_label(y, j));
    for (int a = 0; a < x->attribute_count; a++)
        sum +=
            x->attributes[i * x->attribute_count + a] * y->attributes[j * x->attribute_count + a];
    return x->attributes ? sum : plain_label(x, i) == plain_label(y, j);
}

static inline double plain_mlg(const gospa_graph *x, const gospa_graph *y,
                               const gospa_mlg_options *options) {
    static Square s[JOINT];
    Square edges = {{0}}, kernel = {{0}}, features;
    int m = x->node_count, n = m + y->node_count;
    double scale[JOINT];
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            const gospa_graph *a = i < m ? x : y, *b = j < m ? x : y;
            int row = i < m ? i : i - m, column = j < m ? j : j - m;
            kernel[i][j] = plain_base(a, row, b, column, options);
            edges[i][j] = (i < m) == (j < m) ? a->adjacency[row * a->node_count + column] : 0;
        }
    for (int level = 1; plain_features(kernel, n, features), level <= options->levels; level++)
        for (int i = 0; i < n; i++) {
            plain_neighbourhood(edges, n, i, level, options, scale);
            plain_covariance(edges, n, scale, features, options, s[i]);
            for (int j = 0; j <= i; j++)
                kernel[i][j] = kernel[j][i] = plain_flg(s[i], s[j], n);
        }
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < n; i++)
            scale[i] = (i >= m) == side;
        plain_covariance(edges, n, scale, features, options, s[side]);
    }
    return plain_flg(s[0], s[1], n);
}

#endif
