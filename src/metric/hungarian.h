/* ---- The cheapest matching of rows to columns, by shortest augmenting paths ----

A row may go without a column, at the cost `give_up`; a column may go without for nothing. On return
u_r + v_c <= cost_rc, u <= give_up and v <= 0, with equality for whatever is used. */
#ifndef GOSPA_METRIC_HUNGARIAN_H
#define GOSPA_METRIC_HUNGARIAN_H

#include "../core/call.h"

typedef struct gospa_hungarian {
    int rows, columns;
    const double *cost; /* that of (r, c) is at row_class[r] * stride + column_class[c] */
    size_t stride;
    int *row_class, *column_class; /* at first, r and c themselves */
    double give_up;
    int *column_of, *row_of; /* or -1 */
    double *u, *v;
    double *distance; /* of each column, in a search */
    int *reached_from, *open;
} gospa_hungarian;

/* Lets the host cancel between the rows of a matrix, if they are long. Returns whether to go on. */
GOSPA_INLINE int gospa_after_row(gospa_call *call, int columns) {
    return columns <= 64 || gospa_advance(call, 0);
}

/* For up to `most` rows and as many columns. */
GOSPA_PRIVATE int gospa_hungarian_new(gospa_call *call, int most, gospa_hungarian *matching) {
    memset(matching, 0, sizeof *matching);
    matching->u = GOSPA_SCRATCH(call, double, 3 * most);
    if ((matching->row_class = GOSPA_SCRATCH(call, int, 6 * most)) == NULL)
        return 0;
    matching->v = matching->u + most;
    matching->distance = matching->v + most;
    matching->column_of = matching->row_class + most;
    matching->column_class = matching->column_of + most;
    matching->row_of = matching->column_class + most;
    matching->reached_from = matching->row_of + most;
    matching->open = matching->reached_from + most;
    for (int k = 0; k < most; k++)
        matching->row_class[k] = matching->column_class[k] = k;
    return 1;
}

/* Poses a problem, with nothing matched. */
GOSPA_INLINE void gospa_hungarian_set(gospa_hungarian *matching, int rows, int columns,
                                      const double *cost, int stride, double give_up) {
    matching->rows = rows;
    matching->columns = columns;
    matching->cost = cost;
    matching->stride = (size_t)stride;
    matching->give_up = give_up;
    for (int row = 0; row < rows; row++)
        matching->column_of[row] = -1;
    for (int column = 0; column < columns; column++) {
        matching->row_of[column] = -1;
        matching->v[column] = 0;
    }
}

GOSPA_INLINE const double *gospa_row_costs(const gospa_hungarian *matching, int row) {
    return matching->cost + (size_t)matching->row_class[row] * matching->stride;
}

/* The largest u that a row can have beside the present v. */
GOSPA_INLINE double gospa_best_offer(const gospa_hungarian *matching, int row) {
    const double *cost = gospa_row_costs(matching, row);
    double best = matching->give_up;
    for (int column = 0; column < matching->columns; column++) {
        double offer = cost[matching->column_class[column]] - matching->v[column];
        best = GOSPA_MIN(offer, best);
    }
    return best;
}

/* Offers a row, `reach` away, to the first `count` open columns. Returns the place of the nearest
   of those, a free one among equals, or -1 if none is within `within`. */
GOSPA_INLINE int gospa_scan_row(const gospa_hungarian *matching, int row, double reach, int count,
                                double within) {
    const double *cost = gospa_row_costs(matching, row);
    int nearest = -1;
    reach -= matching->u[row];
    for (int k = 0; k < count; k++) {
        int column = matching->open[k];
        double distance = reach + cost[matching->column_class[column]] - matching->v[column];
        if (distance < matching->distance[column]) {
            matching->distance[column] = distance;
            matching->reached_from[column] = row;
        }
        distance = matching->distance[column];
        if (distance < within ||
            (distance == within && nearest >= 0 && matching->row_of[column] < 0)) {
            within = distance;
            nearest = k;
        }
    }
    return nearest;
}

/* Brings one more row into an optimal matching. Among equal ways it displaces no row. */
GOSPA_PRIVATE void gospa_match_row(gospa_hungarian *matching, int root) {
    int count = matching->columns, quitter = root, column = -1;
    double reach = 0, quit = matching->give_up;
    for (int k = 0; k < count; k++) {
        matching->open[k] = k;
        matching->distance[k] = DBL_MAX;
    }
    matching->u[root] = 0;
    for (int row = root; row >= 0; row = matching->row_of[column]) {
        int nearest;
        if (reach + (matching->give_up - matching->u[row]) < quit) {
            quit = reach + (matching->give_up - matching->u[row]);
            quitter = row;
        }
        if ((nearest = gospa_scan_row(matching, row, reach, count, quit)) < 0) {
            reach = quit;
            column = matching->column_of[quitter];
            matching->column_of[quitter] = -1;
            break;
        }
        column = matching->open[nearest];
        matching->open[nearest] = matching->open[--count];
        matching->open[count] = column;
        reach = matching->distance[column];
    }
    matching->u[root] = reach;
    for (int k = count; k < matching->columns; k++) {
        int closed = matching->open[k];
        matching->v[closed] -= reach - matching->distance[closed];
        if (matching->row_of[closed] >= 0)
            matching->u[matching->row_of[closed]] += reach - matching->distance[closed];
    }
    while (column >= 0) {
        int row = matching->reached_from[column], next = matching->column_of[row];
        matching->row_of[column] = row;
        matching->column_of[row] = column;
        column = next;
    }
}

/* Brings in every row that has no column. Returns 0 if cancelled. */
GOSPA_PRIVATE int gospa_match_rows(gospa_call *call, gospa_hungarian *matching) {
    for (int row = 0; row < matching->rows; row++) {
        if (matching->column_of[row] < 0)
            gospa_match_row(matching, row);
        if (!gospa_after_row(call, matching->columns))
            return 0;
    }
    return 1;
}

/* What the duals prove: no matching costs less, but for the rounding of this sum. */
GOSPA_PRIVATE double gospa_hungarian_floor(const gospa_hungarian *matching, double *size) {
    double sum = 0;
    *size = 0;
    for (int row = 0; row < matching->rows; row++) {
        double u = matching->u[row] = gospa_best_offer(matching, row);
        sum += u;
        *size += fabs(u);
    }
    for (int column = 0; column < matching->columns; column++) {
        sum -= fabs(matching->v[column]);
        *size += fabs(matching->v[column]);
    }
    return sum;
}

#endif /* GOSPA_METRIC_HUNGARIAN_H */
