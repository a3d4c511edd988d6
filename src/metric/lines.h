/* ---- The program as the simplex method sees it ----

The unknowns are the masses m_IJ = a_I b_J w_IJ. A "line" is an affine function of them whose cost
has one kink, at 0, so that an absolute value needs one line and no extra unknowns:

    line                          slope below 0    slope above 0
    a mass m_IJ                   -infinity        0
    a residual a_I b_J r^t_IJ     -lambda          lambda
    an excess sum_J m_IJ - a_I    -P/2             infinity         (and likewise for a column)

Lines are numbered in that order; those after the masses are the "constraints". The cost is offset +
sum cost_IJ m_IJ + that of the lines. Each line has a dual between its slopes, and the duals are
feasible if cost + sum (dual * gradient) = 0. No matrix is stored: gradients are listed on demand.
*/
#ifndef GOSPA_METRIC_LINES_H
#define GOSPA_METRIC_LINES_H

#include "program.h"

typedef struct gospa_lines {
    const gospa_program *program;
    int masses;       /* and so the first residual */
    int first_excess; /* those of the rows, then those of the columns */
    int count;
    double *scale;    /* a line is multiplied by this, which brings its coefficients near 1 */
    double *per_node; /* 1 / a_I, then 1 / b_J */

    /* The last list. An index may come twice, and then its coefficients add. */
    int *index;
    double *coefficient;
} gospa_lines;

GOSPA_INLINE size_t gospa_line_count(int rows, int columns, int terms) {
    return (size_t)rows * (size_t)columns * (size_t)(terms + 1) + (size_t)rows + (size_t)columns;
}

GOSPA_PRIVATE int gospa_lines_new(gospa_call *call, int rows, int columns, int terms,
                                  gospa_lines *lines) {
    int longest = terms * (rows + columns) + 2;
    lines->scale = GOSPA_SCRATCH(call, double, gospa_line_count(rows, columns, terms));
    lines->per_node = GOSPA_SCRATCH(call, double, rows + columns);
    lines->index = GOSPA_SCRATCH(call, int, longest);
    lines->coefficient = GOSPA_SCRATCH(call, double, longest);
    return lines->coefficient != NULL;
}

/* The largest coefficient that a class gives to its residuals. */
GOSPA_PRIVATE double gospa_heaviest_link(const gospa_shape *shape, int side, int k) {
    const gospa_sparse *edges = &shape->edges[side];
    double heaviest = 0;
    for (int at = edges->start[k]; at < edges->start[k + 1]; at++) {
        double weight = fabs(edges->value[at]) * shape->size[k] / shape->size[edges->column[at]];
        heaviest = GOSPA_MAX(heaviest, weight);
    }
    return heaviest;
}

GOSPA_PRIVATE void gospa_lines_set(gospa_lines *lines, const gospa_program *program) {
    int rows = program->rows, columns = program->columns, line;
    lines->program = program;
    lines->masses = line = rows * columns;
    lines->first_excess = lines->masses * (program->terms + 1);
    lines->count = lines->first_excess + rows + columns;
    for (int k = 0; k < lines->count; k++)
        lines->scale[k] = 1;
    for (int k = 0; k < rows + columns; k++)
        lines->per_node[k] = 1 / (k < rows ? program->x->size[k] : program->y->size[k - rows]);
    for (int term = 0; term < program->terms; term++) {
        double *in_y = lines->coefficient;
        for (int j = 0; j < columns; j++)
            in_y[j] = gospa_heaviest_link(program->y, 1 - term, j);
        for (int i = 0; i < rows; i++) {
            double in_x = gospa_heaviest_link(program->x, term, i);
            for (int j = 0; j < columns; j++, line++)
                if (in_x + in_y[j] > 1e-200)
                    lines->scale[line] = 1 / GOSPA_MAX(in_x, in_y[j]);
        }
    }
}

/* The value of a line where every mass is 0. */
GOSPA_INLINE double gospa_line_origin(const gospa_lines *lines, int line) {
    const gospa_program *program = lines->program;
    int k = line - lines->first_excess;
    if (k < 0)
        return 0;
    return k < program->rows ? -program->x->size[k] : -program->y->size[k - program->rows];
}

GOSPA_INLINE int gospa_list_entry(const gospa_lines *lines, int length, int index,
                                  double coefficient) {
    lines->index[length] = index;
    lines->coefficient[length] = coefficient;
    return length + 1;
}

GOSPA_INLINE int gospa_list_residual(const gospa_lines *lines, int line) {
    const gospa_program *program = lines->program;
    int term = line >= 2 * lines->masses, mass = line - (term + 1) * lines->masses;
    int columns = program->columns, i = mass / columns, j = mass % columns, length = 0;
    const gospa_sparse *in_x = &program->x->edges[term], *in_y = &program->y->edges[1 - term];
    double a = program->x->size[i] * lines->scale[line];
    double b = program->y->size[j] * lines->scale[line];
    for (int at = in_x->start[i], end = in_x->start[i + 1]; at < end; at++) {
        int k = in_x->column[at];
        length = gospa_list_entry(lines, length, k * columns + j,
                                  a * in_x->value[at] * lines->per_node[k]);
    }
    for (int at = in_y->start[j], end = in_y->start[j + 1]; at < end; at++) {
        int l = in_y->column[at];
        length = gospa_list_entry(lines, length, i * columns + l,
                                  -b * in_y->value[at] * lines->per_node[program->rows + l]);
    }
    return length;
}

/* Lists the masses that a line depends on, and returns the length of the list. */
GOSPA_INLINE int gospa_list_masses(const gospa_lines *lines, int line) {
    int rows = lines->program->rows, columns = lines->program->columns;
    int k = line - lines->first_excess, length = 0;
    if (line < lines->masses)
        return gospa_list_entry(lines, 0, line, 1);
    if (k < 0)
        return gospa_list_residual(lines, line);
    while (length < (k < rows ? columns : rows))
        length = gospa_list_entry(lines, length,
                                  k < rows ? k * columns + length : length * columns + k - rows, 1);
    return length;
}

/* Lists the constraints that depend on a mass: the residuals, then the two excesses. */
GOSPA_INLINE int gospa_list_constraints(const gospa_lines *lines, int mass) {
    const gospa_program *program = lines->program;
    int columns = program->columns, i = mass / columns, j = mass % columns, length = 0;
    for (int term = 0; term < program->terms; term++) {
        const gospa_sparse *in_x = &program->x->edges[1 - term], *in_y = &program->y->edges[term];
        int first = (term + 1) * lines->masses;
        for (int at = in_x->start[i], end = in_x->start[i + 1]; at < end; at++) {
            int line = first + in_x->column[at] * columns + j;
            length = gospa_list_entry(lines, length, line, in_x->value[at] * lines->scale[line]);
        }
        for (int at = in_y->start[j], end = in_y->start[j + 1]; at < end; at++) {
            int line = first + i * columns + in_y->column[at];
            length = gospa_list_entry(lines, length, line, -in_y->value[at] * lines->scale[line]);
        }
    }
    length = gospa_list_entry(lines, length, lines->first_excess + i, 1);
    return gospa_list_entry(lines, length, lines->first_excess + program->rows + j, 1);
}

/* The last list's dot product with a number for each line. */
GOSPA_INLINE double gospa_list_dot(const gospa_lines *lines, int length, const double *numbers) {
    double sum = 0;
    for (int k = 0; k < length; k++)
        sum += lines->coefficient[k] * numbers[lines->index[k]];
    return sum;
}

#endif /* GOSPA_METRIC_LINES_H */
