/* ---- The rings themselves: each shortest cycle through a bond, once ---- */
#ifndef GOSPA_CHEM_RING_LIST_H
#define GOSPA_CHEM_RING_LIST_H

#include "rings.h"

#define GOSPA_MOST_RINGS_OF_A_BOND 16 /* a belt of benzene rings has exponentially many */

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

typedef struct gospa_ring_list {
    gospa_draft *draft;
    int count;

    /* Ring r is links starts[r] ... starts[r + 1] - 1, each giving a bond and an atom. */
    gospa_int_list links, starts;

    /* Work space. */
    int *listed; /* for each bond: 0, or one of the two above */
    int *path;   /* links of the ring being traced */
    int *tried;  /* at each step of it, how many links were tried */
} gospa_ring_list;

/* Keeps the ring in `path`, unless it was listed from an earlier bond. */
GOSPA_PRIVATE int gospa_keep_ring(gospa_ring_list *rings, int size) {
    gospa_draft *draft = rings->draft;
    for (int i = 0; i < size; i++) {
        int bond = rings->path[i] / 2;
        if (rings->listed[bond] == GOSPA_RINGS_LISTED && draft->bonds[bond].ring_size == size)
            return 1;
    }
    for (int i = 0; i < size; i++)
        if (!gospa_append(draft, &rings->links, rings->path[i]))
            return 0;
    rings->count++;
    return gospa_append(draft, &rings->starts, rings->links.count);
}

/* Follows every shortest path of a finished search back from the far end of its bond. */
GOSPA_PRIVATE int gospa_trace_rings(gospa_ring_list *rings, const int *depth, int bond, int size) {
    gospa_draft *draft = rings->draft;
    int step = 0;
    rings->path[0] = 2 * bond + 1;
    rings->tried[0] = 0;
    while (step >= 0 && gospa_spend_steps(draft, 1)) {
        int atom = draft->ends[rings->path[step]];
        int k = draft->first[atom] + rings->tried[step]++;
        if (step == size - 1) {
            if (!gospa_keep_ring(rings, size))
                return 0;
            step--;
        } else if (k == draft->first[atom + 1]) {
            step--;
        } else if (depth[gospa_linked_atom(draft, k)] == depth[atom] - 1 &&
                   gospa_linked_bond(draft, k)->ring_size) {
            rings->path[++step] = draft->links[k];
            rings->tried[step] = 0;
        }
    }
    return step < 0;
}

/* Lists, into an empty list, the rings whose atoms are all allowed. */
GOSPA_PRIVATE int gospa_list_rings(gospa_draft *draft, const int *allowed, gospa_ring_list *rings) {
    gospa_ring_search search;
    rings->draft = draft;
    rings->listed = GOSPA_DRAFT_NEW(draft, int, draft->bond_count + 2 * draft->atom_count);
    if (!rings->listed || !gospa_new_ring_search(draft, allowed, &search) ||
        !gospa_append(draft, &rings->starts, 0))
        return 0;
    rings->path = rings->listed + draft->bond_count;
    rings->tried = rings->path + draft->atom_count;
    for (int bond = 0; bond < draft->bond_count && !gospa_failed(draft->call); bond++) {
        int size = draft->bonds[bond].ring_size, goal = gospa_end_of(draft, bond, 1), listed;
        if (!size || rings->listed[bond] || !allowed[gospa_end_of(draft, bond, 0)] ||
            !allowed[goal])
            continue;
        listed = gospa_search_ring(draft, &search, bond, size) &&
                 search.ways[goal] <= GOSPA_MOST_RINGS_OF_A_BOND &&
                 gospa_trace_rings(rings, search.depth, bond, size);
        gospa_mark_strand(draft, bond, rings->listed,
                          listed ? GOSPA_RINGS_LISTED : GOSPA_RINGS_PASSED_OVER);
    }
    return !gospa_failed(draft->call);
}

#endif /* GOSPA_CHEM_RING_LIST_H */
