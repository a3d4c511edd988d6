/* A matrix between records, written out. */
#ifndef OUTPUT_MATRIX_H
#define OUTPUT_MATRIX_H

#include "dataset.h"
#include "output.h"

/* `values` has a row and a column for each sound record of the two sets. A bad one gets empty
   cells, or NaN. */
void write_csv_matrix(const Output *output, const Dataset *rows, const Dataset *columns,
                      const double *values);
void write_npy_matrix(const Output *output, const Dataset *rows, const Dataset *columns,
                      const double *values);

/* A precomputed kernel for `svm-train -t 4`. It has no way to mark a gap, so every record must be
   sound. A class that is no number is numbered from 1, in the order of the columns' classes. */
void write_libsvm_matrix(const Output *output, const Dataset *rows, const Dataset *columns,
                         const double *values);

#endif
