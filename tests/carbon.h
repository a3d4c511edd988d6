/* Large aromatic skeletons, as a host's arrays. */
#ifndef CARBON_H
#define CARBON_H

#include "check.h"
#include "gospa.h"

#include <stdlib.h>

typedef struct carbon {
    gospa_atom *atoms;
    gospa_bond *bonds;
    size_t atom_count, bond_count;
} carbon;

/* Carbon atoms with room for three aromatic bonds each. */
static inline carbon new_carbon(int atoms) {
    carbon made = {(gospa_atom *)calloc((size_t)atoms, sizeof(gospa_atom)),
                   (gospa_bond *)calloc(2 * (size_t)atoms, sizeof(gospa_bond)), (size_t)atoms, 0};
    for (int atom = 0; atom < atoms; atom++)
        made.atoms[atom].element = 6;
    return made;
}

static inline void join_carbons(carbon *skeleton, int from, int to) {
    gospa_bond *bond = &skeleton->bonds[skeleton->bond_count++];
    bond->from = from;
    bond->to = to;
    bond->type = GOSPA_BOND_AROMATIC;
}

/* A brick wall of hexagons. The rows are even in number, and the columns odd. */
static inline carbon new_graphene(int rows, int columns) {
    carbon sheet = new_carbon(rows * columns);
    for (int atom = 0; atom < rows * columns; atom++) {
        if ((atom + 1) % columns)
            join_carbons(&sheet, atom, atom + 1);
        if (atom % 2 == 0 && atom + columns < rows * columns)
            join_carbons(&sheet, atom, atom + columns);
    }
    return sheet;
}

/* Two long rings, joined by rungs in a scrambled order: a search for a ring meets most atoms. */
static inline carbon new_tangle(int atoms) {
    carbon tangle = new_carbon(atoms);
    int half = atoms / 2, *rungs = (int *)calloc((size_t)half, sizeof(int));
    uint64_t seed = 1;
    for (int i = 0; i < half; i++) {
        int other = random_int(&seed, 0, i);
        rungs[i] = rungs[other];
        rungs[other] = half + i;
    }
    for (int i = 0; i < half; i++) {
        join_carbons(&tangle, i, (i + 1) % half);
        join_carbons(&tangle, half + i, half + (i + 1) % half);
        join_carbons(&tangle, i, rungs[i]);
    }
    free(rungs);
    return tangle;
}

/* Frees the arrays. */
static inline gospa_status build_carbon(const gospa_context *context, carbon skeleton,
                                        gospa_molecule **molecule) {
    gospa_status status =
        gospa_molecule_from_atoms(context, skeleton.atoms, skeleton.atom_count, skeleton.bonds,
                                  skeleton.bond_count, molecule, NULL);
    free(skeleton.atoms);
    free(skeleton.bonds);
    return status;
}

#endif
