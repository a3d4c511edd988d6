/* ---- A host's own atoms and bonds ---- */
#ifndef GOSPA_CHEM_BUILDER_H
#define GOSPA_CHEM_BUILDER_H

#include "perceive.h"

GOSPA_PRIVATE int gospa_take_atom(gospa_draft *draft, const gospa_atom *given) {
    size_t place = (size_t)draft->atom_count + 1;
    gospa_draft_atom *atom = gospa_draft_add_atom(draft, place);
    if (!atom)
        return 0;
    if (!gospa_element_symbol(given->element))
        return gospa_fail_at(draft, place, GOSPA_ERROR_ARGUMENT,
                             "the element is %d, not an atomic number from 1 to %d", given->element,
                             GOSPA_LAST_ELEMENT);
    if (given->charge < -GOSPA_MOST_CHARGE || given->charge > GOSPA_MOST_CHARGE)
        return gospa_fail_at(draft, place, GOSPA_ERROR_ARGUMENT,
                             "the charge is %d, not from -%d to %d", given->charge,
                             GOSPA_MOST_CHARGE, GOSPA_MOST_CHARGE);
    if (given->hydrogens < 0 || given->hydrogens > GOSPA_MOST_HYDROGENS)
        return gospa_fail_at(draft, place, GOSPA_ERROR_ARGUMENT,
                             "the count of hydrogens is %d, not from 0 to %d", given->hydrogens,
                             GOSPA_MOST_HYDROGENS);
    atom->element = given->element;
    atom->charge = given->charge;
    atom->hydrogens = given->hydrogens;
    atom->exact_hydrogens = given->exact_hydrogens != 0;
    return 1;
}

GOSPA_PRIVATE int gospa_take_bond(gospa_draft *draft, const gospa_bond *given) {
    int from = given->from, to = given->to;
    if (GOSPA_MIN(from, to) < 0 || GOSPA_MAX(from, to) >= draft->atom_count)
        return gospa_fail(draft->call, GOSPA_ERROR_ARGUMENT,
                          "bond %d joins atoms %d and %d, but there are %d atoms, counted from 0",
                          draft->bond_count, from, to, draft->atom_count);
    if (!gospa_is_bond_type((int)given->type))
        return gospa_fail(draft->call, GOSPA_ERROR_ARGUMENT, "bond %d has the unknown type %d",
                          draft->bond_count, (int)given->type);
    return gospa_draft_add_bond(draft, from, to, (int)given->type, (size_t)from + 1);
}

GOSPA_PRIVATE int gospa_take_arrays(gospa_draft *draft, const gospa_atom *atoms, size_t atom_count,
                                    const gospa_bond *bonds, size_t bond_count) {
    if ((atom_count > 0 && !atoms) || (bond_count > 0 && !bonds))
        return gospa_fail(draft->call, GOSPA_ERROR_ARGUMENT, "the atoms or the bonds are null");
    if (!gospa_check_size(draft, atom_count, bond_count, 0) ||
        !gospa_reserve_draft(draft, atom_count, bond_count))
        return 0;
    for (size_t atom = 0; atom < atom_count; atom++)
        if (!gospa_take_atom(draft, &atoms[atom]))
            return 0;
    for (size_t bond = 0; bond < bond_count; bond++)
        if (!gospa_take_bond(draft, &bonds[bond]))
            return 0;
    return 1;
}

GOSPA_API gospa_status gospa_molecule_from_atoms(const gospa_context *context,
                                                 const gospa_atom *atoms, size_t atom_count,
                                                 const gospa_bond *bonds, size_t bond_count,
                                                 gospa_molecule **molecule, gospa_error *error) {
    gospa_arena arena = {NULL, NULL, NULL};
    gospa_call call;
    gospa_draft draft;
    int is_read;
    if (!gospa_begin_molecule(&call, context, molecule, error))
        return gospa_end(&call);
    gospa_begin_draft(&draft, &call, &call.error.item);
    is_read = gospa_take_arrays(&draft, atoms, atom_count, bonds, bond_count);
    return gospa_end_molecule(&call, gospa_end_draft(&draft, is_read, &arena), &arena, molecule);
}

#endif /* GOSPA_CHEM_BUILDER_H */
