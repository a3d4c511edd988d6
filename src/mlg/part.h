/* ---- A part of a graph: the neighbourhood of a node, or all of it ----

A part's key is a 64-bit hash of all that decides its matrix S: its nodes' keys, in order, and its
edges. Parts with one key give the same bits, so one is evaluated for all. A neighbourhood is put in
an order that hardly depends on how the graph is numbered, so that most equal ones share a key. */
#ifndef GOSPA_MLG_PART_H
#define GOSPA_MLG_PART_H

#include "../core/random.h"
#include "../core/sort.h"
#include "cholesky.h"
#include "input.h"

#define GOSPA_MLG_OUTSIDE (-1)

typedef struct gospa_mlg_part {
    const gospa_mlg_graph *graph;
    const uint64_t *keys; /* of the graph's nodes, from the level below */
    int first_node;       /* of the graph, in its collection */
    int weighted;         /* by hops */
    int count;
    int entries; /* in the Laplacian's triangle */

    int *node;           /* by place in the part */
    int *first, *offset; /* likewise: the triangle's shape */
    int *place;          /* by node of the graph; GOSPA_MLG_OUTSIDE for the others */
    int *hops;           /* likewise, from the centre */
    uint64_t *colour;    /* likewise, to sort by */
} gospa_mlg_part;

GOSPA_PRIVATE int gospa_mlg_new_part(gospa_call *call, int most_nodes, gospa_mlg_part *part) {
    size_t n = (size_t)most_nodes;
    part->colour = GOSPA_SCRATCH(call, uint64_t, n);
    part->node = GOSPA_SCRATCH(call, int, 5 * n);
    if (!part->node)
        return 0;
    part->first = part->node + n;
    part->offset = part->first + n;
    part->place = part->offset + n;
    part->hops = part->place + n;
    for (size_t i = 0; i < n; i++)
        part->place[i] = GOSPA_MLG_OUTSIDE;
    return 1;
}

GOSPA_INLINE uint64_t gospa_mlg_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

GOSPA_INLINE void gospa_mlg_add_node(gospa_mlg_part *part, int node, int hops) {
    part->place[node] = part->count;
    part->hops[node] = hops;
    part->node[part->count++] = node;
}

/* Adds the nodes within `reach` hops of the centre, breadth first. */
GOSPA_PRIVATE void gospa_mlg_spread(gospa_mlg_part *part, int centre, int reach) {
    const gospa_sparse *adjacency = &part->graph->adjacency;
    int next = part->count;
    gospa_mlg_add_node(part, centre, 0);
    for (; next < part->count && part->hops[part->node[next]] < reach; next++) {
        int node = part->node[next];
        for (int at = adjacency->start[node]; at < adjacency->start[node + 1]; at++)
            if (part->place[adjacency->column[at]] == GOSPA_MLG_OUTSIDE)
                gospa_mlg_add_node(part, adjacency->column[at], part->hops[node] + 1);
    }
}

GOSPA_INLINE uint64_t gospa_mlg_node_key(const gospa_mlg_part *part, int node) {
    return part->weighted ? gospa_hash(part->keys[node], (uint64_t)part->hops[node])
                          : part->keys[node];
}

GOSPA_PRIVATE int gospa_mlg_by_colour(const void *data, int a, int b) {
    const uint64_t *colour = (const uint64_t *)data;
    return GOSPA_COMPARE(colour[a], colour[b]);
}

/* Sorts by degree, since hubs that come last fill in nothing, and then by one round of colour
   refinement. */
GOSPA_PRIVATE void gospa_mlg_sort_nodes(gospa_mlg_part *part) {
    const gospa_sparse *adjacency = &part->graph->adjacency;
    for (int i = 0; i < part->count; i++) {
        int node = part->node[i];
        uint64_t around = 0, degree = 0;
        for (int at = adjacency->start[node]; at < adjacency->start[node + 1]; at++) {
            int other = adjacency->column[at];
            uint64_t inside = part->place[other] != GOSPA_MLG_OUTSIDE && other != node;
            around += inside * (part->keys[other] ^ gospa_mlg_bits(adjacency->value[at]));
            degree += inside;
        }
        part->colour[node] =
            degree << 48 | gospa_hash(gospa_mlg_node_key(part, node), around) >> 16;
    }
    gospa_sort(part->node, (size_t)part->count, part->first, gospa_mlg_by_colour, part->colour);
}

