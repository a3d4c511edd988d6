/* ---- How far a model can be trusted: calibration, domain, outliers and replicates ---- */
#ifndef GOSPA_MODEL_TRUST_H
#define GOSPA_MODEL_TRUST_H

#include "state.h"

#define GOSPA_NORMAL_95 1.959963984540054 /* deviations that hold 95% of a normal variable */
#define GOSPA_DOMAIN_SHARE 0.99           /* of training molecules that lie in the others' domain */
#define GOSPA_UNLIKELY_CLASS 0.02

/* A verdict's deviation with its stretch. One below 1 narrows only what is beyond the noise. */
GOSPA_PRIVATE double gospa_stretched_sd(const gospa_model *model, const gospa_verdict *verdict) {
    double stretch = verdict->stretch > 0 ? verdict->stretch : 1;
    if (stretch >= 1)
        return stretch * verdict->sd;
    return hypot(stretch * verdict->sd, sqrt(1 - stretch * stretch) * model->noise);
}

/* The value that this share of the values does not pass. */
GOSPA_PRIVATE double gospa_quantile(const double *values, size_t count, double share, int *order) {
    gospa_sort_indices(order, count, order + count, gospa_by_value, values);
    return values[order[GOSPA_MIN((size_t)(share * (double)count), count - 1)]];
}

/* The least factor on deviations, from 1 up, with which the left-out errors are no larger than
   expected in the mean square, and 95% of them lie in their intervals. Those errors flatter a small
   set, on which the hyperparameters were fitted too, so it gains a little more. */
GOSPA_PRIVATE double gospa_calibration(const gospa_model *model, double *surprises, int *order) {
    size_t count = model->training.count;
    double squares = 0, factor;
    for (size_t i = 0; i < count; i++) {
        surprises[i] = fabs(model->targets[i] - model->verdicts[i].mean) /
                       gospa_stretched_sd(model, &model->verdicts[i]);
        squares += surprises[i] * surprises[i];
    }
    factor = gospa_quantile(surprises, count, 0.95, order) / GOSPA_NORMAL_95;
    factor = GOSPA_MAX(factor, sqrt(squares / (double)count));
    return GOSPA_MAX(factor, 1.0) * sqrt(1 + 5 / (double)count);
}

/* Sets the calibration and the domain's radius from the verdicts. */
GOSPA_PRIVATE int gospa_calibrate(gospa_call *call, gospa_model *model) {
    size_t count = model->training.count;
    double *values = GOSPA_SCRATCH(call, double, count);
    int *order = GOSPA_SCRATCH(call, int, count + count / 2);
    if (!values || !order)
        return 0;
    for (size_t i = 0; i < count; i++)
        values[i] = model->verdicts[i].nearest_distance;
    model->radius = gospa_quantile(values, count, GOSPA_DOMAIN_SHARE, order);
    model->calibration = model->class_count ? 1 : gospa_calibration(model, values, order);
    return 1;
}

/* Two measurements disagree if they differ by more than 95% of repeats would. They inflate the
   fitted noise themselves, so half the deviation of the whole set is enough in any case. */
GOSPA_PRIVATE double gospa_tolerated_difference(const gospa_model *model) {
    double squares = 0;
    if (model->class_count)
        return 0;
    for (size_t i = 0; i < model->training.count; i++)
        squares += pow((model->targets[i] - model->offset) / model->noise, 2);
    return model->noise * GOSPA_MIN(GOSPA_NORMAL_95 * sqrt(2.0),
                                    sqrt(squares / (double)model->training.count) / 2);
}

GOSPA_PRIVATE int gospa_find_disagreements(gospa_call *call, gospa_model *model) {
    size_t count = model->training.count;
    double *least = GOSPA_SCRATCH(call, double, 2 * count), *most;
    double tolerated = gospa_tolerated_difference(model);
    if (!least)
        return 0;
    most = least + count;
    for (size_t i = 0; i < count; i++) {
        size_t first = model->first_identical[i];
        double value = model->targets[i];
        least[first] = i == first ? value : GOSPA_MIN(least[first], value);
        most[first] = i == first ? value : GOSPA_MAX(most[first], value);
        model->disagrees[first] = (char)(most[first] - least[first] > tolerated);
    }
    return 1;
}

