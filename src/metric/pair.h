/* ---- One pair: the choice of solver ---- */
#ifndef GOSPA_METRIC_PAIR_H
#define GOSPA_METRIC_PAIR_H

#include "assignment.h"
#include "descent.h"
#include "exact.h"
#include "integer.h"

#define GOSPA_MOST_STEPS 50000 /* of the first-order solver, at effort 1 */

/* The first-order solver's tolerance and most steps, where it only prepares for another. */
#define GOSPA_WARM_TOLERANCE 1e-4
#define GOSPA_WARM_STEPS 3000

typedef enum gospa_method {
    GOSPA_BY_TWINS,
    GOSPA_BY_LABELS,
    GOSPA_BY_ASSIGNMENT,
    GOSPA_BY_DESCENT,
    GOSPA_BY_SIMPLEX,
    GOSPA_BY_BRANCHING
} gospa_method;

/* One thread's memory for solving pairs. A solver that the metric has no use for gets none. */
typedef struct gospa_solvers {
    gospa_call *call;
    const gospa_metric *metric;
    int has_simplex;
    double *cost;
    gospa_point point; /* the fast solver has none */
    gospa_hungarian matching;
    gospa_descender descent;
    gospa_exact exact;
    gospa_integer integer;
    gospa_program program; /* of the last pair */
    gospa_method method;   /* that solved it */
} gospa_solvers;

typedef enum gospa_outcome {
    GOSPA_PAIR_FAILED = 0, /* the call has */
    GOSPA_PAIR_SOLVED,
    GOSPA_PAIR_BEYOND,       /* the distance is above the cutoff */
    GOSPA_PAIR_UNFINISHED,   /* at the work limit */
    GOSPA_PAIR_NEEDS_SIMPLEX /* the fast solver stalled, and these solvers have no simplex */
} gospa_outcome;

GOSPA_PRIVATE int gospa_point_new(gospa_call *call, gospa_extent extent, gospa_point *point) {
    int pairs = extent.rows * extent.columns;
    point->w = GOSPA_SCRATCH(call, double, pairs);
    point->z = GOSPA_SCRATCH(call, double, extent.terms *pairs);
    point->u = GOSPA_SCRATCH(call, double, extent.nodes);
    point->v = GOSPA_SCRATCH(call, double, extent.nodes);
    return point->v != NULL;
}

