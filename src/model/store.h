/* ---- A model's file. docs/formats.md gives the layout. ---- */
#ifndef GOSPA_MODEL_STORE_H
#define GOSPA_MODEL_STORE_H

#include "../chem/store.h"
#include "engines.h"
#include "options.h"
#include "trust.h"

#define GOSPA_MODEL_VERSION 1
#define GOSPA_LARGEST_LOGARITHM 750 /* of a double */

/* The model's real numbers, in the order of the file. */
#define GOSPA_MODEL_REALS(model)                                                                   \
    {                                                                                              \
        &(model)->options.metric.c, &(model)->options.metric.p, &(model)->options.metric.epsilon,  \
            &(model)->options.metric.tolerance, &(model)->options.metric.effort,                   \
            &(model)->options.power, &(model)->options.length, &(model)->log_likelihood,           \
            &(model)->offset, &(model)->noise, &(model)->calibration, &(model)->radius             \
    }

GOSPA_PRIVATE void gospa_put_text(gospa_writer *writer, const char *text) {
    gospa_put_number(writer, strlen(text), 4);
    gospa_put_bytes(writer, text, strlen(text));
}

GOSPA_PRIVATE const char *gospa_get_text(gospa_reader *reader, gospa_model *model) {
    size_t size = (size_t)gospa_get_count(reader, 1);
    const unsigned char *bytes = gospa_get_bytes(reader, size);
    return bytes ? gospa_keep_text(reader->call, model, bytes, size) : NULL;
}

GOSPA_PRIVATE void gospa_put_settings(gospa_writer *writer, const gospa_model *model) {
    const gospa_fit_options *options = &model->options;
    const double *const reals[] = GOSPA_MODEL_REALS(model);
    gospa_put_int(writer, (int)options->kernel);
    gospa_put_int(writer, (int)options->metric.solver);
    gospa_put_int(writer, (int)options->epsilon_choice);
    gospa_put_int(writer, (int)options->form);
    gospa_put_int(writer, options->landmarks);
    gospa_put_number(writer, options->seed, 8);
    for (size_t k = 0; k < GOSPA_COUNT_OF(reals); k++)
        gospa_put_doubles(writer, reals[k], 1);
    gospa_put_doubles(writer, model->parameters, GOSPA_MOST_PARAMETERS);
    gospa_put_int(writer, model->class_count);
    for (int k = 0; k < model->class_count; k++)
        gospa_put_text(writer, model->class_names[k]);
}

GOSPA_PRIVATE int gospa_get_settings(gospa_reader *reader, gospa_model *model) {
    gospa_fit_options *options = &model->options;
    double *const reals[] = GOSPA_MODEL_REALS(model);
    gospa_call trial; /* a bad option here is damage, not the caller's mistake */
    options->kernel = (gospa_kernel)gospa_get_int(reader, 0, GOSPA_KERNEL_COUNTS);
    options->metric.solver = (gospa_solver)gospa_get_int(reader, 0, GOSPA_SOLVER_INTEGER);
    options->epsilon_choice = (gospa_epsilon_choice)gospa_get_int(reader, 0, GOSPA_EPSILON_GRID);
    options->form = (unsigned)gospa_get_int(reader, 0, INT_MAX);
    options->landmarks = gospa_get_int(reader, 0, GOSPA_MAX_MOLECULES);
    options->seed = gospa_get_number(reader, 8);
    for (size_t k = 0; k < GOSPA_COUNT_OF(reals); k++)
        gospa_get_doubles(reader, reals[k], 1);
    gospa_get_doubles(reader, model->parameters, GOSPA_MOST_PARAMETERS);
    model->class_count = gospa_get_int(reader, 0, GOSPA_MAX_CLASSES);
    for (int k = 0; k < model->class_count; k++)
        model->class_names[k] = gospa_get_text(reader, model);
    gospa_begin(&trial, NULL, NULL);
    if (!gospa_check_fit_options(&trial, options))
        return gospa_damaged(reader, trial.error.message);
    for (int p = 0; p < GOSPA_MOST_PARAMETERS; p++)
        if (fabs(model->parameters[p]) > GOSPA_LARGEST_LOGARITHM)
            return gospa_damaged(reader, "a hyperparameter is out of range");
    if (model->class_count == 1 || model->calibration <= 0 ||
        (!model->class_count && model->noise <= 0))
        return gospa_damaged(reader, "its classes, its noise or its calibration cannot be");
    return !gospa_failed(reader->call);
}

