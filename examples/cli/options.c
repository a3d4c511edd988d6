#include "options.h"

#include "messages.h"
#include "platform.h"
#include "progress.h"
#include "reals.h"
#include "text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef enum ValueKind {
    SWITCH,
    TEXT,
    WORD, /* one of those that `value` lists */
    WHOLE_FROM_0,
    WHOLE_FROM_1,
    WHOLE_FROM_2,
    REAL_FROM_0,
    REAL_FROM_1,
    REAL_ABOVE_0
} ValueKind;

typedef struct Option {
    const char *name, *value;
    ValueKind kind;
    int commands;
    size_t offset;
    const char *help;
} Option;

#define EVERY 0xffff
#define LEARNING (FIT | EVALUATE)
#define KERNELS (LEARNING | MATRIX)
#define METRIC (KERNELS | DISTANCE | SEARCH)
#define TARGETS (KERNELS | UPDATE)
#define AT(field) offsetof(Options, field)

// clang-format off
static const Option known[] = {
    {"output", "FILE", TEXT, EVERY, AT(output), "write to FILE, whole or not at all; also -o"},
    {"target", "NAME", TEXT, TARGETS, AT(target), "the column or SD field of the measurements"},
    {"classify", NULL, SWITCH, KERNELS, AT(classify), "the target is a class"},
    {"pairs", "FILE", TEXT, DISTANCE, AT(pairs), "a table of SMILES, with columns a and b"},
    {"explain", NULL, SWITCH, DISTANCE, AT(explain), "add the four parts and an atom mapping"},
    {"svg", "FILE", TEXT, DISTANCE, AT(svg), "draw the explanation of one pair"},
    {"part", "node|unassigned|edge", WORD, MATRIX, AT(part), "one factor of the similarity"},
    {"format", "csv|npy|libsvm", WORD, MATRIX, AT(format), "the matrix's format (csv; npy for -o FILE.npy)"},
    {"top", "K", WHOLE_FROM_1, SEARCH, AT(top), "the K nearest (10, unless --within is given)"},
    {"within", "D", REAL_FROM_0, SEARCH, AT(within), "only those at most D away"},
    {"splits", "FILE", TEXT, EVALUATE, AT(splits), "a line of test rows for each split"},
    {"folds", "K", WHOLE_FROM_2, EVALUATE, AT(folds), "folds of the cross-validation (10)"},
    {"repeats", "N", WHOLE_FROM_1, EVALUATE, AT(repeats), "how often to repeat it (1)"},
    {"per-split", NULL, SWITCH, EVALUATE, AT(per_split), "a row for each kernel and split"},
    {"predictions", "FILE", TEXT, EVALUATE, AT(predictions), "write each test prediction as CSV"},
    {"report", "FILE", TEXT, EVALUATE, AT(report), "write an HTML page with plots"},
    {"hold", NULL, SWITCH, UPDATE, AT(hold), "keep the hyperparameters as they are"},
    {"batch", "K", WHOLE_FROM_1, SUGGEST, AT(batch), "how many to suggest (10)"},
    {"maximize", NULL, SWITCH, SUGGEST, AT(maximize), "look for high values"},
    {"minimize", NULL, SWITCH, SUGGEST, AT(minimize), "look for low values"},
    {"explore", NULL, SWITCH, SUGGEST, AT(explore), "look where the model knows least"},
    {"kernel", "NAME", TEXT, KERNELS, AT(kernel), "one of the kernels named above"},
    {"landmarks", "M", WHOLE_FROM_0, LEARNING, AT(landmarks), "a sparse model on M molecules; 0 for a full one"},
    {"distances", "FILE", TEXT, KERNELS, AT(distances), "keep distances in FILE, to resume or reuse them"},
    {"smiles", "NAME", TEXT, EVERY, AT(smiles), "the column of SMILES (smiles)"},
    {"id", "NAME", TEXT, EVERY, AT(id), "the column or SD field of names (id)"},
    {"decimal", "point|comma", WORD, TARGETS, AT(decimal), "the target's decimal mark, to settle 1,234"},
    {"strict", NULL, SWITCH, EVERY, AT(strict), "fail on a bad record"},
    {"attributes", NULL, SWITCH, METRIC | INSPECT, AT(attributes), "a TU folder's node vectors, not its labels"},
    {"hydrogens", NULL, SWITCH, METRIC, AT(hydrogens), "make a node of each hydrogen"},
    {"largest-fragment", NULL, SWITCH, METRIC | INSPECT, AT(largest_fragment), "drop counter-ions and solvents"},
    {"c", "C", REAL_ABOVE_0, METRIC, AT(c), "an unassigned node costs C^P/2 (3)"},
    {"p", "P", REAL_FROM_1, METRIC, AT(p), "the metric's exponent (2)"},
    {"epsilon", "E", REAL_FROM_0, METRIC, AT(epsilon), "a missing edge costs E^P (1.4; a fit chooses it)"},
    {"epsilon-grid", NULL, SWITCH, LEARNING, AT(epsilon_grid), "choose it from all of 0, 0.2, ... 3"},
    {"tolerance", "T", REAL_ABOVE_0, METRIC, AT(tolerance), "an interval's relative width (0.001; wider in a fit)"},
    {"exact", NULL, SWITCH, METRIC, AT(exact), "the simplex method; for mlg, the exact recursion"},
    {"integer", NULL, SWITCH, METRIC, AT(integer), "the integer distance, by branch and bound"},
    {"effort", "X", REAL_ABOVE_0, METRIC, AT(effort), "scales the work limit for a pair (1)"},
    {"length", "L", REAL_ABOVE_0, KERNELS | DISTANCE, AT(length), "the similarity's length (10; a fit chooses it)"},
    {"power", "Q", REAL_ABOVE_0, KERNELS, AT(power), "the similarity is exp(-distance^Q / L) (1)"},
    {"levels", "N", WHOLE_FROM_0, KERNELS, AT(levels), "mlg: levels of neighbourhoods (2)"},
    {"radius", "N", WHOLE_FROM_1, KERNELS, AT(radius), "mlg: hops added at each level (1)"},
    {"eta", "X", REAL_ABOVE_0, KERNELS, AT(eta), "mlg, flg: regularises the Laplacian (0.1)"},
    {"gamma", "X", REAL_ABOVE_0, KERNELS, AT(gamma), "mlg, flg: regularises the covariance (0.1)"},
    {"samples", "N", WHOLE_FROM_1, KERNELS, AT(samples), "mlg: neighbourhoods sampled at each level (100)"},
    {"dimensions", "N", WHOLE_FROM_1, KERNELS, AT(dimensions), "mlg: features kept at each level (20)"},
    {"hop-weighting", NULL, SWITCH, KERNELS, AT(hop_weighting), "mlg: divide features by 1 + hops"},
    {"doubling", NULL, SWITCH, KERNELS, AT(doubling), "mlg: double the radius at each level"},
    {"threads", "N", WHOLE_FROM_1, EVERY, AT(threads), "how many to use (all cores)"},
    {"seed", "N", WHOLE_FROM_0, EVERY, AT(seed), "for samples, landmarks and folds (0)"},
    {"help", NULL, SWITCH, EVERY, AT(help), "show this; also -h"},
};
// clang-format on

