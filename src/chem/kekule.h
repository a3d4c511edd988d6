/* ---- From aromatic bonds to single and double ones ---- */
#ifndef GOSPA_CHEM_KEKULE_H
#define GOSPA_CHEM_KEKULE_H

#include "matching.h"

/* Whether an aromatic atom is short of a usual valence while its aromatic bonds count as single. */
GOSPA_PRIVATE int gospa_needs_double_bond(const gospa_draft *draft, int index) {
    const gospa_draft_atom *atom = &draft->atoms[index];
    int valence = gospa_valence(draft, index);
    if (atom->stated_valence > valence) /* a lesser one may be a count of neighbours */
        return 1;
    if (atom->element == GOSPA_CARBON && gospa_count_bonds_of_type(draft, index, GOSPA_BOND_DOUBLE))
        return 0;
    valence += atom->radicals;
    return gospa_next_valence(gospa_valences(atom->element, atom->charge), valence) > valence;
}

/* The neutral nitrogen with this valence that is nearest to an atom over aromatic bonds, or -1. */
GOSPA_PRIVATE int gospa_nearest_nitrogen(gospa_matching *matching, int start, int valence) {
    const gospa_draft *draft = matching->draft;
    int queued = 0, visit = ++matching->visits;
    matching->queue[queued++] = start;
    matching->atoms[start].visit = visit;
    for (int head = 0; head < queued; head++) {
        int atom = matching->queue[head];
        if (draft->atoms[atom].element == GOSPA_NITROGEN && draft->atoms[atom].charge == 0 &&
            gospa_valence(draft, atom) == valence)
            return atom;
        for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++) {
            int other = gospa_linked_atom(draft, k);
            if (gospa_linked_bond(draft, k)->aromatic && matching->atoms[other].visit != visit) {
                matching->atoms[other].visit = visit;
                matching->queue[queued++] = other;
            }
        }
    }
    return -1;
}

/* The usual cause is a nitrogen, so the error points to the likeliest one. */
GOSPA_PRIVATE int gospa_refuse_kekule(gospa_matching *matching, int unmatched) {
    const gospa_draft *draft = matching->draft;
    const char *cause = "this nitrogen, or another, may lack its hydrogen, as in [nH]";
    int atom = gospa_nearest_nitrogen(matching, unmatched, 2);
    if (atom < 0) {
        cause = "this nitrogen, or another, may lack its charge, as in [n+]";
        atom = gospa_nearest_nitrogen(matching, unmatched, 3);
    }
    if (atom < 0) {
        cause = "an atom is left with no double bond; a charge or a hydrogen may be missing";
        atom = unmatched;
    }
    return gospa_fail_at(draft, draft->atoms[atom].place, GOSPA_ERROR_CHEMISTRY,
                         "the aromatic ring has no Kekule form: %s", cause);
}

/* Makes each aromatic bond double if it is matched, and otherwise single. */
GOSPA_PRIVATE void gospa_apply_matching(const gospa_matching *matching) {
    gospa_draft *draft = matching->draft;
    for (int bond = 0; bond < draft->bond_count; bond++) {
        int mate = matching->atoms[gospa_end_of(draft, bond, 0)].mate;
        if (draft->bonds[bond].aromatic)
            draft->bonds[bond].type =
                mate == gospa_end_of(draft, bond, 1) ? GOSPA_BOND_DOUBLE : GOSPA_BOND_SINGLE;
    }
}

/* Leaves no aromatic flag and no bond of the aromatic type. */
GOSPA_PRIVATE int gospa_kekulise(gospa_draft *draft, gospa_matching *matching) {
    int unmatched;
    for (int bond = 0; bond < draft->bond_count; bond++) {
        gospa_draft_bond *written = &draft->bonds[bond];
        if (written->type != GOSPA_BOND_AROMATIC)
            continue;
        if (written->ring_size)
            written->aromatic = 1;
        else
            written->type = GOSPA_BOND_SINGLE; /* as between the rings of biphenyl */
    }
    for (int atom = 0; atom < draft->atom_count; atom++) {
        gospa_draft_atom *written = &draft->atoms[atom];
        if (written->aromatic && !written->ring_size)
            return gospa_fail_at(draft, written->place, GOSPA_ERROR_CHEMISTRY,
                                 "this %s is written as aromatic, but is not in a ring",
                                 gospa_element_symbol(written->element));
        if (written->aromatic && written->element == GOSPA_CARBON &&
            gospa_degree(draft, atom) + written->hydrogens -
                    gospa_count_bonds_of_type(draft, atom, GOSPA_BOND_DATIVE) >
                3)
            return gospa_fail_at(draft, written->place, GOSPA_ERROR_CHEMISTRY,
                                 "this C is written as aromatic, but has four neighbours");
        matching->atoms[atom].wanted = written->aromatic && gospa_needs_double_bond(draft, atom);
        written->aromatic = 0;
    }
    unmatched = gospa_match(matching);
    if (unmatched >= 0)
        return gospa_refuse_kekule(matching, unmatched);
    gospa_apply_matching(matching);
    for (int bond = 0; bond < draft->bond_count; bond++)
        draft->bonds[bond].aromatic = 0;
    return 1;
}

GOSPA_PRIVATE int gospa_is_stray_double_bond(const gospa_draft *draft, int bond) {
    return draft->bonds[bond].type == GOSPA_BOND_DOUBLE && draft->bonds[bond].ring_size &&
           !draft->bonds[bond].aromatic && draft->atoms[gospa_end_of(draft, bond, 0)].aromatic &&
           draft->atoms[gospa_end_of(draft, bond, 1)].aromatic;
}

/* One Kekule form of biphenylene has its double bonds between the benzene rings, where they are not
   aromatic and so would change the graph. This moves them into the rings, if they can all go. */
GOSPA_PRIVATE int gospa_gather_double_bonds(gospa_draft *draft, gospa_matching *matching) {
    int strays = 0;
    for (int atom = 0; atom < draft->atom_count; atom++)
        matching->atoms[atom].wanted = 0;
    for (int bond = 0; bond < draft->bond_count; bond++) {
        int stray = gospa_is_stray_double_bond(draft, bond);
        strays += stray;
        if (stray || (draft->bonds[bond].aromatic && draft->bonds[bond].type == GOSPA_BOND_DOUBLE))
            for (int end = 0; end < 2; end++)
                matching->atoms[gospa_end_of(draft, bond, end)].wanted = 1;
    }
    if (strays > 0 && gospa_match(matching) < 0) {
        gospa_apply_matching(matching);
        for (int bond = 0; bond < draft->bond_count; bond++)
            if (gospa_is_stray_double_bond(draft, bond))
                draft->bonds[bond].type = GOSPA_BOND_SINGLE;
    }
    return !gospa_failed(draft->call);
}

#endif /* GOSPA_CHEM_KEKULE_H */
