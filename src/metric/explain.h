/* ---- An explanation, in the caller's numbering ----

The relaxed distance is solved on classes, and a mapping is then found on single nodes. */
#ifndef GOSPA_METRIC_EXPLAIN_H
#define GOSPA_METRIC_EXPLAIN_H

#include "parts.h"

/* Beside an integer distance the relaxed one is exact up to so many pairs of classes. Past that the
   simplex method could take longer than the search. */
#define GOSPA_MOST_MASSES_BESIDE 4096

typedef struct gospa_explainer {
    gospa_arena arena;
    gospa_explanation made; /* what the caller gets */
    double *w, *shares;     /* its arrays, writable; those of X, then those of Y */
    int *partners;
} gospa_explainer;

GOSPA_API void gospa_explanation_free(gospa_explanation *explanation) {
    if (explanation) {
        char *explainer = (char *)explanation - offsetof(gospa_explainer, made);
        gospa_free_blocks(((gospa_explainer *)(void *)explainer)->arena, NULL);
    }
}

GOSPA_PRIVATE gospa_explainer *gospa_explainer_new(gospa_call *call, int n, int m) {
    gospa_explainer *explainer = (gospa_explainer *)gospa_new_object(call, sizeof *explainer);
    if (!explainer)
        return NULL;
    explainer->made.x_count = n;
    explainer->made.y_count = m;
    explainer->made.w = explainer->w = GOSPA_NEW(call, &explainer->arena, double, n *m);
    explainer->shares = GOSPA_NEW(call, &explainer->arena, double, n + m);
    if ((explainer->partners = GOSPA_NEW(call, &explainer->arena, int, n + m)) == NULL) {
        gospa_explanation_free(&explainer->made);
        return NULL;
    }
    explainer->made.x_shares = explainer->shares;
    explainer->made.y_shares = explainer->shares + n;
    explainer->made.x_to_y = explainer->partners;
    explainer->made.y_to_x = explainer->partners + n;
    return explainer;
}

/* Where a program keeps the pair of node i of X and node j of Y. */
GOSPA_INLINE int gospa_place_of_pair(const gospa_program *program, int i, int j) {
    return program->x->class_of[program->swapped ? j : i] * program->columns +
           program->y->class_of[program->swapped ? i : j];
}

GOSPA_PRIVATE int gospa_publish_w(gospa_call *call, gospa_explainer *explainer,
                                  const gospa_program *program, const double *w) {
    int n = explainer->made.x_count, m = explainer->made.y_count;
    for (int i = 0, at = 0; i < n && gospa_after_row(call, m); i++)
        for (int j = 0; j < m; j++)
            explainer->w[at++] = w[gospa_place_of_pair(program, i, j)];
    return !gospa_failed(call);
}

/* Makes a program's w the one that is explained. */
GOSPA_PRIVATE int gospa_publish(gospa_call *call, gospa_explainer *explainer,
                                const gospa_program *program, const double *w) {
    double *by_class = GOSPA_SCRATCH(call, double, program->rows + program->columns);
    double *of_rows = explainer->shares + (program->swapped ? program->y->nodes : 0);
    double *of_columns = explainer->shares + (program->swapped ? 0 : program->x->nodes);
    if (!by_class || !gospa_parts_of(call, program, w, &explainer->made.parts, by_class))
        return 0;
    for (int node = 0; node < program->x->nodes; node++)
        of_rows[node] = by_class[program->x->class_of[node]];
    for (int node = 0; node < program->y->nodes; node++)
        of_columns[node] = by_class[program->rows + program->y->class_of[node]];
    return gospa_publish_w(call, explainer, program, w);
}

