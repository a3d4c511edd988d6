/* ---- The exact relaxed distance, and the tie rule, by the simplex method ---- */
#ifndef GOSPA_METRIC_EXACT_H
#define GOSPA_METRIC_EXACT_H

#include "certify.h"
#include "simplex.h"

#define GOSPA_MOST_MASSES 16384 /* pairs of classes */
#define GOSPA_MOST_BASIS 4096   /* free masses; between molecules about a fifth are free */

/* These are relative to the size of the duals. */
#define GOSPA_FIRST_WIDENING 1e-10
#define GOSPA_ZERO_DUAL 1e-12
#define GOSPA_TIED_DUAL 1e-10 /* a dual this near to a slope has reached it */

typedef struct gospa_exact {
    gospa_simplex simplex;
    double *mass;  /* rows x columns: a_I b_J w_IJ at the upper bound */
    double *trial; /* workspace for the bounds */
    double unit;   /* the size of the duals in the last solve */
    int finished;  /* it reached the optimum */
} gospa_exact;

GOSPA_INLINE int gospa_exact_takes(int rows, int columns) {
    return rows * columns <= GOSPA_MOST_MASSES;
}

GOSPA_PRIVATE int gospa_exact_new(gospa_call *call, gospa_extent extent, gospa_exact *exact) {
    int rows = extent.rows, columns = extent.columns, terms = extent.terms;
    int capacity = GOSPA_MIN(rows * columns + 1, GOSPA_MOST_BASIS);
    if (!gospa_exact_takes(rows, columns))
        return gospa_fail(call, GOSPA_ERROR_LIMIT,
                          "the graphs have %d and %d distinct nodes, and the exact solver's limit "
                          "on the product is %d",
                          rows, columns, GOSPA_MOST_MASSES);
    exact->mass = GOSPA_SCRATCH(call, double, rows *columns);
    exact->trial = GOSPA_SCRATCH(call, double, gospa_line_count(rows, columns, terms));
    return gospa_simplex_new(call, rows, columns, terms, capacity, &exact->simplex);
}

/* Runs to an optimum of the true slopes. It starts again from its duals if the inverse wore out,
   and with less widening if that mattered. */
GOSPA_PRIVATE int gospa_optimise(gospa_simplex *simplex, double unit) {
    simplex->widening = GOSPA_FIRST_WIDENING * unit;
    for (int attempt = 0; attempt < 6; attempt++) {
        gospa_simplex_start(simplex);
        if (gospa_simplex_run(simplex)) {
            if (gospa_settle_duals(simplex) <= GOSPA_ZERO_DUAL * unit)
                return 1;
            simplex->widening = GOSPA_MAX(simplex->widening / 30, GOSPA_ZERO_DUAL * unit / 10);
        } else if (simplex->steps_left < 0 || simplex->basis.order == simplex->basis.capacity ||
                   gospa_failed(simplex->call)) {
            break;
        }
    }
    return 0;
}

GOSPA_PRIVATE void gospa_pose_program(gospa_simplex *simplex) {
    const gospa_lines *lines = &simplex->lines;
    const gospa_program *program = lines->program;
    for (int line = 0; line < lines->count; line++) {
        if (line < lines->masses) {
            simplex->cost[line] = program->cost[line];
            simplex->below[line] = -GOSPA_NO_SLOPE;
            simplex->above[line] = 0;
        } else if (line < lines->first_excess) {
            simplex->above[line] = program->lambda / lines->scale[line];
            simplex->below[line] = -simplex->above[line];
        } else {
            simplex->below[line] = -program->penalty / 2;
            simplex->above[line] = GOSPA_NO_SLOPE;
        }
    }
}

GOSPA_PRIVATE void gospa_take_duals(gospa_simplex *simplex, const gospa_point *start) {
    const gospa_lines *lines = &simplex->lines;
    const gospa_program *program = lines->program;
    double *excess = simplex->dual + lines->first_excess, half = program->penalty / 2;
    for (int line = lines->masses; line < lines->first_excess; line++)
        simplex->dual[line] = start ? start->z[line - lines->masses] / lines->scale[line] : 0;
    for (int i = 0; i < program->rows; i++)
        excess[i] = 0;
    for (int j = 0; j < program->columns; j++)
        excess[program->rows + j] =
            start ? start->v[j] - half : half * GOSPA_COMPARE(program->x->nodes, program->y->nodes);
    for (int line = lines->masses; line < lines->count; line++)
        if (!gospa_is_finite(simplex->dual[line]))
            simplex->dual[line] = 0;
}

/* Keeps the masses in `trial`, made feasible, if they lower the upper bound. */
GOSPA_PRIVATE void gospa_offer_masses(gospa_exact *exact, gospa_bounds *bounds) {
    const gospa_lines *lines = &exact->simplex.lines;
    double upper = gospa_certify_masses(lines, exact->trial);
    if (upper < bounds->upper) {
        bounds->upper = upper;
        memcpy(exact->mass, exact->trial, (size_t)lines->masses * sizeof(double));
    }
}

