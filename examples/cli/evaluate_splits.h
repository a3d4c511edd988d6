/* Which records are held out in each trial of `evaluate`. */
#ifndef EVALUATE_SPLITS_H
#define EVALUATE_SPLITS_H

#include "learner.h"

/* Splits come in rounds: the folds of one cross-validation, or one line of a file. */
typedef struct Splits {
    Split *items;
    size_t count, capacity;
    size_t per_round;
    size_t test_count; /* in all of them */
} Splits;

/* `data` holds the measured records of an input with `row_count` rows. */
Splits read_splits(const char *path, const Dataset *data, size_t row_count);

/* Seeded folds of about equal size, and equal shares of each class. Identical molecules stay
   together, or a model would be tested on what it was taught. */
Splits make_folds(const Options *options, const Dataset *data);

void free_splits(Splits *splits);

#endif
