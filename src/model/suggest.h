/* ---- Which molecules to measure next ----

A candidate scores its mean, with the goal's sign, plus a multiple of the deviation of its true
value; in exploring, only that deviation. After each choice the others' deviations shrink to what
they will be once it is measured, which needs no measured value, so its analogues lose their turn.
Scores only fall, so the choice is made among those that scored best at first. */
#ifndef GOSPA_MODEL_SUGGEST_H
#define GOSPA_MODEL_SUGGEST_H

#include "predict.h"

#define GOSPA_OPTIMISM 1.0 /* deviations that a candidate is credited with */
#define GOSPA_LEAST_SHORTLIST 256

typedef struct gospa_finalists {
    const gospa_model *model;
    gospa_goal goal;
    size_t count;
    int *indices; /* among the candidates */
    gospa_prediction *predictions;
    double *covariance; /* of their measurements, given those chosen so far */
} gospa_finalists;

/* `variance` is that of a measurement. */
GOSPA_PRIVATE double gospa_promise(const gospa_finalists *list, double mean, double variance) {
    double noise = list->model->noise;
    double doubt = sqrt(GOSPA_MAX(variance - noise * noise, 0.0));
    if (list->goal == GOSPA_EXPLORE)
        return doubt;
    return (list->goal == GOSPA_MAXIMIZE ? mean : -mean) + GOSPA_OPTIMISM * doubt;
}

/* Lists the best of the candidates that are identical to no training molecule and no earlier one.
 */
GOSPA_PRIVATE int gospa_make_shortlist(gospa_call *call, gospa_molecule *const *candidates,
                                       size_t count, size_t room, gospa_finalists *list) {
    const gospa_set *training = &list->model->training;
    size_t known = training->count;
    gospa_prediction *predictions = GOSPA_SCRATCH(call, gospa_prediction, count);
    uint64_t *keys = GOSPA_SCRATCH(call, uint64_t, known + count);
    size_t *first = GOSPA_SCRATCH(call, size_t, known + count);
    double *losses = GOSPA_SCRATCH(call, double, count);
    gospa_predict_options plain;
    memset(&plain, 0, sizeof plain);
    list->indices = GOSPA_SCRATCH(call, int, count + count / 2);
    if (!predictions || !keys || !first || !losses || !list->indices)
        return 0;
    memcpy(keys, training->keys, known * sizeof *keys);
    if (!gospa_predict_all(call, list->model, candidates, count, &plain, predictions,
                           keys + known) ||
        !gospa_first_of_each_key(call, keys, known + count, first))
        return 0;
    for (size_t i = 0; i < count; i++) {
        losses[i] = -gospa_promise(list, predictions[i].mean, pow(predictions[i].sd, 2));
        if (first[known + i] == known + i)
            list->indices[list->count++] = (int)i;
    }
    gospa_sort(list->indices, list->count, list->indices + count, gospa_by_value, losses);
    list->count = GOSPA_MIN(list->count, room);
    return 1;
}

GOSPA_PRIVATE int gospa_predict_shortlist(gospa_call *call, gospa_molecule *const *candidates,
                                          gospa_finalists *list) {
    gospa_molecule **molecules = GOSPA_SCRATCH(call, gospa_molecule *, list->count);
    gospa_predict_options joint;
    memset(&joint, 0, sizeof joint);
    list->predictions = GOSPA_SCRATCH(call, gospa_prediction, list->count);
    list->covariance = joint.covariance = GOSPA_SCRATCH(call, double, list->count * list->count);
    if (!molecules || !list->predictions || !list->covariance)
        return 0;
    for (size_t k = 0; k < list->count; k++)
        molecules[k] = candidates[list->indices[k]];
    return gospa_predict_all(call, list->model, molecules, list->count, &joint, list->predictions,
                             NULL);
}

/* Takes the best that is left, and conditions the rest on it: C -= c c' / c_chosen. */
GOSPA_PRIVATE gospa_suggestion gospa_take_best(gospa_vectors vectors, gospa_finalists *list) {
    size_t n = list->count, best = n;
    gospa_suggestion taken;
    const double *row;
    memset(&taken, 0, sizeof taken);
    for (size_t k = 0; k < n; k++) {
        double score = gospa_promise(list, list->predictions[k].mean, list->covariance[k * n + k]);
        if (list->indices[k] >= 0 && (best == n || score > taken.score)) {
            best = k;
            taken.score = score;
        }
    }
    taken.index = (size_t)list->indices[best];
    taken.mean = list->predictions[best].mean;
    taken.sd = list->predictions[best].sd;
    list->indices[best] = -1;
    row = list->covariance + best * n;
    for (size_t k = 0; k < n; k++)
        if (list->indices[k] >= 0 && row[best] > 0)
            gospa_add_scaled(vectors, -row[k] / row[best], row, list->covariance + k * n, n);
    return taken;
}

GOSPA_PRIVATE size_t gospa_suggest(gospa_call *call, gospa_finalists *list,
                                   gospa_molecule *const *candidates, size_t count, size_t most,
                                   gospa_suggestion *suggestions) {
    if (most == 0 ||
        !gospa_make_shortlist(call, candidates, count, GOSPA_LEAST_SHORTLIST + 3 * most, list) ||
        !gospa_predict_shortlist(call, candidates, list))
        return 0;
    most = GOSPA_MIN(most, list->count);
    gospa_stage(call, "choosing", most);
    for (size_t k = 0; k < most && gospa_advance(call, 1); k++)
        suggestions[k] = gospa_take_best(gospa_call_vectors(call), list);
    return gospa_failed(call) ? 0 : most;
}

GOSPA_API gospa_status gospa_model_suggest(const gospa_context *context, const gospa_model *model,
                                           gospa_molecule *const *candidates, size_t count,
                                           gospa_goal goal, size_t most,
                                           gospa_suggestion *suggestions, size_t *found,
                                           gospa_error *error) {
    gospa_finalists list = {model, goal, 0, NULL, NULL, NULL};
    gospa_call call;
    gospa_begin(&call, context, error);
    most = GOSPA_MIN(most, count);
    if (found)
        *found = 0;
    if (!model || !found || (most > 0 && !suggestions))
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the model, or a place for the results, is null");
    else if (model->class_count)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "only a regression suggests molecules");
    else if ((unsigned)goal > GOSPA_EXPLORE)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "there is no such goal");
    else if (most > GOSPA_MAX_BATCH)
        gospa_fail(&call, GOSPA_ERROR_LIMIT, "a batch has at most %d molecules", GOSPA_MAX_BATCH);
    else if (gospa_check_molecules(&call, candidates, count))
        *found = gospa_suggest(&call, &list, candidates, count, most, suggestions);
    return gospa_end(&call);
}

#endif /* GOSPA_MODEL_SUGGEST_H */