/* The fast solver seldom needs the simplex, which is large, so it gets one only as `fallback`. */
GOSPA_PRIVATE int gospa_solvers_new(gospa_call *call, const gospa_metric *metric,
                                    gospa_extent extent, int fallback, gospa_solvers *solvers) {
    int has_edges = metric->epsilon > 0 && extent.entries > 0;
    memset(solvers, 0, sizeof *solvers);
    solvers->call = call;
    solvers->metric = metric;
    solvers->has_simplex = has_edges && (fallback || metric->solver == GOSPA_SOLVER_EXACT);
    if (solvers->has_simplex)
        gospa_exact_new(call, extent, &solvers->exact);
    if (has_edges && metric->solver == GOSPA_SOLVER_INTEGER)
        gospa_integer_new(call, extent, &solvers->integer);
    if (fallback || metric->solver != GOSPA_SOLVER_FAST)
        gospa_point_new(call, extent, &solvers->point);
    solvers->cost = GOSPA_SCRATCH(call, double, (size_t)extent.rows *(size_t)extent.columns);
    return gospa_hungarian_new(call, extent.nodes, &solvers->matching) &&
           (!has_edges || gospa_descent_new(call, extent, &solvers->descent));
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

GOSPA_INLINE void gospa_narrow(gospa_bounds *bounds, gospa_bounds other) {
    bounds->lower = GOSPA_MAX(bounds->lower, other.lower);
    bounds->upper = GOSPA_MIN(bounds->upper, other.upper);
}

GOSPA_INLINE gospa_aim gospa_warm_aim(gospa_aim aim) {
    aim.tolerance = GOSPA_WARM_TOLERANCE;
    aim.most_steps = GOSPA_MIN(aim.most_steps, GOSPA_WARM_STEPS);
    return aim;
}

/* Here and in the next, the caller looks for a failure and for the cutoff. */
GOSPA_PRIVATE gospa_outcome gospa_solve_relaxed(gospa_solvers *solvers, gospa_aim aim,
                                                gospa_bounds *bounds) {
    const gospa_program *program = &solvers->program;
    int fast = solvers->metric->solver == GOSPA_SOLVER_FAST;
    gospa_bounds exact;
    solvers->method = GOSPA_BY_DESCENT;
    if (!gospa_descend(solvers->call, &solvers->descent, program,
                       solvers->has_simplex ? gospa_warm_aim(aim) : aim, bounds) ||
        bounds->lower > aim.cutoff || (fast && gospa_aim_is_met(program, aim, *bounds)))
        return GOSPA_PAIR_SOLVED;
    if (!solvers->has_simplex)
        return gospa_exact_takes(program->rows, program->columns) ? GOSPA_PAIR_NEEDS_SIMPLEX
                                                                  : GOSPA_PAIR_UNFINISHED;
    solvers->method = GOSPA_BY_SIMPLEX;
    gospa_descent_point(&solvers->descent, program, &solvers->point);
    gospa_solve_exactly(&solvers->exact, program,
                        solvers->descent.has_point ? &solvers->point : NULL, &exact);
    gospa_narrow(bounds, exact);
    /* No W costs less than the best assignment does without its edges. */
    if (!solvers->exact.finished &&
        gospa_solve_assignment(solvers->call, &solvers->matching, program, &exact))
        bounds->lower = GOSPA_MAX(bounds->lower, exact.lower);
    return solvers->exact.finished || (fast && gospa_aim_is_met(program, aim, *bounds))
               ? GOSPA_PAIR_SOLVED
               : GOSPA_PAIR_UNFINISHED;
}

/* The relaxed program serves only to rule a pair out, or to help where the search ran out. */
GOSPA_PRIVATE gospa_outcome gospa_solve_whole(gospa_solvers *solvers, gospa_aim aim,
                                              gospa_bounds *bounds) {
    const gospa_program *program = &solvers->program;
    gospa_mapper *mapper = &solvers->integer.mapper;
    gospa_bounds relaxed;
    solvers->method = GOSPA_BY_BRANCHING;
    if (aim.cutoff < HUGE_VAL &&
        gospa_descend(solvers->call, &solvers->descent, program, gospa_warm_aim(aim), &relaxed) &&
        relaxed.lower > aim.cutoff) {
        bounds->lower = relaxed.lower;
        bounds->upper = program->offset + program->penalty * (program->rows + program->columns);
        return GOSPA_PAIR_SOLVED;
    }
    if (!gospa_solve_integer(&solvers->integer, program, bounds) || solvers->integer.finished ||
        !gospa_descend(solvers->call, &solvers->descent, program, gospa_warm_aim(aim), &relaxed))
        return GOSPA_PAIR_SOLVED;
    gospa_descent_point(&solvers->descent, program, &solvers->point);
    gospa_round_mapping(mapper, solvers->point.w);
    relaxed.upper = gospa_mapper_bound(mapper);
    gospa_narrow(bounds, relaxed);
    return bounds->upper == 0 ? GOSPA_PAIR_SOLVED : GOSPA_PAIR_UNFINISHED;
}

GOSPA_PRIVATE gospa_outcome gospa_solve_program(gospa_solvers *solvers, gospa_aim aim,
                                                gospa_bounds *bounds) {
    const gospa_program *program = &solvers->program;
    if (gospa_is_zero(program)) {
        solvers->method = GOSPA_BY_TWINS;
    } else if (!gospa_is_assignment(program)) {
        return solvers->metric->solver == GOSPA_SOLVER_INTEGER
                   ? gospa_solve_whole(solvers, aim, bounds)
                   : gospa_solve_relaxed(solvers, aim, bounds);
    } else if (gospa_has_plain_labels(program)) {
        solvers->method = GOSPA_BY_LABELS;
        *bounds = gospa_count_labels(program);
    } else {
        solvers->method = GOSPA_BY_ASSIGNMENT;
        gospa_solve_assignment(solvers->call, &solvers->matching, program, bounds);
    }
    return GOSPA_PAIR_SOLVED;
}

/* The interval holds for every outcome but failure. A cutoff, on the distance, only ends the work
   sooner: it changes no bit of a pair that is solved. Worker threads may call this. */
GOSPA_PRIVATE gospa_outcome gospa_solve_pair(gospa_solvers *solvers, const gospa_shape *x,
                                             const gospa_shape *y, double cutoff,
                                             gospa_interval *interval) {
    const gospa_metric *metric = solvers->metric;
    gospa_program *program = &solvers->program;
    int swap =
        metric->solver != GOSPA_SOLVER_INTEGER && metric->epsilon > 0 && x->reach + y->reach > 0
            ? gospa_descent_swaps(&solvers->descent, x, y)
            : gospa_compare_shapes(x, y) > 0;
    gospa_bounds bounds = {0, 0};
    gospa_outcome outcome;
    gospa_aim aim;
    if (!gospa_program_set(solvers->call, metric, x, y, swap, solvers->cost, program))
        return GOSPA_PAIR_FAILED;
    aim.tolerance = metric->tolerance;
    aim.cutoff = gospa_power(cutoff / program->length, metric->p);
    aim.most_steps = (long)GOSPA_MIN(GOSPA_MOST_STEPS * metric->effort, 2e9);
    outcome = gospa_solve_program(solvers, aim, &bounds);
    if (gospa_failed(solvers->call))
        return GOSPA_PAIR_FAILED;
    *interval = gospa_bounds_to_interval(program, bounds);
    if (bounds.lower > aim.cutoff)
        return GOSPA_PAIR_BEYOND;
    if (solvers->method == GOSPA_BY_BRANCHING)
        interval->distance =
            gospa_cost_to_distance(program, program->offset + solvers->integer.mapper.score.cost);
    return outcome;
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

GOSPA_PRIVATE void gospa_report_outcome(gospa_call *call, gospa_outcome outcome) {
    if (outcome == GOSPA_PAIR_UNFINISHED)
        gospa_fail(call, GOSPA_UNFINISHED, "the work limit was reached before the bounds met");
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
    gospa_report_outcome(&call, outcome);
    return gospa_end(&call);
}

#endif /* GOSPA_METRIC_PAIR_H */
