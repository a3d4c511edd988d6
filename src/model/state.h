/* ---- What a model holds, and the seam between the full model and the one on landmarks ---- */
#ifndef GOSPA_MODEL_STATE_H
#define GOSPA_MODEL_STATE_H

#include "../core/container.h"
#include "../gp/api.h"
#include "set.h"
#include "terms.h"

#define GOSPA_ELEMENTS 119
#define GOSPA_MANY_HOLDERS SIZE_MAX

/* What an engine says of a molecule, before calibration. For a training molecule it comes from the
   other measurements, and `nearest` is not identical to it unless every molecule is. */
typedef struct gospa_verdict {
    double mean, sd; /* sd includes the noise */
    double stretch;  /* gospa_local_stretch, or 0 if the engine gives none */
    int class_index;
    double probability;
    double own_probability; /* of a training molecule's true class */
    size_t nearest;
    double nearest_distance;
} gospa_verdict;

typedef enum gospa_tuning {
    GOSPA_TUNE_ALL,  /* choose epsilon and the parameters */
    GOSPA_TUNE_WARM, /* keep epsilon, and start from the model's parameters */
    GOSPA_TUNE_NONE
} gospa_tuning;

/* How a model gets from its kernel to its predictions. */
typedef struct gospa_engine {
    const char *tag; /* of its section in the file */

    /* The model has its options, molecules and targets. Sets its state, parameters, epsilon, noise,
       likelihood and verdicts. `previous`, if given, is a model on its leading molecules. */
    int (*fit)(gospa_call *call, gospa_model *model, const gospa_model *previous,
               gospa_tuning tuning, const gospa_memo *memo);

    /* Fills the verdicts, and those of the arrays that are given, from their first rows. The stage
       is the caller's. There are at most GOSPA_QUERIES_A_BLOCK queries unless they are joint. */
    int (*predict)(gospa_call *call, const gospa_model *model, const gospa_set *queries,
                   const gospa_predict_options *arrays, gospa_verdict *verdicts);

    /* Only the state: on loading, all else is in the model already. */
    void (*put)(gospa_writer *writer, const gospa_model *model);
    int (*get)(gospa_reader *reader, gospa_model *model);
} gospa_engine;

#define GOSPA_QUERIES_A_BLOCK 256

struct gospa_model {
    gospa_arena arena;
    gospa_fit_options options; /* without its pointers; `length` as it was given */
    gospa_set training;
    const char **ids;
    double *targets; /* values, or indices of classes */
    size_t *first_identical;
    int class_count;
    const char *class_names[GOSPA_MAX_CLASSES];

    /* From the engine. */
    const gospa_engine *engine;
    void *state;
    double parameters[GOSPA_MOST_PARAMETERS];
    double log_likelihood;
    double offset; /* the mean predicted where the kernel is 0 */
    double noise;  /* a deviation, in the targets' units */
    gospa_verdict *verdicts;

    /* From those, in trust.h. */
    double calibration;
    double radius;                  /* of the domain around each training molecule */
    size_t holders[GOSPA_ELEMENTS]; /* 0 for none, or the index plus 1 of the only one */
    char *disagrees;                /* for the first of each set of identical molecules */

    int term_count;
    const char *term_names[GOSPA_MOST_TERMS];
    double term_weights[GOSPA_MOST_TERMS];
};

/* How many deviations a training molecule's value is from its left-out mean. */
GOSPA_INLINE double gospa_surprise(const gospa_model *model, size_t i) {
    return fabs(model->targets[i] - model->verdicts[i].mean) / model->verdicts[i].sd;
}

/* A model is surer of some kinds of molecule than its process knows, and less sure of others. The
   stretch is the root mean square of the surprises of a molecule's analogues, each weighted by the
   fourth power of its similarity, and of one surprise of 1 that stands in when there are none. */
typedef struct gospa_locality {
    double weight, squares;
} gospa_locality;

#define GOSPA_STAND_IN_WEIGHT 0.3

GOSPA_INLINE void gospa_add_analogue(gospa_locality *locality, double similarity, double surprise) {
    double weight = similarity * similarity * (similarity * similarity);
    locality->weight += weight;
    locality->squares += weight * surprise * surprise;
}

GOSPA_INLINE double gospa_local_stretch(gospa_locality locality) {
    return sqrt((locality.squares + GOSPA_STAND_IN_WEIGHT) /
                (locality.weight + GOSPA_STAND_IN_WEIGHT));
}

GOSPA_PRIVATE void gospa_judge_classes(const double *probabilities, int class_count,
                                       gospa_verdict *verdict) {
    verdict->class_index = 0;
    for (int k = 1; k < class_count; k++)
        if (probabilities[k] > probabilities[verdict->class_index])
            verdict->class_index = k;
    verdict->probability = probabilities[verdict->class_index];
}

/* Room for `count` training molecules, in a new model. */
GOSPA_PRIVATE int gospa_make_room(gospa_call *call, gospa_model *model, size_t count) {
    model->ids = GOSPA_NEW(call, &model->arena, const char *, count);
    model->targets = GOSPA_NEW(call, &model->arena, double, count);
    model->verdicts = GOSPA_NEW(call, &model->arena, gospa_verdict, count);
    model->first_identical = GOSPA_NEW(call, &model->arena, size_t, count);
    model->disagrees = GOSPA_NEW(call, &model->arena, char, count);
    return gospa_set_new(call, &model->arena, count, &model->training);
}

/* Once all the training molecules are there. */
GOSPA_PRIVATE int gospa_find_replicates(gospa_call *call, gospa_model *model) {
    return gospa_first_of_each_key(call, model->training.keys, model->training.count,
                                   model->first_identical);
}

/* The model's own copy of a string, or null. */
GOSPA_PRIVATE const char *gospa_keep_text(gospa_call *call, gospa_model *model, const void *text,
                                          size_t size) {
    char *copy;
    if (size == 0)
        return "";
    copy = GOSPA_NEW(call, &model->arena, char, size + 1);
    return copy ? (const char *)memcpy(copy, text, size) : NULL;
}

GOSPA_API void gospa_model_free(gospa_model *model) {
    if (model)
        gospa_free_blocks(model->arena, NULL);
}

/* Ends a call that makes a model: hands it over, or frees it if the call has failed. */
GOSPA_PRIVATE gospa_status gospa_end_with_model(gospa_call *call, gospa_model *model,
                                                gospa_model **result) {
    if (gospa_failed(call)) {
        gospa_model_free(model);
        model = NULL;
    }
    if (result)
        *result = model;
    return gospa_end(call);
}

#endif /* GOSPA_MODEL_STATE_H */
