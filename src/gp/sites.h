/* ---- Classes as Gaussian observations, by expectation propagation ----

A class tells the sign of a latent target that includes the noise, which makes a probit likelihood.
That fact is replaced by a "site": an observation with an extra variance. It is chosen so that,
joined to the item's leave-one-out prediction, it gives the mean and variance that the sign would.
All sites are renewed at once from one factor. Where they have settled, the gradient of the
approximate likelihood is that of the Gaussian one with the sites held fixed. */
#ifndef GOSPA_GP_SITES_H
#define GOSPA_GP_SITES_H

#include "probit.h"

#define GOSPA_MOST_SWEEPS 40
#define GOSPA_SITE_DAMPING 0.95
#define GOSPA_FIRST_SITE_VARIANCE 0.4
#define GOSPA_LEAST_SHRINKAGE 1e-6

/* How far sites may be from settled: a root mean square, in deviations of the latent targets. */
#define GOSPA_UNREST_TO_TUNE 0.008
#define GOSPA_UNREST_TO_PREDICT 0.025

/* Close to what the sites are when nothing else is known. */
GOSPA_PRIVATE void gospa_start_sites(gospa_evidence *evidence) {
    const gospa_problem *problem = evidence->problem;
    for (size_t c = 0; problem->class_count && c < evidence->observed.rows; c++) {
        for (size_t i = 0; i < evidence->count; i++) {
            gospa_row(evidence->observed, c)[i] =
                gospa_latent_sign(problem->class_count, c, problem->targets[i]);
            gospa_row(evidence->extra, c)[i] = GOSPA_FIRST_SITE_VARIANCE;
        }
    }
}

/* The site that a sign calls for. With z the signed margin and r = phi(z) / Phi(z), the sign moves
   the mean by r deviations and takes the share r (z + r) off the variance. */
GOSPA_PRIVATE gospa_normal gospa_matching_site(gospa_normal left_out, double sign) {
    double z = sign * gospa_margin(left_out);
    double r = gospa_sign_pull(z);
    double shrinkage = GOSPA_MAX(r * (z + r), GOSPA_LEAST_SHRINKAGE);
    gospa_normal site;
    site.mean = left_out.mean + sign * sqrt(left_out.variance) * r / shrinkage;
    site.variance = left_out.variance * (1 - shrinkage) / shrinkage;
    return site;
}

/* Moves each site a share of the way to its match. Gives the sites' normalising constants, which
   complete the log likelihood, and returns how far they were from their matches. */
GOSPA_PRIVATE double gospa_move_sites(gospa_evidence *evidence, double share, double *constants) {
    const gospa_problem *problem = evidence->problem;
    double *observed = gospa_row(evidence->observed, evidence->latent), squares = 0;
    double *extra = gospa_row(evidence->extra, evidence->latent);
    *constants = 0;
    for (size_t i = 0; i < evidence->count; i++) {
        double sign =
            gospa_latent_sign(problem->class_count, evidence->latent, problem->targets[i]);
        gospa_normal left_out = gospa_leave_out(evidence, i);
        gospa_normal site = gospa_matching_site(left_out, sign);
        double v = left_out.variance, alpha = evidence->alpha[i];
        double gain = v / (v + extra[i]), new_gain = v / (v + site.variance);
        double shift =
            new_gain * (site.mean - left_out.mean) - gain * (observed[i] - left_out.mean);
        double kept = (1 - share) / extra[i], taken = share / site.variance;
        squares += shift * shift / v + (new_gain - gain) * (new_gain - gain);
        *constants += gospa_log_phi(sign * gospa_margin(left_out)) +
                      0.5 * (GOSPA_LOG_TWO_PI - log(evidence->inverse_diagonal[i]) +
                             alpha * alpha / evidence->inverse_diagonal[i]);
        if (share > 0) {
            observed[i] = (kept * observed[i] + taken * site.mean) / (kept + taken);
            extra[i] = 1 / (kept + taken);
        }
    }
    return sqrt(squares / (double)evidence->count);
}

/* Whether K + noise I is positive definite as far as the leave-one-out variances show. */
GOSPA_PRIVATE int gospa_sites_are_proper(const gospa_evidence *evidence) {
    const double *extra = gospa_row(evidence->extra, evidence->latent);
    for (size_t i = 0; i < evidence->count; i++)
        if (evidence->inverse_diagonal[i] * extra[i] >= 1)
            return 0;
    return 1;
}

/* gospa_factor_evidence for any problem: for classes, repeated until the sites settle. */
GOSPA_PRIVATE int gospa_settle_evidence(gospa_evidence *evidence, size_t latent, double tolerance) {
    double share = GOSPA_SITE_DAMPING, before = HUGE_VAL;
    evidence->latent = latent;
    if (!evidence->problem->class_count)
        return gospa_factor_evidence(evidence);
    for (int sweep = 1;; sweep++) {
        double constants, unrest;
        if (!gospa_factor_evidence(evidence) || !gospa_sites_are_proper(evidence))
            return 0;
        unrest = gospa_move_sites(evidence, 0, &constants);
        if (unrest < tolerance || sweep == GOSPA_MOST_SWEEPS) {
            evidence->log_likelihood += constants;
            return 1;
        }
        if (unrest > before)
            share *= 0.7;
        before = unrest;
        gospa_move_sites(evidence, share, &constants);
    }
}

#endif /* GOSPA_GP_SITES_H */
