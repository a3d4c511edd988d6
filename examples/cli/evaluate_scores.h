/* How well held-out records were predicted. */
#ifndef EVALUATE_SCORES_H
#define EVALUATE_SCORES_H

#include "evaluate_splits.h"

typedef struct Outcome {
    const Record *record;
    double predicted;   /* the mean, or the index of the likeliest class */
    double sd;          /* for a regression */
    double probability; /* of that class */
    int is_hit;         /* inside the 95% interval, or the right class */
    double loss;        /* -log of the standardised target's density, or its class's probability */
} Outcome;

typedef struct Scores {
    double rmse, mae, loss, hit_rate;
} Scores;

/* One kernel on all the splits. */
typedef struct Result {
    const char *kernel;
    Outcome *outcomes;                 /* split after split */
    Scores mean;                       /* over the rounds, each with its folds pooled */
    double rmse_error, hit_rate_error; /* standard errors; NaN if there is only one split */
    double seconds;
} Result;

/* The standard deviation of measured records' values. */
double deviation_of(const Dataset *data);

/* Targets are standardised by the split's training records. */
void judge_split(const Dataset *data, const Split *split, const gospa_prediction *predictions,
                 const double *probabilities, Outcome *outcomes);

Scores score(const Outcome *outcomes, size_t count);
void score_result(const Splits *splits, Result *result);

#endif
