/* ---- A dual simplex method on lines ----

The duals stay feasible throughout. A loose line is at fault if its value is not 0 and its dual is
not the slope on that side. A step moves that dual towards its slope, and the duals of the tight
lines with it, until one of those reaches a slope of its own; then the two lines change roles.

The dual of a loose line at 0 may rest anywhere between its slopes. Most residuals are such lines,
so the basis stays small, and any dual point will do for a start: the first-order solver's is close.
Steps are chosen by steepest edge. Against the many ties, slopes are widened by tiny unequal amounts
while their lines are tight, and the ratio test is Harris's. */
#ifndef GOSPA_METRIC_SIMPLEX_H
#define GOSPA_METRIC_SIMPLEX_H

#include "../core/random.h"
#include "basis.h"
#include "lines.h"

#define GOSPA_ZERO_VALUE 1e-11 /* a line this close to 0 is at its kink */
#define GOSPA_ZERO_RATE 1e-13  /* rounding noise, in a row or column of the inverse */
#define GOSPA_LEAST_PIVOT 1e-9 /* a dual that moves more slowly blocks no step */
#define GOSPA_PIVOT_DRIFT 1e-7 /* if row and column disagree by more, the inverse is worn out */
#define GOSPA_NOISY_FAULT 1e-7 /* a larger fault cannot come from rounding */
#define GOSPA_NO_SLOPE 1e300   /* infinity, without its arithmetic */

/* A number for each line, 0 but for the listed ones. */
typedef struct gospa_rates {
    double *of;
    int *lines, count;
    unsigned char *listed;
} gospa_rates;

typedef struct gospa_simplex {
    gospa_call *call;
    gospa_lines lines;
    gospa_basis basis;
    double *cost;                    /* for each mass */
    double *below, *above;           /* the slopes of each line */
    double *value, *dual;            /* of each line */
    double *edge;                    /* the squared length of each loose line's dual step */
    double *merit;                   /* value^2 / edge for a line at fault, else 0 */
    double *overlap;                 /* of each line's dual step with the current one */
    gospa_rates rates;               /* of the tight duals, or of the loose values, in a step */
    double *across, *down, *product; /* for each column or row of the basis */
    double widening;
    double steps_left, work_unpolled;
} gospa_simplex;

GOSPA_PRIVATE int gospa_simplex_new(gospa_call *call, int rows, int columns, int terms,
                                    int capacity, gospa_simplex *simplex) {
    size_t count = gospa_line_count(rows, columns, terms), room = (size_t)gospa_padded(capacity);
    memset(simplex, 0, sizeof *simplex);
    simplex->call = call;
    simplex->cost = GOSPA_SCRATCH(call, double, rows *columns);
    simplex->below = GOSPA_SCRATCH(call, double, 8 * count);
    simplex->across = GOSPA_SCRATCH(call, double, 3 * room);
    simplex->rates.lines = GOSPA_SCRATCH(call, int, count + 1);
    simplex->rates.listed = GOSPA_SCRATCH(call, unsigned char, count);
    if (!gospa_lines_new(call, rows, columns, terms, &simplex->lines) ||
        !gospa_basis_new(call, capacity, count, &simplex->basis))
        return 0;
    simplex->above = simplex->below + count;
    simplex->value = simplex->above + count;
    simplex->dual = simplex->value + count;
    simplex->edge = simplex->dual + count;
    simplex->merit = simplex->edge + count;
    simplex->overlap = simplex->merit + count;
    simplex->rates.of = simplex->overlap + count;
    simplex->down = simplex->across + room;
    simplex->product = simplex->down + room;
    return 1;
}

GOSPA_INLINE void gospa_rates_add(gospa_rates *rates, int line, double rate) {
    rates->of[line] += rate;
    rates->lines[rates->count] = line;
    rates->count += !rates->listed[line];
    rates->listed[line] = 1;
}

