/* ---- A molecule in a file, as it was perceived ----

    molecule  u16 nodes, u16 edges, i32 loose hydrogens, i32 loose charge, the nodes, the edges
    node      u8 element, u8 charge + 128, u8 aromatic, u16 hydrogens, u16 ring size
    edge      u16 from, u16 to, u8 type, u8 Kekule type, u16 ring size

The caller's numbering is not kept: a loaded atom's number is its node. */
#ifndef GOSPA_CHEM_STORE_H
#define GOSPA_CHEM_STORE_H

#include "../core/container.h"
#include "molecule.h"

#define GOSPA_STORED_MOLECULE_BYTES 12 /* at least */
#define GOSPA_STORED_NODE_BYTES 7
#define GOSPA_STORED_EDGE_BYTES 8

GOSPA_PRIVATE void gospa_put_molecule(gospa_writer *writer, const gospa_molecule *molecule) {
    gospa_put_number(writer, (uint64_t)molecule->node_count, 2);
    gospa_put_number(writer, (uint64_t)molecule->edge_count, 2);
    gospa_put_int(writer, molecule->loose_hydrogens);
    gospa_put_int(writer, molecule->loose_charge);
    for (int node = 0; node < molecule->node_count; node++) {
        const gospa_node_facts *facts = &molecule->nodes[node];
        gospa_put_number(writer, (uint64_t)molecule->elements[node], 1);
        gospa_put_number(writer, (uint8_t)(facts->charge + 128), 1);
        gospa_put_number(writer, facts->aromatic, 1);
        gospa_put_number(writer, facts->hydrogens, 2);
        gospa_put_number(writer, facts->ring_size, 2);
    }
    for (int end = 0; end < 2 * molecule->edge_count; end += 2) {
        const gospa_edge_facts *facts = &molecule->edges[end / 2];
        gospa_put_number(writer, (uint64_t)molecule->ends[end], 2);
        gospa_put_number(writer, (uint64_t)molecule->ends[end + 1], 2);
        gospa_put_number(writer, facts->type, 1);
        gospa_put_number(writer, facts->kekule, 1);
        gospa_put_number(writer, facts->ring_size, 2);
    }
}

/* A number of `size` bytes from least to most; any other fails the call and gives `least`. */
GOSPA_PRIVATE int gospa_get_fact(gospa_reader *reader, size_t size, int least, int most) {
    int number = (int)gospa_get_number(reader, size);
    if (number >= least && number <= most)
        return number;
    gospa_damaged(reader, "a molecule has a number out of range");
    return least;
}

GOSPA_PRIVATE void gospa_get_node(gospa_reader *reader, gospa_molecule *molecule, int nodes) {
    int element = gospa_get_fact(reader, 1, 1, GOSPA_LAST_ELEMENT);
    gospa_node_facts facts;
    facts.number = (int16_t)molecule->node_count;
    facts.charge =
        (int8_t)(gospa_get_fact(reader, 1, 128 - GOSPA_MOST_CHARGE, 128 + GOSPA_MOST_CHARGE) - 128);
    facts.aromatic = (uint8_t)gospa_get_fact(reader, 1, 0, 1);
    facts.hydrogens =
        (uint16_t)gospa_get_fact(reader, 2, 0, GOSPA_MAX_ATOMS + GOSPA_MOST_HYDROGENS);
    facts.ring_size = (uint16_t)gospa_get_fact(reader, 2, 0, nodes);
    gospa_add_node(molecule, element, facts);
}

GOSPA_PRIVATE void gospa_get_edge(gospa_reader *reader, gospa_molecule *molecule) {
    int from = gospa_get_fact(reader, 2, 0, molecule->node_count - 1);
    int to = gospa_get_fact(reader, 2, 0, molecule->node_count - 1);
    gospa_edge_facts facts;
    facts.type = (uint8_t)gospa_get_number(reader, 1);
    facts.kekule = (uint8_t)gospa_get_number(reader, 1);
    facts.ring_size = (uint16_t)gospa_get_fact(reader, 2, 0, molecule->node_count);
    if (!gospa_is_bond_type(facts.type) || !gospa_is_bond_type(facts.kekule))
        gospa_damaged(reader, "a molecule has a bond of no known type");
    gospa_add_edge(molecule, from, to, facts);
}

GOSPA_PRIVATE int gospa_check_stored_edges(gospa_reader *reader, const gospa_molecule *molecule) {
    gospa_arena temporary = {NULL, NULL, NULL};
    int *seen_from = GOSPA_NEW(reader->call, &temporary, int, molecule->node_count);
    if (seen_from && gospa_find_repeated_edge(molecule->ends, molecule->node_count, molecule->first,
                                              molecule->links, seen_from) >= 0)
        gospa_damaged(reader, "a molecule repeats a bond");
    gospa_rewind(reader->call, &temporary, NULL);
    return !gospa_failed(reader->call);
}

/* The next molecule, or null. Even then the arena may have grown. */
GOSPA_PRIVATE gospa_molecule *gospa_get_molecule(gospa_reader *reader, gospa_arena *arena) {
    const int most_loose = GOSPA_MAX_ATOMS * (GOSPA_MOST_HYDROGENS + 1);
    int nodes = gospa_get_fact(reader, 2, 0, GOSPA_MAX_ATOMS);
    int edges = gospa_get_fact(reader, 2, 0, nodes > 1 ? GOSPA_MAX_BONDS : 0);
    gospa_molecule *molecule;
    if ((size_t)nodes * GOSPA_STORED_NODE_BYTES + (size_t)edges * GOSPA_STORED_EDGE_BYTES >
        reader->left)
        gospa_damaged(reader, "a molecule is cut short");
    molecule = gospa_new_molecule(reader->call, arena, nodes, edges, 0);
    if (!molecule)
        return NULL;
    molecule->loose_hydrogens = gospa_get_int(reader, 0, most_loose);
    molecule->loose_charge = gospa_get_int(reader, -most_loose, most_loose);
    for (int node = 0; node < nodes; node++)
        gospa_get_node(reader, molecule, nodes);
    for (int edge = 0; edge < edges; edge++)
        gospa_get_edge(reader, molecule);
    return gospa_check_stored_edges(reader, gospa_seal_molecule(molecule)) ? molecule : NULL;
}

#endif /* GOSPA_CHEM_STORE_H */
