/* The metric straight from its definition, on dense matrices, to judge the solvers by. */
#ifndef PLAIN_METRIC_H
#define PLAIN_METRIC_H

#include "check.h"
#include "gospa.h"

#include <stdlib.h>
#include <string.h>

typedef struct plain_pair {
    int n, m, directed;
    double *a, *b, *node_cost; /* one block */
    double penalty, edge_price, p;
} plain_pair;

static inline void fill_adjacency(const gospa_graph *graph, double *matrix) {
    int n = graph->node_count;
    for (int at = 0; graph->adjacency && at < n * n; at++)
        matrix[at] = graph->adjacency[at];
    for (int end = 0; end < 2 * graph->edge_count; end += 1 + graph->directed)
        matrix[graph->edges[end] * n + graph->edges[end ^ 1]] =
            graph->weights ? graph->weights[end / 2] : 1;
}

static inline double base_distance(const gospa_graph *x, int i, const gospa_graph *y, int j,
                                   const gospa_metric *metric) {
    int count = x->attribute_count, a = x->labels ? x->labels[i] : 0;
    int b = y->labels ? y->labels[j] : 0;
    double d = 0;
    if (count == 0 && metric->label_distance)
        return metric->label_distance(metric->user, a, b);
    for (int k = 0; k < count; k++)
        d = hypot(d, x->attributes[i * count + k] - y->attributes[j * count + k]);
    return a == b ? d : metric->c;
}

/* Free it with free(pair.a). */
static inline plain_pair plain_pair_of(const gospa_graph *x, const gospa_graph *y,
                                       const gospa_metric *metric) {
    int n = x->node_count, m = y->node_count;
    plain_pair pair = {n, m, x->directed || y->directed, NULL, NULL, NULL, 0, 0, metric->p};
    pair.a = calloc((size_t)(n + m) * (size_t)(n + m) + 1, sizeof(double));
    pair.b = pair.a + (size_t)n * (size_t)n;
    pair.node_cost = pair.b + (size_t)m * (size_t)m;
    pair.penalty = pow(metric->c, metric->p);
    pair.edge_price = pow(metric->epsilon, metric->p);
    fill_adjacency(x, pair.a);
    fill_adjacency(y, pair.b);
    for (int at = 0; at < n * m; at++)
        pair.node_cost[at] = pow(base_distance(x, at / m, y, at % m, metric), metric->p);
    return pair;
}

static inline double total_cost(gospa_parts parts) {
    return parts.node_cost + parts.missed_cost + parts.false_cost + parts.edge_cost;
}

static inline double plain_edge_cost(const plain_pair *pair, const double *w, int i, int j) {
    int n = pair->n, m = pair->m;
    double straight = 0, transposed = 0;
    for (int k = 0; k < n; k++) {
        straight += pair->a[i * n + k] * w[k * m + j];
        transposed += pair->a[k * n + i] * w[k * m + j];
    }
    for (int l = 0; l < m; l++) {
        straight -= w[i * m + l] * pair->b[l * m + j];
        transposed -= w[i * m + l] * pair->b[j * m + l];
    }
    return pair->edge_price / 4 * (fabs(straight) + fabs(transposed));
}

/* Checks that W is feasible. Unless it is null, `shares` gets those of X and then of Y. */
static inline gospa_parts plain_parts(const plain_pair *pair, const double *w, double *shares) {
    gospa_parts parts = {0};
    int n = pair->n, m = pair->m;
    for (int node = 0; node < n + m; node++) {
        double left = 1, share = 0;
        for (int k = 0; k < (node < n ? m : n); k++) {
            int i = node < n ? node : k, j = node < n ? k : node - n;
            double cost = pair->node_cost[i * m + j] * w[i * m + j];
            double edge = shares || node < n ? plain_edge_cost(pair, w, i, j) : 0;
            CHECK(w[i * m + j] >= 0);
            left -= w[i * m + j];
            share += (cost + edge) / 2;
            parts.node_cost += node < n ? cost : 0;
            parts.edge_cost += node < n ? edge : 0;
        }
        CHECK(left > -1e-13);
        left = left > 1e-10 ? pair->penalty / 2 * left : 0;
        *(node < n ? &parts.missed_cost : &parts.false_cost) += left;
        if (shares)
            shares[node] = share + left;
    }
    return parts;
}

/* The tie rule, between whole mappings. */
static inline int beats(gospa_parts a, gospa_parts b) {
    double tied = 1e-14 * total_cost(b);
    if (fabs(total_cost(a) - total_cost(b)) > tied)
        return total_cost(a) < total_cost(b);
    if (fabs(a.missed_cost - b.missed_cost) > 1e-9 * b.missed_cost)
        return a.missed_cost < b.missed_cost;
    return a.edge_cost < b.edge_cost;
}