GOSPA_PRIVATE void gospa_put_measurement(gospa_writer *writer, const gospa_model *model, size_t i) {
    const gospa_verdict *verdict = &model->verdicts[i];
    gospa_put_molecule(writer, model->training.molecules[i]);
    gospa_put_text(writer, model->ids[i]);
    if (model->class_count) {
        gospa_put_int(writer, (int)model->targets[i]);
        gospa_put_int(writer, verdict->class_index);
        gospa_put_doubles(writer, &verdict->probability, 1);
        gospa_put_doubles(writer, &verdict->own_probability, 1);
    } else {
        const double reals[] = {model->targets[i], verdict->mean, verdict->sd, verdict->stretch};
        gospa_put_doubles(writer, reals, GOSPA_COUNT_OF(reals));
    }
    gospa_put_int(writer, (int)verdict->nearest);
    gospa_put_doubles(writer, &verdict->nearest_distance, 1);
}

GOSPA_PRIVATE int gospa_get_measurement(gospa_reader *reader, gospa_model *model, int count) {
    size_t i = model->training.count;
    gospa_verdict *verdict = &model->verdicts[i];
    if (!gospa_set_add(reader->call, &model->arena, &model->training,
                       gospa_get_molecule(reader, &model->arena), i, &model->options))
        return 0;
    model->ids[i] = gospa_get_text(reader, model);
    if (model->class_count) {
        model->targets[i] = gospa_get_int(reader, 0, model->class_count - 1);
        verdict->class_index = gospa_get_int(reader, 0, model->class_count - 1);
        gospa_get_doubles(reader, &verdict->probability, 1);
        gospa_get_doubles(reader, &verdict->own_probability, 1);
    } else {
        gospa_get_doubles(reader, &model->targets[i], 1);
        gospa_get_doubles(reader, &verdict->mean, 1);
        gospa_get_doubles(reader, &verdict->sd, 1);
        gospa_get_doubles(reader, &verdict->stretch, 1);
    }
    verdict->nearest = (size_t)gospa_get_int(reader, 0, count - 1);
    gospa_get_doubles(reader, &verdict->nearest_distance, 1);
    if (fabs(model->targets[i]) > GOSPA_LARGEST_VALUE || (!model->class_count && verdict->sd <= 0))
        return gospa_damaged(reader, "a value is out of range");
    return gospa_advance(reader->call, 1);
}

GOSPA_PRIVATE int gospa_get_measurements(gospa_reader *reader, gospa_model *model) {
    gospa_call *call = reader->call;
    int count = gospa_get_count(reader, GOSPA_STORED_MOLECULE_BYTES + 40);
    if (count < 2 || count > GOSPA_MAX_MOLECULES)
        return gospa_damaged(reader, "it has too few molecules, or too many");
    if (!gospa_choose_engine(call, model, (size_t)count) ||
        !gospa_make_room(call, model, (size_t)count) ||
        !gospa_stage(call, "preparing molecules", (size_t)count))
        return 0;
    for (int i = 0; i < count; i++)
        if (!gospa_get_measurement(reader, model, count))
            return 0;
    return gospa_find_replicates(call, model);
}

GOSPA_API size_t gospa_model_save(const gospa_model *model, void *buffer, size_t capacity) {
    gospa_writer writer;
    size_t head;
    if (!model)
        return 0;
    writer = gospa_begin_file(buffer, capacity);
    head = gospa_begin_section(&writer, "MODL", GOSPA_MODEL_VERSION);
    gospa_put_settings(&writer, model);
    gospa_put_int(&writer, (int)model->training.count);
    for (size_t i = 0; i < model->training.count; i++)
        gospa_put_measurement(&writer, model, i);
    gospa_end_section(&writer, head);
    head = gospa_begin_section(&writer, model->engine->tag, GOSPA_MODEL_VERSION);
    model->engine->put(&writer, model);
    gospa_end_section(&writer, head);
    return gospa_end_file(&writer);
}

GOSPA_PRIVATE int gospa_get_model(gospa_reader file, gospa_model *model) {
    gospa_reader section;
    if (!gospa_find_section(file, "MODL", GOSPA_MODEL_VERSION, &section))
        return gospa_fail(file.call, GOSPA_ERROR_FORMAT, "the file holds no model of molecules");
    if (!gospa_get_settings(&section, model) || !gospa_get_measurements(&section, model))
        return 0;
    if (!gospa_find_section(file, model->engine->tag, GOSPA_MODEL_VERSION, &section))
        return gospa_damaged(&file, "a section is missing");
    return model->engine->get(&section, model) && gospa_complete_model(file.call, model);
}

GOSPA_API gospa_status gospa_model_load(const gospa_context *context, const void *bytes,
                                        size_t size, gospa_model **model, gospa_error *error) {
    gospa_model *made = NULL;
    gospa_reader file;
    gospa_call call;
    gospa_begin(&call, context, error);
    if (!model)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the place for the model is null");
    else if (gospa_open_file(&call, bytes, size, &file) &&
             (made = (gospa_model *)gospa_new_object(&call, sizeof *made)) != NULL)
        gospa_get_model(file, made);
    return gospa_end_with_model(&call, made, model);
}

#endif /* GOSPA_MODEL_STORE_H */
