/* ---- The pi electrons that an atom offers to its rings, by RDKit's default model ---- */
#ifndef GOSPA_CHEM_ELECTRONS_H
#define GOSPA_CHEM_ELECTRONS_H

#include "draft.h"

#define GOSPA_LEAST_ETHER_RING 9 /* from this size on, a ring's O or S is an ether's */

GOSPA_PRIVATE int gospa_more_electronegative(int element, int than) {
    int outer = gospa_outer_electrons(element), other = gospa_outer_electrons(than);
    return outer > other || (outer == other && element < than);
}

typedef struct gospa_pi_bonds {
    int partners;  /* atoms that it shares electrons with, hydrogens included */
    int multiple;  /* bonds above single */
    int surplus;   /* their orders above 1, summed */
    int exocyclic; /* the element across one that is in no ring, or 0 */
} gospa_pi_bonds;

GOSPA_PRIVATE gospa_pi_bonds gospa_find_pi_bonds(const gospa_draft *draft, int atom) {
    gospa_pi_bonds pi = {draft->atoms[atom].hydrogens, 0, 0, 0};
    for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++) {
        int order = gospa_link_valence(draft, k);
        pi.partners += order > 0;
        if (order < 2)
            continue;
        pi.multiple++;
        pi.surplus += order - 1;
        if (!gospa_linked_bond(draft, k)->ring_size)
            pi.exocyclic = draft->atoms[gospa_linked_atom(draft, k)].element;
    }
    return pi;
}

/* The electrons that a ring atom offers, or -1 if it cannot be aromatic. */
GOSPA_PRIVATE int gospa_pi_electrons(const gospa_draft *draft, int index) {
    const gospa_draft_atom *atom = &draft->atoms[index];
    gospa_pi_bonds pi = gospa_find_pi_bonds(draft, index);
    int element = atom->element, usual, radicals, electrons, withdrawn;
    if (pi.partners > 3 || pi.multiple > 1 ||
        (element > GOSPA_ARGON && element != GOSPA_SELENIUM && element != GOSPA_TELLURIUM))
        return -1;
    if ((element == GOSPA_OXYGEN || element == GOSPA_SULFUR) && atom->charge == 0 &&
        atom->ring_size >= GOSPA_LEAST_ETHER_RING)
        return -1;
    usual = gospa_next_valence(gospa_neutral_valences(element), 0);
    radicals = gospa_next_valence(gospa_neutral_valences(element - atom->charge), 0) -
               (pi.partners + pi.surplus);
    if (usual < 2 || radicals < 0 || (radicals > 0 && (element != GOSPA_CARBON || atom->charge)))
        return -1;
    electrons = usual - pi.partners - radicals +
                GOSPA_MAX(gospa_outer_electrons(element) - usual - atom->charge, 0);
    if (pi.surplus > 1)
        electrons = GOSPA_MIN(electrons, 1);
    withdrawn = pi.exocyclic && gospa_more_electronegative(pi.exocyclic, element);
    if (electrons > 1)
        return 2 - (electrons - withdrawn) % 2;
    if (electrons < 0 || !pi.multiple) /* but a carbocation has an empty orbital */
        return electrons == 1 && atom->charge == 1 ? 0 : -1;
    return electrons == 0 ? !pi.exocyclic : !withdrawn;
}

#endif /* GOSPA_CHEM_ELECTRONS_H */
