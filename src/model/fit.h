/* ---- Fitting a model, and adding to one ---- */
#ifndef GOSPA_MODEL_FIT_H
#define GOSPA_MODEL_FIT_H

#include "engines.h"
#include "options.h"
#include "trust.h"

/* The place of a name among the model's classes, or where it would go. */
GOSPA_PRIVATE int gospa_class_place(const gospa_model *model, const char *name) {
    int place = 0;
    while (place < model->class_count && strcmp(model->class_names[place], name) < 0)
        place++;
    return place;
}

GOSPA_PRIVATE int gospa_add_class(gospa_call *call, gospa_model *model, const char *name) {
    const char **names = model->class_names;
    int place = gospa_class_place(model, name);
    if (place < model->class_count && strcmp(names[place], name) == 0)
        return 1;
    if (model->class_count == GOSPA_MAX_CLASSES)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "there are more than %d classes",
                          GOSPA_MAX_CLASSES);
    for (int k = model->class_count++; k > place; k--)
        names[k] = names[k - 1];
    names[place] = gospa_keep_text(call, model, name, strlen(name));
    return names[place] != NULL;
}

GOSPA_PRIVATE int gospa_gather_classes(gospa_call *call, gospa_model *model,
                                       const gospa_model *previous,
                                       const gospa_measurements *data) {
    for (int k = 0; previous && k < previous->class_count; k++)
        if (!gospa_add_class(call, model, previous->class_names[k]))
            return 0;
    for (size_t i = 0; data->classes && i < data->count; i++)
        if (!gospa_add_class(call, model, data->classes[i]))
            return gospa_blame(call, i);
    return 1;
}

/* Appends a copy of a molecule in this form. `class_name` is null for a regression. */
GOSPA_PRIVATE int gospa_add_measurement(gospa_call *call, gospa_model *model,
                                        const gospa_molecule *molecule, unsigned form,
                                        const char *id, double value, const char *class_name) {
    size_t i = model->training.count;
    model->ids[i] = gospa_keep_text(call, model, id, id ? strlen(id) : 0);
    model->targets[i] = class_name ? gospa_class_place(model, class_name) : value;
    return gospa_set_add(call, &model->arena, &model->training,
                         gospa_derive_molecule(call, &model->arena, molecule, form), i,
                         &model->options) &&
           gospa_advance(call, 1);
}

GOSPA_PRIVATE int gospa_gather_measurements(gospa_call *call, gospa_model *model,
                                            const gospa_model *previous,
                                            const gospa_measurements *data) {
    for (size_t i = 0; previous && i < previous->training.count; i++) {
        double target = previous->targets[i];
        if (!gospa_add_measurement(call, model, previous->training.molecules[i], 0,
                                   previous->ids[i], target,
                                   data->classes ? previous->class_names[(int)target] : NULL))
            return 0;
    }
    for (size_t i = 0; i < data->count; i++)
        if (!gospa_add_measurement(call, model, data->molecules[i], model->options.form,
                                   data->ids ? data->ids[i] : NULL,
                                   data->values ? data->values[i] : 0,
                                   data->classes ? data->classes[i] : NULL))
            return gospa_blame(call, i);
    return 1;
}

GOSPA_PRIVATE int gospa_check_variety(gospa_call *call, const gospa_model *model) {
    double widest = 0;
    if (model->training.count < 2)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a model needs at least two molecules");
    for (size_t i = 1; i < model->training.count; i++)
        widest = GOSPA_MAX(widest, fabs(model->targets[i] - model->targets[0]));
    if (widest == 0)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                          "every molecule has the same %s, so there is nothing to learn",
                          model->class_count ? "class" : "value");
    if (widest < 1 / GOSPA_LARGEST_VALUE)
        return gospa_fail(call, GOSPA_ERROR_LIMIT,
                          "the values differ by less than 1e-100; change the units");
    return 1;
}

/* A model on the previous one's measurements, if it is given, and then on these. The caller frees
   it after a failure. */
GOSPA_PRIVATE gospa_model *gospa_build_model(gospa_call *call, const gospa_model *previous,
                                             const gospa_measurements *data,
                                             const gospa_fit_options *options,
                                             gospa_tuning tuning) {
    size_t count = data->count + (previous ? previous->training.count : 0);
    gospa_model *model = (gospa_model *)gospa_new_object(call, sizeof *model);
    if (!model)
        return NULL;
    model->options = options->like ? options->like->options : *options;
    model->options.metric.user = NULL;
    model->options.memo = NULL;
    if (options->like)
        memcpy(model->parameters, options->like->parameters, sizeof model->parameters);
    if (count > GOSPA_MAX_MOLECULES)
        gospa_fail(call, GOSPA_ERROR_LIMIT, "a model takes at most %d molecules",
                   GOSPA_MAX_MOLECULES);
    else if (gospa_check_fit_options(call, &model->options) &&
             gospa_choose_engine(call, model, count) && gospa_make_room(call, model, count) &&
             gospa_gather_classes(call, model, previous, data) &&
             gospa_stage(call, "preparing molecules", count) &&
             gospa_gather_measurements(call, model, previous, data) &&
             gospa_check_variety(call, model) && gospa_find_replicates(call, model) &&
             model->engine->fit(call, model, previous, tuning, options->memo) &&
             gospa_calibrate(call, model))
        gospa_complete_model(call, model);
    return model;
}

GOSPA_API gospa_status gospa_model_fit(const gospa_context *context, const gospa_measurements *data,
                                       const gospa_fit_options *options, gospa_model **model,
                                       gospa_error *error) {
    gospa_fit_options chosen = options ? *options : gospa_fit_defaults();
    gospa_model *made = NULL;
    gospa_call call;
    gospa_begin(&call, context, error);
    if (!model)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the place for the model is null");
    else if (gospa_check_measurements(&call, data, chosen.like))
        made = gospa_build_model(&call, NULL, data, &chosen,
                                 chosen.like ? GOSPA_TUNE_NONE : GOSPA_TUNE_ALL);
    return gospa_end_with_model(&call, made, model);
}

GOSPA_API gospa_status gospa_model_update(const gospa_context *context, const gospa_model *model,
                                          const gospa_measurements *data, gospa_refit refit,
                                          gospa_model **updated, gospa_error *error) {
    gospa_fit_options options = gospa_fit_defaults();
    gospa_model *made = NULL;
    gospa_call call;
    gospa_begin(&call, context, error);
    options.like = model;
    if (!model || !updated)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the model, or the place for the new one, is null");
    else if ((unsigned)refit > GOSPA_HOLD)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "refit must be GOSPA_REFIT or GOSPA_HOLD");
    else if (gospa_check_measurements(&call, data, model))
        made = gospa_build_model(&call, model, data, &options,
                                 refit == GOSPA_HOLD ? GOSPA_TUNE_NONE : GOSPA_TUNE_WARM);
    return gospa_end_with_model(&call, made, updated);
}

#endif /* GOSPA_MODEL_FIT_H */
