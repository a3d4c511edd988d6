/* ---- One form for the groups that are written in several ---- */
#ifndef GOSPA_CHEM_NORMALISE_H
#define GOSPA_CHEM_NORMALISE_H

#include "draft.h"

/* The first link of an atom, by a bond of this type, to a terminal atom of this element and charge
   that bears no hydrogen; or -1. */
GOSPA_PRIVATE int gospa_find_terminal(const gospa_draft *draft, int atom, int type, int element,
                                      int charge) {
    for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++) {
        int other = gospa_linked_atom(draft, k);
        const gospa_draft_atom *terminal = &draft->atoms[other];
        if (gospa_linked_bond(draft, k)->type == type && terminal->element == element &&
            terminal->charge == charge && terminal->hydrogens == 0 &&
            gospa_degree(draft, other) == 1)
            return k;
    }
    return -1;
}

/* Moves a pair of electrons from the bond of link k to its far atom, or back if `pairs` is -1:
   X=Y becomes [X+][Y-]. Returns 0 if k is -1. */
GOSPA_PRIVATE int gospa_separate_charges(gospa_draft *draft, int k, int pairs) {
    if (k < 0)
        return 0;
    gospa_linked_bond(draft, k)->type -= pairs;
    for (int end = 0; end < 2; end++) {
        gospa_draft_atom *atom = &draft->atoms[draft->ends[draft->links[k] ^ end]];
        atom->charge += end ? pairs : -pairs;
        if (atom->stated_valence > 0)
            atom->stated_valence -= pairs;
    }
    return 1;
}

/* N(=O)=O, n=O and N=N#N lose their five-valent nitrogen; [X-][N+]#N becomes X=[N+]=[N-]. */
GOSPA_PRIVATE void gospa_normalise_nitrogen(gospa_draft *draft, int atom) {
    int charge = draft->atoms[atom].charge;
    int triple = gospa_find_terminal(draft, atom, GOSPA_BOND_TRIPLE, GOSPA_NITROGEN, 0);
    int aromatic = gospa_count_bonds_of_type(draft, atom, GOSPA_BOND_AROMATIC) > 0;
    if (charge == 0 && gospa_valence(draft, atom) + aromatic == 5) {
        int oxo = gospa_find_terminal(draft, atom, GOSPA_BOND_DOUBLE, GOSPA_OXYGEN, 0);
        gospa_separate_charges(draft, oxo >= 0 ? oxo : triple, 1);
    } else if (charge == 1 && triple >= 0 && gospa_degree(draft, atom) == 2) {
        int single = draft->first[atom] + (triple == draft->first[atom]);
        const gospa_draft_atom *anion = &draft->atoms[gospa_linked_atom(draft, single)];
        if (gospa_linked_bond(draft, single)->type == GOSPA_BOND_SINGLE && anion->charge < 0 &&
            (anion->element == GOSPA_CARBON || anion->element == GOSPA_NITROGEN)) {
            gospa_separate_charges(draft, single, -1);
            gospa_separate_charges(draft, triple, 1);
        }
    }
}

/* OCl(=O)=O becomes O[Cl+2]([O-])[O-]. */
GOSPA_PRIVATE void gospa_normalise_halogen(gospa_draft *draft, int atom) {
    int electrons_used = gospa_valence(draft, atom) + draft->atoms[atom].charge;
    if (draft->atoms[atom].charge < 0 || draft->atoms[atom].hydrogens > 0 || electrons_used > 7 ||
        electrons_used % 2 == 0)
        return;
    for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++)
        if (draft->atoms[gospa_linked_atom(draft, k)].element != GOSPA_OXYGEN)
            return;
    while (gospa_separate_charges(
        draft, gospa_find_terminal(draft, atom, GOSPA_BOND_DOUBLE, GOSPA_OXYGEN, 0), 1)) {
    }
}

/* [S+][O-] becomes S=O, and likewise for P. */
GOSPA_PRIVATE void gospa_normalise_oxide(gospa_draft *draft, int atom) {
    while (draft->atoms[atom].charge > 0 &&
           gospa_separate_charges(
               draft, gospa_find_terminal(draft, atom, GOSPA_BOND_SINGLE, GOSPA_OXYGEN, -1), -1)) {
    }
}

/* In [NH3][Pt] the nitrogen has a bond too many, so its bond to the metal is a dative one. */
GOSPA_PRIVATE void gospa_normalise_ligand(gospa_draft *draft, int atom) {
    gospa_draft_atom *ligand = &draft->atoms[atom];
    int valence = gospa_valence(draft, atom);
    if (ligand->element == GOSPA_CARBON && ligand->aromatic && ligand->charge == 0)
        valence++; /* the double bond that it has yet to get */
    for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++) {
        int metal = gospa_linked_atom(draft, k), link = draft->links[k];
        if (gospa_linked_bond(draft, k)->type != GOSPA_BOND_SINGLE ||
            !gospa_is_metal(draft->atoms[metal].element))
            continue;
        if (gospa_is_metal(ligand->element) || ligand->element == GOSPA_HYDROGEN ||
            gospa_allows_valence(gospa_valences(ligand->element, ligand->charge), valence--))
            return;
        gospa_linked_bond(draft, k)->type = GOSPA_BOND_DATIVE;
        ligand->stated_valence -= ligand->stated_valence > 0;
        if (link % 2 == 1)
            continue;
        /* Turn the bond round, so that it starts at the donor. */
        for (int back = draft->first[metal]; back < draft->first[metal + 1]; back++)
            if (draft->links[back] == link + 1)
                draft->links[back] = (uint16_t)link;
        draft->links[k] = (uint16_t)(link + 1);
        draft->ends[link] = atom;
        draft->ends[link + 1] = metal;
    }
}

GOSPA_PRIVATE void gospa_normalise(gospa_draft *draft) {
    for (int atom = 0; atom < draft->atom_count; atom++) {
        int element = draft->atoms[atom].element;
        if (element == GOSPA_NITROGEN)
            gospa_normalise_nitrogen(draft, atom);
        else if (element == GOSPA_PHOSPHORUS || element == GOSPA_SULFUR)
            gospa_normalise_oxide(draft, atom);
        else if (element == GOSPA_CHLORINE || element == GOSPA_BROMINE || element == GOSPA_IODINE)
            gospa_normalise_halogen(draft, atom);
    }
    for (int atom = 0; atom < draft->atom_count; atom++)
        gospa_normalise_ligand(draft, atom);
}

#endif /* GOSPA_CHEM_NORMALISE_H */
