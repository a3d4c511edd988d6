/* ---- One pair: the choice of solver ---- */
#ifndef GOSPA_METRIC_PAIR_H
#define GOSPA_METRIC_PAIR_H

#include "descent.h"

#define GOSPA_MOST_STEPS 50000 /* of the first-order solver, at effort 1 */

/* One thread's memory for solving pairs. */
typedef struct gospa_solvers {
    gospa_call *call;
    const gospa_metric *metric;
    int has_simplex;
    double *cost;
    gospa_descender descent;
    gospa_program program; /* of the last pair */
} gospa_solvers;

typedef enum gospa_outcome {
    GOSPA_PAIR_FAILED = 0, /* the call has */
    GOSPA_PAIR_SOLVED,
    GOSPA_PAIR_BEYOND,       /* the distance is above the cutoff */
    GOSPA_PAIR_UNFINISHED,   /* at the work limit */
    GOSPA_PAIR_NEEDS_SIMPLEX /* the fast solver stalled, and these solvers have no simplex */
} gospa_outcome;

/* The fast solver seldom needs the simplex, which is large, so it gets one only as `fallback`. */
GOSPA_PRIVATE int gospa_solvers_new(gospa_call *call, const gospa_metric *metric,
                                    gospa_extent extent, int fallback, gospa_solvers *solvers) {
    memset(solvers, 0, sizeof *solvers);
    solvers->call = call;
    solvers->metric = metric;
    solvers->has_simplex = fallback;
    solvers->cost = GOSPA_SCRATCH(call, double, (size_t)extent.rows *(size_t)extent.columns);
    return gospa_descent_new(call, extent, &solvers->descent);
}

/* Whether the two shapes are one, at no cost. No relative tolerance would close on that. */
GOSPA_PRIVATE int gospa_is_zero(const gospa_program *program) {
    if (gospa_compare_shapes(program->x, program->y) != 0)
        return 0;
    for (size_t i = 0; i < (size_t)program->rows; i++)
        if (program->cost[i * ((size_t)program->columns + 1)] != 0)
            return 0;
    return 1;
}

/* The interval holds for every outcome but failure. A cutoff, on the distance, only ends the work
   sooner: it changes no bit of a pair that is solved. Worker threads may call this. */
GOSPA_PRIVATE gospa_outcome gospa_solve_pair(gospa_solvers *solvers, const gospa_shape *x,
                                             const gospa_shape *y, double cutoff,
                                             gospa_interval *interval) {
    const gospa_metric *metric = solvers->metric;
    gospa_program *program = &solvers->program;
    gospa_bounds bounds = {0, 0};
    gospa_aim aim;
    if (!gospa_program_set(solvers->call, metric, x, y,
                           gospa_descent_swaps(&solvers->descent, x, y), solvers->cost, program))
        return GOSPA_PAIR_FAILED;
    aim.tolerance = metric->tolerance;
    aim.cutoff = gospa_power(cutoff / program->length, metric->p);
    aim.most_steps = (long)GOSPA_MIN(GOSPA_MOST_STEPS * metric->effort, 2e9);
    if (program->slope == 0)
        bounds.lower = bounds.upper =
            program->penalty * ((x->nodes + y->nodes) / 2.0 - gospa_shared_labels(x, y));
    else if (!gospa_is_zero(program) &&
             !gospa_descend(solvers->call, &solvers->descent, program, aim, &bounds))
        return GOSPA_PAIR_FAILED;
    *interval = gospa_bounds_to_interval(program, bounds);
    if (bounds.lower > aim.cutoff)
        return GOSPA_PAIR_BEYOND;
    if (gospa_aim_is_met(program, aim, bounds))
        return GOSPA_PAIR_SOLVED;
    return solvers->has_simplex ? GOSPA_PAIR_UNFINISHED : GOSPA_PAIR_NEEDS_SIMPLEX;
}

/* Solves a pair in memory of its own, on the calling thread. */
GOSPA_PRIVATE gospa_outcome gospa_solve_alone(gospa_call *call, const gospa_metric *metric,
                                              const gospa_shape *x, const gospa_shape *y,
                                              int fallback, gospa_interval *interval) {
    gospa_block *mark = call->scratch.newest;
    gospa_outcome outcome = GOSPA_PAIR_FAILED;
    gospa_solvers solvers;
    if (gospa_solvers_new(call, metric, gospa_extent_of(x, 1, y, 1), fallback, &solvers))
        outcome = gospa_solve_pair(&solvers, x, y, HUGE_VAL, interval);
    gospa_rewind(call, &call->scratch, mark);
    return outcome;
}

GOSPA_API gospa_status gospa_distance(const gospa_context *context, const gospa_graph *x,
                                      const gospa_graph *y, const gospa_metric *metric,
                                      gospa_interval *result, gospa_error *error) {
    gospa_call call;
    gospa_metric checked;
    gospa_shape shapes[2];
    gospa_outcome outcome;
    gospa_begin(&call, context, error);
    if (!result)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the result is null");
    if (!result || !gospa_read_metric(&call, metric, &checked) ||
        !gospa_stage(&call, "distance", 1) || !gospa_prepare_pair(&call, &checked, x, y, shapes))
        return gospa_end(&call);
    outcome = gospa_solve_alone(&call, &checked, &shapes[0], &shapes[1], 0, result);
    if (outcome == GOSPA_PAIR_NEEDS_SIMPLEX)
        outcome = gospa_solve_alone(&call, &checked, &shapes[0], &shapes[1], 1, result);
    if (outcome == GOSPA_PAIR_UNFINISHED)
        gospa_fail(&call, GOSPA_UNFINISHED, "the work limit was reached before the bounds met");
    return gospa_end(&call);
}

#endif /* GOSPA_METRIC_PAIR_H */
