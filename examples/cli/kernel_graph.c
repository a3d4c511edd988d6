#include "kernel_graph.h"

#include "alloc.h"

#include <limits.h>

static void pack_ints(Packer *packer, const int *numbers, size_t count) {
    pack_bits(packer, numbers ? count : 0);
    for (size_t i = 0; numbers && i < count; i++)
        pack_int(packer, numbers[i]);
}

static void pack_doubles(Packer *packer, const double *numbers, size_t count) {
    pack_bits(packer, numbers ? count : 0);
    for (size_t i = 0; numbers && i < count; i++)
        pack_double(packer, numbers[i]);
}

/* An array has its full count, or none. */
static int is_present(Unpacker *unpacker, uint64_t count, size_t item_size) {
    size_t stored = unpack_count(unpacker, item_size);
    if (stored != 0 && stored != count)
        fail_damaged(unpacker);
    return stored != 0;
}

static int *unpack_ints(Unpacker *unpacker, uint64_t count) {
    int *numbers = is_present(unpacker, count, 4) ? allocate((size_t)count, sizeof(int)) : NULL;
    for (size_t i = 0; numbers && i < count; i++)
        numbers[i] = unpack_int(unpacker, INT_MIN, INT_MAX);
    return numbers;
}

static double *unpack_doubles(Unpacker *unpacker, uint64_t count) {
    double *numbers = is_present(unpacker, count, 8) ? allocate_matrix((size_t)count, 1) : NULL;
    for (size_t i = 0; numbers && i < count; i++)
        numbers[i] = unpack_double(unpacker);
    return numbers;
}

void pack_graph(Packer *packer, const gospa_graph *graph) {
    size_t nodes = (size_t)graph->node_count, edges = (size_t)graph->edge_count;
    pack_int(packer, graph->node_count);
    pack_int(packer, graph->edge_count);
    pack_int(packer, graph->attribute_count);
    pack_ints(packer, graph->edges, 2 * edges);
    pack_doubles(packer, graph->weights, edges);
    pack_ints(packer, graph->labels, nodes);
    pack_doubles(packer, graph->attributes, nodes * (size_t)graph->attribute_count);
}

gospa_graph unpack_graph(Unpacker *unpacker) {
    gospa_graph graph = {0};
    graph.node_count = unpack_int(unpacker, 0, INT_MAX);
    graph.edge_count = unpack_int(unpacker, 0, INT_MAX);
    graph.attribute_count = unpack_int(unpacker, 0, INT_MAX);
    graph.edges = unpack_ints(unpacker, 2 * (uint64_t)graph.edge_count);
    graph.weights = unpack_doubles(unpacker, (uint64_t)graph.edge_count);
    graph.labels = unpack_ints(unpacker, (uint64_t)graph.node_count);
    graph.attributes =
        unpack_doubles(unpacker, (uint64_t)graph.node_count * (uint64_t)graph.attribute_count);
    return graph;
}

void free_unpacked_graph(const gospa_graph *graph) {
    free((void *)graph->edges);
    free((void *)graph->weights);
    free((void *)graph->labels);
    free((void *)graph->attributes);
}
