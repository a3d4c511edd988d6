/* ---- From a draft to a molecule ---- */
#ifndef GOSPA_CHEM_PERCEIVE_H
#define GOSPA_CHEM_PERCEIVE_H

#include "aromatic.h"
#include "kekule.h"
#include "normalise.h"

/* Lists each atom's bonds, and marks as aromatic the atoms of an aromatic bond. */
GOSPA_PRIVATE int gospa_link_draft(gospa_draft *draft) {
    int *seen_from = GOSPA_DRAFT_NEW(draft, int, draft->atom_count), repeated;
    draft->first = GOSPA_DRAFT_NEW(draft, uint16_t, draft->atom_count + 2 + 2 * draft->bond_count);
    if (!seen_from || !draft->first)
        return 0;
    draft->links = draft->first + draft->atom_count + 2;
    gospa_link_ends(draft->ends, draft->bond_count, draft->atom_count, draft->first, draft->links);
    repeated = gospa_find_repeated_edge(draft->ends, draft->atom_count, draft->first, draft->links,
                                        seen_from);
    if (repeated >= 0)
        return gospa_fail_at(draft, draft->bonds[repeated].place, GOSPA_ERROR_FORMAT,
                             gospa_end_of(draft, repeated, 0) == gospa_end_of(draft, repeated, 1)
                                 ? "a bond joins an atom to itself"
                                 : "a bond joins two atoms that are already bonded");
    for (int end = 0; end < 2 * draft->bond_count; end++)
        if (draft->bonds[end / 2].type == GOSPA_BOND_AROMATIC)
            draft->atoms[draft->ends[end]].aromatic = 1;
    return 1;
}

GOSPA_PRIVATE int gospa_refuse_valence(const gospa_draft *draft, int index, int valence) {
    const gospa_draft_atom *atom = &draft->atoms[index];
    unsigned valences = gospa_valences(atom->element, atom->charge);
    const char *hint = "";
    char ion[32] = "";
    int most = 7;
    while (most > 0 && !(valences >> most & 1))
        most--;
    if (atom->charge)
        snprintf(ion, sizeof ion, " with charge %+d", atom->charge);
    else if (valence == most + 1 &&
             (atom->element == GOSPA_NITROGEN || atom->element == GOSPA_OXYGEN))
        hint = "; it may lack a plus charge";
    else if (valence == 4 && gospa_outer_electrons(atom->element) == 3)
        hint = "; it may lack a minus charge";
    return gospa_fail_at(draft, atom->place, GOSPA_ERROR_CHEMISTRY,
                         "this %s%s has %d bonds, and its valence is at most %d%s",
                         gospa_element_symbol(atom->element), ion, valence, most, hint);
}

GOSPA_PRIVATE int gospa_check_valences(const gospa_draft *draft) {
    for (int index = 0; index < draft->atom_count; index++) {
        const gospa_draft_atom *atom = &draft->atoms[index];
        int valence = gospa_valence(draft, index);
        if (!gospa_allows_valence(gospa_valences(atom->element, atom->charge), valence))
            return gospa_refuse_valence(draft, index, valence);
    }
    return 1;
}

GOSPA_PRIVATE void gospa_add_implicit_hydrogens(gospa_draft *draft) {
    for (int index = 0; index < draft->atom_count; index++) {
        gospa_draft_atom *atom = &draft->atoms[index];
        int valence = gospa_valence(draft, index), full = atom->stated_valence;
        if (atom->exact_hydrogens)
            continue;
        if (!full) {
            valence += atom->radicals;
            full = gospa_next_valence(gospa_valences(atom->element, atom->charge), valence);
        }
        atom->hydrogens += GOSPA_MAX(full - valence, 0);
    }
}

/* The heavy atom that a drawn hydrogen is counted on, or -1. */
GOSPA_PRIVATE int gospa_bearer_of(const gospa_draft *draft, int hydrogen) {
    for (int k = draft->first[hydrogen]; k < draft->first[hydrogen + 1]; k++)
        if (draft->atoms[gospa_linked_atom(draft, k)].element != GOSPA_HYDROGEN &&
            gospa_linked_bond(draft, k)->type != GOSPA_BOND_DATIVE)
            return gospa_linked_atom(draft, k);
    return -1;
}

