/* ---- The first-order solver: runs of primal-dual steps, until the bounds meet ---- */
#ifndef GOSPA_METRIC_DESCENT_H
#define GOSPA_METRIC_DESCENT_H

#include "steps.h"

typedef struct gospa_aim {
    double tolerance; /* on the distance */
    double cutoff;    /* stop when the cost is known to be above this; HUGE_VAL for never */
    long most_steps;
} gospa_aim;

typedef struct gospa_descender {
    gospa_grid grid;
    const gospa_stepper *single; /* the machine's best in single precision */
    long steps;                  /* taken on the last program */
    int has_point;
} gospa_descender;

GOSPA_PRIVATE int gospa_descent_new(gospa_call *call, gospa_extent extent,
                                    gospa_descender *descent) {
    gospa_stepper const *portable = &gospa_stepper_portable_f32;
    memset(descent, 0, sizeof *descent);
    descent->single = portable;
#ifdef GOSPA_HAS_NARROW
    if (gospa_call_vectors(call) != GOSPA_VECTORS_PORTABLE)
        descent->single = &gospa_stepper_narrow_f32;
#endif
#ifdef GOSPA_HAS_WIDE
    if (gospa_call_vectors(call) == GOSPA_VECTORS_AVX512)
        descent->single = &gospa_stepper_wide_f32;
#endif
    return gospa_grid_new(call, extent, &descent->grid);
}

/* Whether steps are quicker with Y along the rows. The answer for (y, x) is the opposite, unless
   the shapes are equal, so both orders give the same bits. */
GOSPA_PRIVATE int gospa_descent_swaps(const gospa_descender *descent, const gospa_shape *x,
                                      const gospa_shape *y) {
    int straight = gospa_grid_price(descent->single->kind, x->classes, y->classes);
    int swapped = gospa_grid_price(descent->single->kind, y->classes, x->classes);
    return straight != swapped ? swapped < straight : gospa_compare_shapes(x, y) > 0;
}

/* The share of the upper bound that the lower one must reach. A little of the tolerance is left for
   rounding the interval outward. */
GOSPA_INLINE double gospa_closing_ratio(const gospa_program *program, double tolerance) {
    return gospa_power(1 - 0.9999 * tolerance, program->metric->p);
}

GOSPA_INLINE int gospa_aim_is_met(const gospa_program *program, gospa_aim aim,
                                  gospa_bounds bounds) {
    return bounds.lower > aim.cutoff ||
           bounds.lower >= gospa_closing_ratio(program, aim.tolerance) * bounds.upper;
}

GOSPA_PRIVATE double gospa_mean_degree(const gospa_shape *shape) {
    const gospa_sparse *edges = &shape->edges[0];
    double sum = 0;
    for (int at = 0; at < edges->start[shape->classes]; at++)
        sum += fabs(edges->value[at]);
    return sum / shape->classes;
}

/* Pock and Chambolle's diagonal steps, with the row and column sums weighted like part of a mean
   row of r. They converge if both sums count in full against tau. The two overlap only on constant
   matrices, where r is weak, so the bold pace counts less; the bounds hold whatever happens.
   The constants here and below sit on a flat optimum of step counts, for molecules and for random
   graphs alike, at epsilon from 0.4 to 3. */
GOSPA_PRIVATE gospa_pace gospa_choose_pace(const gospa_program *program, int bold) {
    const gospa_shape *x = program->x, *y = program->y;
    double degree = (gospa_mean_degree(x) + gospa_mean_degree(y)) / (x->reach + y->reach);
    double weight = 0.57 * degree * program->terms;
    double for_rows = weight * cbrt(GOSPA_MIN(y->nodes, 48) / 16.0);
    double for_columns = weight * cbrt(GOSPA_MIN(x->nodes, 48) / 16.0);
    gospa_pace pace;
    pace.row_step = for_rows / y->nodes;
    pace.column_step = for_columns / x->nodes;
    pace.sums_in_primal = (bold ? 0.57 : 1.01) * (for_rows + for_columns);
    pace.least_in_primal = 1.01 * (for_rows + for_columns);
    pace.least_degree = 0.1 * degree;
    pace.first_mass = 2;
    return pace;
}

