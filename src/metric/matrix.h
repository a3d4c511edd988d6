/* ---- Many pairs, on all threads ---- */
#ifndef GOSPA_METRIC_MATRIX_H
#define GOSPA_METRIC_MATRIX_H

#include "../core/jobs.h"
#include "pair.h"

#define GOSPA_UNKNOWN (-1.0) /* a cell that is still to be solved */
#define GOSPA_CELLS_AT_ONCE 8

typedef struct gospa_table gospa_table;

/* Gives a cell's value, at least 0, after its pair is solved. It may lower the outcome. */
typedef double gospa_cell_rule(const gospa_table *table, gospa_solvers *solvers,
                               gospa_outcome *outcome);

/* A block of cells to fill: those that are negative on entry. */
struct gospa_table {
    const gospa_shape *rows, *columns;
    size_t row_count, column_count;
    double *cells;
    size_t stride;
    int mirrored;          /* rows and columns are the same: solve one triangle and copy it */
    double cutoff;         /* a pair that is further apart may get HUGE_VAL */
    gospa_cell_rule *rule; /* null for the distance */
    int part;              /* for the rule */

    gospa_solvers *solvers; /* one for each worker */
    long unfinished;        /* atomic: cells whose interval is wider than was asked for */
    long stalled;           /* atomic: cells left for the simplex */
};

GOSPA_PRIVATE gospa_table gospa_table_of(const gospa_shape *rows, size_t row_count,
                                         const gospa_shape *columns, size_t column_count,
                                         double *cells) {
    gospa_table table;
    memset(&table, 0, sizeof table);
    table.rows = rows;
    table.row_count = row_count;
    table.mirrored = !columns;
    table.columns = columns ? columns : rows;
    table.stride = table.column_count = columns ? column_count : row_count;
    table.cells = cells;
    table.cutoff = HUGE_VAL;
    return table;
}

GOSPA_PRIVATE void gospa_put_cell(gospa_table *table, size_t row, size_t column, double value,
                                  gospa_outcome outcome) {
    if (outcome == GOSPA_PAIR_NEEDS_SIMPLEX)
        (void)GOSPA_ATOMIC_ADD(&table->stalled, 1L);
    if (outcome == GOSPA_PAIR_NEEDS_SIMPLEX || outcome == GOSPA_PAIR_FAILED)
        return;
    if (outcome == GOSPA_PAIR_UNFINISHED)
        (void)GOSPA_ATOMIC_ADD(&table->unfinished, 1L);
    table->cells[row * table->stride + column] = outcome == GOSPA_PAIR_BEYOND ? HUGE_VAL : value;
}

GOSPA_INLINE size_t gospa_strips_in_row(const gospa_table *table) {
    return (table->column_count + GOSPA_CELLS_AT_ONCE - 1) / GOSPA_CELLS_AT_ONCE;
}

GOSPA_PRIVATE void gospa_fill_strip(void *data, size_t strip, int worker) {
    gospa_table *table = (gospa_table *)data;
    gospa_solvers *solvers = &table->solvers[worker];
    size_t row = strip / gospa_strips_in_row(table);
    size_t column = strip % gospa_strips_in_row(table) * GOSPA_CELLS_AT_ONCE;
    size_t end = GOSPA_MIN(column + GOSPA_CELLS_AT_ONCE, table->column_count);
    long solved = 0;
    for (column = table->mirrored ? GOSPA_MAX(column, row) : column; column < end; column++) {
        gospa_interval interval;
        gospa_outcome outcome;
        if (table->cells[row * table->stride + column] >= 0)
            continue;
        outcome = gospa_solve_pair(solvers, &table->rows[row], &table->columns[column],
                                   table->cutoff, &interval);
        if (outcome == GOSPA_PAIR_FAILED)
            return;
        if (table->rule)
            interval.distance = table->rule(table, solvers, &outcome);
        gospa_put_cell(table, row, column, interval.distance, outcome);
        solved++;
    }
    if (solved > 0)
        gospa_advance(solvers->call, solved);
}

/* The rare pairs on which the fast solver stalled. They wait for this thread, which may allocate.
 */
GOSPA_PRIVATE void gospa_fill_stalled(gospa_call *call, const gospa_metric *metric,
                                      gospa_table *table) {
    for (size_t row = 0; row < table->row_count; row++)
        for (size_t column = table->mirrored ? row : 0; column < table->column_count; column++) {
            gospa_interval interval;
            gospa_outcome outcome;
            if (table->cells[row * table->stride + column] >= 0)
                continue;
            outcome = gospa_solve_alone(call, metric, &table->rows[row], &table->columns[column], 1,
                                        &interval);
            if (outcome == GOSPA_PAIR_FAILED)
                return;
            gospa_put_cell(table, row, column, interval.distance, outcome);
        }
    table->stalled = 0;
}

