/* The commands. Each returns only if it succeeds; the number of its arguments is already checked.
 */
#ifndef COMMANDS_H
#define COMMANDS_H

#include "options.h"

void run_inspect(Options *options);
void run_distance(Options *options);
void run_matrix(Options *options);
void run_search(Options *options);
void run_fit(Options *options);
void run_predict(Options *options);
void run_evaluate(Options *options);
void run_update(Options *options);
void run_suggest(Options *options);

#endif
