/* ---- What a model on landmarks holds, and a molecule's features under it ----

The GOSPA term goes through the landmarks, whose distances are dear; what they miss of it counts as
each molecule's own variance. The terms on counts are cheap, so they go through many more molecules,
the anchors, and what those miss is kept exactly among each molecule's neighbours. */
#ifndef GOSPA_MODEL_LANDMARKS_H
#define GOSPA_MODEL_LANDMARKS_H

#include "../gp/nystrom.h"
#include "../gp/sparse.h"
#include "cross.h"
#include "vicinity.h"

#ifndef GOSPA_LEAST_ANCHORS
#define GOSPA_LEAST_ANCHORS 1024
#endif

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
    gospa_sparse_gp sparse;
} gospa_landmarks;

/* A shallow copy of a model, whose kernel is its terms on counts alone. */
GOSPA_PRIVATE gospa_model gospa_counts_part(const gospa_model *model) {
    gospa_model part = *model;
    if (model->options.kernel == GOSPA_KERNEL_HYBRID)
        memcpy(part.parameters, model->parameters + 2, sizeof part.parameters - 2 * sizeof(double));
    part.options.kernel = GOSPA_KERNEL_COUNTS;
    return part;
}

/* The GOSPA term at `count` distances. */
GOSPA_PRIVATE void gospa_distance_term(const gospa_call *call, const gospa_model *model,
                                       const float *distances, size_t count, double *values) {
    gospa_mixture mixture = gospa_mixture_for(call, &model->options);
    const float *rows[GOSPA_CHANNELS] = {NULL};
    mixture.term_count = 1;
    rows[GOSPA_DISTANCE_CHANNEL] = distances;
    gospa_mix(&mixture, model->parameters, rows, count, values, NULL, 0);
}

/* Gives the model its state, with room for the chosen molecules and their distances. */
GOSPA_PRIVATE gospa_landmarks *gospa_landmarks_new(gospa_call *call, gospa_model *model) {
    gospa_landmarks *state = GOSPA_NEW(call, &model->arena, gospa_landmarks, 1);
    size_t count = model->training.count, wanted = (size_t)model->options.landmarks;
    if (!state)
        return NULL;
    model->state = state;
    if (model->options.kernel != GOSPA_KERNEL_COUNTS)
        state->landmarks.set.count = wanted;
    if (model->options.kernel != GOSPA_KERNEL_GOSPA)
        state->anchors.set.count = GOSPA_MIN(count, GOSPA_MAX(wanted, GOSPA_LEAST_ANCHORS));
    state->chosen_count = GOSPA_MAX(wanted, state->anchors.set.count);
    state->chosen = GOSPA_NEW(call, &model->arena, int, state->chosen_count);
    state->distances =
        GOSPA_NEW(call, &model->arena, float, gospa_product(count, state->landmarks.set.count));
    return state->distances ? state : NULL;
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
                           state->anchors.set.count, &state->anchor_index) &&
           gospa_index_environments(call, &model->arena, &model->training, &state->environments);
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
    gospa_model part = gospa_counts_part(model);
    size_t count = anchors->set.count;
    double *kernel = GOSPA_SCRATCH(call, double, gospa_product(count, count));
    return kernel && gospa_compute_square(call, &part, &anchors->set, kernel) &&
           gospa_factor_landmarks(algebra, gospa_matrix_at(kernel, count, count), anchors->factor);
}

/* Sets the features of the GOSPA term, and the variances of their own, for `count` items from
   `first` on. `distances` are theirs to the landmarks, and `room` has space for as many doubles. */
