/* ---- The four parts of a solved pair, under the tie rule ---- */
#ifndef GOSPA_METRIC_PARTS_H
#define GOSPA_METRIC_PARTS_H

#include "explain_api.h"
#include "matrix.h"

#define GOSPA_TRACE 1e-12 /* of a node or of a weight: rounding noise, which a part leaves out */

/* Sets the W of a mapping, or of the identity if that is null. */
GOSPA_PRIVATE void gospa_spread_mapping(const gospa_program *program, const int *column_of,
                                        double *w) {
    memset(w, 0, (size_t)program->rows * (size_t)program->columns * sizeof(double));
    for (int i = 0; i < program->rows; i++)
        if (!column_of || column_of[i] >= 0)
            w[i * program->columns + (column_of ? column_of[i] : i)] = 1 / program->x->size[i];
}

GOSPA_PRIVATE void gospa_spread_masses(const gospa_program *program, const double *mass,
                                       double *w) {
    for (int i = 0, at = 0; i < program->rows; i++)
        for (int j = 0; j < program->columns; j++, at++)
            w[at] =
                mass[at] > GOSPA_TRACE ? mass[at] / (program->x->size[i] * program->y->size[j]) : 0;
}

/* Sets the W of an assignment problem, under the tie rule. */
GOSPA_PRIVATE int gospa_spread_assignment(gospa_call *call, gospa_hungarian *matching,
                                          const gospa_program *program, double *w) {
    gospa_bounds bounds;
    if (!gospa_solve_assignment(call, matching, program, &bounds) ||
        !gospa_assign_most(call, matching, program, w))
        return 0;
    gospa_spread_masses(program, w, w);
    return gospa_advance(call, 0);
}

/* Puts the last pair's W in point.w, under the tie rule unless it is the fast solver's. */
GOSPA_PRIVATE gospa_outcome gospa_find_w(gospa_solvers *solvers, gospa_outcome outcome) {
    const gospa_program *program = &solvers->program;
    double *w = solvers->point.w;
    int ruled = outcome == GOSPA_PAIR_SOLVED;
    if (solvers->method == GOSPA_BY_TWINS) {
        gospa_spread_mapping(program, NULL, w);
    } else if (solvers->method == GOSPA_BY_DESCENT) {
        gospa_descent_point(&solvers->descent, program, &solvers->point);
    } else if (solvers->method == GOSPA_BY_SIMPLEX) {
        ruled = ruled && gospa_break_ties(&solvers->exact);
        gospa_spread_masses(program, solvers->exact.mass, w);
    } else if (solvers->method == GOSPA_BY_BRANCHING) {
        ruled = ruled && gospa_break_integer_ties(&solvers->integer);
        gospa_spread_mapping(program, solvers->integer.mapper.best, w);
    } else {
        gospa_spread_assignment(solvers->call, &solvers->matching, program, w);
    }
    if (gospa_failed(solvers->call))
        return GOSPA_PAIR_FAILED;
    return ruled ? GOSPA_PAIR_SOLVED : GOSPA_PAIR_UNFINISHED;
}

/* The sum over the terms of |r^t_IJ|. */
GOSPA_PRIVATE double gospa_residual_size(const gospa_program *program, const double *w, int i,
                                         int j) {
    double sum = 0;
    for (int term = 0; term < program->terms; term++) {
        const gospa_sparse *in_x = &program->x->edges[term], *in_y = &program->y->edges[1 - term];
        double from_x = 0, from_y = 0;
        for (int at = in_x->start[i]; at < in_x->start[i + 1]; at++)
            from_x += in_x->value[at] * w[in_x->column[at] * program->columns + j];
        for (int at = in_y->start[j]; at < in_y->start[j + 1]; at++)
            from_y += in_y->value[at] * w[i * program->columns + in_y->column[at]];
        if (fabs(from_x - from_y) > GOSPA_TRACE * fabs(from_x))
            sum += fabs(from_x - from_y);
    }
    return sum;
}

/* The unassigned cost of one side's nodes. A class's entries of w are `step` apart. */
GOSPA_PRIVATE double gospa_unassigned_cost(const gospa_program *program, const double *w,
                                           int of_rows, double *shares) {
    const gospa_shape *own = of_rows ? program->x : program->y;
    const gospa_shape *other = of_rows ? program->y : program->x;
    int step = of_rows ? 1 : program->columns, stride = of_rows ? program->columns : 1;
    double half = gospa_power(program->metric->c, program->metric->p) / 2, sum = 0;
    for (int k = 0; k < own->classes; k++) {
        double left = 1;
        for (int l = 0; l < other->classes; l++)
            left -= other->size[l] * w[k * stride + l * step];
        if (left <= 10 * GOSPA_TRACE)
            continue;
        sum += own->size[k] * left * half;
        if (shares)
            shares[k] += left * half;
    }
    return sum;
}

/* The parts of a W, at the true costs and in the caller's units and order. Unless it is null,
   `shares` gains the share of one node of each row, and then of each column. */
