/* Distances in memory, by epsilon and an unordered pair of places. */
#ifndef KEPT_TABLE_H
#define KEPT_TABLE_H

#include <stddef.h>

/* Starts as all zeros but for its sizes: the lower place of a pair is below `lower_count`, and the
   higher below `count`. Memory follows the pairs that are held, be they all or a few landmarks'. */
typedef struct KeptTable {
    size_t lower_count, count;
    struct Layer *layers;
    size_t layer_count, layer_capacity;
} KeptTable;

/* -1 if it is not there. */
double look_up_distance(const KeptTable *table, double epsilon, size_t place, size_t other);
void store_distance(KeptTable *table, double epsilon, size_t place, size_t other, double distance);
void free_kept_table(KeptTable *table);

#endif