/* The most by which rounding can move a bound. At most (n + m) / 2 units of w or of multipliers
   meet a penalty each, in sums as deep as the groups and the blocks, and an entry of r or of the
   gradient, at most twice the penalty and the slope, in a sum as deep as the stencils. */
GOSPA_PRIVATE double gospa_rounding_error(const gospa_grid *grid, const gospa_program *program) {
    double unit = (grid->kind.is_double ? DBL_EPSILON : FLT_EPSILON) / 2;
    double in_sums = 5.0 * grid->groups + 4.0 * grid->terms * grid->blocks + 32;
    double in_entries = 2.0 * (grid->deepest + 4);
    return unit * (program->x->nodes + program->y->nodes) / 2 *
           (in_sums * program->penalty + in_entries * (program->penalty + program->slope));
}

/* Runs lengthen as the work goes on, but are short when the bounds have nearly met. A constant pull
   of about 1 / steps does as well as Halpern's 1 / (k + 2), and spares a multiplication. */
GOSPA_PRIVATE void gospa_plan_run(gospa_run *run, long taken, int nearly_met) {
    double steps = (12 + 0.15 * (double)GOSPA_MIN(taken, 6000)) * (nearly_met ? 0.6 : 1);
    run->steps = (long)steps;
    run->slack = 1.25 * steps + 5;
    run->keep = 1 - 1 / run->slack;
}

/* Balances the steps by the ways that the two sides travelled, a quarter of the way in the
   logarithm. `balance` is the product of all tilts, and is kept within the range of a float. */
GOSPA_PRIVATE double gospa_next_tilt(const gospa_run *run, double *balance) {
    double tilt = 1;
    if (run->primal_travel > 0 && run->dual_travel > 0)
        tilt = sqrt(sqrt(sqrt(run->dual_travel / run->primal_travel)));
    tilt = GOSPA_MAX(0.5, GOSPA_MIN(tilt, 2));
    if (*balance * tilt > 1e9 || *balance * tilt < 1e-9)
        tilt = 1;
    *balance *= tilt;
    return tilt;
}

/* Narrows the bounds in one precision, until the aim is met, the steps run out, or the gap stops
   shrinking: at the rounding error or, unless `patient`, for as long again as it has taken. */
GOSPA_PRIVATE void gospa_descend_with(gospa_descender *descent, const gospa_stepper *stepper,
                                      const gospa_program *program, gospa_aim aim, int patient,
                                      gospa_bounds *bounds) {
    gospa_grid *grid = &descent->grid;
    gospa_pace pace = gospa_choose_pace(program, !stepper->kind.is_double);
    double empty = program->offset + program->penalty * (program->x->nodes + program->y->nodes) / 2;
    double allowed = 1 - gospa_closing_ratio(program, aim.tolerance);
    double error, balance, marked_gap = HUGE_VAL;
    long taken = 0, marked_at = 0;
    gospa_run run;
    gospa_grid_set(grid, program, stepper->kind, 1 / (program->x->reach + program->y->reach));
    error = gospa_rounding_error(grid, program) + DBL_EPSILON * empty;
    memset(&run, 0, sizeof run);
    run.lambda = program->slope / (program->terms * program->penalty);
    balance = run.tilt = 6 * pow(GOSPA_MAX(0.05, GOSPA_MIN(run.lambda, 8)), 0.9);
    stepper->start(grid, program, &pace);
    descent->has_point = 1;
    do {
        gospa_plan_run(&run, taken, bounds->upper - bounds->lower < 1.5 * allowed * bounds->upper);
        stepper->run(grid, &run);
        taken += run.steps;
        descent->steps += run.steps;
        if ((taken > 200 && !gospa_advance(grid->call, 0)) || gospa_failed(grid->call))
            return;
        if (!gospa_is_finite(run.primal_travel + run.dual_travel + run.bounds.upper)) {
            descent->has_point = 0;
            return;
        }
        bounds->lower =
            GOSPA_MAX(bounds->lower, empty + program->penalty * run.bounds.lower - error);
        bounds->upper =
            GOSPA_MIN(bounds->upper, empty + program->penalty * run.bounds.upper + error);
        if (bounds->upper - bounds->lower < 0.8 * marked_gap) {
            marked_gap = bounds->upper - bounds->lower;
            marked_at = taken;
        }
        run.tilt = gospa_next_tilt(&run, &balance);
    } while (!gospa_aim_is_met(program, aim, *bounds) && descent->steps < aim.most_steps &&
             bounds->upper - bounds->lower > 2.5 * error &&
             (patient || taken < 2 * marked_at + 500));
}

