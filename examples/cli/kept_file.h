/* The file of kept distances: a series of gospa's containers, each with one section. Numbers are
   little-endian.

    first   "keep"   u64 rows, columns, fingerprint of the graphs, solver;
                     f64 c, p, tolerance, effort, epsilon (-1 if a fit chooses it)
    others  "dist"   f64 epsilon; then runs, each u32 place, u32 other, u32 count and count f64:
                     the distances from place to other, other + 1, ...

It only grows, a container at a time, so a kill can spoil only the last one. */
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
    double epsilon, written_at;
    size_t place, next_other;
} KeptFile;

/* Reads an open file into the table, and gives the size of its sound part. Returns null, or why the
   file is refused, which the caller frees. */
char *read_kept_file(KeptFile *kept, const Origin *origin, KeptTable *table, int64_t *sound_size);

/* Creates the file, or reads it and cuts off a spoilt end. */
void open_kept_file(KeptFile *kept, const char *path, const Origin *origin, KeptTable *table);

/* It reaches the file within about a second of work. */
void append_distance(KeptFile *kept, double epsilon, size_t place, size_t other, double distance);
void close_kept_file(KeptFile *kept);

#endif
