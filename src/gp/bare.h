/* ---- The public Gaussian process, on the caller's matrices ---- */
#ifndef GOSPA_GP_BARE_H
#define GOSPA_GP_BARE_H

#include "api.h"
#include "posterior.h"

#define GOSPA_GP_TAG "GAUS"
#define GOSPA_GP_QUERIES ((size_t)768) /* at a time */

struct gospa_gp {
    gospa_arena arena;
    size_t term_count;
    double weights[GOSPA_MAX_TERMS];
    double lengths[GOSPA_MAX_TERMS];
    int unit_diagonal[GOSPA_MAX_TERMS];
    gospa_posterior posterior;
};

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

/* sum += weight k, where k is the given values or, with a length, exp(-value / length). */
GOSPA_PRIVATE void gospa_gp_add_term(gospa_vectors vectors, double weight, double length,
                                     const double *values, double *sum, size_t count) {
    double similarities[256];
    if (length == 0) {
        gospa_add_scaled(vectors, weight, values, sum, count);
        return;
    }
    for (size_t at = 0; at < count; at += GOSPA_COUNT_OF(similarities)) {
        size_t part = GOSPA_MIN(count - at, GOSPA_COUNT_OF(similarities));
        gospa_exp_scaled(vectors, values + at, -1 / length, similarities, part);
        gospa_add_scaled(vectors, weight, similarities, sum + at, part);
    }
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

GOSPA_PRIVATE int gospa_gp_check_values(gospa_call *call, const double *values, size_t count,
                                        size_t term, int is_distance) {
    for (size_t j = 0; j < count; j++)
        if (!gospa_is_finite(values[j]) || fabs(values[j]) > 1e100 ||
            (is_distance && values[j] < 0))
            return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "terms[%d] holds %s", (int)term,
                              gospa_is_finite(values[j]) && fabs(values[j]) <= 1e100
                                  ? "a negative distance"
                                  : "a value that is NaN, infinite or beyond 1e100");
    return 1;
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
    return gospa_condition(call, &gp->arena, &problem, NULL, &gp->posterior);
}

GOSPA_API void gospa_gp_free(gospa_gp *gp) {
    if (gp)
        gospa_free_blocks(gp->arena, NULL);
}

/* A new process for the caller's handle, or null. */
GOSPA_PRIVATE gospa_gp *gospa_gp_begin(gospa_call *call, gospa_gp **handle) {
    if (!handle)
        gospa_fail(call, GOSPA_ERROR_ARGUMENT, "there is no place for the result");
    else
        *handle = (gospa_gp *)gospa_new_object(call, sizeof **handle);
    return handle ? *handle : NULL;
}

GOSPA_PRIVATE gospa_status gospa_gp_end(gospa_call *call, gospa_gp **handle) {
    if (handle && gospa_failed(call)) {
        gospa_gp_free(*handle);
        *handle = NULL;
    }
    return gospa_end(call);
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

GOSPA_API gospa_gp_summary gospa_gp_describe(const gospa_gp *gp) {
    gospa_gp_summary summary;
    memset(&summary, 0, sizeof summary);
    if (!gp)
        return summary;
    summary.count = gp->posterior.count;
    summary.term_count = gp->term_count;
    summary.class_count = gp->posterior.class_count;
    summary.weights = gp->weights;
    summary.lengths = gp->lengths;
    summary.noise = gp->posterior.scale * sqrt(gp->posterior.noise);
    summary.log_likelihood = gp->posterior.log_likelihood;
    return summary;
}

typedef struct gospa_gp_queries {
    const gospa_gp_term *terms;
    size_t term_count, count;
    int classify;
    double *results, *deviations; /* the means or the probabilities */
} gospa_gp_queries;

GOSPA_PRIVATE int gospa_gp_check_queries(gospa_call *call, const gospa_gp *gp,
                                         const gospa_gp_queries *queries) {
    if (!gp || !queries->terms || (queries->count && !queries->results))
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                          "a prediction needs a process, terms and a place for the results");
    if (queries->classify != (gp->posterior.class_count > 0))
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "this process needs gospa_gp_%s",
                          queries->classify ? "predict" : "classify");
    if (queries->term_count != gp->term_count)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the process has %d terms",
                          (int)gp->term_count);
    for (size_t t = 0; queries->count && t < gp->term_count; t++) {
        if (!queries->terms[t].matrix)
            return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "terms[%d] has no matrix", (int)t);
        if (!queries->terms[t].diagonal && !gp->unit_diagonal[t] &&
            (queries->classify || queries->deviations))
            return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                              "terms[%d] needs its diagonal, which was not all 1 in the fit",
                              (int)t);
    }
    return 1;
}

/* Query q's covariances with the training items, and with itself. */
GOSPA_PRIVATE int gospa_gp_cross(gospa_call *call, const gospa_gp *gp, const gospa_gp_term *terms,
                                 size_t q, double *cross, double *self) {
    size_t count = gp->posterior.count;
    memset(cross, 0, count * sizeof *cross);
    *self = 0;
    for (size_t t = 0; t < gp->term_count; t++) {
        const double *row = terms[t].matrix + q * count;
        int is_distance = gp->lengths[t] > 0;
        double own = terms[t].diagonal && !is_distance ? terms[t].diagonal[q] : 1;
        if (!gospa_gp_check_values(call, row, count, t, is_distance) ||
            !gospa_gp_check_values(call, &own, 1, t, 0))
            return gospa_blame(call, q);
        gospa_gp_add_term(gospa_call_vectors(call), gp->weights[t], gp->lengths[t], row, cross,
                          count);
        *self += gp->weights[t] * own;
    }
    return 1;
}

