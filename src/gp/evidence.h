/* ---- The likelihood of Gaussian observations, and its derivatives ----

Observations y have covariance A = K + bias + noise I + diag(extra). With alpha = A^-1 y:

    log likelihood   = -y' alpha / 2 - log|A| / 2 - N log(2 pi) / 2
    gradient_p       = sum_ij (alpha alpha' - A^-1)_ij (dA/dp)_ij / 2
    information_pq   = (dA/dp alpha)' A^-1 (dA/dq alpha) / 2

The last is the average of the observed and the expected information. It costs N^2 where either of
those costs N^3, and it is never indefinite. */
#ifndef GOSPA_GP_EVIDENCE_H
#define GOSPA_GP_EVIDENCE_H

#include "../core/cholesky.h"
#include "problem.h"

#define GOSPA_LOG_TWO_PI 1.8378770664093453
#define GOSPA_CLASS_BIAS 1.0 /* the prior variance of a constant in a classifier's latent */

/* Rows are dealt into this many hands, each with sums of its own, whatever the threads. */
#define GOSPA_HANDS ((size_t)16)

typedef struct gospa_evidence {
    const gospa_problem *problem;
    gospa_algebra algebra;
    size_t count, parameter_count;
    double *parameters;
    double offset, scale; /* of the targets */

    gospa_matrix observed, extra; /* y, and the extra variances: a row for each latent */
    size_t latent;                /* the one at hand */
    gospa_matrix matrix;          /* A, then its factor, then its inverse */
    gospa_matrix upper;           /* the transposed inverse of the factor */
    double *alpha, *inverse_diagonal;
    double log_likelihood;

    gospa_matrix buffers; /* for each worker: a row of K, then its slopes */
    gospa_matrix sums;    /* for each hand and parameter: dA/dp alpha, then the gradient */
} gospa_evidence;

/* All but `matrix`, which the caller may want to keep. */
GOSPA_PRIVATE int gospa_begin_evidence(gospa_call *call, const gospa_problem *problem,
                                       gospa_evidence *evidence) {
    gospa_arena *scratch = &call->scratch;
    size_t count = problem->count, parameters = (size_t)problem->parameter_count;
    size_t latents = gospa_latent_count(problem->class_count);
    size_t widest = problem->rows ? (size_t)problem->rows[count - 1] + 1 : count;
    memset(evidence, 0, sizeof *evidence);
    evidence->problem = problem;
    evidence->count = count;
    evidence->parameter_count = parameters;
    evidence->scale = 1;
    if (!gospa_begin_algebra(call, &evidence->algebra) ||
        (!problem->class_count && !gospa_measure_targets(call, problem->targets, count,
                                                         &evidence->offset, &evidence->scale)))
        return 0;
    evidence->parameters = GOSPA_SCRATCH(call, double, parameters);
    evidence->observed = gospa_new_matrix(call, scratch, latents, count);
    evidence->extra = gospa_new_matrix(call, scratch, latents, count);
    evidence->upper = gospa_new_matrix(call, scratch, count, count);
    evidence->alpha = GOSPA_SCRATCH(call, double, count);
    evidence->inverse_diagonal = GOSPA_SCRATCH(call, double, count);
    evidence->buffers =
        gospa_new_matrix(call, scratch, evidence->algebra.workers * parameters, widest);
    evidence->sums = gospa_new_matrix(call, scratch, GOSPA_HANDS * parameters, count + 1);
    if (!evidence->sums.at)
        return 0;
    for (size_t p = 0; p < parameters; p++)
        evidence->parameters[p] = problem->parameters[p].value;
    for (size_t i = 0; i < count; i++)
        evidence->observed.at[i] = (problem->targets[i] - evidence->offset) / evidence->scale;
    return 1;
}

GOSPA_INLINE double gospa_evidence_noise(const gospa_evidence *evidence) {
    return exp(evidence->parameters[evidence->parameter_count - 1]);
}

/* Row i of K up to its diagonal, in the worker's buffer. Its slopes follow, a row each. */
GOSPA_PRIVATE double *gospa_fetch_row(const gospa_evidence *evidence, size_t i, int with_slopes,
                                      int worker) {
    const gospa_problem *problem = evidence->problem;
    size_t stride = evidence->buffers.stride, used = with_slopes ? evidence->parameter_count : 1;
    double *values = gospa_row(evidence->buffers, (size_t)worker * evidence->parameter_count);
    size_t row = problem->rows ? (size_t)problem->rows[i] : i;
    problem->covariance(problem->data, evidence->parameters, row, values,
                        used > 1 ? values + stride : NULL, stride);
    for (size_t p = 0; row != i && p < used; p++)
        for (size_t j = 0; j <= i; j++)
            values[p * stride + j] = values[p * stride + (size_t)problem->rows[j]];
    return values;
}

GOSPA_PRIVATE int gospa_deal_rows(gospa_evidence *evidence, gospa_task *task) {
    double entries = (double)evidence->count * (double)evidence->count;
    return gospa_share(evidence->algebra.call, 30 * entries * (double)evidence->parameter_count,
                       GOSPA_HANDS, task, evidence);
}

/* Whether to go on, asked of the host now and then in a hand of rows. */
GOSPA_PRIVATE int gospa_goes_on(const gospa_evidence *evidence, size_t i) {
    return i < evidence->count &&
           (i / GOSPA_HANDS % 16 != 15 || gospa_advance(evidence->algebra.call, 0));
}

