/* Comparing and reordering molecules, through the public API alone. */
#ifndef MOLECULES_H
#define MOLECULES_H

#include "check.h"
#include "gospa.h"

#include <stdlib.h>
#include <string.h>

/* The weight of the edge between two nodes, or 0. */
static inline double edge_weight(const gospa_graph *graph, int a, int b) {
    const int *ends = graph->edges;
    for (int edge = 0; edge < graph->edge_count; edge++, ends += 2)
        if ((ends[0] == a && ends[1] == b) || (ends[0] == b && ends[1] == a))
            return graph->weights[edge];
    return 0;
}

static inline int same_atom(gospa_atom a, gospa_atom b) {
    return a.element == b.element && a.charge == b.charge && a.hydrogens == b.hydrogens &&
           a.aromatic == b.aromatic && a.ring_size == b.ring_size;
}

/* Whether x's node fits its partner, and so do its bonds to nodes that already have partners. */
static inline int partner_fits(const gospa_molecule *x, const gospa_molecule *y, const int *partner,
                               int node) {
    gospa_graph from = gospa_molecule_graph(x), to = gospa_molecule_graph(y);
    const int *ends = from.edges;
    if (!same_atom(gospa_molecule_atom(x, node), gospa_molecule_atom(y, partner[node])))
        return 0;
    for (int edge = 0; edge < from.edge_count; edge++, ends += 2)
        if ((ends[0] > ends[1] ? ends[0] : ends[1]) == node &&
            edge_weight(&to, partner[ends[0]], partner[ends[1]]) != from.weights[edge])
            return 0;
    return 1;
}

/* Whether the molecules are isomorphic, by backtracking. Quick if x's atoms are in SMILES order. */
static inline int same_molecule(const gospa_molecule *x, const gospa_molecule *y) {
    gospa_graph from = gospa_molecule_graph(x), to = gospa_molecule_graph(y);
    int count = from.node_count, node = 0, *partner, *taken;
    if (!x || !y || count != to.node_count || from.edge_count != to.edge_count)
        return 0;
    partner = (int *)calloc(2 * (size_t)count + 2, sizeof(int));
    taken = partner + count + 1;
    for (partner[0] = -1; node >= 0 && node < count;) {
        if (++partner[node] == count) {
            if (--node >= 0)
                taken[partner[node]] = 0;
        } else if (!taken[partner[node]] && partner_fits(x, y, partner, node)) {
            taken[partner[node]] = 1;
            partner[++node] = -1;
        }
    }
    free(partner);
    return node == count;
}

/* Builds a molecule again with its atoms and bonds in a random order, in Kekule or aromatic form.
   Returns 1 if every atom and bond is perceived as before, 0 if not, and -1 if it is refused. */
static inline int survives_shuffle(const gospa_molecule *molecule, int kekule, uint64_t *state) {
    gospa_graph graph = gospa_molecule_graph(molecule);
    size_t atom_count = (size_t)graph.node_count, bond_count = (size_t)graph.edge_count;
    int *place = (int *)calloc(atom_count + bond_count + 1, sizeof(int)), same = 1;
    int *bond_place = place + atom_count;
    gospa_atom *atoms = (gospa_atom *)calloc(atom_count + 1, sizeof *atoms);
    gospa_bond *bonds = (gospa_bond *)calloc(bond_count + 1, sizeof *bonds);
    gospa_molecule *shuffled;
    for (int i = 0; i < graph.node_count + graph.edge_count; i++) {
        int base = i < graph.node_count ? 0 : graph.node_count, other = random_int(state, base, i);
        place[i] = place[other];
        place[other] = i - base;
    }
    for (int node = 0; node < graph.node_count; node++)
        atoms[place[node]] = gospa_molecule_atom(molecule, node);
    for (int edge = 0; edge < graph.edge_count; edge++) {
        gospa_bond bond = gospa_molecule_bond(molecule, edge), *moved = &bonds[bond_place[edge]];
        int turned = bond.type != GOSPA_BOND_DATIVE && random_int(state, 0, 1);
        moved->from = place[turned ? bond.to : bond.from];
        moved->to = place[turned ? bond.from : bond.to];
        moved->type = kekule ? bond.kekule : bond.type;
    }
    if (gospa_molecule_from_atoms(NULL, atoms, atom_count, bonds, bond_count, &shuffled, NULL))
        same = -1;
    for (int node = 0; same > 0 && node < graph.node_count; node++)
        same = same_atom(atoms[place[node]], gospa_molecule_atom(shuffled, place[node]));
    for (int edge = 0; same > 0 && edge < graph.edge_count; edge++)
        same = gospa_molecule_graph(shuffled).weights[bond_place[edge]] == graph.weights[edge];
    gospa_molecule_free(shuffled);
    free(place);
    free(atoms);
    free(bonds);
    return same;
}

/* Splits a line of CSV in place into up to `most` cells. No cell holds a quote or a line break. */
static inline int split_cells(char *line, char **cells, int most) {
    int count = 0;
    line[strcspn(line, "\r\n")] = 0;
    while (line && count < most) {
        int quoted = *line == '"';
        char *end = line + quoted + strcspn(line + quoted, quoted ? "\"" : ",");
        cells[count++] = line + quoted;
        line = end[quoted] == ',' ? end + quoted + 1 : NULL;
        *end = 0;
    }
    return count;
}

#endif
