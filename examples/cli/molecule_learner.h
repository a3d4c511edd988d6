/* Records as the library's models take them. */
#ifndef MOLECULE_LEARNER_H
#define MOLECULE_LEARNER_H

#include "kept.h"

/* Its arrays point into the records. */
gospa_measurements measurements_of(const Dataset *data);
void free_measurements(gospa_measurements *measurements);

/* As the options say. `kept` may be null. */
gospa_model *fit_molecules(const Options *options, const Dataset *training, Kept *kept);

/* What was fitted, and which measurements to check. `added` are the last training molecules. */
void summarise_model(const void *model, const Dataset *added);

#endif
