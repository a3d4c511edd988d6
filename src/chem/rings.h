/* ---- Rings ----

A ring is a shortest cycle through some bond. Unlike a "smallest set of smallest rings", these do
not depend on the order of the atoms. Dative bonds and hydrogens close no ring. */
#ifndef GOSPA_CHEM_RINGS_H
#define GOSPA_CHEM_RINGS_H

#include "draft.h"

#define GOSPA_UNMEASURED_RING (-1)

GOSPA_PRIVATE int gospa_may_close_ring(const gospa_draft *draft, int bond) {
    return draft->bonds[bond].type != GOSPA_BOND_DATIVE &&
           draft->atoms[gospa_end_of(draft, bond, 0)].element != GOSPA_HYDROGEN &&
           draft->atoms[gospa_end_of(draft, bond, 1)].element != GOSPA_HYDROGEN;
}

typedef struct gospa_descent {
    int depth;   /* from 1; 0 until the atom is reached */
    int highest; /* the least depth that its subtree has a bond to */
    int entry;   /* the link that led to it */
    int next;    /* the next of its own links to follow */
} gospa_descent;

/* Depth-first search from `atom`. A bond is in a ring unless it is a tree bond that nothing below
   it reaches across (Tarjan). */
GOSPA_PRIVATE void gospa_mark_ring_bonds(gospa_draft *draft, gospa_descent *tree, int atom) {
    gospa_descent root = {1, 1, -2, draft->first[atom]};
    tree[atom] = root;
    for (;;) {
        gospa_descent *here = &tree[atom];
        if (here->next < draft->first[atom + 1]) {
            int link = draft->links[here->next++], other = draft->ends[link];
            if (link / 2 == here->entry / 2 || !gospa_may_close_ring(draft, link / 2))
                continue;
            if (tree[other].depth) {
                here->highest = GOSPA_MIN(here->highest, tree[other].depth);
                draft->bonds[link / 2].ring_size = GOSPA_UNMEASURED_RING;
            } else {
                gospa_descent child = {here->depth + 1, here->depth + 1, link, draft->first[other]};
                tree[atom = other] = child;
            }
        } else if (here->entry >= 0) {
            if (here->highest < here->depth)
                draft->bonds[here->entry / 2].ring_size = GOSPA_UNMEASURED_RING;
            atom = draft->ends[here->entry ^ 1];
            tree[atom].highest = GOSPA_MIN(tree[atom].highest, here->highest);
        } else {
            return;
        }
    }
}

/* Breadth-first search over ring bonds, from end 0 of a bond to end 1 the long way round. */
typedef struct gospa_ring_search {
    const int *allowed; /* nonzero for each atom that may be entered; null for all */
    int *depth;         /* from 1 at the start; 0 if not reached */
    int *ways;          /* the shortest paths to each atom, counted up to GOSPA_MAX_ATOMS */
    int *queue;
    int reached;
} gospa_ring_search;

GOSPA_PRIVATE int gospa_new_ring_search(gospa_draft *draft, const int *allowed,
                                        gospa_ring_search *search) {
    search->allowed = allowed;
    search->reached = 0;
    search->depth = GOSPA_DRAFT_NEW(draft, int, 3 * draft->atom_count);
    if (!search->depth)
        return 0;
    search->ways = search->depth + draft->atom_count;
    search->queue = search->ways + draft->atom_count;
    return 1;
}

/* The size of the shortest cycle through a bond; 0 if it is above `largest` or the call failed. */
GOSPA_PRIVATE int gospa_search_ring(gospa_draft *draft, gospa_ring_search *search, int bond,
                                    int largest) {
    int start = gospa_end_of(draft, bond, 0), goal = gospa_end_of(draft, bond, 1), steps = 0;
    int *depth = search->depth, *ways = search->ways;
    while (search->reached > 0)
        depth[search->queue[--search->reached]] = 0;
    search->queue[search->reached++] = start;
    depth[start] = ways[start] = 1;
    for (int head = 0; head < search->reached; head++) {
        int atom = search->queue[head];
        if (depth[atom] == (depth[goal] ? depth[goal] : largest))
            break;
        steps += gospa_degree(draft, atom);
        for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++) {
            int other = gospa_linked_atom(draft, k);
            if (draft->links[k] / 2 == bond || gospa_linked_bond(draft, k)->ring_size == 0 ||
                (search->allowed && !search->allowed[other]))
                continue;
            if (!depth[other]) {
                depth[other] = depth[atom] + 1;
                ways[other] = 0;
                search->queue[search->reached++] = other;
            }
            if (depth[other] == depth[atom] + 1)
                ways[other] = GOSPA_MIN(ways[other] + ways[atom], GOSPA_MAX_ATOMS);
        }
    }
    return gospa_spend_steps(draft, steps) ? depth[goal] : 0;
}

/* The link that carries on from `link` if it leads to an atom with two ring bonds, or else -1. */
GOSPA_PRIVATE int gospa_continue_strand(const gospa_draft *draft, int link) {
    int atom = draft->ends[link], onward = -1;
    for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++) {
        if (draft->links[k] / 2 == link / 2 || gospa_linked_bond(draft, k)->ring_size == 0)
            continue;
        if (onward >= 0)
            return -1;
        onward = draft->links[k];
    }
    return onward;
}

/* Sets a value, not 0, for each bond of the unbranched strand through `bond`. These all lie in the
   same cycles, so one search serves them all, and a macrocycle takes linear time. */
GOSPA_PRIVATE void gospa_mark_strand(const gospa_draft *draft, int bond, int *values, int value) {
    values[bond] = value;
    for (int end = 0; end < 2; end++)
        for (int link = gospa_continue_strand(draft, 2 * bond + end);
             link >= 0 && !values[link / 2]; link = gospa_continue_strand(draft, link))
            values[link / 2] = value;
}

/* Sets the ring_size of every bond and atom. */
GOSPA_PRIVATE int gospa_find_rings(gospa_draft *draft) {
    gospa_descent *tree = GOSPA_DRAFT_NEW(draft, gospa_descent, draft->atom_count);
    int *sizes = GOSPA_DRAFT_NEW(draft, int, draft->bond_count);
    gospa_ring_search search;
    if (!tree || !sizes || !gospa_new_ring_search(draft, NULL, &search))
        return 0;
    for (int atom = 0; atom < draft->atom_count; atom++)
        if (!tree[atom].depth)
            gospa_mark_ring_bonds(draft, tree, atom);
    for (int bond = 0; bond < draft->bond_count; bond++) {
        if (draft->bonds[bond].ring_size == 0)
            continue;
        if (!sizes[bond]) {
            int size = gospa_search_ring(draft, &search, bond, GOSPA_MAX_ATOMS);
            if (!size)
                return 0;
            gospa_mark_strand(draft, bond, sizes, size);
        }
        draft->bonds[bond].ring_size = sizes[bond];
        for (int end = 0; end < 2; end++) {
            int *least = &draft->atoms[gospa_end_of(draft, bond, end)].ring_size;
            if (*least == 0 || sizes[bond] < *least)
                *least = sizes[bond];
        }
    }
    return 1;
}

#endif /* GOSPA_CHEM_RINGS_H */