GOSPA_INLINE void gospa_rates_add_list(gospa_rates *rates, const gospa_lines *lines, int length,
                                       double factor) {
    gospa_rates local = *rates; /* or the stores to `listed` would force it through memory */
    const int *index = lines->index;
    const double *coefficient = lines->coefficient;
    for (int k = 0; k < length; k++)
        gospa_rates_add(&local, index[k], factor * coefficient[k]);
    rates->count = local.count;
}

GOSPA_PRIVATE void gospa_rates_clear(gospa_rates *rates) {
    gospa_rates local = *rates;
    for (int k = 0; k < local.count; k++) {
        local.of[local.lines[k]] = 0;
        local.listed[local.lines[k]] = 0;
    }
    rates->count = 0;
}

GOSPA_INLINE int gospa_is_tight(const gospa_simplex *simplex, int line) {
    return (line < simplex->lines.masses) == (simplex->basis.place[line] < 0);
}

GOSPA_INLINE void gospa_rate_fault(gospa_simplex *simplex, int line) {
    double value = simplex->value[line], dual = simplex->dual[line];
    int at_fault = ((value > GOSPA_ZERO_VALUE) & (dual < simplex->above[line])) |
                   ((value < -GOSPA_ZERO_VALUE) & (dual > simplex->below[line]));
    simplex->merit[line] = at_fault * value * value / simplex->edge[line];
}

/* The line most at fault, or -1. */
GOSPA_PRIVATE int gospa_worst_line(const gospa_simplex *simplex) {
    double most = 0;
    int worst = -1;
    for (int line = 0; line < simplex->lines.count; line++)
        if (simplex->merit[line] > most) {
            most = simplex->merit[line];
            worst = line;
        }
    return worst;
}

/* Writes the gradient of a loose line as a sum over the tight ones: into `rates`, and for the
   constraints also into `across`. Returns the squared length of its dual step. */
GOSPA_PRIVATE double gospa_express_line(gospa_simplex *simplex, int line) {
    const gospa_lines *lines = &simplex->lines;
    const gospa_basis *basis = &simplex->basis;
    int length = gospa_list_masses(lines, line), padded = gospa_padded(basis->order);
    double *across = simplex->across, squares = line >= lines->masses;
    memset(across, 0, (size_t)padded * sizeof(double));
    for (int k = 0; k < length; k++) {
        int row = basis->place[lines->index[k]];
        if (row >= 0)
            basis->add_row(across, lines->coefficient[k], gospa_basis_row(basis, row), padded);
    }
    gospa_rates_add_list(&simplex->rates, lines, length, 1);
    for (int column = 0; column < basis->order; column++) {
        int constraint = basis->constraint[column];
        if (fabs(across[column]) <= GOSPA_ZERO_RATE) {
            across[column] = 0;
            continue;
        }
        squares += across[column] * across[column];
        gospa_rates_add(&simplex->rates, constraint, across[column]);
        gospa_rates_add_list(&simplex->rates, lines, gospa_list_masses(lines, constraint),
                             -across[column]);
    }
    for (int row = 0; row < basis->order; row++)
        simplex->rates.of[basis->mass[row]] = 0;
    return squares;
}

/* How far a tight line's dual may fall, if `falls` is set, or else rise. */
GOSPA_INLINE double gospa_dual_room(const gospa_simplex *simplex, int line, int falls) {
    double uneven = 1 + (double)((uint32_t)line * (uint32_t)line * 2654435761u >> 8) / (1 << 24);
    double down = simplex->dual[line] - simplex->below[line];
    double up = simplex->above[line] - simplex->dual[line];
    return (falls ? down : up) + uneven * simplex->widening;
}

/* The tight line that first blocks a step in direction `sign`, or -1 if none does within *step.
   Among those that block at nearly the same point it takes the largest pivot. */
