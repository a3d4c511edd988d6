/* An evaluation as one HTML page that needs no other file and runs no script. */
#ifndef EVALUATE_REPORT_H
#define EVALUATE_REPORT_H

#include "evaluate_scores.h"

/* `target` is null for a TU folder. */
void write_report(FILE *file, const char *target, const Dataset *data, const Splits *splits,
                  const Result *results, size_t count);

#endif
