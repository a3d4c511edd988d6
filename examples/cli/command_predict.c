#include "alloc.h"
#include "commands.h"
#include "input.h"
#include "models.h"
#include "progress.h"

#define BATCH 512 /* all that is held of the input, however long it is */

static void put_prediction(FILE *file, Model model, const gospa_prediction *prediction) {
    if (model.learner->class_name(model.state, 0)) {
        put_text_cell(file, model.learner->class_name(model.state, prediction->class_index));
        put_number_cell(file, prediction->probability, PREDICTION_DIGITS);
    } else {
        put_number_cell(file, prediction->mean, PREDICTION_DIGITS);
        put_number_cell(file, prediction->sd, PREDICTION_DIGITS);
        put_number_cell(file, prediction->lower95, PREDICTION_DIGITS);
        put_number_cell(file, prediction->upper95, PREDICTION_DIGITS);
    }
    put_text_cell(file, model.learner->training_id(model.state, prediction->nearest));
    put_number_cell(file, prediction->nearest_distance, DISTANCE_DIGITS);
    fprintf(file, ",%d", prediction->in_domain != 0);
}

/* Returns how many lie outside the domain. */
static size_t predict_batch(const Options *options, Model model, const Dataset *batch, FILE *file) {
    int is_classifier = model.learner->class_name(model.state, 0) != NULL;
    Dataset queries = sound_records(batch);
    gospa_prediction *predictions = allocate(queries.count, sizeof *predictions);
    size_t next = 0, outside = 0;
    if (queries.count > 0)
        model.learner->predict(options, model.state, &queries, predictions);
    show_streaming_progress(file, "predicting", 1);
    if (batch->records->row == 1)
        fprintf(file, "row,id,smiles,status,%s,nearest,nearest_distance,in_domain\n",
                is_classifier ? "class,probability" : "mean,sd,lower95,upper95");
    for (const Record *record = batch->records; record < batch->records + batch->count; record++) {
        fprintf(file, "%zu", record->row);
        put_text_cell(file, record->id);
        put_text_cell(file, record->smiles);
        put_text_cell(file, status_of(record));
        if (record->fault) {
            put_empty_cells(file, is_classifier ? 5 : 7);
        } else {
            outside += !predictions[next].in_domain;
            put_prediction(file, model, &predictions[next++]);
        }
        putc('\n', file);
    }
    free(predictions);
    free_dataset(&queries);
    return outside;
}

static size_t predict_file(const Options *options, Model model, const Output *output) {
    Input *input = open_input(options, options->arguments[1]);
    Dataset batch = {0};
    size_t outside = 0;
    double done = 0;
    while (read_batch(input, BATCH, &batch)) {
        progress_within("predicting", done, input_progress(input));
        done = input_progress(input);
        outside += predict_batch(options, model, &batch, output->file);
        fflush(output->file);
        check_output(output);
    }
    close_input(input);
    return outside;
}

void run_predict(Options *options) {
    Output output = open_output(options->output);
    Model model = load_model(options, options->arguments[0]);
    size_t outside;
    if (names_input(options->arguments[1])) {
        outside = predict_file(options, model, &output);
    } else {
        Dataset one = load_argument(options, options->arguments[1]);
        outside = predict_batch(options, model, &one, output.file);
        free_dataset(&one);
    }
    close_output(&output);
    if (outside > 0)
        note("%zu prediction%s outside the model's domain: see in_domain", outside,
             outside == 1 ? " lies" : "s lie");
    model.learner->free_model(model.state);
}
