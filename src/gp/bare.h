/* ---- What the public Gaussian process holds, and its terms ---- */
#ifndef GOSPA_GP_BARE_H
#define GOSPA_GP_BARE_H

#include "api.h"
#include "posterior.h"

struct gospa_gp {
    gospa_arena arena;
    size_t term_count;
    double weights[GOSPA_MAX_TERMS];
    double lengths[GOSPA_MAX_TERMS];
    int unit_diagonal[GOSPA_MAX_TERMS];
    gospa_posterior posterior;
};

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

#endif /* GOSPA_GP_BARE_H */
