/* ---- The linear program of one pair ----

Row I is a class of x with a_I nodes, column J a class of y with b_J, and w_IJ is the value of W on
all a_I b_J pairs of their nodes. With P the penalty, the program is

    minimise    offset + P/2 (n + m) + sum_IJ a_I b_J ((cost_IJ - P) w_IJ + lambda sum_t |r^t_IJ|)
    subject to  w >= 0,   sum_J b_J w_IJ <= 1,   sum_I a_I w_IJ <= 1
    where       r^t_IJ = sum_K x.edges[t]_IK w_KJ - sum_L y.edges[1 - t]_JL w_IL,   t < terms

Under the inner product weighted by a_I b_J, the adjoint of r^t is r^(1 - t). So any |z| <= lambda,
u >= 0 and v >= 0 with cost - P + sum_t r^(1 - t)(z^t) + u_I + v_J >= 0 give the lower bound
offset + P/2 (n + m) - sum a_I u_I - sum b_J v_J.

Costs are in units of `length`^p, so that no power overflows. The penalty and the costs are cut to
where they already rule a choice out: that changes neither the optimum nor the optimal W, and it
spares the solvers a cancellation. Only other W may have a different cost. */
#ifndef GOSPA_METRIC_PROGRAM_H
#define GOSPA_METRIC_PROGRAM_H

#include "shape.h"

typedef struct gospa_program {
    const gospa_metric *metric;
    const gospa_shape *x, *y;
    int swapped; /* x is the caller's Y */
    int rows, columns;
    int terms;      /* 1, or 2 if either graph is directed */
    double length;  /* a distance is length * cost^(1/p) */
    double penalty; /* c^p or, where `offset` makes up for it, less */
    double lambda;  /* epsilon^p / (2 terms) */
    double slope;   /* the most that the edge cost can change for a unit of sum W */
    double offset;
    double *cost; /* rows x columns, in memory that the program's user provides */
} gospa_program;

/* The size of the largest program that a solver's memory must hold, either way round. */
typedef struct gospa_extent {
    int rows, columns, terms;
    int entries; /* the most in the matrix of any one shape */
    int nodes;   /* the most in any one shape */
} gospa_extent;

GOSPA_PRIVATE gospa_extent gospa_extent_of(const gospa_shape *rows, size_t row_count,
                                           const gospa_shape *columns, size_t column_count) {
    gospa_extent extent = {0, 0, 1, 0, 0};
    for (size_t k = 0; k < row_count + column_count; k++) {
        const gospa_shape *shape = k < row_count ? &rows[k] : &columns[k - row_count];
        int *side = k < row_count ? &extent.rows : &extent.columns;
        *side = GOSPA_MAX(*side, shape->classes);
        extent.nodes = GOSPA_MAX(extent.nodes, shape->nodes);
        extent.terms = GOSPA_MAX(extent.terms, 1 + shape->directed);
        extent.entries = GOSPA_MAX(extent.entries, shape->edges[0].start[shape->classes]);
        extent.entries = GOSPA_MAX(extent.entries, shape->edges[1].start[shape->classes]);
    }
    return extent;
}

/* A primal and dual point, by rows: w is rows x columns, and z is `terms` such matrices. */
typedef struct gospa_point {
    double *w, *z, *u, *v;
} gospa_point;

/* On the program's optimum, rounding errors included. */
typedef struct gospa_bounds {
    double lower, upper;
} gospa_bounds;

GOSPA_API gospa_metric gospa_metric_defaults(void) {
    gospa_metric metric;
    memset(&metric, 0, sizeof metric);
    metric.c = 3;
    metric.p = 2;
    metric.epsilon = 1.4;
    metric.tolerance = 1e-3;
    metric.effort = 1;
    return metric;
}

