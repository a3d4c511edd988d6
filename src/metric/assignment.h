/* ---- Without an edge cost the program is an assignment problem ----

The nodes are matched in the order of their classes, so no bit depends on the caller's order. */
#ifndef GOSPA_METRIC_ASSIGNMENT_H
#define GOSPA_METRIC_ASSIGNMENT_H

#include "hungarian.h"
#include "program.h"

/* Whether no W has an edge cost. The relaxed and the integer distance are then the same. */
GOSPA_INLINE int gospa_is_assignment(const gospa_program *program) {
    return program->slope == 0 || program->rows == 0 || program->columns == 0;
}

GOSPA_PRIVATE void gospa_list_classes(const gospa_shape *shape, int *class_of) {
    for (int k = 0; k < shape->classes; k++)
        for (int member = 0; member < (int)shape->size[k]; member++)
            *class_of++ = k;
}

/* `matching` has room for the nodes, not just the classes. Returns 0 only if cancelled. */
GOSPA_PRIVATE int gospa_solve_assignment(gospa_call *call, gospa_hungarian *matching,
                                         const gospa_program *program, gospa_bounds *bounds) {
    int n = program->x->nodes, m = program->y->nodes, unassigned = n + m;
    double rounding = (n + m + 8) * DBL_EPSILON, sum = program->offset, size, surplus;
    gospa_hungarian_set(matching, n, m, program->cost, program->columns, program->penalty);
    gospa_list_classes(program->x, matching->row_class);
    gospa_list_classes(program->y, matching->column_class);
    bounds->lower = 0;
    bounds->upper = (sum + program->penalty / 2 * unassigned) * (1 + rounding);
    if (!gospa_match_rows(call, matching))
        return 0;
    for (int row = 0; row < n; row++)
        if (matching->column_of[row] >= 0) {
            sum += gospa_row_costs(matching, row)[matching->column_class[matching->column_of[row]]];
            unassigned -= 2;
        }
    bounds->upper = (sum + program->penalty / 2 * unassigned) * (1 + rounding);
    /* A row that gives up pays the whole penalty, for itself and for a column. */
    surplus = program->penalty / 2 * (m - n);
    sum = program->offset + surplus + gospa_hungarian_floor(matching, &size);
    sum -= rounding * (program->offset + fabs(surplus) + size);
    bounds->lower = GOSPA_MAX(sum, 0);
    return 1;
}

/* The same bounds at once, where d is the plain one between labels. */
GOSPA_PRIVATE gospa_bounds gospa_count_labels(const gospa_program *program) {
    const gospa_shape *x = program->x, *y = program->y;
    double cost = program->offset +
                  program->penalty * ((x->nodes + y->nodes) / 2.0 - gospa_shared_labels(x, y));
    gospa_bounds bounds = {cost * (1 - 2 * DBL_EPSILON), cost * (1 + 2 * DBL_EPSILON)};
    return bounds;
}

/* After a solve, sets a_I b_J w_IJ for the optimum that assigns the most. Every optimum uses only
   pairs with no reduced cost, and augmenting along those uncovers no node. */
GOSPA_PRIVATE int gospa_assign_most(gospa_call *call, gospa_hungarian *matching,
                                    const gospa_program *program, double *mass) {
    size_t columns = matching->stride;
    for (int row = 0; row < matching->rows && gospa_after_row(call, matching->columns); row++)
        for (int column = 0; column < matching->columns; column++) {
            size_t at =
                (size_t)matching->row_class[row] * columns + (size_t)matching->column_class[column];
            double u = matching->u[row], v = matching->v[column];
            mass[at] = program->cost[at] - u - v <= 1e-12 * (fabs(u) + fabs(v)) ? 0 : 2;
        }
    matching->cost = mass;
    matching->give_up = 1;
    memset(matching->u, 0, (size_t)matching->rows * sizeof(double));
    memset(matching->v, 0, (size_t)matching->columns * sizeof(double));
    if (!gospa_match_rows(call, matching))
        return 0;
    memset(mass, 0, (size_t)program->rows * columns * sizeof(double));
    for (int row = 0; row < matching->rows; row++)
        if (matching->column_of[row] >= 0)
            mass[(size_t)matching->row_class[row] * columns +
                 (size_t)matching->column_class[matching->column_of[row]]]++;
    return 1;
}

#endif /* GOSPA_METRIC_ASSIGNMENT_H */
