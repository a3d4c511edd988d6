/* A Gaussian process on one of the program's kernels, and its file. */
#ifndef KERNEL_MODEL_H
#define KERNEL_MODEL_H

#include "kernel_domain.h"

typedef struct KernelModel {
    const KernelType *kernel;
    unsigned form; /* how molecules were read */
    int attributes;

    size_t count; /* of training records */
    char **ids;
    int class_count;
    char **class_names;

    int term_count;
    void *terms[MOST_SETTINGS]; /* the kernel's prepared records, under each setting */
    gospa_gp *gp;
    Domain domain;
} KernelModel;

void *save_kernel_model(const void *saved, size_t *size);
void *load_kernel_model(Options *options, const char *path, const void *bytes, size_t size);
void free_kernel_model(void *freed);

#endif
