/* The nearest neighbours of a molecule in a small library.
   cc -O2 -I. examples/search.c -lm -o search && ./search 'CC(=O)Nc1ccccc1' */
#define GOSPA_IMPLEMENTATION
#include "gospa.h"

#include <stdio.h>

#define COUNT 6

static const char *const names[COUNT] = {"aspirin",  "paracetamol", "ibuprofen",
                                         "caffeine", "benzamide",   "nicotine"};
static const char *const smiles[COUNT] = {
    "CC(=O)Oc1ccccc1C(=O)O",      "CC(=O)Nc1ccc(O)cc1", "CC(C)Cc1ccc(cc1)C(C)C(=O)O",
    "Cn1cnc2c1c(=O)n(C)c(=O)n2C", "NC(=O)c1ccccc1",     "CN1CCCC1c1cccnc1"};

int main(int argc, char **argv) {
    const char *query = argc > 1 ? argv[1] : "CC(=O)Nc1ccccc1"; /* acetanilide */
    gospa_molecule *molecules[COUNT + 1] = {NULL};
    gospa_graph graphs[COUNT + 1];
    gospa_library *library = NULL;
    gospa_neighbour nearest[3];
    gospa_error error;
    size_t found = 0;
    int ok = 1;
    for (int k = 0; ok && k <= COUNT; k++) {
        ok = gospa_molecule_from_smiles(NULL, k < COUNT ? smiles[k] : query, &molecules[k],
                                        &error) == GOSPA_OK;
        if (ok)
            graphs[k] = gospa_molecule_graph(molecules[k]);
    }
    ok = ok && gospa_library_create(NULL, graphs, COUNT, NULL, &library, &error) == GOSPA_OK &&
         gospa_library_search(NULL, library, &graphs[COUNT], 3, 100, nearest, &found, &error) ==
             GOSPA_OK;
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    for (size_t k = 0; k < found; k++)
        printf("%-12s %.2f\n", names[nearest[k].index], nearest[k].distance);
    gospa_library_free(library);
    for (int k = 0; k <= COUNT; k++)
        gospa_molecule_free(molecules[k]);
    return !ok;
}
