/* ---- Fitting a model on landmarks ---- */
#ifndef GOSPA_MODEL_LANDMARK_FIT_H
#define GOSPA_MODEL_LANDMARK_FIT_H

#include "../gp/sparse_fit.h"
#include "landmark_tuning.h"

/* The distances to the landmarks from the molecules after the first `known`, but for their own. */
GOSPA_PRIVATE int gospa_measure_others(gospa_call *call, gospa_model *model, const gospa_memo *memo,
                                       size_t known) {
    gospa_landmarks *state = (gospa_landmarks *)model->state;
    size_t width = state->landmarks.set.count, count = 0;
    char *is_landmark = GOSPA_SCRATCH(call, char, model->training.count);
    int *others = GOSPA_SCRATCH(call, int, model->training.count);
    float *distances = GOSPA_SCRATCH(call, float, GOSPA_QUERIES_A_BLOCK *width);
    if (!distances)
        return 0;
    for (size_t k = 0; k < width; k++)
        is_landmark[state->chosen[k]] = 1;
    for (size_t i = known; i < model->training.count; i++)
        if (!is_landmark[i])
            others[count++] = (int)i;
    gospa_stage(call, "computing distances", gospa_product(count, width));
    for (size_t first = 0; first < count; first += GOSPA_QUERIES_A_BLOCK) {
        gospa_block *mark = call->scratch.newest;
        gospa_set rows;
        if (!gospa_subset(call, &call->scratch, &model->training, others + first,
                          GOSPA_MIN(count - first, GOSPA_QUERIES_A_BLOCK), &rows) ||
            !gospa_measure(call, &model->options.metric, memo, &rows, &state->landmarks.set,
                           distances))
            return 0;
        for (size_t k = 0; k < rows.count; k++)
            memcpy(state->distances + (size_t)others[first + k] * width, distances + k * width,
                   width * sizeof *distances);
        gospa_rewind(call, &call->scratch, mark);
    }
    return !gospa_failed(call);
}

GOSPA_PRIVATE int gospa_solve_on_landmarks(gospa_call *call, gospa_model *model) {
    gospa_landmarks *state = (gospa_landmarks *)model->state;
    gospa_sparse_gp *sparse = &state->sparse;
    gospa_model part = gospa_local_part(model);
    const gospa_set *training = &model->training;
    size_t count = training->count;
    gospa_normal *left_out = GOSPA_SCRATCH(call, gospa_normal, count * sparse->weights.rows);
    gospa_item_link *links = GOSPA_SCRATCH(call, gospa_item_link, count);
    gospa_vicinity vicinity;
    if (!gospa_begin_vicinity(call, model, &part, training, model->verdicts, &vicinity) ||
        !gospa_sparse_gp_fit(call, sparse, model->targets, model->first_identical,
                             gospa_survey_vicinity, &vicinity, links, left_out))
        return 0;
    model->log_likelihood = sparse->log_likelihood;
    if (!model->class_count) {
        model->offset = sparse->offset;
        model->noise = sparse->scale * sqrt(sparse->noise);
    }
    for (size_t i = 0; i < count; i++) {
        double probabilities[GOSPA_MAX_CLASSES] = {0};
        gospa_judge_latents(sparse, left_out + i, count, probabilities, &model->verdicts[i]);
        if (model->class_count)
            model->verdicts[i].own_probability = probabilities[(int)model->targets[i]];
    }
    gospa_stretch_by_vicinity(&vicinity, links);
    gospa_prefer_nearer_landmarks(&vicinity, state->distances);
    return 1;
}

GOSPA_PRIVATE int gospa_landmarks_fit(gospa_call *call, gospa_model *model,
                                      const gospa_model *previous, gospa_tuning tuning,
                                      const gospa_memo *memo) {
    const gospa_landmarks *old = previous ? (const gospa_landmarks *)previous->state : NULL;
    gospa_landmarks *state = gospa_landmarks_new(call, model);
    size_t known = previous ? previous->training.count : 0;
    if (!state || !gospa_choose_landmarks(call, model, old))
        return 0;
    if (old)
        memcpy(state->distances, old->distances,
               known * old->landmarks.set.count * sizeof *old->distances);
    if (state->landmarks.set.count > 0 &&
        !((old || gospa_study_landmarks(call, model, tuning, memo)) &&
          gospa_measure_others(call, model, memo, known)))
        return 0;
    return (tuning == GOSPA_TUNE_NONE || gospa_tune_on_sample(call, model, tuning)) &&
           gospa_describe_training(call, model) && gospa_solve_on_landmarks(call, model);
}

#endif /* GOSPA_MODEL_LANDMARK_FIT_H */
