/* Checks tables of distances, parts and integer distances that were computed with HiGHS. */
#ifndef REFERENCE_PAIRS_H
#define REFERENCE_PAIRS_H

#include "molecules.h"
#include "plain_metric.h"

#define REFERENCE_ERROR 1e-9 /* one row's relaxed distance is 2.6e-10 above its integer one */

typedef struct reference_errors {
    int rows, integer_rows;
    double distance, parts, integer;
} reference_errors;

/* Reads decimals with one space between them, whatever the locale. Returns how many. */
static inline int read_numbers(char *text, double *numbers, int most) {
    int count = 0;
    for (; *text && count < most; text += *text == ' ') {
        double digits = 0, sign = *text == '-' ? -1 : 1, divisor = 1;
        int after_point = 0;
        for (text += sign < 0; *text == '.' || (*text >= '0' && *text <= '9'); text++) {
            divisor *= after_point ? 10 : 1;
            digits = *text == '.' ? digits : 10 * digits + (*text - '0');
            after_point |= *text == '.';
        }
        if (*text == 'e')
            divisor /= pow(10, (double)strtol(text + 1, &text, 10));
        numbers[count++] = sign * digits / divisor;
    }
    return count;
}

static inline double number_in(char *cell) {
    double numbers[2] = {0, 0};
    CHECK(read_numbers(cell, numbers, 2) == 1);
    return numbers[0];
}

static inline void note_error(double got, double expected, double within, double *worst) {
    CHECK_NEAR(got, expected, within);
    *worst = fmax(*worst, fabs(got - expected));
}

static inline void check_interval_holds(gospa_interval interval, double value) {
    CHECK(interval.lower <= value + REFERENCE_ERROR);
    CHECK(interval.upper >= value - REFERENCE_ERROR);
}

/* The cells are the distance, the four parts, and the integer distance or nothing. */
static inline void check_reference_pair(const gospa_graph *x, const gospa_graph *y,
                                        gospa_metric metric, char **cells,
                                        reference_errors *errors) {
    double distance = number_in(cells[0]);
    gospa_explanation *made;
    gospa_interval interval;
    CHECK(gospa_distance(NULL, x, y, &metric, &interval, NULL) == GOSPA_OK);
    CHECK(interval.upper - interval.lower <= metric.tolerance * interval.upper);
    check_interval_holds(interval, distance);
    metric.solver = GOSPA_SOLVER_EXACT;
    CHECK(gospa_distance(NULL, x, y, &metric, &interval, NULL) == GOSPA_OK);
    note_error(interval.distance, distance, 1e-7, &errors->distance);
    check_interval_holds(interval, distance);
    if (CHECK(gospa_explain(NULL, x, y, &metric, &made, NULL) == GOSPA_OK)) {
        double parts[4] = {made->parts.node_cost, made->parts.missed_cost, made->parts.false_cost,
                           made->parts.edge_cost};
        for (int k = 0; k < 4; k++)
            note_error(parts[k], number_in(cells[1 + k]), 1e-5, &errors->parts);
        check_explanation(x, y, &metric, made);
    }
    gospa_explanation_free(made);
    errors->rows++;
    if (!*cells[5])
        return;
    metric.solver = GOSPA_SOLVER_INTEGER;
    CHECK(gospa_distance(NULL, x, y, &metric, &interval, NULL) == GOSPA_OK);
    note_error(interval.distance, number_in(cells[5]), 1e-7, &errors->integer);
    errors->integer_rows++;
}

/* Reads and closes a table of set, two SMILES, and the results under the default metric. */
static inline reference_errors check_molecule_pairs(FILE *file) {
    reference_errors errors = {0};
    char line[2000], *cells[9];
    for (int row = 0; CHECK(file) && fgets(line, sizeof line, file); row++) {
        gospa_molecule *a = NULL, *b = NULL;
        if (row > 0 && CHECK(split_cells(line, cells, 9) == 9) &&
            CHECK(gospa_molecule_from_smiles(NULL, cells[1], &a, NULL) == GOSPA_OK) &&
            CHECK(gospa_molecule_from_smiles(NULL, cells[2], &b, NULL) == GOSPA_OK)) {
            gospa_graph x = gospa_molecule_graph(a), y = gospa_molecule_graph(b);
            check_reference_pair(&x, &y, gospa_metric_defaults(), cells + 3, &errors);
        }
        gospa_molecule_free(a);
        gospa_molecule_free(b);
    }
    if (file)
        fclose(file);
    return errors;
}

/* Likewise for directed, c, p, epsilon, and each graph's attributes and adjacency matrix. */
static inline reference_errors check_graph_pairs(FILE *file) {
    static char line[8000];
    static double numbers[4][400];
    reference_errors errors = {0};
    char *cells[14];
    for (int row = 0; CHECK(file) && fgets(line, sizeof line, file); row++) {
        gospa_metric metric = gospa_metric_defaults();
        gospa_graph graphs[2] = {{0}, {0}};
        if (row == 0 || !CHECK(split_cells(line, cells, 14) == 14))
            continue;
        metric.c = number_in(cells[1]);
        metric.p = number_in(cells[2]);
        metric.epsilon = number_in(cells[3]);
        for (size_t k = 0; k < 2; k++) {
            int nodes = read_numbers(cells[4 + 2 * k], numbers[2 * k], 400) / 2;
            CHECK(read_numbers(cells[5 + 2 * k], numbers[2 * k + 1], 400) == nodes * nodes);
            graphs[k].node_count = nodes;
            graphs[k].directed = *cells[0] == '1';
            graphs[k].attribute_count = 2;
            graphs[k].attributes = numbers[2 * k];
            graphs[k].adjacency = numbers[2 * k + 1];
        }
        check_reference_pair(&graphs[0], &graphs[1], metric, cells + 8, &errors);
    }
    if (file)
        fclose(file);
    return errors;
}

#endif
