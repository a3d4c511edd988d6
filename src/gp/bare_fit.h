/* ---- Fitting the public Gaussian process to the caller's matrices ---- */
#ifndef GOSPA_GP_BARE_FIT_H
#define GOSPA_GP_BARE_FIT_H

#include "bare.h"

/* Each term has the parameter log weight, followed by log length if it is a distance. */
typedef struct gospa_gp_training {
    const gospa_gp_term *terms;
    size_t term_count, count;
    gospa_vectors vectors;
} gospa_gp_training;

GOSPA_API gospa_gp_options gospa_gp_defaults(void) {
    gospa_gp_options options;
    memset(&options, 0, sizeof options);
    options.least_noise = 1e-6;
    return options;
}

GOSPA_PRIVATE void gospa_gp_row(const void *data, const double *parameters, size_t row,
                                double *values, double *slopes, size_t stride) {
    const gospa_gp_training *training = (const gospa_gp_training *)data;
    size_t count = row + 1;
    memset(values, 0, count * sizeof *values);
    for (size_t t = 0, p = 0; t < training->term_count; t++) {
        const double *given = training->terms[t].matrix + row * training->count;
        int is_distance = training->terms[t].is_distance;
        double weight = exp(parameters[p]), length = is_distance ? exp(parameters[p + 1]) : 0;
        double *term = slopes ? slopes + p * stride : values;
        p += is_distance ? 2 : 1;
        if (slopes)
            memset(term, 0, count * sizeof *term);
        gospa_gp_add_term(training->vectors, weight, length, given, term, count);
        if (slopes)
            gospa_add_scaled(training->vectors, 1, term, values, count);
        for (size_t j = 0; slopes && is_distance && j < count; j++)
            term[stride + j] = term[j] * given[j] * (1 / length);
    }
}

GOSPA_PRIVATE int gospa_gp_check_term(gospa_call *call, const gospa_gp_training *training,
                                      size_t t) {
    const gospa_gp_term *term = &training->terms[t];
    size_t count = training->count;
    if (!term->matrix)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "terms[%d] has no matrix", (int)t);
    if (term->is_distance && (!gospa_is_finite(term->length) || term->length < 0))
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a length is above 0, or 0 to be fitted");
    for (size_t i = 0; i < count; i++) {
        const double *row = term->matrix + i * count;
        if (!gospa_gp_check_values(call, row, count, t, term->is_distance))
            return gospa_blame(call, i);
        /* Loosely, since a matrix may have been computed in floats or to a tolerance. */
        for (size_t j = 0; j < i; j++) {
            if (fabs(row[j] - term->matrix[j * count + i]) > 1e-2 * (fabs(row[j]) + fabs(row[i]))) {
                gospa_fail(call, GOSPA_ERROR_ARGUMENT, "terms[%d] is not symmetric", (int)t);
                return gospa_blame(call, i);
            }
        }
        if (i % 256 == 255 && !gospa_advance(call, 0))
            return 0;
    }
    return 1;
}

GOSPA_PRIVATE int gospa_gp_check_fit(gospa_call *call, const gospa_gp_training *training,
                                     const double *targets, const gospa_gp_options *options) {
    int classes = options->class_count;
    if (!training->terms || !training->term_count || !targets || !training->count)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a fit needs a term and a target");
    if (training->term_count > GOSPA_MAX_TERMS || classes > GOSPA_MAX_CLASSES)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "there can be %d terms and %d classes at most",
                          GOSPA_MAX_TERMS, GOSPA_MAX_CLASSES);
    if (classes < 0 || classes == 1)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "class_count is 0, or at least 2");
    if (!gospa_is_finite(options->least_noise) || options->least_noise <= 0)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "least_noise must be above 0");
    for (size_t i = 0; i < training->count; i++) {
        double target = targets[i];
        if (!gospa_is_finite(target))
            gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a target is NaN or infinite");
        else if (classes && (target < 0 || target >= classes || target != floor(target)))
            gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a class is a whole number from 0 to %d",
                       classes - 1);
        else
            continue;
        return gospa_blame(call, i);
    }
    for (size_t t = 0; t < training->term_count; t++)
        if (!gospa_gp_check_term(call, training, t))
            return 0;
    return 1;
}

