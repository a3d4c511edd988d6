#include "evaluate_scores.h"

#include <math.h>

#define LOG_ROOT_TWO_PI 0.91893853320467274
#define LEAST_PROBABILITY 1e-15 /* of a class that the training records lack */

double deviation_of(const Dataset *data) {
    double mean = 0, squares = 0, count = (double)data->count;
    for (size_t i = 0; i < data->count; i++)
        mean += data->records[i].value / count;
    for (size_t i = 0; i < data->count; i++)
        squares += pow(data->records[i].value - mean, 2);
    return sqrt(squares / count);
}

static double training_deviation(const Dataset *data, const Split *split) {
    Dataset training = select_records(data, split->training, split->training_count);
    double deviation = deviation_of(&training);
    free_dataset(&training);
    return deviation > 0 ? deviation : 1;
}

static Outcome judge_value(const Record *record, const gospa_prediction *prediction, double scale) {
    double z = (record->value - prediction->mean) / prediction->sd;
    return (Outcome){.record = record,
                     .predicted = prediction->mean,
                     .sd = prediction->sd,
                     .is_hit = record->value >= prediction->lower95 &&
                               record->value <= prediction->upper95,
                     .loss = LOG_ROOT_TWO_PI + log(prediction->sd / scale) + z * z / 2};
}

static Outcome judge_class(const Record *record, const double *probabilities, int class_count) {
    int likeliest = 0, measured = (int)record->value;
    for (int k = 1; k < class_count; k++)
        likeliest = probabilities[k] > probabilities[likeliest] ? k : likeliest;
    return (Outcome){.record = record,
                     .predicted = likeliest,
                     .probability = probabilities[likeliest],
                     .is_hit = likeliest == measured,
                     .loss = -log(fmax(probabilities[measured], LEAST_PROBABILITY))};
}

void judge_split(const Dataset *data, const Split *split, const gospa_prediction *predictions,
                 const double *probabilities, Outcome *outcomes) {
    double scale = training_deviation(data, split);
    for (size_t i = 0; i < split->test_count; i++) {
        const Record *record = &data->records[split->test[i]];
        outcomes[i] = data->class_count
                          ? judge_class(record, probabilities + i * (size_t)data->class_count,
                                        data->class_count)
                          : judge_value(record, &predictions[i], scale);
    }
}

static void add_scores(Scores *sum, Scores term, double weight) {
    sum->rmse += weight * term.rmse;
    sum->mae += weight * term.mae;
    sum->loss += weight * term.loss;
    sum->hit_rate += weight * term.hit_rate;
}

Scores score(const Outcome *outcomes, size_t count) {
    Scores scores = {0, 0, 0, 0};
    for (const Outcome *outcome = outcomes; outcome < outcomes + count; outcome++) {
        double miss = fabs(outcome->predicted - outcome->record->value);
        add_scores(&scores, (Scores){miss * miss, miss, outcome->loss, outcome->is_hit},
                   1 / (double)count);
    }
    scores.rmse = sqrt(scores.rmse);
    return scores;
}

/* The mean score of groups of `size` splits. */
static Scores mean_score(const Splits *splits, const Outcome *outcomes, size_t size) {
    Scores mean = {0, 0, 0, 0};
    size_t pooled = 0;
    for (size_t i = 0; i < splits->count; i++) {
        pooled += splits->items[i].test_count;
        if ((i + 1) % size == 0) {
            add_scores(&mean, score(outcomes, pooled), (double)size / (double)splits->count);
            outcomes += pooled;
            pooled = 0;
        }
    }
    return mean;
}

/* Repeating a cross-validation brings no new data, so only one round's folds count as draws. */
void score_result(const Splits *splits, Result *result) {
    Scores centre = mean_score(splits, result->outcomes, 1);
    double draws = (double)(splits->per_round > 1 ? splits->per_round : splits->count);
    double divisor = splits->count > 1 ? (double)(splits->count - 1) * draws : NAN;
    double rmse_squares = 0, hit_squares = 0;
    const Outcome *outcomes = result->outcomes;
    for (size_t i = 0; i < splits->count; outcomes += splits->items[i++].test_count) {
        Scores scores = score(outcomes, splits->items[i].test_count);
        rmse_squares += pow(scores.rmse - centre.rmse, 2);
        hit_squares += pow(scores.hit_rate - centre.hit_rate, 2);
    }
    result->mean = mean_score(splits, result->outcomes, splits->per_round);
    result->rmse_error = sqrt(rmse_squares / divisor);
    result->hit_rate_error = sqrt(hit_squares / divisor);
}
