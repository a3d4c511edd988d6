/* ---- A finished molecule: one allocation, laid out so that its graph needs no copy ---- */
#ifndef GOSPA_CHEM_MOLECULE_H
#define GOSPA_CHEM_MOLECULE_H

#include "../core/call.h"
#include "elements.h"

#define GOSPA_MOST_CHARGE 15    /* on one atom, of either sign */
#define GOSPA_MOST_HYDROGENS 15 /* given as a count on one atom */

typedef struct gospa_node_facts {
    int16_t number;
    uint16_t hydrogens; /* that are not nodes */
    uint16_t ring_size;
    int8_t charge;
    uint8_t aromatic;
} gospa_node_facts;

typedef struct gospa_edge_facts {
    uint16_t ring_size;
    uint8_t type, kekule;
} gospa_edge_facts;

/* A hydrogen that the caller gave as an atom, and that is now part of a node's count. */
typedef struct gospa_drawn_hydrogen {
    int16_t number, node;
} gospa_drawn_hydrogen;

struct gospa_molecule {
    gospa_arena arena; /* empty if another object owns the molecule */
    int node_count, edge_count, drawn_count;
    int loose_hydrogens; /* that have no heavy neighbour */
    int loose_charge;    /* on hydrogens */
    double *weights;
    int *elements;
    int *ends; /* two for each edge */
    gospa_node_facts *nodes;
    gospa_edge_facts *edges;
    gospa_drawn_hydrogen *drawn;
    uint16_t *first, *links; /* see gospa_link_ends */
};

/* Lists each node's edges: for k from first[node] to first[node + 1] - 1, links[k] / 2 is an edge
   and ends[links[k]] its other end. `first` is node_count + 2 zeros. */
GOSPA_PRIVATE void gospa_link_ends(const int *ends, int edge_count, int node_count, uint16_t *first,
                                   uint16_t *links) {
    for (int end = 0; end < 2 * edge_count; end++)
        first[ends[end] + 2]++;
    for (int node = 0; node < node_count; node++)
        first[node + 2] = (uint16_t)(first[node + 2] + first[node + 1]);
    for (int end = 0; end < 2 * edge_count; end++)
        links[first[ends[end] + 1]++] = (uint16_t)(end ^ 1);
}

/* An edge that joins the same two nodes as an earlier one, or a node to itself; -1 if there is
   none. `seen_from` is node_count zeros. */
GOSPA_PRIVATE int gospa_find_repeated_edge(const int *ends, int node_count, const uint16_t *first,
                                           const uint16_t *links, int *seen_from) {
    for (int node = 0; node < node_count; node++)
        for (int k = first[node]; k < first[node + 1]; k++) {
            if (seen_from[ends[links[k]]] == node + 1)
                return links[k] / 2;
            seen_from[ends[links[k]]] = node + 1;
        }
    return -1;
}

GOSPA_PRIVATE int gospa_is_bond_type(int type) {
    return (type >= GOSPA_BOND_SINGLE && type <= GOSPA_BOND_AROMATIC) ||
           type == GOSPA_BOND_DATIVE || type == GOSPA_BOND_QUADRUPLE;
}

/* Counts an aromatic bond as single. */
GOSPA_INLINE int gospa_bond_order(int type) {
    return type <= GOSPA_BOND_TRIPLE ? type : type == GOSPA_BOND_QUADRUPLE ? 4 : 1;
}

/* An empty molecule with room for exactly so much, or null. Add to it, then seal it. */
GOSPA_PRIVATE gospa_molecule *gospa_new_molecule(gospa_call *call, gospa_arena *arena, int nodes,
                                                 int edges, int drawn) {
    size_t head = gospa_round_up(sizeof(gospa_molecule), sizeof(double));
    size_t per_node = sizeof(int) + sizeof(gospa_node_facts) + sizeof(uint16_t);
    size_t per_edge =
        sizeof(double) + 2 * sizeof(int) + sizeof(gospa_edge_facts) + 2 * sizeof(uint16_t);
    size_t bytes = head + (size_t)nodes * per_node + (size_t)edges * per_edge +
                   (size_t)drawn * sizeof(gospa_drawn_hydrogen) + 2 * sizeof(uint16_t);
    gospa_molecule *molecule = (gospa_molecule *)gospa_allocate(call, arena, bytes, 1);
    if (!molecule)
        return NULL;
    molecule->weights = (double *)(void *)((char *)molecule + head);
    molecule->elements = (int *)(void *)(molecule->weights + edges);
    molecule->ends = molecule->elements + nodes;
    molecule->nodes = (gospa_node_facts *)(void *)(molecule->ends + 2 * (size_t)edges);
    molecule->edges = (gospa_edge_facts *)(void *)(molecule->nodes + nodes);
    molecule->drawn = (gospa_drawn_hydrogen *)(void *)(molecule->edges + edges);
    molecule->first = (uint16_t *)(void *)(molecule->drawn + drawn);
    molecule->links = molecule->first + nodes + 2;
    return molecule;
}

