#include "alloc.h"
#include "commands.h"
#include "input.h"
#include "output_matrix.h"
#include "models.h"
#include "molecule_learner.h"
#include "text.h"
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
    if (options->distances && options->part)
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
    check_comparable(&sides->first, second);
    int needs_labels = is_given_as(options->format, "libsvm") && options->target;
    sides->across = needs_labels ? training_records(second) : sound_records(second);
    sides->rows =
        needs_labels && is_square ? measured_records(second) : sound_records(&sides->first);
    sides->columns = is_square ? NULL : &sides->across;
    if ((double)sides->first.count * (double)second->count > MOST_CELLS)
        fail("%zu x %zu cells are beyond the limit of %.0f; see gospa search, or split the rows",
             sides->first.count, second->count, MOST_CELLS);
}

static int fits_length(const Options *options, const Sides *sides) {
    return options->kernel && is_nan(options->length) && options->target && !sides->first.is_folder;
}

/* Null if there is neither a file nor a second use for the distances. */
static Kept *open_kept_for_matrix(const Options *options, const gospa_metric *metric,
                                  Sides *sides) {
    if (!options->distances && (sides->columns || !fits_length(options, sides)))
        return NULL;
    Kept *kept = open_kept(options->distances, &sides->first,
                           sides->columns ? &sides->second : NULL, metric, 0);
    for (size_t j = 0; sides->columns && j < sides->across.count; j++)
        sides->across.records[j].place =
            sides->second.records[sides->across.records[j].row - 1].place;
    return kept;
}

static double *part_costs(const Options *options, const gospa_metric *metric, const Sides *sides) {
    gospa_part part = is_given_as(options->part, "node")   ? GOSPA_PART_NODE
                      : is_given_as(options->part, "edge") ? GOSPA_PART_EDGE
                                                           : GOSPA_PART_UNASSIGNED;
    gospa_graph *x = graphs_of(&sides->rows),
                *y = sides->columns ? graphs_of(sides->columns) : NULL;
    double *costs = allocate_matrix(sides->rows.count, sides->across.count);
    gospa_error error;
    check_pairs(gospa_part_matrix(&options->context, x, sides->rows.count, y, sides->across.count,
                                  metric, part, costs, &error),
                &error, &sides->rows, sides->columns);
    free(x);
    free(y);
    return costs;
}

/* Fitted to the columns, so that a test set's matrix matches its training set's. */
static double fitted_length(const Options *options, const gospa_metric *metric, const Sides *sides,
                            Kept *kept) {
    Options fixed = *options;
    fixed.epsilon = metric->epsilon;
    fixed.tolerance = metric->tolerance;
    Dataset training = measured_records(&sides->across);
    gospa_model *model = fit_molecules(&fixed, &training, sides->columns ? NULL : kept);
    double length = gospa_model_describe(model).options.length;
    note("the length fitted to '%s' is %.10g", options->target, length);
    gospa_model_free(model);
    free_dataset(&training);
    return length;
}

static double *to_similarities(double *values, const Sides *sides, double power, double length) {
    for (size_t i = 0; i < sides->rows.count * sides->across.count; i++)
        values[i] = exp(-pow(values[i], power) / length);
    return values;
}

static double *compute(const Options *options, Sides *sides) {
    gospa_metric metric = chosen_metric(options, gospa_metric_defaults());
    double length = given_or(options->length, DEFAULT_LENGTH);
    if (sides->rows.count == 0 || sides->across.count == 0)
        return allocate_matrix(0, 0);
    if (is_other_kernel(options))
        return kernel_matrix(options, &sides->rows, sides->columns);
    if (options->part)
        return to_similarities(part_costs(options, &metric, sides), sides, 1, length);
    Kept *kept = open_kept_for_matrix(options, &metric, sides);
    double *values =
        kept ? kept_matrix(kept, &options->context, metric.epsilon, &sides->rows, sides->columns)
             : solve_matrix(&options->context, &metric, &sides->rows, sides->columns);
    if (fits_length(options, sides))
        length = fitted_length(options, &metric, sides, kept);
    if (kept)
        close_kept(kept);
    return options->kernel ? to_similarities(values, sides, given_or(options->power, 1), length)
                           : values;
}

void run_matrix(Options *options) {
    Sides sides = {0};
    if (!options->format && options->output && ends_with(options->output, ".npy"))
        options->format = "npy";
    check_usage(options);
    Output output = is_given_as(options->format, "npy") ? open_binary_output(options->output)
                                                        : open_output(options->output);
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