static int is_whole(ValueKind kind) {
    return kind >= WHOLE_FROM_0 && kind <= WHOLE_FROM_2;
}

static void *field(Options *options, const Option *option) {
    return (char *)options + option->offset;
}

static int lists_word(const char *list, const char *word) {
    size_t length = strlen(word);
    for (const char *at = list; at; at = strchr(at, '|') ? strchr(at, '|') + 1 : NULL)
        if (strcspn(at, "|") == length && strncmp(at, word, length) == 0)
            return 1;
    return 0;
}

static void set_number(Options *options, const Option *option, const char *text) {
    char *end;
    double value = strtod(text, &end);
    int whole = is_whole(option->kind), above = option->kind == REAL_ABOVE_0;
    int least = whole ? (int)(option->kind - WHOLE_FROM_0) : option->kind == REAL_FROM_1;
    if (end == text || *end || !is_finite(value) || value < least || (above && value == 0) ||
        (whole && (value != floor(value) || value > INT_MAX)))
        fail_usage("--%s takes a %snumber %s %d, not '%s'", option->name, whole ? "whole " : "",
                   above ? "above" : "of at least", least, text);
    if (whole)
        *(int *)field(options, option) = (int)value;
    else
        *(double *)field(options, option) = value;
}

static void set_value(Options *options, const Option *option, const char *text) {
    if (option->kind == WORD && !lists_word(option->value, text))
        fail_usage("--%s takes %s, not '%s'", option->name, option->value, text);
    if (!*text && strcmp(option->value, "FILE") == 0)
        fail_usage("--%s needs a file's name, and got an empty one", option->name);
    if (option->kind == TEXT || option->kind == WORD)
        *(const char **)field(options, option) = text;
    else
        set_number(options, option, text);
}