/* Copies the caller's metric, or the defaults, and checks it. */
GOSPA_PRIVATE int gospa_read_metric(gospa_call *call, const gospa_metric *given,
                                    gospa_metric *metric) {
    const char *rule = NULL;
    *metric = given ? *given : gospa_metric_defaults();
    if (!gospa_is_finite(metric->c) || metric->c <= 0)
        rule = "c must be a finite number above 0";
    else if (!gospa_is_finite(metric->p) || metric->p < 1)
        rule = "p must be a finite number, at least 1";
    else if (!gospa_is_finite(metric->epsilon) || metric->epsilon < 0)
        rule = "epsilon must be a finite number, at least 0";
    else if (!gospa_is_finite(metric->tolerance) || metric->tolerance <= 0 ||
             metric->tolerance >= 1)
        rule = "the tolerance must be above 0 and below 1";
    else if (!gospa_is_finite(metric->effort) || metric->effort <= 0)
        rule = "the effort must be a finite number above 0";
    else if ((unsigned)metric->solver > (unsigned)GOSPA_SOLVER_INTEGER)
        rule = "the solver must be one of gospa_solver";
    return rule ? gospa_fail(call, GOSPA_ERROR_ARGUMENT, "%s", rule) : 1;
}

GOSPA_INLINE double gospa_power(double base, double p) {
    return p == 2 ? base * base : p == 1 ? base : pow(base, p);
}

GOSPA_INLINE double gospa_root(double base, double p) {
    return p == 2 ? sqrt(base) : p == 1 ? base : pow(base, 1 / p);
}

/* (d / length)^p, but never 0 by underflow, since a cost of 0 is taken as exact. */
GOSPA_INLINE double gospa_cost_of(const gospa_program *program, double d) {
    double cost = gospa_power(d / program->length, program->metric->p);
    return d > 0 ? GOSPA_MAX(cost, 1e-305) : 0;
}

/* d^p between class i of x and class j of y, uncut; negative if the caller's d is no distance. */
GOSPA_PRIVATE double gospa_node_cost(const gospa_program *program, int i, int j) {
    const gospa_metric *metric = program->metric;
    size_t count = (size_t)program->x->attribute_count;
    int a = program->x->label[i], b = program->y->label[j];
    double d = a == b ? 0 : metric->c;
    if (count > 0) {
        const double *from = program->x->attributes + (size_t)i * count;
        const double *to = program->y->attributes + (size_t)j * count;
        double squares = 0;
        int differ = 0;
        for (size_t k = 0; k < count; k++) {
            double difference = (from[k] - to[k]) / program->length;
            squares += difference * difference;
            differ |= from[k] != to[k];
        }
        squares = metric->p == 2 ? squares : gospa_power(sqrt(squares), metric->p);
        return differ ? GOSPA_MAX(squares, 1e-305) : 0;
    }
    if (metric->label_distance) {
        d = program->swapped ? metric->label_distance(metric->user, b, a)
                             : metric->label_distance(metric->user, a, b);
        if (!gospa_is_finite(d) || d < 0)
            return -1;
    }
    return gospa_cost_of(program, d);
}

/* Whether d is the plain one between labels, 0 or c. */
GOSPA_INLINE int gospa_has_plain_labels(const gospa_program *program) {
    return program->x->attribute_count == 0 && !program->metric->label_distance;
}

/* The most nodes that can be assigned to nodes with their own label. */
GOSPA_PRIVATE double gospa_shared_labels(const gospa_shape *x, const gospa_shape *y) {
    double shared = 0;
    for (int first = 0; first < x->classes; first++) {
        double in_x = 0, in_y = 0;
        int label = x->label[first], earlier = first;
        while (earlier > 0 && x->label[earlier - 1] != label)
            earlier--;
        if (earlier > 0)
            continue;
        for (int i = first; i < x->classes; i++)
            in_x += x->label[i] == label ? x->size[i] : 0;
        for (int j = 0; j < y->classes; j++)
            in_y += y->label[j] == label ? y->size[j] : 0;
        shared += GOSPA_MIN(in_x, in_y);
    }
    return shared;
}

/* One more unit of W between equal labels displaces at most two others, so once the penalty is
   above three slopes every optimum has as much of it as it can. */