/* Fixes the nodes' places and the shape of the triangle, and returns the key. */
GOSPA_PRIVATE uint64_t gospa_mlg_settle(gospa_mlg_part *part) {
    const gospa_sparse *adjacency = &part->graph->adjacency;
    uint64_t key = 0;
    for (int i = 0; i < part->count; i++)
        part->place[part->node[i]] = i;
    part->entries = 0;
    for (int i = 0; i < part->count; i++) {
        int node = part->node[i], first = i;
        uint64_t edges = 0;
        for (int at = adjacency->start[node]; at < adjacency->start[node + 1]; at++) {
            int j = part->place[adjacency->column[at]];
            if (j == GOSPA_MLG_OUTSIDE || j >= i)
                continue;
            edges += gospa_hash((uint64_t)j, gospa_mlg_bits(adjacency->value[at]));
            first = GOSPA_MIN(first, j);
        }
        key = gospa_hash(key, gospa_hash(gospa_mlg_node_key(part, node), edges));
        part->first[i] = first;
        part->offset[i] = part->entries - first;
        part->entries += i + 1 - first;
    }
    return key;
}

GOSPA_PRIVATE void gospa_mlg_empty(gospa_mlg_part *part) {
    while (part->count > 0)
        part->place[part->node[--part->count]] = GOSPA_MLG_OUTSIDE;
}

GOSPA_PRIVATE uint64_t gospa_mlg_take_neighbourhood(gospa_mlg_part *part, int centre, int reach) {
    gospa_mlg_empty(part);
    gospa_mlg_spread(part, centre, reach);
    gospa_mlg_sort_nodes(part);
    return gospa_mlg_settle(part);
}

/* In reverse breadth-first order, which keeps the triangle of a large sparse graph narrow. */
GOSPA_PRIVATE uint64_t gospa_mlg_take_graph(gospa_mlg_part *part) {
    gospa_mlg_empty(part);
    for (int node = 0; node < part->graph->adjacency.order; node++)
        if (part->place[node] == GOSPA_MLG_OUTSIDE)
            gospa_mlg_spread(part, node, INT_MAX);
    for (int i = 0, j = part->count - 1; i < j; i++, j--) {
        int node = part->node[i];
        part->node[i] = part->node[j];
        part->node[j] = node;
    }
    return gospa_mlg_settle(part);
}

/* L + eta I. Degrees are summed by place, so that their bits do not depend on the numbering. */
GOSPA_PRIVATE void gospa_mlg_laplacian(const gospa_mlg_part *part, double eta,
                                       const gospa_mlg_triangle *matrix) {
    const gospa_sparse *adjacency = &part->graph->adjacency;
    memset(matrix->value, 0, (size_t)part->entries * sizeof *matrix->value);
    for (int i = 0; i < part->count; i++) {
        double *row = gospa_mlg_row(matrix, i), degree = eta;
        int node = part->node[i];
        for (int at = adjacency->start[node]; at < adjacency->start[node + 1]; at++) {
            int j = part->place[adjacency->column[at]];
            if (j != GOSPA_MLG_OUTSIDE && j < i)
                row[j] = -adjacency->value[at];
        }
        for (int j = part->first[i]; j < i; j++) {
            degree -= row[j];
            gospa_mlg_row(matrix, j)[j] -= row[j];
        }
        row[i] = degree;
    }
}

/* Gives U' (L + eta I)^-1 U, packed. U has a row for each place, and is destroyed; `work` has room
   for the part's entries. */
GOSPA_PRIVATE int gospa_mlg_covariance(gospa_call *call, const gospa_mlg_part *part, double eta,
                                       double *u, int width, double *work, double *covariance) {
    gospa_mlg_triangle laplacian = {part->count, work, part->first, part->offset};
    for (int i = 0; part->weighted && i < part->count; i++)
        for (int a = 0; a < width; a++)
            u[(size_t)i * (size_t)width + (size_t)a] /= 1 + part->hops[part->node[i]];
    gospa_mlg_laplacian(part, eta, &laplacian);
    return gospa_mlg_factorise(call, &laplacian) &&
           gospa_mlg_inverse_form(call, &laplacian, u, width, covariance);
}

/* Where a value is in a list, or `count`. */
GOSPA_INLINE int gospa_mlg_find(const int *list, int count, int value) {
    int at = 0;
    while (at < count && list[at] != value)
        at++;
    return at;
}

/* Where a value is in a list, to whose end it is added if it is new. */
GOSPA_INLINE int gospa_mlg_find_or_add(int *list, int *count, int value) {
    int at = gospa_mlg_find(list, *count, value);
    if (at == *count)
        list[(*count)++] = value;
    return at;
}

#endif /* GOSPA_MLG_PART_H */
