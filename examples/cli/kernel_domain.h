/* Where a model on one of the program's kernels can be trusted: no further than `radius` from a
   training record, and with no node label that they lack. */
#ifndef KERNEL_DOMAIN_H
#define KERNEL_DOMAIN_H

#include "kernel_matrices.h"

typedef struct Domain {
    double *selves; /* each training record's value with itself, summed over the settings */
    double radius;
    size_t label_count;
    int *labels;  /* in rising order */
    double power; /* that a distance's matrices are raised to */
} Domain;

Domain measure_domain(const Dataset *training, const Matrices *grams, double power);
void free_domain(Domain *domain);

/* Sets `nearest`, `nearest_distance` and `in_domain` for the graph of a row of `cross`. */
void place_in_domain(const Domain *domain, const Matrices *cross, size_t row,
                     const gospa_graph *graph, gospa_prediction *prediction);

void pack_domain(Packer *packer, const Domain *domain, size_t count);
Domain unpack_domain(Unpacker *unpacker, size_t count);

#endif