/* Solvers in scratch memory, for this table and for any with some of its rows and columns. */
GOSPA_PRIVATE int gospa_table_equip(gospa_call *call, const gospa_metric *metric,
                                    gospa_table *table) {
    gospa_extent extent =
        gospa_extent_of(table->rows, table->row_count, table->columns, table->column_count);
    int workers = gospa_workers(call, gospa_product(table->row_count, gospa_strips_in_row(table)));
    table->solvers = GOSPA_SCRATCH(call, gospa_solvers, workers);
    for (int worker = 0; table->solvers && worker < workers; worker++)
        if (!gospa_solvers_new(call, metric, extent, 0, &table->solvers[worker]))
            return 0;
    return table->solvers != NULL;
}

/* Fills an equipped table. Each pair that it solves is a step of the caller's stage. */
GOSPA_PRIVATE int gospa_table_fill(gospa_call *call, gospa_table *table) {
    size_t strips = gospa_product(table->row_count, gospa_strips_in_row(table));
    if (gospa_parallel(call, strips, gospa_fill_strip, table) && table->stalled)
        gospa_fill_stalled(call, table->solvers->metric, table);
    for (size_t row = 0; table->mirrored && !gospa_failed(call) && row < table->row_count; row++)
        for (size_t column = 0; column < row; column++)
            table->cells[row * table->stride + column] = table->cells[column * table->stride + row];
    return !gospa_failed(call);
}

/* Equips and fills a table, and frees its solvers. */
GOSPA_PRIVATE int gospa_fill_distances(gospa_call *call, const gospa_metric *metric,
                                       gospa_table *table) {
    gospa_block *mark = call->scratch.newest;
    int filled = gospa_table_equip(call, metric, table) && gospa_table_fill(call, table);
    gospa_rewind(call, &call->scratch, mark);
    return filled;
}

GOSPA_PRIVATE void gospa_report_unfinished(gospa_call *call, const gospa_table *table) {
    if (table->unfinished > 0)
        gospa_fail(call, GOSPA_UNFINISHED,
                   "the work limit was reached before the bounds met, on %ld of the pairs",
                   table->unfinished);
}

/* The whole of a public call's matrix, as a stage of its own. */
GOSPA_PRIVATE void gospa_fill_all(gospa_call *call, const gospa_metric *metric,
                                  gospa_table *table) {
    size_t cells = gospa_product(table->row_count, table->column_count);
    if (cells > 0 && !table->cells) {
        gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the matrix is null");
        return;
    }
    for (size_t at = 0; at < cells; at++)
        table->cells[at] = GOSPA_UNKNOWN;
    if (gospa_stage(call, "distances", table->mirrored ? (cells + table->row_count) / 2 : cells) &&
        gospa_fill_distances(call, metric, table))
        gospa_report_unfinished(call, table);
}

/* A table of the caller's graphs. The columns' items are counted after the rows'. */
GOSPA_PRIVATE int gospa_table_of_graphs(gospa_call *call, const gospa_metric *metric,
                                        const gospa_graph *rows, size_t row_count,
                                        const gospa_graph *columns, size_t column_count,
                                        double *cells, gospa_table *table) {
    gospa_shape *down = gospa_prepare_shapes(call, &call->scratch, metric, rows, row_count);
    gospa_shape *across = NULL;
    if (down && columns) {
        across = gospa_prepare_shapes(call, &call->scratch, metric, columns, column_count);
        call->error.item += call->error.item ? row_count : 0;
    }
    *table = gospa_table_of(down, row_count, across, column_count, cells);
    return down && (across || !columns);
}

GOSPA_API gospa_status gospa_distance_matrix(const gospa_context *context, const gospa_graph *rows,
                                             size_t row_count, const gospa_graph *columns,
                                             size_t column_count, const gospa_metric *metric,
                                             double *distances, gospa_error *error) {
    gospa_call call;
    gospa_metric checked;
    gospa_table table;
    gospa_begin(&call, context, error);
    if (gospa_read_metric(&call, metric, &checked) &&
        gospa_table_of_graphs(&call, &checked, rows, row_count, columns, column_count, distances,
                              &table))
        gospa_fill_all(&call, &checked, &table);
    return gospa_end(&call);
}

#endif /* GOSPA_METRIC_MATRIX_H */