/* Sets the relaxed interval and W, and with the exact solver all that is explained. */
GOSPA_PRIVATE gospa_outcome gospa_explain_relaxed(gospa_call *call, gospa_explainer *explainer,
                                                  gospa_metric metric, const gospa_shape *shapes) {
    gospa_extent extent = gospa_extent_of(&shapes[0], 1, &shapes[1], 1);
    gospa_solver asked = metric.solver;
    gospa_solvers solvers;
    gospa_outcome outcome;
    if (asked == GOSPA_SOLVER_INTEGER)
        metric.solver = extent.rows * extent.columns <= GOSPA_MOST_MASSES_BESIDE
                            ? GOSPA_SOLVER_EXACT
                            : GOSPA_SOLVER_FAST;
    if (!gospa_solvers_new(call, &metric, extent, 0, &solvers) ||
        (!solvers.point.w && !gospa_point_new(call, extent, &solvers.point)))
        return GOSPA_PAIR_FAILED;
    outcome =
        gospa_solve_pair(&solvers, &shapes[0], &shapes[1], HUGE_VAL, &explainer->made.relaxed);
    explainer->made.interval = explainer->made.relaxed;
    if (outcome == GOSPA_PAIR_FAILED || asked == GOSPA_SOLVER_INTEGER ||
        (outcome = gospa_find_w(&solvers, outcome)) == GOSPA_PAIR_FAILED)
        return outcome;
    if (asked == GOSPA_SOLVER_FAST)
        gospa_publish_w(call, explainer, &solvers.program, solvers.point.w);
    else
        gospa_publish(call, explainer, &solvers.program, solvers.point.w);
    return outcome;
}

/* Rounds the published W. Sets the program, whose nodes each have a class, and returns its w. */
GOSPA_PRIVATE const double *gospa_round_published(gospa_call *call, const gospa_explanation *made,
                                                  const gospa_metric *metric,
                                                  const gospa_shape *single,
                                                  gospa_program *program) {
    double *cost = GOSPA_SCRATCH(call, double, made->x_count * made->y_count);
    double *w = GOSPA_SCRATCH(call, double, made->x_count * made->y_count);
    gospa_mapper mapper;
    if (!gospa_mapper_new(call, gospa_extent_of(&single[0], 1, &single[1], 1), &mapper) ||
        !gospa_program_set(call, metric, &single[0], &single[1],
                           gospa_compare_shapes(&single[0], &single[1]) > 0, cost, program) ||
        !gospa_mapper_set(&mapper, program))
        return NULL;
    for (int i = 0, at = 0; i < made->x_count && gospa_after_row(call, made->y_count); i++)
        for (int j = 0; j < made->y_count; j++)
            w[gospa_place_of_pair(program, i, j)] = made->w[at++];
    if (gospa_is_zero(program))
        gospa_spread_mapping(program, NULL, w);
    else if (gospa_is_assignment(program))
        gospa_spread_assignment(call, &mapper.matching, program, w);
    else if (gospa_round_mapping(&mapper, w))
        gospa_spread_mapping(program, mapper.best, w);
    return gospa_failed(call) ? NULL : w;
}

/* A graph, with a class for each node, and its side of the mapping. */
typedef struct gospa_mapped {
    const gospa_shape *shape;
    int *node_of; /* each class */
    const int *partner;
} gospa_mapped;

