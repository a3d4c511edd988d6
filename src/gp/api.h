/* ==== A Gaussian process on any kernel ===========================================================

The covariance is a weighted sum of the caller's terms. The weights, the lengths and the noise come
from the marginal likelihood. A term need not be positive semidefinite, nor of any particular scale.

    regression       targets, standardised inside, have covariance sum_t weight_t k_t + noise I
    classification   a probit likelihood, by expectation propagation; with three classes or more,
                     each against the rest. Probabilities are calibrated by leave-one-out.

Time grows as the cube of the number of training items, and memory as its square. */
#ifndef GOSPA_GP_API_H
#define GOSPA_GP_API_H

#include "../core/api.h"

#define GOSPA_MAX_TERMS 64
#define GOSPA_MAX_CLASSES 64

/* One term's values. To fit, the matrix is count x count and symmetric. To predict, it has a row of
   `count` values for each query, against the training items in their order. */
typedef struct gospa_gp_term {
    const double *matrix;

    /* To fit: the matrix holds distances d, and k = exp(-d / length). Length 0 is fitted. */
    int is_distance;
    double length;

    /* To predict: each query's kernel with itself. It may be null for distances, and for a kernel
       whose training diagonal was all 1. */
    const double *diagonal;

    uint64_t reserved[4];
} gospa_gp_term;

typedef struct gospa_gp_options {
    /* 0 for regression. From 2, each target is a class: a whole number below class_count; 0 */
    int class_count;

    /* The least noise variance, as a fraction of the targets' variance; 1e-6. Apart from this, a
       prior holds the noise near 0.01 or above unless the data show that it is less. */
    double least_noise;

    uint64_t reserved[8];
} gospa_gp_options;

GOSPA_API gospa_gp_options gospa_gp_defaults(void);

typedef struct gospa_gp gospa_gp;

/* A constant target gives a process that predicts it. A class may have no training item. */
GOSPA_API gospa_status gospa_gp_fit(const gospa_context *context, const gospa_gp_term *terms,
                                    size_t term_count, const double *targets, size_t count,
                                    const gospa_gp_options *options, gospa_gp **gp,
                                    gospa_error *error);
GOSPA_API void gospa_gp_free(gospa_gp *gp);

/* What was fitted. The arrays have an entry for each term, and last as long as the process. */
typedef struct gospa_gp_summary {
    size_t count;
    size_t term_count;
    int class_count;
    const double *weights; /* for standardised targets */
    const double *lengths; /* 0 for a term that is no distance */
    double noise;          /* a standard deviation, in the units of the targets or of the latents */
    double log_likelihood; /* marginal, of the standardised targets or of the classes */
    uint64_t reserved[8];
} gospa_gp_summary;

GOSPA_API gospa_gp_summary gospa_gp_describe(const gospa_gp *gp);

/* For regression: a mean and a standard deviation, noise included, for each query. `deviations` may
   be null, which takes far less time. */
GOSPA_API gospa_status gospa_gp_predict(const gospa_context *context, const gospa_gp *gp,
                                        const gospa_gp_term *terms, size_t term_count,
                                        size_t query_count, double *means, double *deviations,
                                        gospa_error *error);

/* For a classifier: a row of class_count probabilities for each query. */
GOSPA_API gospa_status gospa_gp_classify(const gospa_context *context, const gospa_gp *gp,
                                         const gospa_gp_term *terms, size_t term_count,
                                         size_t query_count, double *probabilities,
                                         gospa_error *error);

/* See "Files" below. The file takes 4 count^2 bytes; with three classes or more, that for each. */
GOSPA_API size_t gospa_gp_save(const gospa_gp *gp, void *buffer, size_t capacity);
GOSPA_API gospa_status gospa_gp_load(const gospa_context *context, const void *bytes, size_t size,
                                     gospa_gp **gp, gospa_error *error);

#endif /* GOSPA_GP_API_H */