/* Sets all that follows from what a model's file holds. */
GOSPA_PRIVATE int gospa_complete_model(gospa_call *call, gospa_model *model) {
    gospa_mixture mixture = gospa_mixture_for(call, &model->options);
    model->term_count = mixture.term_count;
    for (int t = 0; t < mixture.term_count; t++) {
        model->term_names[t] = mixture.terms[t].name;
        model->term_weights[t] = exp(model->parameters[mixture.first_parameter[t]]);
    }
    for (size_t i = 0; i < model->training.count; i++) {
        gospa_graph graph = gospa_molecule_graph(model->training.molecules[i]);
        for (int node = 0; node < graph.node_count; node++) {
            size_t *holder = &model->holders[graph.labels[node]];
            *holder = *holder == 0 || *holder == i + 1 ? i + 1 : GOSPA_MANY_HOLDERS;
        }
    }
    return gospa_find_disagreements(call, model);
}

/* A verdict as the host gets it. `left_out` is the molecule's index plus 1 if it is a training
   molecule, whose own elements then do not count as seen, and otherwise 0. */
GOSPA_PRIVATE gospa_prediction gospa_pronounce(const gospa_model *model,
                                               const gospa_molecule *molecule,
                                               const gospa_verdict *verdict, size_t left_out) {
    gospa_graph graph = gospa_molecule_graph(molecule);
    gospa_prediction prediction;
    memset(&prediction, 0, sizeof prediction);
    prediction.mean = verdict->mean;
    prediction.sd = model->calibration * gospa_stretched_sd(model, verdict);
    prediction.lower95 = prediction.mean - GOSPA_NORMAL_95 * prediction.sd;
    prediction.upper95 = prediction.mean + GOSPA_NORMAL_95 * prediction.sd;
    prediction.class_index = verdict->class_index;
    prediction.probability = verdict->probability;
    prediction.nearest = verdict->nearest;
    prediction.nearest_distance = verdict->nearest_distance;
    prediction.in_domain = verdict->nearest_distance <= model->radius;
    for (int node = 0; node < graph.node_count; node++) {
        size_t holder = model->holders[graph.labels[node]];
        prediction.in_domain &= holder != 0 && holder != left_out;
    }
    return prediction;
}

/* An outlier is further out than the worst of so many normal errors is expected to be. */
GOSPA_PRIVATE int gospa_is_outlier(const gospa_model *model, size_t i) {
    double worst = sqrt(2 * log((double)model->training.count));
    if (model->class_count)
        return model->verdicts[i].own_probability * model->class_count < 2 * GOSPA_UNLIKELY_CLASS;
    return gospa_surprise(model, i) > GOSPA_MAX(worst, 2.5);
}

GOSPA_API gospa_training_molecule gospa_model_molecule(const gospa_model *model, size_t index) {
    gospa_training_molecule result;
    memset(&result, 0, sizeof result);
    if (!model || index >= model->training.count)
        return result;
    result.id = model->ids[index];
    if (model->class_count)
        result.class_index = (int)model->targets[index];
    else
        result.value = model->targets[index];
    result.left_out = gospa_pronounce(model, model->training.molecules[index],
                                      &model->verdicts[index], index + 1);
    result.outlier = gospa_is_outlier(model, index);
    result.first_identical = model->first_identical[index];
    result.disagrees = model->disagrees[result.first_identical] != 0;
    return result;
}

GOSPA_PRIVATE double gospa_left_out_error(const gospa_model *model) {
    double count = (double)model->training.count, error = 0;
    for (size_t i = 0; i < model->training.count; i++)
        error = model->class_count
                    ? error + (model->verdicts[i].class_index != (int)model->targets[i])
                    : hypot(error, model->verdicts[i].mean - model->targets[i]);
    return error / (model->class_count ? count : sqrt(count));
}

GOSPA_API gospa_model_summary gospa_model_describe(const gospa_model *model) {
    gospa_model_summary summary;
    memset(&summary, 0, sizeof summary);
    if (!model)
        return summary;
    summary.options = model->options;
    if (model->options.length == 0 && model->options.kernel != GOSPA_KERNEL_COUNTS)
        summary.options.length = exp(model->parameters[1]);
    summary.count = model->training.count;
    summary.class_count = model->class_count;
    summary.class_names = model->class_names;
    summary.term_count = model->term_count;
    summary.term_names = model->term_names;
    summary.term_weights = model->term_weights;
    summary.log_likelihood = model->log_likelihood;
    summary.offset = model->offset;
    summary.noise = model->noise;
    summary.calibration = model->calibration;
    summary.domain_radius = model->radius;
    summary.left_out_error = gospa_left_out_error(model);
    return summary;
}

#endif /* GOSPA_MODEL_TRUST_H */
