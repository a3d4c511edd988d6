#include "skeleton.h"

#include "alloc.h"

/* The library's rings pass through no dative bond, but a chelate is drawn as a ring. */
static void count_dative_rings(Skeleton *skeleton) {
    int *ring = allocate((size_t)skeleton->atom_count, sizeof(int)), dative = 0;
    for (int bond = 0; bond < skeleton->bond_count; bond++)
        dative |= skeleton->bonds[bond].type == GOSPA_BOND_DATIVE;
    for (int bond = 0; dative && bond < skeleton->bond_count; bond++)
        skeleton->bonds[bond].ring_size = 1; /* lets the search pass */
    for (int bond = 0; dative && bond < skeleton->bond_count; bond++)
        skeleton->bonds[bond].ring_size = trace_ring(skeleton, bond, 0, ring);
    free(ring);
}

Skeleton make_skeleton(const gospa_molecule *molecule) {
    gospa_graph graph = gospa_molecule_graph(molecule);
    size_t atoms = (size_t)graph.node_count, bonds = (size_t)graph.edge_count;
    Skeleton skeleton = {.atom_count = graph.node_count,
                         .bond_count = graph.edge_count,
                         .atoms = allocate(atoms, sizeof(gospa_atom)),
                         .bonds = allocate(bonds, sizeof(gospa_bond)),
                         .ends = graph.edges,
                         .first = allocate(atoms + 2, sizeof(int)),
                         .links = allocate(2 * bonds, sizeof(int))};
    for (int bond = 0; bond < graph.edge_count; bond++)
        skeleton.bonds[bond] = gospa_molecule_bond(molecule, bond);
    for (int link = 0; link < 2 * graph.edge_count; link++)
        skeleton.first[graph.edges[link] + 2]++;
    for (int atom = 0; atom < graph.node_count; atom++) {
        skeleton.atoms[atom] = gospa_molecule_atom(molecule, atom);
        skeleton.first[atom + 2] += skeleton.first[atom + 1];
    }
    for (int link = 0; link < 2 * graph.edge_count; link++)
        skeleton.links[skeleton.first[graph.edges[link ^ 1] + 1]++] = link;
    count_dative_rings(&skeleton);
    return skeleton;
}

void free_skeleton(Skeleton *skeleton) {
    free(skeleton->atoms);
    free(skeleton->bonds);
    free(skeleton->first);
    free(skeleton->links);
}

int trace_ring(const Skeleton *skeleton, int bond, int aromatic_only, int *ring) {
    int start = skeleton->bonds[bond].from, goal = skeleton->bonds[bond].to, queued = 0, size = 0;
    int *came_from = allocate((size_t)skeleton->atom_count, sizeof(int)); /* counted from 1 */
    int *queue = ring;
    queue[queued++] = start;
    came_from[start] = start + 1;
    for (int head = 0; head < queued && !came_from[goal]; head++)
        for (int k = skeleton->first[queue[head]]; k < skeleton->first[queue[head] + 1]; k++) {
            const gospa_bond *step = &skeleton->bonds[skeleton->links[k] / 2];
            int other = neighbour_at(skeleton, k);
            if (skeleton->links[k] / 2 == bond || !step->ring_size || came_from[other] ||
                (aromatic_only && step->type != GOSPA_BOND_AROMATIC))
                continue;
            came_from[other] = queue[head] + 1;
            queue[queued++] = other;
        }
    if (came_from[goal]) {
        for (int atom = goal; atom != start; atom = came_from[atom] - 1)
            ring[size++] = atom;
        ring[size++] = start;
    }
    free(came_from);
    return size;
}
