/* ---- What a fit keeps ---- */
#ifndef GOSPA_MLG_OBJECT_H
#define GOSPA_MLG_OBJECT_H

#include "anchors.h"
#include "input.h"

/* What a fit keeps of one depth. At the top the anchors are the collection's graphs. At depth 0
   there are none, and under a label_kernel the object's labels are the samples. */
typedef struct gospa_mlg_stage {
    gospa_mlg_anchors anchors;
    int dimensions;     /* of the features that it gives to the depth above */
    double *projection; /* dimensions x samples: from the kernel with the samples to the features */
} gospa_mlg_stage;

struct gospa_mlg {
    gospa_arena arena;
    gospa_mlg_options options;
    int kind;
    int label_count;
    int *labels; /* in rising order: those in the first anchors, or the label_kernel's samples */
    gospa_mlg_stage stages[GOSPA_MLG_MAX_LEVELS + 2];
};

GOSPA_INLINE int gospa_mlg_is_one_hot(const gospa_mlg *mlg) {
    return mlg->kind <= 0 && !mlg->options.label_kernel;
}

GOSPA_INLINE int gospa_mlg_sample_count(const gospa_mlg *mlg, int depth) {
    return depth == 0 ? mlg->label_count : mlg->stages[depth].anchors.count;
}

/* The place of a label among the object's, or -1. */
GOSPA_PRIVATE int gospa_mlg_label_column(const gospa_mlg *mlg, int label) {
    int low = 0, high = mlg->label_count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (mlg->labels[middle] < label)
            low = middle + 1;
        else
            high = middle;
    }
    return low < mlg->label_count && mlg->labels[low] == label ? low : -1;
}

GOSPA_API size_t gospa_mlg_count(const gospa_mlg *mlg) {
    return mlg ? (size_t)mlg->stages[mlg->options.levels + 1].anchors.count : 0;
}

GOSPA_API void gospa_mlg_free(gospa_mlg *mlg) {
    if (mlg)
        gospa_free_blocks(mlg->arena, NULL);
}

GOSPA_PRIVATE gospa_mlg *gospa_mlg_new(gospa_call *call, gospa_mlg *const *handle) {
    gospa_mlg *made;
    if (!handle)
        gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the place for the fitted object is null");
    made = (gospa_mlg *)gospa_new_object(call, sizeof *made);
    if (made)
        made->kind = GOSPA_MLG_UNDECIDED;
    return made;
}

/* Ends a call that makes an object, which the caller gets only if all went well. */
GOSPA_PRIVATE gospa_status gospa_mlg_deliver(gospa_call *call, gospa_mlg *made, gospa_mlg **mlg) {
    if (gospa_failed(call)) {
        gospa_mlg_free(made);
        made = NULL;
    }
    if (mlg)
        *mlg = made;
    return gospa_end(call);
}

#endif /* GOSPA_MLG_OBJECT_H */
