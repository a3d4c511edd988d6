/* ---- Aromaticity, by RDKit's default model ----

An atom offers 0, 1 or 2 pi electrons, or cannot be aromatic. A ring of atoms that can, or a group
of such rings fused bond to bond, is aromatic if its rim holds 4n + 2; the rim's bonds are then
marked. */
#ifndef GOSPA_CHEM_AROMATIC_H
#define GOSPA_CHEM_AROMATIC_H

#include "rings.h"

#define GOSPA_MOST_FUSED_RINGS 6      /* in a group */
#define GOSPA_LARGEST_FUSED_RING 24   /* a larger ring is only tried alone */
#define GOSPA_MANY_RINGS 300          /* with more, groups are only pairs */
#define GOSPA_MOST_RINGS_OF_A_BOND 16 /* a belt of benzene rings has exponentially many */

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

typedef struct gospa_int_list {
    int *items;
    int count, capacity;
} gospa_int_list;

GOSPA_PRIVATE int gospa_append(gospa_draft *draft, gospa_int_list *list, int item) {
    if (list->count == list->capacity) {
        int capacity = 2 * list->capacity + 64;
        int *items = GOSPA_DRAFT_NEW(draft, int, capacity);
        if (!items || !gospa_spend_steps(draft, 4 * capacity))
            return 0;
        if (list->items)
            memcpy(items, list->items, (size_t)list->count * sizeof *items);
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = item;
    return 1;
}

enum {
    GOSPA_RINGS_LISTED = 1,
    GOSPA_RINGS_PASSED_OVER = 2
};

typedef struct gospa_huckel {
    gospa_draft *draft;
    int *electrons, *candidate; /* for each atom */
    int *listed;                /* for each bond: 0, or one of the two above */
    int *path;                  /* links of the ring being traced */
    int *tried;                 /* at each step of it, how many links were tried */

    /* Ring r is links starts[r] ... starts[r + 1] - 1, each giving a bond and an atom. */
    gospa_int_list links, starts;
    int ring_count;

    /* The rings fused to ring r are fused[fused_starts[r]] ... */
    gospa_int_list fused;
    int *fused_starts;

    /* The group on trial. */
    int group[GOSPA_MOST_FUSED_RINGS], group_size, rim_electrons;
    int *atom_uses, *bond_uses;
    int *frontier, *in_frontier, frontier_size;
} gospa_huckel;

/* Keeps the ring in `path`, unless it was listed from an earlier bond. */
GOSPA_PRIVATE int gospa_keep_ring(gospa_huckel *huckel, int size) {
    gospa_draft *draft = huckel->draft;
    for (int i = 0; i < size; i++) {
        int bond = huckel->path[i] / 2;
        if (huckel->listed[bond] == GOSPA_RINGS_LISTED && draft->bonds[bond].ring_size == size)
            return 1;
    }
    for (int i = 0; i < size; i++)
        if (!gospa_append(draft, &huckel->links, huckel->path[i]))
            return 0;
    huckel->ring_count++;
    return gospa_append(draft, &huckel->starts, huckel->links.count);
}

/* Follows every shortest path of a finished search back from the far end of its bond. */
GOSPA_PRIVATE int gospa_trace_rings(gospa_huckel *huckel, const int *depth, int bond, int size) {
    gospa_draft *draft = huckel->draft;
    int step = 0;
    huckel->path[0] = 2 * bond + 1;
    huckel->tried[0] = 0;
    while (step >= 0 && gospa_spend_steps(draft, 1)) {
        int atom = draft->ends[huckel->path[step]];
        int k = draft->first[atom] + huckel->tried[step]++;
        if (step == size - 1) {
            if (!gospa_keep_ring(huckel, size))
                return 0;
            step--;
        } else if (k == draft->first[atom + 1]) {
            step--;
        } else if (depth[gospa_linked_atom(draft, k)] == depth[atom] - 1 &&
                   gospa_linked_bond(draft, k)->ring_size) {
            huckel->path[++step] = draft->links[k];
            huckel->tried[step] = 0;
        }
    }
    return step < 0;
}

/* Lists the rings whose atoms can all be aromatic. */
GOSPA_PRIVATE int gospa_list_candidate_rings(gospa_huckel *huckel) {
    gospa_draft *draft = huckel->draft;
    gospa_ring_search search;
    if (!gospa_new_ring_search(draft, huckel->candidate, &search) ||
        !gospa_append(draft, &huckel->starts, 0))
        return 0;
    for (int bond = 0; bond < draft->bond_count && !gospa_failed(draft->call); bond++) {
        int size = draft->bonds[bond].ring_size, goal = gospa_end_of(draft, bond, 1), listed;
        if (!size || huckel->listed[bond] || !huckel->candidate[gospa_end_of(draft, bond, 0)] ||
            !huckel->candidate[goal])
            continue;
        listed = gospa_search_ring(draft, &search, bond, size) &&
                 search.ways[goal] <= GOSPA_MOST_RINGS_OF_A_BOND &&
                 gospa_trace_rings(huckel, search.depth, bond, size);
        gospa_mark_strand(draft, bond, huckel->listed,
                          listed ? GOSPA_RINGS_LISTED : GOSPA_RINGS_PASSED_OVER);
    }
    return !gospa_failed(draft->call);
}

/* Adds a ring to the group, or with `change` -1 takes the last away. An atom of three rings is
   inside the rim, and does not count. */
GOSPA_PRIVATE void gospa_change_group(gospa_huckel *huckel, int ring, int change) {
    const int *starts = huckel->starts.items;
    if (change > 0)
        huckel->group[huckel->group_size] = ring;
    huckel->group_size += change;
    for (int at = starts[ring]; at < starts[ring + 1]; at++) {
        int link = huckel->links.items[at], atom = huckel->draft->ends[link];
        int before = huckel->atom_uses[atom], after = before + change;
        huckel->rim_electrons +=
            huckel->electrons[atom] * ((after == 1 || after == 2) - (before == 1 || before == 2));
        huckel->atom_uses[atom] = after;
        huckel->bond_uses[link / 2] += change;
    }
    huckel->draft->steps += starts[ring + 1] - starts[ring];
}

GOSPA_PRIVATE void gospa_apply_huckel_rule(gospa_huckel *huckel) {
    gospa_draft *draft = huckel->draft;
    const int *starts = huckel->starts.items;
    if (huckel->rim_electrons % 4 != 2)
        return;
    for (int i = 0; i < huckel->group_size; i++)
        for (int at = starts[huckel->group[i]]; at < starts[huckel->group[i] + 1]; at++) {
            int bond = huckel->links.items[at] / 2;
            if (huckel->bond_uses[bond] != 1)
                continue;
            draft->bonds[bond].aromatic = draft->bonds[bond].type != GOSPA_BOND_TRIPLE;
            for (int end = 0; end < 2; end++)
                draft->atoms[gospa_end_of(draft, bond, end)].aromatic = 1;
        }
}

GOSPA_PRIVATE int gospa_ring_is_marked(const gospa_huckel *huckel, int ring) {
    for (int at = huckel->starts.items[ring]; at < huckel->starts.items[ring + 1]; at++)
        if (!huckel->draft->bonds[huckel->links.items[at] / 2].aromatic)
            return 0;
    return 1;
}

/* Two rings are fused if they share exactly one bond. Each bond has a chain of the links that use
   it: `newest` holds its head and `older` the rest, counted from 1. */
GOSPA_PRIVATE int gospa_list_fused_rings(gospa_huckel *huckel) {
    gospa_draft *draft = huckel->draft;
    const int *starts = huckel->starts.items, *links = huckel->links.items;
    int *newest = GOSPA_DRAFT_NEW(draft, int, draft->bond_count);
    int *older = GOSPA_DRAFT_NEW(draft, int, huckel->links.count);
    int *ring_of = GOSPA_DRAFT_NEW(draft, int, huckel->links.count);
    int *shared = GOSPA_DRAFT_NEW(draft, int, huckel->ring_count);
    huckel->fused_starts = GOSPA_DRAFT_NEW(draft, int, huckel->ring_count + 1);
    if (!newest || !older || !ring_of || !shared || !huckel->fused_starts)
        return 0;
    for (int ring = 0; ring < huckel->ring_count; ring++) {
        if (starts[ring + 1] - starts[ring] > GOSPA_LARGEST_FUSED_RING)
            continue;
        for (int at = starts[ring]; at < starts[ring + 1]; at++) {
            ring_of[at] = ring;
            older[at] = newest[links[at] / 2];
            newest[links[at] / 2] = at + 1;
        }
    }
    for (int ring = 0; ring < huckel->ring_count; ring++) {
        int end = starts[ring + 1] - starts[ring] > GOSPA_LARGEST_FUSED_RING ? 0 : starts[ring + 1];
        for (int at = starts[ring]; at < end; at++)
            for (int use = newest[links[at] / 2]; use; use = older[use - 1])
                shared[ring_of[use - 1]]++;
        for (int at = starts[ring]; at < end; at++)
            for (int use = newest[links[at] / 2]; use; use = older[use - 1]) {
                int other = ring_of[use - 1];
                if (!gospa_spend_steps(draft, 1) ||
                    (shared[other] == 1 && !gospa_append(draft, &huckel->fused, other)))
                    return 0;
                shared[other] = 0;
            }
        huckel->fused_starts[ring + 1] = huckel->fused.count;
    }
    return 1;
}

/* Tries, once each, the connected groups that add rings of the frontier from `from` on, and up to
   `room` rings in all (Redelmeier's enumeration). */
GOSPA_PRIVATE void gospa_try_groups(gospa_huckel *huckel, int from, int room) {
    int size = huckel->frontier_size;
    for (int i = from; i < size && gospa_spend_steps(huckel->draft, 1); i++) {
        int ring = huckel->frontier[i];
        gospa_change_group(huckel, ring, 1);
        gospa_apply_huckel_rule(huckel);
        if (room > 1) {
            for (int at = huckel->fused_starts[ring]; at < huckel->fused_starts[ring + 1]; at++) {
                int other = huckel->fused.items[at];
                if (!huckel->in_frontier[other])
                    huckel->frontier[huckel->frontier_size++] = other;
                huckel->in_frontier[other] = 1;
            }
            gospa_try_groups(huckel, i + 1, room - 1);
            while (huckel->frontier_size > size)
                huckel->in_frontier[huckel->frontier[--huckel->frontier_size]] = 0;
        }
        gospa_change_group(huckel, ring, -1);
    }
}

/* Only a group that holds a ring with an unmarked bond can mark anything new. */
GOSPA_PRIVATE int gospa_try_fused_rings(gospa_huckel *huckel) {
    gospa_draft *draft = huckel->draft;
    for (int ring = 0; ring < huckel->ring_count; ring++) {
        if (gospa_ring_is_marked(huckel, ring))
            continue;
        if (!huckel->frontier) {
            huckel->frontier = GOSPA_DRAFT_NEW(draft, int, huckel->ring_count);
            huckel->in_frontier = GOSPA_DRAFT_NEW(draft, int, huckel->ring_count);
            if (!huckel->frontier || !huckel->in_frontier || !gospa_list_fused_rings(huckel))
                return 0;
        }
        huckel->frontier[0] = ring;
        huckel->frontier_size = 1;
        huckel->in_frontier[ring] = 1; /* for good: all its groups will have been tried */
        gospa_try_groups(huckel, 0,
                         huckel->ring_count > GOSPA_MANY_RINGS ? 2 : GOSPA_MOST_FUSED_RINGS);
    }
    return !gospa_failed(draft->call);
}

/* Sets the aromatic flags of a draft in Kekule form, whose hydrogens are all counted. */
GOSPA_PRIVATE int gospa_perceive_aromaticity(gospa_draft *draft) {
    int atoms = draft->atom_count, bonds = draft->bond_count;
    gospa_huckel huckel;
    memset(&huckel, 0, sizeof huckel);
    huckel.draft = draft;
    huckel.electrons = GOSPA_DRAFT_NEW(draft, int, 5 * atoms + 2 * bonds);
    if (!huckel.electrons)
        return 0;
    huckel.candidate = huckel.electrons + atoms;
    huckel.path = huckel.candidate + atoms;
    huckel.tried = huckel.path + atoms;
    huckel.atom_uses = huckel.tried + atoms;
    huckel.bond_uses = huckel.atom_uses + atoms;
    huckel.listed = huckel.bond_uses + bonds;
    for (int atom = 0; atom < atoms; atom++) {
        huckel.electrons[atom] =
            draft->atoms[atom].ring_size ? gospa_pi_electrons(draft, atom) : -1;
        huckel.candidate[atom] = huckel.electrons[atom] >= 0;
    }
    if (!gospa_list_candidate_rings(&huckel))
        return 0;
    for (int ring = 0; ring < huckel.ring_count; ring++) {
        gospa_change_group(&huckel, ring, 1);
        gospa_apply_huckel_rule(&huckel);
        gospa_change_group(&huckel, ring, -1);
    }
    return gospa_try_fused_rings(&huckel);
}

#endif /* GOSPA_CHEM_AROMATIC_H */
