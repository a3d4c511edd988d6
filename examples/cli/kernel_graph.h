/* A graph with an edge list, in a model file. */
#ifndef KERNEL_GRAPH_H
#define KERNEL_GRAPH_H

#include "packing.h"

void pack_graph(Packer *packer, const gospa_graph *graph);

/* Only the arrays' sizes are checked: the library checks the rest when it is given the graph. */
gospa_graph unpack_graph(Unpacker *unpacker);
void free_unpacked_graph(const gospa_graph *graph);

#endif