GOSPA_PRIVATE int gospa_describe_by_distances(const gospa_algebra *algebra,
                                              const gospa_model *model, const float *distances,
                                              size_t first, size_t count, double *room,
                                              const gospa_items *items) {
    const gospa_span *landmarks = &((const gospa_landmarks *)model->state)->landmarks;
    gospa_matrix rows = gospa_matrix_at(room, count, landmarks->set.count);
    if (rows.columns == 0)
        return 1;
    gospa_distance_term(algebra->call, model, distances, count * rows.columns, room);
    if (!gospa_project(algebra, landmarks->factor, rows, items->features + first * items->rank,
                       items->rank))
        return 0;
    for (size_t i = 0; i < count; i++) {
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
    gospa_model part = gospa_counts_part(model);
    size_t landmarks = state->landmarks.set.count, anchors = state->anchors.set.count;
    size_t block = GOSPA_MIN(set->count, GOSPA_SPARSE_BLOCK);
    gospa_cross cross;
    memset(&cross, 0, sizeof cross);
    cross.columns = &state->anchors.set;
    cross.index = &state->anchor_index;
    cross.kernel = GOSPA_SCRATCH(call, double, gospa_product(block, state->chosen_count));
    if (!gospa_new_items(call, arena, set->count, landmarks + anchors, landmarks, items))
        return 0;
    for (size_t first = 0; first < set->count && !gospa_failed(call); first += block) {
        gospa_set some = gospa_set_slice(set, first, GOSPA_MIN(block, set->count - first));
        if (gospa_describe_by_distances(algebra, model, distances + first * landmarks, first,
                                        some.count, cross.kernel, items) &&
            anchors > 0 && gospa_compute_cross(call, &part, NULL, &some, &cross))
            gospa_project(algebra, state->anchors.factor,
                          gospa_matrix_at(cross.kernel, some.count, anchors),
                          items->features + first * items->rank + landmarks, items->rank);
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

/* Prepares the search for a set's neighbours. `part` is the model's gospa_counts_part. */
GOSPA_PRIVATE int gospa_begin_vicinity(gospa_call *call, const gospa_model *model,
                                       const gospa_model *part, const gospa_set *molecules,
                                       gospa_verdict *verdicts, gospa_vicinity *vicinity) {
    const gospa_landmarks *state = (const gospa_landmarks *)model->state;
    vicinity->training = &model->training;
    vicinity->molecules = molecules;
    vicinity->environments = state->anchors.set.count ? &state->environments : NULL;
    vicinity->mixture = gospa_mixture_for(call, &part->options);
    vicinity->parameters = part->parameters;
    vicinity->verdicts = verdicts;
    for (size_t i = 0; i < molecules->count; i++) /* for a molecule that has no neighbour */
        verdicts[i].nearest =
            (size_t)state->chosen[molecules == &model->training && state->chosen_count > 1 &&
                                  molecules->keys[i] == molecules->keys[state->chosen[0]]];
    return gospa_equip_scouts(call, vicinity);
}

/* A full search would cost more than the prediction. So `nearest` is the most similar neighbour,
   which the verdicts name, unless a landmark is nearer. */
GOSPA_PRIVATE int gospa_settle_nearest(gospa_call *call, const gospa_model *model,
                                       const gospa_set *molecules, const float *distances,
                                       gospa_verdict *verdicts) {
    const gospa_landmarks *state = (const gospa_landmarks *)model->state;
    const gospa_set *landmarks = &state->landmarks.set;
    if (!gospa_measure_nearest(call, &model->options.metric, molecules, &model->training, verdicts))
        return 0;
    for (size_t i = 0; i < molecules->count; i++) {
        for (size_t k = 0; k < landmarks->count; k++) {
            double apart = distances[i * landmarks->count + k];
            if (apart < verdicts[i].nearest_distance &&
                (molecules != &model->training || molecules->keys[i] != landmarks->keys[k])) {
                verdicts[i].nearest = (size_t)state->chosen[k];
                verdicts[i].nearest_distance = apart;
            }
        }
    }
    return 1;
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
        verdict->mean = sparse->scale * latents->mean;
        verdict->sd = sparse->scale * sqrt(latents->variance);
    }
}

GOSPA_PRIVATE void gospa_landmarks_put(gospa_writer *writer, const gospa_model *model) {
    const gospa_landmarks *state = (const gospa_landmarks *)model->state;
    for (size_t k = 0; k < state->chosen_count; k++)
        gospa_put_int(writer, state->chosen[k]);
    gospa_put_distances(writer, state->distances,
                        model->training.count * state->landmarks.set.count);
    gospa_put_sparse_gp(writer, &state->sparse);
}

GOSPA_PRIVATE int gospa_landmarks_get(gospa_reader *reader, gospa_model *model) {
    gospa_call *call = reader->call;
    size_t count = model->training.count, wanted = (size_t)model->options.landmarks;
    gospa_landmarks *state;
    if (reader->left / 4 / wanted < (model->options.kernel == GOSPA_KERNEL_COUNTS ? wanted : count))
        return gospa_damaged(reader, "a section ends too soon");
    if (!(state = gospa_landmarks_new(call, model)))
        return 0;
    for (size_t k = 0; k < state->chosen_count; k++)
        state->chosen[k] = gospa_get_int(reader, 0, (int)count - 1);
    return gospa_get_distances(reader, state->distances, count * state->landmarks.set.count) &&
           gospa_equip_landmarks(call, model) && gospa_describe_training(call, model) &&
           gospa_get_sparse_gp(reader, &state->sparse);
}

#endif /* GOSPA_MODEL_LANDMARKS_H */
