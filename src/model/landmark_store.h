/* ---- The section of a model on landmarks. docs/formats.md gives the layout. ---- */
#ifndef GOSPA_MODEL_LANDMARK_STORE_H
#define GOSPA_MODEL_LANDMARK_STORE_H

#include "landmark_features.h"

GOSPA_PRIVATE void gospa_landmarks_put(gospa_writer *writer, const gospa_model *model) {
    const gospa_landmarks *state = (const gospa_landmarks *)model->state;
    for (size_t k = 0; k < state->chosen_count; k++)
        gospa_put_int(writer, state->chosen[k]);
    gospa_put_distances(writer, state->distances,
                        model->training.count * state->landmarks.set.count);
    gospa_put_sparse_gp(writer, &state->sparse);
}

GOSPA_PRIVATE int gospa_get_chosen(gospa_reader *reader, size_t count, gospa_landmarks *state) {
    char *is_chosen = GOSPA_SCRATCH(reader->call, char, count);
    for (size_t k = 0; is_chosen && k < state->chosen_count; k++) {
        state->chosen[k] = gospa_get_int(reader, 0, (int)count - 1);
        if (is_chosen[state->chosen[k]]++)
            return gospa_damaged(reader, "a landmark is listed twice");
    }
    return !gospa_failed(reader->call);
}

/* The size is checked first, so a damaged file cannot ask for the memory of a far larger model. */
GOSPA_PRIVATE int gospa_landmarks_get(gospa_reader *reader, gospa_model *model) {
    gospa_call *call = reader->call;
    size_t count = model->training.count;
    uint64_t landmarks = gospa_landmark_count(model), anchors = gospa_anchor_count(model);
    gospa_landmarks *state;
    if (reader->left != 4 * (GOSPA_MAX(landmarks, anchors) + count * landmarks) +
                            gospa_sparse_gp_bytes(count, landmarks + anchors, model->class_count))
        return gospa_damaged(reader, "its landmarks are not those of its molecules");
    return (state = gospa_landmarks_new(call, model)) != NULL &&
           gospa_get_chosen(reader, count, state) &&
           gospa_get_distances(reader, state->distances, count * state->landmarks.set.count) &&
           gospa_equip_landmarks(call, model) && gospa_describe_training(call, model) &&
           gospa_get_sparse_gp(reader, &state->sparse);
}

#endif /* GOSPA_MODEL_LANDMARK_STORE_H */
