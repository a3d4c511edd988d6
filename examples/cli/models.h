/* What the commands that learn have in common: the kernels, their learners, and model files. */
#ifndef MODELS_H
#define MODELS_H

#include "learner.h"
#include "output.h"

enum {
    FITTED = 1, /* it has no matrix until its weights are fitted */
    OWN = 2,    /* the library's models have it, for molecules */
    LAPLACIAN = 4,
    ON_DISTANCES = 8
};

typedef struct Kernel {
    const char *name;
    int traits;
    const char *help;
} Kernel;

typedef struct Model {
    const Learner *learner;
    void *state;
} Model;

/* Stops with a usage error if there is no such kernel. */
const Kernel *find_kernel(const char *name);
void print_kernels(FILE *file, int for_matrix);

/* Takes the first kernel off a list with commas, and leaves the list null after the last. */
const Kernel *next_kernel(const char **list);

/* Refuses unknown kernels, and options that none of the kernels would heed. */
void check_kernel_options(const Options *options);

/* Loads a file to learn from, and gives the options the default kernel for it if they name none. */
Dataset load_measurements(Options *options, const char *path);

/* A view of the measured records. It says how many have no target, and fails if all lack one. */
Dataset training_records(const Dataset *data);

const Learner *learner_for(const char *kernel, const Dataset *data);

/* Widens the tolerance for a large hybrid, unless one is given. It comes before open_kept_for_fit.
 */
void choose_tolerance(Options *options, const Dataset *training);
Kept *open_kept_for_fit(const Options *options, const Dataset *data);

void save_model(Model model, Output *output); /* and closes the output */
Model load_model(Options *options, const char *path);

/* The same, for a command that only the library's own models can do. */
gospa_model *load_molecule_model(Options *options, const char *path);

#endif
