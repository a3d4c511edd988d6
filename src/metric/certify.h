/* ---- Bounds that hold whatever the simplex method did ----

They come from any masses and any duals, which are first made feasible. A sum of k rounded terms is
off by less than k DBL_EPSILON times the sum of their sizes, and each sum allows for that. */
#ifndef GOSPA_METRIC_CERTIFY_H
#define GOSPA_METRIC_CERTIFY_H

#include "lines.h"

/* The roundings in a coefficient and in its product with a number, with some to spare. */
#define GOSPA_ROUNDINGS 8

/* start + the last list's dot product with `numbers`. Sets *error to a bound on its error. */
GOSPA_INLINE double gospa_checked_dot(const gospa_lines *lines, int length, const double *numbers,
                                      double start, double *error) {
    double sum = start, size = fabs(start);
    for (int k = 0; k < length; k++) {
        double term = lines->coefficient[k] * numbers[lines->index[k]];
        sum += term;
        size += fabs(term);
    }
    *error = size * (length + GOSPA_ROUNDINGS) * DBL_EPSILON;
    return sum;
}

/* The lower bound from the duals of the residuals and of the columns; it chooses the rows' own.
   `feasible` is workspace, with a number for each line. */
GOSPA_PRIVATE double gospa_certify_duals(const gospa_lines *lines, const double *dual,
                                         double *feasible) {
    const gospa_program *program = lines->program;
    double *row_dual = feasible + lines->first_excess, sum = program->offset, size = sum;
    for (int line = lines->masses; line < lines->first_excess; line++) {
        double slope = program->lambda / lines->scale[line] * (1 - 2 * DBL_EPSILON);
        feasible[line] = GOSPA_MAX(-slope, GOSPA_MIN(dual[line], slope));
    }
    for (int line = lines->first_excess; line < lines->count; line++)
        feasible[line] = GOSPA_MAX(dual[line], -program->penalty / 2);
    for (int i = 0, mass = 0; i < program->rows; i++) {
        double least = -program->penalty / 2;
        row_dual[i] = 0;
        for (int j = 0; j < program->columns; j++, mass++) {
            double error, reduced = gospa_checked_dot(lines, gospa_list_constraints(lines, mass),
                                                      feasible, program->cost[mass], &error);
            least = GOSPA_MAX(least, error - reduced);
        }
        row_dual[i] = least;
    }
    for (int line = lines->first_excess; line < lines->count; line++) {
        sum += feasible[line] * gospa_line_origin(lines, line);
        size += fabs(feasible[line] * gospa_line_origin(lines, line));
    }
    sum -= size * (program->rows + program->columns + GOSPA_ROUNDINGS) * DBL_EPSILON;
    return sum > 0 ? sum : 0;
}

/* Makes the masses exactly feasible. They are put on a grid so coarse that sums up to twice a class
   size are exact, and any that is nearly whole is made whole, so that a mapping loses nothing. */
GOSPA_PRIVATE void gospa_make_feasible(const gospa_lines *lines, double *mass) {
    double largest = 1;
    for (int line = lines->first_excess; line < lines->count; line++)
        while (largest < -gospa_line_origin(lines, line))
            largest *= 2;
    for (int k = 0; k < lines->masses; k++) {
        double whole, grid = largest * DBL_EPSILON;
        if (!(mass[k] > 1e-14)) {
            mass[k] = 0;
            continue;
        }
        whole = floor(mass[k] + 0.5);
        mass[k] = fabs(mass[k] - whole) < 1e-14 ? whole : floor(mass[k] / grid + 0.5) * grid;
    }
    for (int line = lines->first_excess; line < lines->count; line++) {
        int length = gospa_list_masses(lines, line);
        double room = -gospa_line_origin(lines, line);
        for (int k = 0; k < length; k++) {
            double *taken = &mass[lines->index[k]];
            *taken = GOSPA_MIN(*taken, room);
            room -= *taken;
        }
    }
}

/* The upper bound from masses, which it makes feasible. */
GOSPA_PRIVATE double gospa_certify_masses(const gospa_lines *lines, double *mass) {
    const gospa_program *program = lines->program;
    double sum = program->offset, terms = GOSPA_ROUNDINGS;
    gospa_make_feasible(lines, mass);
    for (int line = 0; line < lines->count; line++) {
        double error, cost;
        if (line < lines->masses) {
            cost = program->cost[line] * mass[line];
        } else {
            double value = gospa_checked_dot(lines, gospa_list_masses(lines, line), mass,
                                             gospa_line_origin(lines, line), &error);
            cost = line < lines->first_excess
                       ? program->lambda / lines->scale[line] * (fabs(value) + error)
                       : program->penalty / 2 * -value;
        }
        sum += cost;
        terms += cost != 0;
    }
    return sum * (1 + terms * DBL_EPSILON);
}

#endif /* GOSPA_METRIC_CERTIFY_H */
