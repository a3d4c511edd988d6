/* The distance between two molecules.
   cc -O2 -I. examples/distance.c -lm -o distance && ./distance CCO COC */
#define GOSPA_IMPLEMENTATION
#include "gospa.h"

#include <stdio.h>

int main(int argc, char **argv) {
    const char *first = argc > 2 ? argv[1] : "CC(=O)Oc1ccccc1C(=O)O"; /* aspirin */
    const char *second = argc > 2 ? argv[2] : "OC(=O)c1ccccc1O";      /* salicylic acid */
    gospa_molecule *a = NULL, *b = NULL;
    gospa_interval result = {0};
    gospa_error error;
    int failed = gospa_molecule_from_smiles(NULL, first, &a, &error) != GOSPA_OK ||
                 gospa_molecule_from_smiles(NULL, second, &b, &error) != GOSPA_OK;
    if (!failed) {
        gospa_graph x = gospa_molecule_graph(a), y = gospa_molecule_graph(b);
        failed = gospa_distance(NULL, &x, &y, NULL, &result, &error) != GOSPA_OK;
    }
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("%.3f, between %.6f and %.6f\n", result.distance, result.lower, result.upper);
    gospa_molecule_free(a);
    gospa_molecule_free(b);
    return failed;
}