GOSPA_PRIVATE int gospa_add_node(gospa_molecule *molecule, int element, gospa_node_facts facts) {
    molecule->elements[molecule->node_count] = element;
    molecule->nodes[molecule->node_count] = facts;
    return molecule->node_count++;
}

GOSPA_PRIVATE void gospa_add_edge(gospa_molecule *molecule, int from, int to,
                                  gospa_edge_facts facts) {
    size_t edge = (size_t)molecule->edge_count++;
    molecule->ends[2 * edge] = from;
    molecule->ends[2 * edge + 1] = to;
    molecule->edges[edge] = facts;
    molecule->weights[edge] =
        facts.type == GOSPA_BOND_AROMATIC ? 1.5 : gospa_bond_order(facts.type);
}

GOSPA_PRIVATE void gospa_add_drawn_hydrogen(gospa_molecule *molecule, int number, int node) {
    molecule->drawn[molecule->drawn_count].number = (int16_t)number;
    molecule->drawn[molecule->drawn_count++].node = (int16_t)node;
}

GOSPA_PRIVATE gospa_molecule *gospa_seal_molecule(gospa_molecule *molecule) {
    gospa_link_ends(molecule->ends, molecule->edge_count, molecule->node_count, molecule->first,
                    molecule->links);
    return molecule;
}

/* Starts a public call that makes a molecule. Returns whether to go on. */
GOSPA_PRIVATE int gospa_begin_molecule(gospa_call *call, const gospa_context *context,
                                       gospa_molecule **result, gospa_error *error) {
    gospa_begin(call, context, error);
    if (!result)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the place for the molecule is null");
    *result = NULL;
    return !gospa_failed(call);
}

/* Ends it: a molecule, unless null, takes the arena that it was made in. */
GOSPA_PRIVATE gospa_status gospa_end_molecule(gospa_call *call, gospa_molecule *molecule,
                                              const gospa_arena *arena, gospa_molecule **result) {
    if (molecule) {
        molecule->arena = *arena;
        *result = molecule;
    }
    return gospa_end(call);
}

GOSPA_API void gospa_molecule_free(gospa_molecule *molecule) {
    if (molecule)
        gospa_free_blocks(molecule->arena, NULL);
}

GOSPA_API gospa_graph gospa_molecule_graph(const gospa_molecule *molecule) {
    gospa_graph graph;
    memset(&graph, 0, sizeof graph);
    if (molecule) {
        graph.node_count = molecule->node_count;
        graph.edge_count = molecule->edge_count;
        graph.edges = molecule->ends;
        graph.weights = molecule->weights;
        graph.labels = molecule->elements;
    }
    return graph;
}

GOSPA_API gospa_atom gospa_molecule_atom(const gospa_molecule *molecule, int node) {
    gospa_atom atom;
    memset(&atom, 0, sizeof atom);
    atom.number = -1;
    if (molecule && node >= 0 && node < molecule->node_count) {
        const gospa_node_facts *facts = &molecule->nodes[node];
        atom.element = molecule->elements[node];
        atom.charge = (int)facts->charge;
        atom.hydrogens = facts->hydrogens;
        atom.exact_hydrogens = 1;
        atom.number = facts->number;
        atom.aromatic = facts->aromatic;
        atom.ring_size = facts->ring_size;
    }
    return atom;
}

GOSPA_API gospa_bond gospa_molecule_bond(const gospa_molecule *molecule, int edge) {
    gospa_bond bond;
    memset(&bond, 0, sizeof bond);
    if (molecule && edge >= 0 && edge < molecule->edge_count) {
        bond.from = molecule->ends[2 * (size_t)edge];
        bond.to = molecule->ends[2 * (size_t)edge + 1];
        bond.type = (gospa_bond_type)molecule->edges[edge].type;
        bond.kekule = (gospa_bond_type)molecule->edges[edge].kekule;
        bond.ring_size = molecule->edges[edge].ring_size;
    }
    return bond;
}

GOSPA_API gospa_counts gospa_molecule_counts(const gospa_molecule *molecule) {
    gospa_counts counts;
    memset(&counts, 0, sizeof counts);
    if (!molecule)
        return counts;
    counts.hydrogens = molecule->loose_hydrogens;
    counts.charge = molecule->loose_charge;
    for (int node = 0; node < molecule->node_count; node++) {
        int is_hydrogen = molecule->elements[node] == GOSPA_HYDROGEN;
        counts.atoms += !is_hydrogen;
        counts.hydrogens += is_hydrogen + molecule->nodes[node].hydrogens;
        counts.charge += molecule->nodes[node].charge;
    }
    /* A hydrogen node has one edge. */
    counts.bonds = molecule->edge_count - (molecule->node_count - counts.atoms);
    for (int edge = 0; edge < molecule->edge_count; edge++)
        counts.aromatic_bonds += molecule->edges[edge].type == GOSPA_BOND_AROMATIC;
    return counts;
}

#endif /* GOSPA_CHEM_MOLECULE_H */
