#include "alloc.h"
#include "commands.h"
#include "input.h"
#include "output.h"
#include "picture.h"
#include "progress.h"
#include "input_table.h"

typedef struct Comparison {
    const Options *options;
    gospa_metric metric;
    Output output, picture;
    const char *name;
    int is_lone_pair; /* so that a refusal is a failure, and not one row's status */
    size_t count, bad, unfinished;
} Comparison;

/* From 1, as the user wrote them; 0 for a hydrogen that was not written. */
static int atom_number(const Record *record, int node) {
    return 1 + (record->molecule ? gospa_molecule_atom(record->molecule, node).number : node);
}

static void put_mapping(FILE *file, const Record *x, const Record *y, const int *x_to_y) {
    const char *gap = "";
    putc(',', file);
    for (int node = 0; node < x->graph.node_count; node++) {
        if (x_to_y[node] < 0 || !atom_number(x, node) || !atom_number(y, x_to_y[node]))
            continue;
        fprintf(file, "%s%d>%d", gap, atom_number(x, node), atom_number(y, x_to_y[node]));
        gap = " ";
    }
}

static void put_explanation(const Comparison *job, const Record *x, const Record *y,
                            const gospa_explanation *why) {
    FILE *file = job->output.file;
    gospa_similarity similarity;
    gospa_error error;
    check(gospa_parts_similarity(&why->parts, given_or(job->options->length, DEFAULT_LENGTH),
                                 &similarity, &error),
          &error, NULL);
    double cells[] = {why->parts.node_cost,  why->parts.missed_cost, why->parts.false_cost,
                      why->parts.edge_cost,  similarity.whole,       similarity.node,
                      similarity.unassigned, similarity.edge};
    for (size_t i = 0; i < sizeof cells / sizeof *cells; i++)
        put_number_cell(file, cells[i], DISTANCE_DIGITS);
    put_mapping(file, x, y, why->x_to_y);
    put_number_cell(file, why->mapping_distance, DISTANCE_DIGITS);
}

static void begin_row(Comparison *job, const char *status) {
    if (job->count++ == 0)
        fprintf(job->output.file, "row,status,distance,lower,upper%s\n",
                job->options->explain
                    ? ",node,missed,false,edge,similarity,node_similarity,unassigned_similarity,"
                      "edge_similarity,mapping,mapping_distance"
                    : "");
    fprintf(job->output.file, "%zu", job->count);
    put_text_cell(job->output.file, status);
}

static void put_bad_row(Comparison *job, const char *fault) {
    begin_row(job, fault);
    put_empty_cells(job->output.file, job->options->explain ? 13 : 3);
    putc('\n', job->output.file);
}

static void refuse_pair(Comparison *job, size_t line, const char *fault) {
    Record pair = {.row = job->count + 1, .line = line, .fault = copy_text(fault)};
    if (job->is_lone_pair)
        fail("%s", fault);
    report_bad_record(job->options, job->name, &pair);
    put_bad_row(job, fault);
    job->bad++;
    free_record(&pair);
}

static const char *caption(const Record *record) {
    return record->line || !*record->smiles ? record->id : record->smiles;
}

static void compare(Comparison *job, const Record *x, const Record *y) {
    const gospa_context *context = &job->options->context;
    FILE *file = job->output.file;
    gospa_explanation *why = NULL;
    gospa_interval interval;
    gospa_error error;
    gospa_status status =
        job->options->explain
            ? gospa_explain(context, &x->graph, &y->graph, &job->metric, &why, &error)
            : gospa_distance(context, &x->graph, &y->graph, &job->metric, &interval, &error);
    show_status_line("");
    if (status == GOSPA_ERROR_LIMIT) {
        refuse_pair(job, 0, error.message);
        return;
    }
    if (status != GOSPA_UNFINISHED)
        check(status, &error, NULL);
    job->unfinished += status == GOSPA_UNFINISHED;
    interval = why ? why->interval : interval;
    begin_row(job, status == GOSPA_OK ? "ok" : "unfinished");
    put_number_cell(file, interval.distance, DISTANCE_DIGITS);
    put_bound_cell(file, interval.lower, 0);
    put_bound_cell(file, interval.upper, 1);
    if (why)
        put_explanation(job, x, y, why);
    putc('\n', file);
    if (job->picture.file)
        write_picture(job->picture.file, x->molecule, y->molecule, caption(x), caption(y), why,
                      &job->metric);
    gospa_explanation_free(why);
    check_output(&job->output);
}

