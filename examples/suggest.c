/* The loop of a project: suggest a batch, measure it, update the model. The assay is made up.
   cc -O2 -I. examples/suggest.c -lm -o suggest && ./suggest */
#define GOSPA_IMPLEMENTATION
#include "gospa.h"

#include <stdio.h>

#define GROUPS 8
#define POOL ((size_t)GROUPS * GROUPS) /* pyridines with two of the groups */
#define BATCH 4

static const char *const groups[GROUPS] = {"C", "O", "N", "F", "Cl", "OC", "C#N", "C(=O)O"};
static const double effects[GROUPS] = {0.6, -0.7, -1.2, 0.1, 0.7, 0.0, -0.6, -0.3};

static double assay(size_t i) {
    return effects[i / GROUPS] + 2 * effects[i % GROUPS];
}

int main(void) {
    char smiles[POOL][40];
    gospa_molecule *pool[POOL] = {0}, *measured[BATCH];
    gospa_suggestion batch[BATCH] = {{.index = 1}, {.index = 19}, {.index = 46}, {.index = 61}};
    double values[BATCH];
    gospa_measurements data = {.count = BATCH, .molecules = measured, .values = values};
    gospa_model *model = NULL;
    gospa_error error;
    int failed = 0;
    for (size_t i = 0; !failed && i < POOL; i++) {
        snprintf(smiles[i], sizeof smiles[i], "c1(%s)ncc(%s)cc1", groups[i / GROUPS],
                 groups[i % GROUPS]);
        failed = gospa_molecule_from_smiles(NULL, smiles[i], &pool[i], &error) != GOSPA_OK;
    }
    for (int round = 0; !failed && round < 4; round++) {
        gospa_model *old = model;
        for (size_t k = 0; k < data.count; k++) {
            measured[k] = pool[batch[k].index];
            values[k] = assay(batch[k].index);
            printf("round %d: %-22s %5.1f\n", round, smiles[batch[k].index], values[k]);
        }
        failed = (old ? gospa_model_update(NULL, old, &data, GOSPA_REFIT, &model, &error)
                      : gospa_model_fit(NULL, &data, NULL, &model, &error)) != GOSPA_OK ||
                 gospa_model_suggest(NULL, model, pool, POOL, GOSPA_MAXIMIZE, BATCH, batch,
                                     &data.count, &error) != GOSPA_OK;
        gospa_model_free(old);
    }
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    gospa_model_free(model);
    for (size_t i = 0; i < POOL; i++)
        gospa_molecule_free(pool[i]);
    return failed;
}
