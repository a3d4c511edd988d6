/* Fitting, predicting and trials on a KernelType. */
#include "alloc.h"
#include "kernel_model.h"
#include "kernel_process.h"
#include "learner.h"

#include <math.h>
#include <string.h>

#define MOST_CELLS 4e8 /* in the matrices of all settings, which then take 3 GB */

/* What a fit and a set of trials share. */
typedef struct Study {
    Options options, settings[MOST_SETTINGS];
    const KernelType *kernel;
    void *prepared[MOST_SETTINGS];
    Matrices grams;
    double power, *targets;
    int class_count;
} Study;

static void *begin_study(const Options *options, const Dataset *data, Kept *kept) {
    Study *study = allocate(1, sizeof *study);
    const KernelType *kernel = study->kernel = chosen_kernel(options);
    study->options = study->settings[0] = *options;
    study->power = given_or(options->power, 1);
    study->targets = values_of(data);
    study->class_count = data->class_count;
    int count = kernel->list_settings ? kernel->list_settings(options, study->settings) : 1;
    size_t most = (size_t)sqrt(MOST_CELLS / count);
    if (data->count > most)
        fail("%s has %zu records, and a model on the %s kernel takes at most %zu", data->name,
             data->count, kernel->name, most);
    study->grams = new_matrices(kernel->is_distance, count, data->count, data->count);
    for (int t = 0; t < count; t++) {
        double **gram = &study->grams.values[t];
        study->prepared[t] = kernel->prepare(kernel, &study->settings[t], data);
        if (kernel->is_distance) {
            free(*gram);
            *gram = kept_matrix(kept, &options->context, study->settings[t].epsilon, data, NULL);
        } else {
            kernel->compare(study->prepared[t], &options->context, NULL, *gram, NULL);
        }
        for (size_t i = 0; i < data->count; i++)
            study->grams.selves[t][i] = (*gram)[i * data->count + i];
    }
    raise_distances(&study->grams, study->power);
    return study;
}

static void end_study(void *ended) {
    Study *study = ended;
    for (int t = 0; t < study->grams.count; t++)
        if (study->prepared[t])
            study->kernel->release(study->prepared[t]);
    free_matrices(&study->grams);
    free(study->targets);
    free(study);
}

static void run_trial(void *trials, const Split *split, gospa_prediction *predictions,
                      double *probabilities) {
    const Study *study = trials;
    size_t count = split->training_count;
    Matrices block = select_block(&study->grams, split->training, count, split->training, count);
    double *targets = allocate(count, sizeof *targets);
    int setting;
    for (size_t i = 0; i < count; i++)
        targets[i] = study->targets[split->training[i]];
    gospa_gp *gp = fit_process(&study->options, &block, targets, study->class_count, &setting);
    Matrices used = matrices_in_use(study->grams, setting);
    free_matrices(&block);
    block = select_block(&used, split->test, split->test_count, split->training, count);
    apply_process(&study->options.context, gp, &block, predictions, probabilities);
    free_matrices(&block);
    gospa_gp_free(gp);
    free(targets);
}

static void keep_names(KernelModel *model, const Dataset *training) {
    model->count = training->count;
    model->ids = allocate(model->count, sizeof *model->ids);
    for (size_t i = 0; i < model->count; i++)
        model->ids[i] = copy_text(training->records[i].id);
    model->class_count = training->class_count;
    model->class_names = allocate((size_t)model->class_count, sizeof *model->class_names);
    for (int i = 0; i < model->class_count; i++)
        model->class_names[i] = copy_text(training->class_names[i]);
}

static void *fit(const Options *options, const Dataset *training, Kept *kept) {
    Study *study = begin_study(options, training, kept);
    KernelModel *model = allocate(1, sizeof *model);
    int setting;
    model->gp = fit_process(options, &study->grams, study->targets, study->class_count, &setting);
    model->kernel = study->kernel;
    model->form = chosen_form(options);
    model->attributes = options->attributes;
    Matrices used = matrices_in_use(study->grams, setting);
    for (; model->term_count < used.count; model->term_count++) {
        model->terms[model->term_count] = study->prepared[setting + model->term_count];
        study->prepared[setting + model->term_count] = NULL;
    }
    if (used.is_distance)
        note("epsilon %g", study->settings[setting].epsilon);
    keep_names(model, training);
    model->domain = measure_domain(training, &used, study->power);
    end_study(study);
    return model;
}

static void summarise(const void *fitted, const Dataset *training) {
    const KernelModel *model = fitted;
    gospa_gp_summary summary = gospa_gp_describe(model->gp);
    note("fitted the %s kernel to %zu records: log marginal likelihood %.2f", model->kernel->name,
         training->count, summary.log_likelihood);
    if (model->kernel->is_distance)
        note("length %.4g", summary.lengths[0]);
    for (int t = 0; t < model->term_count; t++)
        note("weight of term %d: %.4g", t + 1, summary.weights[t]);
    if (model->class_count == 0)
        note("noise %.4g", summary.noise);
}

static void predict(const Options *options, const void *fitted, const Dataset *queries,
                    gospa_prediction *predictions) {
    const KernelModel *model = fitted;
    size_t classes = (size_t)model->class_count;
    Matrices cross =
        new_matrices(model->kernel->is_distance, model->term_count, queries->count, model->count);
    double *probabilities = allocate_matrix(queries->count, classes);
    memset(predictions, 0, queries->count * sizeof *predictions);
    for (int t = 0; t < model->term_count; t++)
        model->kernel->compare(model->terms[t], &options->context, queries, cross.values[t],
                               cross.selves[t]);
    raise_distances(&cross, model->domain.power);
    apply_process(&options->context, model->gp, &cross, predictions, probabilities);
    for (size_t i = 0; i < queries->count; i++) {
        gospa_prediction *prediction = &predictions[i];
        for (size_t c = 0; c < classes; c++)
            if (probabilities[i * classes + c] > prediction->probability) {
                prediction->probability = probabilities[i * classes + c];
                prediction->class_index = (int)c;
            }
        place_in_domain(&model->domain, &cross, i, &queries->records[i].graph, prediction);
    }
    free(probabilities);
    free_matrices(&cross);
}

static const char *training_id(const void *model, size_t index) {
    return ((const KernelModel *)model)->ids[index];
}

static const char *class_name(const void *fitted, int index) {
    const KernelModel *model = fitted;
    return index < model->class_count ? model->class_names[index] : NULL;
}

const Learner kernel_learner = {.fit = fit,
                                .summarise = summarise,
                                .free_model = free_kernel_model,
                                .save = save_kernel_model,
                                .load = load_kernel_model,
                                .predict = predict,
                                .training_id = training_id,
                                .class_name = class_name,
                                .begin_trials = begin_study,
                                .run_trial = run_trial,
                                .end_trials = end_study};
