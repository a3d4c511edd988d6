/* ==== Models =====================================================================================

Measured molecules in, predictions with error bars out: a Gaussian process whose hyperparameters all
come from the marginal likelihood of the training molecules. A model holds all that it needs, its
training molecules included, and never changes once it is made.

    gospa_measurements data = {count, molecules, values};
    gospa_model_fit(NULL, &data, NULL, &model, &error);
    gospa_model_predict(NULL, model, queries, query_count, NULL, predictions, &error);

Values, means and deviations are in the caller's units. "Training molecule i" counts through the
measurements given to the fit, and then through those of each update. */
#ifndef GOSPA_MODEL_API_H
#define GOSPA_MODEL_API_H

#include "../chem/api.h"
#include "../metric/api.h"

#define GOSPA_LANDMARKS_ABOVE 5000  /* molecules: a larger model takes landmarks by default */
#define GOSPA_MAX_FULL_MODEL 20000  /* molecules in a model without landmarks */
#define GOSPA_MAX_MOLECULES 2000000 /* in one call, and in one model */
#define GOSPA_MAX_BATCH 1000        /* of suggestions */

typedef struct gospa_model gospa_model;

/* Give values for a regression or classes for a classifier, one for each molecule. */
typedef struct gospa_measurements {
    size_t count;
    gospa_molecule *const *molecules;
    const double *values;
    const char *const *classes; /* by name */
    const char *const *ids;     /* kept with the model; may be null */
    uint64_t reserved[4];
} gospa_measurements;

/* The host's memory of distances, to share them between models or to resume a long run. The library
   asks for each distance before it solves a pair, and records each that it has solved, always on
   the calling thread. `molecule` is an index into the molecules passed to the call, and `training`
   the index of a training molecule. Of the metric, only epsilon varies within a call. */
typedef struct gospa_memo {
    void *user;
    double (*recall)(void *user, double epsilon, size_t molecule, size_t training); /* or -1 */
    void (*record)(void *user, double epsilon, size_t molecule, size_t training, double distance);
    uint64_t reserved[4];
} gospa_memo;

typedef enum gospa_kernel {
    GOSPA_KERNEL_HYBRID = 0, /* the GOSPA term, and terms on counts of substructures */
    GOSPA_KERNEL_GOSPA = 1,  /* the GOSPA term alone: exp(-distance^power / length) */
    GOSPA_KERNEL_COUNTS = 2  /* the hybrid without its GOSPA term */
} gospa_kernel;

typedef enum gospa_epsilon_choice {
    GOSPA_EPSILON_SEARCH = 0, /* from metric.epsilon uphill, on a sample of the molecules */
    GOSPA_EPSILON_FIXED = 1,  /* metric.epsilon */
    GOSPA_EPSILON_GRID = 2    /* the best of 0, 0.2, ... 3 on all molecules: 16 times the work */
} gospa_epsilon_choice;

#define GOSPA_LANDMARKS_AUTOMATIC (-1)

/* Distances take nearly all of a fit's time. On a large set, set metric.tolerance to 0.1 for the
   hybrid, which is then several times faster and about as accurate. */
typedef struct gospa_fit_options {
    gospa_kernel kernel;                 /* GOSPA_KERNEL_HYBRID */
    gospa_metric metric;                 /* its defaults, at a wider tolerance; no label_distance */
    gospa_epsilon_choice epsilon_choice; /* GOSPA_EPSILON_SEARCH */
    double power;                        /* above 0 and at most metric.p; 1 */
    double length;                       /* 0 to fit it; 0 */
    unsigned form;                       /* gospa_molecule_copy's options, for every molecule; 0 */
    int landmarks;                       /* 0 for a full model; GOSPA_LANDMARKS_AUTOMATIC */
    uint64_t seed;                       /* for samples and landmarks; 0 */

    /* If given, nothing is optimised: the fields above and every hyperparameter come from it. */
    const gospa_model *like;
    const gospa_memo *memo;
    uint64_t reserved[8];
} gospa_fit_options;

GOSPA_API gospa_fit_options gospa_fit_defaults(void);

/* Needs two molecules or more, and values or classes that are not all the same. */
GOSPA_API gospa_status gospa_model_fit(const gospa_context *context, const gospa_measurements *data,
                                       const gospa_fit_options *options, gospa_model **model,
                                       gospa_error *error);
GOSPA_API void gospa_model_free(gospa_model *model);

typedef enum gospa_refit {
    GOSPA_REFIT = 0, /* optimise the hyperparameters again, all but epsilon */
    GOSPA_HOLD = 1   /* keep them */
} gospa_refit;

/* A new model with more measurements. Only the pairs that hold a new molecule are solved. With
   GOSPA_HOLD the result is that of a fit to all the data `like` the model, except that a model on
   landmarks keeps its landmarks, where a fit would draw others. */
