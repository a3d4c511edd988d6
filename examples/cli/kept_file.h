/* The file of kept distances, whose format is in docs/formats.md: a container that says what
   they depend on, then containers of distances. It only grows, a container at a time, so a kill can
   spoil only the last one. */
#ifndef KEPT_FILE_H
#define KEPT_FILE_H

#include "gospa.h"
#include "kept_table.h"

#include <stdio.h>

/* What the distances depend on. */
typedef struct Origin {
    uint64_t rows, columns, fingerprint;
    gospa_metric metric;
} Origin;

typedef struct KeptFile {
    FILE *file;
    const char *path;
    size_t distance_count; /* read from it */

    unsigned char *block; /* the section being filled */
    size_t block_size, run_at;
    double epsilon;
    size_t place, next_other;
} KeptFile;

/* Reads an open file into the table, and gives the size of its sound part. Returns null, or why the
   file is refused, which the caller frees. */
char *read_kept_file(KeptFile *kept, const Origin *origin, KeptTable *table, int64_t *sound_size);

/* Creates the file, or reads it and cuts off a spoilt end. */
void open_kept_file(KeptFile *kept, const char *path, const Origin *origin, KeptTable *table);

/* Distances gather in a block, which is written when it is full or flushed. */
void append_distance(KeptFile *kept, double epsilon, size_t place, size_t other, double distance);
void flush_kept_file(KeptFile *kept);
void close_kept_file(KeptFile *kept);

#endif
