/* ---- A fit's options and measurements, checked ---- */
#ifndef GOSPA_MODEL_OPTIONS_H
#define GOSPA_MODEL_OPTIONS_H

#include "state.h"

#define GOSPA_LARGEST_VALUE 1e100 /* so that variances stay finite */

GOSPA_API gospa_fit_options gospa_fit_defaults(void) {
    gospa_fit_options options;
    memset(&options, 0, sizeof options);
    options.metric = gospa_metric_defaults();
    options.metric.tolerance = 1e-2;
    options.power = 1;
    options.landmarks = GOSPA_LANDMARKS_AUTOMATIC;
    return options;
}

GOSPA_PRIVATE int gospa_check_fit_options(gospa_call *call, const gospa_fit_options *options) {
    const char *fault = NULL;
    gospa_metric metric;
    if (!gospa_read_metric(call, &options->metric, &metric))
        return 0;
    if ((unsigned)options->kernel > GOSPA_KERNEL_COUNTS)
        fault = "there is no such kernel";
    else if ((unsigned)options->epsilon_choice > GOSPA_EPSILON_GRID)
        fault = "there is no such way to choose epsilon";
    else if (options->metric.label_distance)
        fault = "a model cannot keep a label_distance";
    else if (!gospa_is_finite(options->power) || options->power <= 0 ||
             options->power > options->metric.p)
        fault = "the power must be above 0 and at most p";
    else if (!gospa_is_finite(options->length) || options->length < 0)
        fault = "the length must be finite and above 0, or 0 to fit it";
    else if (options->form & ~(GOSPA_LARGEST_FRAGMENT | GOSPA_HYDROGEN_NODES))
        fault = "there is no such form of a molecule";
    else if (options->landmarks < GOSPA_LANDMARKS_AUTOMATIC)
        fault = "the number of landmarks is negative";
    return fault ? gospa_fail(call, GOSPA_ERROR_ARGUMENT, "%s", fault) : 1;
}

/* `like`, if given, is a model whose kind the measurements must be of. */
GOSPA_PRIVATE int gospa_check_measurements(gospa_call *call, const gospa_measurements *data,
                                           const gospa_model *like) {
    if (!data)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the measurements are null");
    if (data->count == 0)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "there are no measurements");
    if (!data->values == !data->classes)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "give either values or classes");
    if (like && !like->class_count != !data->classes)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the model is a %s, and needs %s",
                          data->values ? "classifier" : "regression",
                          data->values ? "classes" : "values");
    if (!gospa_check_molecules(call, data->molecules, data->count))
        return 0;
    for (size_t i = 0; i < data->count && !gospa_failed(call); i++) {
        if (data->classes && !data->classes[i])
            gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a class is null");
        else if (data->values && !gospa_is_finite(data->values[i]))
            gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a value is NaN or infinite");
        else if (data->values && fabs(data->values[i]) > GOSPA_LARGEST_VALUE)
            gospa_fail(call, GOSPA_ERROR_LIMIT, "a value is beyond 1e100; change the units");
        else
            continue;
        gospa_blame(call, i);
    }
    return !gospa_failed(call);
}

#endif /* GOSPA_MODEL_OPTIONS_H */
