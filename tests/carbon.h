/* Large carbon skeletons, as text or as a host's arrays. */
#ifndef CARBON_H
#define CARBON_H

#include "check.h"
#include "gospa.h"

#include <stdlib.h>
#include <string.h>

#define FULLERENE                                                                                  \
    "C12=C3C4=C5C6=C1C7=C8C9=C1C%10=C%11C(=C29)C3=C2C3=C4C4=C5C5=C9C6=C7C6=C7C8=C1C1=C8C%10=C%10"  \
    "C%11=C2C2=C3C3=C4C4=C5C5=C%11C%12=C(C6=C95)C7=C1C1=C%12C5=C%11C4=C3C3=C5C(=C81)C%10=C23"

/* A new string: the start, the middle so many times, and the end. */
static inline char *repeated(const char *start, const char *middle, size_t times, const char *end) {
    size_t at = strlen(start), size = strlen(middle);
    char *text = (char *)malloc(at + size * times + strlen(end) + 1);
    memcpy(text, start, at + 1);
    for (size_t i = 0; i < times; i++, at += size)
        memcpy(text + at, middle, size + 1);
    memcpy(text + at, end, strlen(end) + 1);
    return text;
}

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
