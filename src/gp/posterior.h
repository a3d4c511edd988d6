/* ---- A Gaussian process given its data, at fixed parameters, and its predictions ---- */
#ifndef GOSPA_GP_POSTERIOR_H
#define GOSPA_GP_POSTERIOR_H

#include "../core/container.h"
#include "tune.h"

#define GOSPA_LEAST_EIGENVALUE 0.1 /* of a regression's covariance, as a share of the noise */

/* Arrays have a row of `count` for each latent, and are for standardised targets. */
typedef struct gospa_posterior {
    size_t count;
    int class_count;
    double offset, scale; /* target = offset + scale * standardised */
    double noise;         /* a variance; above its parameter if the covariance needed that */
    double log_likelihood;
    double sharpness; /* of a classifier's probabilities */
    double *weights;  /* A^-1 y */
    gospa_normal *left_out;
    gospa_matrix factors; /* one below another */
} gospa_posterior;

GOSPA_INLINE gospa_matrix gospa_posterior_factor(const gospa_posterior *posterior, size_t latent) {
    size_t count = posterior->count;
    return gospa_submatrix(posterior->factors, latent * count, 0, count, count);
}

GOSPA_PRIVATE int gospa_new_posterior(gospa_call *call, gospa_arena *arena, size_t count,
                                      int class_count, gospa_posterior *posterior) {
    size_t rows = gospa_product(gospa_latent_count(class_count), count);
    memset(posterior, 0, sizeof *posterior);
    posterior->count = count;
    posterior->class_count = class_count;
    posterior->sharpness = 1;
    posterior->weights = GOSPA_NEW(call, arena, double, rows);
    posterior->left_out = GOSPA_NEW(call, arena, gospa_normal, rows);
    posterior->factors = gospa_new_matrix(call, arena, rows, count);
    return posterior->factors.at != NULL;
}

/* Returns 0 if the covariance is not positive definite, or if the call fails. */
GOSPA_PRIVATE int gospa_try_condition(gospa_evidence *evidence, gospa_posterior *posterior) {
    size_t count = posterior->count;
    gospa_start_sites(evidence);
    posterior->log_likelihood = 0;
    for (size_t c = 0; c < evidence->observed.rows; c++) {
        evidence->matrix = gospa_posterior_factor(posterior, c);
        if (!gospa_settle_evidence(evidence, c, GOSPA_UNREST_TO_PREDICT))
            return 0;
        posterior->log_likelihood += evidence->log_likelihood;
        memcpy(posterior->weights + c * count, evidence->alpha, count * sizeof(double));
        for (size_t i = 0; i < count; i++)
            posterior->left_out[c * count + i] = gospa_leave_out(evidence, i);
    }
    return 1;
}

/* An indefinite kernel can cancel the noise along one direction. If the targets happen to lack that
   direction, the likelihood rises towards the singularity, where predictions are wild. Inverse
   iteration, which spends `alpha`, finds so small an eigenvalue in a few steps. */
GOSPA_PRIVATE int gospa_is_nearly_singular(const gospa_evidence *evidence) {
    gospa_vectors vectors = evidence->algebra.vectors;
    double *probe = evidence->alpha, growth = 1;
    uint64_t seed = 1;
    for (size_t i = 0; i < evidence->count; i++)
        probe[i] = gospa_random_unit(&seed) - 0.5;
    for (int step = 0; step < 6; step++) {
        gospa_solve_vector(vectors, evidence->matrix, probe);
        growth = sqrt(gospa_dot(vectors, probe, probe, evidence->count));
        for (size_t i = 0; i < evidence->count; i++)
            probe[i] /= growth;
    }
    return growth * GOSPA_LEAST_EIGENVALUE * gospa_evidence_noise(evidence) > 1;
}

/* The posterior at the problem's parameter values, in `arena`, which is not the call's scratch. */
GOSPA_PRIVATE int gospa_condition(gospa_call *call, gospa_arena *arena,
                                  const gospa_problem *problem, gospa_posterior *posterior) {
    gospa_block *mark;
    gospa_evidence evidence;
    double *log_noise;
    if (!gospa_new_posterior(call, arena, problem->count, problem->class_count, posterior))
        return 0;
    mark = call->scratch.newest;
    if (!gospa_begin_evidence(call, problem, &evidence) ||
        !gospa_stage(call, "factorising the covariance", 1))
        return 0;
    log_noise = evidence.parameters + evidence.parameter_count - 1;
    if (!gospa_try_condition(&evidence, posterior)) {
        while (gospa_raise_noise(call, log_noise) && !gospa_try_condition(&evidence, posterior))
            continue;
        /* Just past the edge the covariance is nearly singular, so go on a little. */
        *log_noise -= 0.5;
        while (gospa_raise_noise(call, log_noise) && !gospa_try_condition(&evidence, posterior))
            continue;
    } else if (!problem->class_count && gospa_is_nearly_singular(&evidence)) {
        *log_noise += log(1 + 2 * GOSPA_LEAST_EIGENVALUE);
        gospa_try_condition(&evidence, posterior);
    }
    posterior->offset = evidence.offset;
    posterior->scale = evidence.scale;
    posterior->noise = gospa_evidence_noise(&evidence);
    if (problem->class_count && !gospa_failed(call))
        posterior->sharpness = gospa_fit_sharpness(problem->class_count, problem->targets,
                                                   posterior->left_out, problem->count);
    gospa_rewind(call, &call->scratch, mark);
    return gospa_advance(call, 1);
}

