/* ---- The simplex method's working basis ----

A vertex is fixed by as many "tight" lines, held at 0, as there are masses. Nearly all of them are
masses. The few masses that are free and the equally few constraints that are tight make a small
square matrix, and only its inverse is kept: dense, a row for a mass and a column for a constraint.
*/
#ifndef GOSPA_METRIC_BASIS_H
#define GOSPA_METRIC_BASIS_H

#include "../core/lanes.h"

#define GOSPA_LANES portable_f64
#include "basis_kernel.inc"
#ifdef GOSPA_HAS_NARROW
#define GOSPA_LANES narrow_f64
#include "basis_kernel.inc"
#endif
#ifdef GOSPA_HAS_WIDE
#define GOSPA_LANES wide_f64
#include "basis_kernel.inc"
#endif

typedef struct gospa_basis {
    int order, capacity;
    size_t stride; /* grows with the order, so that a small basis stays in the cache */
    double *inverse;
    int *mass;       /* of each row */
    int *constraint; /* of each column */
    int *place;      /* each line's row or column, or -1 */
    void (*eliminate)(double *, size_t, int, int, const double *, const double *, double *);
    void (*add_row)(double *, double, const double *, int);
} gospa_basis;

/* Rows are padded with zeros to this length. */
GOSPA_INLINE int gospa_padded(int order) {
    return (order + 15) / 16 * 16;
}

GOSPA_PRIVATE int gospa_basis_new(gospa_call *call, int capacity, size_t lines,
                                  gospa_basis *basis) {
    gospa_vectors vectors = gospa_call_vectors(call);
    basis->capacity = capacity;
    basis->eliminate = GOSPA_PICK(vectors, gospa_eliminate, f64);
    basis->add_row = GOSPA_PICK(vectors, gospa_add_row, f64);
    basis->inverse = GOSPA_SCRATCH(call, double, capacity *gospa_padded(capacity));
    basis->mass = GOSPA_SCRATCH(call, int, capacity);
    basis->constraint = GOSPA_SCRATCH(call, int, capacity);
    basis->place = GOSPA_SCRATCH(call, int, lines);
    return basis->place != NULL;
}

GOSPA_PRIVATE void gospa_basis_clear(gospa_basis *basis, int lines) {
    basis->order = 0;
    basis->stride = 0;
    for (int line = 0; line < lines; line++)
        basis->place[line] = -1;
}

GOSPA_INLINE double *gospa_basis_row(const gospa_basis *basis, int row) {
    return basis->inverse + (size_t)row * basis->stride;
}

/* Adds a row of zeros for a mass. The order, which must be below the capacity, stays as it is. */
GOSPA_PRIVATE void gospa_basis_add_mass(gospa_basis *basis, int mass) {
    size_t old = basis->stride;
    if ((size_t)basis->order == old) {
        basis->stride = (size_t)gospa_padded(GOSPA_MIN(basis->order * 9 / 8 + 1, basis->capacity));
        for (int row = basis->order - 1; row >= 0; row--) {
            double *moved = gospa_basis_row(basis, row);
            memmove(moved, basis->inverse + (size_t)row * old, old * sizeof(double));
            memset(moved + old, 0, (basis->stride - old) * sizeof(double));
        }
    }
    memset(gospa_basis_row(basis, basis->order), 0, basis->stride * sizeof(double));
    basis->mass[basis->order] = mass;
    basis->place[mass] = basis->order;
}

/* Moves row `last` into the place of a mass. */
GOSPA_PRIVATE void gospa_basis_drop_mass(gospa_basis *basis, int mass, int last) {
    int row = basis->place[mass];
    memmove(gospa_basis_row(basis, row), gospa_basis_row(basis, last),
            basis->stride * sizeof(double));
    basis->mass[row] = basis->mass[last];
    basis->place[basis->mass[row]] = row;
    basis->place[mass] = -1;
}

/* Moves column `last` into the place of a constraint, in a basis of `last` rows. */
GOSPA_PRIVATE void gospa_basis_drop_constraint(gospa_basis *basis, int constraint, int last) {
    int column = basis->place[constraint];
    for (int row = 0; row < last; row++) {
        double *entries = gospa_basis_row(basis, row);
        entries[column] = entries[last];
        entries[last] = 0;
    }
    basis->constraint[column] = basis->constraint[last];
    basis->place[basis->constraint[column]] = column;
    basis->place[constraint] = -1;
}

/* Makes line `tightened` tight in place of `released`; lines below `masses` are masses. `across`
   gives the former's gradient in terms of the tight constraints, and `down` the change of the free
   masses for a unit of the former. A released mass has been added, and is in `down`. On return
   `product` is the old inverse times `across`, by the old rows. */
GOSPA_PRIVATE void gospa_basis_exchange(gospa_basis *basis, int masses, int tightened, int released,
                                        const double *across, const double *down, double *product) {
    int rows = basis->order + (released < masses);
    basis->eliminate(basis->inverse, basis->stride, rows, gospa_padded(basis->order), across, down,
                     product);
    if (tightened >= masses) {
        int column = released < masses ? basis->order++ : basis->place[released];
        for (int row = 0; row < rows; row++)
            gospa_basis_row(basis, row)[column] = down[row];
        if (released >= masses)
            basis->place[released] = -1;
        basis->constraint[column] = tightened;
        basis->place[tightened] = column;
        return;
    }
    gospa_basis_drop_mass(basis, tightened, rows - 1);
    if (released >= masses)
        gospa_basis_drop_constraint(basis, released, --basis->order);
}

#endif /* GOSPA_METRIC_BASIS_H */
