#include "molecule_learner.h"

#include "alloc.h"
#include "learner.h"
#include "reals.h"
#include "input_targets.h"

#include <string.h>

/* The memo's user: it turns the indices of one call into places in the input. */
typedef struct Places {
    Kept *kept;
    const Dataset *molecules, *training;
} Places;

typedef struct Trials {
    const Options *options;
    const Dataset *data;
    Kept *kept;
} Trials;

/* The library recalls a block of pairs, solves it and records it: so the last block is complete. */
static double recall(void *user, double epsilon, size_t molecule, size_t training) {
    const Places *places = user;
    flush_kept(places->kept);
    return recall_distance(places->kept, epsilon, places->molecules->records[molecule].place,
                           places->training->records[training].place);
}

static void record(void *user, double epsilon, size_t molecule, size_t training, double distance) {
    const Places *places = user;
    keep_distance(places->kept, epsilon, places->molecules->records[molecule].place,
                  places->training->records[training].place, distance);
}

gospa_measurements measurements_of(const Dataset *data) {
    const char **ids = allocate(data->count, sizeof *ids);
    const char **classes = data->class_count ? allocate(data->count, sizeof *classes) : NULL;
    for (size_t i = 0; i < data->count; i++) {
        ids[i] = data->records[i].id;
        if (classes)
            classes[i] = data->class_names[(int)data->records[i].value];
    }
    return (gospa_measurements){.count = data->count,
                                .molecules = molecules_of(data),
                                .values = classes ? NULL : values_of(data),
                                .classes = classes,
                                .ids = ids};
}

void free_measurements(gospa_measurements *measurements) {
    free((void *)measurements->molecules);
    free((void *)measurements->values);
    free((void *)measurements->classes);
    free((void *)measurements->ids);
}

static gospa_fit_options chosen_fit(const Options *options) {
    gospa_fit_options fit = gospa_fit_defaults();
    fit.kernel = strcmp(options->kernel, "gospa") == 0    ? GOSPA_KERNEL_GOSPA
                 : strcmp(options->kernel, "counts") == 0 ? GOSPA_KERNEL_COUNTS
                                                          : GOSPA_KERNEL_HYBRID;
    fit.metric = chosen_metric(options, fit.metric);
    if (!is_nan(options->epsilon))
        fit.epsilon_choice = GOSPA_EPSILON_FIXED;
    else if (options->epsilon_grid)
        fit.epsilon_choice = GOSPA_EPSILON_GRID;
    fit.power = given_or(options->power, fit.power);
    fit.length = given_or(options->length, fit.length);
    fit.form = chosen_form(options);
    if (options->landmarks >= 0)
        fit.landmarks = options->landmarks;
    fit.seed = (uint64_t)options->seed;
    return fit;
}

gospa_model *fit_molecules(const Options *options, const Dataset *training, Kept *kept) {
    gospa_measurements data = measurements_of(training);
    gospa_fit_options fit = chosen_fit(options);
    Places places = {kept, training, training};
    gospa_memo memo = {.user = &places, .recall = recall, .record = record};
    gospa_model *model;
    gospa_error error;
    fit.memo = kept ? &memo : NULL;
    check_records(gospa_model_fit(&options->context, &data, &fit, &model, &error), &error,
                  training);
    free_measurements(&data);
    return model;
}

static void announce_landmarks(const Options *options, size_t count) {
    if (options->landmarks < 0 && count > GOSPA_LANDMARKS_ABOVE)
        note("above %d molecules a model is sparse, on landmarks; --landmarks sets how many, and "
             "--landmarks 0 asks for the full model",
             GOSPA_LANDMARKS_ABOVE);
}

/* One fit solves each pair once, so only a file is worth the memory. */
static void *fit(const Options *options, const Dataset *training, Kept *kept) {
    announce_landmarks(options, training->count);
    return fit_molecules(options, training, kept_has_file(kept) ? kept : NULL);
}

static void free_model(void *model) {
    gospa_model_free(model);
}

static void *save(const void *model, size_t *size) {
    void *bytes = allocate(*size = gospa_model_save(model, NULL, 0), 1);
    gospa_model_save(model, bytes, *size);
    return bytes;
}

static void *load(Options *options, const char *path, const void *bytes, size_t size) {
    gospa_model *model;
    gospa_error error;
    check(gospa_model_load(&options->context, bytes, size, &model, &error), &error, path);
    gospa_model_summary summary = gospa_model_describe(model);
    options->hydrogens = (summary.options.form & GOSPA_HYDROGEN_NODES) != 0;
    options->largest_fragment = (summary.options.form & GOSPA_LARGEST_FRAGMENT) != 0;
    options->classify = summary.class_count > 0;
    return model;
}

static void predict_with(const Options *options, const gospa_model *model, const Dataset *queries,
                         const gospa_predict_options *more, gospa_prediction *predictions) {
    gospa_molecule **molecules = molecules_of(queries);
    gospa_error error;
    check_records(gospa_model_predict(&options->context, model, molecules, queries->count, more,
                                      predictions, &error),
                  &error, queries);
    free(molecules);
}

static void predict(const Options *options, const void *model, const Dataset *queries,
                    gospa_prediction *predictions) {
    predict_with(options, model, queries, NULL, predictions);
}

static const char *training_id(const void *model, size_t index) {
    return gospa_model_molecule(model, index).id;
}

static const char *class_name(const void *model, int index) {
    gospa_model_summary summary = gospa_model_describe(model);
    return summary.class_count ? summary.class_names[index] : NULL;
}

static void *begin_trials(const Options *options, const Dataset *data, Kept *kept) {
    Trials *trials = allocate(1, sizeof *trials);
    *trials = (Trials){options, data, kept};
    announce_landmarks(options, data->count);
    return trials;
}

/* A model knows only the classes of its training rows; the others have probability 0. */
static void spread_probabilities(const gospa_model_summary *summary, const double *known,
                                 const Dataset *test, double *probabilities) {
    size_t width = (size_t)test->class_count, known_width = (size_t)summary->class_count;
    for (size_t k = 0; k < known_width; k++) {
        size_t column = (size_t)find_class(test, summary->class_names[k]);
        for (size_t i = 0; i < test->count; i++)
            probabilities[i * width + column] = known[i * known_width + k];
    }
}

static void run_trial(void *state, const Split *split, gospa_prediction *predictions,
                      double *probabilities) {
    const Trials *trials = state;
    Dataset training = select_records(trials->data, split->training, split->training_count);
    Dataset test = select_records(trials->data, split->test, split->test_count);
    gospa_model *model = fit_molecules(trials->options, &training, trials->kept);
    gospa_model_summary summary = gospa_model_describe(model);
    Places places = {trials->kept, &test, &training};
    gospa_memo memo = {.user = &places, .recall = recall, .record = record};
    gospa_predict_options more = {.memo = &memo};
    if (summary.class_count)
        more.probabilities = allocate_matrix(test.count, (size_t)summary.class_count);
    predict_with(trials->options, model, &test, &more, predictions);
    if (more.probabilities)
        spread_probabilities(&summary, more.probabilities, &test, probabilities);
    free(more.probabilities);
    gospa_model_free(model);
    free_dataset(&training);
    free_dataset(&test);
}

const Learner molecule_learner = {fit,          summarise_model, free_model,  save,
                                  load,         predict,         training_id, class_name,
                                  begin_trials, run_trial,       free};
