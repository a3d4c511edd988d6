/* Fit a model to a few boiling points, and predict another with its error bar.
   cc -O2 -I. examples/predict.c -lm -o predict && ./predict CCCCO
   The values are model-labelled, approximate and for demonstration only. */
#define GOSPA_IMPLEMENTATION
#include "gospa.h"

#include <stdio.h>

#define COUNT 12

static const char *const smiles[COUNT] = {"CO",      "CCO",      "CCCO",  "CCCCCO",
                                          "CCCCCCO", "CC(C)O",   "CCCCC", "CCCCCC",
                                          "CCCCCCC", "CCCCCCCC", "CCOCC", "CCCOCCC"};
static const double boils_at[COUNT] = {65, 78, 97, 138, 157, 82, 36, 69, 98, 126, 35, 90};

int main(int argc, char **argv) {
    const char *wanted = argc > 1 ? argv[1] : "CCCCO";
    gospa_molecule *molecules[COUNT] = {0}, *query = NULL;
    gospa_measurements data = {.count = COUNT, .molecules = molecules, .values = boils_at};
    gospa_model *model = NULL;
    gospa_prediction result;
    gospa_error error;

    int failed = gospa_molecule_from_smiles(NULL, wanted, &query, &error) != GOSPA_OK;
    for (int i = 0; !failed && i < COUNT; i++)
        failed = gospa_molecule_from_smiles(NULL, smiles[i], &molecules[i], &error) != GOSPA_OK;
    failed = failed || gospa_model_fit(NULL, &data, NULL, &model, &error) != GOSPA_OK ||
             gospa_model_predict(NULL, model, &query, 1, NULL, &result, &error) != GOSPA_OK;

    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("%s boils at %.0f C (95%%: %.0f to %.0f); its nearest is %s%s\n", wanted,
               result.mean, result.lower95, result.upper95, smiles[result.nearest],
               result.in_domain ? "" : ", but it is outside the model's domain");

    gospa_model_free(model);
    gospa_molecule_free(query);
    for (int i = 0; i < COUNT; i++)
        gospa_molecule_free(molecules[i]);
    return failed;
}
