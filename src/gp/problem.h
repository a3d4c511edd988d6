/* ---- What a Gaussian process is fitted to: targets, and a covariance given row by row ---- */
#ifndef GOSPA_GP_PROBLEM_H
#define GOSPA_GP_PROBLEM_H

#include "../core/call.h"

/* A parameter is a real number on whose scale a step of 1 is large but not absurd: a logarithm. */
typedef struct gospa_parameter {
    double value;          /* where tuning starts, and then where it ended */
    double least, most;    /* equal bounds fix it */
    double centre, spread; /* of its normal prior; spread 0 for none */
} gospa_parameter;

/* Sets values[j] = k(row, j) for j from 0 to row, without the noise. If `slopes` is given, also
   sets slopes[p * stride + j] to the derivative of that by each parameter p of the covariance. It
   is called from several threads at once. Nothing but the factor is ever stored as a matrix. */
typedef void gospa_covariance_row(const void *data, const double *parameters, size_t row,
                                  double *values, double *slopes, size_t stride);

typedef struct gospa_problem {
    size_t count;
    const double *targets; /* finite, in any units; or classes */
    int class_count;       /* 0 for regression */

    gospa_covariance_row *covariance;
    const void *data;
    const int *rows; /* if given, target i belongs to the covariance's row rows[i]; rising */

    /* The covariance's parameters, then one more from gospa_likelihood_parameter. */
    gospa_parameter *parameters;
    int parameter_count; /* with that last one */
    int warm;            /* the values are near their optimum, so no subset is tuned first */
} gospa_problem;

GOSPA_PRIVATE gospa_parameter gospa_free_parameter(double centre, double spread) {
    gospa_parameter parameter = {centre, centre - 20, centre + 20, centre, spread};
    return parameter;
}

/* The log of the noise variance. A class is the sign of a latent target, so it has one too. Equal
   items with equal targets draw the noise to 0, and the next such pair may not agree: the prior
   gives way only to the far stronger pull of data that have no noise. */
GOSPA_PRIVATE gospa_parameter gospa_likelihood_parameter(int class_count) {
    gospa_parameter parameter = gospa_free_parameter(log(0.1), class_count ? 2 : 1);
    parameter.least = log(1e-6);
    return parameter;
}

/* One for regression or two classes, and otherwise one for each class against the rest. */
GOSPA_INLINE size_t gospa_latent_count(int class_count) {
    return class_count > 2 ? (size_t)class_count : 1;
}

/* Whether a latent should be above or below 0 for an item of this class. */
GOSPA_INLINE double gospa_latent_sign(int class_count, size_t latent, double target) {
    return (size_t)target == (class_count == 2 ? 1 : latent) ? 1 : -1;
}

/* The targets' mean and standard deviation. A constant's own size stands for its deviation. */
GOSPA_PRIVATE int gospa_measure_targets(gospa_call *call, const double *targets, size_t count,
                                        double *offset, double *scale) {
    double shift = 0, squares = 0;
    int constant = 1;
    for (size_t i = 0; i < count; i++) {
        shift += (targets[i] - targets[0]) / (double)count;
        constant &= targets[i] == targets[0];
    }
    *offset = targets[0] + shift;
    for (size_t i = 0; i < count; i++)
        squares += (targets[i] - *offset) * (targets[i] - *offset) / (double)count;
    *scale = !constant ? sqrt(squares) : *offset != 0 ? fabs(*offset) : 1;
    if (!gospa_is_finite(*scale) || *scale > 1e140 || *scale < 1e-140)
        return gospa_fail(call, GOSPA_ERROR_NUMERIC,
                          "the targets' spread must lie between 1e-140 and 1e140");
    return 1;
}

/* A predictive variance with its noise, made sound. Under an indefinite kernel the latent part can
   be negative. That is the error of the kernel at this item, and no sign of certainty, so its size
   is taken as the variance. */
GOSPA_INLINE double gospa_sound_variance(double latent, double noise) {
    return fabs(latent) + noise;
}

#endif /* GOSPA_GP_PROBLEM_H */
