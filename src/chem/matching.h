/* ---- A perfect matching in a general graph, by Edmonds' blossoms ----

Each unmatched atom grows a tree of alternating paths. An odd ring in the tree, a blossom, is shrunk
to its base by union-find, so a search takes nearly linear time in the atoms that it reaches. */
#ifndef GOSPA_CHEM_MATCHING_H
#define GOSPA_CHEM_MATCHING_H

#include "draft.h"

enum {
    GOSPA_UNREACHED,
    GOSPA_OUTER,
    GOSPA_INNER
};

typedef struct gospa_partner {
    int wanted; /* set by the caller: the atom must be matched */
    int mate;   /* the result, or -1 */
    int side;
    int parent; /* the next atom towards the root, by an unmatched bond */
    int base;   /* union-find over blossoms */
    int visit;
} gospa_partner;

typedef struct gospa_matching {
    gospa_draft *draft;
    gospa_partner *atoms;
    int *queue; /* outer atoms */
    int queued, visits;
} gospa_matching;

GOSPA_PRIVATE int gospa_new_matching(gospa_draft *draft, gospa_matching *matching) {
    memset(matching, 0, sizeof *matching);
    matching->draft = draft;
    matching->atoms = GOSPA_DRAFT_NEW(draft, gospa_partner, draft->atom_count);
    matching->queue = GOSPA_DRAFT_NEW(draft, int, draft->atom_count);
    return matching->atoms && matching->queue;
}

/* The far atom of link k if the matching may use that bond, or else -1. */
GOSPA_PRIVATE int gospa_matchable_atom(const gospa_matching *matching, int k) {
    int other = gospa_linked_atom(matching->draft, k);
    return gospa_linked_bond(matching->draft, k)->aromatic && matching->atoms[other].wanted ? other
                                                                                            : -1;
}

GOSPA_PRIVATE int gospa_blossom_base(gospa_partner *atoms, int atom) {
    while (atoms[atom].base != atom)
        atom = atoms[atom].base = atoms[atoms[atom].base].base;
    return atom;
}

GOSPA_PRIVATE void gospa_make_outer(gospa_matching *matching, int atom) {
    matching->atoms[atom].side = GOSPA_OUTER;
    matching->queue[matching->queued++] = atom;
}

/* Where the paths from two outer atoms to the root meet. They climb in turn. */
GOSPA_PRIVATE int gospa_common_base(gospa_matching *matching, int a, int b) {
    gospa_partner *atoms = matching->atoms;
    int climbers[2] = {a, b};
    matching->visits++;
    for (int turn = 0;; turn ^= 1) {
        int atom = climbers[turn];
        if (atom < 0)
            continue;
        atom = gospa_blossom_base(atoms, atom);
        if (atoms[atom].visit == matching->visits)
            return atom;
        atoms[atom].visit = matching->visits;
        climbers[turn] = atoms[atom].mate < 0 ? -1 : atoms[atoms[atom].mate].parent;
    }
}

/* Takes one side of an odd ring into the blossom, and points it the other way round the ring. The
   bases are joined afterwards, since the walk must see those of the blossoms that it passes. */
GOSPA_PRIVATE void gospa_shrink_blossom(gospa_matching *matching, int start, int across, int base) {
    gospa_partner *atoms = matching->atoms;
    int atom = start;
    while (gospa_blossom_base(atoms, atom) != base) {
        int mate = atoms[atom].mate;
        atoms[atom].parent = across;
        if (atoms[mate].side == GOSPA_INNER)
            gospa_make_outer(matching, mate);
        across = mate;
        atom = atoms[mate].parent;
        matching->draft->steps++;
    }
    for (int end = atom; start != end; start = atoms[atoms[start].mate].parent)
        atoms[start].base = atoms[atoms[start].mate].base = base;
}

GOSPA_PRIVATE void gospa_flip_path(gospa_partner *atoms, int atom) {
    while (atom >= 0) {
        int parent = atoms[atom].parent, next = atoms[parent].mate;
        atoms[atom].mate = parent;
        atoms[parent].mate = atom;
        atom = next;
    }
}

/* An unmatched atom that an alternating path leads to from `root`, or -1. */
GOSPA_PRIVATE int gospa_grow_tree(gospa_matching *matching, int root) {
    gospa_draft *draft = matching->draft;
    gospa_partner *atoms = matching->atoms;
    gospa_make_outer(matching, root);
    for (int head = 0; head < matching->queued; head++) {
        int atom = matching->queue[head];
        if (!gospa_spend_steps(draft, gospa_degree(draft, atom)))
            break;
        for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++) {
            int other = gospa_matchable_atom(matching, k);
            if (other < 0 || atoms[other].side == GOSPA_INNER)
                continue;
            if (atoms[other].side == GOSPA_UNREACHED) {
                atoms[other].parent = atom;
                if (atoms[other].mate < 0)
                    return other;
                atoms[other].side = GOSPA_INNER;
                gospa_make_outer(matching, atoms[other].mate);
            } else if (gospa_blossom_base(atoms, atom) != gospa_blossom_base(atoms, other)) {
                int base = gospa_common_base(matching, atom, other);
                gospa_shrink_blossom(matching, atom, other, base);
                gospa_shrink_blossom(matching, other, atom, base);
            }
        }
    }
    return -1;
}

/* Every atom of a tree is an outer atom or the mate of one. */
GOSPA_PRIVATE void gospa_clear_tree(gospa_matching *matching) {
    gospa_partner *atoms = matching->atoms;
    while (matching->queued > 0) {
        int atom = matching->queue[--matching->queued];
        atoms[atom].side = GOSPA_UNREACHED;
        atoms[atom].base = atom;
        if (atoms[atom].mate >= 0)
            atoms[atoms[atom].mate].side = GOSPA_UNREACHED;
    }
}

/* Pairs the wanted atoms over aromatic bonds. Returns -1, or an atom that cannot be paired. */
GOSPA_PRIVATE int gospa_match(gospa_matching *matching) {
    gospa_partner *atoms = matching->atoms;
    for (int atom = 0; atom < matching->draft->atom_count; atom++) {
        atoms[atom].mate = -1;
        atoms[atom].base = atom;
    }
    for (int atom = 0; atom < matching->draft->atom_count; atom++) {
        int found;
        if (!atoms[atom].wanted || atoms[atom].mate >= 0)
            continue;
        found = gospa_grow_tree(matching, atom);
        gospa_clear_tree(matching);
        if (found < 0)
            return atom;
        gospa_flip_path(atoms, found);
    }
    return -1;
}

#endif /* GOSPA_CHEM_MATCHING_H */
