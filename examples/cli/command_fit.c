/* The two commands that write a model. */
#include "alloc.h"
#include "commands.h"
#include "messages.h"
#include "models.h"
#include "molecule_learner.h"
#include "input_targets.h"

#include <stdlib.h>
#include <string.h>

static Output open_model_output(const Options *options) {
    if (!options->output)
        fail_usage("%s needs -o MODEL: the file to write", options->command);
    return open_binary_output(options->output);
}

void run_fit(Options *options) {
    if (options->kernel && strchr(options->kernel, ','))
        fail_usage("fit takes one kernel; gospa evaluate compares several");
    Output output = open_model_output(options);
    Dataset data = load_measurements(options, options->arguments[0]);
    Dataset training = training_records(&data);
    Model model = {learner_for(options->kernel, &training), NULL};
    choose_tolerance(options, &training);
    Kept *kept = open_kept_for_fit(options, &data);
    model.state = model.learner->fit(options, &training, kept);
    close_kept(kept);
    model.learner->summarise(model.state, &training);
    save_model(model, &output);
    model.learner->free_model(model.state);
    free_dataset(&training);
    free_dataset(&data);
}

/* So that "Active" this week is last week's "active". The names last as long as the model. */
static void adopt_class_names(const gospa_model *model, Dataset *data) {
    gospa_model_summary summary = gospa_model_describe(model);
    for (int i = 0; i < summary.class_count; i++) {
        int index = find_class(data, summary.class_names[i]);
        if (index >= 0)
            data->class_names[index] = summary.class_names[i];
    }
}

static gospa_model *add_measurements(const Options *options, const gospa_model *model,
                                     const Dataset *added) {
    gospa_measurements measurements = measurements_of(added);
    gospa_model *updated;
    gospa_error error;
    check_records(gospa_model_update(&options->context, model, &measurements,
                                     options->hold ? GOSPA_HOLD : GOSPA_REFIT, &updated, &error),
                  &error, added);
    free_measurements(&measurements);
    return updated;
}

static int is_copy(gospa_training_molecule added, gospa_training_molecule old, int by_id,
                   int is_class) {
    return old.first_identical == added.first_identical &&
           (!by_id || strcmp(old.id, added.id) == 0) &&
           (is_class ? old.class_index == added.class_index : old.value == added.value);
}

/* A file that has grown still holds last week's rows. Taken twice, they would pass for replicates
   without noise. Each earlier measurement accounts for one row. Only an updated model tells which
   molecules are identical. */
static void drop_copies(const gospa_model *updated, Dataset *added) {
    size_t earlier = gospa_model_describe(updated).count - added->count, count = 0;
    char *is_matched = allocate(earlier, 1);
    for (size_t i = 0; i < added->count; i++) {
        gospa_training_molecule molecule = gospa_model_molecule(updated, earlier + i);
        int by_id = added->records[i].is_named;
        size_t old = molecule.first_identical;
        while (old < earlier &&
               (is_matched[old] || !is_copy(molecule, gospa_model_molecule(updated, old), by_id,
                                            added->class_count > 0)))
            old++;
        if (old < earlier)
            is_matched[old] = 1;
        else
            added->records[count++] = added->records[i];
    }
    added->count = count;
    free(is_matched);
}

/* Takes the place of `model`, and leaves in `added` the records that were new to it. */
static gospa_model *update_model(const Options *options, gospa_model *model, Dataset *added) {
    size_t given = added->count;
    gospa_model *updated = add_measurements(options, model, added);
    drop_copies(updated, added);
    if (added->count < given) {
        note("%s: left out %zu row%s that the model holds already", added->name,
             given - added->count, plural(given - added->count));
        gospa_model_free(updated);
        if (added->count == 0)
            return model;
        updated = add_measurements(options, model, added);
    }
    gospa_model_free(model);
    return updated;
}

void run_update(Options *options) {
    Output output = open_model_output(options);
    gospa_model *model = load_molecule_model(options, options->arguments[0]);
    Dataset data = load_measurements(options, options->arguments[1]);
    adopt_class_names(model, &data);
    Dataset added = training_records(&data);
    gospa_model *updated = update_model(options, model, &added);
    note("added %zu measurement%s", added.count, plural(added.count));
    summarise_model(updated, &added);
    save_model((Model){&molecule_learner, updated}, &output);
    gospa_model_free(updated);
    free_dataset(&added);
    free_dataset(&data);
}
