/* The library's Gaussian process on a kernel's matrices. */
#ifndef KERNEL_PROCESS_H
#define KERNEL_PROCESS_H

#include "kernel_matrices.h"

/* A kernel's settings are summed with fitted weights. Of a distance's, `setting` is the likeliest.
 */
gospa_gp *fit_process(const Options *options, const Matrices *grams, const double *targets,
                      int class_count, int *setting);

/* A classifier fills a row of probabilities for each query, and a regression its prediction. */
void apply_process(const gospa_context *context, const gospa_gp *gp, const Matrices *cross,
                   gospa_prediction *predictions, double *probabilities);

#endif
