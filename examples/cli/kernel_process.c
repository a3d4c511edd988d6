#include "kernel_process.h"

#include "alloc.h"

#define NORMAL_975 1.959963984540054

typedef struct Terms {
    size_t count;
    gospa_gp_term items[MOST_SETTINGS + 1];
    double *ones;
} Terms;

/* A regression on a kernel also gets a constant, since a dot product of counts has none. */
static Terms terms_of(const Matrices *matrices, int class_count, double length) {
    Terms terms = {0};
    for (int t = 0; t < matrices->count; t++)
        terms.items[terms.count++] =
            (gospa_gp_term){.matrix = matrices->values[t],
                            .is_distance = matrices->is_distance,
                            .length = matrices->is_distance ? length : 0,
                            .diagonal = matrices->is_distance ? NULL : matrices->selves[t]};
    if (class_count == 0 && !matrices->is_distance) {
        terms.ones = allocate_matrix(matrices->rows, matrices->columns);
        for (size_t i = 0; i < matrices->rows * matrices->columns; i++)
            terms.ones[i] = 1;
        terms.items[terms.count++].matrix = terms.ones;
    }
    return terms;
}

gospa_gp *fit_process(const Options *options, const Matrices *grams, const double *targets,
                      int class_count, int *setting) {
    gospa_gp_options chosen = gospa_gp_defaults();
    gospa_gp *best = NULL, *gp;
    gospa_error error;
    chosen.class_count = class_count;
    *setting = 0;
    for (int t = 0; t < (grams->is_distance ? grams->count : 1); t++) {
        Matrices used = matrices_in_use(*grams, t);
        Terms terms = terms_of(&used, class_count, given_or(options->length, 0));
        check(gospa_gp_fit(&options->context, terms.items, terms.count, targets, grams->rows,
                           &chosen, &gp, &error),
              &error, NULL);
        free(terms.ones);
        if (best &&
            gospa_gp_describe(gp).log_likelihood <= gospa_gp_describe(best).log_likelihood) {
            gospa_gp_free(gp);
            continue;
        }
        gospa_gp_free(best);
        best = gp;
        *setting = t;
    }
    return best;
}

void apply_process(const gospa_context *context, const gospa_gp *gp, const Matrices *cross,
                   gospa_prediction *predictions, double *probabilities) {
    int class_count = gospa_gp_describe(gp).class_count;
    Terms terms = terms_of(cross, class_count, 0);
    double *means = allocate_matrix(cross->rows, 2), *deviations = means + cross->rows;
    gospa_error error;
    check(class_count ? gospa_gp_classify(context, gp, terms.items, terms.count, cross->rows,
                                          probabilities, &error)
                      : gospa_gp_predict(context, gp, terms.items, terms.count, cross->rows, means,
                                         deviations, &error),
          &error, NULL);
    for (size_t i = 0; !class_count && i < cross->rows; i++) {
        predictions[i].mean = means[i];
        predictions[i].sd = deviations[i];
        predictions[i].lower95 = means[i] - NORMAL_975 * deviations[i];
        predictions[i].upper95 = means[i] + NORMAL_975 * deviations[i];
    }
    free(means);
    free(terms.ones);
}