GOSPA_PRIVATE int gospa_gp_answer(gospa_call *call, const gospa_gp *gp,
                                  const gospa_gp_queries *queries) {
    const gospa_posterior *posterior = &gp->posterior;
    size_t most = GOSPA_MIN(queries->count, GOSPA_GP_QUERIES);
    size_t width = queries->classify ? (size_t)posterior->class_count : 1;
    double *cross = GOSPA_SCRATCH(call, double, gospa_product(most, posterior->count));
    double *self = GOSPA_SCRATCH(call, double, most);
    if (!self || !gospa_stage(call, "predicting", queries->count))
        return 0;
    for (size_t first = 0; first < queries->count; first += most) {
        size_t count = GOSPA_MIN(most, queries->count - first);
        double *results = queries->results + first * width;
        double *variances = queries->deviations ? queries->deviations + first : NULL;
        for (size_t q = 0; q < count; q++)
            if (!gospa_gp_cross(call, gp, queries->terms, first + q, cross + q * posterior->count,
                                self + q))
                return 0;
        if (queries->classify)
            gospa_posterior_classify(call, posterior, cross, self, count, results);
        else
            gospa_posterior_predict(call, posterior, cross, self, count, results, variances);
        if (!gospa_advance(call, (long)count))
            return 0;
        if (!gospa_all_finite(results, count * width) ||
            (variances && !gospa_all_finite(variances, count)))
            return gospa_fail(call, GOSPA_ERROR_NUMERIC, "a prediction overflows");
        for (size_t q = 0; variances && q < count; q++)
            variances[q] = sqrt(variances[q]);
    }
    return 1;
}

GOSPA_PRIVATE gospa_status gospa_gp_query(const gospa_context *context, const gospa_gp *gp,
                                          const gospa_gp_queries *queries, gospa_error *error) {
    gospa_call call;
    gospa_begin(&call, context, error);
    if (gospa_gp_check_queries(&call, gp, queries))
        gospa_gp_answer(&call, gp, queries);
    return gospa_end(&call);
}

GOSPA_API gospa_status gospa_gp_predict(const gospa_context *context, const gospa_gp *gp,
                                        const gospa_gp_term *terms, size_t term_count,
                                        size_t query_count, double *means, double *deviations,
                                        gospa_error *error) {
    gospa_gp_queries queries = {terms, term_count, query_count, 0, means, deviations};
    return gospa_gp_query(context, gp, &queries, error);
}

GOSPA_API gospa_status gospa_gp_classify(const gospa_context *context, const gospa_gp *gp,
                                         const gospa_gp_term *terms, size_t term_count,
                                         size_t query_count, double *probabilities,
                                         gospa_error *error) {
    gospa_gp_queries queries = {terms, term_count, query_count, 1, probabilities, NULL};
    return gospa_gp_query(context, gp, &queries, error);
}

GOSPA_API size_t gospa_gp_save(const gospa_gp *gp, void *buffer, size_t capacity) {
    gospa_writer writer = gospa_begin_file(buffer, capacity);
    if (gp) {
        size_t head = gospa_begin_section(&writer, GOSPA_GP_TAG, 1);
        gospa_put_int(&writer, (int)gp->term_count);
        for (size_t t = 0; t < gp->term_count; t++) {
            gospa_put_doubles(&writer, gp->weights + t, 1);
            gospa_put_doubles(&writer, gp->lengths + t, 1);
            gospa_put_int(&writer, gp->unit_diagonal[t]);
        }
        gospa_put_posterior(&writer, &gp->posterior);
        gospa_end_section(&writer, head);
    }
    return gospa_end_file(&writer);
}

GOSPA_PRIVATE int gospa_gp_read(gospa_call *call, const void *bytes, size_t size, gospa_gp *gp) {
    gospa_reader file, reader;
    if (!gospa_open_file(call, bytes, size, &file))
        return 0;
    if (!gospa_find_section(file, GOSPA_GP_TAG, 1, &reader))
        return gospa_fail(call, GOSPA_ERROR_FORMAT, "the file holds no bare Gaussian process");
    gp->term_count = (size_t)gospa_get_int(&reader, 1, GOSPA_MAX_TERMS);
    for (size_t t = 0; t < gp->term_count; t++) {
        gospa_get_doubles(&reader, gp->weights + t, 1);
        gospa_get_doubles(&reader, gp->lengths + t, 1);
        gp->unit_diagonal[t] = gospa_get_int(&reader, 0, 1);
        if (gp->weights[t] < 0 || gp->lengths[t] < 0)
            return gospa_damaged(&reader, "a weight or a length is negative");
    }
    return gospa_get_posterior(&reader, &gp->arena, &gp->posterior);
}

GOSPA_API gospa_status gospa_gp_load(const gospa_context *context, const void *bytes, size_t size,
                                     gospa_gp **gp, gospa_error *error) {
    gospa_call call;
    gospa_gp *made;
    gospa_begin(&call, context, error);
    made = gospa_gp_begin(&call, gp);
    if (made)
        gospa_gp_read(&call, bytes, size, made);
    return gospa_gp_end(&call, gp);
}

#endif /* GOSPA_GP_BARE_H */
