/* An evaluation as one HTML page that needs no other file and runs no script. */
#ifndef REPORT_H
#define REPORT_H

#include "scores.h"

/* `target` is null for a TU folder. */
void write_report(FILE *file, const char *target, const Dataset *data, const Splits *splits,
                  const Result *results, size_t count);

#endif
