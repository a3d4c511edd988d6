/* Fitting, predicting and trials for a Gaussian process on the matrices of a KernelType. */
#include "alloc.h"
#include "kernel_model.h"
#include "learner.h"

#include <math.h>
#include <string.h>

#define MOST_RECORDS 20000 /* the matrix then takes 3 GB */
#define DOMAIN_SHARE 0.99  /* of training records lie in the domain of the others */
#define NORMAL_975 1.959963984540054

/* A kernel's values under each of its settings. Distances are raised to the power. */
typedef struct Matrices {
    int is_distance, count;
    size_t rows, columns;
    double *values[MOST_SETTINGS];
    double *selves[MOST_SETTINGS]; /* of the rows */
} Matrices;

static Matrices new_matrices(int is_distance, int count, size_t rows, size_t columns) {
    Matrices matrices = {is_distance, count, rows, columns, {0}, {0}};
    for (int t = 0; t < count; t++) {
        matrices.values[t] = allocate_matrix(rows, columns);
        matrices.selves[t] = allocate_matrix(rows, 1);
    }
    return matrices;
}

static void free_matrices(Matrices *matrices) {
    for (int t = 0; t < matrices->count; t++) {
        free(matrices->values[t]);
        free(matrices->selves[t]);
    }
}

/* The same memory, but only one setting of a distance; all of a kernel. */
static Matrices in_use(Matrices matrices, int setting) {
    if (matrices.is_distance) {
        matrices.values[0] = matrices.values[setting];
        matrices.count = 1;
    }
    return matrices;
}

static Matrices select_block(const Matrices *whole, const size_t *rows, size_t row_count,
                             const size_t *columns, size_t column_count) {
    Matrices block = new_matrices(whole->is_distance, whole->count, row_count, column_count);
    for (int t = 0; t < whole->count; t++)
        for (size_t i = 0; i < row_count; i++) {
            block.selves[t][i] = whole->selves[t][rows[i]];
            for (size_t j = 0; j < column_count; j++)
                block.values[t][i * column_count + j] =
                    whole->values[t][rows[i] * whole->columns + columns[j]];
        }
    return block;
}

static void raise_distances(Matrices *matrices, double power) {
    for (int t = 0; matrices->is_distance && power != 1 && t < matrices->count; t++)
        for (size_t i = 0; i < matrices->rows * matrices->columns; i++)
            matrices->values[t][i] = pow(matrices->values[t][i], power);
}

static const KernelType *chosen_kernel(const Options *options) {
    char *name = format_text("exact %s", options->kernel);
    const KernelType *kernel = options->exact ? find_kernel_type(name) : NULL;
    free(name);
    if (!kernel)
        kernel = find_kernel_type(options->kernel);
    if (!kernel)
        fail_usage("the %s kernel needs molecules: for graphs, try --kernel mlg", options->kernel);
    if (options->exact && kernel == &mlg_mixture_kernel)
        fail_usage("--exact goes with --kernel mlg, not with mlg-mixture");
    return kernel;
}

double *kernel_matrix(const Options *options, const Dataset *rows, const Dataset *columns) {
    const KernelType *kernel = chosen_kernel(options);
    if (kernel->list_settings)
        fail_usage("%s has no matrix, since its weights are fitted: try --kernel mlg",
                   kernel->name);
    Matrices matrix = new_matrices(0, 1, rows->count, columns ? columns->count : rows->count);
    if (matrix.rows > 0 && matrix.columns > 0) {
        void *prepared = kernel->prepare(kernel, options, columns ? columns : rows);
        kernel->compare(prepared, &options->context, columns ? rows : NULL, matrix.values[0],
                        matrix.selves[0]);
        kernel->release(prepared);
    }
    free(matrix.selves[0]);
    return matrix.values[0];
}

