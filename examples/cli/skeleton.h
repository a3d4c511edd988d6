/* A molecule's atoms and bonds, arranged for walking over. */
#ifndef SKELETON_H
#define SKELETON_H

#include "gospa.h"

/* A link is a bond seen from one end: bond link / 2, towards atom ends[link] and from atom
   ends[link ^ 1]. An atom's links are links[first[atom]] ... links[first[atom + 1] - 1]. */
typedef struct Skeleton {
    int atom_count, bond_count;
    gospa_atom *atoms;
    gospa_bond *bonds;
    const int *ends;
    int *first, *links;
} Skeleton;

/* It points into the molecule. */
Skeleton make_skeleton(const gospa_molecule *molecule);
void free_skeleton(Skeleton *skeleton);

static inline int degree_of(const Skeleton *skeleton, int atom) {
    return skeleton->first[atom + 1] - skeleton->first[atom];
}

static inline int neighbour_at(const Skeleton *skeleton, int k) {
    return skeleton->ends[skeleton->links[k]];
}

/* Lists in order the atoms of a shortest ring through a ring bond, or of a shortest one of aromatic
   bonds, and returns how many there are; 0 if there is no such ring. */
int trace_ring(const Skeleton *skeleton, int bond, int aromatic_only, int *ring);

#endif