GOSPA_PRIVATE int gospa_blocking_line(const gospa_simplex *simplex, double sign, double *step) {
    const gospa_rates *rates = &simplex->rates;
    double reach = *step, slack = simplex->widening / 4, largest = 0;
    int blocking = -1;
    for (int k = 0; k < rates->count; k++) {
        int line = rates->lines[k];
        double rate = sign * rates->of[line], room = gospa_dual_room(simplex, line, rate > 0);
        room = GOSPA_MAX(room + slack, 0);
        if (room < reach * fabs(rate) && fabs(rate) > GOSPA_LEAST_PIVOT)
            reach = room / fabs(rate);
    }
    if (reach >= *step)
        return -1;
    for (int k = 0; k < rates->count; k++) {
        int line = rates->lines[k];
        double rate = sign * rates->of[line], room = gospa_dual_room(simplex, line, rate > 0);
        if (room <= reach * fabs(rate) && fabs(rate) > largest) {
            largest = fabs(rate);
            blocking = line;
            *step = GOSPA_MAX(room, 0) / largest;
        }
    }
    return blocking;
}

/* Sets `down` to the change of each free mass when line `released` rises by `amount` and the other
   tight lines stay, and `rates` to that of every line. Returns the number of free masses. */
GOSPA_PRIVATE int gospa_release_line(gospa_simplex *simplex, int released, double amount) {
    const gospa_lines *lines = &simplex->lines;
    gospa_basis *basis = &simplex->basis;
    int rows = basis->order, is_mass = released < lines->masses;
    int length = is_mass ? gospa_list_constraints(lines, released)
                         : gospa_list_entry(lines, 0, released, -1);
    double *down = simplex->down;
    memset(down, 0, (size_t)rows * sizeof(double));
    for (int k = 0; k < length; k++) {
        int column = basis->place[lines->index[k]];
        double factor = lines->coefficient[k];
        for (int row = 0; column >= 0 && row < rows; row++)
            down[row] -= factor * gospa_basis_row(basis, row)[column];
    }
    if (is_mass) {
        gospa_basis_add_mass(basis, released);
        down[rows++] = 1;
    }
    for (int row = 0; row < rows; row++) {
        down[row] = fabs(down[row]) > GOSPA_ZERO_RATE ? down[row] * amount : 0;
        if (down[row] == 0)
            continue;
        gospa_rates_add(&simplex->rates, basis->mass[row], down[row]);
        gospa_rates_add_list(&simplex->rates, lines,
                             gospa_list_constraints(lines, basis->mass[row]), down[row]);
    }
    return rows;
}

/* Moves to the vertex where `line` is tight and `released` is not. `squares` is from
   gospa_express_line. Returns 0, and leaves the basis unusable, if rounding has spoilt it. */
GOSPA_PRIVATE int gospa_pivot(gospa_simplex *simplex, int line, int released, double pivot,
                              double squares) {
    const gospa_lines *lines = &simplex->lines;
    gospa_basis *basis = &simplex->basis;
    gospa_rates *rates = &simplex->rates;
    int rows = gospa_release_line(simplex, released, 1 / pivot), last = basis->mass[rows - 1];
    int dropped = line < lines->masses ? basis->place[line] : -1;
    double fault = simplex->value[line];
    if (!(fabs(rates->of[line] - 1) < GOSPA_PIVOT_DRIFT))
        return 0;
    gospa_basis_exchange(basis, lines->masses, line, released, simplex->across, simplex->down,
                         simplex->product);
    for (int row = 0; row < rows; row++) {
        int mass = row == dropped ? line : row == rows - 1 ? last : basis->mass[row];
        int length;
        if (fabs(simplex->product[row]) <= GOSPA_ZERO_RATE)
            continue;
        length = gospa_list_constraints(lines, mass);
        simplex->overlap[mass] = simplex->product[row];
        for (int k = 0; k < length; k++)
            simplex->overlap[lines->index[k]] += lines->coefficient[k] * simplex->product[row];
    }
    for (int k = 0; k < rates->count; k++) {
        int other = rates->lines[k];
        double rate = rates->of[other];
        double edge = simplex->edge[other] + rate * (rate * squares - 2 * simplex->overlap[other]);
        if (gospa_is_tight(simplex, other))
            continue;
        simplex->value[other] -= fault * rate;
        simplex->edge[other] = GOSPA_MAX(edge, 1e-4);
        gospa_rate_fault(simplex, other);
    }
    memset(simplex->overlap, 0, (size_t)lines->count * sizeof(double));
    simplex->value[line] = simplex->merit[line] = 0;
    simplex->edge[released] = squares / (pivot * pivot);
    gospa_rate_fault(simplex, released);
    return 1;
}

