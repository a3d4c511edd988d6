/* The two commands that write a model. */
#include "commands.h"
#include "messages.h"
#include "models.h"
#include "molecule_learner.h"
#include "input_targets.h"

#include <string.h>

static Output open_model_output(const Options *options) {
    if (!options->output)
        fail_usage("%s needs -o MODEL: the file to write", options->command);
    return open_output(options->output);
}

void run_fit(Options *options) {
    if (options->kernel && strchr(options->kernel, ','))
        fail_usage("fit takes one kernel; gospa evaluate compares several");
    Output output = open_model_output(options);
    Dataset data = load_measurements(options, options->arguments[0]);
    Dataset training = training_records(&data);
    Model model = {learner_for(options->kernel, &training), NULL};
    Kept *kept = open_kept_for_fit(options, &data);
    model.state = model.learner->fit(options, &training, kept);
    close_kept(kept);
    model.learner->summarise(model.state, &training);
    save_model(model, &output);
    model.learner->free_model(model.state);
    free_dataset(&training);
    free_dataset(&data);
}

/* So that "Active" this week is last week's "active". */
static void adopt_class_names(const gospa_model_summary *summary, Dataset *data) {
    for (int i = 0; i < summary->class_count; i++) {
        int index = find_class(data, summary->class_names[i]);
        if (index >= 0)
            data->class_names[index] = summary->class_names[i];
    }
}

void run_update(Options *options) {
    Output output = open_model_output(options);
    gospa_model *model = load_molecule_model(options, options->arguments[0]), *updated;
    gospa_model_summary summary = gospa_model_describe(model);
    gospa_error error;
    Dataset data = load_measurements(options, options->arguments[1]);
    adopt_class_names(&summary, &data);
    Dataset added = training_records(&data);
    gospa_measurements measurements = measurements_of(&added);
    check_records(gospa_model_update(&options->context, model, &measurements,
                                     options->hold ? GOSPA_HOLD : GOSPA_REFIT, &updated, &error),
                  &error, &added);
    gospa_model_free(model);
    note("added %zu measurement%s", added.count, plural(added.count));
    summarise_model(updated, &added);
    save_model((Model){&molecule_learner, updated}, &output);
    gospa_model_free(updated);
    free_measurements(&measurements);
    free_dataset(&added);
    free_dataset(&data);
}
