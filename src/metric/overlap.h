/* ---- The cost of a mapping of whole nodes ----

Here every node has a class of its own. A "link" joins a node to a neighbour, whichever way their
edges run. An assigned node pays lambda for each unit of weight at it, and gets it back where a link
is mapped onto a link of the same sign:

    cost = offset + P/2 (n + m) + sum over pairs (i, j) of price_ij
           - sum over each two pairs (i, j), (k, l) of gain(link i-k, link j-l)

That form is for searching. A cost that is reported is summed without cancellation. */
#ifndef GOSPA_METRIC_OVERLAP_H
#define GOSPA_METRIC_OVERLAP_H

#include "program.h"

typedef struct gospa_link {
    int to;
    int back;         /* the same link, from its other end */
    double weight[2]; /* of the edge out along it, and of the edge in */
} gospa_link;

typedef struct gospa_links {
    int *start; /* node i has links start[i] ... start[i + 1] - 1, in rising order of `to` */
    gospa_link *link;
    double *loop;     /* each node's edge to itself, which is no link */
    double *strength; /* its absolute weights, summed over the terms */
    int most;         /* links at one node */
} gospa_links;

typedef struct gospa_overlap {
    const gospa_program *program;
    int rows, columns;
    gospa_links x, y;
    int *link_to; /* for each node of y: -1, or briefly a link that leads to it */
} gospa_overlap;

/* The most links, counted from both ends, in a graph of so many nodes within an extent. */
GOSPA_INLINE int gospa_most_links(gospa_extent extent, int nodes) {
    return GOSPA_MIN(extent.terms * extent.entries, nodes * nodes);
}

GOSPA_PRIVATE int gospa_links_new(gospa_call *call, int nodes, int count, gospa_links *links) {
    links->start = GOSPA_SCRATCH(call, int, nodes + 1);
    links->link = GOSPA_SCRATCH(call, gospa_link, count);
    links->loop = GOSPA_SCRATCH(call, double, nodes);
    links->strength = GOSPA_SCRATCH(call, double, nodes);
    return links->strength != NULL;
}