GOSPA_PRIVATE int gospa_parts_of(gospa_call *call, const gospa_program *program, const double *w,
                                 gospa_parts *parts, double *shares) {
    const gospa_metric *metric = program->metric;
    double unit = gospa_power(program->length, metric->p);
    double lambda = gospa_power(metric->epsilon, metric->p) / (2 * program->terms);
    double of_rows = gospa_unassigned_cost(program, w, 1, shares);
    double of_columns =
        gospa_unassigned_cost(program, w, 0, shares ? shares + program->rows : NULL);
    memset(parts, 0, sizeof *parts);
    parts->missed_cost = program->swapped ? of_columns : of_rows;
    parts->false_cost = program->swapped ? of_rows : of_columns;
    for (int i = 0, at = 0; i < program->rows; i++) {
        for (int j = 0; j < program->columns; j++, at++) {
            double a = program->x->size[i], b = program->y->size[j];
            double node = w[at] > 0 ? unit * gospa_node_cost(program, i, j) * w[at] : 0;
            double edge = lambda > 0 ? lambda * gospa_residual_size(program, w, i, j) : 0;
            parts->node_cost += a * b * node;
            parts->edge_cost += a * b * edge;
            if (shares) {
                shares[i] += b * (node + edge) / 2;
                shares[program->rows + j] += a * (node + edge) / 2;
            }
        }
        if (!gospa_after_row(call, program->columns))
            return 0;
    }
    if (!gospa_is_finite(of_rows + of_columns + parts->node_cost + parts->edge_cost))
        return gospa_fail(call, GOSPA_ERROR_NUMERIC, "the costs to the power p overflow a double");
    return 1;
}

GOSPA_INLINE double gospa_parts_distance(const gospa_parts *parts, double p) {
    double unassigned = parts->missed_cost + parts->false_cost;
    return gospa_root(parts->node_cost + unassigned + parts->edge_cost, p);
}

GOSPA_API gospa_status gospa_parts_similarity(const gospa_parts *parts, double length,
                                              gospa_similarity *similarity, gospa_error *error) {
    gospa_call call;
    gospa_begin(&call, NULL, error);
    if (!parts || !similarity) {
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the parts or the similarity is null");
    } else if (!gospa_is_finite(length) || length <= 0) {
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the length must be a finite number above 0");
    } else if (!gospa_is_finite(gospa_parts_distance(parts, 1)) || parts->node_cost < 0 ||
               parts->missed_cost < 0 || parts->false_cost < 0 || parts->edge_cost < 0) {
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "each part must be a finite number, at least 0");
    } else {
        memset(similarity, 0, sizeof *similarity);
        similarity->node = exp(-parts->node_cost / length);
        similarity->unassigned = exp(-(parts->missed_cost + parts->false_cost) / length);
        similarity->edge = exp(-parts->edge_cost / length);
        similarity->whole = similarity->node * similarity->unassigned * similarity->edge;
    }
    return gospa_end(&call);
}

GOSPA_PRIVATE double gospa_part_of_cell(const gospa_table *table, gospa_solvers *solvers,
                                        gospa_outcome *outcome) {
    gospa_parts parts;
    *outcome = gospa_find_w(solvers, *outcome);
    if (*outcome == GOSPA_PAIR_FAILED ||
        !gospa_parts_of(solvers->call, &solvers->program, solvers->point.w, &parts, NULL)) {
        *outcome = GOSPA_PAIR_FAILED;
        return 0;
    }
    return table->part == GOSPA_PART_NODE   ? parts.node_cost
           : table->part == GOSPA_PART_EDGE ? parts.edge_cost
                                            : parts.missed_cost + parts.false_cost;
}

/* Reads a metric for the parts, which the fast solver cannot give. */
GOSPA_PRIVATE int gospa_read_exact_metric(gospa_call *call, const gospa_metric *given,
                                          gospa_metric *metric) {
    int read = gospa_read_metric(call, given, metric);
    if (metric->solver == GOSPA_SOLVER_FAST)
        metric->solver = GOSPA_SOLVER_EXACT;
    return read;
}

GOSPA_API gospa_status gospa_part_matrix(const gospa_context *context, const gospa_graph *rows,
                                         size_t row_count, const gospa_graph *columns,
                                         size_t column_count, const gospa_metric *metric,
                                         gospa_part part, double *costs, gospa_error *error) {
    gospa_call call;
    gospa_metric checked;
    gospa_table table;
    gospa_begin(&call, context, error);
    if ((unsigned)part > (unsigned)GOSPA_PART_EDGE)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the part must be one of gospa_part");
    if (gospa_read_exact_metric(&call, metric, &checked) &&
        gospa_table_of_graphs(&call, &checked, rows, row_count, columns, column_count, costs,
                              &table)) {
        table.rule = gospa_part_of_cell;
        table.part = (int)part;
        gospa_fill_all(&call, &checked, &table);
    }
    return gospa_end(&call);
}

#endif /* GOSPA_METRIC_PARTS_H */
