/* ---- From latent targets to the probabilities of classes ----

A latent's margin is its predictive mean over its deviation, and Phi(margin) is the chance that it
is positive. Given that just one latent is, each class has a probability in proportion to its odds.
The odds are raised to a power, the sharpness, that is fitted to leave-one-out margins. */
#ifndef GOSPA_GP_PROBIT_H
#define GOSPA_GP_PROBIT_H

#include "api.h"
#include "evidence.h"

#define GOSPA_WIDEST_MARGIN 30.0   /* Phi(-30) is 5e-198, which a double still holds */
#define GOSPA_SHARPNESS_SPREAD 0.5 /* of the prior on its logarithm */
#define GOSPA_SHARPNESS_RANGE 4.0  /* of its logarithm, either way */

GOSPA_INLINE double gospa_clamp(double value, double least, double most) {
    return GOSPA_MAX(least, GOSPA_MIN(value, most));
}

GOSPA_PRIVATE double gospa_margin(gospa_normal latent) {
    return gospa_clamp(latent.mean / sqrt(latent.variance), -GOSPA_WIDEST_MARGIN,
                       GOSPA_WIDEST_MARGIN);
}

GOSPA_PRIVATE double gospa_log_phi(double margin) {
    return log(0.5 * erfc(-margin * 0.7071067811865476));
}

/* phi(margin) / Phi(margin): by how many deviations a latent's mean rises if it proves positive. */
GOSPA_PRIVATE double gospa_sign_pull(double margin) {
    return exp(-0.5 * (margin * margin + GOSPA_LOG_TWO_PI) - gospa_log_phi(margin));
}

/* The log odds of each class, from latents that lie `stride` apart. */
GOSPA_PRIVATE void gospa_log_odds(int class_count, const gospa_normal *latents, size_t stride,
                                  double *odds) {
    size_t count = gospa_latent_count(class_count);
    odds[0] = 0;
    for (size_t c = 0; c < count; c++) {
        double margin = gospa_margin(latents[c * stride]);
        odds[count == 1 ? 1 : c] = gospa_log_phi(margin) - gospa_log_phi(-margin);
    }
}

GOSPA_PRIVATE void gospa_class_probabilities(int class_count, double sharpness,
                                             const gospa_normal *latents, size_t stride,
                                             double *probabilities) {
    double largest, sum = 0;
    gospa_log_odds(class_count, latents, stride, probabilities);
    largest = probabilities[0];
    for (int c = 1; c < class_count; c++)
        largest = GOSPA_MAX(largest, probabilities[c]);
    for (int c = 0; c < class_count; c++) {
        probabilities[c] = exp(GOSPA_MAX(sharpness * (probabilities[c] - largest), -700.0));
        sum += probabilities[c];
    }
    for (int c = 0; c < class_count; c++)
        probabilities[c] /= sum;
}

/* The sharpness of greatest posterior, by bisection on its slope. Its prior is log-normal.
   `left_out` has a row of `count` for each latent. */
GOSPA_PRIVATE double gospa_fit_sharpness(int class_count, const double *targets,
                                         const gospa_normal *left_out, size_t count) {
    /* Between two of several classes, both latents tell the same: the odds count twice. */
    double centre = class_count > 2 ? log(0.6) : 0;
    double low = -GOSPA_SHARPNESS_RANGE, high = GOSPA_SHARPNESS_RANGE;
    for (int round = 0; round < 14; round++) {
        double middle = (low + high) / 2, sharpness = exp(middle);
        double slope = (centre - middle) / (GOSPA_SHARPNESS_SPREAD * GOSPA_SHARPNESS_SPREAD);
        for (size_t i = 0; i < count; i++) {
            double odds[GOSPA_MAX_CLASSES], probabilities[GOSPA_MAX_CLASSES];
            gospa_log_odds(class_count, left_out + i, count, odds);
            gospa_class_probabilities(class_count, sharpness, left_out + i, count, probabilities);
            for (int c = 0; c < class_count; c++)
                slope += sharpness * odds[c] * ((c == (int)targets[i]) - probabilities[c]);
        }
        *(slope > 0 ? &low : &high) = middle;
    }
    return exp((low + high) / 2);
}

#endif /* GOSPA_GP_PROBIT_H */
