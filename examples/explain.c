/* Why two molecules differ, from a host's own arrays of atoms and bonds.
   cc -O2 -I. examples/explain.c -lm -o explain && ./explain */
#define GOSPA_IMPLEMENTATION
#include "gospa.h"

#include <stdio.h>

/* Propanal, CCC=O, and ethylamine, NCC. Hydrogens are added to fill the usual valences. */
static const gospa_atom x_atoms[] = {
    {.element = 6}, {.element = 6}, {.element = 6}, {.element = 8}};
static const gospa_bond x_bonds[] = {{.from = 0, .to = 1, .type = GOSPA_BOND_SINGLE},
                                     {.from = 1, .to = 2, .type = GOSPA_BOND_SINGLE},
                                     {.from = 2, .to = 3, .type = GOSPA_BOND_DOUBLE}};
static const gospa_atom y_atoms[] = {{.element = 7}, {.element = 6}, {.element = 6}};
static const gospa_bond y_bonds[] = {{.from = 0, .to = 1, .type = GOSPA_BOND_SINGLE},
                                     {.from = 1, .to = 2, .type = GOSPA_BOND_SINGLE}};

/* The explanation counts nodes, the heavy atoms. An atom's `number` is its place in the arrays. */
static void show(const gospa_explanation *why, const gospa_molecule *x, const gospa_molecule *y) {
    gospa_parts parts = why->parts;
    printf("distance %.3f; its square is node %.2f + missed %.2f + false %.2f + edge %.2f\n",
           why->interval.distance, parts.node_cost, parts.missed_cost, parts.false_cost,
           parts.edge_cost);
    for (int node = 0; node < why->x_count; node++) {
        gospa_atom from = gospa_molecule_atom(x, node);
        gospa_atom to = gospa_molecule_atom(y, why->x_to_y[node]);
        printf("%s%d bears %.2f, ", gospa_element_symbol(from.element), from.number,
               why->x_shares[node]);
        if (why->x_to_y[node] < 0)
            printf("with no partner\n");
        else
            printf("with %s%d\n", gospa_element_symbol(to.element), to.number);
    }
    for (size_t k = 0; k < why->mismatch_count; k++) {
        gospa_mismatch bond = why->mismatches[k];
        int in_x = bond.x_weight != 0;
        printf("bond %d-%d of %s costs %.2f\n", in_x ? bond.x_from : bond.y_from,
               in_x ? bond.x_to : bond.y_to, in_x ? "propanal" : "ethylamine", bond.cost);
    }
}

int main(void) {
    gospa_molecule *x = NULL, *y = NULL;
    gospa_explanation *why = NULL;
    gospa_error error;
    if (gospa_molecule_from_atoms(NULL, x_atoms, 4, x_bonds, 3, &x, &error) == GOSPA_OK &&
        gospa_molecule_from_atoms(NULL, y_atoms, 3, y_bonds, 2, &y, &error) == GOSPA_OK) {
        gospa_graph x_graph = gospa_molecule_graph(x), y_graph = gospa_molecule_graph(y);
        gospa_explain(NULL, &x_graph, &y_graph, NULL, &why, &error);
    }
    if (why)
        show(why, x, y);
    if (error.status != GOSPA_OK)
        fprintf(stderr, "%s\n", error.message);
    gospa_explanation_free(why);
    gospa_molecule_free(x);
    gospa_molecule_free(y);
    return error.status != GOSPA_OK;
}
