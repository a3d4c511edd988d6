#include "alloc.h"
#include "commands.h"
#include "input.h"
#include "models.h"

#define DEFAULT_BATCH 10

static gospa_goal chosen_goal(const Options *options) {
    if (options->maximize + options->minimize + options->explore != 1)
        fail_usage("suggest needs one of --maximize, --minimize and --explore");
    return options->maximize ? GOSPA_MAXIMIZE : options->minimize ? GOSPA_MINIMIZE : GOSPA_EXPLORE;
}

static void put_suggestions(FILE *file, const Dataset *candidates,
                            const gospa_suggestion *suggestions, size_t count) {
    show_status_line("");
    fputs("rank,row,id,smiles,mean,sd,score\n", file);
    for (size_t i = 0; i < count; i++) {
        const Record *record = &candidates->records[suggestions[i].index];
        fprintf(file, "%zu,%zu", i + 1, record->row);
        put_text_cell(file, record->id);
        put_text_cell(file, record->smiles);
        put_number_cell(file, suggestions[i].mean, PREDICTION_DIGITS);
        put_number_cell(file, suggestions[i].sd, PREDICTION_DIGITS);
        put_number_cell(file, suggestions[i].score, PREDICTION_DIGITS);
        putc('\n', file);
    }
}

void run_suggest(Options *options) {
    gospa_goal goal = chosen_goal(options);
    Output output = open_output(options->output);
    gospa_model *model = load_molecule_model(options, options->arguments[0]);
    Dataset data = load_dataset(options, options->arguments[1]);
    Dataset candidates = without_bad_records(&data);
    size_t wanted = options->batch > 0 ? (size_t)options->batch : DEFAULT_BATCH, found;
    size_t most = wanted < candidates.count ? wanted : candidates.count;
    gospa_molecule **molecules = molecules_of(&candidates);
    gospa_suggestion *suggestions = allocate(most, sizeof *suggestions);
    gospa_error error;
    check_records(gospa_model_suggest(&options->context, model, molecules, candidates.count, goal,
                                      most, suggestions, &found, &error),
                  &error, &candidates);
    if (found == 0)
        note("every candidate is measured already");
    else if (found < wanted)
        note("only %zu of the candidates %s distinct and not yet measured", found,
             found == 1 ? "is" : "are");
    put_suggestions(output.file, &candidates, suggestions, found);
    close_output(&output);
    free(suggestions);
    free(molecules);
    free_dataset(&candidates);
    free_dataset(&data);
    gospa_model_free(model);
}
