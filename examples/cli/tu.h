/* A folder in the TU graph format: NAME_A.txt and NAME_graph_indicator.txt, and perhaps
   NAME_graph_labels.txt, NAME_node_labels.txt and NAME_node_attributes.txt. */
#ifndef TU_H
#define TU_H

#include "dataset.h"

/* Adds a record for each graph, or stops the program with the file and the line at fault. The first
   record's storage holds every graph. */
void read_tu_folder(const char *folder, int attributes, Dataset *out);

#endif
