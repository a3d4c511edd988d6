/* The sparse features behind the baseline kernels. Saved models depend on the bits of the keys. */
#ifndef FINGERPRINT_H
#define FINGERPRINT_H

#include "dataset.h"

#define HASH_ROUNDS 3 /* of the neighbourhood hash, each a group of features */

typedef struct Feature {
    uint64_t key;
    double count;
} Feature;

/* Starts as all zeros. The caller frees the features. */
typedef struct Fingerprint {
    Feature *features;
    size_t count, capacity;
} Fingerprint;

/* Adds the features of one group of a record's, with repeats and in any order. */
typedef void Extractor(const Record *record, int group, Fingerprint *print);

Extractor atom_environments, folded_environments, refined_labels, shortest_paths,
    hashed_neighbourhoods, node_labels, edge_weights;

/* Puts the features in order of key, and merges repeats. */
void merge_features(Fingerprint *print);

#endif