GOSPA_API gospa_status gospa_model_update(const gospa_context *context, const gospa_model *model,
                                          const gospa_measurements *data, gospa_refit refit,
                                          gospa_model **updated, gospa_error *error);

/* A loaded model predicts exactly as the saved one did. For `save`, see "Files" below. */
GOSPA_API size_t gospa_model_save(const gospa_model *model, void *buffer, size_t capacity);
GOSPA_API gospa_status gospa_model_load(const gospa_context *context, const void *bytes,
                                        size_t size, gospa_model **model, gospa_error *error);

/* ---- Predictions ---- */

typedef struct gospa_prediction {
    /* A regression's: a new measurement's mean, standard deviation and 95% interval. */
    double mean, sd, lower95, upper95;

    /* A classifier's: the likeliest class and its probability. */
    int class_index;
    double probability;

    size_t nearest; /* a training molecule */
    double nearest_distance;
    int in_domain; /* 0 if it has an element that training lacked, or lies too far out */
    uint64_t reserved[4];
} gospa_prediction;

/* More from a prediction. Each array is the caller's, has a row for each molecule, and may be null.
   Only a classifier has probabilities, and only a regression the other three. */
typedef struct gospa_predict_options {
    double *probabilities; /* x class_count */
    double *covariance;    /* x count: joint, with sd^2 on the diagonal */
    double *by_term;       /* x term_count: each row sums to mean - the summary's offset */
    double *by_molecule;   /* x the summary's count: likewise */
    const gospa_memo *memo;
    uint64_t reserved[4];
} gospa_predict_options;

/* A molecule's prediction does not depend on the others in the call. */
GOSPA_API gospa_status gospa_model_predict(const gospa_context *context, const gospa_model *model,
                                           gospa_molecule *const *molecules, size_t count,
                                           const gospa_predict_options *options,
                                           gospa_prediction *predictions, gospa_error *error);

typedef enum gospa_goal {
    GOSPA_MAXIMIZE = 0,
    GOSPA_MINIMIZE = 1,
    GOSPA_EXPLORE = 2 /* where the model knows least */
} gospa_goal;

typedef struct gospa_suggestion {
    size_t index; /* among the candidates */
    double mean, sd;
    double score; /* higher is better: what it adds, given that those before it will be measured */
    uint64_t reserved[2];
} gospa_suggestion;

/* Which candidates to measure next for a regression, best first: at most `most`, none of them
   identical to another or to a training molecule. */
GOSPA_API gospa_status gospa_model_suggest(const gospa_context *context, const gospa_model *model,
                                           gospa_molecule *const *candidates, size_t count,
                                           gospa_goal goal, size_t most,
                                           gospa_suggestion *suggestions, size_t *found,
                                           gospa_error *error);

/* ---- What a model holds. Its strings and arrays live as long as it does. ---- */

typedef struct gospa_model_summary {
    gospa_fit_options options; /* with the epsilon, the length and the landmarks in use */
    size_t count;              /* of training molecules */

    int class_count;                /* 0 for a regression */
    const char *const *class_names; /* in strcmp's order */

    int term_count;
    const char *const *term_names;
    const double *term_weights;

    double log_likelihood; /* marginal, of the standardised values or of the classes */
    double offset;         /* the mean of the training values */
    double noise;          /* the standard deviation of a measurement */
    double calibration;    /* the factor by which the fit widened its deviations */
    double domain_radius;  /* the most that nearest_distance may be, within the domain */
    double left_out_error; /* leave-one-out: the RMSE, or the share of wrong classes */
    uint64_t reserved[8];
} gospa_model_summary;

GOSPA_API gospa_model_summary gospa_model_describe(const gospa_model *model);

typedef struct gospa_training_molecule {
    const char *id; /* empty if none was given */
    double value;
    int class_index;

    gospa_prediction left_out; /* from the other molecules; `nearest` is not identical to it */
    int outlier;               /* the measurement is very unlikely under that prediction */

    size_t first_identical; /* the first training molecule identical to it: perhaps itself */
    int disagrees;          /* with an identical molecule, by more than the noise explains */
    uint64_t reserved[4];
} gospa_training_molecule;

/* All zeros, with a null id, if there is no such molecule. */
GOSPA_API gospa_training_molecule gospa_model_molecule(const gospa_model *model, size_t index);

/* For each molecule, the index of the first that is identical to it, perhaps its own. Molecules are
   identical if they differ at most in atom order, stereochemistry and isotopes. */
GOSPA_API gospa_status gospa_find_identical(const gospa_context *context,
                                            gospa_molecule *const *molecules, size_t count,
                                            size_t *first, gospa_error *error);

#endif /* GOSPA_MODEL_API_H */
