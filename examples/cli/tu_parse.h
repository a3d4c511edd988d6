/* The TU graph format, from the text of its files. */
#ifndef TU_PARSE_H
#define TU_PARSE_H

#include "gospa.h"

typedef enum TuFile {
    TU_INDICATOR, /* a line for each node: its graph, from 1 */
    TU_EDGES,     /* a line for each edge: its two nodes, from 1 through the whole set */
    TU_CLASSES,   /* a line for each graph; optional */
    TU_NODES,     /* a line for each node: its label, or its attributes; optional */
    TU_FILE_COUNT
} TuFile;

typedef struct TuText {
    const char *bytes; /* null if there is no such file */
    size_t size;
} TuText;

typedef struct TuSet {
    size_t count;
    gospa_graph *graphs;
    int *classes;  /* null without that file */
    void *storage; /* all that the graphs point to */

    /* If `fault` is not empty, nothing else is set. */
    char fault[200];
    TuFile faulty_file;
    size_t faulty_line;
} TuSet;

TuSet parse_tu(const TuText texts[TU_FILE_COUNT], int attributes);
void free_tu_set(TuSet *set);

#endif