/* ---- What a fit and a set of trials share ---- */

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
    if (data->count > MOST_RECORDS)
        fail("%s has %zu records, and a model on the %s kernel takes at most %d", data->name,
             data->count, kernel->name, MOST_RECORDS);
    study->options = study->settings[0] = *options;
    study->power = given_or(options->power, 1);
    study->targets = values_of(data);
    study->class_count = data->class_count;
    int count = kernel->list_settings ? kernel->list_settings(options, study->settings) : 1;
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

typedef struct Terms {
    size_t count;
    gospa_gp_term items[MOST_SETTINGS + 1];
    double *ones;
} Terms;

/* A regression on a kernel also gets a constant, since a dot product of counts has none. */
static Terms terms_of(const Matrices *matrices, int class_count, double length) {
    Terms terms = {0};
    for (int t = 0; t < matrices->count; t++)
        terms.items[terms.count++] =
            (gospa_gp_term){.matrix = matrices->values[t],
                            .is_distance = matrices->is_distance,
                            .length = matrices->is_distance ? length : 0,
                            .diagonal = matrices->is_distance ? NULL : matrices->selves[t]};
    if (class_count == 0 && !matrices->is_distance) {
        terms.ones = allocate_matrix(matrices->rows, matrices->columns);
        for (size_t i = 0; i < matrices->rows * matrices->columns; i++)
            terms.ones[i] = 1;
        terms.items[terms.count++].matrix = terms.ones;
    }
    return terms;
}

/* The likeliest process, and the setting of a distance that gave it. */
static gospa_gp *fit_process(const Study *study, const Matrices *grams, const double *targets,
                             int *setting) {
    gospa_gp_options options = gospa_gp_defaults();
    gospa_gp *best = NULL, *gp;
    gospa_error error;
    options.class_count = study->class_count;
    *setting = 0;
    for (int t = 0; t < (grams->is_distance ? grams->count : 1); t++) {
        Matrices used = in_use(*grams, t);
        Terms terms = terms_of(&used, study->class_count, given_or(study->options.length, 0));
        check(gospa_gp_fit(&study->options.context, terms.items, terms.count, targets, grams->rows,
                           &options, &gp, &error),
              &error, NULL);
        free(terms.ones);
        if (best &&
            gospa_gp_describe(gp).log_likelihood <= gospa_gp_describe(best).log_likelihood) {
            gospa_gp_free(gp);
            continue;
        }
        gospa_gp_free(best);
        best = gp;
        *setting = t;
    }
    return best;
}

/* A classifier fills a row of probabilities for each query, and a regression its prediction. */
static void apply_process(const gospa_context *context, const gospa_gp *gp, const Matrices *cross,
                          gospa_prediction *predictions, double *probabilities) {
    int class_count = gospa_gp_describe(gp).class_count;
    Terms terms = terms_of(cross, class_count, 0);
    double *means = allocate_matrix(cross->rows, 2), *deviations = means + cross->rows;
    gospa_error error;
    check(class_count ? gospa_gp_classify(context, gp, terms.items, terms.count, cross->rows,
                                          probabilities, &error)
                      : gospa_gp_predict(context, gp, terms.items, terms.count, cross->rows, means,
                                         deviations, &error),
          &error, NULL);
    for (size_t i = 0; !class_count && i < cross->rows; i++) {
        predictions[i].mean = means[i];
        predictions[i].sd = deviations[i];
        predictions[i].lower95 = means[i] - NORMAL_975 * deviations[i];
        predictions[i].upper95 = means[i] + NORMAL_975 * deviations[i];
    }
    free(means);
    free(terms.ones);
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
    gospa_gp *gp = fit_process(study, &block, targets, &setting);
    Matrices used = in_use(study->grams, setting);
    free_matrices(&block);
    block = select_block(&used, split->test, split->test_count, split->training, count);
    apply_process(&study->options.context, gp, &block, predictions, probabilities);
    free_matrices(&block);
    gospa_gp_free(gp);
    free(targets);
}

/* ---- The domain ---- */

