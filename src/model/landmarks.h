/* ---- What a model on landmarks holds, and what its fit and its predictions share ----

The GOSPA term goes through the landmarks, whose distances are dear. The terms on counts are cheap,
so they go through more molecules, the anchors, and what those miss is kept exactly among each
molecule's neighbours. What the landmarks miss is kept likewise under the paper's kernel; in the
hybrid it counts as each molecule's own variance. */
#ifndef GOSPA_MODEL_LANDMARKS_H
#define GOSPA_MODEL_LANDMARKS_H

#include "../gp/sparse.h"
#include "vicinity.h"

#define GOSPA_LEAST_ANCHORS 1024 /* stored models depend on it */

/* Some of the training molecules, and the factor of one part of the kernel among them. */
typedef struct gospa_span {
    gospa_set set; /* empty if the kernel has no such part */
    gospa_matrix factor;
} gospa_span;

typedef struct gospa_landmarks {
    int *chosen;         /* training molecules: the landmarks first, then the other anchors */
    size_t chosen_count; /* of both */
    gospa_span landmarks, anchors;
    float *distances; /* from each training molecule to the landmarks */
    gospa_index anchor_index, environments;
    int *by_key; /* the training molecules in order of their keys */
    gospa_sparse_gp sparse;
} gospa_landmarks;

/* A shallow copy of a model, whose kernel is the part that is kept among neighbours: the terms on
   counts, or the paper's kernel. */
GOSPA_PRIVATE gospa_model gospa_local_part(const gospa_model *model) {
    gospa_model part = *model;
    if (model->options.kernel == GOSPA_KERNEL_HYBRID) {
        memcpy(part.parameters, model->parameters + 2, sizeof part.parameters - 2 * sizeof(double));
        part.options.kernel = GOSPA_KERNEL_COUNTS;
    }
    return part;
}

GOSPA_PRIVATE size_t gospa_landmark_count(const gospa_model *model) {
    return model->options.kernel == GOSPA_KERNEL_COUNTS ? 0 : (size_t)model->options.landmarks;
}

GOSPA_PRIVATE size_t gospa_anchor_count(const gospa_model *model) {
    size_t wanted = (size_t)GOSPA_MAX(model->options.landmarks, GOSPA_LEAST_ANCHORS);
    return model->options.kernel == GOSPA_KERNEL_GOSPA ? 0
                                                       : GOSPA_MIN(model->training.count, wanted);
}

/* Gives the model its state, with room for the chosen molecules and their distances. */
GOSPA_PRIVATE gospa_landmarks *gospa_landmarks_new(gospa_call *call, gospa_model *model) {
    gospa_landmarks *state = GOSPA_NEW(call, &model->arena, gospa_landmarks, 1);
    size_t count = model->training.count;
    if (!state)
        return NULL;
    model->state = state;
    state->landmarks.set.count = gospa_landmark_count(model);
    state->anchors.set.count = gospa_anchor_count(model);
    state->chosen_count = GOSPA_MAX(state->landmarks.set.count, state->anchors.set.count);
    state->chosen = GOSPA_NEW(call, &model->arena, int, state->chosen_count);
    state->by_key = GOSPA_NEW(call, &model->arena, int, count + count / 2);
    state->distances =
        GOSPA_NEW(call, &model->arena, float, gospa_product(count, state->landmarks.set.count));
    if (!state->distances ||
        !gospa_index_environments(call, &model->arena, &model->training, &state->environments))
        return NULL;
    gospa_sort_indices(state->by_key, count, state->by_key + count, gospa_by_key,
                       model->training.keys);
    return state;
}

/* Once the molecules are chosen. */
GOSPA_PRIVATE int gospa_equip_span(gospa_call *call, gospa_model *model, const int *chosen,
                                   gospa_span *span) {
    size_t count = span->set.count;
    span->factor = gospa_new_matrix(call, &model->arena, count, count);
    return gospa_subset(call, &model->arena, &model->training, chosen, count, &span->set);
}

GOSPA_PRIVATE int gospa_equip_landmarks(gospa_call *call, gospa_model *model) {
    gospa_landmarks *state = (gospa_landmarks *)model->state;
    return gospa_equip_span(call, model, state->chosen, &state->landmarks) &&
           gospa_equip_span(call, model, state->chosen, &state->anchors) &&
           gospa_index_new(call, &model->arena, state->anchors.set.profiles,
                           state->anchors.set.count, &state->anchor_index);
}

/* Prepares the search for a set's neighbours. `part` is the model's gospa_local_part. */
GOSPA_PRIVATE int gospa_begin_vicinity(gospa_call *call, const gospa_model *model,
                                       const gospa_model *part, const gospa_set *molecules,
                                       gospa_verdict *verdicts, gospa_vicinity *vicinity) {
    vicinity->model = model;
    vicinity->molecules = molecules;
    vicinity->mixture = gospa_mixture_for(call, &part->options);
    vicinity->parameters = part->parameters;
    vicinity->verdicts = verdicts;
    return gospa_equip_scouts(call, &((const gospa_landmarks *)model->state)->environments,
                              vicinity);
}

/* A full search would cost more than the prediction. So `nearest` is the neighbour that a verdict
   names, unless a landmark is nearer. */
GOSPA_PRIVATE void gospa_prefer_nearer_landmarks(const gospa_vicinity *vicinity,
                                                 const float *distances) {
    const gospa_landmarks *state = (const gospa_landmarks *)vicinity->model->state;
    size_t width = state->landmarks.set.count;
    for (size_t i = 0; i < vicinity->molecules->count; i++) {
        gospa_verdict *verdict = &vicinity->verdicts[i];
        for (size_t k = 0; k < width; k++) {
            size_t j = (size_t)state->chosen[k];
            if (distances[i * width + k] < verdict->nearest_distance &&
                !gospa_is_repeat(vicinity, i, j)) {
                verdict->nearest = j;
                verdict->nearest_distance = distances[i * width + k];
            }
        }
    }
}

/* A verdict from an item's latents, which lie `stride` apart. `probabilities` is room for those. */
GOSPA_PRIVATE void gospa_judge_latents(const gospa_sparse_gp *sparse, const gospa_normal *latents,
                                       size_t stride, double *probabilities,
                                       gospa_verdict *verdict) {
    if (sparse->class_count) {
        gospa_class_probabilities(sparse->class_count, sparse->sharpness, latents, stride,
                                  probabilities);
        gospa_judge_classes(probabilities, sparse->class_count, verdict);
    } else {
        verdict->mean = sparse->offset + sparse->scale * latents->mean;
        verdict->sd = sparse->scale * sqrt(latents->variance);
    }
}

#endif /* GOSPA_MODEL_LANDMARKS_H */