GOSPA_PRIVATE void gospa_fold_hydrogen(const gospa_draft *draft, int hydrogen, const int *node_of,
                                       gospa_molecule *molecule) {
    int bearer = gospa_bearer_of(draft, hydrogen);
    molecule->loose_charge += draft->atoms[hydrogen].charge;
    molecule->loose_hydrogens += draft->atoms[hydrogen].hydrogens + (bearer < 0);
    if (bearer >= 0) {
        molecule->nodes[node_of[bearer]].hydrogens++;
        gospa_add_drawn_hydrogen(molecule, hydrogen, node_of[bearer]);
    }
}

GOSPA_PRIVATE gospa_molecule *gospa_pack_draft(gospa_draft *draft, gospa_arena *arena) {
    int *node_of = GOSPA_DRAFT_NEW(draft, int, draft->atom_count), nodes = 0, edges = 0;
    gospa_molecule *molecule;
    if (!node_of)
        return NULL;
    for (int atom = 0; atom < draft->atom_count; atom++)
        node_of[atom] = draft->atoms[atom].element == GOSPA_HYDROGEN ? -1 : nodes++;
    for (int bond = 0; bond < draft->bond_count; bond++)
        edges += node_of[gospa_end_of(draft, bond, 0)] >= 0 &&
                 node_of[gospa_end_of(draft, bond, 1)] >= 0;
    molecule = gospa_new_molecule(draft->call, arena, nodes, edges, draft->atom_count - nodes);
    if (!molecule)
        return NULL;
    for (int index = 0; index < draft->atom_count; index++) {
        const gospa_draft_atom *atom = &draft->atoms[index];
        gospa_node_facts facts = {(int16_t)index, (uint16_t)atom->hydrogens,
                                  (uint16_t)atom->ring_size, (int8_t)atom->charge,
                                  (uint8_t)atom->aromatic};
        if (node_of[index] >= 0)
            gospa_add_node(molecule, atom->element, facts);
    }
    for (int atom = 0; atom < draft->atom_count; atom++)
        if (node_of[atom] < 0)
            gospa_fold_hydrogen(draft, atom, node_of, molecule);
    for (int index = 0; index < draft->bond_count; index++) {
        const gospa_draft_bond *bond = &draft->bonds[index];
        int from = node_of[gospa_end_of(draft, index, 0)];
        int to = node_of[gospa_end_of(draft, index, 1)];
        gospa_edge_facts facts = {(uint16_t)bond->ring_size,
                                  (uint8_t)(bond->aromatic ? (int)GOSPA_BOND_AROMATIC : bond->type),
                                  (uint8_t)bond->type};
        if (from >= 0 && to >= 0)
            gospa_add_edge(molecule, from, to, facts);
    }
    return gospa_seal_molecule(molecule);
}

GOSPA_PRIVATE int gospa_perceive(gospa_draft *draft) {
    gospa_matching matching;
    if (!gospa_link_draft(draft))
        return 0;
    gospa_normalise(draft);
    if (!gospa_check_valences(draft) || !gospa_find_rings(draft) ||
        !gospa_new_matching(draft, &matching) || !gospa_kekulise(draft, &matching))
        return 0;
    gospa_add_implicit_hydrogens(draft);
    return gospa_check_valences(draft) && gospa_perceive_aromaticity(draft) &&
           gospa_gather_double_bonds(draft, &matching);
}

/* Frees the draft. Returns its molecule, made in `arena`, or null if the call has failed. */
GOSPA_PRIVATE gospa_molecule *gospa_end_draft(gospa_draft *draft, int is_read, gospa_arena *arena) {
    gospa_molecule *molecule =
        is_read && gospa_perceive(draft) ? gospa_pack_draft(draft, arena) : NULL;
    gospa_rewind(draft->call, &draft->arena, NULL);
    return molecule;
}

#endif /* GOSPA_CHEM_PERCEIVE_H */