/* One step for a line at fault. Returns 0 if the basis is full or spoilt. */
GOSPA_PRIVATE int gospa_simplex_step(gospa_simplex *simplex, int line) {
    gospa_rates *rates = &simplex->rates;
    double sign = simplex->value[line] > 0 ? 1 : -1, squares = gospa_express_line(simplex, line);
    double slope = sign > 0 ? simplex->above[line] : simplex->below[line];
    double step = fabs(slope - simplex->dual[line]), pivot;
    int released = gospa_blocking_line(simplex, sign, &step), sound;
    /* The program is feasible, so a step with no end shows that the fault is rounding noise or, if
       it is too large for that, that a pivot on noise has made the basis singular. */
    if (step > GOSPA_NO_SLOPE / 1e50) {
        simplex->merit[line] = 0;
        gospa_rates_clear(rates);
        return fabs(simplex->value[line]) < GOSPA_NOISY_FAULT;
    }
    for (int k = 0; k < rates->count; k++)
        simplex->dual[rates->lines[k]] -= sign * step * rates->of[rates->lines[k]];
    simplex->dual[line] = released < 0 ? slope : simplex->dual[line] + sign * step;
    pivot = released < 0 ? 0 : rates->of[released];
    gospa_rates_clear(rates);
    if (released < 0) {
        simplex->edge[line] = squares;
        simplex->merit[line] = 0;
        return 1;
    }
    if (released < simplex->lines.masses && simplex->basis.order == simplex->basis.capacity)
        return 0;
    sound = gospa_pivot(simplex, line, released, pivot, squares);
    gospa_rates_clear(rates);
    return sound;
}

/* Sets the value of each constraint from the masses. */
GOSPA_PRIVATE void gospa_evaluate_constraints(gospa_simplex *simplex) {
    const gospa_lines *lines = &simplex->lines;
    for (int line = lines->masses; line < lines->count; line++)
        simplex->value[line] = gospa_line_origin(lines, line);
    for (int row = 0; row < simplex->basis.order; row++) {
        int mass = simplex->basis.mass[row], length = gospa_list_constraints(lines, mass);
        for (int k = 0; k < length; k++)
            simplex->value[lines->index[k]] += lines->coefficient[k] * simplex->value[mass];
    }
}

/* Rids the values of the rounding errors that steps gather, by iterative refinement. */
GOSPA_PRIVATE void gospa_refresh_values(gospa_simplex *simplex) {
    gospa_basis *basis = &simplex->basis;
    int padded = gospa_padded(basis->order);
    gospa_evaluate_constraints(simplex);
    for (int k = 0; k < padded; k++) {
        simplex->across[k] = k < basis->order ? simplex->value[basis->constraint[k]] : 0;
        simplex->down[k] = 0;
    }
    basis->eliminate(basis->inverse, basis->stride, basis->order, padded, simplex->across,
                     simplex->down, simplex->product);
    for (int row = 0; row < basis->order; row++)
        simplex->value[basis->mass[row]] -= simplex->product[row];
    gospa_evaluate_constraints(simplex);
    for (int column = 0; column < basis->order; column++)
        simplex->value[basis->constraint[column]] = 0;
    for (int line = 0; line < simplex->lines.count; line++)
        gospa_rate_fault(simplex, line);
}

/* The dual that a mass must have, given those of the constraints: minus its reduced cost. */
GOSPA_INLINE double gospa_mass_dual(const gospa_simplex *simplex, int mass) {
    int length = gospa_list_constraints(&simplex->lines, mass);
    return -simplex->cost[mass] - gospa_list_dot(&simplex->lines, length, simplex->dual);
}

GOSPA_INLINE double gospa_clamp_dual(const gospa_simplex *simplex, int line, double dual) {
    return GOSPA_MAX(simplex->below[line], GOSPA_MIN(dual, simplex->above[line]));
}