/* The link from one node to another, or -1. */
GOSPA_INLINE int gospa_find_link(const gospa_links *links, int from, int to) {
    int low = links->start[from], high = links->start[from + 1], end = high;
    while (low < high) {
        int middle = (low + high) / 2;
        if (links->link[middle].to < to)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end && links->link[low].to == to ? low : -1;
}

/* Merges a node's edges out and in. */
GOSPA_PRIVATE void gospa_link_node(gospa_links *links, const gospa_shape *shape, int terms,
                                   int node) {
    const gospa_sparse *edges = shape->edges;
    int at[2] = {edges[0].start[node], edges[1].start[node]};
    links->start[node + 1] = links->start[node];
    links->loop[node] = links->strength[node] = 0;
    for (;;) {
        gospa_link link = {INT_MAX, 0, {0, 0}};
        for (int side = 0; side < 2; side++)
            if (at[side] < edges[side].start[node + 1])
                link.to = GOSPA_MIN(link.to, edges[side].column[at[side]]);
        if (link.to == INT_MAX)
            return;
        for (int side = 0; side < 2; side++)
            if (at[side] < edges[side].start[node + 1] && edges[side].column[at[side]] == link.to)
                link.weight[side] = edges[side].value[at[side]++];
        links->strength[node] += fabs(link.weight[0]) + (terms - 1) * fabs(link.weight[1]);
        if (link.to == node)
            links->loop[node] = link.weight[0];
        else
            links->link[links->start[node + 1]++] = link;
    }
}

GOSPA_PRIVATE int gospa_links_set(gospa_call *call, gospa_links *links, const gospa_shape *shape,
                                  int terms) {
    links->most = 0;
    for (int node = 0; node < shape->nodes; node++) {
        gospa_link_node(links, shape, terms, node);
        links->most = GOSPA_MAX(links->most, links->start[node + 1] - links->start[node]);
        for (int a = links->start[node]; a < links->start[node + 1] && links->link[a].to < node;
             a++) {
            links->link[a].back = gospa_find_link(links, links->link[a].to, node);
            links->link[links->link[a].back].back = a;
        }
        if (node % 64 == 63 && !gospa_advance(call, 0))
            return 0;
    }
    return 1;
}

/* Whether exchanging two nodes leaves every edge as it was. */
GOSPA_PRIVATE int gospa_can_exchange(const gospa_links *links, int i, int k) {
    if (links->loop[i] != links->loop[k] ||
        links->start[i + 1] - links->start[i] != links->start[k + 1] - links->start[k])
        return 0;
    for (int a = links->start[i]; a < links->start[i + 1]; a++) {
        const gospa_link *own = &links->link[a];
        int b = gospa_find_link(links, k, own->to == k ? i : own->to);
        if (b < 0 || links->link[b].weight[0] != own->weight[0] ||
            links->link[b].weight[1] != own->weight[1])
            return 0;
    }
    return 1;
}

GOSPA_PRIVATE int gospa_overlap_new(gospa_call *call, gospa_extent extent, gospa_overlap *overlap) {
    int nodes = GOSPA_MAX(extent.rows, extent.columns), links = gospa_most_links(extent, nodes);
    overlap->link_to = GOSPA_SCRATCH(call, int, nodes);
    return gospa_links_new(call, nodes, links, &overlap->x) &&
           gospa_links_new(call, nodes, links, &overlap->y);
}

GOSPA_PRIVATE int gospa_overlap_set(gospa_call *call, gospa_overlap *overlap,
                                    const gospa_program *program) {
    overlap->program = program;
    overlap->rows = program->rows;
    overlap->columns = program->columns;
    for (int j = 0; j < program->columns; j++)
        overlap->link_to[j] = -1;
    return gospa_links_set(call, &overlap->x, program->x, program->terms) &&
           gospa_links_set(call, &overlap->y, program->y, program->terms);
}

/* |a| + |b| - |a - b| */
GOSPA_INLINE double gospa_common_weight(double a, double b) {
    return (a > 0) == (b > 0) ? 2 * GOSPA_MIN(fabs(a), fabs(b)) : 0;
}

/* The gain of link a of x on link b of y, in units of lambda. */
GOSPA_INLINE double gospa_link_gain(const gospa_overlap *overlap, int a, int b) {
    const double *in_x = overlap->x.link[a].weight, *in_y = overlap->y.link[b].weight;
    double gain = 2 * gospa_common_weight(in_x[0], in_y[0]);
    return overlap->program->terms == 1 ? gain : gain + 2 * gospa_common_weight(in_x[1], in_y[1]);
}

/* What a pair pays for its edges before any gain, in units of lambda. */
GOSPA_INLINE double gospa_pair_strength(const gospa_overlap *overlap, int i, int j) {
    return overlap->x.strength[i] + overlap->y.strength[j] -
           overlap->program->terms * gospa_common_weight(overlap->x.loop[i], overlap->y.loop[j]);
}

/* The weight by which the edges at pair (i, j) differ under a mapping, summed over the terms. */
GOSPA_PRIVATE double gospa_pair_mismatch(const gospa_overlap *overlap, const int *column_of, int i,
                                         int j) {
    const gospa_links *x = &overlap->x, *y = &overlap->y;
    int terms = overlap->program->terms, *link_to = overlap->link_to;
    double sum = terms * fabs(x->loop[i] - y->loop[j]);
    for (int b = y->start[j]; b < y->start[j + 1]; b++)
        link_to[y->link[b].to] = b;
    for (int a = x->start[i]; a < x->start[i + 1]; a++) {
        int l = column_of[x->link[a].to], b = l < 0 ? -1 : link_to[l];
        for (int term = 0; term < terms; term++)
            sum += fabs(x->link[a].weight[term] - (b < 0 ? 0 : y->link[b].weight[term]));
        if (b >= 0)
            link_to[l] = -1;
    }
    for (int b = y->start[j]; b < y->start[j + 1]; b++) {
        for (int term = 0; term < terms && link_to[y->link[b].to] >= 0; term++)
            sum += fabs(y->link[b].weight[term]);
        link_to[y->link[b].to] = -1;
    }
    return sum;
}

/* What the tie rule looks at. The costs are without the program's offset. */
typedef struct gospa_score {
    double cost;
    int unassigned;
    double edge;
} gospa_score;

GOSPA_PRIVATE gospa_score gospa_score_mapping(const gospa_overlap *overlap, const int *column_of) {
    const gospa_program *program = overlap->program;
    gospa_score score = {0, overlap->rows + overlap->columns, 0};
    for (int i = 0; i < overlap->rows; i++)
        if (column_of[i] >= 0) {
            score.cost += program->cost[i * overlap->columns + column_of[i]];
            score.edge += gospa_pair_mismatch(overlap, column_of, i, column_of[i]);
            score.unassigned -= 2;
        }
    score.edge *= program->lambda;
    score.cost += program->penalty / 2 * score.unassigned + score.edge;
    return score;
}

/* A bound on the relative error of a score. */
GOSPA_INLINE double gospa_mapping_rounding(const gospa_overlap *overlap) {
    return (overlap->rows + 2 * (overlap->x.most + overlap->y.most) + 8) * DBL_EPSILON;
}

#endif /* GOSPA_METRIC_OVERLAP_H */