/* Sets a term's parameters and returns how many. The priors are wide, and centred where the term
   explains its share of the variance, so its units do not matter. */
GOSPA_PRIVATE int gospa_gp_start_term(const gospa_gp_training *training, const gospa_gp_term *term,
                                      gospa_parameter *parameters) {
    size_t count = training->count;
    double mean = 0, diagonal = 0, variance;
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (size_t j = 0; j < i; j++)
            sum += term->matrix[i * count + j];
        mean += (2 * sum + term->matrix[i * count + i]) / (double)count / (double)count;
        diagonal += term->matrix[i * count + i] / (double)count;
    }
    variance = fabs(diagonal - mean);
    if (term->is_distance) {
        double length = term->length > 0 ? term->length : mean > 1e-100 ? 2 * mean : 1;
        parameters[1] = gospa_free_parameter(log(length), 2.5);
        parameters[1].most = parameters[1].value + (term->length > 0 ? 0 : 10);
        parameters[1].least = parameters[1].value - (term->length > 0 ? 0 : 10);
        variance = 1 - exp(-mean / length);
        diagonal = 1;
    }
    if (variance <= 1e-9 * fabs(diagonal) || variance < 1e-100) /* the term is constant */
        variance = fabs(diagonal) > 1e-100 ? fabs(diagonal) : 1;
    parameters[0] = gospa_free_parameter(-log(variance * (double)training->term_count), 3);
    return term->is_distance ? 2 : 1;
}

GOSPA_PRIVATE void gospa_gp_keep_terms(const gospa_gp_training *training,
                                       const gospa_parameter *parameters, gospa_gp *gp) {
    gp->term_count = training->term_count;
    for (size_t t = 0; t < training->term_count; t++) {
        const gospa_gp_term *term = &training->terms[t];
        gp->weights[t] = exp(parameters++->value);
        if (term->is_distance)
            gp->lengths[t] = exp(parameters++->value);
        gp->unit_diagonal[t] = 1;
        for (size_t i = 0; !term->is_distance && i < training->count; i++)
            gp->unit_diagonal[t] &= fabs(term->matrix[i * training->count + i] - 1) < 1e-6;
    }
}

GOSPA_PRIVATE int gospa_gp_train(gospa_call *call, const gospa_gp_training *training,
                                 const double *targets, const gospa_gp_options *options,
                                 gospa_gp *gp) {
    gospa_parameter parameters[2 * GOSPA_MAX_TERMS + 1];
    gospa_problem problem = {training->count, targets,  options->class_count,
                             gospa_gp_row,    training, NULL,
                             parameters,      0,        0};
    gospa_parameter *noise = parameters;
    double score;
    for (size_t t = 0; t < training->term_count; t++)
        noise += gospa_gp_start_term(training, &training->terms[t], noise);
    *noise = gospa_likelihood_parameter(options->class_count);
    noise->least = log(options->least_noise);
    noise->most = GOSPA_MAX(noise->most, noise->least);
    problem.parameter_count = (int)(noise - parameters) + 1;
    if (!gospa_tune(call, &problem, &score))
        return 0;
    gospa_gp_keep_terms(training, parameters, gp);
    return gospa_condition(call, &gp->arena, &problem, &gp->posterior);
}

GOSPA_API gospa_status gospa_gp_fit(const gospa_context *context, const gospa_gp_term *terms,
                                    size_t term_count, const double *targets, size_t count,
                                    const gospa_gp_options *options, gospa_gp **gp,
                                    gospa_error *error) {
    gospa_gp_options chosen = options ? *options : gospa_gp_defaults();
    gospa_gp_training training = {terms, term_count, count, GOSPA_VECTORS_PORTABLE};
    gospa_call call;
    gospa_gp *made;
    gospa_begin(&call, context, error);
    training.vectors = gospa_call_vectors(&call);
    made = gospa_gp_begin(&call, gp);
    if (made && gospa_gp_check_fit(&call, &training, targets, &chosen))
        gospa_gp_train(&call, &training, targets, &chosen, made);
    return gospa_gp_end(&call, gp);
}

#endif /* GOSPA_GP_BARE_FIT_H */