/* The nearest training record but `skipped`. A kernel's distance is that between its features. */
static void find_nearest(const KernelModel *model, const Matrices *cross, size_t row,
                         size_t skipped, gospa_prediction *prediction) {
    double least = HUGE_VAL;
    for (size_t j = 0; j < cross->columns; j++) {
        double value = 0, self = 0;
        for (int t = 0; t < cross->count; t++) {
            value += cross->values[t][row * cross->columns + j];
            self += cross->selves[t][row];
        }
        value = cross->is_distance ? value : (self + model->selves[j] - 2 * value) / cross->count;
        if (j != skipped && value < least) {
            least = value;
            prediction->nearest = j;
        }
    }
    prediction->nearest_distance = pow(fmax(least, 0), cross->is_distance ? 1 / model->power : 0.5);
}

static int by_int(const void *a, const void *b) {
    int x = *(const int *)a, y = *(const int *)b;
    return (x > y) - (x < y);
}

static int by_double(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void measure_radius(KernelModel *model, const Matrices *grams) {
    double *distances = allocate(model->count, sizeof *distances);
    model->selves = allocate(model->count, sizeof *model->selves);
    for (int t = 0; t < grams->count; t++)
        for (size_t i = 0; i < model->count; i++)
            model->selves[i] += grams->selves[t][i];
    for (size_t i = 0; i < model->count; i++) {
        gospa_prediction left_out;
        find_nearest(model, grams, i, model->count > 1 ? i : SIZE_MAX, &left_out);
        distances[i] = left_out.nearest_distance;
    }
    qsort(distances, model->count, sizeof *distances, by_double);
    model->radius = distances[(size_t)(DOMAIN_SHARE * (double)model->count)];
    free(distances);
}

static void collect_labels(KernelModel *model, const Dataset *training) {
    size_t count = 0, capacity = 0;
    int *labels = grow(NULL, &capacity, 1, sizeof *labels);
    for (size_t i = 0; i < training->count; i++) {
        const gospa_graph *graph = &training->records[i].graph;
        labels = grow(labels, &capacity, count + (size_t)graph->node_count, sizeof *labels);
        for (int node = 0; graph->labels && node < graph->node_count; node++)
            labels[count++] = graph->labels[node];
    }
    qsort(labels, count, sizeof *labels, by_int);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || labels[i] != labels[model->label_count - 1])
            labels[model->label_count++] = labels[i];
    model->labels = labels;
}

static int knows_labels(const KernelModel *model, const gospa_graph *graph) {
    for (int node = 0; graph->labels && node < graph->node_count; node++)
        if (!bsearch(&graph->labels[node], model->labels, model->label_count, sizeof(int), by_int))
            return 0;
    return 1;
}

/* ---- Models ---- */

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
    model->gp = fit_process(study, &study->grams, study->targets, &setting);
    model->kernel = study->kernel;
    model->form = chosen_form(options);
    model->attributes = options->attributes;
    model->power = study->power;
    Matrices used = in_use(study->grams, setting);
    for (; model->term_count < used.count; model->term_count++) {
        model->terms[model->term_count] = study->prepared[setting + model->term_count];
        study->prepared[setting + model->term_count] = NULL;
    }
    if (used.is_distance)
        note("epsilon %g", study->settings[setting].epsilon);
    keep_names(model, training);
    measure_radius(model, &used);
    collect_labels(model, training);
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
    raise_distances(&cross, model->power);
    apply_process(&options->context, model->gp, &cross, predictions, probabilities);
    for (size_t i = 0; i < queries->count; i++) {
        gospa_prediction *prediction = &predictions[i];
        for (size_t c = 0; c < classes; c++)
            if (probabilities[i * classes + c] > prediction->probability) {
                prediction->probability = probabilities[i * classes + c];
                prediction->class_index = (int)c;
            }
        find_nearest(model, &cross, i, SIZE_MAX, prediction);
        prediction->in_domain = prediction->nearest_distance <= model->radius &&
                                knows_labels(model, &queries->records[i].graph);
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
