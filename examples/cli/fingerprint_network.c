#include "fingerprint_network.h"

#include "alloc.h"

static int by_ends(const void *a, const void *b) {
    const Link *x = a, *y = b;
    return x->from != y->from ? x->from - y->from : x->to - y->to;
}

Network open_network(const gospa_graph *graph) {
    size_t n = (size_t)graph->node_count, ends = 2 * (size_t)graph->edge_count, kept = 0;
    Network net = {.count = graph->node_count,
                   .links = allocate(ends, sizeof(Link)),
                   .start = allocate(n + 1, sizeof(size_t)),
                   .keys = allocate(n, sizeof(uint64_t)),
                   .queue = allocate(n, sizeof(int)),
                   .hops = allocate(n, sizeof(int))};
    for (size_t end = 0; end < ends; end++)
        net.links[end] = (Link){graph->edges[end], graph->edges[end ^ 1],
                                graph->weights ? graph->weights[end / 2] : 1};
    qsort(net.links, ends, sizeof(Link), by_ends);
    for (size_t i = 0; i < ends; i++) {
        Link link = net.links[i];
        if (link.from != link.to && (kept == 0 || by_ends(&net.links[kept - 1], &link) != 0)) {
            net.links[kept++] = link;
            net.start[link.from + 1]++;
        }
    }
    for (size_t node = 0; node < n; node++) {
        net.keys[node] = graph->labels ? (uint32_t)graph->labels[node] : net.start[node + 1];
        net.start[node + 1] += net.start[node];
        net.hops[node] = -1;
    }
    return net;
}

void close_network(Network *net) {
    free(net->links);
    free(net->start);
    free(net->keys);
    free(net->hops);
    free(net->queue);
}

void search_network(Network *net, int source, int reach) {
    while (net->reached > 0)
        net->hops[net->queue[--net->reached]] = -1;
    net->queue[net->reached++] = source;
    net->hops[source] = 0;
    for (int next = 0; next < net->reached && net->hops[net->queue[next]] < reach; next++) {
        int node = net->queue[next];
        for (size_t at = net->start[node]; at < net->start[node + 1]; at++)
            if (net->hops[net->links[at].to] < 0) {
                net->hops[net->links[at].to] = net->hops[node] + 1;
                net->queue[net->reached++] = net->links[at].to;
            }
    }
}
