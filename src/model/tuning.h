/* ---- Choosing the hyperparameters, epsilon among them, by the marginal likelihood ---- */
#ifndef GOSPA_MODEL_TUNING_H
#define GOSPA_MODEL_TUNING_H

#include "../gp/tune.h"
#include "gram.h"
#include "state.h"

#define GOSPA_WEIGHT_SPREAD 2.0 /* of the priors on logarithms */
#define GOSPA_LENGTH_SPREAD 1.0
#define GOSPA_LEAST_SAMPLE 300    /* on which epsilon is sought, or an eighth of the set */
#define GOSPA_WORTHWHILE_GAIN 2.0 /* in log likelihood, for which the search leaves an epsilon */
#define GOSPA_GRID_POINTS 16

/* A Gaussian process's problem on a Gram table. It points into itself, so it is never copied. */
typedef struct gospa_study {
    gospa_gram gram;
    gospa_problem problem;
    gospa_parameter parameters[GOSPA_MOST_PARAMETERS];
} gospa_study;

/* `index` is that of the molecules whose targets these are. */
GOSPA_PRIVATE int gospa_study_new(gospa_call *call, const gospa_model *model,
                                  const gospa_index *index, const double *targets, size_t count,
                                  gospa_study *study) {
    memset(study, 0, sizeof *study);
    if (!gospa_gram_new(call, &model->options, index, count, &study->gram))
        return 0;
    study->problem.count = count;
    study->problem.targets = targets;
    study->problem.class_count = model->class_count;
    study->problem.covariance = gospa_gram_row;
    study->problem.data = &study->gram;
    study->problem.parameters = study->parameters;
    study->problem.parameter_count = gospa_parameter_count(&study->gram.mixture);
    return 1;
}

/* The priors expect the terms to share the variance equally, and each to decay over the width of
   the set. A term that stands alone has no others to be kept in step with, and is left far freer.
 */
GOSPA_PRIVATE void gospa_set_priors(const gospa_model *model, gospa_study *study) {
    const gospa_mixture *mixture = &study->gram.mixture;
    double scales[GOSPA_CHANNELS] = {0}, freedom = mixture->term_count == 1 ? 3 : 1;
    gospa_parameter *parameter = study->parameters;
    for (int channel = 0; channel < GOSPA_CHANNELS; channel++)
        if (gospa_reads(mixture->channels, channel))
            scales[channel] = log(gospa_channel_scale(&study->gram, channel));
    for (int t = 0; t < mixture->term_count; t++) {
        const gospa_term *term = &mixture->terms[t];
        int lengths = mixture->first_parameter[t + 1] - mixture->first_parameter[t] - 1;
        gospa_parameter *weight = parameter++;
        double centre = term->decays - log(mixture->term_count);
        for (int channel = 0; channel < GOSPA_CHANNELS; channel++) {
            if (gospa_reads(term->channels, channel) && term->decays)
                *parameter++ = gospa_free_parameter(scales[channel] + log(lengths) + 0.5,
                                                    freedom * GOSPA_LENGTH_SPREAD);
            else if (gospa_reads(term->channels, channel))
                centre -= scales[channel];
        }
        *weight = gospa_free_parameter(centre, freedom * GOSPA_WEIGHT_SPREAD);
    }
    *parameter = gospa_likelihood_parameter(model->class_count);
    if (model->options.length > 0 && model->options.kernel != GOSPA_KERNEL_COUNTS) {
        gospa_parameter *length = &study->parameters[1];
        *length = gospa_free_parameter(log(model->options.length), 0);
        length->least = length->most = length->value;
    }
}

GOSPA_PRIVATE void gospa_start_from(gospa_study *study, const double *values) {
    for (int p = 0; p < study->problem.parameter_count; p++)
        study->parameters[p].value = values[p];
    study->problem.warm = 1;
}

/* Tunes a study that has its distances into `values`. `start`, if given, is the optimum for
   `start_count` molecules. If those are few, it pays to pass through subsets of the sizes between.
 */
GOSPA_PRIVATE int gospa_tune_study(gospa_call *call, const gospa_model *model, gospa_study *study,
                                   const double *start, size_t start_count, double *values,
                                   double *score) {
    gospa_set_priors(model, study);
    if (start)
        gospa_start_from(study, start);
    study->problem.warm = start && 4 * start_count > study->problem.count;
    if (!gospa_tune(call, &study->problem, score))
        return 0;
    for (int p = 0; p < study->problem.parameter_count; p++)
        values[p] = study->parameters[p].value;
    return 1;
}

/* The best epsilon so far is the model's. */
typedef struct gospa_contest {
    gospa_model *model;
    const gospa_memo *memo;
    const gospa_set *set;
    gospa_study *study;
    float *best, *trial; /* triangles */
    int entries;
    double score;
} gospa_contest;

