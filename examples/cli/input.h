/* Records from a table, a list, an SD file or a TU folder. A bad one is named on standard error and
   keeps its row; with --strict it stops the program. */
#ifndef INPUT_H
#define INPUT_H

#include "dataset.h"
#include "options.h"

typedef struct Input Input;

Input *open_input(const Options *options, const char *path);

/* Replaces the records of `batch`, which starts as all zeros, by at most `most` more. Returns how
   many. Targets are left as text. Fails if the input has no record at all. */
size_t read_batch(Input *input, size_t most, Dataset *batch);
double input_progress(const Input *input);

/* Says how many records were bad. */
void close_input(Input *input);

/* A whole input, with its targets if --target names them or it is a TU folder. */
Dataset load_dataset(const Options *options, const char *path);

/* The same, or one record if the argument is no file but a SMILES. */
Dataset load_argument(const Options *options, const char *argument);

int names_input(const char *argument); /* a path that exists, or "-" */

/* A view of the sound records, for output that has no row for a bad one. Fails if there is none. */
Dataset without_bad_records(const Dataset *data);

/* Gives a record the molecule of a table's cell, or a fault. */
void read_smiles(const Options *options, const char *smiles, Record *record);

void report_bad_record(const Options *options, const char *name, const Record *record);
void report_bad_count(const char *name, size_t bad, size_t count);

#endif
