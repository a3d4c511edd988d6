/* ---- Predicting from the public Gaussian process ---- */
#ifndef GOSPA_GP_BARE_PREDICT_H
#define GOSPA_GP_BARE_PREDICT_H

#include "bare.h"

#define GOSPA_GP_QUERIES ((size_t)768) /* at a time */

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

#endif /* GOSPA_GP_BARE_PREDICT_H */