/* The weight of an edge between two of the caller's nodes, either of which may be -1. */
GOSPA_PRIVATE double gospa_weight_between(const gospa_shape *shape, int from, int to) {
    const gospa_sparse *edges = &shape->edges[0];
    int low, high;
    if (from < 0 || to < 0)
        return 0;
    low = edges->start[shape->class_of[from]];
    high = edges->start[shape->class_of[from] + 1];
    while (low < high) {
        int middle = (low + high) / 2;
        if (edges->column[middle] == shape->class_of[to])
            return edges->value[middle];
        if (edges->column[middle] < shape->class_of[to])
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

/* An edge of X, or of Y if `side` is 1, beside its image. It costs 0 if it is not to be listed. */
GOSPA_PRIVATE gospa_mismatch gospa_mismatch_of(const gospa_program *program,
                                               const gospa_mapped *mapped, int side, int from,
                                               int to) {
    int image_from = mapped[side].partner[from], image_to = mapped[side].partner[to];
    int directions = program->terms == 2 || from == to ? 1 : from < to ? 2 : 0;
    gospa_mismatch edge;
    memset(&edge, 0, sizeof edge);
    edge.x_from = side ? image_from : from;
    edge.x_to = side ? image_to : to;
    edge.y_from = side ? from : image_from;
    edge.y_to = side ? to : image_to;
    edge.x_weight = gospa_weight_between(mapped[0].shape, edge.x_from, edge.x_to);
    edge.y_weight = gospa_weight_between(mapped[1].shape, edge.y_from, edge.y_to);
    if (side == 0 || edge.x_weight == 0)
        edge.cost = gospa_power(program->metric->epsilon, program->metric->p) / 4 * directions *
                    ((image_from >= 0) + (image_to >= 0)) * fabs(edge.x_weight - edge.y_weight);
    return edge;
}

/* Counts the mismatches, and stores them unless `list` is null. */
GOSPA_PRIVATE size_t gospa_list_mismatches(gospa_call *call, const gospa_program *program,
                                           const gospa_mapped *mapped, gospa_mismatch *list) {
    size_t count = 0;
    for (int side = 0; side < 2; side++) {
        const gospa_shape *shape = mapped[side].shape;
        const gospa_sparse *edges = &shape->edges[0];
        for (int from = 0; from < shape->nodes; from++) {
            int k = shape->class_of[from];
            for (int at = edges->start[k]; at < edges->start[k + 1]; at++) {
                int to = mapped[side].node_of[edges->column[at]];
                gospa_mismatch edge = gospa_mismatch_of(program, mapped, side, from, to);
                if (edge.cost > 0 && list)
                    list[count] = edge;
                count += edge.cost > 0;
            }
            if (from % 64 == 63 && !gospa_advance(call, 0))
                return 0;
        }
    }
    return count;
}

/* Sets all that is said of the mapping, from its w. */
GOSPA_PRIVATE int gospa_publish_mapping(gospa_call *call, gospa_explainer *explainer,
                                        const gospa_shape *single, const gospa_program *program,
                                        const double *w) {
    gospa_explanation *made = &explainer->made;
    int n = made->x_count, m = made->y_count;
    gospa_mapped mapped[2] = {{&single[0], GOSPA_SCRATCH(call, int, n), made->x_to_y},
                              {&single[1], GOSPA_SCRATCH(call, int, m), made->y_to_x}};
    gospa_mismatch *list;
    if (!mapped[0].node_of || !mapped[1].node_of ||
        !gospa_parts_of(call, program, w, &made->mapping_parts, NULL))
        return 0;
    made->mapping_distance = gospa_parts_distance(&made->mapping_parts, program->metric->p);
    for (int side = 0; side < 2; side++)
        for (int node = 0; node < single[side].nodes; node++) {
            mapped[side].node_of[single[side].class_of[node]] = node;
            explainer->partners[side * n + node] = -1;
        }
    for (int i = 0; i < n && gospa_after_row(call, m); i++)
        for (int j = 0; j < m; j++)
            if (w[gospa_place_of_pair(program, i, j)] > 0) {
                explainer->partners[i] = j;
                explainer->partners[n + j] = i;
            }
    made->mismatch_count = gospa_list_mismatches(call, program, mapped, NULL);
    made->mismatches = list =
        GOSPA_NEW(call, &explainer->arena, gospa_mismatch, made->mismatch_count);
    if (list)
        gospa_list_mismatches(call, program, mapped, list);
    return !gospa_failed(call);
}

/* The two distances bound each other. Short of an optimum, what is explained is W's own cost. */
GOSPA_PRIVATE void gospa_reconcile(gospa_explanation *made, double p, int optimal) {
    double rounding = (made->x_count * made->y_count + 256.0) * DBL_EPSILON;
    gospa_interval *interval = &made->interval;
    double of_w = GOSPA_MAX(gospa_parts_distance(&made->parts, p), interval->lower);
    interval->distance = optimal ? interval->distance : of_w;
    interval->upper = optimal ? GOSPA_MAX(interval->upper, of_w) : of_w * (1 + rounding);
    made->mapping_distance = GOSPA_MAX(made->mapping_distance, made->relaxed.lower);
    made->relaxed.distance = GOSPA_MIN(made->relaxed.distance, made->mapping_distance);
}

/* The fast solver asks for a quick mapping, and the others for their own distance. */
GOSPA_PRIVATE gospa_outcome gospa_explain_shapes(gospa_call *call, gospa_explainer *explainer,
                                                 const gospa_metric *metric,
                                                 const gospa_shape *merged,
                                                 const gospa_shape *single) {
    int whole = metric->solver == GOSPA_SOLVER_INTEGER;
    gospa_outcome outcome;
    gospa_solvers solvers;
    gospa_block *mark;
    const double *w = NULL;
    if (whole && !gospa_solvers_new(call, metric, gospa_extent_of(&single[0], 1, &single[1], 1), 0,
                                    &solvers))
        return GOSPA_PAIR_FAILED;
    mark = call->scratch.newest;
    outcome = gospa_explain_relaxed(call, explainer, *metric, merged);
    gospa_rewind(call, &call->scratch, mark);
    if (gospa_failed(call) || !gospa_advance(call, 1))
        return GOSPA_PAIR_FAILED;
    if (whole) {
        outcome =
            gospa_solve_pair(&solvers, &single[0], &single[1], HUGE_VAL, &explainer->made.interval);
        if (outcome != GOSPA_PAIR_FAILED &&
            (outcome = gospa_find_w(&solvers, outcome)) != GOSPA_PAIR_FAILED)
            w = solvers.point.w;
    } else {
        w = gospa_round_published(call, &explainer->made, metric, single, &solvers.program);
    }
    if (!w || !gospa_publish_mapping(call, explainer, single, &solvers.program, w) ||
        (metric->solver != GOSPA_SOLVER_EXACT &&
         !gospa_publish(call, explainer, &solvers.program, w)))
        return GOSPA_PAIR_FAILED;
    gospa_reconcile(&explainer->made, metric->p,
                    metric->solver != GOSPA_SOLVER_FAST && outcome == GOSPA_PAIR_SOLVED);
    return metric->solver == GOSPA_SOLVER_FAST ? GOSPA_PAIR_SOLVED : outcome;
}

GOSPA_PRIVATE gospa_status gospa_explain_with(const gospa_context *context, const gospa_graph *x,
                                              const gospa_graph *y, const gospa_metric *given,
                                              int quick, gospa_explanation **explanation,
                                              gospa_error *error) {
    gospa_call call;
    gospa_metric metric;
    gospa_shape merged[2], single[2];
    gospa_explainer *explainer;
    gospa_outcome outcome;
    gospa_begin(&call, context, error);
    if (!explanation) {
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the explanation is null");
        return gospa_end(&call);
    }
    *explanation = NULL;
    if (!gospa_read_exact_metric(&call, given, &metric) || !gospa_stage(&call, "explanation", 2))
        return gospa_end(&call);
    metric.solver = quick ? GOSPA_SOLVER_FAST : metric.solver;
    for (size_t k = 0; k < 2; k++)
        if (!gospa_shape_new(&call, &call.scratch, k ? y : x, 1, &merged[k]) ||
            !gospa_shape_new(&call, &call.scratch, k ? y : x, 0, &single[k])) {
            gospa_blame(&call, k);
            return gospa_end(&call);
        }
    if ((explainer = gospa_explainer_new(&call, single[0].nodes, single[1].nodes)) == NULL)
        return gospa_end(&call);
    outcome = gospa_explain_shapes(&call, explainer, &metric, merged, single);
    if (outcome == GOSPA_PAIR_FAILED)
        gospa_explanation_free(&explainer->made);
    else
        *explanation = &explainer->made;
    gospa_report_outcome(&call, outcome);
    return gospa_end(&call);
}

GOSPA_API gospa_status gospa_explain(const gospa_context *context, const gospa_graph *x,
                                     const gospa_graph *y, const gospa_metric *metric,
                                     gospa_explanation **explanation, gospa_error *error) {
    return gospa_explain_with(context, x, y, metric, 0, explanation, error);
}

GOSPA_API gospa_status gospa_map(const gospa_context *context, const gospa_graph *x,
                                 const gospa_graph *y, const gospa_metric *metric,
                                 gospa_explanation **explanation, gospa_error *error) {
    return gospa_explain_with(context, x, y, metric, 1, explanation, error);
}

#endif /* GOSPA_METRIC_EXPLAIN_H */