static void compare_row(Comparison *job, const Table *table, const Column *columns) {
    Record sides[2] = {{0}, {0}};
    char *fault = row_fault(table);
    for (int i = 0; i < 2 && !fault; i++) {
        read_smiles(job->options, cell_at(&table->row, columns[i].index), &sides[i]);
        if (sides[i].fault)
            fault = format_text("%s: %s", columns[i].name, sides[i].fault);
    }
    if (fault)
        refuse_pair(job, table->line, fault);
    else
        compare(job, &sides[0], &sides[1]);
    free(fault);
    free_record(&sides[0]);
    free_record(&sides[1]);
}

static void compare_table(Comparison *job, const char *path) {
    Column columns[] = {{.name = "a"}, {.name = "b"}};
    Source source;
    Table table;
    const char *cause = open_source(&source, path);
    job->name = source.name;
    if (cause)
        fail("%s: %s", job->name, cause);
    if ((cause = open_table(&table, &source, 0, columns, 2)) != NULL)
        fail("%s", cause);
    while (next_row(&table)) {
        progress_within("pairs", fraction_read(&source), fraction_read(&source));
        compare_row(job, &table, columns);
        show_streaming_progress(job->output.file, "pairs", 0);
    }
    if (job->count == 0)
        fail("%s has no records", job->name);
    close_table(&table);
    close_source(&source);
}

static void compare_inputs(Comparison *job) {
    Dataset a = load_argument(job->options, job->options->arguments[0]);
    Dataset b = load_argument(job->options, job->options->arguments[1]);
    size_t count = a.count > b.count ? a.count : b.count;
    check_comparable(&a, &b);
    if (a.count != b.count && a.count > 1 && b.count > 1)
        fail("%s has %zu records and %s has %zu, so they cannot be paired row by row; for all "
             "pairs, use gospa matrix",
             a.name, a.count, b.name, b.count);
    if (job->picture.file && (count > 1 || !a.records->molecule || !b.records->molecule))
        fail("--svg draws one pair of sound molecules");
    job->name = a.count > 1 ? a.name : b.name;
    job->is_lone_pair = count == 1;
    for (size_t i = 0; i < count; i++) {
        const Record *x = &a.records[a.count > 1 ? i : 0], *y = &b.records[b.count > 1 ? i : 0];
        if (count > 1)
            progress_within("pairs", (double)i / (double)count, (double)i / (double)count);
        if (x->fault || y->fault)
            put_bad_row(job, x->fault ? x->fault : y->fault);
        else
            compare(job, x, y);
    }
    free_dataset(&a);
    free_dataset(&b);
}

void run_distance(Options *options) {
    if (options->argument_count != (options->pairs ? 0 : 2))
        fail_usage("distance takes either two arguments, A and B, or --pairs FILE");
    if (options->svg && options->pairs)
        fail_usage("--svg draws one pair: give it as A and B");
    options->explain |= options->svg != NULL;
    options->exact |= options->explain;
    Comparison job = {.options = options,
                      .metric = chosen_metric(options, gospa_metric_defaults()),
                      .output = open_output(options->output)};
    if (options->svg)
        job.picture = open_output(options->svg);
    if (options->pairs)
        compare_table(&job, options->pairs);
    else
        compare_inputs(&job);
    report_bad_count(job.name, job.bad, job.count);
    if (job.unfinished > 0)
        note("%zu pair%s reached the work limit; the bounds hold, and --effort raises the limit",
             job.unfinished, plural(job.unfinished));
    if (options->svg)
        close_output(&job.picture);
    close_output(&job.output);
}
