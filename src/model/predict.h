/* ---- Predicting, a block of molecules at a time ---- */
#ifndef GOSPA_MODEL_PREDICT_H
#define GOSPA_MODEL_PREDICT_H

#include "trust.h"

/* The arrays from row `first` on. */
GOSPA_PRIVATE gospa_predict_options gospa_arrays_from(const gospa_model *model,
                                                      gospa_predict_options arrays, size_t first) {
    if (arrays.probabilities)
        arrays.probabilities += first * (size_t)model->class_count;
    if (arrays.by_term)
        arrays.by_term += first * (size_t)model->term_count;
    if (arrays.by_molecule)
        arrays.by_molecule += first * model->training.count;
    return arrays;
}

/* Molecules `first` to `first + count`, in the model's form. */
GOSPA_PRIVATE int gospa_prepare_queries(gospa_call *call, gospa_arena *arena,
                                        const gospa_model *model, gospa_molecule *const *molecules,
                                        size_t first, size_t count, gospa_set *queries) {
    unsigned form = model->options.form;
    if (!gospa_set_new(call, arena, count, queries))
        return 0;
    for (size_t i = first; i < first + count; i++) {
        const gospa_molecule *molecule =
            form ? gospa_derive_molecule(call, arena, molecules[i], form) : molecules[i];
        if (!gospa_set_add(call, arena, queries, molecule, i, &model->options) ||
            !gospa_advance(call, 0))
            return gospa_blame(call, i);
    }
    return 1;
}

/* Scales each row and column so that the diagonal holds the calibrated variances. */
GOSPA_PRIVATE void gospa_calibrate_covariance(const gospa_verdict *verdicts,
                                              const gospa_prediction *predictions, size_t count,
                                              double *covariance) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            covariance[i * count + j] *=
                (predictions[i].sd / verdicts[i].sd) * (predictions[j].sd / verdicts[j].sd);
}

/* Only a model from a forged file has numbers that could overflow. */
GOSPA_PRIVATE void gospa_check_prediction(gospa_call *call, const gospa_prediction *prediction,
                                          size_t index) {
    if (gospa_failed(call) ||
        gospa_is_finite(prediction->upper95 - prediction->lower95 + prediction->probability))
        return;
    gospa_fail(call, GOSPA_ERROR_NUMERIC, "a prediction overflows");
    gospa_blame(call, index);
}

/* `keys`, if given, gets each molecule's identity. */
GOSPA_PRIVATE int gospa_predict_block(gospa_call *call, const gospa_model *model,
                                      gospa_molecule *const *molecules, size_t first, size_t count,
                                      const gospa_predict_options *options,
                                      gospa_prediction *predictions, uint64_t *keys) {
    gospa_block *mark = call->scratch.newest;
    gospa_predict_options arrays = gospa_arrays_from(model, *options, first);
    gospa_verdict *verdicts = GOSPA_SCRATCH(call, gospa_verdict, count);
    gospa_arena arena = {NULL, NULL, NULL};
    gospa_set queries;
    if (verdicts && gospa_prepare_queries(call, &arena, model, molecules, first, count, &queries) &&
        model->engine->predict(call, model, &queries, &arrays, verdicts))
        for (size_t i = 0; i < count; i++) {
            predictions[first + i] = gospa_pronounce(model, queries.molecules[i], &verdicts[i], 0);
            if (keys)
                keys[first + i] = queries.keys[i];
            gospa_check_prediction(call, &predictions[first + i], first + i);
        }
    if (verdicts && arrays.covariance && !gospa_failed(call))
        gospa_calibrate_covariance(verdicts, predictions, count, arrays.covariance);
    gospa_rewind(call, &arena, NULL);
    gospa_rewind(call, &call->scratch, mark);
    return !gospa_failed(call);
}

GOSPA_PRIVATE int gospa_predict_all(gospa_call *call, const gospa_model *model,
                                    gospa_molecule *const *molecules, size_t count,
                                    const gospa_predict_options *options,
                                    gospa_prediction *predictions, uint64_t *keys) {
    size_t step = options->covariance ? count : GOSPA_QUERIES_A_BLOCK;
    size_t pairs = model->options.landmarks                       ? (size_t)model->options.landmarks
                   : model->options.kernel == GOSPA_KERNEL_COUNTS ? 1
                                                                  : model->training.count;
    if (!gospa_stage(call, "predicting", gospa_product(count, pairs)))
        return 0;
    for (size_t first = 0; first < count; first += step)
        if (!gospa_predict_block(call, model, molecules, first, GOSPA_MIN(step, count - first),
                                 options, predictions, keys))
            return 0;
    return 1;
}

GOSPA_API gospa_status gospa_model_predict(const gospa_context *context, const gospa_model *model,
                                           gospa_molecule *const *molecules, size_t count,
                                           const gospa_predict_options *options,
                                           gospa_prediction *predictions, gospa_error *error) {
    gospa_predict_options chosen;
    gospa_call call;
    gospa_begin(&call, context, error);
    memset(&chosen, 0, sizeof chosen);
    if (options)
        chosen = *options;
    if (!model || (count > 0 && !predictions))
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the model, or the array of predictions, is null");
    else if (!model->class_count && chosen.probabilities)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "only a classifier gives probabilities");
    else if (model->class_count && (chosen.covariance || chosen.by_term || chosen.by_molecule))
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT,
                   "only a regression gives a covariance or contributions");
    else if (gospa_check_molecules(&call, molecules, count))
        gospa_predict_all(&call, model, molecules, count, &chosen, predictions, NULL);
    return gospa_end(&call);
}

#endif /* GOSPA_MODEL_PREDICT_H */