/* Returns whether this epsilon beat the best by the margin. */
GOSPA_PRIVATE int gospa_try_epsilon(gospa_call *call, gospa_contest *contest, double epsilon,
                                    double margin) {
    gospa_model *model = contest->model;
    gospa_metric metric = model->options.metric;
    double values[GOSPA_MOST_PARAMETERS] = {0}, score;
    int is_first = contest->entries++ == 0;
    metric.epsilon = epsilon;
    contest->study->gram.channels[GOSPA_DISTANCE_CHANNEL] = contest->trial;
    if (!gospa_measure_triangle(call, &metric, contest->memo, contest->set, 0, contest->trial) ||
        !gospa_tune_study(call, model, contest->study, is_first ? NULL : model->parameters,
                          contest->set->count, values, &score) ||
        !(is_first || score > contest->score + margin))
        return 0;
    contest->score = score;
    model->options.metric.epsilon = epsilon;
    memcpy(model->parameters, values, sizeof values);
    memcpy(contest->best, contest->trial, gospa_triangle(contest->set->count) * sizeof(float));
    return 1;
}

/* Climbs in steps of c/5, upward first, between 0 and c. Epsilon is rounded to six digits of c, so
   that the usual steps land on the same numbers as the grid and as a user types. */
GOSPA_PRIVATE void gospa_climb_epsilon(gospa_call *call, gospa_contest *contest) {
    const gospa_metric start = contest->model->options.metric;
    double digits = pow(10, 6 - floor(log10(start.c)));
    int moved = 0;
    gospa_try_epsilon(call, contest, start.epsilon, 0);
    for (int direction = 1; direction >= -1 && !moved; direction -= 2)
        for (int steps = direction;; steps += direction) {
            double epsilon = floor((start.epsilon + steps * start.c / 5) * digits + 0.5) / digits;
            if (!(epsilon >= 0 && epsilon <= GOSPA_MAX(start.c, start.epsilon)) ||
                !gospa_try_epsilon(call, contest, epsilon, GOSPA_WORTHWHILE_GAIN))
                break;
            moved = 1;
        }
}

/* Sets the model's epsilon and parameters to the best for a study, and `distances` to that
   epsilon's. */
GOSPA_PRIVATE int gospa_hold_contest(gospa_call *call, gospa_model *model, const gospa_memo *memo,
                                     const gospa_set *set, gospa_study *study, float *distances) {
    gospa_contest contest = {model, memo, set, study, distances, NULL, 0, 0};
    if (!(contest.trial = GOSPA_SCRATCH(call, float, gospa_triangle(set->count))))
        return 0;
    if (model->options.epsilon_choice == GOSPA_EPSILON_GRID)
        for (int point = 0; point < GOSPA_GRID_POINTS; point++)
            gospa_try_epsilon(call, &contest, point / 5.0, 0);
    else
        gospa_climb_epsilon(call, &contest);
    study->gram.channels[GOSPA_DISTANCE_CHANNEL] = distances;
    return !gospa_failed(call);
}

/* Holds the contest among `size` of the set's molecules. */
GOSPA_PRIVATE int gospa_search_sample(gospa_call *call, gospa_model *model, const gospa_memo *memo,
                                      const gospa_set *set, const double *targets, size_t size) {
    gospa_block *mark = call->scratch.newest;
    int *indices = GOSPA_SCRATCH(call, int, size);
    double *sample_targets = GOSPA_SCRATCH(call, double, size);
    float *distances = GOSPA_SCRATCH(call, float, gospa_triangle(size));
    gospa_set sample;
    gospa_index index;
    gospa_study study;
    if (!indices || !sample_targets || !distances)
        return 0;
    gospa_draw_rising(model->options.seed, set->count, size, indices);
    for (size_t k = 0; k < size; k++)
        sample_targets[k] = targets[indices[k]];
    if (!gospa_subset(call, &call->scratch, set, indices, size, &sample) ||
        !gospa_index_new(call, &call->scratch, sample.profiles, size, &index) ||
        !gospa_study_new(call, model, &index, sample_targets, size, &study) ||
        !gospa_hold_contest(call, model, memo, &sample, &study, distances))
        return 0;
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

/* Does the tuning that is asked for on a study of the set, and leaves the study at the model's
   parameters. Fills `distances`, a triangle whose first `known` rows are there, and which is null
   for the kernel of counts. */
GOSPA_PRIVATE int gospa_tune_model(gospa_call *call, gospa_model *model, gospa_tuning tuning,
                                   const gospa_memo *memo, const gospa_set *set, gospa_study *study,
                                   float *distances, size_t known) {
    gospa_epsilon_choice choice = model->options.epsilon_choice;
    size_t size = GOSPA_MAX(GOSPA_LEAST_SAMPLE, set->count / 8);
    int seeks = tuning == GOSPA_TUNE_ALL && distances && choice != GOSPA_EPSILON_FIXED;
    double score;
    study->gram.channels[GOSPA_DISTANCE_CHANNEL] = distances;
    if (seeks && (choice == GOSPA_EPSILON_GRID || set->count <= size + size / 2)) {
        gospa_hold_contest(call, model, memo, set, study, distances);
    } else {
        if (seeks && !gospa_search_sample(call, model, memo, set, study->problem.targets, size))
            return 0;
        if (distances &&
            !gospa_measure_triangle(call, &model->options.metric, memo, set, known, distances))
            return 0;
        if (tuning != GOSPA_TUNE_NONE)
            gospa_tune_study(call, model, study,
                             seeks || tuning == GOSPA_TUNE_WARM ? model->parameters : NULL,
                             seeks ? size : known, model->parameters, &score);
    }
    gospa_start_from(study, model->parameters);
    return !gospa_failed(call);
}

#endif /* GOSPA_MODEL_TUNING_H */
