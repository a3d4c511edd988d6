/* A graph in the form that features are read from: neighbours by node, and a search by hops. */
#ifndef FINGERPRINT_NETWORK_H
#define FINGERPRINT_NETWORK_H

#include "gospa.h"

typedef struct Link {
    int from, to;
    double weight;
} Link;

typedef struct Network {
    int count;
    Link *links;    /* each edge once from either end, in order of node; no loops */
    size_t *start;  /* of each node's links */
    uint64_t *keys; /* by node: at first its label, or its degree if there are none */

    /* The last search: the nodes that it reached, nearest first, and their hops; -1 for others. */
    int reached, *queue, *hops;
} Network;

Network open_network(const gospa_graph *graph);
void close_network(Network *net);

/* Finds the nodes within `reach` hops of a source. */
void search_network(Network *net, int source, int reach);

#endif