/* Bounds a program, first in single precision and then, if that stalls, in double. The caller
   sees from the bounds whether the aim is met. Returns 0 only if the call has failed. */
GOSPA_PRIVATE int gospa_descend(gospa_call *call, gospa_descender *descent,
                                const gospa_program *program, gospa_aim aim, gospa_bounds *bounds) {
    bounds->lower = program->offset;
    bounds->upper =
        program->offset + program->penalty * (program->x->nodes + program->y->nodes) / 2;
    descent->steps = 0;
    descent->has_point = 0;
    descent->grid.call = call;
    if (program->rows == 0 || program->columns == 0)
        bounds->lower = bounds->upper;
    if (bounds->lower == bounds->upper || !(program->slope > 0) ||
        !(program->slope < 1e15 * program->penalty) || program->penalty < 1e-280)
        return 1;
    if (program->slope < 1e4 * program->penalty)
        gospa_descend_with(descent, descent->single, program, aim, 0, bounds);
    if (!gospa_failed(call) && !gospa_aim_is_met(program, aim, *bounds) &&
        descent->steps < aim.most_steps)
        gospa_descend_with(descent, &gospa_stepper_portable_f64, program, aim, 1, bounds);
    return !gospa_failed(call);
}

/* The last point, in the program's units; all zeros if no step was taken. w may be infeasible. */
GOSPA_PRIVATE void gospa_descent_point(const gospa_descender *descent, const gospa_program *program,
                                       gospa_point *point) {
    const gospa_grid *grid = &descent->grid;
    size_t rows = (size_t)program->rows, columns = (size_t)program->columns;
    size_t terms = (size_t)program->terms, duals = GOSPA_DUAL * grid->margin;
    memset(point->w, 0, rows * columns * sizeof(double));
    memset(point->z, 0, terms * rows * columns * sizeof(double));
    memset(point->u, 0, rows * sizeof(double));
    memset(point->v, 0, columns * sizeof(double));
    if (!descent->has_point)
        return;
    for (size_t j = 0; j < columns; j++)
        point->v[j] =
            program->penalty * gospa_grid_get(grid, grid->margins, duals + grid->height + j);
    for (size_t i = 0; i < rows; i++) {
        size_t place = (size_t)grid->place[i];
        double z_unit = program->penalty / (program->x->reach + program->y->reach);
        point->u[i] = program->penalty * gospa_grid_get(grid, grid->margins, duals + place);
        for (size_t j = 0; j < columns; j++) {
            size_t cell = place * grid->line + j;
            point->w[i * columns + j] =
                gospa_grid_get(grid, grid->lines, cell + GOSPA_TRIAL * grid->stride);
            for (size_t term = 0; term < terms; term++) {
                size_t field = GOSPA_Z + term * GOSPA_TERM_FIELDS;
                double z = z_unit * gospa_grid_get(grid, grid->lines, cell + field * grid->stride);
                point->z[(term * rows + i) * columns + j] =
                    GOSPA_MAX(-program->lambda, GOSPA_MIN(z, program->lambda));
            }
        }
    }
}

#endif /* GOSPA_METRIC_DESCENT_H */