GOSPA_PRIVATE void gospa_fill_hand(void *data, size_t hand, int worker) {
    const gospa_evidence *evidence = (const gospa_evidence *)data;
    double bias = evidence->problem->class_count ? GOSPA_CLASS_BIAS : 0;
    double noise = gospa_evidence_noise(evidence);
    for (size_t i = hand; gospa_goes_on(evidence, i); i += GOSPA_HANDS) {
        const double *values = gospa_fetch_row(evidence, i, 0, worker);
        double *row = gospa_row(evidence->matrix, i);
        for (size_t j = 0; j <= i; j++)
            row[j] = values[j] + bias;
        row[i] += noise + gospa_row(evidence->extra, evidence->latent)[i];
    }
}

/* alpha and the log likelihood, from the factor. */
GOSPA_PRIVATE void gospa_solve_evidence(gospa_evidence *evidence) {
    const double *observed = gospa_row(evidence->observed, evidence->latent);
    gospa_vectors vectors = evidence->algebra.vectors;
    memcpy(evidence->alpha, observed, evidence->count * sizeof *observed);
    gospa_solve_vector(vectors, evidence->matrix, evidence->alpha);
    evidence->log_likelihood =
        -0.5 *
        (gospa_dot(vectors, observed, evidence->alpha, evidence->count) +
         gospa_log_determinant(evidence->matrix) + (double)evidence->count * GOSPA_LOG_TWO_PI);
}

/* Everything up to the factor's inverse. Like gospa_cholesky, it returns 0 with no failure of the
   call if A is not positive definite. */
GOSPA_PRIVATE int gospa_factor_evidence(gospa_evidence *evidence) {
    const gospa_algebra *algebra = &evidence->algebra;
    if (!gospa_deal_rows(evidence, gospa_fill_hand) || !gospa_cholesky(algebra, evidence->matrix) ||
        !gospa_invert_factor(algebra, evidence->matrix, evidence->upper))
        return 0;
    for (size_t i = 0; i < evidence->count; i++)
        evidence->inverse_diagonal[i] =
            gospa_inverse_diagonal(algebra->vectors, evidence->upper, i);
    gospa_solve_evidence(evidence);
    return gospa_is_finite(evidence->log_likelihood);
}

GOSPA_PRIVATE void gospa_contract_hand(void *data, size_t hand, int worker) {
    const gospa_evidence *evidence = (const gospa_evidence *)data;
    gospa_vectors vectors = evidence->algebra.vectors;
    size_t count = evidence->count, last = evidence->parameter_count - 1;
    gospa_matrix sums = gospa_submatrix(evidence->sums, hand * (last + 1), 0, last + 1, count + 1);
    const double *alpha = evidence->alpha;
    double noise = gospa_evidence_noise(evidence);
    memset(sums.at, 0, sums.rows * sums.stride * sizeof *sums.at);
    for (size_t i = hand; gospa_goes_on(evidence, i); i += GOSPA_HANDS) {
        const double *slope = gospa_fetch_row(evidence, i, 1, worker);
        const double *inverse = gospa_row(evidence->matrix, i);
        double own = 0.5 * (alpha[i] * alpha[i] - inverse[i]);
        for (size_t p = 0; p < last; p++) {
            double *pushed = gospa_row(sums, p), before;
            slope += evidence->buffers.stride;
            before = gospa_dot(vectors, slope, alpha, i);
            gospa_add_scaled(vectors, alpha[i], slope, pushed, i + 1);
            pushed[i] += before;
            pushed[count] +=
                alpha[i] * before - gospa_dot(vectors, slope, inverse, i) + own * slope[i];
        }
        gospa_row(sums, last)[i] = noise * alpha[i];
        gospa_row(sums, last)[count] += noise * own;
    }
}

/* After gospa_factor_evidence, whose factor it spends: adds to a gradient, and to the lower
   triangle of an information matrix. */
GOSPA_PRIVATE int gospa_add_derivatives(gospa_evidence *evidence, double *gradient,
                                        gospa_matrix information) {
    gospa_vectors vectors = evidence->algebra.vectors;
    size_t count = evidence->count, parameters = evidence->parameter_count;
    gospa_matrix sums = evidence->sums, whitened = evidence->buffers;
    if (!gospa_inverse(&evidence->algebra, evidence->upper, evidence->matrix) ||
        !gospa_deal_rows(evidence, gospa_contract_hand))
        return 0;
    for (size_t r = parameters; r < sums.rows; r++)
        gospa_add_scaled(vectors, 1, gospa_row(sums, r), gospa_row(sums, r % parameters),
                         count + 1);
    memset(whitened.at, 0, parameters * whitened.stride * sizeof *whitened.at);
    for (size_t i = 0; i < count; i++)
        for (size_t p = 0; p < parameters; p++)
            gospa_add_scaled(vectors, gospa_row(sums, p)[i], gospa_row(evidence->upper, i) + i,
                             gospa_row(whitened, p) + i, count - i);
    for (size_t p = 0; p < parameters; p++) {
        gradient[p] += gospa_row(sums, p)[count];
        for (size_t q = 0; q <= p; q++)
            gospa_row(information, p)[q] +=
                0.5 * gospa_dot(vectors, gospa_row(whitened, p), gospa_row(whitened, q), count);
    }
    return 1;
}

/* The prediction of an item's latent target, noise included, from all the others. */
typedef struct gospa_normal {
    double mean, variance;
} gospa_normal;

GOSPA_PRIVATE gospa_normal gospa_leave_out(const gospa_evidence *evidence, size_t i) {
    double variance = 1 / evidence->inverse_diagonal[i], noise = gospa_evidence_noise(evidence);
    double extra = gospa_row(evidence->extra, evidence->latent)[i];
    gospa_normal left_out;
    left_out.mean =
        gospa_row(evidence->observed, evidence->latent)[i] - evidence->alpha[i] * variance;
    left_out.variance = gospa_sound_variance(variance - extra - noise, noise);
    return left_out;
}

#endif /* GOSPA_GP_EVIDENCE_H */
