/* ---- A molecule's features: the GOSPA term's by the landmarks, the others' by the anchors ---- */
#ifndef GOSPA_MODEL_LANDMARK_FEATURES_H
#define GOSPA_MODEL_LANDMARK_FEATURES_H

#include "../gp/nystrom.h"
#include "cross.h"
#include "landmarks.h"

/* The GOSPA term at `count` distances. */
GOSPA_PRIVATE void gospa_distance_term(const gospa_call *call, const gospa_model *model,
                                       const float *distances, size_t count, double *values) {
    gospa_mixture mixture = gospa_mixture_for(call, &model->options);
    const float *rows[GOSPA_CHANNELS] = {NULL};
    mixture.term_count = 1;
    rows[GOSPA_DISTANCE_CHANNEL] = distances;
    gospa_mix(&mixture, model->parameters, rows, count, values, NULL, 0);
}

/* Factorises the GOSPA term among the landmarks, at the model's parameters. */
GOSPA_PRIVATE int gospa_factor_distance_term(const gospa_algebra *algebra,
                                             const gospa_model *model) {
    const gospa_landmarks *state = (const gospa_landmarks *)model->state;
    gospa_call *call = algebra->call;
    size_t count = state->landmarks.set.count;
    gospa_matrix kernel = gospa_new_matrix(call, &call->scratch, count, count);
    for (size_t k = 0; kernel.at && k < count; k++)
        gospa_distance_term(call, model, state->distances + (size_t)state->chosen[k] * count, k + 1,
                            gospa_row(kernel, k));
    return kernel.at && gospa_factor_landmarks(algebra, kernel, state->landmarks.factor);
}

GOSPA_PRIVATE int gospa_factor_count_terms(const gospa_algebra *algebra, const gospa_model *model) {
    const gospa_span *anchors = &((const gospa_landmarks *)model->state)->anchors;
    gospa_call *call = algebra->call;
    gospa_model part = gospa_local_part(model);
    size_t count = anchors->set.count;
    double *kernel = GOSPA_SCRATCH(call, double, gospa_product(count, count));
    return kernel && gospa_compute_square(call, &part, &anchors->set, kernel) &&
           gospa_factor_landmarks(algebra, gospa_matrix_at(kernel, count, count), anchors->factor);
}

/* Sets the features of the GOSPA term for `count` items from `first` on and, unless the term is
   local, the variance that those miss. `distances` are theirs to the landmarks, and `room` has
   space for as many doubles. */
GOSPA_PRIVATE int gospa_describe_by_distances(const gospa_algebra *algebra,
                                              const gospa_model *model, const float *distances,
                                              size_t first, size_t count, double *room,
                                              const gospa_items *items) {
    const gospa_span *landmarks = &((const gospa_landmarks *)model->state)->landmarks;
    gospa_matrix rows = gospa_matrix_at(room, count, landmarks->set.count);
    if (rows.columns == 0)
        return 1;
    gospa_distance_term(algebra->call, model, distances, count * rows.columns, room);
    if (!gospa_project(algebra, landmarks->factor, rows, gospa_features_of(items, first),
                       items->rank))
        return 0;
    for (size_t i = 0; items->first_local > 0 && i < count; i++) {
        double held =
            gospa_dot(algebra->vectors, gospa_row(rows, i), gospa_row(rows, i), rows.columns);
        items->own[first + i] = gospa_sound_variance(exp(model->parameters[0]) - held, 0);
    }
    return 1;
}

/* The features of a set of molecules, given their distances to the landmarks. Each molecule counts
   as `steps` of the stage. */
GOSPA_PRIVATE int gospa_describe_set(const gospa_algebra *algebra, gospa_arena *arena,
                                     const gospa_model *model, const gospa_set *set,
                                     const float *distances, long steps, gospa_items *items) {
    const gospa_landmarks *state = (const gospa_landmarks *)model->state;
    gospa_call *call = algebra->call;
    gospa_model part = gospa_local_part(model);
    size_t landmarks = state->landmarks.set.count, anchors = state->anchors.set.count;
    size_t block = GOSPA_MIN(set->count, GOSPA_SPARSE_BLOCK);
    gospa_cross cross;
    memset(&cross, 0, sizeof cross);
    cross.columns = &state->anchors.set;
    cross.index = &state->anchor_index;
    cross.kernel = GOSPA_SCRATCH(call, double, gospa_product(block, state->chosen_count));
    if (!gospa_new_items(call, arena, set->count, landmarks + anchors, anchors > 0 ? landmarks : 0,
                         items))
        return 0;
    for (size_t first = 0; first < set->count && !gospa_failed(call); first += block) {
        gospa_set some = gospa_set_slice(set, first, GOSPA_MIN(block, set->count - first));
        if (gospa_describe_by_distances(algebra, model, distances + first * landmarks, first,
                                        some.count, cross.kernel, items) &&
            anchors > 0 && gospa_compute_cross(call, &part, NULL, &some, &cross))
            gospa_project(algebra, state->anchors.factor,
                          gospa_matrix_at(cross.kernel, some.count, anchors),
                          gospa_features_of(items, first) + landmarks, items->rank);
        gospa_advance(call, steps * (long)some.count);
    }
    return !gospa_failed(call);
}

/* All of the state that follows from the parameters and the distances: a file need not hold it. */
GOSPA_PRIVATE int gospa_describe_training(gospa_call *call, gospa_model *model) {
    gospa_landmarks *state = (gospa_landmarks *)model->state;
    gospa_mixture mixture = gospa_mixture_for(call, &model->options);
    gospa_block *mark = call->scratch.newest;
    gospa_algebra algebra;
    if (!gospa_begin_algebra(call, &algebra) || !gospa_factor_distance_term(&algebra, model) ||
        !gospa_factor_count_terms(&algebra, model) ||
        !gospa_stage(call, "describing molecules", model->training.count) ||
        !gospa_describe_set(&algebra, &model->arena, model, &model->training, state->distances, 1,
                            &state->sparse.training))
        return 0;
    gospa_rewind(call, &call->scratch, mark);
    return gospa_begin_sparse_gp(call, &model->arena, model->targets, model->class_count,
                                 exp(model->parameters[gospa_parameter_count(&mixture) - 1]),
                                 &state->sparse);
}

#endif /* GOSPA_MODEL_LANDMARK_FEATURES_H */