/* Training target i as the others predict it, in the targets' units, noise included. */
GOSPA_PRIVATE void gospa_posterior_left_out(const gospa_posterior *posterior, size_t i,
                                            double *mean, double *variance) {
    *mean = posterior->offset + posterior->scale * posterior->left_out[i].mean;
    *variance = posterior->scale * posterior->scale * posterior->left_out[i].variance;
}

GOSPA_PRIVATE void gospa_posterior_left_out_classes(const gospa_posterior *posterior, size_t i,
                                                    double *probabilities) {
    gospa_class_probabilities(posterior->class_count, posterior->sharpness, posterior->left_out + i,
                              posterior->count, probabilities);
}

/* For regression, in the targets' units. `cross` has a row of covariances with the training items
   for each query, and `self` each one's with itself. If variances are wanted, they include the
   noise, and each row of `cross` becomes L^-1 row. */
GOSPA_PRIVATE int gospa_posterior_predict(gospa_call *call, const gospa_posterior *posterior,
                                          double *cross, const double *self, size_t query_count,
                                          double *means, double *variances) {
    gospa_block *mark = call->scratch.newest;
    gospa_vectors vectors = gospa_call_vectors(call);
    size_t count = posterior->count;
    gospa_matrix rows = gospa_matrix_at(cross, query_count, count);
    gospa_algebra algebra;
    for (size_t q = 0; q < query_count; q++)
        means[q] = posterior->offset + posterior->scale * gospa_dot(vectors, gospa_row(rows, q),
                                                                    posterior->weights, count);
    if (!variances)
        return 1;
    if (!gospa_begin_algebra(call, &algebra) ||
        !gospa_solve_rows(&algebra, posterior->factors, rows))
        return 0;
    for (size_t q = 0; q < query_count; q++) {
        double latent = self[q] - gospa_dot(vectors, gospa_row(rows, q), gospa_row(rows, q), count);
        variances[q] =
            posterior->scale * posterior->scale * gospa_sound_variance(latent, posterior->noise);
    }
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

/* A row of probabilities for each query. */
GOSPA_PRIVATE int gospa_posterior_classify(gospa_call *call, const gospa_posterior *posterior,
                                           const double *cross, const double *self,
                                           size_t query_count, double *probabilities) {
    gospa_block *mark = call->scratch.newest;
    size_t count = posterior->count, latent_count = gospa_latent_count(posterior->class_count);
    gospa_matrix rows = gospa_new_matrix(call, &call->scratch, query_count, count);
    gospa_normal *latents = GOSPA_SCRATCH(call, gospa_normal, query_count * latent_count);
    gospa_algebra algebra;
    if (!latents || !gospa_begin_algebra(call, &algebra))
        return 0;
    for (size_t c = 0; c < latent_count; c++) {
        for (size_t q = 0; q < query_count; q++) {
            double *row = gospa_row(rows, q);
            for (size_t j = 0; j < count; j++)
                row[j] = cross[q * count + j] + GOSPA_CLASS_BIAS;
            latents[q * latent_count + c].mean =
                gospa_dot(algebra.vectors, row, posterior->weights + c * count, count);
        }
        if (!gospa_solve_rows(&algebra, gospa_posterior_factor(posterior, c), rows))
            return 0;
        for (size_t q = 0; q < query_count; q++) {
            double known =
                gospa_dot(algebra.vectors, gospa_row(rows, q), gospa_row(rows, q), count);
            latents[q * latent_count + c].variance =
                gospa_sound_variance(self[q] + GOSPA_CLASS_BIAS - known, posterior->noise);
        }
    }
    for (size_t q = 0; q < query_count; q++)
        gospa_class_probabilities(posterior->class_count, posterior->sharpness,
                                  latents + q * latent_count, 1,
                                  probabilities + q * (size_t)posterior->class_count);
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

/* The largest share of a matrix's off-diagonal entries, from a falling series, with which it is
   positive definite even without half of its noise. The diagonal is at least the noise. */
GOSPA_PRIVATE double gospa_definite_share(const gospa_algebra *algebra, gospa_matrix matrix,
                                          double noise, gospa_matrix spare) {
    for (int halvings = 8; halvings > 0 && !gospa_failed(algebra->call); halvings--) {
        double share = halvings == 8 ? 1 : 1 - ldexp(1, -halvings);
        for (size_t i = 0; i < matrix.rows; i++) {
            for (size_t j = 0; j < i; j++)
                gospa_row(spare, i)[j] = share * gospa_row(matrix, i)[j];
            gospa_row(spare, i)[i] = gospa_row(matrix, i)[i] - noise / 2;
        }
        if (gospa_cholesky(algebra, spare))
            return share;
    }
    return 0;
}

/* Turns the lower triangle of a standardised covariance into a whole, positive definite one in the
   targets' units. The diagonal is kept, and the rest shrinks if an indefinite kernel calls for it.
 */
GOSPA_PRIVATE int gospa_finish_joint(const gospa_algebra *algebra, gospa_matrix joint, double noise,
                                     double scale) {
    gospa_call *call = algebra->call;
    gospa_matrix spare = gospa_new_matrix(call, &call->scratch, joint.rows, joint.rows);
    double share = gospa_definite_share(algebra, joint, noise, spare), units = scale * scale;
    for (size_t i = 0; i < joint.rows; i++) {
        gospa_row(joint, i)[i] *= units;
        for (size_t j = 0; j < i; j++)
            gospa_row(joint, j)[i] = gospa_row(joint, i)[j] *= share * units;
    }
    return !gospa_failed(call);
}

/* Turns the queries' prior covariance, whose lower triangle is read, into that of new measurements
   of them, in the targets' units. `whitened` is what gospa_posterior_predict left in `cross`. */
GOSPA_PRIVATE int gospa_posterior_joint(gospa_call *call, const gospa_posterior *posterior,
                                        const double *whitened, size_t query_count,
                                        double *covariance) {
    gospa_block *mark = call->scratch.newest;
    gospa_matrix rows = gospa_matrix_at((double *)whitened, query_count, posterior->count);
    gospa_matrix joint = gospa_matrix_at(covariance, query_count, query_count);
    gospa_algebra algebra;
    if (!gospa_begin_algebra(call, &algebra) ||
        !gospa_multiply(&algebra, joint, -1, rows, rows, GOSPA_PRODUCT_LOWER))
        return 0;
    for (size_t i = 0; i < query_count; i++)
        gospa_row(joint, i)[i] = gospa_sound_variance(gospa_row(joint, i)[i], posterior->noise);
    gospa_finish_joint(&algebra, joint, posterior->noise, posterior->scale);
    gospa_rewind(call, &call->scratch, mark);
    return !gospa_failed(call);
}

/* docs/formats.md has the layout. */
GOSPA_PRIVATE void gospa_put_posterior(gospa_writer *writer, const gospa_posterior *posterior) {
    double numbers[5] = {posterior->offset, posterior->scale, posterior->noise,
                         posterior->sharpness, posterior->log_likelihood};
    gospa_put_int(writer, posterior->class_count);
    gospa_put_int(writer, (int)posterior->count);
    gospa_put_doubles(writer, numbers, 5);
    for (size_t r = 0; r < posterior->factors.rows; r++) {
        double item[3] = {posterior->weights[r], posterior->left_out[r].mean,
                          posterior->left_out[r].variance};
        gospa_put_doubles(writer, item, 3);
        gospa_put_doubles(writer, gospa_row(posterior->factors, r), r % posterior->count + 1);
    }
}

GOSPA_PRIVATE int gospa_get_posterior(gospa_reader *reader, gospa_arena *arena,
                                      gospa_posterior *posterior) {
    int class_count = gospa_get_int(reader, 0, GOSPA_MAX_CLASSES);
    size_t count = (size_t)gospa_get_int(reader, 1, INT_MAX);
    double numbers[5];
    if (!gospa_get_doubles(reader, numbers, 5))
        return 0;
    if (class_count == 1 || numbers[1] <= 0 || numbers[2] <= 0 || numbers[3] <= 0 ||
        count > reader->left / 4 / gospa_latent_count(class_count) / count)
        return gospa_damaged(reader, "the Gaussian process has an impossible size or scale");
    if (!gospa_new_posterior(reader->call, arena, count, class_count, posterior))
        return 0;
    posterior->offset = numbers[0];
    posterior->scale = numbers[1];
    posterior->noise = numbers[2];
    posterior->sharpness = numbers[3];
    posterior->log_likelihood = numbers[4];
    for (size_t r = 0; r < posterior->factors.rows; r++) {
        double *row = gospa_row(posterior->factors, r);
        if (!gospa_get_doubles(reader, numbers, 3) ||
            !gospa_get_doubles(reader, row, r % count + 1))
            return 0;
        if (numbers[2] <= 0 || row[r % count] <= 0)
            return gospa_damaged(reader, "a variance is not positive");
        posterior->weights[r] = numbers[0];
        posterior->left_out[r].mean = numbers[1];
        posterior->left_out[r].variance = numbers[2];
    }
    return 1;
}

#endif /* GOSPA_GP_POSTERIOR_H */
