#include "alloc.h"
#include "commands.h"
#include "input.h"
#include "output_matrix.h"
#include "models.h"
#include "platform.h"
#include "reals.h"

#include <string.h>

#define MOST_CELLS 1e9

/* The inputs, and the views of them that the matrix covers. `columns` is null for a square one. */
typedef struct Sides {
    Dataset first, second;
    Dataset rows, across;
    const Dataset *columns;
} Sides;

static int is_given_as(const char *option, const char *word) {
    return option && strcmp(option, word) == 0;
}

static int is_other_kernel(const Options *options) {
    return options->kernel && !is_given_as(options->kernel, "gospa");
}

static void check_usage(const Options *options) {
    check_kernel_options(options);
    if (options->kernel && find_kernel(options->kernel)->traits & FITTED)
        fail_usage("the %s kernel's weights come from a fit, so it has no matrix of its own; see "
                   "gospa matrix --help for those that do",
                   options->kernel);
    if (options->part && is_other_kernel(options))
        fail_usage("--part is a factor of the gospa kernel only");
    if (options->part && !is_nan(options->power) &&
        options->power != chosen_metric(options, gospa_metric_defaults()).p)
        fail_usage("the similarity has factors only where --power equals --p");
    if (options->distances && (options->part || is_other_kernel(options)))
        fail_usage("--distances keeps whole distances, which this matrix does not use");
    if (is_given_as(options->format, "libsvm") && !options->kernel && !options->part)
        fail_usage("--format libsvm needs similarities: give --kernel");
}

/* An SVM learns from the columns, so those need labels if there are any. */
static void load_sides(const Options *options, Sides *sides) {
    int is_square = options->argument_count == 1;
    sides->first = load_dataset(options, options->arguments[0]);
    if (!is_square)
        sides->second = load_dataset(options, options->arguments[1]);
    const Dataset *second = is_square ? &sides->first : &sides->second;
    int needs_labels = is_given_as(options->format, "libsvm") && options->target;
    sides->across = needs_labels ? training_records(second) : sound_records(second);
    sides->rows =
        needs_labels && is_square ? measured_records(second) : sound_records(&sides->first);
    sides->columns = is_square ? NULL : &sides->across;
    if ((double)sides->first.count * (double)second->count > MOST_CELLS)
        fail("%zu x %zu cells are beyond the limit of %.0f; see gospa search, or split the rows",
             sides->first.count, second->count, MOST_CELLS);
}

static double *distances(const Options *options, const gospa_metric *metric, Sides *sides) {
    if (!options->distances)
        return solve_matrix(&options->context, metric, &sides->rows, sides->columns);
    Kept *kept = open_kept(options->distances, &sides->first,
                           sides->columns ? &sides->second : NULL, metric, 0);
    for (size_t j = 0; sides->columns && j < sides->across.count; j++)
        sides->across.records[j].place =
            sides->second.records[sides->across.records[j].row - 1].place;
    double *values =
        kept_matrix(kept, &options->context, metric->epsilon, &sides->rows, sides->columns);
    close_kept(kept);
    return values;
}

static double *part_costs(const Options *options, const gospa_metric *metric, const Sides *sides) {
    gospa_part part = is_given_as(options->part, "node")   ? GOSPA_PART_NODE
                      : is_given_as(options->part, "edge") ? GOSPA_PART_EDGE
                                                           : GOSPA_PART_UNASSIGNED;
    gospa_graph *x = graphs_of(&sides->rows),
                *y = sides->columns ? graphs_of(sides->columns) : NULL;
    double *costs = allocate_matrix(sides->rows.count, sides->across.count);
    gospa_error error;
    check(gospa_part_matrix(&options->context, x, sides->rows.count, y, sides->across.count, metric,
                            part, costs, &error),
          &error, NULL);
    free(x);
    free(y);
    return costs;
}

/* Fitted to the columns, so that a test set's matrix matches its training set's. */
static double chosen_length(const Options *options, const gospa_metric *metric,
                            const Sides *sides) {
    if (!is_nan(options->length) || !options->target || options->part ||
        !sides->across.records->molecule)
        return given_or(options->length, DEFAULT_LENGTH);
    Options fixed = *options;
    fixed.epsilon = metric->epsilon;
    Dataset training = measured_records(&sides->across);
    gospa_model *model = molecule_learner.fit(&fixed, &training, NULL);
    double length = gospa_model_describe(model).options.length;
    note("the length fitted to '%s' is %.10g", options->target, length);
    gospa_model_free(model);
    free_dataset(&training);
    return length;
}

static double *compute(const Options *options, Sides *sides) {
    gospa_metric metric = chosen_metric(options, gospa_metric_defaults());
    size_t count = sides->rows.count * sides->across.count;
    if (count == 0)
        return allocate_matrix(0, 0);
    if (is_other_kernel(options))
        return kernel_matrix(options, &sides->rows, sides->columns);
    if (!options->kernel && !options->part)
        return distances(options, &metric, sides);
    double length = chosen_length(options, &metric, sides);
    double power = options->part ? 1 : given_or(options->power, 1);
    double *values =
        options->part ? part_costs(options, &metric, sides) : distances(options, &metric, sides);
    for (size_t i = 0; i < count; i++)
        values[i] = exp(-pow(values[i], power) / length);
    return values;
}

void run_matrix(Options *options) {
    Sides sides = {0};
    check_usage(options);
    Output output = open_output(options->output);
    if (is_given_as(options->format, "npy") && is_terminal(output.file))
        fail_usage("--format npy is binary: give -o FILE");
    load_sides(options, &sides);
    double *values = compute(options, &sides);
    const Dataset *second = sides.columns ? &sides.second : &sides.first;
    show_status_line("");
    if (is_given_as(options->format, "libsvm")) {
        if (sides.rows.count < sides.first.count || sides.across.count < second->count)
            note("the libsvm format has no gaps, so those records are left out");
        write_libsvm_matrix(&output, &sides.rows, &sides.across, values);
    } else if (is_given_as(options->format, "npy")) {
        write_npy_matrix(&output, &sides.first, second, values);
    } else {
        write_csv_matrix(&output, &sides.first, second, values);
    }
    close_output(&output);
    free(values);
    free_dataset(&sides.rows);
    free_dataset(&sides.across);
    free_dataset(&sides.first);
    free_dataset(&sides.second);
}
