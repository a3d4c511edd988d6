/* The pinned program's data. The boiling points are model-labelled and approximate. */
#ifndef RELEASE_COMPOUNDS_H
#define RELEASE_COMPOUNDS_H

#include "../check.h"
#include "gospa.h"
#include "gospa_mlg.h"

#include <stdlib.h>
#include <string.h>

#define KNOWN 16
#define NEW 3

#define OK(call) CHECK((call) == GOSPA_OK)

static const char *const smiles[KNOWN + NEW] = {
    "CO",        "CCO",        "CCCO",      "CCCCCO",   "CCCCCCO", "CCCCC", "CCCCCC",
    "CCCCCCCC",  "c1ccccc1",   "Cc1ccccc1", "CC(C)=O",  "CC(=O)O", "CCOCC", "CCCN",
    "Oc1ccccc1", "Clc1ccccc1", "CCCCO",     "c1ccncc1", "CCSCC"};
static const double boils_at[KNOWN] = {65, 78,  97, 138, 157, 36, 69,  126,
                                       80, 111, 56, 118, 35,  48, 182, 132};

static const char *classes[KNOWN];
static double class_indices[KNOWN];
static gospa_molecule *molecules[KNOWN + NEW];
static gospa_graph graphs[KNOWN + NEW];

static void read_compounds(void) {
    static const char *const names[] = {"a low", "b middle", "c high"};
    for (int k = 0; k < KNOWN + NEW; k++) {
        OK(gospa_molecule_from_smiles(NULL, smiles[k], &molecules[k], NULL));
        graphs[k] = gospa_molecule_graph(molecules[k]);
    }
    for (int k = 0; k < KNOWN; k++) {
        int band = (boils_at[k] > 70) + (boils_at[k] > 120);
        classes[k] = names[band];
        class_indices[k] = band;
    }
}

static void free_compounds(void) {
    for (int k = 0; k < KNOWN + NEW; k++)
        gospa_molecule_free(molecules[k]);
}

static gospa_measurements measurements(int as_classes) {
    gospa_measurements data = {0};
    data.count = KNOWN;
    data.molecules = molecules;
    data.values = as_classes ? NULL : boils_at;
    data.classes = as_classes ? classes : NULL;
    data.ids = smiles;
    return data;
}

/* The differences in atoms between some of the compounds and the known ones: a plain distance. */
static gospa_gp_term size_differences(int first, int count, double *matrix) {
    gospa_gp_term term = {0};
    for (int k = 0; k < count * KNOWN; k++)
        matrix[k] = abs(graphs[first + k / KNOWN].node_count - graphs[k % KNOWN].node_count);
    term.matrix = matrix;
    term.is_distance = 1;
    return term;
}

#endif
