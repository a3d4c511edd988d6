/* ---- Which engine a model runs on ---- */
#ifndef GOSPA_MODEL_ENGINES_H
#define GOSPA_MODEL_ENGINES_H

#include "full.h"
#include "landmark_fit.h"
#include "landmark_predict.h"
#include "landmark_store.h"

#define GOSPA_USUAL_LANDMARKS 256

static const gospa_engine gospa_landmark_engine = {
    "LAND", gospa_landmarks_fit, gospa_landmarks_predict, gospa_landmarks_put, gospa_landmarks_get};

/* Settles options.landmarks for a model on `count` molecules, and sets its engine. */
GOSPA_PRIVATE int gospa_choose_engine(gospa_call *call, gospa_model *model, size_t count) {
    int *landmarks = &model->options.landmarks;
    if (*landmarks == GOSPA_LANDMARKS_AUTOMATIC)
        *landmarks = count > GOSPA_LANDMARKS_ABOVE ? GOSPA_USUAL_LANDMARKS : 0;
    *landmarks = (int)GOSPA_MIN((size_t)*landmarks, count);
    model->engine = *landmarks ? &gospa_landmark_engine : &gospa_full_engine;
    if (*landmarks > GOSPA_LANDMARKS_ABOVE)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "a model takes at most %d landmarks",
                          GOSPA_LANDMARKS_ABOVE);
    if (!*landmarks && count > GOSPA_MAX_FULL_MODEL)
        return gospa_fail(call, GOSPA_ERROR_LIMIT,
                          "a full model takes at most %d molecules; use landmarks",
                          GOSPA_MAX_FULL_MODEL);
    return 1;
}

#endif /* GOSPA_MODEL_ENGINES_H */
