/* The distance between two undirected graphs by HiGHS, the peer that the benchmarks time.

With r = A W - W B, the program has W, a column s >= max(r, 0) for each r, so that |r| = 2 s - r,
and a row for each r and for each node. HiGHS gets one thread, and only its solve is timed. */
#ifndef HIGHS_H
#define HIGHS_H

#include "gospa.h"

#include <interfaces/highs_c_api.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct highs_result {
    double distance;
    double seconds; /* of processor time */
    int finished;
} highs_result;

/* By rows, each of which has only an upper limit. */
typedef struct highs_program {
    HighsInt rows, columns, entries;
    double offset;
    double *cost, *lower, *upper, *row_lower, *row_upper, *value;
    HighsInt *start, *index, *whole;
} highs_program;

static inline double processor_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static inline void highs_put(highs_program *program, int column, double value) {
    program->index[program->entries] = column;
    program->value[program->entries++] = value;
}

static inline void highs_end_row(highs_program *program, double limit) {
    program->row_lower[program->rows] = -HUGE_VAL;
    program->row_upper[program->rows++] = limit;
    program->start[program->rows] = program->entries;
}

/* Puts sign * weight in column `first + step * k` for each neighbour k of a node. */
static inline void highs_put_edges(highs_program *program, const gospa_graph *graph, int node,
                                   int first, int step, double sign) {
    for (int end = 0; end < 2 * graph->edge_count; end++)
        if (graph->edges[end] == node)
            highs_put(program, first + step * graph->edges[end ^ 1],
                      sign * graph->weights[end / 2]);
}

/* The graphs are as molecules give them: labels, and a weighted list of edges with no loop. */
static inline highs_program highs_pose(const gospa_graph *x, const gospa_graph *y,
                                       const gospa_metric *metric) {
    int n = x->node_count, m = y->node_count, pairs = n * m;
    int most = 3 * pairs + 2 * (x->edge_count * m + y->edge_count * n) + n + m + 1;
    double penalty = pow(metric->c, metric->p), lambda = pow(metric->epsilon, metric->p) / 2;
    highs_program program = {0};
    program.cost = calloc(6 * (size_t)most, sizeof(double));
    program.start = calloc(3 * (size_t)most, sizeof(HighsInt));
    program.lower = program.cost + most;
    program.upper = program.lower + most;
    program.row_lower = program.upper + most;
    program.row_upper = program.row_lower + most;
    program.value = program.row_upper + most;
    program.index = program.start + most;
    program.whole = program.index + most;
    program.columns = 2 * pairs;
    program.offset = penalty / 2 * (n + m);
    for (int pair = 0; pair < pairs; pair++) {
        int i = pair / m, j = pair % m;
        program.cost[pair] -= x->labels[i] == y->labels[j] ? penalty : 0;
        program.cost[pairs + pair] = 2 * lambda;
        program.upper[pair] = program.upper[pairs + pair] = HUGE_VAL;
        program.whole[pair] = kHighsVarTypeInteger;
        highs_put_edges(&program, x, i, j, m, 1);
        highs_put_edges(&program, y, j, i * m, 1, -1);
        for (HighsInt at = program.start[program.rows]; at < program.entries; at++)
            program.cost[program.index[at]] -= lambda * program.value[at];
        highs_put(&program, pairs + pair, -1);
        highs_end_row(&program, 0);
    }
    for (int node = 0; node < n + m; node++) {
        for (int k = 0; k < (node < n ? m : n); k++)
            highs_put(&program, node < n ? node * m + k : k * m + node - n, 1);
        highs_end_row(&program, 1);
    }
    return program;
}

/* `method` is "simplex" or "ipm", or null for whole W. The limit is on the time by the clock. */
static inline highs_result highs_solve(const gospa_graph *x, const gospa_graph *y,
                                       const gospa_metric *metric, const char *method,
                                       double most_seconds) {
    highs_program program = highs_pose(x, y, metric);
    highs_result result;
    void *highs = Highs_create();
    Highs_setBoolOptionValue(highs, "output_flag", 0);
    Highs_setIntOptionValue(highs, "threads", 1);
    Highs_setDoubleOptionValue(highs, "time_limit", most_seconds);
    Highs_setStringOptionValue(highs, "solver", method ? method : "choose");
    if (Highs_passMip(highs, program.columns, program.rows, program.entries,
                      kHighsMatrixFormatRowwise, kHighsObjSenseMinimize, program.offset,
                      program.cost, program.lower, program.upper, program.row_lower,
                      program.row_upper, program.start, program.index, program.value,
                      method ? NULL : program.whole) != kHighsStatusOk) {
        fprintf(stderr, "HiGHS refused a program\n");
        exit(1);
    }
    result.seconds = -processor_seconds();
    Highs_run(highs);
    result.seconds += processor_seconds();
    result.finished = Highs_getModelStatus(highs) == kHighsModelStatusOptimal;
    result.distance = pow(fmax(Highs_getObjectiveValue(highs), 0), 1 / metric->p);
    Highs_destroy(highs);
    free(program.cost);
    free(program.start);
    return result;
}

/* The relaxed distance, by whichever method is faster on this pair. */
static inline highs_result highs_relaxed(const gospa_graph *x, const gospa_graph *y,
                                         const gospa_metric *metric) {
    highs_result simplex = highs_solve(x, y, metric, "simplex", HUGE_VAL);
    highs_result interior = highs_solve(x, y, metric, "ipm", HUGE_VAL);
    return interior.finished && interior.seconds < simplex.seconds ? interior : simplex;
}

static inline highs_result highs_integer(const gospa_graph *x, const gospa_graph *y,
                                         const gospa_metric *metric, double most_seconds) {
    return highs_solve(x, y, metric, NULL, most_seconds);
}

#endif
