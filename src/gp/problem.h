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

/* For regression, the log of the noise variance of the standardised targets. For classification,
   where the probit's noise is 1, the log of the variance of a constant that the latent gains. */
GOSPA_PRIVATE gospa_parameter gospa_likelihood_parameter(int class_count) {
    gospa_parameter parameter = gospa_free_parameter(0, 2);
    if (class_count == 0) {
        parameter = gospa_free_parameter(log(0.1), 2);
        parameter.least = log(1e-6);
    }
    return parameter;
}

#endif /* GOSPA_GP_PROBLEM_H */
