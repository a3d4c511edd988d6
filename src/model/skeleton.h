/* ---- A molecule's heavy atoms, as features and identity see them ---- */
#ifndef GOSPA_MODEL_SKELETON_H
#define GOSPA_MODEL_SKELETON_H

#include "../chem/api.h"
#include "../core/graph.h"
#include "../core/random.h"

/* The same whether or not the molecule has hydrogens as nodes. */
typedef struct gospa_skeleton {
    int count;
    gospa_atom *atoms;
    gospa_sparse bonds; /* the values are orders, and the columns are not sorted */
    int rotatable;      /* single bonds in no ring, between atoms that both have other neighbours */

    /* Room for a value for each atom. */
    uint64_t *colours, *next_colours;
    int *hops, *reached;
} gospa_skeleton;

GOSPA_INLINE int gospa_heavy_degree(const gospa_skeleton *skeleton, int atom) {
    return skeleton->bonds.start[atom + 1] - skeleton->bonds.start[atom];
}

/* `place` gives each node's atom, or -1 for a hydrogen. */
GOSPA_PRIVATE void gospa_link_skeleton(const gospa_molecule *molecule, const int *place,
                                       gospa_skeleton *skeleton) {
    gospa_graph graph = gospa_molecule_graph(molecule);
    for (int end = 0; end < 2 * graph.edge_count; end++) {
        int atom = place[graph.edges[end]], other = place[graph.edges[end ^ 1]];
        if (atom >= 0 && other >= 0)
            gospa_sparse_count(&skeleton->bonds, atom);
        else if (atom >= 0)
            skeleton->atoms[atom].hydrogens++;
    }
    gospa_sparse_open(&skeleton->bonds);
    for (int end = 0; end < 2 * graph.edge_count; end++) {
        int atom = place[graph.edges[end]], other = place[graph.edges[end ^ 1]];
        if (atom >= 0 && other >= 0)
            gospa_sparse_put(&skeleton->bonds, atom, other, graph.weights[end / 2]);
    }
    for (int edge = 0; edge < graph.edge_count; edge++) {
        gospa_bond bond = gospa_molecule_bond(molecule, edge);
        int from = place[bond.from], to = place[bond.to];
        skeleton->rotatable += bond.type == GOSPA_BOND_SINGLE && !bond.ring_size && from >= 0 &&
                               to >= 0 && gospa_heavy_degree(skeleton, from) > 1 &&
                               gospa_heavy_degree(skeleton, to) > 1;
    }
}

/* In the call's scratch memory. */
GOSPA_PRIVATE int gospa_skeleton_new(gospa_call *call, const gospa_molecule *molecule,
                                     gospa_skeleton *skeleton) {
    gospa_graph graph = gospa_molecule_graph(molecule);
    size_t nodes = (size_t)graph.node_count;
    int *place = GOSPA_SCRATCH(call, int, 2 * nodes);
    memset(skeleton, 0, sizeof *skeleton);
    skeleton->atoms = GOSPA_SCRATCH(call, gospa_atom, nodes);
    skeleton->colours = GOSPA_SCRATCH(call, uint64_t, 2 * nodes);
    if (!place || !skeleton->atoms || !skeleton->colours)
        return 0;
    for (int node = 0; node < graph.node_count; node++) {
        place[node] = graph.labels[node] == 1 ? -1 : skeleton->count++;
        if (place[node] >= 0)
            skeleton->atoms[place[node]] = gospa_molecule_atom(molecule, node);
    }
    if (!gospa_sparse_new(call, &call->scratch, skeleton->count, 2 * (size_t)graph.edge_count,
                          &skeleton->bonds))
        return 0;
    gospa_link_skeleton(molecule, place, skeleton);
    skeleton->next_colours = skeleton->colours + nodes;
    skeleton->hops = place;
    skeleton->reached = place + nodes;
    return 1;
}

/* Everything that is known of an atom alone. Rings of seven atoms or more count as one kind. */
GOSPA_PRIVATE uint64_t gospa_atom_type(const gospa_skeleton *skeleton, int i) {
    const gospa_atom *atom = &skeleton->atoms[i];
    const int facts[] = {atom->element,  gospa_heavy_degree(skeleton, i), atom->hydrogens,
                         atom->aromatic, GOSPA_MIN(atom->ring_size, 7),   atom->charge};
    uint64_t type = 0;
    for (size_t k = 0; k < GOSPA_COUNT_OF(facts); k++)
        type = gospa_hash(type, (uint64_t)facts[k]);
    return type;
}

/* Widens what each atom's colour stands for by one bond. A sum does not depend on the order. */
GOSPA_PRIVATE void gospa_grow_colours(gospa_skeleton *skeleton) {
    const gospa_sparse *bonds = &skeleton->bonds;
    uint64_t *colours = skeleton->colours;
    for (int i = 0; i < skeleton->count; i++) {
        uint64_t around = 0;
        for (int at = bonds->start[i]; at < bonds->start[i + 1]; at++)
            around += gospa_hash(colours[bonds->column[at]], (uint64_t)(2 * bonds->value[at]));
        skeleton->next_colours[i] = gospa_hash(colours[i], around);
    }
    skeleton->colours = skeleton->next_colours;
    skeleton->next_colours = colours;
}

/* Lists in `reached` the atoms of the fragment that holds `from`, nearest first, sets their `hops`
   and returns their number. If `allowed` is given, only atoms for which it is nonzero are passed.
 */
GOSPA_PRIVATE int gospa_walk(gospa_skeleton *skeleton, int from, const int *allowed) {
    const gospa_sparse *bonds = &skeleton->bonds;
    int *hops = skeleton->hops, count = 1;
    memset(hops, -1, (size_t)skeleton->count * sizeof *hops);
    hops[from] = 0;
    skeleton->reached[0] = from;
    for (int head = 0; head < count; head++) {
        int atom = skeleton->reached[head];
        for (int at = bonds->start[atom]; at < bonds->start[atom + 1]; at++) {
            int other = bonds->column[at];
            if (hops[other] < 0 && (!allowed || allowed[other])) {
                hops[other] = hops[atom] + 1;
                skeleton->reached[count++] = other;
            }
        }
    }
    return count;
}

#endif /* GOSPA_MODEL_SKELETON_H */
