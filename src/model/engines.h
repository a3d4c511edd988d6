/* ---- Which engine a model runs on ---- */
#ifndef GOSPA_MODEL_ENGINES_H
#define GOSPA_MODEL_ENGINES_H

#include "full.h"

/* Settles options.landmarks for a model on `count` molecules, and sets its engine. */
GOSPA_PRIVATE int gospa_choose_engine(gospa_call *call, gospa_model *model, size_t count) {
    if (model->options.landmarks > 0)
        return gospa_fail(call, GOSPA_ERROR_UNSUPPORTED, "this release has no model on landmarks");
    model->options.landmarks = 0;
    model->engine = &gospa_full_engine;
    if (count > GOSPA_MAX_FULL_MODEL)
        return gospa_fail(call, GOSPA_ERROR_LIMIT,
                          "a full model takes at most %d molecules; use landmarks",
                          GOSPA_MAX_FULL_MODEL);
    return 1;
}

#endif /* GOSPA_MODEL_ENGINES_H */
