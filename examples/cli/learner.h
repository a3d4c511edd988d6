/* A model of any kernel. Learners get only sound records, and to learn from, only measured ones.
   They print nothing but notes, and stop the program if they fail. */
#ifndef LEARNER_H
#define LEARNER_H

#include "dataset.h"
#include "kept.h"
#include "options.h"

/* Indices into the set that is evaluated, in rising order. */
typedef struct Split {
    size_t *training, *test;
    size_t training_count, test_count;
} Split;

/* The section whose presence marks a file of kernel_learner's. */
#define KERNEL_MODEL_TAG "kern"

/* `options->kernel` is always one name here. `kept` is never null. */
typedef struct Learner {
    void *(*fit)(const Options *options, const Dataset *training, Kept *kept);
    void (*summarise)(const void *model, const Dataset *training); /* in notes */
    void (*free_model)(void *model);

    /* The caller frees the bytes. Loading sets the options that say how the input must be read. */
    void *(*save)(const void *model, size_t *size);
    void *(*load)(Options *options, const char *path, const void *bytes, size_t size);

    void (*predict)(const Options *options, const void *model, const Dataset *queries,
                    gospa_prediction *predictions);
    const char *(*training_id)(const void *model, size_t index);
    const char *(*class_name)(const void *model, int index); /* null for a regression */

    /* Trials on splits of one set share what does not depend on the targets. A trial predicts each
       test record: its mean, sd and interval, or else a row of data->class_count probabilities. */
    void *(*begin_trials)(const Options *options, const Dataset *data, Kept *kept);
    void (*run_trial)(void *trials, const Split *split, gospa_prediction *predictions,
                      double *probabilities);
    void (*end_trials)(void *trials);
} Learner;

/* The library's own model: hybrid, counts and gospa, on molecules. */
extern const Learner molecule_learner;

/* A Gaussian process on the matrix of any other kernel, or of gospa on graphs. */
extern const Learner kernel_learner;

/* The rows x columns values of a kernel of kernel_learner's, gospa aside; the caller frees them.
   Null columns are the rows again. */
double *kernel_matrix(const Options *options, const Dataset *rows, const Dataset *columns);

#endif
