/* gospa.h 1.0.0: the graph GOSPA distance between graphs or molecules, its parts, and a Gaussian
   process that predicts properties from it. MIT or public domain; see the end of the file.

In one C or C++ file, define GOSPA_IMPLEMENTATION before you include this. Link with -lm.

    #define GOSPA_IMPLEMENTATION
    #include "gospa.h"
    #include <stdio.h>

    int main(void) {
        const char *smiles[] = {"CO", "CCO", "CCCO", "CCCCCO", "CCCCCCO", "CCCCO"};
        double boils_at[] = {65, 78, 97, 138, 157};
        gospa_molecule *molecules[6] = {0};
        gospa_measurements data = {0};
        gospa_model *model = NULL;
        gospa_prediction butanol;
        gospa_error error;
        int ok = 1;
        for (int i = 0; ok && i < 6; i++)
            ok = gospa_molecule_from_smiles(NULL, smiles[i], &molecules[i], &error) == GOSPA_OK;
        data.count = 5;
        data.molecules = molecules;
        data.values = boils_at;
        ok = ok && gospa_model_fit(NULL, &data, NULL, &model, &error) == GOSPA_OK &&
             gospa_model_predict(NULL, model, &molecules[5], 1, NULL, &butanol, &error) == GOSPA_OK;
        if (ok)
            printf("butanol boils at %.0f +- %.0f\n", butanol.mean, butanol.sd);
        else
            printf("%s\n", error.message);
        gospa_model_free(model);
        for (int i = 0; i < 6; i++)
            gospa_molecule_free(molecules[i]);
        return !ok;
    }

Beside the implementation you may define:

    GOSPA_THREADS   use all cores, on POSIX (link with -pthread) or Windows threads
    GOSPA_NO_SIMD   no vector instructions; otherwise the best are chosen at run time
    GOSPA_STATIC    export no symbol
    GOSPA_API       what stands before each function, such as __declspec(dllexport)

The declarations follow with their contracts: shared types, distances, explanations, molecules,
Gaussian processes, models, files. Nothing after them is public. This file is joined from the
project's src/ folder, which is the place to change it. */
#ifndef GOSPA_H
#define GOSPA_H

#define GOSPA_VERSION_MAJOR 1
#define GOSPA_VERSION_MINOR 0
#define GOSPA_VERSION_PATCH 0

#include "core/api.h"

#include "metric/api.h"

#include "metric/explain_api.h"

#include "chem/api.h"

#include "gp/api.h"

#include "model/api.h"

#include "core/file_api.h"

#endif /* GOSPA_H */

#if defined(GOSPA_IMPLEMENTATION) && !defined(GOSPA_IMPLEMENTED)
#define GOSPA_IMPLEMENTED

#include "core/base.h"

#include "core/call.h"

#include "core/jobs.h"

#include "core/lanes.h"

#include "core/sort.h"

#include "core/random.h"

#include "core/graph.h"

#include "core/container.h"

#include "core/file.h"

#include "metric/module.h"

#include "chem/module.h"

#include "gp/module.h"

#include "model/module.h"

#endif /* GOSPA_IMPLEMENTATION */