/* Puts the loose duals within their true slopes, and solves for the tight ones. Returns how far the
   worst of those then lies outside its slopes: 0 if a vertex with no fault is optimal. */
GOSPA_PRIVATE double gospa_settle_duals(gospa_simplex *simplex) {
    const gospa_basis *basis = &simplex->basis;
    int padded = gospa_padded(basis->order);
    double *dual = simplex->dual, worst = 0;
    for (int line = 0; line < simplex->lines.count; line++)
        if (!gospa_is_tight(simplex, line))
            dual[line] = gospa_clamp_dual(simplex, line, dual[line]);
    for (int pass = 0; pass < 2; pass++) {
        memset(simplex->across, 0, (size_t)padded * sizeof(double));
        for (int row = 0; row < basis->order; row++)
            basis->add_row(simplex->across,
                           gospa_mass_dual(simplex, basis->mass[row]) - dual[basis->mass[row]],
                           gospa_basis_row(basis, row), padded);
        for (int column = 0; column < basis->order; column++)
            dual[basis->constraint[column]] += simplex->across[column];
    }
    for (int line = 0; line < simplex->lines.count; line++) {
        if (line < simplex->lines.masses && basis->place[line] < 0)
            dual[line] = gospa_mass_dual(simplex, line);
        worst = GOSPA_MAX(worst, fabs(dual[line] - gospa_clamp_dual(simplex, line, dual[line])));
    }
    return worst;
}

/* Gives an excess the least dual that keeps those of its masses feasible. */
GOSPA_PRIVATE void gospa_fit_excess(gospa_simplex *simplex, int excess) {
    const gospa_lines *lines = &simplex->lines;
    int length = gospa_list_masses(lines, excess);
    double rise = simplex->below[excess] - simplex->dual[excess];
    for (int k = 0; k < length; k++)
        rise = GOSPA_MAX(rise, simplex->dual[lines->index[k]] - simplex->above[lines->index[k]]);
    if (rise < -GOSPA_NO_SLOPE / 2)
        return;
    simplex->dual[excess] += rise;
    for (int k = 0; k < length; k++)
        simplex->dual[lines->index[k]] -= rise;
}

/* Starts afresh with every mass at 0, from whatever duals the constraints have. */
GOSPA_PRIVATE void gospa_simplex_start(gospa_simplex *simplex) {
    const gospa_lines *lines = &simplex->lines;
    gospa_basis_clear(&simplex->basis, lines->count);
    for (int line = lines->masses; line < lines->count; line++)
        simplex->dual[line] = gospa_clamp_dual(simplex, line, simplex->dual[line]);
    for (int mass = 0; mass < lines->masses; mass++)
        simplex->dual[mass] = gospa_mass_dual(simplex, mass);
    for (int excess = lines->first_excess; excess < lines->count; excess++)
        gospa_fit_excess(simplex, excess);
    for (int line = 0; line < lines->count; line++) {
        simplex->value[line] = gospa_line_origin(lines, line);
        simplex->edge[line] = 1;
        gospa_rate_fault(simplex, line);
    }
}

/* Steps until no line is at fault. Returns 0 if it had to stop before that. */
GOSPA_PRIVATE int gospa_simplex_run(gospa_simplex *simplex) {
    for (int since_refresh = 0;;) {
        double order = simplex->basis.order;
        int line = since_refresh < 200 ? gospa_worst_line(simplex) : -1;
        if (line < 0) {
            if (since_refresh == 0)
                return 1;
            gospa_refresh_values(simplex);
            since_refresh = 0;
            continue;
        }
        since_refresh++;
        simplex->work_unpolled += order * order + 16.0 * simplex->lines.count;
        if (simplex->work_unpolled > 2e6) {
            simplex->work_unpolled = 0;
            if (!gospa_advance(simplex->call, 0))
                return 0;
        }
        if (--simplex->steps_left < 0 || !gospa_simplex_step(simplex, line))
            return 0;
    }
}

#endif /* GOSPA_METRIC_SIMPLEX_H */
