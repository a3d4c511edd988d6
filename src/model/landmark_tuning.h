/* ---- The hyperparameters of a model on landmarks ----

Epsilon and the length come from a full model of the landmarks, whose distances are needed anyway.
The weights, the other lengths and the noise then come from a larger sample, on which the GOSPA term
is what the landmarks make of it. */
#ifndef GOSPA_MODEL_LANDMARK_TUNING_H
#define GOSPA_MODEL_LANDMARK_TUNING_H

#include "landmark_features.h"
#include "landmark_samples.h"
#include "tuning.h"

#define GOSPA_TUNING_SAMPLE 2000 /* molecules */

GOSPA_PRIVATE double *gospa_targets_at(gospa_call *call, const gospa_model *model,
                                       const int *indices, size_t count) {
    double *targets = GOSPA_SCRATCH(call, double, count);
    for (size_t k = 0; targets && k < count; k++)
        targets[k] = model->targets[indices[k]];
    return targets;
}

/* Does the tuning on the landmarks alone, and fills their own rows of distances. */
GOSPA_PRIVATE int gospa_study_landmarks(gospa_call *call, gospa_model *model, gospa_tuning tuning,
                                        const gospa_memo *memo) {
    gospa_landmarks *state = (gospa_landmarks *)model->state;
    gospa_block *mark = call->scratch.newest;
    size_t count = state->landmarks.set.count;
    const double *targets = gospa_targets_at(call, model, state->chosen, count);
    float *triangle = GOSPA_SCRATCH(call, float, gospa_triangle(count));
    gospa_study study;
    if (!triangle || !gospa_study_new(call, model, &state->anchor_index, targets, count, &study) ||
        !gospa_tune_model(call, model, tuning, memo, &state->landmarks.set, &study, triangle, 0))
        return 0;
    for (size_t k = 0; k < count; k++)
        for (size_t j = 0; j < count; j++)
            state->distances[(size_t)state->chosen[k] * count + j] =
                triangle[gospa_triangle(GOSPA_MAX(j, k)) + GOSPA_MIN(j, k)];
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

/* The kernel on the tuning sample. Its parameters are the model's. */
typedef struct gospa_sample_kernel {
    const gospa_gram *counts; /* null for the GOSPA term alone */
    gospa_matrix term;        /* the GOSPA term, at a log weight of `at_weight`; null for none */
    double at_weight;
} gospa_sample_kernel;

/* A gospa_covariance_row. The length is fixed, and gets no slope. */
GOSPA_PRIVATE void gospa_sample_row(const void *data, const double *parameters, size_t row,
                                    double *values, double *slopes, size_t stride) {
    const gospa_sample_kernel *kernel = (const gospa_sample_kernel *)data;
    const double *term = gospa_row(kernel->term, row);
    double weight = exp(parameters[0] - kernel->at_weight);
    if (kernel->counts)
        gospa_gram_row(kernel->counts, parameters + 2, row, values,
                       slopes ? slopes + 2 * stride : NULL, stride);
    else
        memset(values, 0, (row + 1) * sizeof *values);
    for (size_t j = 0; j <= row; j++)
        values[j] += weight * term[j];
    for (size_t j = 0; slopes && j <= row; j++) {
        slopes[j] = weight * term[j];
        slopes[stride + j] = 0;
    }
}

/* The GOSPA term among these molecules as the landmarks give it, in scratch memory. */
GOSPA_PRIVATE int gospa_sample_term(gospa_call *call, const gospa_model *model, const int *indices,
                                    size_t count, gospa_matrix *term) {
    const gospa_landmarks *state = (const gospa_landmarks *)model->state;
    size_t width = state->landmarks.set.count;
    float *distances = GOSPA_SCRATCH(call, float, gospa_product(count, width));
    double *room = GOSPA_SCRATCH(call, double, gospa_product(count, width));
    gospa_matrix features = gospa_matrix_at(room, count, width);
    gospa_algebra algebra;
    gospa_items items;
    *term = gospa_new_matrix(call, &call->scratch, count, count);
    if (!gospa_new_items(call, &call->scratch, count, width, width, &items) ||
        !gospa_begin_algebra(call, &algebra) || !gospa_factor_distance_term(&algebra, model))
        return 0;
    for (size_t k = 0; k < count; k++)
        memcpy(distances + k * width, state->distances + (size_t)indices[k] * width,
               width * sizeof *distances);
    if (!gospa_describe_by_distances(&algebra, model, distances, 0, count, room, &items))
        return 0;
    for (size_t k = 0; k < count; k++)
        gospa_row(*term, k)[k] = items.own[k];
    return gospa_multiply(&algebra, *term, 1, features, features, GOSPA_PRODUCT_LOWER);
}

/* Turns a study of the terms on counts, which has its priors, into one of the model's kernel. */
GOSPA_PRIVATE void gospa_add_distance_term(const gospa_model *model, gospa_sample_kernel *kernel,
                                           gospa_study *study) {
    gospa_parameter *parameters = study->parameters;
    size_t kept = kernel->counts ? (size_t)study->problem.parameter_count : 1;
    memmove(parameters + 2, parameters, kept * sizeof *parameters);
    parameters[0] = gospa_free_parameter(model->parameters[0], GOSPA_WEIGHT_SPREAD);
    parameters[1] = gospa_free_parameter(model->parameters[1], 0);
    parameters[1].least = parameters[1].most = model->parameters[1];
    kernel->at_weight = model->parameters[0];
    study->problem.parameter_count = (int)kept + 2;
    study->problem.covariance = gospa_sample_row;
    study->problem.data = kernel;
}

GOSPA_PRIVATE int gospa_tune_on_sample(gospa_call *call, gospa_model *model, gospa_tuning tuning) {
    gospa_block *mark = call->scratch.newest;
    gospa_kernel kind = model->options.kernel;
    gospa_model part = gospa_local_part(model);
    size_t count = GOSPA_MIN(model->training.count, GOSPA_TUNING_SAMPLE);
    int *indices = GOSPA_SCRATCH(call, int, count);
    gospa_sample_kernel kernel = {NULL, {NULL, 0, 0, 0}, 0};
    gospa_set sample;
    gospa_index index;
    gospa_study study;
    double score;
    if (!indices || !gospa_draw_clusters(call, model, count, indices) ||
        !gospa_subset(call, &call->scratch, &model->training, indices, count, &sample) ||
        !gospa_index_new(call, &call->scratch, sample.profiles, count, &index) ||
        !gospa_study_new(call, kind == GOSPA_KERNEL_GOSPA ? model : &part, &index,
                         gospa_targets_at(call, model, indices, count), count, &study) ||
        (kind != GOSPA_KERNEL_COUNTS &&
         !gospa_sample_term(call, model, indices, count, &kernel.term)))
        return 0;
    study.parameters[0] = gospa_likelihood_parameter(model->class_count);
    if (kind != GOSPA_KERNEL_GOSPA) {
        gospa_set_priors(&part, &study);
        kernel.counts = &study.gram;
    }
    if (kind != GOSPA_KERNEL_COUNTS)
        gospa_add_distance_term(model, &kernel, &study);
    if (tuning == GOSPA_TUNE_WARM)
        gospa_start_from(&study, model->parameters);
    if (gospa_failed(call) || !gospa_tune(call, &study.problem, &score))
        return 0;
    for (int p = 0; p < study.problem.parameter_count; p++)
        model->parameters[p] = study.parameters[p].value;
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

#endif /* GOSPA_MODEL_LANDMARK_TUNING_H */
