#include "alloc.h"
#include "commands.h"
#include "input.h"
#include "output.h"
#include "progress.h"
#include "reals.h"

#define DEFAULT_TOP 10

static gospa_library *prepare(const Options *options, const Dataset *members) {
    gospa_metric metric = chosen_metric(options, gospa_metric_defaults());
    gospa_graph *graphs = graphs_of(members);
    gospa_library *library;
    gospa_error error;
    check_records(
        gospa_library_create(&options->context, graphs, members->count, &metric, &library, &error),
        &error, members);
    free(graphs);
    return library;
}

static void put_neighbours(FILE *file, const Record *query, const Dataset *members,
                           const gospa_neighbour *neighbours, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const Record *member = &members->records[neighbours[i].index];
        put_text(file, query->id);
        fprintf(file, ",%zu,%zu", i + 1, member->row);
        put_text_cell(file, member->id);
        put_text_cell(file, member->smiles);
        put_number_cell(file, neighbours[i].distance, DISTANCE_DIGITS);
        putc('\n', file);
    }
}

static void search_each(const Options *options, const Dataset *queries, const Dataset *members,
                        const Output *output) {
    gospa_library *library = prepare(options, members);
    size_t most = options->top > 0          ? (size_t)options->top
                  : is_nan(options->within) ? DEFAULT_TOP
                                            : SIZE_MAX;
    most = most < members->count ? most : members->count;
    gospa_neighbour *neighbours = allocate(most, sizeof *neighbours);
    show_status_line("");
    fputs("query,rank,row,id,smiles,distance\n", output->file);
    for (size_t i = 0; i < queries->count; i++) {
        gospa_error error;
        size_t found;
        progress_within("searching", (double)i / (double)queries->count,
                        (double)(i + 1) / (double)queries->count);
        check(gospa_library_search(&options->context, library, &queries->records[i].graph, most,
                                   given_or(options->within, HUGE_VAL), neighbours, &found, &error),
              &error, NULL);
        show_streaming_progress(output->file, "searching", 1);
        put_neighbours(output->file, &queries->records[i], members, neighbours, found);
        check_output(output);
    }
    free(neighbours);
    gospa_library_free(library);
}

void run_search(Options *options) {
    Output output = open_output(options->output);
    Dataset all_queries = load_argument(options, options->arguments[0]);
    Dataset all_members = load_dataset(options, options->arguments[1]);
    check_comparable(&all_queries, &all_members);
    Dataset queries = without_bad_records(&all_queries);
    Dataset members = without_bad_records(&all_members);
    search_each(options, &queries, &members, &output);
    close_output(&output);
    free_dataset(&queries);
    free_dataset(&members);
    free_dataset(&all_queries);
    free_dataset(&all_members);
}
