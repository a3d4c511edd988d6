/* ---- Aromaticity, by RDKit's default model ----

An atom offers 0, 1 or 2 pi electrons, or cannot be aromatic. A ring of atoms that can, or a group
of such rings fused bond to bond, is aromatic if its rim holds 4n + 2; the rim's bonds are then
marked. */
#ifndef GOSPA_CHEM_AROMATIC_H
#define GOSPA_CHEM_AROMATIC_H

#include "electrons.h"
#include "ring_list.h"

#define GOSPA_MOST_FUSED_RINGS 6    /* in a group */
#define GOSPA_LARGEST_FUSED_RING 24 /* a larger ring is only tried alone */
#define GOSPA_MANY_RINGS 300        /* with more, groups are only pairs */

typedef struct gospa_huckel {
    gospa_draft *draft;
    int *electrons; /* for each atom */
    gospa_ring_list rings;

    /* The rings fused to ring r are fused[fused_starts[r]] ... */
    gospa_int_list fused;
    int *fused_starts;

    /* The group on trial. */
    int group[GOSPA_MOST_FUSED_RINGS], group_size, rim_electrons;
    int *atom_uses, *bond_uses;
    int *frontier, *in_frontier, frontier_size;
} gospa_huckel;

/* Adds a ring to the group, or with `change` -1 takes the last away. An atom of three rings is
   inside the rim, and does not count. */
GOSPA_PRIVATE void gospa_change_group(gospa_huckel *huckel, int ring, int change) {
    const int *starts = huckel->rings.starts.items;
    if (change > 0)
        huckel->group[huckel->group_size] = ring;
    huckel->group_size += change;
    for (int at = starts[ring]; at < starts[ring + 1]; at++) {
        int link = huckel->rings.links.items[at], atom = huckel->draft->ends[link];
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
    const int *starts = huckel->rings.starts.items;
    if (huckel->rim_electrons % 4 != 2)
        return;
    for (int i = 0; i < huckel->group_size; i++)
        for (int at = starts[huckel->group[i]]; at < starts[huckel->group[i] + 1]; at++) {
            int bond = huckel->rings.links.items[at] / 2;
            if (huckel->bond_uses[bond] != 1)
                continue;
            draft->bonds[bond].aromatic = draft->bonds[bond].type != GOSPA_BOND_TRIPLE;
            for (int end = 0; end < 2; end++)
                draft->atoms[gospa_end_of(draft, bond, end)].aromatic = 1;
        }
}

GOSPA_PRIVATE int gospa_ring_is_marked(const gospa_huckel *huckel, int ring) {
    for (int at = huckel->rings.starts.items[ring]; at < huckel->rings.starts.items[ring + 1]; at++)
        if (!huckel->draft->bonds[huckel->rings.links.items[at] / 2].aromatic)
            return 0;
    return 1;
}

/* Two rings are fused if they share exactly one bond. Each bond has a chain of the links that use
   it: `newest` holds its head and `older` the rest, counted from 1. */
GOSPA_PRIVATE int gospa_list_fused_rings(gospa_huckel *huckel) {
    gospa_draft *draft = huckel->draft;
    const int *starts = huckel->rings.starts.items, *links = huckel->rings.links.items;
    int *newest = GOSPA_DRAFT_NEW(draft, int, draft->bond_count);
    int *older = GOSPA_DRAFT_NEW(draft, int, huckel->rings.links.count);
    int *ring_of = GOSPA_DRAFT_NEW(draft, int, huckel->rings.links.count);
    int *shared = GOSPA_DRAFT_NEW(draft, int, huckel->rings.count);
    huckel->fused_starts = GOSPA_DRAFT_NEW(draft, int, huckel->rings.count + 1);
    if (!newest || !older || !ring_of || !shared || !huckel->fused_starts)
        return 0;
    for (int ring = 0; ring < huckel->rings.count; ring++) {
        if (starts[ring + 1] - starts[ring] > GOSPA_LARGEST_FUSED_RING)
            continue;
        for (int at = starts[ring]; at < starts[ring + 1]; at++) {
            ring_of[at] = ring;
            older[at] = newest[links[at] / 2];
            newest[links[at] / 2] = at + 1;
        }
    }
    for (int ring = 0; ring < huckel->rings.count; ring++) {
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
    for (int ring = 0; ring < huckel->rings.count; ring++) {
        if (gospa_ring_is_marked(huckel, ring))
            continue;
        if (!huckel->frontier) {
            huckel->frontier = GOSPA_DRAFT_NEW(draft, int, huckel->rings.count);
            huckel->in_frontier = GOSPA_DRAFT_NEW(draft, int, huckel->rings.count);
            if (!huckel->frontier || !huckel->in_frontier || !gospa_list_fused_rings(huckel))
                return 0;
        }
        huckel->frontier[0] = ring;
        huckel->frontier_size = 1;
        huckel->in_frontier[ring] = 1; /* for good: all its groups will have been tried */
        gospa_try_groups(huckel, 0,
                         huckel->rings.count > GOSPA_MANY_RINGS ? 2 : GOSPA_MOST_FUSED_RINGS);
    }
    return !gospa_failed(draft->call);
}

/* Sets the aromatic flags of a draft in Kekule form, whose hydrogens are all counted. */
GOSPA_PRIVATE int gospa_perceive_aromaticity(gospa_draft *draft) {
    int atoms = draft->atom_count, *candidate;
    gospa_huckel huckel;
    memset(&huckel, 0, sizeof huckel);
    huckel.draft = draft;
    huckel.electrons = GOSPA_DRAFT_NEW(draft, int, 3 * atoms + draft->bond_count);
    if (!huckel.electrons)
        return 0;
    candidate = huckel.electrons + atoms;
    huckel.atom_uses = candidate + atoms;
    huckel.bond_uses = huckel.atom_uses + atoms;
    for (int atom = 0; atom < atoms; atom++) {
        huckel.electrons[atom] =
            draft->atoms[atom].ring_size ? gospa_pi_electrons(draft, atom) : -1;
        candidate[atom] = huckel.electrons[atom] >= 0;
    }
    if (!gospa_list_rings(draft, candidate, &huckel.rings))
        return 0;
    for (int ring = 0; ring < huckel.rings.count; ring++) {
        gospa_change_group(&huckel, ring, 1);
        gospa_apply_huckel_rule(&huckel);
        gospa_change_group(&huckel, ring, -1);
    }
    return gospa_try_fused_rings(&huckel);
}

#endif /* GOSPA_CHEM_AROMATIC_H */