/* Narrows the bounds to what the simplex method's last point proves. Its masses are far from
   feasible until the end, so short of that the start's may be better. */
GOSPA_PRIVATE void gospa_certify(gospa_exact *exact, const gospa_point *start,
                                 gospa_bounds *bounds) {
    const gospa_simplex *simplex = &exact->simplex;
    const gospa_program *program = simplex->lines.program;
    double lower = gospa_certify_duals(&simplex->lines, simplex->dual, exact->trial);
    bounds->lower = GOSPA_MAX(bounds->lower, lower);
    memcpy(exact->trial, simplex->value, (size_t)simplex->lines.masses * sizeof(double));
    gospa_offer_masses(exact, bounds);
    if (exact->finished || !start)
        return;
    for (int i = 0, at = 0; i < program->rows; i++)
        for (int j = 0; j < program->columns; j++, at++)
            exact->trial[at] = start->w[at] * program->x->size[i] * program->y->size[j];
    gospa_offer_masses(exact, bounds);
}

/* Solves a program, from a dual point if `start` is not null. Returns 0 only if cancelled. */
GOSPA_PRIVATE int gospa_solve_exactly(gospa_exact *exact, const gospa_program *program,
                                      const gospa_point *start, gospa_bounds *bounds) {
    gospa_simplex *simplex = &exact->simplex;
    const gospa_lines *lines = &simplex->lines;
    gospa_lines_set(&simplex->lines, program);
    gospa_pose_program(simplex);
    simplex->steps_left = program->metric->effort * (1000 + 20.0 * lines->count);
    memset(exact->mass, 0, (size_t)lines->masses * sizeof(double));
    bounds->lower = 0;
    bounds->upper = gospa_certify_masses(lines, exact->mass);
    /* The tolerances follow the penalty at first, and the optimum if that proves far smaller. */
    for (exact->unit = program->penalty;; start = NULL) {
        double optimum;
        gospa_take_duals(simplex, start);
        exact->finished = gospa_optimise(simplex, exact->unit);
        gospa_certify(exact, start, bounds);
        optimum = bounds->upper - program->offset;
        if (!exact->finished || !(optimum > 0 && optimum < 1e-2 * exact->unit))
            return !gospa_failed(simplex->call);
        exact->unit = optimum;
    }
}

/* By complementary slackness, every optimum keeps a line off the side whose slope its dual has not
   reached. This closes those sides, and gives the open ones of the residuals `edge_slope` and those
   of the excesses `excess_slope`, for the next stage of the tie rule. */
GOSPA_PRIVATE void gospa_pose_face(gospa_simplex *simplex, double tied, double edge_slope,
                                   double excess_slope) {
    const gospa_lines *lines = &simplex->lines;
    for (int line = 0; line < lines->count; line++) {
        double slope = line < lines->masses         ? 0
                       : line < lines->first_excess ? edge_slope / lines->scale[line]
                                                    : excess_slope;
        double dual = simplex->dual[line], value = simplex->value[line];
        simplex->above[line] = dual >= simplex->above[line] - tied ? slope : GOSPA_NO_SLOPE;
        simplex->below[line] = dual <= simplex->below[line] + tied ? -slope : -GOSPA_NO_SLOPE;
        simplex->dual[line] = fabs(value) <= GOSPA_ZERO_VALUE ? 0 : value > 0 ? slope : -slope;
    }
    memset(simplex->cost, 0, (size_t)lines->masses * sizeof(double));
}

GOSPA_PRIVATE int gospa_optimise_face(gospa_simplex *simplex) {
    return gospa_settle_duals(simplex) <= GOSPA_ZERO_DUAL || gospa_optimise(simplex, 1);
}

/* After a solve that finished, moves the masses to the optimum with the most assigned and
   then the least edge cost. Returns 0, with the masses as they were, if it could not. */
GOSPA_PRIVATE int gospa_break_ties(gospa_exact *exact) {
    gospa_simplex *simplex = &exact->simplex;
    const gospa_lines *lines = &simplex->lines;
    double reach = lines->program->x->reach + lines->program->y->reach;
    gospa_pose_face(simplex, GOSPA_TIED_DUAL * exact->unit, 0, 1);
    if (!gospa_optimise_face(simplex))
        return 0;
    gospa_pose_face(simplex, GOSPA_TIED_DUAL, reach > 0 ? 1 / reach : 0, 0);
    if (!gospa_optimise_face(simplex))
        return 0;
    memcpy(exact->mass, simplex->value, (size_t)lines->masses * sizeof(double));
    gospa_make_feasible(lines, exact->mass);
    return 1;
}

#endif /* GOSPA_METRIC_EXACT_H */