GOSPA_PRIVATE void gospa_price_labels(gospa_program *program) {
    const gospa_shape *x = program->x, *y = program->y;
    double enough = 4 * program->slope;
    if (enough > 0 && program->penalty > enough) {
        double unshared = (x->nodes + y->nodes) / 2.0 - gospa_shared_labels(x, y);
        program->offset = (program->penalty - enough) * unshared;
        program->penalty = enough;
    }
    for (int i = 0; i < program->rows; i++) {
        double *cost = program->cost + (size_t)i * (size_t)program->columns;
        for (int j = 0; j < program->columns; j++)
            cost[j] = program->penalty * (x->label[i] != y->label[j]);
    }
}

/* Once the penalty is above every cost plus the slope, every optimum assigns all of the smaller
   graph. Once a cost is above the penalty plus the slope, no optimum uses it. */
GOSPA_PRIVATE int gospa_price_nodes(gospa_call *call, gospa_program *program) {
    double dearest = 0, enough, *cost = program->cost;
    double ruled_out = 2 * (program->penalty + program->slope);
    for (int i = 0; i < program->rows; i++) {
        for (int j = 0; j < program->columns; j++, cost++) {
            *cost = gospa_node_cost(program, i, j);
            if (*cost < 0)
                return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                                  "label_distance gave a negative, NaN or infinite number");
            *cost = GOSPA_MIN(*cost, ruled_out);
            dearest = GOSPA_MAX(dearest, *cost);
        }
        if (i % 64 == 63 && !gospa_advance(call, 0))
            return 0;
    }
    enough = 2 * (dearest + program->slope);
    if (enough > 0 && program->penalty > enough) {
        program->offset =
            (program->penalty - enough) / 2 * abs(program->x->nodes - program->y->nodes);
        program->penalty = enough;
    }
    return 1;
}

/* Sets up the program of the caller's X and Y, with Y along the rows if `swap` is set. `cost` has
   room for a number for each pair of classes. Worker threads may call it. */
GOSPA_PRIVATE int gospa_program_set(gospa_call *call, const gospa_metric *metric,
                                    const gospa_shape *x, const gospa_shape *y, int swap,
                                    double *cost, gospa_program *program) {
    program->metric = metric;
    program->x = swap ? y : x;
    program->y = swap ? x : y;
    program->swapped = swap;
    program->rows = program->x->classes;
    program->columns = program->y->classes;
    program->terms = x->directed || y->directed ? 2 : 1;
    program->length = GOSPA_MAX(metric->c, metric->epsilon);
    program->penalty = gospa_cost_of(program, metric->c);
    program->lambda = gospa_cost_of(program, metric->epsilon) / (2 * program->terms);
    program->slope = program->terms * program->lambda * (x->reach + y->reach);
    program->offset = 0;
    program->cost = cost;
    if (x->nodes > 0 && y->nodes > 0 && x->attribute_count != y->attribute_count)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                          "one graph has %d attributes on a node and the other %d",
                          x->attribute_count, y->attribute_count);
    if (!gospa_has_plain_labels(program))
        return gospa_price_nodes(call, program);
    gospa_price_labels(program);
    return 1;
}

GOSPA_INLINE double gospa_cost_to_distance(const gospa_program *program, double cost) {
    return program->length * gospa_root(GOSPA_MAX(cost, 0), program->metric->p);
}

/* Bounds on the distance and their midpoint. The widening covers the rounding of the powers and of
   the root, and costs that were too small for a double. An upper bound of 0 is taken as exact. */
GOSPA_PRIVATE gospa_interval gospa_bounds_to_interval(const gospa_program *program,
                                                      gospa_bounds bounds) {
    double widening = (program->x->attribute_count + 256.0) * DBL_EPSILON;
    gospa_interval interval;
    memset(&interval, 0, sizeof interval);
    if (bounds.upper > 0) {
        interval.lower = gospa_cost_to_distance(program, bounds.lower - 1e-290) * (1 - widening);
        interval.upper = gospa_cost_to_distance(program, bounds.upper + 1e-290) * (1 + widening);
        interval.distance = (interval.lower + interval.upper) / 2;
    }
    return interval;
}

#endif /* GOSPA_METRIC_PROGRAM_H */
