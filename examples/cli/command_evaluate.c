#include "alloc.h"
#include "commands.h"
#include "models.h"
#include "platform.h"
#include "progress.h"
#include "evaluate_report.h"

#include <math.h>

typedef struct Evaluation {
    const Options *options;
    Dataset data; /* the measured records */
    Splits splits;
    Kept *kept;
    Output output, predictions;
    int has_header;
} Evaluation;

/* `split` is 0 for the row that sums up all of them. */
static void put_scores(Evaluation *job, size_t split, const Result *result) {
    FILE *file = job->output.file;
    show_status_line("");
    if (!job->has_header)
        fprintf(file, "kernel,%s%s,seconds\n", split ? "split," : "",
                job->data.class_count ? "accuracy,accuracy_se,log_loss"
                                      : "rmse,rmse_se,mae,nlpd,coverage95");
    job->has_header = 1;
    fputs(result->kernel, file);
    if (split)
        fprintf(file, ",%zu", split);
    if (job->data.class_count) {
        put_number_cell(file, result->mean.hit_rate, SCORE_DIGITS);
        put_number_cell(file, result->hit_rate_error, SCORE_DIGITS);
        put_number_cell(file, result->mean.loss, SCORE_DIGITS);
    } else {
        put_number_cell(file, result->mean.rmse, SCORE_DIGITS);
        put_number_cell(file, result->rmse_error, SCORE_DIGITS);
        put_number_cell(file, result->mean.mae, SCORE_DIGITS);
        put_number_cell(file, result->mean.loss, SCORE_DIGITS);
        put_number_cell(file, result->mean.hit_rate, SCORE_DIGITS);
    }
    fprintf(file, ",%.2f\n", result->seconds);
    fflush(file);
    check_output(&job->output);
}

static void put_outcomes(const Evaluation *job, const char *kernel, size_t split,
                         const Outcome *outcomes, size_t count) {
    FILE *file = job->predictions.file;
    for (const Outcome *outcome = outcomes; outcome < outcomes + count; outcome++) {
        fprintf(file, "%s,%zu,%zu", kernel, split, outcome->record->row);
        put_text_cell(file, outcome->record->id);
        if (job->data.class_count) {
            put_text_cell(file, job->data.class_names[(int)outcome->record->value]);
            put_text_cell(file, job->data.class_names[(int)outcome->predicted]);
            put_number_cell(file, outcome->probability, PREDICTION_DIGITS);
        } else {
            put_number_cell(file, outcome->record->value, PREDICTION_DIGITS);
            put_number_cell(file, outcome->predicted, PREDICTION_DIGITS);
            put_number_cell(file, outcome->sd, PREDICTION_DIGITS);
        }
        putc('\n', file);
    }
    check_output(&job->predictions);
}

static void try_split(const Evaluation *job, const Learner *learner, void *trials,
                      const Split *split, Outcome *outcomes) {
    gospa_prediction *predictions = allocate(split->test_count, sizeof *predictions);
    double *probabilities = allocate_matrix(split->test_count, (size_t)job->data.class_count);
    learner->run_trial(trials, split, predictions, probabilities);
    judge_split(&job->data, split, predictions, probabilities, outcomes);
    free(predictions);
    free(probabilities);
}

static Result evaluate_kernel(Evaluation *job, const char *kernel) {
    Result result = {.kernel = kernel,
                     .outcomes = allocate(job->splits.test_count, sizeof(Outcome))};
    const Learner *learner = learner_for(kernel, &job->data);
    Options options = *job->options;
    double start = wall_seconds(), lap = start;
    options.kernel = kernel;
    void *trials = learner->begin_trials(&options, &job->data, job->kept);
    Outcome *outcomes = result.outcomes;
    for (size_t i = 0; i < job->splits.count; outcomes += job->splits.items[i++].test_count) {
        const Split *split = &job->splits.items[i];
        progress_of_trial(kernel, i, job->splits.count);
        try_split(job, learner, trials, split, outcomes);
        Result alone = {kernel, outcomes, score(outcomes, split->test_count),
                        NAN,    NAN,      wall_seconds() - lap};
        lap += alone.seconds;
        if (options.per_split)
            put_scores(job, i + 1, &alone);
        if (options.predictions)
            put_outcomes(job, kernel, i + 1, outcomes, split->test_count);
    }
    progress_of_trial(NULL, 0, 0);
    learner->end_trials(trials);
    score_result(&job->splits, &result);
    result.seconds = wall_seconds() - start;
    if (!options.per_split)
        put_scores(job, 0, &result);
    return result;
}

static void evaluate_kernels(Evaluation *job, Output *report) {
    Result *results = NULL;
    size_t count = 0, capacity = 0;
    for (const char *list = job->options->kernel; list; count++) {
        results = grow(results, &capacity, count + 1, sizeof *results);
        results[count] = evaluate_kernel(job, next_kernel(&list)->name);
    }
    if (report->file) {
        write_report(report->file, job->options->target, &job->data, &job->splits, results, count);
        close_output(report);
    }
    while (count > 0)
        free(results[--count].outcomes);
    free(results);
}

void run_evaluate(Options *options) {
    if (options->splits && (options->folds > 0 || options->repeats > 0))
        fail_usage("--splits replaces cross-validation, so it takes no --folds or --repeats");
    Evaluation job = {.options = options, .output = open_output(options->output)};
    Output report = options->report ? open_output(options->report) : (Output){0};
    Dataset all = load_measurements(options, options->arguments[0]);
    job.data = training_records(&all);
    job.splits = options->splits ? read_splits(options->splits, &job.data, all.count)
                                 : make_folds(options, &job.data);
    if (options->predictions) {
        job.predictions = open_output(options->predictions);
        fprintf(job.predictions.file, "kernel,split,row,id,measured,%s\n",
                all.class_count ? "class,probability" : "mean,sd");
    }
    choose_tolerance(options, &job.data);
    job.kept = open_kept_for_fit(options, &all);
    evaluate_kernels(&job, &report);
    close_kept(job.kept);
    if (options->predictions)
        close_output(&job.predictions);
    close_output(&job.output);
    free_splits(&job.splits);
    free_dataset(&job.data);
    free_dataset(&all);
}
