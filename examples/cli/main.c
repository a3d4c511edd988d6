/* The gospa program. This file finds the command, checks its use, and gives help.

   The folder is flat, so that one cc command builds it. A file's first word tells its place:

   options, command_*            the command line; what each command does
   input*, tu*, dataset          files to records: tables, lists, SD files, TU folders
   output*                       files that appear whole, the cells of a CSV file, matrices
   models, learner.h             the kernels by name, and what a command can ask of any model
   molecule_*                    the library's own models, behind that interface
   kernel*, fingerprint, packing a Gaussian process on any other kernel, likewise
   evaluate_*                    folds, scores and the HTML report
   kept*                         distances kept in memory and in a file
   picture, structure, layout*,
   skeleton, geometry.h          the drawing of --svg
   platform*                     all that differs between POSIX and Windows
   *_implementation.c            the two libraries, compiled once

   The rest are small tools: alloc, bytes.h, messages, progress, reals.h and text. A function that
   cannot go on calls `fail`, which ends the program, so no caller has to check. */
#include "commands.h"
#include "messages.h"
#include "models.h"
#include "output.h"
#include "platform.h"
#include "text.h"

#include <string.h>

typedef struct Command {
    const char *name;
    CommandBit bit;
    void (*run)(Options *options);
    int least_arguments, most_arguments;
    const char *usage, *purpose, *details, *example;
} Command;

static const Command commands[] = {
    {"inspect", INSPECT, run_inspect, 1, 1, "FILE", "Check a file, and count each record's atoms",
     "Atoms are the heavy atoms, and bonds those between them.", "molecules.csv --id name"},
    {"distance", DISTANCE, run_distance, 0, 2, "A B | --pairs FILE",
     "The distance between two molecules or graphs, and why",
     "A and B are each a SMILES or a file. Two files are paired row by row; a single\n"
     "record is paired with every record of the other.",
     "'c1ccccc1O' 'c1ccncc1' --explain --svg why.svg"},
    {"matrix", MATRIX, run_matrix, 1, 2, "FILE [FILE2]", "All distances, or all similarities",
     "A row for each record of FILE, and a column for each of FILE2, or of FILE again.",
     "molecules.csv --id name -o distances.csv"},
    {"search", SEARCH, run_search, 2, 2, "QUERY LIBRARY", "The nearest neighbours in a library",
     "QUERY is a SMILES or a file. The results are those of a full scan.",
     "'CC(=O)Oc1ccccc1C(=O)O' library.smi --top 5"},
    {"fit", FIT, run_fit, 1, 1, "FILE --target NAME -o MODEL", "Learn from measurements",
     "Names likely outliers, and identical molecules whose values disagree.",
     "measured.csv --target logS -o solubility.model"},
    {"predict", PREDICT, run_predict, 2, 2, "MODEL FILE", "Predict, with error bars",
     "FILE may be of any length, or a SMILES. sd includes the noise of a measurement.",
     "solubility.model candidates.smi -o predictions.csv"},
    {"evaluate", EVALUATE, run_evaluate, 1, 1, "FILE --target NAME",
     "Measure how well a model predicts rows it has not seen",
     "Cross-validation keeps identical molecules in one fold. --kernel takes a list.",
     "measured.csv --target logS --kernel hybrid,tanimoto --report report.html"},
    {"update", UPDATE, run_update, 2, 2, "MODEL FILE --target NAME -o MODEL",
     "Add measurements to a model", "Only the distances to the new molecules are computed.",
     "solubility.model this-week.csv --target logS -o solubility.model"},
    {"suggest", SUGGEST, run_suggest, 2, 2, "MODEL FILE --maximize | --minimize | --explore",
     "Choose which molecules to measure next",
     "The batch is diverse, and leaves out what the model was trained on.",
     "solubility.model candidates.smi --batch 20 --maximize"},
};

static void print_overview(FILE *file) {
    fputs("Usage: gospa COMMAND ARGUMENTS [OPTIONS]\n\n"
          "Distances between molecules or graphs, and predictions from them.\n\nCommands:\n",
          file);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(file, "  %-9s %s\n", commands[i].name, commands[i].purpose);
    fputs("\nInput is a CSV or TSV table, a .smi list, a .mol or .sdf file, a folder in the TU\n"
          "graph format, or - for standard input. Results are CSV.\n\n"
          "Example:\n  gospa fit measured.csv --target logS -o solubility.model\n"
          "  gospa predict solubility.model candidates.smi\n\n"
          "gospa COMMAND --help gives a command's options, and gospa --version the version.\n",
          file);
}

static void print_help(const Command *command) {
    printf("Usage: gospa %s %s [OPTIONS]\n\n%s.\n%s\n\n", command->name, command->usage,
           command->purpose, command->details);
    if (command->bit & (MATRIX | FIT | EVALUATE))
        print_kernels(stdout, command->bit == MATRIX);
    puts("Options:");
    print_options(stdout, command->bit);
    printf("\nExample:\n  gospa %s %s\n", command->name, command->example);
}

static const Command *find_command(const char *name) {
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return &commands[i];
    fail_usage("there is no command '%s'; see gospa --help", name);
}

/* Only `update` may replace a file that it reads: its model. */
static void refuse_overwriting(const Options *options, CommandBit bit) {
    const char *paths[] = {options->output,      options->svg,
                           options->report,      options->predictions,
                           options->distances,   options->pairs,
                           options->splits,      bit == UPDATE ? NULL : options->arguments[0],
                           options->arguments[1]};
    const size_t written = 5;
    for (size_t i = 0; i < written; i++)
        for (size_t j = i + 1; paths[i] && j < COUNT_OF(paths); j++)
            if (paths[j] &&
                (same_file(paths[i], paths[j]) || (strcmp(paths[i], paths[j]) == 0 && j < written &&
                                                   path_kind(paths[i]) != PATH_DEVICE)))
                fail_usage("%s would be overwritten while it is in use; name another file",
                           paths[i]);
}

static void run_command(const Command *command, int count, char **words) {
    Options options = parse_options(command->name, command->bit, count, words);
    if (options.help) {
        print_help(command);
        return;
    }
    if (options.argument_count < command->least_arguments ||
        options.argument_count > command->most_arguments)
        fail_usage("too %s arguments. Usage: gospa %s %s",
                   options.argument_count < command->least_arguments ? "few" : "many",
                   command->name, command->usage);
    refuse_overwriting(&options, command->bit);
    command->run(&options);
}

int main(int count, char **words) {
    words = start_platform(&count, words);
    if (count < 2) {
        print_overview(stderr);
        return 2;
    }
    int wants_help =
        !strcmp(words[1], "--help") || !strcmp(words[1], "-h") || !strcmp(words[1], "help");
    if (wants_help && count > 2)
        print_help(find_command(words[2]));
    else if (wants_help)
        print_overview(stdout);
    else if (strcmp(words[1], "--version") == 0)
        printf("gospa %d.%d.%d\n", GOSPA_VERSION_MAJOR, GOSPA_VERSION_MINOR, GOSPA_VERSION_PATCH);
    else
        run_command(find_command(words[1]), count - 2, words + 2);
    Output output = open_output(NULL);
    close_output(&output);
    return 0;
}
