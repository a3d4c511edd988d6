/* ---- A molecule as it was written: what every reader fills, and perception then works on ---- */
#ifndef GOSPA_CHEM_DRAFT_H
#define GOSPA_CHEM_DRAFT_H

#include "molecule.h"

/* Steps of ring search and matching for one molecule: a fraction of a second. A graphene sheet of
   GOSPA_MAX_ATOMS takes under a tenth of them. */
#define GOSPA_PERCEPTION_STEPS 30000000L

typedef struct gospa_draft_atom {
    int element, charge;
    int hydrogens; /* that are not atoms of the draft */
    int exact_hydrogens;
    int stated_valence; /* by a molfile, or 0 */
    int radicals;       /* unpaired electrons, likewise */
    int aromatic;       /* as written; after perception, as perceived */
    int ring_size;
    size_t place;
} gospa_draft_atom;

typedef struct gospa_draft_bond {
    int type; /* GOSPA_BOND_AROMATIC only until a Kekule form is found */
    int aromatic;
    int ring_size;
    size_t place;
} gospa_draft_bond;

typedef struct gospa_draft {
    gospa_call *call;
    gospa_arena arena;
    size_t *blame; /* the field of the call's error that places go in */
    long steps;
    int atom_count, bond_count;
    gospa_draft_atom *atoms;
    gospa_draft_bond *bonds;
    int *ends;
    uint16_t *first, *links; /* as in a molecule, once every bond is there */
} gospa_draft;

#define GOSPA_DRAFT_NEW(draft, type, count) GOSPA_NEW((draft)->call, &(draft)->arena, type, count)

/* gospa_fail_at(draft, place, status, format, ...) is gospa_fail with a place. */
#define gospa_fail_at(draft, place, ...)                                                           \
    gospa_place_failure(draft, place, gospa_record_failure((draft)->call, __VA_ARGS__))

GOSPA_INLINE int gospa_place_failure(const gospa_draft *draft, size_t place, int recorded) {
    if (recorded)
        *draft->blame = place;
    return 0;
}

GOSPA_PRIVATE void gospa_begin_draft(gospa_draft *draft, gospa_call *call, size_t *blame) {
    memset(draft, 0, sizeof *draft);
    draft->call = call;
    draft->blame = blame;
}

/* Makes room for so many atoms and bonds, or for the most that a molecule may have. */
GOSPA_PRIVATE int gospa_reserve_draft(gospa_draft *draft, size_t atoms, size_t bonds) {
    atoms = GOSPA_MIN(atoms, GOSPA_MAX_ATOMS);
    bonds = GOSPA_MIN(bonds, GOSPA_MAX_BONDS);
    draft->atoms = GOSPA_DRAFT_NEW(draft, gospa_draft_atom, atoms);
    draft->bonds = GOSPA_DRAFT_NEW(draft, gospa_draft_bond, bonds);
    draft->ends = GOSPA_DRAFT_NEW(draft, int, 2 * bonds);
    return draft->atoms && draft->bonds && draft->ends;
}

GOSPA_PRIVATE int gospa_check_size(const gospa_draft *draft, size_t atoms, size_t bonds,
                                   size_t place) {
    if (atoms > GOSPA_MAX_ATOMS)
        return gospa_fail_at(draft, place, GOSPA_ERROR_LIMIT,
                             "the molecule has more than %d atoms, which is the limit",
                             GOSPA_MAX_ATOMS);
    if (bonds > GOSPA_MAX_BONDS)
        return gospa_fail_at(draft, place, GOSPA_ERROR_LIMIT,
                             "the molecule has more than %d bonds, which is the limit",
                             GOSPA_MAX_BONDS);
    return 1;
}

/* The new atom, or null at the limit. */
GOSPA_PRIVATE gospa_draft_atom *gospa_draft_add_atom(gospa_draft *draft, size_t place) {
    if (!gospa_check_size(draft, (size_t)draft->atom_count + 1, 0, place))
        return NULL;
    draft->atoms[draft->atom_count].place = place;
    return &draft->atoms[draft->atom_count++];
}

GOSPA_PRIVATE int gospa_draft_add_bond(gospa_draft *draft, int from, int to, int type,
                                       size_t place) {
    size_t bond = (size_t)draft->bond_count;
    if (!gospa_check_size(draft, 0, bond + 1, place))
        return 0;
    draft->ends[2 * bond] = from;
    draft->ends[2 * bond + 1] = to;
    draft->bonds[bond].type = type;
    draft->bonds[bond].place = place;
    draft->bond_count++;
    return 1;
}

/* End 0 or 1 of a bond. */
GOSPA_INLINE int gospa_end_of(const gospa_draft *draft, int bond, int end) {
    return draft->ends[2 * bond + end];
}

/* The far atom and the bond of link k, which runs from first[atom] to first[atom + 1] - 1. */
GOSPA_INLINE int gospa_linked_atom(const gospa_draft *draft, int k) {
    return draft->ends[draft->links[k]];
}

GOSPA_INLINE gospa_draft_bond *gospa_linked_bond(const gospa_draft *draft, int k) {
    return &draft->bonds[draft->links[k] / 2];
}

/* What link k adds to its near atom's valence. A dative bond adds nothing to the donor's. */
GOSPA_INLINE int gospa_link_valence(const gospa_draft *draft, int k) {
    int type = gospa_linked_bond(draft, k)->type;
    return type == GOSPA_BOND_DATIVE ? draft->links[k] % 2 == 0 : gospa_bond_order(type);
}

/* The orders of an atom's bonds, aromatic ones as single, and its hydrogens so far. */
GOSPA_PRIVATE int gospa_valence(const gospa_draft *draft, int atom) {
    int valence = draft->atoms[atom].hydrogens;
    for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++)
        valence += gospa_link_valence(draft, k);
    return valence;
}

GOSPA_PRIVATE int gospa_count_bonds_of_type(const gospa_draft *draft, int atom, int type) {
    int count = 0;
    for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++)
        count += gospa_linked_bond(draft, k)->type == type;
    return count;
}

GOSPA_INLINE int gospa_degree(const gospa_draft *draft, int atom) {
    return draft->first[atom + 1] - draft->first[atom];
}

/* Counts steps against the limit. Returns whether to go on. */
GOSPA_PRIVATE int gospa_spend_steps(gospa_draft *draft, int steps) {
    draft->steps += steps;
    return draft->steps <= GOSPA_PERCEPTION_STEPS ||
           gospa_fail(draft->call, GOSPA_ERROR_LIMIT,
                      "the rings are too tangled: perceiving them is limited to %ld steps",
                      GOSPA_PERCEPTION_STEPS);
}

#endif /* GOSPA_CHEM_DRAFT_H */