static const Option *find_option(const char *command, CommandBit bit, const char *word) {
    const char *name = strcmp(word, "-o") == 0 ? "--output" : strcmp(word, "-h") ? word : "--help";
    size_t length = strcspn(name, "=");
    for (const Option *option = known; option < known + COUNT_OF(known); option++) {
        if (name[1] != '-' || strlen(option->name) + 2 != length ||
            !starts_with(name + 2, option->name))
            continue;
        if (!(option->commands & (int)bit))
            fail_usage("%s takes no --%s; see gospa %s --help", command, option->name, command);
        return option;
    }
    fail_usage("unknown option %.*s; see gospa %s --help", (int)length, name, command);
}

/* Returns how many of the following words it took. */
static int take_option(Options *options, CommandBit bit, const char *word, const char *next) {
    const Option *option = find_option(options->command, bit, word);
    const char *equals = strchr(word, '=');
    if (option->kind == SWITCH) {
        if (equals)
            fail_usage("--%s takes no value", option->name);
        *(int *)field(options, option) = 1;
        return 0;
    }
    if (!equals && (!next || starts_with(next, "--")))
        fail_usage("--%s needs a value: %s", option->name, option->value);
    set_value(options, option, equals ? equals + 1 : next);
    return !equals;
}

static Options nothing_given(const char *command) {
    Options options = {.command = command};
    for (const Option *option = known; option < known + COUNT_OF(known); option++) {
        if (is_whole(option->kind))
            *(int *)field(&options, option) = -1;
        else if (option->kind >= REAL_FROM_0)
            *(double *)field(&options, option) = NAN;
    }
    options.seed = options.threads = 0;
    return options;
}

Options parse_options(const char *command, CommandBit bit, int count, char **words) {
    Options options = nothing_given(command);
    int options_ended = 0;
    for (int i = 0; i < count; i++) {
        if (!options_ended && strcmp(words[i], "--") == 0)
            options_ended = 1;
        else if (!options_ended && words[i][0] == '-' && words[i][1])
            i += take_option(&options, bit, words[i], i + 1 < count ? words[i + 1] : NULL);
        else if (options.argument_count < (int)COUNT_OF(options.arguments))
            options.arguments[options.argument_count++] = words[i];
        else
            fail_usage("'%s' is one argument too many; put quotes around a name with spaces",
                       words[i]);
    }
    if (options.tolerance >= 1)
        fail_usage("--tolerance is relative, so it takes a number below 1");
    if (options.epsilon_grid && !is_nan(options.epsilon))
        fail_usage("give --epsilon or --epsilon-grid, not both");
    options.context.threads = options.threads;
    options.context.progress = is_terminal(stderr) ? show_progress : NULL;
    return options;
}

void print_options(FILE *file, CommandBit bit) {
    for (const Option *option = known; option < known + COUNT_OF(known); option++) {
        char usage[64];
        snprintf(usage, sizeof usage, "--%s %s", option->name, option->value ? option->value : "");
        if (!(option->commands & (int)bit))
            continue;
        if (strlen(usage) > HELP_INDENT) {
            fprintf(file, "  %s\n", usage);
            *usage = '\0';
        }
        fprintf(file, "  %-*s  %s\n", HELP_INDENT, usage, option->help);
    }
}

double given_or(double value, double otherwise) {
    return is_nan(value) ? otherwise : value;
}

gospa_metric chosen_metric(const Options *options, gospa_metric defaults) {
    gospa_metric metric = defaults;
    metric.c = given_or(options->c, metric.c);
    metric.p = given_or(options->p, metric.p);
    metric.epsilon = given_or(options->epsilon, metric.epsilon);
    metric.tolerance = given_or(options->tolerance, metric.tolerance);
    metric.effort = given_or(options->effort, metric.effort);
    if (options->integer)
        metric.solver = GOSPA_SOLVER_INTEGER;
    else if (options->exact)
        metric.solver = GOSPA_SOLVER_EXACT;
    return metric;
}

unsigned chosen_form(const Options *options) {
    return (options->hydrogens ? GOSPA_HYDROGEN_NODES : 0) |
           (options->largest_fragment ? GOSPA_LARGEST_FRAGMENT : 0);
}