static inline void try_mappings(const plain_pair *pair, double *w, int row, unsigned taken,
                                gospa_parts *best) {
    if (row == pair->n) {
        gospa_parts parts = plain_parts(pair, w, NULL);
        *best = taken == 0 || beats(parts, *best) ? parts : *best;
        return;
    }
    try_mappings(pair, w, row + 1, taken, best);
    for (int j = 0; j < pair->m; j++)
        if (!(taken >> j & 1)) {
            w[row * pair->m + j] = 1;
            try_mappings(pair, w, row + 1, taken | 1u << j, best);
            w[row * pair->m + j] = 0;
        }
}

/* The parts of the best of all mappings, between graphs of up to 8 nodes. */
static inline gospa_parts brute_force(const gospa_graph *x, const gospa_graph *y,
                                      const gospa_metric *metric) {
    plain_pair pair = plain_pair_of(x, y, metric);
    gospa_parts best = {0};
    double w[64] = {0};
    try_mappings(&pair, w, 0, 0, &best);
    free(pair.a);
    return best;
}

static inline void check_parts(gospa_parts got, gospa_parts expected, double within) {
    CHECK_NEAR(got.node_cost, expected.node_cost, within);
    CHECK_NEAR(got.missed_cost, expected.missed_cost, within);
    CHECK_NEAR(got.false_cost, expected.false_cost, within);
    CHECK_NEAR(got.edge_cost, expected.edge_cost, within);
}

static inline void check_mismatches(const plain_pair *pair, const gospa_explanation *made) {
    double sum = 0, whole = made->mapping_parts.edge_cost;
    for (size_t k = 0; k < made->mismatch_count; k++) {
        gospa_mismatch edge = made->mismatches[k];
        int in_x = edge.x_from >= 0 && edge.x_to >= 0, in_y = edge.y_from >= 0 && edge.y_to >= 0;
        CHECK(edge.x_weight == (in_x ? pair->a[edge.x_from * pair->n + edge.x_to] : 0));
        CHECK(edge.y_weight == (in_y ? pair->b[edge.y_from * pair->m + edge.y_to] : 0));
        CHECK(edge.x_weight != edge.y_weight && edge.cost > 0);
        CHECK(edge.x_from < 0 ? made->y_to_x[edge.y_from] < 0
                              : made->x_to_y[edge.x_from] == edge.y_from);
        CHECK(edge.x_to < 0 ? made->y_to_x[edge.y_to] < 0 : made->x_to_y[edge.x_to] == edge.y_to);
        sum += edge.cost;
    }
    CHECK_NEAR(sum, whole, 1e-12 * whole);
}

static inline void check_mapping(const plain_pair *pair, const gospa_explanation *made) {
    double *w = calloc((size_t)pair->n * (size_t)pair->m + 1, sizeof(double));
    double cost = total_cost(made->mapping_parts);
    for (int i = 0; i < pair->n; i++)
        if (made->x_to_y[i] != -1 && CHECK(made->y_to_x[made->x_to_y[i]] == i))
            w[i * pair->m + made->x_to_y[i]] = 1;
    for (int j = 0; j < pair->m; j++)
        CHECK(made->y_to_x[j] == -1 || made->x_to_y[made->y_to_x[j]] == j);
    check_parts(made->mapping_parts, plain_parts(pair, w, NULL), 1e-12 * cost);
    CHECK_NEAR(pow(made->mapping_distance, pair->p), cost, 1e-12 * cost);
    CHECK(made->relaxed.lower <= made->relaxed.distance);
    CHECK(made->relaxed.distance <= made->mapping_distance);
    check_mismatches(pair, made);
    free(w);
}

/* Checks that each thing an explanation says follows from its W and its mapping. */
static inline void check_explanation(const gospa_graph *x, const gospa_graph *y,
                                     const gospa_metric *metric, const gospa_explanation *made) {
    plain_pair pair = plain_pair_of(x, y, metric);
    double *shares = calloc((size_t)pair.n + (size_t)pair.m + 1, sizeof(double));
    double cost = total_cost(made->parts), within = 1e-9 * cost;
    for (double *weight = pair.a; weight < pair.node_cost; weight++)
        within += 1e-14 * pair.edge_price * fabs(*weight); /* what the rounding of W can cost */
    CHECK(made->x_count == pair.n && made->y_count == pair.m);
    check_parts(made->parts, plain_parts(&pair, made->w, shares), within);
    for (int node = 0; node < pair.n + pair.m; node++)
        CHECK_NEAR(node < pair.n ? made->x_shares[node] : made->y_shares[node - pair.n],
                   shares[node], within);
    CHECK(pow(made->interval.lower, pair.p) <= cost + within);
    CHECK(pow(made->interval.upper, pair.p) >= cost - within);
    check_mapping(&pair, made);
    free(shares);
    free(pair.a);
}

#endif
