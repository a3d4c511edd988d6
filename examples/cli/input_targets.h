/* From the targets as they were written to numbers or classes. */
#ifndef INPUT_TARGETS_H
#define INPUT_TARGETS_H

#include "dataset.h"
#include "options.h"

/* The whole column is needed, since its other values settle what 1,234 means. A record whose target
   is no number becomes bad. Returns how many did. `separator` is the table's, if there is one. */
size_t read_values(const Options *options, Dataset *data, int separator);

/* Spellings of one class, such as "Active" and "active" or 1 and 1.0, become its first one. */
void read_classes(Dataset *data);

/* The index of a class, or -1. */
int find_class(const Dataset *data, const char *name);

int same_class(const char *a, const char *b);

#endif
